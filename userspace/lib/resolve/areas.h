/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A process's mappings of code, in order of address. They lie in blocks, so that a new one moves few others. */
#ifndef EV5_AREAS_H
#define EV5_AREAS_H

#include "base/util.h"

struct ev5_area {
	u64 start;
	u64 end;
	u64 offset;
	u64 time;
	/* When other code was last at its addresses, or zero. */
	u64 replaced;
	/* NULL for anonymous memory. */
	struct ev5_mapped *object;
	bool in_profile;
	/* It is anonymous, took the place of a file's code, and is not known to be a copy of that. */
	bool covers_file;
};

/* Never empty. @start is that of its first area. */
struct ev5_area_block {
	u64 start;
	struct ev5_area *at;
	size_t count;
	size_t capacity;
};

/* Valid when zeroed. */
struct ev5_areas {
	DECLARE_ARRAY(struct ev5_area_block) blocks;
	size_t count;
};

void ev5_areas_free(struct ev5_areas *areas);
/* Unmapping is not told, so a new area takes the place of whatever it overlaps. */
void ev5_areas_insert(struct ev5_areas *areas, const struct ev5_area *added);
/* @copy must be empty. */
void ev5_areas_copy(struct ev5_areas *copy, const struct ev5_areas *areas);
/* The first that ends after @address, or NULL. */
struct ev5_area *ev5_area_after(const struct ev5_areas *areas, u64 address);

static inline struct ev5_area *ev5_area_at(const struct ev5_areas *areas, u64 address)
{
	const struct ev5_area_block *block = areas->blocks.at;
	size_t rank = areas->blocks.count == 1 ? 1 : ev5_rank_in(&areas->blocks, address);

	if (!rank)
		return NULL;
	block += rank - 1;
	rank = ev5_rank_in(block, address);
	return rank && address < block->at[rank - 1].end ? &block->at[rank - 1] : NULL;
}

#define ev5_each_area(area, areas)				\
	ev5_each(block_, &(areas)->blocks)			\
		ev5_each(area, block_)

#define ev5_each_overlap(area, areas, from, until)							\
	for (struct ev5_area *area = ev5_area_after(areas, from); /* NOLINT: a declarator */		\
	     (area) && (area)->start < (until); (area) = ev5_area_after(areas, (area)->end))

#endif
