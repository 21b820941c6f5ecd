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

size_t ev5_symtab_load_jit(struct ev5_symtab *symtab, FILE *map)
{
	char *line = NULL;
	size_t size;

	while (ev5_unless_starved(getline(&line, &size, map) > 0))
		add_line(symtab, line);
	free(line);
	return ev5_symtab_seal_undisputed(symtab);
}
