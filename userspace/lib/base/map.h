/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Hash tables for the paths that run once a sample. They hold their keys in
 * place, where a general table would allocate each and compare through a call.
 */
#ifndef EV5_MAP_H
#define EV5_MAP_H

#include "base/util.h"

struct ev5_map_slot {
	u64 a;
	u64 b;
	u64 value;
};

/* From two words to one that is not zero. Valid when zeroed. */
struct ev5_map {
	struct ev5_map_slot *slots;
	size_t capacity;
	size_t count;
};

/* Distinct strings, numbered in order of arrival; 0 is "". Valid when zeroed. */
struct ev5_strings {
	DECLARE_ARRAY(char *) texts;
	struct ev5_map index;
};

static inline u64 ev5_hash(u64 a, u64 b)
{
	u64 hash = (a * 0x9e3779b97f4a7c15ULL ^ b) * 0xd6e8feb86659fd93ULL;

	return hash ^ hash >> 32;
}

u64 ev5_map_get(const struct ev5_map *map, u64 a, u64 b);
/* The key's value. If that is zero the key is new, and the caller must set it. */
u64 *ev5_map_at(struct ev5_map *map, u64 a, u64 b);
void ev5_map_remove(struct ev5_map *map, u64 a, u64 b);
void ev5_map_free(struct ev5_map *map);

/* The parts of ev5_map_at(), for a caller that has its own memory. The capacity is zero while the map has room. */
static inline size_t ev5_map_wanted_capacity(const struct ev5_map *map)
{
	return 3 * map->count < 2 * map->capacity ? 0 : ev5_max(2 * map->capacity, 16);
}

void ev5_map_move(struct ev5_map *map, struct ev5_map_slot *slots, size_t capacity);
u64 *ev5_map_place(struct ev5_map *map, u64 a, u64 b);

/* Visits the empty slots too, whose value is zero. */
#define ev5_each_slot(slot, map)							\
	for (const struct ev5_map_slot *slot = (map)->slots; /* NOLINT: a declarator */	\
	     (slot) && (slot) < (map)->slots + (map)->capacity; (slot)++)

/* The values of a map that holds pointers. */
#define ev5_each_value(type, item, map)							\
	ev5_each_slot(slot_, map)							\
		for (typeof(type *) item = (void *)slot_->value; item; item = NULL) /* NOLINT */

u64 ev5_hash_text(const char *text);
u64 ev5_intern(struct ev5_strings *strings, const char *text);
/* Forgets all but the first @count. */
void ev5_strings_truncate(struct ev5_strings *strings, size_t count);
void ev5_strings_free(struct ev5_strings *strings);

static inline const char *ev5_string(const struct ev5_strings *strings, u64 id)
{
	return id ? strings->texts.at[id - 1] : "";
}

#endif
