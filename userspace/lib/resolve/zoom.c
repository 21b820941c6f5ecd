// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/polling.h"
#include "resolve/zoom.h"

/* Without a choice, the buckets are as small as this many allow. */
#define DEFAULT_BUCKETS		(1U << 20)
/* The buckets of a stretch of an object, for each source in turn. Processes share them. */
struct block {
	struct ev5_mapped *object;
	u64 offset;
	u64 size;
	u64 first;
};

/* A process's ranges over a block. */
struct placed {
	u32 pid;
	u64 start;
	u64 since;
	struct block block;
};

struct ev5_zoom {
	struct ev5_resolver *resolver;
	struct ev5_producer *producer;
	/* Negative until the object's size is known. */
	int shift;
	DECLARE_ARRAY(struct block) blocks;
	DECLARE_ARRAY(struct placed) placed;
	u64 used_counters;
	u64 *counters;
	/* The tasks' count of epochs when ranges were last added. */
	u32 epochs;
	/* A range has lain over other code since the counters were emptied. */
	bool tainted;
};

/* Buckets up to this size hold one instruction's address. */
static int exact_shift(const struct ev5_zoom *zoom)
{
	return zoom->producer->is_fed ? 0 : zoom->producer->arch->instruction_shift;
}

static size_t sources(const struct ev5_zoom *zoom)
{
	return zoom->producer->source_count;
}

void ev5_zoom_free(struct ev5_zoom *zoom)
{
	if (!zoom)
		return;
	free(zoom->blocks.at);
	free(zoom->placed.at);
	free(zoom);
}

static u64 buckets_in(const struct ev5_zoom *zoom, u64 size)
{
	return ((size - 1) >> zoom->shift) + 1;
}

static void choose_shift(struct ev5_zoom *zoom, u64 size)
{
	if (zoom->shift >= 0)
		return;
	zoom->shift = exact_shift(zoom);
	while (buckets_in(zoom, size) > DEFAULT_BUCKETS)
		zoom->shift++;
}

static int change_ranges(struct ev5_zoom *zoom, const struct placed *placed, u32 flags)
{
	u64 *counters = zoom->producer->lookups->set_ranges(zoom->producer, &(struct ev5_counted_range){
		placed->pid, placed->start, placed->block.size, placed->block.first,
		buckets_in(zoom, placed->block.size), zoom->shift
	}, flags);

	zoom->counters = counters ?: zoom->counters;
	return counters ? 0 : -1;
}

/* The first counter of an equal block, or else the first unused one. */
static u64 first_counter(const struct ev5_zoom *zoom, const struct block *block)
{
	for (size_t i = 0; i < zoom->blocks.count; i++) {
		const struct block *known = &zoom->blocks.at[i];

		if (known->object == block->object && known->offset == block->offset &&
		    known->size == block->size)
			return known->first;
	}
	return zoom->used_counters;
}

static int place(struct ev5_zoom *zoom, u32 pid, u64 start, struct block block)
{
	struct placed placed = { pid, start, 0, block };

	choose_shift(zoom, block.size);
	placed.block.first = first_counter(zoom, &block);
	if (change_ranges(zoom, &placed, 0))
		return -1;
	if (placed.block.first == zoom->used_counters) {
		*ev5_push(&zoom->blocks) = placed.block;
		zoom->used_counters += buckets_in(zoom, block.size) * sources(zoom);
	}
	placed.since = ev5_now();
	*ev5_push(&zoom->placed) = placed;
	return 0;
}

int ev5_zoom_start(struct ev5_resolver *resolver)
{
	const struct ev5_zooming *wanted = &resolver->producer->zoom;
	enum ev5_object_kind kind = resolver->producer->is_fed ? EV5_OBJECT_TRACE : EV5_OBJECT_KERNEL;
	struct ev5_zoom *zoom = ev5_alloc(1, sizeof(*zoom));

	*zoom = (struct ev5_zoom){
		resolver, resolver->producer, wanted->bucket_bytes ? __builtin_ctzll(wanted->bucket_bytes) : -1
	};
	resolver->zoom = zoom;
	if (!wanted->end)
		return 0;
	return place(zoom, 0, wanted->start, (struct block){
		ev5_objects_special(&resolver->objects, kind), wanted->start, wanted->end - wanted->start
	});
}

