// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/map.h"

static size_t home(const struct ev5_map *map, u64 a, u64 b)
{
	return ev5_hash(a, b) & (map->capacity - 1);
}

static struct ev5_map_slot *find(const struct ev5_map *map, u64 a, u64 b)
{
	size_t i = home(map, a, b);

	while (map->slots[i].value && (map->slots[i].a != a || map->slots[i].b != b))
		i = (i + 1) & (map->capacity - 1);
	return &map->slots[i];
}

void ev5_map_move(struct ev5_map *map, struct ev5_map_slot *slots, size_t capacity)
{
	struct ev5_map old = *map;

	*map = (struct ev5_map){ slots, capacity, old.count };
	ev5_each_slot(slot, &old)
		if (slot->value)
			*find(map, slot->a, slot->b) = *slot;
}

u64 ev5_map_get(const struct ev5_map *map, u64 a, u64 b)
{
	return map->capacity ? find(map, a, b)->value : 0;
}

u64 *ev5_map_place(struct ev5_map *map, u64 a, u64 b)
{
	struct ev5_map_slot *slot = find(map, a, b);

	if (!slot->value) {
		slot->a = a;
		slot->b = b;
		map->count++;
	}
	return &slot->value;
}

u64 *ev5_map_at(struct ev5_map *map, u64 a, u64 b)
{
	size_t capacity = ev5_map_wanted_capacity(map);
	struct ev5_map_slot *old = map->slots;

	if (capacity) {
		ev5_map_move(map, ev5_alloc_resident(capacity, sizeof(*old)), capacity);
		free(old);
	}
	return ev5_map_place(map, a, b);
}

/* The keys that follow may have probed past the hole, so they are placed anew. */
void ev5_map_remove(struct ev5_map *map, u64 a, u64 b)
{
	size_t i;

	if (!ev5_map_get(map, a, b))
		return;
	i = find(map, a, b) - map->slots;
	map->slots[i].value = 0;
	map->count--;
	for (;;) {
		struct ev5_map_slot moved;

		i = (i + 1) & (map->capacity - 1);
		moved = map->slots[i];
		if (!moved.value)
			return;
		map->slots[i].value = 0;
		*find(map, moved.a, moved.b) = moved;
	}
}

void ev5_map_free(struct ev5_map *map)
{
	free(map->slots);
	*map = (struct ev5_map){};
}

u64 ev5_hash_text(const char *text)
{
	u64 hash = 0;

	for (; *text; text++)
		hash = (hash ^ (u8)*text) * 0x100000001b3ULL;
	return hash;
}

u64 ev5_intern(struct ev5_strings *strings, const char *text)
{
	u64 hash = ev5_hash_text(text);

	if (!*text)
		return 0;
	/* Strings whose hashes collide are told apart by their order of arrival. */
	for (u64 arrival = 0;; arrival++) {
		u64 *id = ev5_map_at(&strings->index, hash, arrival);

		if (!*id) {
			ev5_reserve(&strings->texts, strings->texts.count + 1);
			strings->texts.at[strings->texts.count] = ev5_copy(text);
			*id = ++strings->texts.count;
			return *id;
		}
		if (!strcmp(ev5_string(strings, *id), text))
			return *id;
	}
}

void ev5_strings_truncate(struct ev5_strings *strings, size_t count)
{
	for (; strings->texts.count > count; strings->texts.count--) {
		char *text = strings->texts.at[strings->texts.count - 1];
		u64 hash = ev5_hash_text(text), arrival = 0;

		while (ev5_map_get(&strings->index, hash, arrival) != strings->texts.count)
			arrival++;
		ev5_map_remove(&strings->index, hash, arrival);
		free(text);
	}
}

void ev5_strings_free(struct ev5_strings *strings)
{
	ev5_each(text, &strings->texts)
		free(*text);
	free(strings->texts.at);
	ev5_map_free(&strings->index);
}
