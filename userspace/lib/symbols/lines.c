// SPDX-License-Identifier: LGPL-2.1-or-later
#include <dwarf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbols/go.h"
#include "symbols/line_rows.h"
#include "symbols/lines.h"
#include "symbols/scope_names.h"
#include "symbols/split.h"

#define MAX_SCOPE_DEPTH	512

struct extent {
	u64 start;
	u64 end;
	/* The highest @end up to here. */
	u64 reach;
	/* Among the units, or the functions of one. */
	size_t place;
};

struct extents {
	struct extent *at;
	size_t count;
	size_t capacity;
};

/* All but @die is read when an address in it is first asked for. */
struct unit {
	Dwarf_Die die;
	bool is_read;
	const char *missing;
	/* In a split unit, what the skeleton would add to ranges that have no base of their own. */
	u64 base;
	Dwarf_Files *files;
	struct ev5_line_rows rows;
	DECLARE_ARRAY(Dwarf_Die) functions;
	struct extents extents;
};

/* Made from the units themselves, because clang writes no .debug_aranges. */
struct ev5_line_index {
	struct ev5_splits splits;
	/* Code that the linker has dropped is left at address zero, or a little above. */
	u64 lowest;
	const char *missing;
	DECLARE_ARRAY(struct unit) units;
	struct extents extents;
	/* From the entry of an inlined function to its name among @names. */
	struct ev5_map name_ids;
	struct ev5_strings names;
};

static int compare_extents(const void *left, const void *right)
{
	const struct extent *a = left, *b = right;

	return ev5_compare(a->start, b->start) ?: ev5_compare(b->place, a->place);
}

/* As dwarf_ranges(). */
static ptrdiff_t next_range(Dwarf_Die *die, ptrdiff_t at, u64 unit_base, Dwarf_Addr *base, struct extent *range)
{
	Dwarf_Addr start = 0, end = 0;

	at = dwarf_ranges(die, at, base, &start, &end);
	unit_base = unit_base && !*base && dwarf_hasattr(die, DW_AT_ranges) ? unit_base : 0;
	range->start = start + unit_base;
	range->end = end + unit_base;
	return at;
}

static bool add_extents(struct extents *extents, Dwarf_Die *die, size_t place, u64 unit_base, u64 lowest)
{
	struct extent range = { .place = place };
	size_t before = extents->count;
	Dwarf_Addr base = 0;

	for (ptrdiff_t at = 0; (at = next_range(die, at, unit_base, &base, &range)) > 0;)
		if (range.start >= lowest && range.start < range.end)
			*ev5_push(extents) = range;
	return extents->count > before;
}

static void seal(struct extents *extents)
{
	ev5_sort(extents, compare_extents);
	ev5_each(extent, extents)
		extent->reach = ev5_max(extent->end, extent > extents->at ? extent[-1].reach : 0);
}

static const struct extent *find_extent(const struct extents *extents, u64 address)
{
	for (size_t i = ev5_rank_in(extents, address); i-- && extents->at[i].reach > address;)
		if (extents->at[i].end > address)
			return &extents->at[i];
	return NULL;
}

static u64 lowest_code(Elf *elf)
{
	Elf_Scn *section = NULL;
	u64 lowest = UINT64_MAX;
	GElf_Shdr header;

	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header))
		if (header.sh_flags & SHF_EXECINSTR)
			lowest = ev5_min(lowest, header.sh_addr);
	return lowest == UINT64_MAX ? 1 : ev5_max(lowest, 1);
}

/* dwz moves what several files share into one more, and links to it in GNU's way or in DWARF 5's. */
static void add_supplement(struct ev5_line_index *index, const struct ev5_binary *file, Dwarf *dwarf)
{
	struct ev5_binary *owner = index->splits.owner, *supplement;
	struct ev5_cursor link = ev5_section_bytes(owner, file, ".gnu_debugaltlink");
	struct ev5_cursor newer = ev5_from(ev5_section_bytes(owner, file, ".debug_sup"), 3);
	const char *path = ev5_take_text(ev5_left(link) ? &link : &newer);
	char build_id[EV5_BUILD_ID_TEXT];
	struct ev5_dwarf_parts parts;

	ev5_hex(build_id, link.next, ev5_left(link));
	supplement = *path ? ev5_binary_supplement(file, path, build_id) : NULL;
	index->missing = *path && !supplement ? path : NULL;
	if (!supplement)
		return;
	parts = ev5_dwarf_parts_of(owner, supplement, EV5_DEBUG_INFO, EV5_DEBUG_LINE_STR, "");
	ev5_sections_adopt(owner, supplement);
	/* With strings alone, libdw would not take it for DWARF. */
	parts.at[EV5_DEBUG_FRAME] = parts.at[EV5_DEBUG_STR];
	dwarf_setalt(dwarf, ev5_dwarf_of(owner, &parts));
}

