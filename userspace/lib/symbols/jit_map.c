// SPDX-License-Identifier: LGPL-2.1-or-later
/* /tmp/perf-PID.map, whose lines are "START SIZE NAME" with both numbers in hexadecimal. */
#include <ctype.h>

#include "symbols/symtab.h"

#define BYTE_ORDER_MARK	"\xef\xbb\xbf"

static void add_line(struct ev5_symtab *symtab, char *line)
{
	char *after_start, *name, *end;
	u64 start, size;

	if (!strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		line += strlen(BYTE_ORDER_MARK);
	start = strtoull(line, &after_start, 16);
	size = strtoull(after_start, &name, 16);
	if (!isblank((u8)*after_start) || !isblank((u8)*name) || start + size <= start)
		return;
	name += strspn(name, " \t");
	for (end = name + strlen(name); end > name && isspace((u8)end[-1]); end--)
		end[-1] = '\0';
	if (*name)
		ev5_symtab_add(symtab, start, start + size, name);
}

static int compare_starts(const void *left, const void *right)
{
	const struct ev5_range *a = left, *b = right;

	return ev5_compare(a->start, b->start) ?: ev5_compare(b->end, a->end);
}

/*
 * A map has no times, so where code was replaced nothing tells which of the names
 * a sample had. Every entry that overlaps one of another name is given up.
 */
static size_t drop_disputed(struct ev5_symtab *symtab)
{
	struct ev5_range *longest = NULL;
	size_t kept = 0, count = symtab->ranges.count;

	ev5_sort(&symtab->ranges, compare_starts);
	ev5_each(range, &symtab->ranges) {
		if (longest && range->start < longest->end &&
		    (longest->rank || strcmp(range->name, longest->name) != 0)) {
			longest->rank = 1;
			range->rank = 1;
		}
		if (!longest || range->end > longest->end)
			longest = range;
	}
	ev5_each(range, &symtab->ranges) {
		if (range->rank)
			free(range->name);
		else
			symtab->ranges.at[kept++] = *range;
	}
	symtab->ranges.count = kept;
	return count - kept;
}

size_t ev5_symtab_load_jit(struct ev5_symtab *symtab, FILE *map)
{
	char *line = NULL;
	size_t size, dropped;

	while (getline(&line, &size, map) > 0)
		add_line(symtab, line);
	free(line);
	dropped = drop_disputed(symtab);
	ev5_symtab_seal(symtab);
	return dropped;
}
