/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A table of text whose columns line up. Every cell is escaped. */
#ifndef EV5_GRID_H
#define EV5_GRID_H

#include "util/util.h"

struct ev5_cell {
	char *text;
	size_t column;
	bool right;
};

/* Valid when zeroed. */
struct ev5_grid {
	DECLARE_ARRAY(struct ev5_cell) cells;
	DECLARE_ARRAY(size_t) widths;
	size_t column;
};

/* A @format that begins with '>' is aligned to the right. */
__printf(2, 3) void ev5_grid_cell(struct ev5_grid *grid, const char *format, ...);
/* Ends a row with cells from a list with commas. */
void ev5_grid_titles(struct ev5_grid *grid, const char *titles);
void ev5_grid_end_row(struct ev5_grid *grid);
/* Prints and frees it. */
void ev5_grid_print(struct ev5_grid *grid, FILE *out);

#endif
