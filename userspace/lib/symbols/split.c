// SPDX-License-Identifier: LGPL-2.1-or-later
#include <dwarf.h>

#include "symbols/split.h"

#define INDEX_HEADER_BYTES	16

static const char *text_of(Dwarf_Die *die, int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

static u64 number_of(Dwarf_Die *die, int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number = 0;

	/* dwarf_formudata() would add a base to an offset, or check it against a section. */
	if (dwarf_attr(die, name, &attribute) && attribute.form == DW_FORM_sec_offset) {
		u8 size = 4;

		dwarf_cu_info(die->cu, NULL, NULL, NULL, NULL, NULL, NULL, &size);
		memcpy(&number, attribute.valp, size);
	}
	return number;
}

const char *ev5_split_name(Dwarf_Die *skeleton)
{
	return text_of(skeleton, DW_AT_dwo_name) ?: text_of(skeleton, DW_AT_GNU_dwo_name);
}

/* Version 2 of the index is GNU's, and has other sections under the higher numbers. */
static int part_of_column(u64 column, u64 version)
{
	switch (column) {
	case DW_SECT_INFO:
		return EV5_DEBUG_INFO;
	case DW_SECT_ABBREV:
		return EV5_DEBUG_ABBREV;
	case DW_SECT_LINE:
		return EV5_DEBUG_LINE;
	case DW_SECT_STR_OFFSETS:
		return EV5_DEBUG_STR_OFFSETS;
	default:
		return column == DW_SECT_RNGLISTS && version >= 5 ? EV5_DEBUG_RNGLISTS : -1;
	}
}

/* The unit's row, from 1, by DWARF 5's section 7.3.5.3. */
static u64 find_row(struct ev5_cursor ids, struct ev5_cursor rows, u64 slots, u64 id)
{
	u64 slot = id, row;

	for (u64 tries = 0; tries < slots; tries++, slot += id >> 32 | 1) {
		row = ev5_fixed_at(rows, (slot & (slots - 1)) * sizeof(u32), sizeof(u32));
		if (!row || ev5_fixed_at(ids, (slot & (slots - 1)) * sizeof(u64), sizeof(u64)) == id)
			return row;
	}
	return 0;
}

bool ev5_package_find(struct ev5_cursor index, u64 id, struct ev5_dwarf_parts *parts)
{
	u64 version = ev5_fixed_at(index, 0, 2), columns = ev5_fixed_at(index, 4, 4);
	u64 units = ev5_fixed_at(index, 8, 4), slots = ev5_fixed_at(index, 12, 4);
	struct ev5_cursor rest = ev5_from(index, INDEX_HEADER_BYTES), ids = ev5_take(&rest, slots, sizeof(u64));
	struct ev5_cursor rows = ev5_take(&rest, slots, sizeof(u32)), kinds = ev5_take(&rest, columns, sizeof(u32));
	struct ev5_cursor offsets = ev5_take(&rest, units * columns, sizeof(u32));
	u64 row = rest.bad ? 0 : find_row(ids, rows, slots, id);

	for (u64 column = 0; row && column < columns; column++) {
		int part = part_of_column(ev5_take_fixed(&kinds, sizeof(u32)), version);
		u64 cell = ((row - 1) * columns + column) * sizeof(u32);
		struct ev5_cursor from;

		if (part < 0)
			continue;
		from = ev5_from(parts->at[part], ev5_fixed_at(offsets, cell, sizeof(u32)));
		parts->at[part] = ev5_take(&from, ev5_fixed_at(rest, cell, sizeof(u32)), 1);
	}
	return row;
}

static struct ev5_dwarf_parts parts_of(struct ev5_splits *splits, const struct ev5_binary *file)
{
	return ev5_dwarf_parts_of(splits->owner, file, EV5_DEBUG_INFO, EV5_DEBUG_LINE, ".dwo");
}

/* Frees @path. */
static struct ev5_binary *open_path(char *path)
{
	struct ev5_binary *file = ev5_binary_open(path);

	free(path);
	return file;
}

static void seek_package(struct ev5_splits *splits)
{
	struct ev5_binary *owner = splits->owner, *file;
	struct ev5_words key = ev5_file_key(owner->build_id, owner->size, owner->modified);

	splits->package_sought = true;
	file = ev5_binary_from_afar(owner->finder, EV5_FILE_SPLIT, key.text, false) ?: open_path(ev5_format("%s.dwp", owner->path)) ?:
	       (owner->debug ? open_path(ev5_format("%s.dwp", owner->debug->path)) : NULL);
	if (!file)
		return;
	splits->package = parts_of(splits, file);
	splits->index = ev5_section_bytes(owner, file, ".debug_cu_index");
	ev5_finder_keep(owner->finder, EV5_FILE_SPLIT, key.text, file->fd);
	ev5_sections_adopt(owner, file);
}

/* With the skeleton's part of the addresses and ranges, libdw can read the unit as a whole one. */
static bool open_unit(struct ev5_splits *splits, Dwarf_Die *skeleton, u64 id, struct ev5_dwarf_parts parts, Dwarf_Die *unit)
{
	Dwarf_CU *next = NULL;
	Dwarf *dwarf;

	parts.at[EV5_DEBUG_ADDR] = ev5_from(splits->own.at[EV5_DEBUG_ADDR],
					    number_of(skeleton, DW_AT_addr_base) + number_of(skeleton, DW_AT_GNU_addr_base));
	parts.at[EV5_DEBUG_RANGES] = ev5_from(splits->own.at[EV5_DEBUG_RANGES], number_of(skeleton, DW_AT_GNU_ranges_base));
	dwarf = ev5_dwarf_of(splits->owner, &parts);
	while (dwarf && !dwarf_get_units(dwarf, next, &next, NULL, NULL, unit, NULL)) {
		uint64_t own_id = 0;

		if (!dwarf_cu_info(next, NULL, NULL, NULL, NULL, &own_id, NULL, NULL) && own_id == id)
			return true;
	}
	return false;
}

/* Takes over @file. */
static bool try_file(struct ev5_splits *splits, Dwarf_Die *skeleton, u64 id, struct ev5_binary *file, Dwarf_Die *unit)
{
	bool found = file && open_unit(splits, skeleton, id, parts_of(splits, file), unit);

	if (found)
		ev5_finder_keep(splits->owner->finder, EV5_FILE_SPLIT, ev5_words("%llx", id).text, file->fd);
	if (file)
		ev5_sections_adopt(splits->owner, file);
	return found;
}

bool ev5_split_unit(struct ev5_splits *splits, Dwarf_Die *skeleton, Dwarf_Die *unit)
{
	const char *name = ev5_split_name(skeleton), *folder = *name == '/' ? "" : text_of(skeleton, DW_AT_comp_dir) ?: ".";
	const char *beside = splits->owner->path;
	int length = (int)(basename(beside) - beside);
	struct ev5_dwarf_parts parts;
	uint64_t id = 0;

	dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);
	if (!splits->package_sought)
		seek_package(splits);
	parts = splits->package;
	return (ev5_package_find(splits->index, id, &parts) && open_unit(splits, skeleton, id, parts, unit)) ||
	       try_file(splits, skeleton, id, ev5_binary_from_afar(splits->owner->finder, EV5_FILE_SPLIT, ev5_words("%lx", id).text, false), unit) ||
	       try_file(splits, skeleton, id, open_path(ev5_format("%s/%s", folder, name)), unit) ||
	       try_file(splits, skeleton, id, open_path(ev5_format("%.*s%s", length, beside, name)), unit) ||
	       try_file(splits, skeleton, id, open_path(ev5_format("%.*s%s", length, beside, basename(name))), unit);
}
