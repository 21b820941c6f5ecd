/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Gives libdw sections of our choice. The libdw of older distributions reads neither packages of split
 * DWARF nor zstd, and any unpacks all sections, also those that are of no use here.
 */
#ifndef EV5_SECTIONS_H
#define EV5_SECTIONS_H

#include "symbols/binary.h"

enum ev5_dwarf_part {
	EV5_DEBUG_INFO, EV5_DEBUG_ABBREV, EV5_DEBUG_STR, EV5_DEBUG_STR_OFFSETS, EV5_DEBUG_RNGLISTS, EV5_DEBUG_LINE,
	EV5_DEBUG_LINE_STR, EV5_DEBUG_ADDR, EV5_DEBUG_RANGES, EV5_DEBUG_TYPES, EV5_DEBUG_FRAME, EV5_DEBUG_PARTS
};

struct ev5_dwarf_parts {
	struct ev5_cursor at[EV5_DEBUG_PARTS];
};

/* All that these give lasts until @owner is shut. */
struct ev5_cursor ev5_section_bytes(struct ev5_binary *owner, const struct ev5_binary *file, const char *name);
/* The parts from @first to @last. @suffix follows their names. */
struct ev5_dwarf_parts ev5_dwarf_parts_of(struct ev5_binary *owner, const struct ev5_binary *file, enum ev5_dwarf_part first,
					  enum ev5_dwarf_part last, const char *suffix);
/* NULL if they are no DWARF. */
Dwarf *ev5_dwarf_of(struct ev5_binary *owner, const struct ev5_dwarf_parts *parts);
/* Closes @file, whose sections have been read, and keeps those. */
void ev5_sections_adopt(struct ev5_binary *owner, struct ev5_binary *file);
void ev5_sections_free(struct ev5_sections *sections);

#endif
