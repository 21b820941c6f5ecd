// SPDX-License-Identifier: LGPL-2.1-or-later
/* Puts into words whatever a profile lacks, so that no gap is a quiet zero. */
#include "analysis/facts.h"
#include "analysis/report.h"
#include "analysis/threads.h"

/* Starting a command and seeing it end can take about that long. */
#define LEAST_WAIT_NS	(100 * NS_PER_MS)

static struct ev5_words cpus_in_state(const struct ev5_profile *profile, u32 source, u32 state)
{
	struct ev5_cpus cpus = {};

	for (size_t id = 1; id < ev5_rows(profile, EV5_ACCOUNTS); id++) {
		const struct ev5_account *account = ev5_account_at(profile, id);

		if (account->source == source && account->states & 1U << state)
			ev5_cpus_add(&cpus, account->cpu);
	}
	return ev5_cpus_words(&cpus);
}

static void note_cpus(struct ev5_profile *profile, u32 source, const char *name, u64 states)
{
	static const char *const meanings[] = {
		[EV5PROF_CPU_OFFLINE] = "offline for some or all of the time",
		[EV5PROF_CPU_REFUSED] = "not covered, since it cannot count the event",
		[EV5PROF_CPU_STARVED] = "not covered for some or all of the time, since perf or the watchdog held its hardware counters",
		[EV5PROF_CPU_SILENT] = "not covered, since its counter never interrupted",
	};

	for (u32 state = EV5PROF_CPU_OFFLINE; state < COUNT_OF(meanings); state++)
		if (states & 1U << state)
			ev5_profile_note(profile, "%s: CPU %s was %s", name,
					 cpus_in_state(profile, source, state).text, meanings[state]);
}

static void note_count(struct ev5_profile *profile, const char *name, u64 count, u64 of,
		       const char *meaning)
{
	if (count)
		ev5_profile_note(profile, "%s: %llu (%.1f%%) %s", name, count,
				 100.0 * (double)count / (double)of, meaning);
}

static void note_account(struct ev5_profile *profile, const char *name,
			 const struct ev5_account *account)
{
	u64 wanted = account->taken - account->outside;
	u64 intervals = account->taken + account->missed + account->throttled;

	if (account->lost_full)
		ev5_profile_note_as(profile, EV5_RING_FULL, "%s: %llu (%.1f%%) samples were lost to a full ring, as the recorder fell behind",
				    name, account->lost_full, 100.0 * (double)account->lost_full / (double)wanted);
	note_count(profile, name, account->lost_nested, wanted,
		   "samples were lost because they interrupted another");
	note_count(profile, name, account->throttled, intervals,
		   "intervals were throttled to keep sampling within 25% of a CPU, or within perf's highest rate; try a longer interval");
	note_count(profile, name, account->missed, intervals,
		   "intervals were missed because the interrupt came late");
	if (account->perf_throttles)
		ev5_profile_note(profile, "%s: perf stopped the counter %llu times, and what it would have counted is among the throttled intervals; try a longer interval or raise kernel.perf_event_max_sample_rate",
				 name, account->perf_throttles);
}

static void note_perfs_account(struct ev5_profile *profile, const char *name, const struct ev5_account *account)
{
	note_count(profile, name, account->lost_full, account->taken - account->outside,
		   "samples were lost by perf; give it larger buffers, or a lower frequency");
	if (account->perf_throttles)
		ev5_profile_note(profile, "%s: the kernel throttled perf %llu times, and what ran meanwhile has no samples; try a lower frequency",
				 name, account->perf_throttles);
}

static bool has_ambiguous_code(const struct ev5_profile *profile)
{
	for (size_t id = 1; id < ev5_rows(profile, EV5_OBJECTS); id++)
		if (ev5_object_at(profile, id)->kind == EV5_OBJECT_AMBIGUOUS)
			return true;
	return false;
}

