/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The rows of one unit's line program. libdw sorts all rows by address, and so mixes those of code that the
 * linker has dropped, which lie from zero up, with those of a position-independent program's first pages.
 */
#ifndef EV5_LINE_ROWS_H
#define EV5_LINE_ROWS_H

#include "base/bytes.h"

/* A @line of zero has none, as after the end of a sequence. */
struct ev5_line_row {
	u64 address;
	u32 file;
	u32 line;
};

struct ev5_line_rows {
	struct ev5_line_row *at;
	size_t count;
	size_t capacity;
};

/* In order of address. @program begins at the unit's header. Sequences that begin below @lowest are left out. */
void ev5_line_rows_read(struct ev5_line_rows *rows, struct ev5_cursor program, u64 lowest);

#endif
