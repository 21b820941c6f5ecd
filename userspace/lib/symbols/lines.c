// SPDX-License-Identifier: LGPL-2.1-or-later
#include <dwarf.h>

#include "symbols/lines.h"

#define MAX_SCOPE_DEPTH	128

struct extent {
	u64 start;
	u64 end;
	Dwarf_Die die;
};

struct extents {
	struct extent *at;
	size_t count;
	size_t capacity;
};

/* Made from the units themselves, because clang writes no .debug_aranges. */
struct ev5_line_index {
	struct extents units;
	/* Of the units that have been entered, whose offsets are in @entered. */
	struct extents functions;
	struct ev5_map entered;
};

static int compare_extents(const void *left, const void *right)
{
	return ev5_compare(((const struct extent *)left)->start,
			   ((const struct extent *)right)->start);
}

/* Code that the linker discarded is left at address zero. */
static void add_extents(struct extents *extents, Dwarf_Die *die)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t at = 0;

	while ((at = dwarf_ranges(die, at, &base, &start, &end)) > 0)
		if (start && start < end)
			*ev5_push(extents) = (struct extent){ start, end, *die };
}

static Dwarf_Die *find_extent(const struct extents *extents, u64 address)
{
	size_t rank = ev5_rank_in(extents, address);

	return rank && address < extents->at[rank - 1].end ? &extents->at[rank - 1].die : NULL;
}

static struct ev5_line_index *make_index(Dwarf *dwarf)
{
	struct ev5_line_index *index = ev5_alloc(1, sizeof(*index));
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	while (dwarf && ev5_unless_starved(!dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL)))
		add_extents(&index->units, &die);
	ev5_sort(&index->units, compare_extents);
	return index;
}

void ev5_line_index_free(struct ev5_line_index *index)
{
	if (!index)
		return;
	free(index->units.at);
	free(index->functions.at);
	ev5_map_free(&index->entered);
	free(index);
}

static int add_function(Dwarf_Die *function, void *extents)
{
	add_extents(extents, function);
	return DWARF_CB_OK;
}

static Dwarf_Die *find_function(struct ev5_line_index *index, Dwarf_Die *unit, u64 address)
{
	u64 *entered = ev5_map_at(&index->entered, dwarf_dieoffset(unit), 0);

	if (!*entered) {
		*entered = true;
		dwarf_getfuncs(unit, add_function, &index->functions, 0);
		ev5_sort(&index->functions, compare_extents);
	}
	return find_extent(&index->functions, address);
}

static const char *function_name(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute)) ?:
	       dwarf_diename(die);
}

/* Replaces @scope by its child that has @address. */
static bool descend(Dwarf_Die *scope, u64 address)
{
	if (dwarf_child(scope, scope))
		return false;
	while (dwarf_haspc(scope, address) != 1)
		if (dwarf_siblingof(scope, scope))
			return false;
	return true;
}

static void find_inlined(Dwarf_Die scope, u64 address, struct ev5_source_line *line)
{
	for (int depth = 0; depth < MAX_SCOPE_DEPTH && descend(&scope, address); depth++) {
		const char *name = dwarf_tag(&scope) == DW_TAG_inlined_subroutine ?
				   function_name(&scope) : NULL;

		if (!name)
			continue;
		/* Where there is no room, the outermost ones go. */
		line->inlined_count = ev5_min(line->inlined_count + 1, EV5_MAX_INLINED);
		memmove(line->inlined + 1, line->inlined, (line->inlined_count - 1) * sizeof(name));
		line->inlined[0] = name;
	}
}

void ev5_binary_line(struct ev5_binary *binary, u64 address, struct ev5_source_line *line)
{
	Dwarf_Die *unit, *function;
	Dwarf_Attribute attribute;
	Dwarf_Line *row;
	int number;

	*line = (struct ev5_source_line){};
	if (!binary)
		return;
	binary->lines = binary->lines ?: make_index(ev5_binary_dwarf(binary));
	unit = find_extent(&binary->lines->units, address);
	if (!unit)
		return;
	row = ev5_unless_starved(dwarf_getsrc_die(unit, address));
	if (row && !dwarf_lineno(row, &number) && number > 0) {
		line->file = dwarf_linesrc(row, NULL, NULL);
		line->directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
		line->line = number;
	}
	function = find_function(binary->lines, unit, address);
	if (function)
		find_inlined(*function, address, line);
}
