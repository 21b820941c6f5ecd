// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/zoom.h"

#define LEAST_OBJECTS_TO_SWEEP	256
/* Growing would copy them many times, and what is not used is never touched. */
#define FIRST_BUCKETS		(1U << 14)

static struct ev5_resolver *resolver_of(struct ev5_consumer *consumer)
{
	return (struct ev5_resolver *)consumer;
}

/* Keeps a sample in memory, as loading a profile would. */
static void load_sample(struct ev5_resolver *resolver, const struct ev5_run *run, u32 node, u32 thread,
			const struct ev5prof_sample *sample)
{
	u64 ns = sample->header.time - ev5_min(resolver->producer->start_ns, sample->header.time);
	double events = (double)sample->events;

	if (!(sample->flags & EV5PROF_SAMPLE_IDLE))
		ev5_weights_add(&resolver->profile->weights[run->source], (struct ev5_weights){ 1, events, events * events });
	resolver->profile->last_sample_ns = ev5_max(resolver->profile->last_sample_ns, ns);
	ev5_bucketer_admit(&resolver->bucketer,
			   (struct ev5_bucket){ node, thread, run->cpu, run->source, 1, sample->events, ns });
}

static void refuse(struct ev5_resolver *resolver, struct ev5_lane *lane, u64 samples)
{
	lane->refused += samples;
	resolver->in_transit -= (s64)samples;
}

static void take_sample(struct ev5_resolver *resolver, struct ev5_lane *lane, const struct ev5prof_sample *sample)
{
	u32 thread, node;

	if (resolver->is_full)
		return refuse(resolver, lane, 1);
	node = ev5_stacks_add(&resolver->stacks, sample, &thread);
	if (resolver->values)
		ev5_values_add(resolver->values, sample, lane->run.source, node);
	if (resolver->producer->aggregates)
		ev5_resolver_count(resolver, lane, node, thread, sample->events, 1);
	else if (resolver->writer)
		ev5_run_add(resolver->writer, &lane->run, node, thread, sample->events,
			    sample->header.time - resolver->producer->start_ns);
	else
		load_sample(resolver, &lane->run, node, thread, sample);
}

/* Its samples are spread over its time. A thread that waits is on no CPU. */
static void take_spell(struct ev5_resolver *resolver, const struct ev5prof_sample *sample, const struct ev5prof_spell *spell)
{
	const struct ev5_producer *producer = resolver->producer;
	struct ev5_lane *lane = ev5_lane_of(resolver, spell->state ? EV5PROF_NO_CPU : sample->header.cpu, producer->index_of[sample->source]);
	u64 from = ev5_max(spell->from, producer->start_ns), step = (ev5_max(from, spell->until) - from) / spell->count;
	u32 thread, node;

	if (resolver->is_full)
		return refuse(resolver, lane, spell->count);
	node = ev5_stacks_add(&resolver->stacks, sample, &thread);
	thread = ev5_spells_thread(&resolver->spells, resolver->profile, thread, spell);
	if (producer->aggregates)
		return ev5_resolver_count(resolver, lane, node, thread, sample->events, spell->count);
	for (u64 i = 0; i < spell->count; i++)
		ev5_run_add(resolver->writer, &lane->run, node, thread, sample->events, from - producer->start_ns + step / 2 + i * step);
}

/* The words of a bare sample that hold neither its time nor its PC. */
struct likeness {
	u64 header;
	u64 events;
	u64 ids;
	u64 kind;
};

static inline u64 word_at(const void *field)
{
	u64 word;

	memcpy(&word, field, sizeof(word));
	return word;
}

static inline struct likeness likeness_of(const struct ev5prof_sample *sample)
{
	return (struct likeness){
		word_at(sample), sample->events, word_at(&sample->pid), word_at(&sample->source)
	};
}

/* The header first, since a record of another kind may be shorter. */
static inline bool is_like(const struct ev5prof_sample *sample, const struct likeness *like)
{
	return word_at(sample) == like->header && sample->events == like->events &&
	       word_at(&sample->pid) == like->ids && word_at(&sample->source) == like->kind;
}

/*
 * Takes the bare user-mode samples that follow @last and differ from it only in their time
 * and in a PC that is known. Most do, and this loop is most of what they cost. Returns the next.
 */
