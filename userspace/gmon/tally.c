// SPDX-License-Identifier: LGPL-2.1-or-later
#include <sys/mman.h>

#include "tally.h"

#define BLOCK_BYTES	(256UL << 10)

struct block {
	struct block *previous;
	size_t size;
	size_t used;
};

static struct block *newest;
static bool ran_out;

void *arena_alloc(size_t size)
{
	size = (size + sizeof(u64) - 1) / sizeof(u64) * sizeof(u64);
	if (!newest || newest->size - newest->used < size) {
		size_t bytes = ev5_max(sizeof(struct block) + size, BLOCK_BYTES);
		struct block *block = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
					   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		if (block == MAP_FAILED) {
			ran_out = true;
			return NULL;
		}
		*block = (struct block){ newest, bytes, sizeof(*block) };
		newest = block;
	}
	newest->used += size;
	return (char *)newest + newest->used - size;
}

void arena_free(void)
{
	while (newest) {
		struct block *block = newest;

		newest = block->previous;
		munmap(block, block->size);
	}
	ran_out = false;
}

bool arena_ran_out(void)
{
	return ran_out;
}

u64 *tally_at(struct ev5_map *tally, u64 a, u64 b)
{
	size_t capacity = ev5_map_wanted_capacity(tally);
	struct ev5_map_slot *slots = capacity ? arena_alloc(capacity * sizeof(*slots)) : NULL;

	if (slots)
		ev5_map_move(tally, slots, capacity);
	return capacity && !slots ? NULL : ev5_map_place(tally, a, b);
}

void tally_add(struct ev5_map *tally, u64 a, u64 b, u64 amount)
{
	u64 *value = tally_at(tally, a, b);

	if (value)
		*value += amount;
}
