// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Each sample of a wait is put down to what its waker did at that moment. What the waker mostly did in the whole
 * recording would mislead: a worker that holds a lock now and then is mostly idle, or waits for that lock itself.
 */
#include <fnmatch.h>

#include "analysis/facts.h"
#include "analysis/threads.h"
#include "analysis/wakers.h"

/* A thread that has no sample within this many intervals was not being recorded. */
#define NEAR_INTERVALS	2
#define UNEXPLAINED	UINT32_MAX
/* The C library's functions that wait by calling another, for a static program, in which no file tells them. */
#define LIBC_NAMES	"@(_*|pthread_*|sem_*|?(nano|u)sleep)"

/* A sample of a thread that has woken others. */
struct moment {
	u64 ns;
	u32 bucket;
	/* The bucket at the end of its chain of wakers, plus one; or UNEXPLAINED; or zero until that is known. */
	u32 cause;
};

struct history {
	DECLARE_ARRAY(struct moment) moments;
	/* Its place among the known wakers, plus one. */
	u32 place;
	bool is_waker;
};

/* What a sum of waiting time is for. */
enum role { WAIT, CAUSE, CAUSE_OF_ALL, ROLES };

struct search {
	struct ev5_wakers *wakers;
	struct ev5_view *view;
	u32 *first_rows;
	/* At each thread's first row. */
	struct history *histories;
	DECLARE_ARRAY(struct moment *) chain;
	/* From a node, and whether it sleeps, to its function plus one and its caller. */
	struct ev5_map places;
	struct ev5_map activity_ids;
	DECLARE_ARRAY(struct ev5_activity) activities;
	/* From an activity and a thread to that thread's events in it, plus one. */
	struct ev5_map parts;
};

static u32 waker_of(const struct search *search, const struct ev5_bucket *bucket)
{
	return search->first_rows[ev5_thread_at(&search->view->profile, bucket->thread)->waker];
}

static int compare_moments(const void *left, const void *right)
{
	return ev5_compare(((const struct moment *)left)->ns, ((const struct moment *)right)->ns);
}

/* Filters choose the waits that are shown, but not what explains them. */
static void list_moments(struct search *search)
{
	const struct ev5_view *view = search->view;
	size_t rows = ev5_rows(&view->profile, EV5_THREADS);

	for (size_t id = 1; id < rows; id++)
		search->histories[search->first_rows[ev5_thread_at(&view->profile, id)->waker]].is_waker = true;
	for (size_t id = 0; id < view->profile.buckets.count + view->hidden_buckets; id++) {
		const struct ev5_bucket *bucket = &view->profile.buckets.at[id];
		struct history *history = &search->histories[search->first_rows[bucket->thread]];

		if (history->is_waker && bucket->source == view->source)
			*ev5_push(&history->moments) = (struct moment){ bucket->ns, id };
	}
	for (size_t id = 1; id < rows; id++)
		ev5_sort(&search->histories[id].moments, compare_moments);
}

static u64 interval_of(const struct ev5_view *view, const struct ev5_bucket *bucket)
{
	return ev5_source_weight(view, bucket->source, bucket->events / ev5_max(bucket->samples, 1));
}

/* How long after the last sample of a bucket, which may be a span, @ns is; or zero. */
static u64 time_since(const struct ev5_view *view, const struct ev5_bucket *bucket, u64 ns)
{
	return ns - ev5_min(ns, bucket->ns + (bucket->samples - 1) * interval_of(view, bucket));
}

/* The bucket of the wait's waker that is nearest in time, or NULL. A span is judged by one of its samples, drawn at random. */
static struct moment *wakers_moment(struct search *search, const struct ev5_bucket *wait)
{
	const struct ev5_view *view = search->view;
	struct history *history = &search->histories[waker_of(search, wait)];
	u64 interval = interval_of(view, wait), ns = wait->ns + ev5_hash(wait->ns, wait->thread) % ev5_max(wait->samples, 1) * interval;
	size_t later = ev5_rank_in(&history->moments, ns);
	u64 before = later ? time_since(view, &view->profile.buckets.at[history->moments.at[later - 1].bucket], ns) : UINT64_MAX;
	u64 after = later < history->moments.count ? history->moments.at[later].ns - ns : UINT64_MAX;

