/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lines of fields, however an editor or a spreadsheet saved them, in constant memory. */
#ifndef EV5_EMU_LINES_H
#define EV5_EMU_LINES_H

#include <iconv.h>

#include "base/util.h"

#define EV5_MAX_LINE	1024
#define EV5_MAX_FIELDS	16

struct ev5_lines {
	/* @file is @source itself, or that converted from UTF-16. @wide has what is yet to be converted. */
	FILE *file;
	FILE *source;
	iconv_t converter;
	char wide[EV5_MAX_LINE];
	size_t held;
	const char *name;
	u64 number;
	bool after_return;
	/* The line as it was, without its comment. */
	char text[EV5_MAX_LINE];
	char split[EV5_MAX_LINE];
	char *fields[EV5_MAX_FIELDS];
	size_t count;
};

/* "-" is standard input. @lines must stay in its place until it is closed. */
int ev5_lines_open(struct ev5_lines *lines, const char *path);
void ev5_lines_close(struct ev5_lines *lines);
/* 1 for a line that has fields, 0 at the end, -1 for an error. */
int ev5_lines_next(struct ev5_lines *lines);
/* Splits the line again, taking spaces for separators even among commas, tabs or semicolons. */
void ev5_lines_split_at_spaces(struct ev5_lines *lines);
/* Fails with the last error, placed at the current line. */
int ev5_lines_fail(const struct ev5_lines *lines);

#endif
