// SPDX-License-Identifier: LGPL-2.1-or-later
/* Who held things up, as text and as JSON. */
#include "analysis/facts.h"
#include "analysis/report.h"

static struct ev5_words thread_words(const struct ev5_view *view, u64 row)
{
	const struct ev5_thread *thread = ev5_thread_at(&view->profile, row);

	return ev5_words("%.64s (%llu)", ev5_task_name(view, thread->name), thread->tid);
}

void ev5_put_waker(struct ev5_grid *grid, const struct ev5_view *view, u64 thread, const char *otherwise)
{
	ev5_grid_cell(grid, "%s", thread ? thread_words(view, thread).text : otherwise);
}

void ev5_json_waker(struct json_object *json, const char *key, const struct ev5_view *view, u64 row, const char *otherwise)
{
	const struct ev5_thread *thread = ev5_thread_at(&view->profile, row);

	ev5_json_text(json, key, row ? ev5_task_name(view, thread->name) : otherwise);
	if (!row)
		return;
	ev5_json_text(json, ev5_words("%s_process", key).text, ev5_task_name(view, thread->process_name));
	ev5_json_count(json, ev5_words("%s_pid", key).text, thread->pid);
	ev5_json_count(json, ev5_words("%s_tid", key).text, thread->tid);
}

static bool is_scattered(const struct ev5_activity *activity)
{
	return activity->share.events < activity->in_state.events / 2;
}

/* What the words of activity_text() stand for. */
static struct ev5_share worded_share(const struct ev5_activity *activity)
{
	return is_scattered(activity) ? activity->in_state : activity->share;
}

/* As in "asleep in usleep < flush". To be freed. */
static char *activity_text(const struct ev5_view *view, const struct ev5_activity *activity)
{
	return ev5_format("%s%s in %s%s%s", ev5_state_name(activity->state), is_scattered(activity) ? ", most often" : "",
			  view->functions.at[activity->function].name, activity->caller ? " < " : "",
			  activity->caller ? view->functions.at[activity->caller - 1].name : "");
}

void ev5_wakers_print_cause(const struct ev5_wakers *wakers, FILE *out)
{
	const struct ev5_activity *cause = ev5_main_activity(&wakers->causes);
	const struct ev5_view *view = wakers->view;
	char *text;

	if (!cause->share.samples)
		return;
	text = activity_text(view, cause);
	ev5_print_titled(out, "Held up", "by %s%s, %s; waiting for that is %.1f%% of the time", thread_words(view, cause->thread).text,
			 cause->threads > 1 ? ev5_words(" and %zu more", cause->threads - 1).text : "", text,
			 ev5_percent(view, view->source, worded_share(cause)));
	free(text);
}

static double percent_of(struct ev5_share part, u64 events)
{
	return 100.0 * (double)part.events / (double)ev5_max(events, 1);
}

static u64 events_of(const struct ev5_activities *activities)
{
	u64 events = 0;

	for (size_t state = 0; state < EV5_VIEW_STATES; state++)
		events += activities->states[state].in_state.events;
	return events;
}

/* Where threads take turns, all of a queue have about equal parts, and none is singled out. */
static bool is_anothers(const struct ev5_view *view, u32 waker, const struct ev5_activity *cause)
{
	return ev5_thread_at(&view->profile, cause->thread)->tid != ev5_thread_at(&view->profile, waker)->tid &&
	       cause->thread_events > cause->share.events / 3 * 2;
}

static void put_activity(struct ev5_grid *grid, const struct ev5_view *view, const struct ev5_activities *activities, bool names_thread)
{
	const struct ev5_activity *activity = ev5_main_activity(activities);
	char *text = activity_text(view, activity);

	ev5_grid_cell(grid, "%3.0f%% %s%s", percent_of(worded_share(activity), events_of(activities)),
		      names_thread ? ev5_words("waiting for %s, ", thread_words(view, activity->thread).text).text : "", text);
	free(text);
}

static void put_row(struct ev5_grid *grid, const struct ev5_view *view, const struct ev5_waker *waker, const char *otherwise)
{
	if (!waker->share.samples)
		return;
	ev5_grid_cell(grid, ">%.2f%%", ev5_percent(view, view->source, waker->share));
	ev5_put_waker(grid, view, waker->thread, otherwise);
	if (events_of(&waker->waits))
		put_activity(grid, view, &waker->waits, false);
	if (events_of(&waker->causes))
		put_activity(grid, view, &waker->causes, is_anothers(view, waker->thread, ev5_main_activity(&waker->causes)));
	else if (waker->thread)
		ev5_grid_cell(grid, "     not known");
	ev5_grid_end_row(grid);
}

void ev5_wakers_print(const struct ev5_wakers *wakers, size_t limit, FILE *out)
{
	size_t shown = ev5_min(limit, wakers->known.count);
	struct ev5_waker others = {};
	struct ev5_grid grid = {};

	if (!wakers->known.count && !wakers->unknown.share.samples)
		return;
	ev5_grid_titles(&grid, ">Waiting,Waker,Its waiters were,Meanwhile it was");
	for (size_t i = 0; i < shown; i++)
		put_row(&grid, wakers->view, &wakers->known.at[i], "");
	for (size_t i = shown; i < wakers->known.count; i++)
		others.share = ev5_share_sum(others.share, wakers->known.at[i].share);
	put_row(&grid, wakers->view, &others, ev5_words("[%zu more]", wakers->known.count - shown).text);
	put_row(&grid, wakers->view, &wakers->unknown, EV5_NO_WAKER);
	fputs("\nWho held things up\n", out);
	ev5_grid_print(&grid, out);
}

static void json_activity(struct json_object *parent, const char *key, const struct ev5_view *view,
			  const struct ev5_activities *activities, u64 all_events)
{
	const struct ev5_activity *activity = ev5_main_activity(activities);
	struct json_object *json;

	if (!activity->share.samples)
		return ev5_json_text(parent, key, NULL);
	json = ev5_json_member(parent, key);
	ev5_json_text(json, "state", ev5_state_name(activity->state));
	ev5_json_text(json, "symbol", view->functions.at[activity->function].name);
	ev5_json_text(json, "caller", activity->caller ? view->functions.at[activity->caller - 1].name : NULL);
	ev5_json_count(json, "samples", activity->share.samples);
	ev5_json_real(json, "percent", percent_of(activity->share, all_events));
	ev5_json_real(json, "state_percent", percent_of(activity->in_state, all_events));
	ev5_json_count(json, "threads", activity->threads);
	ev5_json_waker(json, "thread", view, activity->thread, NULL);
}

static void json_row(struct json_object *json, const struct ev5_view *view, const struct ev5_waker *waker)
{
	ev5_json_waker(json, "waker", view, waker->thread, EV5_NO_WAKER);
	ev5_json_share(json, view, view->source, waker->share);
	json_activity(json, "wait", view, &waker->waits, waker->share.events);
	json_activity(json, "cause", view, &waker->causes, events_of(&waker->causes));
}

void ev5_wakers_json(const struct ev5_wakers *wakers, struct json_object *json)
{
	const struct ev5_view *view = wakers->view;
	struct json_object *array;

	if (!view)
		return;
	json_activity(json, "held_up", view, &wakers->causes, view->sums[view->source].events);
	array = ev5_json_array(json, "wakers");
	ev5_each(waker, &wakers->known)
		json_row(ev5_json_item(array), view, waker);
	if (wakers->unknown.share.samples)
		json_row(ev5_json_item(array), view, &wakers->unknown);
}
