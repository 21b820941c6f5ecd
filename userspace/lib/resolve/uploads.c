// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/uploads.h"

/* A process that ends soon is not worth a map. */
#define COPIES_BEFORE_MAP	4
/* Longer than a sample waits to be read. */
#define IDLE_NS			(5 * NS_PER_S)
#define CLEARING_GAP_NS		(60 * NS_PER_S)
#define MAX_TOLD_AREAS		(1U << 18)

static void forget(struct ev5_uploads *uploads, struct ev5_told_map *map)
{
	uploads->areas -= map->areas.count;
	free(map->areas.at);
	*map = (struct ev5_told_map){};
}

void ev5_uploads_free(struct ev5_uploads *uploads)
{
	for (size_t slot = 0; uploads && slot < EV5PROF_MAP_SLOTS; slot++) {
		if (uploads->maps[slot])
			forget(uploads, uploads->maps[slot]);
		free(uploads->maps[slot]);
	}
	free(uploads ? uploads->used.at : NULL);
	free(uploads);
}

/* Whatever the module does not take stays with the copies, so no failure is an error. */
static bool upload(struct ev5_uploads *uploads, u32 kind, u64 key, const void *items, size_t count)
{
	bool is_taken = !uploads->producer->lookups->upload(uploads->producer, &(struct ev5prof_rules){ kind, count, key, (uintptr_t)items }) ||
			errno == EEXIST;

	uploads->is_full |= !is_taken;
	return is_taken;
}

/* Programs come and go, so now and then all begins anew. Returns whether there is room. */
static bool make_room(struct ev5_uploads *uploads, u64 time)
{
	if (uploads->is_full && (!uploads->cleared_ns || time > uploads->cleared_ns + CLEARING_GAP_NS)) {
		uploads->cleared_ns = time;
		uploads->is_full = !upload(uploads, EV5PROF_UPLOAD_CLEAR, 0, NULL, 0);
		uploads->generation++;
		uploads->next_block = 0;
	}
	return !uploads->is_full;
}

/* Gives an object its place in the module's row of blocks, unless it has one. */
static bool place(struct ev5_uploads *uploads, struct ev5_mapped *object)
{
	u64 bytes = 0;

	if (object->placed == uploads->generation)
		return true;
	ev5_each(segment, &object->binary->segments)
		bytes = ev5_max(bytes, segment->offset + segment->size);
	object->blocks = bytes / EV5_BLOCK_BYTES + 1;
	if (object->blocks > EV5PROF_MAX_BLOCKS - uploads->next_block) {
		uploads->is_full |= object->blocks <= EV5PROF_MAX_BLOCKS;
		return false;
	}
	object->first_block = uploads->next_block;
	object->placed = uploads->generation;
	uploads->next_block += object->blocks;
	return true;
}

static void send_blocks(struct ev5_uploads *uploads)
{
	ev5_each(used, &uploads->used) {
		struct ev5_rule_block *block = ev5_binary_block(used->object->binary, used->number * EV5_BLOCK_BYTES);

		if (block->uploaded != uploads->generation && !uploads->is_full && place(uploads, used->object) &&
		    upload(uploads, EV5PROF_UPLOAD_BLOCK, used->object->first_block + used->number, block->rules.at, block->rules.count))
			block->uploaded = uploads->generation;
	}
}

static bool has_rules(const struct ev5_process *process, const struct ev5_area *area)
{
	return area && area->object && area->object->binary && !ev5_area_is_ambiguous(process, area);
}

static bool is_true(const struct ev5_process *process, const struct ev5_told_area *told, u64 from, u64 until)
{
	const struct ev5_area *area = ev5_process_area(process, from);

	return has_rules(process, area) && until <= area->end && area->object->serial == told->serial &&
	       area->start - area->offset == told->origin;
}

static bool agree(struct ev5_process *process, const struct ev5_told_map *map)
{
	ev5_each(told, &map->areas)
		if (!is_true(process, told, told->start, told->end))
			return false;
	process->agreed_version = map->version;
	process->agreed_epoch = process->epoch;
	return true;
}

static size_t count_areas(const struct ev5_process *process)
{
	size_t count = 0;

	ev5_each_area(area, &process->areas)
		count += has_rules(process, area);
	return ev5_min(count, EV5PROF_MAX_AREAS);
}