static bool replaces(const struct ev5_change *map, const struct ev5_mapped *object,
		     const struct placed *placed)
{
	return map->start < placed->start + placed->block.size && placed->start < map->start + map->size &&
	       (object != placed->block.object ||
		map->start - map->offset != placed->start - placed->block.offset);
}

/* The module itself ends a range at an exec or an exit, but not at one before the range. */
void ev5_zoom_preview(struct ev5_zoom *zoom, const struct ev5_change *change,
		      const struct ev5_mapped *object)
{
	bool is_map = change->kind == EV5_CHANGE_MAP;
	size_t kept = 0;

	if (change->kind == EV5_CHANGE_RENAME || !change->pid || (!is_map && change->pid != change->tid))
		return;
	ev5_each(placed, &zoom->placed) {
		if (placed->pid != change->pid || (is_map && !replaces(change, object, placed))) {
			zoom->placed.at[kept++] = *placed;
			continue;
		}
		change_ranges(zoom, placed, EV5PROF_RANGES_REMOVE);
		zoom->tainted |= is_map || (change->kind != EV5_CHANGE_EXIT && change->time < placed->since);
	}
	zoom->placed.count = kept;
}

/* Ranges know neither threads nor CPUs, so no count does. */
static void add_count(struct ev5_zoom *zoom, size_t index, struct ev5_mapped *object, u64 offset,
		      u64 samples)
{
	struct ev5_resolver *resolver = zoom->resolver;
	struct ev5_profile *profile = resolver->profile;
	struct ev5_location location = {
		.object = ev5_objects_row(&resolver->objects, object),
		.offset = offset,
		.kind = zoom->shift > exact_shift(zoom) ? EV5_IN_BUCKET : EV5_AT_INSTRUCTION,
		.mode = object->kind == EV5_OBJECT_KERNEL ? EV5PROF_MODE_KERNEL : EV5PROF_MODE_USER,
	};

	if (ev5_rows(profile, EV5_THREADS) == 1) {
		u64 name = ev5_text_id(profile, "[zoom]");

		ev5_profile_add(profile, EV5_THREADS, &(struct ev5_thread){ 0, 0, name, name });
		ev5_profile_set_number(profile, EV5_FACT_BUCKET_BYTES, 1ULL << zoom->shift);
	}
	ev5_resolver_count(resolver, ev5_lane_of(resolver, EV5PROF_NO_CPU, index),
			   ev5_stacks_node(&resolver->stacks, 0, &location), 1, zoom->producer->events[index], samples);
}

static void add_ambiguous(struct ev5_zoom *zoom, size_t index, u64 samples)
{
	add_count(zoom, index, ev5_objects_special(&zoom->resolver->objects, EV5_OBJECT_AMBIGUOUS), 0,
		  samples);
}

static bool is_wanted(const struct ev5_zoom *zoom, const struct ev5_area *area)
{
	const char *name = zoom->producer->zoom.name;

	return area && area->object &&
	       (!strcmp(area->object->path, name) || !strcmp(basename(area->object->path), name));
}

/* NULL in kernel mode. */
static struct ev5_process *process_of(struct ev5_tasks *tasks, const struct ev5prof_sample *sample)
{
	if (sample->mode != EV5PROF_MODE_USER)
		return NULL;
	if (tasks->polls)
		ev5_poll_for(tasks, sample);
	return ev5_tasks_find(tasks, sample->pid, sample->tid)->process;
}