static void note_counting(struct ev5_profile *profile, const struct ev5_view_options *options)
{
	if (has_ambiguous_code(profile))
		ev5_profile_note(profile, "[ambiguous] is code that was replaced while the kernel's table counted its samples, so they may be of either; a plain 'ev5prof record' tells them apart");
	if (ev5_profile_fact(profile, EV5_FACT_AGGREGATED)->number &&
	    (options->loading.from_ns || options->loading.until_ns))
		ev5_profile_note_as(profile, EV5_COARSE_TIME, "its samples have only the time at which their counts were written");
	if (ev5_profile_fact(profile, EV5_FACT_BUCKET_BYTES)->number &&
	    (options->cpus || options->processes.count || options->threads.count))
		ev5_profile_note_as(profile, EV5_ZOOM_UNDIVIDED, "a zoom's samples have no process, thread or CPU to be chosen by");
}

void ev5_note_gaps(struct ev5_view *view)
{
	struct ev5_profile *profile = &view->profile;

	for (u32 id = 1; id <= view->sources; id++) {
		const struct ev5_source *source = ev5_source_at(profile, id);
		const char *name = ev5_text(profile, source->name);
		bool fed = ev5_profile_fact(profile, EV5_FACT_MODULE_FLAGS)->number &
			   EV5PROF_INFO_MANUAL_FEED;

		if (source->flags & EV5PROF_SOURCE_SYNTHETIC)
			ev5_profile_note(profile, "%s is synthetic: its events come from %s", name,
					 ev5_is_from_perf(profile) ? "a trace or a fixed rate per cycle" : fed ? "a trace" :
					 "a fixed rate per cycle, and say nothing of this program");
		(ev5_is_from_perf(profile) ? note_perfs_account : note_account)(profile, name, &view->sums[id].account);
		note_cpus(profile, id, name, view->sums[id].account.states);
	}
	note_counting(profile, &view->options);
	ev5_note_silent_runtimes(view);
	if (*view->images.finder.trouble)
		ev5_profile_note(profile, "%s", view->images.finder.trouble);
}

/* The kernel's count lacks the children that the command did not wait for, which the samples have. */
static u64 command_cpu_ns(const struct ev5_view *view)
{
	u64 counted = ev5_profile_fact(&view->profile, EV5_FACT_CPU_TIME)->number;
	u64 samples = view->sums[view->source].samples + view->sums[view->source].filtered_samples;

	return counted && ev5_source_is_time(view, view->source) ? ev5_max(counted, samples * ev5_source_period(view, view->source)) : counted;
}

static void note_waiting_command(struct ev5_view *view)
{
	u64 elapsed = ev5_profile_fact(&view->profile, EV5_FACT_DURATION)->number, cpu = command_cpu_ns(view);

	if (ev5_profile_fact(&view->profile, EV5_FACT_ENDING)->number && cpu && cpu < elapsed / 2 && elapsed - cpu >= LEAST_WAIT_NS)
		ev5_profile_note_as(&view->profile, EV5_MOSTLY_WAITED, "the command spent most of its time waiting, at least %llu%% of %s, and these samples are only of the rest",
				    (u64)(100 * (double)(elapsed - cpu) / (double)elapsed), ev5_duration_words(elapsed).text);
}

static void note_idle_threads(struct ev5_view *view)
{
	struct ev5_idlers idlers = ev5_find_idle_threads(view, NULL);
	u64 samples = view->sums[view->source].samples;

	if (idlers.samples > samples / 10 && idlers.samples < samples)
		ev5_profile_note_as(&view->profile, EV5_IDLE_THREADS, "%.1f%% is of %zu thread%s that only waited, in one place",
				    100 * (double)idlers.samples / (double)samples, idlers.threads, idlers.threads == 1 ? "" : "s");
}

void ev5_note_waits(struct ev5_view *view)
{
	const struct ev5_loading *loading = &view->options.loading;

	if (!ev5_is_wall(&view->profile))
		note_waiting_command(view);
	else if (!view->options.dividing_filter && (!loading->ignore_threads || loading->apart_if_wall))
		note_idle_threads(view);
}

void ev5_print_notes(const struct ev5_view *view, const char *prefix, FILE *out)
{
	const struct ev5_profile *profile = &view->profile;

	for (size_t id = 1; id < ev5_rows(profile, EV5_NOTES); id++) {
		fputs(prefix, out);
		ev5_print_escaped(out, ev5_text(profile, ev5_note_at(profile, id)->text));
		fputc('\n', out);
	}
}