static void send_map(struct ev5_uploads *uploads, struct ev5_told_map *map, const struct ev5_process *process)
{
	DECLARE_ARRAY(struct ev5prof_area) areas = {};

	uploads->areas -= map->areas.count;
	free(map->areas.at);
	map->areas = (typeof(map->areas)){};
	map->version = ++uploads->versions;
	ev5_each_area(area, &process->areas) {
		struct ev5_mapped *object = area->object;

		if (!has_rules(process, area) || map->areas.count == EV5PROF_MAX_AREAS)
			continue;
		*ev5_push(&map->areas) = (struct ev5_told_area){ area->start, area->end, area->start - area->offset, object->serial };
		if (place(uploads, object) && area->offset < object->blocks * EV5_BLOCK_BYTES)
			*ev5_push(&areas) = (struct ev5prof_area){
				area->start, area->start + ev5_min(area->end - area->start, object->blocks * EV5_BLOCK_BYTES - area->offset),
				object->first_block * EV5_BLOCK_BYTES + area->offset
			};
	}
	uploads->areas += map->areas.count;
	map->sent = upload(uploads, EV5PROF_UPLOAD_MAP, map->layout, areas.at, areas.count) ? uploads->generation : 0;
	free(areas.at);
}

/* NULL if its slot is another's. */
static struct ev5_told_map *claim(struct ev5_uploads *uploads, u64 layout, u64 time)
{
	struct ev5_told_map **slot = &uploads->maps[layout % EV5PROF_MAP_SLOTS];
	struct ev5_told_map *map = *slot ?: ev5_alloc(1, sizeof(*map));

	*slot = map;
	if (map->layout != layout) {
		if (map->sent && time < map->last_sample + IDLE_NS)
			return NULL;
		if (map->sent == uploads->generation)
			upload(uploads, EV5PROF_UPLOAD_MAP, map->layout, NULL, 0);
		forget(uploads, map);
		map->layout = layout;
	}
	map->last_sample = time;
	return map;
}

/* A sample can come between a mapping and the word of it, so the first map may have lacked one. */
static bool needs_map(const struct ev5_uploads *uploads, const struct ev5_told_map *map, struct ev5_process *process)
{
	bool is_known = map->version == process->agreed_version && process->epoch == process->agreed_epoch;

	if (uploads->areas > MAX_TOLD_AREAS || (is_known && map->sent == uploads->generation))
		return false;
	return agree(process, map) && (map->sent != uploads->generation || count_areas(process) > map->areas.count);
}

void ev5_uploads_take_copy(struct ev5_uploads *uploads, struct ev5_process *process, u64 layout, u64 time)
{
	struct ev5_told_map *map = claim(uploads, layout, time);

	process->layout = layout;
	if (map && !map->is_disputed && ++map->copies >= COPIES_BEFORE_MAP && uploads->producer->running && make_room(uploads, time)) {
		map->copies = COPIES_BEFORE_MAP;
		if (needs_map(uploads, map, process))
			send_map(uploads, map, process);
		send_blocks(uploads);
	}
	uploads->used.count = 0;
}

static void dispute(struct ev5_uploads *uploads, struct ev5_told_map *map)
{
	if (!map->is_disputed && map->sent == uploads->generation)
		upload(uploads, EV5PROF_UPLOAD_MAP, map->layout, NULL, 0);
	map->is_disputed = true;
}

void ev5_uploads_take_replacement(struct ev5_uploads *uploads, const struct ev5_process *process)
{
	struct ev5_told_map *map = uploads->maps[process->layout % EV5PROF_MAP_SLOTS];

	if (!map || map->layout != process->layout)
		return;
	ev5_each(told, &map->areas)
		if (!is_true(process, told, told->start, told->end))
			return dispute(uploads, map);
}

size_t ev5_uploads_check(struct ev5_uploads *uploads, struct ev5_process *process, u64 layout, u64 pc, const u64 *callers, size_t count)
{
	struct ev5_told_map *map = uploads->maps[layout % EV5PROF_MAP_SLOTS];

	process->layout = layout;
	if (agree(process, map))
		return SIZE_MAX;
	for (size_t sure = 0; sure <= count; sure++) {
		u64 address = sure ? callers[sure - 1] - 1 : pc;
		size_t rank = ev5_rank_in(&map->areas, address);
		const struct ev5_area *area = ev5_process_area(process, address);

		if (rank && is_true(process, &map->areas.at[rank - 1], address, address + 1))
			continue;
		if (area && !ev5_area_is_ambiguous(process, area))
			dispute(uploads, map);
		return sure;
	}
	return SIZE_MAX;
}
