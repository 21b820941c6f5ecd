// SPDX-License-Identifier: LGPL-2.1-or-later
#include <sys/mman.h>

#include "tally.h"

#define BLOCK_BYTES	(256UL << 10)
#define FIRST_SLOTS	16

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

static struct ev5_map_slot *slot_for(const struct ev5_map *tally, u64 a, u64 b)
{
	for (u64 index = ev5_hash(a, b);; index++) {
		struct ev5_map_slot *slot = &tally->slots[index & (tally->capacity - 1)];

		if (!slot->value || (slot->a == a && slot->b == b))
			return slot;
	}
}

static bool grow(struct ev5_map *tally)
{
	struct ev5_map larger = { NULL, tally->capacity * 2 ?: FIRST_SLOTS, tally->count };

	larger.slots = arena_alloc(larger.capacity * sizeof(*larger.slots));
	if (!larger.slots)
		return false;
	tally_each(slot, tally)
		if (slot->value)
			*slot_for(&larger, slot->a, slot->b) = *slot;
	*tally = larger;
	return true;
}

u64 *tally_at(struct ev5_map *tally, u64 a, u64 b)
{
	struct ev5_map_slot *slot;

	if (tally->count >= tally->capacity / 2 && !grow(tally))
		return NULL;
	slot = slot_for(tally, a, b);
	if (!slot->value) {
		*slot = (struct ev5_map_slot){ a, b };
		tally->count++;
	}
	return &slot->value;
}

void tally_add(struct ev5_map *tally, u64 a, u64 b, u64 amount)
{
	u64 *value = tally_at(tally, a, b);

	if (value)
		*value += amount;
}