static void list_units(struct ev5_line_index *index, const struct ev5_binary *file)
{
	Dwarf_CU *next = NULL;
	Dwarf *dwarf;
	Dwarf_Die die;

	index->splits.own = ev5_dwarf_parts_of(index->splits.owner, file, EV5_DEBUG_INFO, EV5_DEBUG_TYPES, "");
	dwarf = ev5_left(index->splits.own.at[EV5_DEBUG_INFO]) ? ev5_dwarf_of(index->splits.owner, &index->splits.own) : NULL;
	if (!dwarf)
		return;
	index->lowest = lowest_code(file->elf);
	add_supplement(index, file, dwarf);
	while (ev5_unless_starved(!dwarf_get_units(dwarf, next, &next, NULL, NULL, &die, NULL)))
		if (add_extents(&index->extents, &die, index->units.count, 0, index->lowest))
			*ev5_push(&index->units) = (struct unit){ die };
	seal(&index->extents);
}

static struct ev5_line_index *index_of(struct ev5_binary *binary)
{
	struct ev5_line_index *index = binary->lines;

	if (index)
		return index;
	index = ev5_alloc(1, sizeof(*index));
	binary->lines = index;
	index->splits.owner = binary;
	if (ev5_binary_debug(binary, ""))
		list_units(index, binary->debug);
	if (!index->units.count)
		list_units(index, binary);
	return index;
}

void ev5_line_index_free(struct ev5_line_index *index)
{
	if (!index)
		return;
	ev5_each(unit, &index->units) {
		free(unit->rows.at);
		free(unit->functions.at);
		free(unit->extents.at);
	}
	free(index->units.at);
	free(index->extents.at);
	ev5_map_free(&index->name_ids);
	ev5_strings_free(&index->names);
	free(index);
}

/* A function may lie anywhere: in a namespace, a class, or another function. */
static void list_functions(struct unit *unit, Dwarf_Die *scope, u64 lowest, int depth)
{
	Dwarf_Die die;

	for (int end = dwarf_child(scope, &die); !end && depth < MAX_SCOPE_DEPTH; end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram && add_extents(&unit->extents, &die, unit->functions.count, unit->base, lowest))
			*ev5_push(&unit->functions) = die;
		if (tag != DW_TAG_inlined_subroutine && tag != DW_TAG_enumeration_type)
			list_functions(unit, &die, lowest, depth + 1);
	}
}

static void read_unit(struct ev5_line_index *index, struct unit *unit)
{
	Dwarf_Attribute attribute;
	Dwarf_Die top = unit->die;
	Dwarf_Addr base = 0;
	Dwarf_Word offset;

	unit->is_read = true;
	if (!dwarf_formudata(dwarf_attr(&unit->die, DW_AT_stmt_list, &attribute), &offset) &&
	    ev5_unless_starved(!dwarf_getsrcfiles(&unit->die, &unit->files, NULL)))
		ev5_line_rows_read(&unit->rows, ev5_from(index->splits.own.at[EV5_DEBUG_LINE], offset), index->lowest);
	if (ev5_split_name(&unit->die) && !ev5_split_unit(&index->splits, &unit->die, &top)) {
		unit->missing = ev5_split_name(&unit->die);
		top = unit->die;
	}
	if (top.addr != unit->die.addr && !dwarf_lowpc(&unit->die, &base))
		unit->base = base;
	list_functions(unit, &top, index->lowest, 0);
	seal(&unit->extents);
}

static bool has_address(Dwarf_Die *die, u64 unit_base, u64 address)
{
	struct extent range;
	Dwarf_Addr base = 0;

	for (ptrdiff_t at = 0; (at = next_range(die, at, unit_base, &base, &range)) > 0;)
		if (range.start <= address && address < range.end)
			return true;
	return false;
}