static const void *take_alike(const struct ev5_resolver *resolver, struct ev5_run *run,
			      const struct ev5prof_sample *last, const void *end, u64 until)
{
	const struct likeness like = likeness_of(last);
	struct ev5_step *steps = resolver->stacks.steps;
	const struct ev5_task *task = resolver->tasks.last;
	const struct ev5prof_sample *sample = last + 1, *most = sample + (EV5_RUN_SAMPLES - run->count);
	u32 (*row)[EV5_SAMPLE_REPEATS] = run->samples + run->count;
	u32 epoch = task->process->epoch, thread = task->row;
	u64 start_ns = resolver->producer->start_ns, last_us = run->last_us;

	end = (const void *)most < end ? most : end;
	until = ev5_min(until, last->header.time + UINT32_MAX);
	for (; (const void *)sample < end && is_like(sample, &like); sample++, row++) {
		const struct ev5_step *step = ev5_step_for(steps, epoch, 0, sample->pc);
		u64 us = (sample->header.time - start_ns) / NS_PER_US;

		if (sample->header.time >= until ||
		    !ev5_step_is(step, epoch, 0, sample->pc, EV5_AT_INSTRUCTION))
			break;
		(*row)[EV5_SAMPLE_NODE] = step->node;
		(*row)[EV5_SAMPLE_THREAD] = thread;
		(*row)[EV5_SAMPLE_DELAY] = us - last_us;
		last_us = us;
	}
	run->count = row - run->samples;
	run->last_us = last_us;
	return sample;
}

static struct ev5_lane *lane_for(struct ev5_resolver *resolver, const struct ev5prof_record *record, u32 source)
{
	return ev5_lane_of(resolver, record->cpu, resolver->producer->index_of[source]);
}

static void take_entry(struct ev5_resolver *resolver, const struct ev5prof_entry *entry)
{
	const struct ev5prof_sample *sample = (const void *)entry->sample;
	struct ev5_lane *lane = lane_for(resolver, &entry->header, sample->source);
	u32 thread, node;

	if (resolver->zoom)
		return ev5_zoom_count(resolver->zoom, lane, sample, entry->count);
	if (resolver->is_full)
		return refuse(resolver, lane, entry->count);
	resolver->stacks.last_ns = entry->header.time;
	node = ev5_stacks_add_entry(&resolver->stacks, sample, &thread);
	resolver->stacks.last_ns = 0;
	ev5_resolver_count(resolver, lane, node, thread, sample->events, entry->count);
}

static void take_other(struct ev5_resolver *resolver, const struct ev5prof_record *record)
{
	const struct ev5prof_cpu_record *notice = (const void *)record;

	if (record->type == EV5PROF_RECORD_ENTRY)
		take_entry(resolver, (const void *)record);
	else if (record->type == EV5PROF_RECORD_CPU)
		lane_for(resolver, record, notice->source)->latest.states |= 1U << notice->state;
}

static bool may_have_alike(const struct ev5_resolver *resolver, const struct ev5prof_sample *sample)
{
	return sample->header.size == sizeof(*sample) && sample->mode == EV5PROF_MODE_USER &&
	       !(sample->flags & EV5PROF_SAMPLE_FED) && !resolver->stacks.user_stacks && !resolver->values &&
	       !resolver->producer->aggregates && resolver->writer;
}

static void take_records(struct ev5_consumer *consumer, struct ev5_batch *batch)
{
	struct ev5_resolver *resolver = resolver_of(consumer);
	const struct ev5prof_sample *next = batch->next;
	bool has_spells = resolver->producer->config.flags & EV5PROF_CONFIG_WALL;

	while ((const void *)next < batch->end && next->header.time < batch->until) {
		const struct ev5prof_sample *sample = next;
		const struct ev5prof_part *spell;
		struct ev5_lane *lane;

		next = (const void *)((const char *)sample + sample->header.size);
		if (sample->header.type != EV5PROF_RECORD_SAMPLE) {
			take_other(resolver, &sample->header);
			continue;
		}
		spell = has_spells ? ev5_sample_part(sample, EV5PROF_PART_SPELL) : NULL;
		if (spell) {
			take_spell(resolver, sample, (const void *)spell->words);
			continue;
		}
		lane = lane_for(resolver, &sample->header, sample->source);
		take_sample(resolver, lane, sample);
		if (may_have_alike(resolver, sample))
			next = take_alike(resolver, &lane->run, sample, batch->end, batch->until);
	}
	batch->next = next;
}

static void take_change(struct ev5_consumer *consumer, const struct ev5_change *change)
{
	struct ev5_resolver *resolver = resolver_of(consumer);
	const struct ev5_process *process;

	if (change->kind == EV5_CHANGE_CGROUP)
		return ev5_cgroups_learn(&resolver->cgroups, change);
	ev5_tasks_apply(&resolver->tasks, change);
	process = resolver->uploads && change->kind == EV5_CHANGE_MAP ? ev5_tasks_process(&resolver->tasks, change->pid) : NULL;
	if (process && process->last_replaced == change->time)
		ev5_uploads_take_replacement(resolver->uploads, process);
}

static void take_exact(struct ev5_consumer *consumer, const struct ev5_exact *exact)
{
	ev5_counts_add(&resolver_of(consumer)->counts, &resolver_of(consumer)->stacks, exact);
}

