// SPDX-License-Identifier: LGPL-2.1-or-later
#include "util/grid.h"
#include "util/text.h"

#define GAP		2
/* A longer cell pushes the rest of its own row aside, and no other. */
#define MAX_WIDTH	56

void ev5_grid_cell(struct ev5_grid *grid, const char *format, ...)
{
	struct ev5_cell *cell = ev5_push(&grid->cells);
	va_list args;
	size_t *width;
	char *text;

	cell->right = *format == '>';
	cell->column = grid->column++;
	va_start(args, format);
	text = ev5_format_list(format + cell->right, args);
	va_end(args);
	cell->text = ev5_escape(text, "");
	free(text);
	if (cell->column == grid->widths.count)
		*ev5_push(&grid->widths) = 0;
	width = &grid->widths.at[cell->column];
	*width = ev5_max(*width, ev5_min(ev5_text_width(cell->text), MAX_WIDTH));
}

void ev5_grid_end_row(struct ev5_grid *grid)
{
	grid->column = 0;
}

void ev5_grid_titles(struct ev5_grid *grid, const char *titles)
{
	while (*titles) {
		int length = (int)strcspn(titles, ",");

		ev5_grid_cell(grid, "%.*s", length, titles);
		titles += length + !!titles[length];
	}
	ev5_grid_end_row(grid);
}

void ev5_grid_print(struct ev5_grid *grid, FILE *out)
{
	size_t owed = 0;

	ev5_each(cell, &grid->cells) {
		size_t width = grid->widths.at[cell->column];
		size_t padding = width - ev5_min(ev5_text_width(cell->text), width);

		if (!cell->column && cell != grid->cells.at) {
			fputc('\n', out);
			owed = 0;
		}
		/* Spaces are written only before text, so that no line ends in them. */
		owed += cell->right ? padding : 0;
		if (*cell->text) {
			fprintf(out, "%*s%s", (int)owed, "", cell->text);
			owed = 0;
		}
		owed += (cell->right ? 0 : padding) + (width ? GAP : 0);
		free(cell->text);
	}
	if (grid->cells.count)
		fputc('\n', out);
	free(grid->cells.at);
	free(grid->widths.at);
	*grid = (struct ev5_grid){};
}
