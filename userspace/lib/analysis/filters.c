// SPDX-License-Identifier: LGPL-2.1-or-later
/* Chooses the samples that a view shows, and counts the others. */
#include "analysis/cgroup.h"
#include "analysis/threads.h"
#include "base/text.h"

enum judgement { UNJUDGED, HARMLESS, UNWANTED };

struct filter {
	struct ev5_view *view;
	/* For each row of the threads table. */
	bool *wants_thread;
	/* An enum judgement for each function. */
	DECLARE_ARRAY(u8) judgements;
	/* For each of the unwanted functions' names, whether a stack had it. */
	bool *was_met;
};

static bool is_listed(const struct ev5_names *names, const char *one, const char *other)
{
	ev5_each(name, names)
		if (!strcmp(*name, one) || !strcmp(*name, other))
			return true;
	return !names->count;
}

int ev5_view_require_cgroups(const struct ev5_view *view)
{
	if (ev5_profile_fact(&view->profile, EV5_FACT_CONFIG_FLAGS)->number & EV5PROF_CONFIG_CGROUP)
		return 0;
	return ev5_fail_as(EV5_NO_CGROUPS, "the profile has no cgroups");
}

int ev5_view_require_stacks(const struct ev5_view *view)
{
	return view->has_stacks ? 0 : ev5_fail_as(EV5_NO_STACKS, "the profile has no stacks");
}

int ev5_view_require_waits(const struct ev5_view *view)
{
	return ev5_is_wall(&view->profile) ? 0 : ev5_fail_as(EV5_NO_WAITS, "the profile has no samples of waiting threads");
}

int ev5_view_check_filters(const struct ev5_view *view)
{
	const struct ev5_view_options *options = &view->options;

	if (options->cgroups.count && ev5_view_require_cgroups(view))
		return -1;
	return options->states && !(options->states & EV5_RUNNING_STATES) ? ev5_view_require_waits(view) : 0;
}

static bool cgroup_is_wanted(const struct ev5_names *wanted, const char *path)
{
	ev5_each(typed, wanted)
		if (ev5_cgroup_is_in(path, *typed))
			return true;
	return !wanted->count;
}

static bool thread_is_wanted(const struct ev5_view *view, const struct ev5_thread *thread)
{
	const struct ev5_profile *profile = &view->profile;

	return (!view->options.states || view->options.states & 1U << ev5_known_state(thread->state)) &&
	       is_listed(&view->options.processes, ev5_words("%llu", thread->pid).text,
			 ev5_text(profile, thread->process_name)) &&
	       is_listed(&view->options.threads, ev5_words("%llu", thread->tid).text,
			 ev5_text(profile, thread->name)) &&
	       cgroup_is_wanted(&view->options.cgroups, ev5_text(profile, thread->cgroup));
}

bool ev5_view_admits(const struct ev5_view *view, struct ev5_view_frame frame)
{
	const struct ev5_function *function = &view->functions.at[frame.function];
	const struct ev5_profile *profile = &view->profile;

	ev5_each(alias, &view->merged.aliases) {
		const char *path = ev5_text(profile, alias->path);

		if (alias->object == ev5_location_at(profile, frame.location)->object &&
		    is_listed(&view->options.objects, basename(path), path))
			return true;
	}
	return is_listed(&view->options.objects, ev5_text(profile, function->object_name),
			 ev5_text(profile, function->object_path));
}

static bool object_is_wanted(struct ev5_view *view, const struct ev5_bucket *bucket)
{
	if (!view->options.objects.count)
		return true;
	ev5_view_stack(view, bucket, 1);
	return ev5_view_admits(view, view->stack.at[0]);
}

static bool function_is_unwanted(struct filter *filter, u32 function)
{
	const struct ev5_names *names = &filter->view->options.without;

	ev5_reserve(&filter->judgements, function + 1);
	if (filter->judgements.at[function] == UNJUDGED) {
		filter->judgements.at[function] = HARMLESS;
		for (size_t i = 0; i < names->count; i++) {
			if (!ev5_view_function_is(filter->view, function, names->at[i]))
				continue;
			filter->judgements.at[function] = UNWANTED;
			filter->was_met[i] = true;
		}
	}
	return filter->judgements.at[function] == UNWANTED;
}

static bool stack_is_wanted(struct filter *filter, const struct ev5_bucket *bucket)
{
	bool is_wanted = true;

	if (!filter->view->options.without.count)
		return true;
	ev5_view_stack(filter->view, bucket, SIZE_MAX);
	ev5_each(frame, &filter->view->stack)
		is_wanted &= !function_is_unwanted(filter, frame->function);
	return is_wanted;
}

