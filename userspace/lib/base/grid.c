// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/grid.h"
#include "base/text.h"

#define GAP		2
/* In a file, a longer cell pushes the rest of its own row aside, and no other. */
#define MAX_WIDTH	56
/* To fit a terminal, a column of text is narrowed down to this. */
#define MIN_WIDTH	10
#define ELLIPSIS	".."
#define TITLE_WIDTH	10

static const char *const style_codes[] = {
	[EV5_BOLD] = "\033[1m", [EV5_DIM] = "\033[2m", [EV5_RED] = "\033[31m", [EV5_BLUE] = "\033[36m",
};

void ev5_grid_cell(struct ev5_grid *grid, const char *format, ...)
{
	struct ev5_cell *cell = ev5_push(&grid->cells);
	struct ev5_column *column;
	va_list args;
	char *text;

	*cell = (struct ev5_cell){ .right = *format == '>', .column = grid->column++ };
	va_start(args, format);
	text = ev5_format_list(format + cell->right, args);
	va_end(args);
	cell->text = ev5_escape(text, "");
	free(text);
	if (cell->column == grid->columns.count)
		*ev5_push(&grid->columns) = (struct ev5_column){};
	column = &grid->columns.at[cell->column];
	column->width = ev5_max(column->width, ev5_min(ev5_text_width(cell->text), MAX_WIDTH));
	/* A part of a number would be another number. */
	column->rigid |= cell->right || !strncmp(cell->text, "0x", strlen("0x"));
}

void ev5_grid_style_row(struct ev5_grid *grid, enum ev5_style style)
{
	if (grid->column)
		grid->cells.at[grid->cells.count - grid->column].style = style;
}

void ev5_grid_end_row(struct ev5_grid *grid)
{
	grid->column = 0;
}

void ev5_grid_titles(struct ev5_grid *grid, const char *titles)
{
	while (*titles) {
		bool right = *titles == '>';
		int length = (int)strcspn(titles, ",");

		ev5_grid_cell(grid, right ? ">%.*s" : "%.*s", length - right, titles + right);
		titles += length + !!titles[length];
	}
	ev5_grid_style_row(grid, EV5_BOLD);
	ev5_grid_end_row(grid);
}

static size_t width_of(FILE *out)
{
	return ev5_front.width ? ev5_front.width(out) : SIZE_MAX;
}

/* Where the numbers leave no room for names, it is better that the terminal wraps the rows. */
static size_t room_for(const struct ev5_grid *grid, FILE *out)
{
	size_t room = width_of(out), needed = 0, texts = 0;

	ev5_each(column, &grid->columns) {
		if (column->rigid)
			needed += column->width + GAP;
		else if (texts++ < 2)
			needed += ev5_min(column->width, MIN_WIDTH) + GAP;
	}
	return needed - ev5_min(needed, GAP) <= room ? room : SIZE_MAX;
}

/* The last column is mostly the one that matters, and gives way half as readily. */
static void narrow_columns(struct ev5_grid *grid, size_t room)
{
	for (;;) {
		struct ev5_column *widest = NULL;
		size_t total = 0, most = 0;

		ev5_each(column, &grid->columns) {
			bool is_last = column == &grid->columns.at[grid->columns.count - 1];
			size_t claim = column->width >> is_last;

			total += column->width + (column->width && !is_last ? GAP : 0);
			if (!column->rigid && column->width > MIN_WIDTH && claim > most) {
				widest = column;
				most = claim;
			}
		}
		if (total <= room || !widest)
			return;
		widest->width--;
	}
}

/* Prints it in at most @room columns, and returns how many it took. */
static size_t print_clipped(const struct ev5_cell *cell, size_t room, FILE *out)
{
	size_t width = ev5_text_width(cell->text), dots = ev5_min(strlen(ELLIPSIS), room);
	size_t bytes;

	if (width <= room) {
		fputs(cell->text, out);
		return width;
	}
	bytes = ev5_text_fit(cell->text, cell->right ? 0 : room - dots, &width);
	fprintf(out, "%.*s%.*s", (int)bytes, cell->text, (int)dots, ELLIPSIS);
	return width + dots;
}

static void print_row(const struct ev5_grid *grid, const struct ev5_cell *cells, size_t count,
		      size_t room, FILE *out)
{
	size_t used = 0, owed = 0;

	for (size_t i = 0; i < count; i++) {
		size_t width = grid->columns.at[i].width, shown = ev5_text_width(cells[i].text);
		bool is_bound = room != SIZE_MAX && i + 1 < count && !grid->columns.at[i].rigid;

		/* Spaces are written only before text, so that no line ends in them. */
		owed += cells[i].right ? width - ev5_min(shown, width) : 0;
		if (*cells[i].text) {
			if (used + owed >= room)
				return;
			used += fprintf(out, "%*s", (int)owed, "");
			shown = print_clipped(&cells[i], ev5_min(room - used, is_bound ? width : room), out);
			used += shown;
			owed = 0;
		}
		owed += (cells[i].right ? 0 : width - ev5_min(shown, width)) + (width ? GAP : 0);
	}
}

void ev5_grid_print(struct ev5_grid *grid, FILE *out)
{
	bool has_colour = ev5_front.has_colour && ev5_front.has_colour(out);
	size_t room = room_for(grid, out);

	narrow_columns(grid, room);
	for (size_t first = 0, end = 1; first < grid->cells.count; first = end++) {
		const char *code = has_colour ? style_codes[grid->cells.at[first].style] : NULL;

		while (end < grid->cells.count && grid->cells.at[end].column)
			end++;
		fputs(code ?: "", out);
		print_row(grid, &grid->cells.at[first], end - first, room, out);
		fputs(code ? "\033[m\n" : "\n", out);
	}
	ev5_each(cell, &grid->cells)
		free(cell->text);
	free(grid->cells.at);
	free(grid->columns.at);
	*grid = (struct ev5_grid){};
}

/* How many bytes of @text go on a line, which ends at a space if it can. */
static size_t line_length(const char *text, size_t room)
{
	size_t width, length = ev5_text_fit(text, room, &width);
	const char *space = text[length] ? memrchr(text, ' ', length + 1) : NULL;

	return space && space > text ? (size_t)(space - text) : length;
}

void ev5_print_titled(FILE *out, const char *title, const char *format, ...)
{
	size_t room = ev5_max(width_of(out), 2 * (size_t)TITLE_WIDTH) - TITLE_WIDTH;
	char *text, *escaped, *next;
	va_list args;

	va_start(args, format);
	text = ev5_format_list(format, args);
	va_end(args);
	escaped = ev5_escape(text, "");
	next = escaped;
	do {
		size_t length = line_length(next, room);

		fprintf(out, "%-*s%.*s\n", TITLE_WIDTH, next == escaped ? title : "", (int)length, next);
		next += length + (next[length] == ' ');
	} while (*next);
	free(escaped);
	free(text);
}