	if (!history->moments.count || ev5_min(before, after) / NEAR_INTERVALS > interval)
		return NULL;
	return &history->moments.at[later - (later && before <= after)];
}

/* Waits that are shorter than the interval can seem to form a ring, and are then unexplained. */
static const struct ev5_bucket *cause_of(struct search *search, const struct ev5_bucket *wait)
{
	const struct ev5_bucket *buckets = search->view->profile.buckets.at;
	struct moment *moment = wakers_moment(search, wait);
	u32 cause;

	search->chain.count = 0;
	while (moment && !moment->cause) {
		if (!waker_of(search, &buckets[moment->bucket])) {
			moment->cause = moment->bucket + 1;
			break;
		}
		moment->cause = UNEXPLAINED;
		*ev5_push(&search->chain) = moment;
		moment = wakers_moment(search, &buckets[moment->bucket]);
	}
	cause = moment ? moment->cause : UNEXPLAINED;
	ev5_each(link, &search->chain)
		(*link)->cause = cause;
	return cause == UNEXPLAINED ? NULL : &buckets[cause - 1];
}

static const struct ev5_location *location_at(const struct ev5_view *view, size_t depth)
{
	return ev5_location_at(&view->profile, view->stack.at[depth].location);
}

static bool is_called_within_library(const struct ev5_view *view, size_t depth)
{
	const struct ev5_function *caller = &view->functions.at[view->stack.at[depth + 1].function];

	return location_at(view, depth + 1)->object == location_at(view, depth)->object &&
	       (strstr(ev5_text(&view->profile, caller->object_name), ".so") || !fnmatch(LIBC_NAMES, caller->name, FNM_EXTMATCH));
}

/* A program knows a sleep by the function that it called, and not by those of the kernel and the library below that. */
static size_t depth_of_call(const struct ev5_view *view)
{
	size_t last = view->stack.count - 1, first = 0;

	while (first < last && location_at(view, first)->mode == EV5PROF_MODE_KERNEL)
		first++;
	if (location_at(view, first)->mode == EV5PROF_MODE_KERNEL)
		return 0;
	for (size_t depth = first; depth < last; depth++)
		if (!is_called_within_library(view, depth))
			return depth;
	return first;
}

static struct ev5_activity activity_of(struct search *search, const struct ev5_bucket *bucket)
{
	struct ev5_view *view = search->view;
	u32 state = ev5_view_state(view, bucket);
	bool sleeps = state == EV5PROF_ASLEEP || state == EV5PROF_BLOCKED;
	u64 *place = ev5_map_at(&search->places, bucket->node, sleeps);
	size_t depth;

	if (!*place) {
		ev5_view_stack(view, bucket, SIZE_MAX);
		depth = sleeps ? depth_of_call(view) : 0;
		*place = (view->stack.at[depth].function + 1ULL) << 32 |
			 (depth + 1 < view->stack.count ? view->stack.at[depth + 1].function + 1 : 0);
	}
	return (struct ev5_activity){ state, (*place >> 32) - 1, (u32)*place };
}

/* Puts @wait down to what @doer did, in the sum that @owner names, and keeps the greatest sums in @activities. */
static void put_down(struct search *search, const struct ev5_bucket *wait, const struct ev5_bucket *doer, u64 owner,
		     struct ev5_activities *activities)
{
	struct ev5_activity kind = activity_of(search, doer), *activity, *greatest = &activities->states[kind.state];
	u64 *id = ev5_map_at(&search->activity_ids, owner * EV5_VIEW_STATES + kind.state, (u64)kind.function << 32 | kind.caller), *part;

