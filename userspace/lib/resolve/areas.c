// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/areas.h"

#define BLOCK_AREAS	128

/* Moves the items from @place on up by one, and points to the gap. */
#define open_gap(array, place)									\
	(ev5_push(array), memmove((array)->at + (place) + 1, (array)->at + (place),		\
				  ((array)->count - 1 - (place)) * sizeof(*(array)->at)), (array)->at + (place))
#define close_gap(array, item)	memmove(item, (item) + 1, ((array)->at + --(array)->count - (item)) * sizeof(*(item)))

void ev5_areas_free(struct ev5_areas *areas)
{
	ev5_each(block, &areas->blocks)
		free(block->at);
	free(areas->blocks.at);
	*areas = (struct ev5_areas){};
}

/* The block where an area that starts there belongs. There must be one. */
static struct ev5_area_block *block_for(const struct ev5_areas *areas, u64 address)
{
	return &areas->blocks.at[(ev5_rank_in(&areas->blocks, address) ?: 1) - 1];
}

struct ev5_area *ev5_area_after(const struct ev5_areas *areas, u64 address)
{
	struct ev5_area_block *block;
	size_t rank;

	if (!areas->count)
		return NULL;
	block = block_for(areas, address);
	rank = ev5_rank_in(block, address);
	rank -= rank && block->at[rank - 1].end > address;
	if (rank < block->count)
		return &block->at[rank];
	return ++block < areas->blocks.at + areas->blocks.count ? block->at : NULL;
}

static void add_block(struct ev5_areas *areas, size_t place, const struct ev5_area *first, size_t count)
{
	struct ev5_area_block block = { first->start, memcpy(ev5_alloc(count, sizeof(*first)), first, count * sizeof(*first)), count, count };

	/* Thousands of short processes are known at once, and each has one block of a few areas. */
	if (!areas->blocks.at)
		areas->blocks = (typeof(areas->blocks)){ ev5_alloc(1, sizeof(block)), .capacity = 1 };
	*open_gap(&areas->blocks, place) = block;
}

void ev5_areas_copy(struct ev5_areas *copy, const struct ev5_areas *areas)
{
	ev5_each(block, &areas->blocks)
		add_block(copy, copy->blocks.count, block->at, block->count);
	copy->count = areas->count;
}

/* It overlaps none. */
static void add(struct ev5_areas *areas, const struct ev5_area *area)
{
	struct ev5_area_block *block;
	size_t place;

	if (!areas->count++)
		return add_block(areas, 0, area, 1);
	block = block_for(areas, area->start);
	place = ev5_rank_in(block, area->start);
	*open_gap(block, place) = *area; /* NOLINT: an array that has room is not NULL */
	block->start = block->at->start;
	if (block->count < BLOCK_AREAS)
		return;
	block->count /= 2;
	add_block(areas, block - areas->blocks.at + 1, block->at + block->count, BLOCK_AREAS / 2);
}

static void take_out(struct ev5_areas *areas, struct ev5_area *area)
{
	struct ev5_area_block *block = block_for(areas, area->start);

	areas->count--;
	close_gap(block, area);
	if (block->count) {
		block->start = block->at->start;
		return;
	}
	free(block->at);
	close_gap(&areas->blocks, block);
}

void ev5_areas_insert(struct ev5_areas *areas, const struct ev5_area *added)
{
	struct ev5_area *old;

	while ((old = ev5_area_after(areas, added->start)) && old->start < added->end) {
		struct ev5_area below = *old, above = *old;

		take_out(areas, old);
		below.end = added->start;
		if (below.start < below.end)
			add(areas, &below);
		above.offset += added->end - above.start;
		above.start = added->end;
		if (above.start < above.end)
			add(areas, &above);
	}
	add(areas, added);
}