/* A file is opened at once, while it can be. */
static bool preview(struct ev5_consumer *consumer, const struct ev5_change *change)
{
	struct ev5_resolver *resolver = resolver_of(consumer);
	bool is_map = change->kind == EV5_CHANGE_MAP;
	struct ev5_mapped *object = is_map ? ev5_objects_mapped(&resolver->objects, change, 0) : NULL;

	if (resolver->zoom)
		ev5_zoom_preview(resolver->zoom, change, object);
	return is_map && ev5_tasks_would_replace(&resolver->tasks, change, object);
}

static void begin_round(struct ev5_consumer *consumer, u64 time)
{
	resolver_of(consumer)->tasks.round = time;
	resolver_of(consumer)->tasks.last = NULL;
}

static void caught_up(struct ev5_consumer *consumer, u64 time)
{
	struct ev5_resolver *resolver = resolver_of(consumer);

	if (time != UINT64_MAX)
		ev5_tasks_reap(&resolver->tasks, time);
	if (resolver->zoom)
		ev5_zoom_update(resolver->zoom);
}

void ev5_resolver_init(struct ev5_resolver *resolver, struct ev5_producer *producer, struct ev5_profile *profile,
		       const struct ev5_loading *loading)
{
	*resolver = (struct ev5_resolver){
		{ take_records, take_change, ev5_resolver_take_account, take_exact, preview, begin_round, caught_up },
		producer, profile,
		.bucketer = { profile, *loading, .keeps_weights = producer->aggregates },
		.objects = { profile, producer, .images.profile = profile, .now = ev5_now() },
		.cgroups = { producer->lookups },
		.tasks = { &resolver->objects, producer->polls },
	};
	producer->consumer = &resolver->consumer;
}

static void forget_profile(struct ev5_resolver *resolver)
{
	ev5_bucketer_reset(&resolver->bucketer);
	ev5_values_free(resolver->values);
	resolver->values = NULL;
	ev5_counts_free(&resolver->counts);
	ev5_spells_free(&resolver->spells);
	ev5_stacks_free(&resolver->stacks);
}

void ev5_resolver_free(struct ev5_resolver *resolver)
{
	forget_profile(resolver);
	ev5_each(lane, &resolver->lanes)
		free(lane->run.samples);
	free(resolver->lanes.at);
	ev5_zoom_free(resolver->zoom);
	ev5_uploads_free(resolver->uploads);
	ev5_tasks_free(&resolver->tasks);
	ev5_cgroups_free(&resolver->cgroups);
	ev5_objects_free(&resolver->objects);
}

static void sweep_now(struct ev5_resolver *resolver)
{
	ev5_tasks_mark_objects(&resolver->tasks);
	if (resolver->zoom)
		ev5_zoom_mark_objects(resolver->zoom);
	ev5_unwinder_forget(&resolver->stacks.unwinder);
	ev5_objects_sweep(&resolver->objects);
	resolver->objects_swept = resolver->objects.all.count;
}

void ev5_resolver_retire(struct ev5_resolver *resolver, u64 now)
{
	resolver->objects.now = now;
	ev5_tasks_audit(&resolver->tasks, now);
	ev5_tasks_mark_objects(&resolver->tasks);
	ev5_objects_retire(&resolver->objects);
}

void ev5_resolver_sweep(struct ev5_resolver *resolver)
{
	if (resolver->objects.all.count > resolver->objects_swept * 3 / 2 + LEAST_OBJECTS_TO_SWEEP)
		sweep_now(resolver);
}

static void forget_rows(struct ev5_resolver *resolver)
{
	forget_profile(resolver);
	ev5_each(lane, &resolver->lanes) {
		lane->latest.states = 0;
		*lane = (struct ev5_lane){ lane->run, .latest = lane->latest, .baseline = lane->latest };
	}
	ev5_tasks_forget_rows(&resolver->tasks);
	ev5_objects_forget_rows(&resolver->objects);
	resolver->is_full = false;
	sweep_now(resolver);
}

void ev5_resolver_begin_profile(struct ev5_resolver *resolver)
{
	if (resolver->stacks.steps)
		forget_rows(resolver);
	else if (resolver->producer->config.flags & EV5PROF_CONFIG_CGROUP)
		ev5_cgroups_find(&resolver->cgroups);
	ev5_stacks_init(&resolver->stacks, &resolver->tasks, &resolver->cgroups);
	if (!resolver->uploads && resolver->producer->config.flags & EV5PROF_CONFIG_USER_RULES) {
		resolver->uploads = ev5_alloc(1, sizeof(*resolver->uploads));
		resolver->uploads->producer = resolver->producer;
		resolver->uploads->generation = 1;
	}
	resolver->stacks.unwinder.uploads = resolver->uploads;
	if (resolver->producer->aggregates)
		ev5_reserve_unset(&resolver->profile->buckets, FIRST_BUCKETS);
	if (resolver->producer->config.flags & EV5_VALUES_FLAGS)
		resolver->values = ev5_values_create(&resolver->stacks);
}
