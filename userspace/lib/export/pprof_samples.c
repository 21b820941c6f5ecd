// SPDX-License-Identifier: LGPL-2.1-or-later
#include "export/pprof_samples.h"

struct merger {
	struct ev5_view *view;
	/* Numbers sequences of words: from one's number and a further word to the longer one's. */
	struct ev5_map paths;
	/* From a key to one more than its sample's place. */
	struct ev5_map places;
};

static u64 extend(struct merger *merger, u64 path, u64 word)
{
	u64 *id = ev5_map_at(&merger->paths, path, word);

	*id = *id ?: merger->paths.count;
	return *id;
}

static u64 stack_key(struct merger *merger, const struct ev5_pprof_sample *sample)
{
	u64 key = 0;

	if (sample->detail < EV5_PPROF_NO_ADDRESSES)
		return sample->bucket->node;
	if (sample->detail >= EV5_PPROF_NO_FRAMES)
		return 0;
	ev5_view_stack(merger->view, sample->bucket, sample->detail == EV5_PPROF_NO_CALLERS ? 1 : SIZE_MAX);
	ev5_each(frame, &merger->view->stack)
		key = extend(merger, key, frame->function);
	return key;
}

static u64 labels_key(struct merger *merger, const struct ev5_pprof_sample *sample)
{
	const struct ev5_thread *thread = ev5_thread_at(&merger->view->profile, sample->bucket->thread);
	u64 key = extend(merger, 0, thread->host << 32 | ev5_known_state(thread->state));

	if (sample->detail == EV5_PPROF_NO_COMMAND)
		return key;
	key = extend(merger, key, thread->process_name << 32 | thread->cgroup);
	if (sample->detail != EV5_PPROF_WHOLE)
		return key;
	return extend(merger, extend(merger, key, thread->pid << 32 | thread->tid), thread->name);
}

static void merge_equals(struct ev5_pprof_samples *samples, struct ev5_view *view)
{
	struct merger merger = { view };
	size_t kept = 0;

	ev5_each(sample, samples) {
		u64 stack = stack_key(&merger, sample), labels = labels_key(&merger, sample);
		u64 *place = ev5_map_at(&merger.places, stack, labels << 8 | sample->detail);
		struct ev5_pprof_sample *sum;

		if (!*place) {
			samples->at[kept++] = *sample;
			*place = kept;
			continue;
		}
		sum = &samples->at[*place - 1];
		sum->samples += sample->samples;
		sum->all_samples += sample->all_samples;
		for (size_t source = 0; source < COUNT_OF(sum->events); source++)
			sum->events[source] += sample->events[source];
	}
	samples->count = kept;
	ev5_map_free(&merger.paths);
	ev5_map_free(&merger.places);
}

void ev5_pprof_gather(struct ev5_pprof_samples *samples, struct ev5_view *view, bool all_sources)
{
	ev5_each(bucket, &view->profile.buckets) {
		struct ev5_pprof_sample sample = { bucket, .all_samples = bucket->samples };

		sample.samples = bucket->source == view->source ? bucket->samples : 0;
		sample.events[bucket->source] = bucket->events;
		if (all_sources || bucket->source == view->source)
			*ev5_push(samples) = sample;
	}
	merge_equals(samples, view);
}

static int most_detailed_and_common_first(const void *left, const void *right)
{
	const struct ev5_pprof_sample *a = left, *b = right;

	return ev5_compare(a->detail, b->detail) ?: ev5_compare(b->all_samples, a->all_samples) ?:
	       ev5_compare((uintptr_t)a->bucket, (uintptr_t)b->bucket);
}

void ev5_pprof_coarsen(struct ev5_pprof_samples *samples, struct ev5_view *view, size_t limit)
{
	for (int detail = EV5_PPROF_NO_THREAD; detail <= EV5_PPROF_NO_COMMAND && samples->count > limit; detail++) {
		/* Frames go only from the rarer, and each step has half the room that the one before has left. */
		size_t spared = detail < EV5_PPROF_NO_CALLERS ? 0 : limit - (limit >> (detail - EV5_PPROF_NO_ADDRESSES));

		ev5_sort(samples, most_detailed_and_common_first);
		for (size_t i = spared; i < samples->count; i++)
			samples->at[i].detail = ev5_max(samples->at[i].detail, detail);
		merge_equals(samples, view);
	}
}