void ev5_zoom_count(struct ev5_zoom *zoom, struct ev5_lane *lane, const struct ev5prof_sample *first,
		    u64 samples)
{
	struct ev5_resolver *resolver = zoom->resolver;
	struct ev5_process *process = process_of(&resolver->tasks, first);
	const struct ev5_area *area = process ? ev5_process_area(process, first->pc) : NULL;
	size_t index = lane->run.source - 1;

	if (area && ev5_max(area->replaced, process->program_began) > first->header.time) {
		choose_shift(zoom, area->end - area->start);
		add_ambiguous(zoom, index, samples);
	} else if (is_wanted(zoom, area)) {
		choose_shift(zoom, area->end - area->start);
		add_count(zoom, index, area->object,
			  area->offset + ((first->pc - area->start) >> zoom->shift << zoom->shift), samples);
	} else {
		lane->dismissed += samples;
		resolver->in_transit -= (s64)samples;
	}
}

struct hit {
	const struct block *block;
	u64 counter;
	u64 samples;
};

/* Only the changes up to their emptying tell whether the counts are the object's. */
static void empty_counters(struct ev5_zoom *zoom)
{
	DECLARE_ARRAY(struct hit) hits = {};
	bool tainted = zoom->tainted;

	zoom->tainted = false;
	for (size_t number = 0; number < zoom->blocks.count; number++) {
		const struct block *block = &zoom->blocks.at[number];
		u64 *counters = zoom->counters + block->first;
		u64 count = buckets_in(zoom, block->size) * sources(zoom);

		for (u64 i = 0; i < count; i++)
			if (__atomic_load_n(&counters[i], __ATOMIC_RELAXED))
				*ev5_push(&hits) = (struct hit){
					block, i, __atomic_exchange_n(&counters[i], 0, __ATOMIC_RELAXED)
				};
	}
	zoom->producer->lookups->drain_changes(zoom->producer);
	ev5_each(hit, &hits) {
		u64 buckets = buckets_in(zoom, hit->block->size);

		if (tainted || zoom->tainted)
			add_ambiguous(zoom, hit->counter / buckets, hit->samples);
		else
			add_count(zoom, hit->counter / buckets, hit->block->object,
				  hit->block->offset + (hit->counter % buckets << zoom->shift), hit->samples);
	}
	free(hits.at);
}

static bool is_placed(const struct ev5_zoom *zoom, u32 pid, const struct ev5_area *area)
{
	for (size_t i = 0; i < zoom->placed.count; i++)
		if (zoom->placed.at[i].pid == pid && zoom->placed.at[i].start == area->start)
			return true;
	return false;
}

/* A refusal loses nothing: those samples go on through the table. */
static void place_in(struct ev5_zoom *zoom, const struct ev5_process *process)
{
	struct ev5_producer *producer = zoom->producer;

	ev5_each_area(area, &process->areas)
		if (is_wanted(zoom, area) && !is_placed(zoom, process->pid, area) &&
		    !producer->lookups->holds_change(producer, process->pid) &&
		    place(zoom, process->pid, area->start,
			  (struct block){ area->object, area->offset, area->end - area->start }) &&
		    errno != ESRCH && errno != EPERM && errno != EEXIST)
			ev5_producer_note(producer, "some samples go through the table, as %s", ev5_error());
}

void ev5_zoom_update(struct ev5_zoom *zoom)
{
	const struct ev5_producer *producer = zoom->producer;
	const struct ev5_tasks *tasks = &zoom->resolver->tasks;

	do {
		empty_counters(zoom);
	} while (zoom->tainted);
	/* Polling would not tell when a range has come to lie over other code. */
	if (producer->zoom.end || !producer->running || producer->polls || zoom->epochs == tasks->epochs)
		return;
	zoom->epochs = producer->lookups->holds_change(producer, 0) ? 0 : tasks->epochs;
	ev5_each_value(struct ev5_process, process, &tasks->by_pid)
		place_in(zoom, process);
}

void ev5_zoom_mark_objects(struct ev5_zoom *zoom)
{
	ev5_each(block, &zoom->blocks)
		block->object->in_use = true;
}

void ev5_zoom_remark(struct ev5_zoom *zoom)
{
	if (!zoom->blocks.count && !ev5_resolver_account(zoom->resolver, 0).kept)
		ev5_producer_note_as(zoom->producer, EV5_ZOOM_MISSED, "no sample was in an object '%s'",
				     zoom->producer->zoom.name);
}
