// SPDX-License-Identifier: LGPL-2.1-or-later
#include <ctype.h>
#include <limits.h>
#include <locale.h>
#include <math.h>
#include <uchar.h>
#include <wchar.h>

#include "base/bytes.h"
#include "base/text.h"

#define MAX_NAME	64
#define LAST_CODE_POINT	0x10ffff

/* The program's own locale may be "C", which knows nothing beyond ASCII. Returns the one to go back to. */
static locale_t use_unicode(void)
{
	static locale_t unicode;

	unicode = unicode ?: newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	return uselocale(unicode);
}

/* The length of the well-formed UTF-8 sequence at @text, or zero. */
static size_t decode(const char *text, u32 *code)
{
	locale_t before;
	size_t length;

	*code = (u8)*text;
	if (*code < 0x80)
		return 1;
	before = use_unicode();
	length = mbrtoc32(code, text, strnlen(text, MB_LEN_MAX), &(mbstate_t){});
	uselocale(before);
	return length <= MB_LEN_MAX && *code <= LAST_CODE_POINT ? length : 0;
}

static bool is_harmless(u32 code)
{
	bool control = code < 0x20 || (code >= 0x7f && code <= 0x9f);
	bool reorders = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);

	return !control && !reorders;
}

char *ev5_escape(const char *text, const char *also)
{
	char *escaped = ev5_alloc(strlen(text) + 1, 4);
	char *next = escaped;

	while (*text) {
		u32 code;
		size_t length = decode(text, &code);

		if (length && is_harmless(code) && !strchr(also, *text)) {
			next = mempcpy(next, text, length);
			text += length;
		} else {
			next += sprintf(next, "\\x%02x", (u8)*text++);
		}
	}
	return escaped;
}

void ev5_print_escaped(FILE *out, const char *text)
{
	char *escaped = ev5_escape(text, "");

	fputs(escaped, out);
	free(escaped);
}

static size_t width_of(u32 code)
{
	locale_t before;
	int width;

	if (code < 0x80)
		return 1;
	before = use_unicode();
	width = wcwidth((wchar_t)code);
	uselocale(before);
	return width < 0 ? 1 : width;
}

size_t ev5_text_fit(const char *escaped, size_t room, size_t *width)
{
	size_t bytes = 0;

	for (*width = 0; escaped[bytes];) {
		u32 code;
		size_t length = decode(escaped + bytes, &code) ?: 1;
		size_t wider = *width + width_of(code);

		if (wider > room)
			break;
		*width = wider;
		bytes += length;
	}
	return bytes;
}

size_t ev5_text_width(const char *escaped)
{
	size_t width;

	ev5_text_fit(escaped, SIZE_MAX, &width);
	return width;
}

static size_t fold_name(char *folded, const char *name)
{
	size_t length = 0;

	for (; *name && length < MAX_NAME - 1; name++)
		if (*name != '-' && *name != '_')
			folded[length++] = (char)tolower((u8)*name);
	folded[length] = '\0';
	return length;
}

bool ev5_same_name(const char *a, const char *b)
{
	char folded_a[MAX_NAME], folded_b[MAX_NAME];

	fold_name(folded_a, a);
	fold_name(folded_b, b);
	return !strcmp(folded_a, folded_b);
}

/* Levenshtein's, but a part of a name is as near to it as one slip. */
static size_t distance(const char *typed, const char *name)
{
	char a[MAX_NAME], b[MAX_NAME];
	size_t length_a = fold_name(a, typed), length_b = fold_name(b, name);
	size_t row[MAX_NAME] = {};

	if (length_a > 2 && strstr(b, a))
		return 1;
	for (size_t j = 0; j <= length_b; j++)
		row[j] = j;
	for (size_t i = 0; i < length_a; i++) {
		size_t diagonal = row[0]++;

		for (size_t j = 0; j < length_b; j++) {
			size_t replaced = diagonal + (a[i] != b[j]);

			diagonal = row[j + 1];
			row[j + 1] = ev5_min(replaced, ev5_min(row[j], row[j + 1]) + 1);
		}
	}
	return row[length_b];
}

void ev5_nearest_try(struct ev5_nearest *nearest, const char *name)
{
	size_t apart = distance(nearest->typed, name);
	size_t used = strlen(nearest->names);

	if (!used || apart < nearest->distance) {
		nearest->distance = apart;
		used = 0;
	}
	if (apart == nearest->distance && used + strlen(name) + 3 < sizeof(nearest->names))
		sprintf(nearest->names + used, "%s%s", used ? ", " : "", name);
}

static struct json_object *json_string(const char *text)
{
	char *escaped = ev5_escape(text, "");
	struct json_object *string = json_object_new_string(escaped);

	free(escaped);
	return ev5_allocated(string);
}

/* With no @key, @object is an array. */
static struct json_object *add(struct json_object *object, const char *key, struct json_object *value)
{
	if (key ? json_object_object_add(object, key, value) : json_object_array_add(object, value))
		ev5_out_of_memory();
	return value;
}

/* A NULL @text is null. */
void ev5_json_text(struct json_object *object, const char *key, const char *text)
{
	add(object, key, text ? json_string(text) : NULL);
}

void ev5_json_count(struct json_object *object, const char *key, u64 count)
{
	add(object, key, ev5_allocated(json_object_new_uint64(count)));
}

void ev5_json_real(struct json_object *object, const char *key, double real)
{
	char text[32];

	snprintf(text, sizeof(text), "%.9g", real);
	add(object, key, isfinite(real) ? ev5_allocated(json_object_new_double_s(real, text)) : NULL);
}

void ev5_json_flag(struct json_object *object, const char *key, bool flag)
{
	add(object, key, ev5_allocated(json_object_new_boolean(flag)));
}

/* As text, since most readers of JSON keep only 53 bits of a number. */
void ev5_json_address(struct json_object *object, const char *key, u64 address)
{
	char text[24];

	sprintf(text, "0x%llx", address);
	ev5_json_text(object, key, text);
}

struct json_object *ev5_json_array(struct json_object *object, const char *key)
{
	return add(object, key, ev5_allocated(json_object_new_array()));
}

struct json_object *ev5_json_member(struct json_object *object, const char *key)
{
	return add(object, key, ev5_allocated(json_object_new_object()));
}

struct json_object *ev5_json_item(struct json_object *array)
{
	return ev5_json_member(array, NULL);
}

void ev5_json_print(FILE *out, struct json_object *object)
{
	int style = JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_PRETTY |
		    JSON_C_TO_STRING_NOSLASHESCAPE;

	fprintf(out, "%s\n", json_object_to_json_string_ext(object, style));
	json_object_put(object);
}

static bool needs_quotes(const char *word)
{
	for (const char *next = word; *next; next++)
		if (!isalnum((u8)*next) && !strchr("-_./=:,+@%", *next))
			return true;
	return !*word;
}

char *ev5_command_line(char *const *argv)
{
	struct ev5_bytes line = {};

	for (char *const *word = argv; *word; word++) {
		bool quoted = needs_quotes(*word);

		ev5_bytes_add(&line, " ", word != argv);
		ev5_bytes_add(&line, "'", quoted);
		for (const char *next = *word; *next; next++)
			ev5_bytes_add(&line, *next == '\'' ? "'\\''" : next, *next == '\'' ? 4 : 1);
		ev5_bytes_add(&line, "'", quoted);
	}
	ev5_bytes_add(&line, "", 1);
	return (char *)line.at;
}
