/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Text that came from elsewhere, made safe to show; names that people type; JSON. */
#ifndef EV5_TEXT_H
#define EV5_TEXT_H

#include <json-c/json.h>

#include "base/util.h"

/*
 * A copy in which control characters, changes of text direction, invalid UTF-8
 * and the characters of @also are written as \xNN.
 */
char *ev5_escape(const char *text, const char *also);
void ev5_print_escaped(FILE *out, const char *text);
/* In a terminal's columns. */
size_t ev5_text_width(const char *escaped);
/* How many of its bytes fit into @room columns; @width gets how many they take. */
size_t ev5_text_fit(const char *escaped, size_t room, size_t *width);

/* A command, quoted as a shell would take it; to be freed. */
char *ev5_command_line(char *const *argv);

/* Names are compared without regard to case, hyphens and underscores. */
bool ev5_same_name(const char *a, const char *b);

/* Collects the names that are nearest to a misspelt one. Valid with @typed set. */
struct ev5_nearest {
	const char *typed;
	size_t distance;
	char names[200];
};

void ev5_nearest_try(struct ev5_nearest *nearest, const char *name);

void ev5_json_text(struct json_object *object, const char *key, const char *text);
void ev5_json_count(struct json_object *object, const char *key, u64 count);
void ev5_json_real(struct json_object *object, const char *key, double real);
void ev5_json_flag(struct json_object *object, const char *key, bool flag);
void ev5_json_address(struct json_object *object, const char *key, u64 address);
struct json_object *ev5_json_array(struct json_object *object, const char *key);
struct json_object *ev5_json_member(struct json_object *object, const char *key);
struct json_object *ev5_json_item(struct json_object *array);
/* Prints and frees it. */
void ev5_json_print(FILE *out, struct json_object *object);

#endif