static bool is_wanted(struct filter *filter, const struct ev5_bucket *bucket)
{
	struct ev5_view *view = filter->view;
	const struct ev5_profile *profile = &view->profile;

	if (view->options.for_optimiser &&
	    ev5_object_at(profile, ev5_location_of(profile, bucket->node)->object)->kind != EV5_OBJECT_FILE)
		return false;
	return stack_is_wanted(filter, bucket) && filter->wants_thread[bucket->thread] && object_is_wanted(view, bucket) &&
	       (!view->options.cpus || ev5_cpus_has(view->options.cpus, bucket->cpu));
}

/* Counts the bucket one way or another, and returns whether it is shown. */
static bool admit(struct filter *filter, const struct ev5_bucket *bucket)
{
	struct ev5_view *view = filter->view;
	const struct ev5_thread *thread = ev5_thread_at(&view->profile, bucket->thread);
	struct ev5_sums *sums = &view->sums[bucket->source];

	if (thread->flags & EV5_THREAD_IDLE && !view->options.idle) {
		sums->idle_samples += bucket->samples;
		return false;
	}
	if (!is_wanted(filter, bucket)) {
		sums->filtered_samples += bucket->samples;
		return false;
	}
	sums->samples += bucket->samples;
	sums->events += bucket->events;
	ev5_share_add(&sums->states[ev5_known_state(thread->state)], bucket);
	if (!thread->state && ev5_location_of(&view->profile, bucket->node)->mode == EV5PROF_MODE_USER)
		sums->user_events += bucket->events;
	return true;
}

/* The buckets that are shown keep their order, and the others move behind them. */
static void hide_unless(struct ev5_view *view, bool (*is_shown)(struct filter *, const struct ev5_bucket *), struct filter *filter)
{
	typeof(view->profile.buckets) *buckets = &view->profile.buckets;
	size_t kept = 0;

	ev5_each(bucket, buckets) {
		if (!is_shown(filter, bucket))
			continue;
		if (bucket != &buckets->at[kept]) {
			struct ev5_bucket hidden = buckets->at[kept];

			buckets->at[kept] = *bucket;
			*bucket = hidden;
		}
		kept++;
	}
	view->hidden_buckets += buckets->count - kept;
	buckets->count = kept;
}

static void note_unmet_names(const struct filter *filter)
{
	struct ev5_view *view = filter->view;

	for (size_t i = 0; i < view->options.without.count; i++) {
		struct ev5_nearest nearest = { .typed = view->options.without.at[i] };

		if (filter->was_met[i])
			continue;
		ev5_each(function, &view->functions)
			ev5_nearest_try(&nearest, function->name);
		ev5_profile_note(&view->profile, "no sample has a function '%s' to be left out%s%s%s", nearest.typed,
				 view->has_stacks ? "" : ", and the profile has no stacks",
				 *nearest.names ? "; nearest: " : "", nearest.names);
	}
}

static void drop_idle_threads(struct ev5_view *view, bool *is_wanted)
{
	size_t threads = ev5_find_idle_threads(view, is_wanted).threads;

	ev5_profile_note(&view->profile, "%zu thread%s left out for waiting in one place at least %d%% of the time", threads,
			 threads == 1 ? " is" : "s are", EV5_IDLE_PERCENT);
}

void ev5_view_filter(struct ev5_view *view)
{
	struct ev5_profile *profile = &view->profile;
	size_t threads = ev5_rows(profile, EV5_THREADS);
	struct filter filter = { view, ev5_alloc(threads, sizeof(bool)) };

	filter.was_met = ev5_alloc(view->options.without.count + 1, sizeof(bool));
	for (size_t id = 0; id < threads; id++)
		filter.wants_thread[id] = thread_is_wanted(view, ev5_thread_at(profile, id));
	if (view->options.busy && ev5_is_wall(profile))
		drop_idle_threads(view, filter.wants_thread);
	hide_unless(view, admit, &filter);
	for (u32 source = 1; source <= view->sources; source++)
		view->sums[source].filtered_samples += profile->untimely_samples[source];
	note_unmet_names(&filter);
	free(filter.wants_thread);
	free(filter.judgements.at);
	free(filter.was_met);
}

static bool is_running(struct filter *filter, const struct ev5_bucket *bucket)
{
	return !ev5_view_state(filter->view, bucket);
}

void ev5_view_keep_running(struct ev5_view *view, const char *format_name)
{
	u64 left_out = 0;

	if (!ev5_is_wall(&view->profile))
		return;
	hide_unless(view, is_running, &(struct filter){ view });
	for (struct ev5_sums *sums = view->sums + 1; sums <= view->sums + view->sources; sums++) {
		struct ev5_share running = sums->states[EV5PROF_RUNNING];

		left_out += sums->samples - running.samples;
		sums->filtered_samples += sums->samples - running.samples;
		sums->samples = running.samples;
		sums->events = running.events;
		memset(sums->states, 0, sizeof(sums->states));
		sums->states[EV5PROF_RUNNING] = running;
	}
	ev5_profile_note(&view->profile, "%s can only mean CPU time, so it has the samples of running threads, and not the %llu of waiting ones",
			 format_name, left_out);
}
