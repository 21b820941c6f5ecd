// SPDX-License-Identifier: LGPL-2.1-or-later
/* Tables as the Firefox Profiler has them: an array for each column. json-c would take an object for each cell. */
#include "export/firefox.h"

u64 ev5_firefox_add_row(struct ev5_firefox_table *table, const s64 *cells, size_t count)
{
	for (size_t i = 0; i < count; i++)
		*ev5_push(&table->cells) = cells[i];
	return table->rows++;
}

static void put_cell(s64 cell, bool in_thousandths, FILE *out)
{
	if (cell == EV5_FIREFOX_NULL)
		fputs_unlocked("null", out);
	else if (in_thousandths)
		fprintf(out, "%lld.%03lld", cell / 1000, cell % 1000);
	else
		fprintf(out, "%lld", cell);
}

void ev5_firefox_put_columns(const struct ev5_firefox_table *table, const char *columns, FILE *out)
{
	size_t width = table->cells.count / ev5_max(table->rows, 1), column = 0;

	fprintf(out, "\"length\":%zu", table->rows);
	for (size_t length; *columns; columns += length + !!columns[length]) {
		size_t name_length = strcspn(columns, " =%");
		char kind = columns[name_length];

		length = strcspn(columns, " ");
		fprintf(out, ",\"%.*s\":[", (int)name_length, columns);
		for (size_t row = 0; row < table->rows; row++) {
			fputs_unlocked(row ? "," : "", out);
			if (kind == '=')
				fwrite_unlocked(columns + name_length + 1, 1, length - name_length - 1, out);
			else
				put_cell(table->cells.at[row * width + column], kind == '%', out);
		}
		fputc_unlocked(']', out);
		column += kind != '=';
	}
}

void ev5_firefox_free_table(struct ev5_firefox_table *table)
{
	free(table->cells.at);
	ev5_map_free(&table->ids);
	*table = (struct ev5_firefox_table){};
}

void ev5_firefox_put_text(const char *text, FILE *out)
{
	char *escaped = ev5_escape(text, "");
	struct json_object *string = ev5_allocated(json_object_new_string(escaped));

	fputs(json_object_to_json_string_ext(string, JSON_C_TO_STRING_NOSLASHESCAPE), out);
	json_object_put(string);
	free(escaped);
}