/* Replaces @scope by its child that has @address. A block may have no ranges, and yet children that do. */
static bool descend(Dwarf_Die *scope, u64 unit_base, u64 address, int depth)
{
	Dwarf_Die die, inner;

	for (int end = dwarf_child(scope, &die); !end && depth < MAX_SCOPE_DEPTH; end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);

		inner = die;
		if ((tag != DW_TAG_subprogram && has_address(&die, unit_base, address)) ||
		    (tag == DW_TAG_lexical_block && descend(&inner, unit_base, address, depth + 1))) {
			*scope = inner;
			return true;
		}
	}
	return false;
}

static const char *inlined_name(struct ev5_line_index *index, Dwarf_Die *call)
{
	Dwarf_Die origin = *call;
	char *name;
	u64 id;

	ev5_origin_of(&origin);
	id = ev5_map_get(&index->name_ids, (uintptr_t)origin.addr, 0);
	if (id)
		return ev5_string(&index->names, id);
	name = ev5_function_name(origin);
	/* Without a frame of its own, its lines would pass for its caller's. */
	id = ev5_intern(&index->names, name && *name ? name : "[inlined]");
	*ev5_map_at(&index->name_ids, (uintptr_t)origin.addr, 0) = id;
	free(name);
	return ev5_string(&index->names, id);
}

static void find_inlined(struct ev5_line_index *index, const struct unit *unit, u64 address, struct ev5_source_line *line)
{
	const struct extent *function = find_extent(&unit->extents, address);
	Dwarf_Die scope = function ? unit->functions.at[function->place] : unit->die;

	for (int depth = 0; function && depth < MAX_SCOPE_DEPTH && descend(&scope, unit->base, address, 0); depth++) {
		if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine)
			continue;
		/* Where there is no room, the outermost ones go. */
		line->inlined_count = ev5_min(line->inlined_count + 1, EV5_MAX_INLINED);
		memmove(line->inlined + 1, line->inlined, (line->inlined_count - 1) * sizeof(*line->inlined));
		line->inlined[0] = inlined_name(index, &scope);
	}
}

void ev5_binary_line(struct ev5_binary *binary, u64 address, struct ev5_source_line *line)
{
	const struct extent *extent = binary ? find_extent(&index_of(binary)->extents, address) : NULL;
	Dwarf_Attribute attribute;
	struct unit *unit;
	size_t rank;

	memset(line, 0, offsetof(struct ev5_source_line, inlined));
	if (!extent)
		return binary ? ev5_go_line(ev5_go_table_of(binary), address, line) : (void)0;
	unit = &binary->lines->units.at[extent->place];
	if (!unit->is_read)
		read_unit(binary->lines, unit);
	rank = ev5_rank_in(&unit->rows, address);
	line->until = rank < unit->rows.count ? unit->rows.at[rank].address : 0;
	line->file = rank && unit->rows.at[rank - 1].line ? dwarf_filesrc(unit->files, unit->rows.at[rank - 1].file, NULL, NULL) : NULL;
	if (line->file) {
		line->directory = dwarf_formstring(dwarf_attr(&unit->die, DW_AT_comp_dir, &attribute));
		line->line = unit->rows.at[rank - 1].line;
	}
	line->missing = unit->missing ?: binary->lines->missing;
	find_inlined(binary->lines, unit, address, line);
}

char *ev5_source_path(const struct ev5_source_line *line)
{
	bool relative = *line->file != '/' && line->directory;

	return ev5_format("%s%s%s", relative ? line->directory : "", relative ? "/" : "", line->file);
}

/* Debug information can name any file. Another user's program must not have ours put into a page or an archive. */
static int open_local_source(const struct ev5_binary *binary, const char *path)
{
	int fd = ev5_open_regular(AT_FDCWD, path, 0);
	struct stat status;

	if (fd < 0 || !binary->owner || binary->owner == geteuid() || (!fstat(fd, &status) && status.st_uid == binary->owner))
		return fd;
	close(fd);
	return -1;
}

int ev5_source_open(struct ev5_binary *binary, const char *path)
{
	int fd = ev5_finder_unpack(binary->finder, EV5_FILE_SOURCE, path);

	fd = fd < 0 ? open_local_source(binary, path) : fd;
	fd = fd < 0 ? ev5_finder_fetch(binary->finder, EV5_FILE_SOURCE, binary->build_id, path) : fd;
	if (fd >= 0)
		ev5_finder_keep(binary->finder, EV5_FILE_SOURCE, path, fd);
	return fd;
}
