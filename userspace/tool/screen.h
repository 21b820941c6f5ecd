/* SPDX-License-Identifier: GPL-2.0-only */
/* The whole terminal, for a page of text. */
#ifndef EV5_TOOL_SCREEN_H
#define EV5_TOOL_SCREEN_H

#include <stdbool.h>
#include <stddef.h>

enum { SCREEN_NO_KEY = -1, SCREEN_RESIZED = 0 };

/* False if standard output is no terminal that can do it. */
bool screen_open(void);
void screen_close(void);
/* How many lines a page can have. */
size_t screen_lines(void);
/* Lines are cut to the width. That numbered @title, from zero, stands out. */
void screen_show(char *page, size_t title, const char *note, const char *keys);
/* Does not wait. */
int screen_key(void);

#endif
