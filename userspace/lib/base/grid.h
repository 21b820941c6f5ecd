/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A table of text whose columns line up. Every cell is escaped. It fits a terminal's width. */
#ifndef EV5_GRID_H
#define EV5_GRID_H

#include "base/util.h"

/* Shown only on a terminal that has colour. */
enum ev5_style { EV5_PLAIN, EV5_BOLD, EV5_DIM, EV5_RED, EV5_BLUE };

struct ev5_cell {
	char *text;
	size_t column;
	bool right;
	/* Of its row, if it is the first. */
	enum ev5_style style;
};

struct ev5_column {
	size_t width;
	bool rigid;
};

/* Valid when zeroed. */
struct ev5_grid {
	DECLARE_ARRAY(struct ev5_cell) cells;
	DECLARE_ARRAY(struct ev5_column) columns;
	size_t column;
};

/* A @format that begins with '>' is aligned to the right. */
__printf(2, 3) void ev5_grid_cell(struct ev5_grid *grid, const char *format, ...);
/* Ends a row with cells from a list with commas; each may begin with '>'. */
void ev5_grid_titles(struct ev5_grid *grid, const char *titles);
/* For the row that has cells and has not been ended. */
void ev5_grid_style_row(struct ev5_grid *grid, enum ev5_style style);
void ev5_grid_end_row(struct ev5_grid *grid);
/* Prints and frees it. */
void ev5_grid_print(struct ev5_grid *grid, FILE *out);

/* A line of a header: escaped, and on a terminal wrapped beside its title. */
__printf(3, 4) void ev5_print_titled(FILE *out, const char *title, const char *format, ...);

#endif
