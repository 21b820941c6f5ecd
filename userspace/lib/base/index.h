/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Finds the rows of an array by their first words. A map would hold each key a second
 * time, in six times the room; this is for the arrays that have millions of rows.
 */
#ifndef EV5_INDEX_H
#define EV5_INDEX_H

#include "base/map.h"

/* Valid when zeroed. */
struct ev5_index {
	u32 *slots;
	size_t capacity;
};

/* Each row must have been looked for before it was appended, or be there from the start. */
struct ev5_indexed {
	const void *at;
	size_t count;
	size_t bytes;
	size_t key_words;
};

void ev5_index_rebuild(struct ev5_index *index, struct ev5_indexed rows);

static inline size_t ev5_index_home(const struct ev5_index *index, const void *key, size_t words)
{
	u64 hash = 0, word;

	for (size_t i = 0; i < words; i++) {
		memcpy(&word, (const u64 *)key + i, sizeof(word));
		hash = ev5_hash(word, hash);
	}
	return hash & (index->capacity - 1);
}

/* One more than the number of the row that has @key; or zero, which the caller replaces. */
static inline u32 *ev5_index_slot(struct ev5_index *index, struct ev5_indexed rows, const void *key)
{
	size_t i;

	if (2 * rows.count >= index->capacity)
		ev5_index_rebuild(index, rows);
	for (i = ev5_index_home(index, key, rows.key_words); index->slots[i];
	     i = (i + 1) & (index->capacity - 1)) {
		size_t row = index->slots[i] - 1;

		if (!memcmp((const char *)rows.at + row * rows.bytes, key, rows.key_words * sizeof(u64)))
			break;
	}
	return &index->slots[i];
}

/* The number of the row that has @key. Failing that it is the next, which the caller appends. */
static inline size_t ev5_index_find(struct ev5_index *index, struct ev5_indexed rows, const void *key)
{
	u32 *slot = ev5_index_slot(index, rows, key);

	*slot = *slot ?: rows.count + 1;
	return *slot - 1;
}

#endif