	if (!*id) {
		*ev5_push(&search->activities) = kind;
		*id = search->activities.count;
	}
	activity = &search->activities.at[*id - 1];
	ev5_share_add(&activity->share, wait);
	part = ev5_map_at(&search->parts, *id, search->first_rows[doer->thread]);
	activity->threads += !*part;
	*part += !*part + wait->events;
	if (*part > activity->thread_events) {
		activity->thread = doer->thread;
		activity->thread_events = *part - 1;
	}
	ev5_share_add(&greatest->in_state, wait);
	activity->in_state = greatest->in_state;
	if (activity->share.events >= greatest->share.events)
		*greatest = *activity;
}

static struct ev5_waker *waker_for(struct search *search, const struct ev5_bucket *wait)
{
	struct history *history = &search->histories[waker_of(search, wait)];
	struct ev5_wakers *wakers = search->wakers;

	if (!waker_of(search, wait))
		return &wakers->unknown;
	if (!history->place) {
		*ev5_push(&wakers->known) = (struct ev5_waker){ ev5_thread_at(&search->view->profile, wait->thread)->waker };
		history->place = wakers->known.count;
	}
	return &wakers->known.at[history->place - 1];
}

static void count_wait(struct search *search, const struct ev5_bucket *wait)
{
	struct ev5_waker *waker = waker_for(search, wait);
	const struct ev5_bucket *cause = waker->thread ? cause_of(search, wait) : NULL;
	u64 owner = (u64)waker_of(search, wait) * ROLES;

	ev5_share_add(&waker->share, wait);
	put_down(search, wait, wait, owner + WAIT, &waker->waits);
	if (!cause)
		return;
	put_down(search, wait, cause, owner + CAUSE, &waker->causes);
	put_down(search, wait, cause, CAUSE_OF_ALL, &search->wakers->causes);
}

static int compare_wakers(const void *left, const void *right)
{
	const struct ev5_waker *a = left, *b = right;

	return ev5_compare(b->share.events, a->share.events) ?: ev5_compare(a->thread, b->thread);
}

void ev5_wakers_find(struct ev5_wakers *wakers, struct ev5_view *view)
{
	size_t rows = ev5_rows(&view->profile, EV5_THREADS);
	struct search search = { wakers, view, ev5_first_thread_rows(&view->profile) };

	*wakers = (struct ev5_wakers){ view };
	search.histories = ev5_alloc(rows, sizeof(*search.histories));
	if (ev5_profile_fact(&view->profile, EV5_FACT_AGGREGATED)->number)
		ev5_profile_note(&view->profile, "without times, it is not known what a waker did while others waited for it");
	else
		list_moments(&search);
	ev5_each(bucket, &view->profile.buckets) {
		ev5_progress("following waits", bucket - view->profile.buckets.at, view->profile.buckets.count);
		if (bucket->source == view->source && ev5_view_state(view, bucket))
			count_wait(&search, bucket);
	}
	ev5_progress_end();
	ev5_sort(&wakers->known, compare_wakers);
	for (size_t id = 0; id < rows; id++)
		free(search.histories[id].moments.at);
	free(search.histories);
	free(search.first_rows);
	free(search.chain.at);
	free(search.activities.at);
	ev5_map_free(&search.places);
	ev5_map_free(&search.activity_ids);
	ev5_map_free(&search.parts);
}

const struct ev5_activity *ev5_main_activity(const struct ev5_activities *activities)
{
	const struct ev5_activity *most = activities->states;

	for (size_t state = 1; state < EV5_VIEW_STATES; state++)
		if (activities->states[state].in_state.events > most->in_state.events)
			most = &activities->states[state];
	return most;
}

void ev5_wakers_free(struct ev5_wakers *wakers)
{
	free(wakers->known.at);
}
