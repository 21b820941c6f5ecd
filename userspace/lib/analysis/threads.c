// SPDX-License-Identifier: LGPL-2.1-or-later
#include "analysis/threads.h"

struct tally {
	u64 samples;
	u64 most_in_one_wait;
};

u32 *ev5_first_thread_rows(const struct ev5_profile *profile)
{
	u32 *firsts = ev5_alloc(ev5_rows(profile, EV5_THREADS), sizeof(*firsts));
	struct ev5_map seen = {};

	for (size_t id = 1; id < ev5_rows(profile, EV5_THREADS); id++) {
		const struct ev5_thread *thread = ev5_thread_at(profile, id);
		u64 *first = ev5_map_at(&seen, thread->host, thread->pid << 32 | thread->tid);

		*first = *first ?: id;
		firsts[id] = *first;
	}
	ev5_map_free(&seen);
	return firsts;
}

/* The kernel's frames may differ between one sleep and the next, and on the way out of it. */
static u64 user_part(const struct ev5_profile *profile, u64 node)
{
	while (ev5_node_at(profile, node)->caller && ev5_location_of(profile, node)->mode == EV5PROF_MODE_KERNEL)
		node = ev5_node_at(profile, node)->caller;
	return node;
}

static void tally_threads(const struct ev5_view *view, const u32 *firsts, struct tally *tallies)
{
	struct ev5_map waits = {};

	ev5_each(bucket, &view->profile.buckets) {
		struct tally *tally = &tallies[firsts[bucket->thread]];
		u64 state = ev5_view_state(view, bucket), *samples;

		if (bucket->source != view->source)
			continue;
		tally->samples += bucket->samples;
		/* A thread that waits for a disk has work in hand. */
		if (state == EV5PROF_RUNNING || state == EV5PROF_BLOCKED)
			continue;
		samples = ev5_map_at(&waits, firsts[bucket->thread], user_part(&view->profile, bucket->node));
		*samples += bucket->samples;
		tally->most_in_one_wait = ev5_max(tally->most_in_one_wait, *samples);
	}
	ev5_map_free(&waits);
}

struct ev5_idlers ev5_find_idle_threads(const struct ev5_view *view, bool *is_wanted)
{
	size_t rows = ev5_rows(&view->profile, EV5_THREADS);
	u32 *firsts = ev5_first_thread_rows(&view->profile);
	struct tally *tallies = ev5_alloc(rows, sizeof(*tallies));
	struct ev5_idlers idlers = {};

	tally_threads(view, firsts, tallies);
	for (size_t id = 1; id < rows; id++) {
		const struct tally *tally = &tallies[firsts[id]];

		if (!tally->samples || 100 * tally->most_in_one_wait < EV5_IDLE_PERCENT * tally->samples)
			continue;
		if (is_wanted)
			is_wanted[id] = false;
		idlers.threads += firsts[id] == id;
		idlers.samples += tallies[id].samples;
	}
	free(tallies);
	free(firsts);
	return idlers;
}
