/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The units that -gsplit-dwarf leaves in .dwo files, or in a package of those. */
#ifndef EV5_SPLIT_H
#define EV5_SPLIT_H

#include "symbols/sections.h"

/* Valid with @owner and @own set. */
struct ev5_splits {
	struct ev5_binary *owner;
	/* The sections of the skeletons. */
	struct ev5_dwarf_parts own;
	bool package_sought;
	struct ev5_dwarf_parts package;
	struct ev5_cursor index;
};

/* The name of the file that has a skeleton's unit; NULL for a unit that is none. */
const char *ev5_split_name(Dwarf_Die *skeleton);
bool ev5_split_unit(struct ev5_splits *splits, Dwarf_Die *skeleton, Dwarf_Die *unit);
/* Narrows a package's @parts to the unit with that id, by its .debug_cu_index. */
bool ev5_package_find(struct ev5_cursor index, u64 id, struct ev5_dwarf_parts *parts);

#endif
