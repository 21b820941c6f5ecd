// SPDX-License-Identifier: LGPL-2.1-or-later
#include <time.h>

#include "analysis/facts.h"
#include "analysis/report.h"
#include "sources/names.h"

#define MAX_BLIND_SPOTS	4

static u64 number(const struct ev5_view *view, enum ev5_fact_key key)
{
	return ev5_profile_fact(&view->profile, key)->number;
}

static const char *text(const struct ev5_view *view, enum ev5_fact_key key)
{
	return ev5_text(&view->profile, ev5_profile_fact(&view->profile, key)->text);
}

static const struct ev5_source *source_at(const struct ev5_view *view, u32 source)
{
	return ev5_source_at(&view->profile, source);
}

static bool is_fed(const struct ev5_view *view)
{
	return number(view, EV5_FACT_MODULE_FLAGS) & EV5PROF_INFO_MANUAL_FEED;
}

static struct ev5_words date_words(u64 seconds)
{
	time_t date = (time_t)seconds;
	struct ev5_words words = {};
	struct tm parts;

	if (gmtime_r(&date, &parts))
		strftime(words.text, sizeof(words.text), "%Y-%m-%dT%H:%M:%SZ", &parts);
	return words;
}

static u64 elapsed_ns(const struct ev5_view *view)
{
	return number(view, EV5_FACT_DURATION) ?: view->profile.last_sample_ns;
}

/* The time that @events take, for a source that follows the clock; else zero. */
static u64 events_ns(const struct ev5_view *view, u32 id, u64 events)
{
	const struct ev5_source *source = source_at(view, id);
	bool follows_clock = source->flags & EV5PROF_SOURCE_TIME_UNIT ||
			     (!strcmp(ev5_text(&view->profile, source->counted), "ev5:cycles") &&
			      !view->merged.cycles_differ);

	if (!follows_clock)
		return 0;
	return ev5_cycles_to_ns(events, number(view, EV5_FACT_CYCLE_PS));
}

static u64 sampled_ns(const struct ev5_view *view, u32 id)
{
	return events_ns(view, id, view->sums[id].events);
}

static u64 running_ns(const struct ev5_view *view)
{
	return events_ns(view, view->source, view->sums[view->source].states[EV5PROF_RUNNING].events);
}

static double user_percent(const struct ev5_view *view, u32 source)
{
	const struct ev5_sums *sums = &view->sums[source];

	return sums->user_events ? 100.0 * (double)sums->user_events / (double)sums->states[EV5PROF_RUNNING].events : 0;
}

static const char *modes_words(const struct ev5_view *view)
{
	u64 flags = number(view, EV5_FACT_CONFIG_FLAGS);

	if (flags & EV5PROF_CONFIG_NO_KERNEL)
		return ", in user mode only";
	return flags & EV5PROF_CONFIG_NO_USER ? ", in kernel mode only" : "";
}

static const char *backend_name(const struct ev5_view *view)
{
	if (view->merged.backends_differ)
		return "mixed";
	return ev5_is_from_perf(&view->profile) ? "perf" : ev5_backend_name(number(view, EV5_FACT_BACKEND));
}

/* A merged source may have been counted in several ways. */
static void find_mechanisms(const char *counted, bool *has_timer, bool *has_counter)
{
	while (counted) {
		const char *end = strstr(counted, EV5_MERGED_EVENTS_SEPARATOR);
		const char *clock = strstr(counted, "-clock");

		if (!strncmp(counted, "ev5:", strlen("ev5:")) || (clock && (!end || clock < end)))
			*has_timer = true;
		else
			*has_counter = true;
		counted = end ? end + strlen(EV5_MERGED_EVENTS_SEPARATOR) : NULL;
	}
}

/* Returns how many there are. */
static size_t list_blind_spots(const struct ev5_view *view, const char *spots[MAX_BLIND_SPOTS])
{
	bool timer = false, counter = false;
	size_t count = 0;

	if (number(view, EV5_FACT_BUCKET_BYTES) > 1)
		spots[count++] = "a bucket is shown under the address and line of its first byte";
	if (source_at(view, view->source)->flags & EV5_SOURCE_MODELLED)
		spots[count++] = "the events are those of a model of the 21164, which gives the kernel no time and was not checked against a chip";
	if (is_fed(view) || source_at(view, view->source)->flags & EV5_SOURCE_MODELLED)
		return count;
	for (u32 id = 1; id <= view->sources; id++) {
		bool has_counter = false;

		find_mechanisms(ev5_text(&view->profile, source_at(view, id)->counted), &timer,
				&has_counter);
		counter |= has_counter && source_at(view, id)->precise_ip < 2;
	}
	if (timer)
		spots[count++] = "a timer cannot see code that runs with interrupts off";
	if (counter)
		spots[count++] = "a counter's PC may lie after the instruction that caused the event";
	if (number(view, EV5_FACT_EMULATED_CPU))
		spots[count++] = "the CPU was emulated in software, so the shares are not the hardware's";
	return count;
}

static void print_source(const struct ev5_view *view, u32 id, FILE *out)
{
	const struct ev5_source *source = source_at(view, id);
	const struct ev5_merged_source *merged = &view->merged.sources[id];
	bool is_time = source->flags & EV5PROF_SOURCE_TIME_UNIT;

	ev5_print_titled(out, "Source", "%s%s, counted as %s%s", ev5_text(&view->profile, source->name),
			 ev5_with_origin(view, id, "", " (", ")").text,
			 ev5_text(&view->profile, source->counted),
			 source->precise_ip ? ev5_words(" with precise_ip %llu", source->precise_ip).text : "");
	if (source->flags & EV5_SOURCE_UNEVEN)
		ev5_print_titled(out, "Interval", "%s, and each sample weighs its own",
				 source->request ? ev5_words("adjusted for %llu samples a second", source->request).text :
						   "that of its group's leader");
	else if (ev5_intervals_differ(merged))
		ev5_print_titled(out, "Interval", "from %s to %s, by file",
				 ev5_interval_words(merged->shortest_interval, is_time).text,
				 ev5_interval_words(merged->longest_interval, is_time).text);
	else if (ev5_is_from_perf(&view->profile))
		ev5_print_titled(out, "Interval", "%s, without jitter", ev5_interval_words(source->interval, is_time).text);
	else
		ev5_print_titled(out, "Interval", "requested %s, granted %s (%llu x %llu), %s jitter",
				 source->has_request ? ev5_interval_words(source->request, is_time).text : "the default",
				 ev5_interval_words(source->interval, is_time).text, source->event_count,
				 source->ticks, source->flags & EV5PROF_SOURCE_JITTER ? "with" : "without");
}

static void print_samples(const struct ev5_view *view, u32 id, FILE *out)
{
	const struct ev5_sums *sums = &view->sums[id];
	const struct ev5_account *account = &sums->account;

	ev5_print_titled(out, "Samples", "%llu%s%s, %llu lost (%llu taken = %llu kept + %llu outside the target + %llu lost)",
			 sums->samples, ev5_if_any(sums->idle_samples, "idle").text,
			 ev5_if_any(sums->filtered_samples, "filtered out").text, ev5_account_lost(account),
			 account->taken, account->kept, account->outside, ev5_account_lost(account));
}

static void print_cpu_time(const struct ev5_view *view, FILE *out)
{
	u64 counted = number(view, EV5_FACT_CPU_TIME), sampled = running_ns(view);
	struct ev5_words time = ev5_words("not known");

	if (counted && sampled)
		time = ev5_words("%s (%s by the samples)", ev5_duration_words(counted).text,
				 ev5_duration_words(sampled).text);
	else if (counted || sampled)
		time = ev5_words("%s%s", ev5_duration_words(counted ?: sampled).text,
				 counted ? "" : " by the samples");
	ev5_print_titled(out, "CPU time", "%s, %.1f%% in user mode; %s elapsed", time.text,
			 user_percent(view, view->source), ev5_duration_words(elapsed_ns(view)).text);
}

static void print_states(const struct ev5_view *view, FILE *out)
{
	const struct ev5_share *states = view->sums[view->source].states;
	struct ev5_words list = ev5_words("%.1f%% running", ev5_percent(view, view->source, states[EV5PROF_RUNNING]));

	for (u32 state = EV5PROF_RUNNING + 1; state < EV5_VIEW_STATES; state++)
		if (states[state].samples)
			list = ev5_words("%s, %.1f%% %s", list.text, ev5_percent(view, view->source, states[state]), ev5_state_name(state));
	ev5_print_titled(out, "Shares", "of elapsed time, running or not: %s in all threads together",
			 ev5_duration_words(sampled_ns(view, view->source)).text);
	ev5_print_titled(out, "States", "%s", list.text);
}

static void print_method(const struct ev5_view *view, FILE *out)
{
	u64 bucket_bytes = number(view, EV5_FACT_BUCKET_BYTES);

	if (ev5_is_from_perf(&view->profile) && !view->merged.backends_differ)
		ev5_print_titled(out, "Back end", "perf%s%s", *text(view, EV5_FACT_BACKEND) ? " " : "", text(view, EV5_FACT_BACKEND));
	else if (view->merged.cycles_differ)
		ev5_print_titled(out, "Back end", "%s, with cycles that differ; time is counted in those of %llu ps",
				 backend_name(view), number(view, EV5_FACT_CYCLE_PS));
	else
		ev5_print_titled(out, "Back end", "%s, with a cycle of %llu ps", backend_name(view),
				 number(view, EV5_FACT_CYCLE_PS));
	if (bucket_bytes)
		ev5_print_titled(out, "Counts", "a zoom, aggregated in the kernel in buckets of %llu byte%s",
				 bucket_bytes, bucket_bytes == 1 ? "" : "s");
	else if (number(view, EV5_FACT_AGGREGATED))
		ev5_print_titled(out, "Counts", "aggregated%s, so single samples have no times",
				 number(view, EV5_FACT_CONFIG_FLAGS) & EV5PROF_CONFIG_TABLE ? " in the kernel" : "");
}

void ev5_header_print(struct ev5_view *view, FILE *out)
{
	const char *spots[MAX_BLIND_SPOTS];
	size_t count = list_blind_spots(view, spots);

	ev5_note_gaps(view);
	ev5_print_titled(out, "Date", "%s on %s (Linux %s)", date_words(number(view, EV5_FACT_DATE)).text,
			 text(view, EV5_FACT_HOST), text(view, EV5_FACT_KERNEL));
	if (view->merged.files.count)
		ev5_print_titled(out, "Merged", "%zu file%s from %zu host%s, within %s",
				 view->merged.files.count, view->merged.files.count == 1 ? "" : "s",
				 view->merged.hosts.count, view->has_hosts ? "s" : "",
				 ev5_duration_words(view->merged.span_ns).text);
	ev5_print_titled(out, "Command", "%s", *text(view, EV5_FACT_COMMAND) ? text(view, EV5_FACT_COMMAND) :
									       "none");
	ev5_print_titled(out, "Target", "%s%s", text(view, EV5_FACT_TARGET), modes_words(view));
	print_method(view, out);
	for (u32 id = 1; id <= view->sources; id++) {
		print_source(view, id, out);
		print_samples(view, id, out);
	}
	print_cpu_time(view, out);
	if (ev5_view_is_wall(view))
		print_states(view, out);
	for (size_t i = 0; i < count; i++)
		ev5_print_titled(out, "Beware", "%s", spots[i]);
	for (size_t id = 1; id < ev5_rows(&view->profile, EV5_NOTES); id++)
		ev5_print_titled(out, "Note", "%s",
				 ev5_text(&view->profile, ev5_note_at(&view->profile, id)->text));
}

static void json_account(struct json_object *json, const struct ev5_account *account)
{
	ev5_json_count(json, "taken", account->taken);
	ev5_json_count(json, "kept", account->kept);
	ev5_json_count(json, "outside", account->outside);
	ev5_json_count(json, "lost", ev5_account_lost(account));
	ev5_json_count(json, "lost_full", account->lost_full);
	ev5_json_count(json, "lost_nested", account->lost_nested);
	ev5_json_count(json, "missed", account->missed);
	ev5_json_count(json, "throttled", account->throttled);
	ev5_json_count(json, "perf_throttles", account->perf_throttles);
}

static void json_merged(struct json_object *json, const struct ev5_view *view)
{
	const struct ev5_profile *profile = &view->profile;
	struct json_object *merged, *array;

	merged = view->merged.files.count ? json_object_new_object() : NULL;
	json_object_object_add(json, "merged", merged);
	if (!merged)
		return;
	ev5_json_count(merged, "span_ns", view->merged.span_ns);
	array = ev5_json_array(merged, "hosts");
	ev5_each(host, &view->merged.hosts)
		ev5_json_text(array, NULL, ev5_text(profile, *host));
	array = ev5_json_array(merged, "files");
	ev5_each(file, &view->merged.files) {
		struct json_object *item = ev5_json_item(array);

		ev5_json_text(item, "path", ev5_text(profile, file->path));
		ev5_json_text(item, "host", ev5_text(profile, file->host));
		ev5_json_text(item, "date", date_words(file->date).text);
		ev5_json_count(item, "elapsed_ns", file->elapsed_ns);
		ev5_json_flag(item, "complete", file->complete);
	}
}

static void json_if_known(struct json_object *json, const char *key, u64 count, bool is_known)
{
	if (is_known)
		ev5_json_count(json, key, count);
	else
		ev5_json_text(json, key, NULL);
}

static void json_source(struct json_object *json, const struct ev5_view *view, u32 id)
{
	const struct ev5_source *source = source_at(view, id);
	bool has_one_interval = ev5_view_has_one_interval(view, id);
	const struct ev5_sums *sums = &view->sums[id];

	ev5_json_text(json, "source", ev5_text(&view->profile, source->name));
	ev5_json_text(json, "event", ev5_text(&view->profile, source->counted));
	ev5_json_flag(json, "synthetic", source->flags & EV5PROF_SOURCE_SYNTHETIC);
	ev5_json_flag(json, "modelled", source->flags & EV5_SOURCE_MODELLED);
	ev5_json_flag(json, "jitter", source->flags & EV5PROF_SOURCE_JITTER);
	ev5_json_count(json, "precise_ip", source->precise_ip);
	json_if_known(json, "requested", source->request, has_one_interval && source->has_request);
	json_if_known(json, "interval", source->interval, has_one_interval);
	json_if_known(json, "event_count", source->event_count, has_one_interval);
	json_if_known(json, "ticks", source->ticks, has_one_interval);
	ev5_json_count(json, "samples", sums->samples);
	ev5_json_count(json, "events", sums->events);
	ev5_json_count(json, "idle", sums->idle_samples);
	ev5_json_count(json, "filtered", sums->filtered_samples);
	ev5_json_count(json, "sampled_ns", sampled_ns(view, id));
	ev5_json_real(json, "user_percent", user_percent(view, id));
	json_account(json, &sums->account);
}

static void json_states(struct json_object *json, const struct ev5_view *view)
{
	const struct ev5_share *states = view->sums[view->source].states;

	for (u32 state = 0; state < EV5_VIEW_STATES; state++)
		if (state < EV5PROF_STATES || states[state].samples)
			ev5_json_share(ev5_json_member(json, ev5_state_name(state)), view, view->source, states[state]);
}

static void json_remarks(struct json_object *json, const struct ev5_view *view)
{
	const struct ev5_profile *profile = &view->profile;
	struct json_object *array = ev5_json_array(json, "blind_spots");
	const char *spots[MAX_BLIND_SPOTS];

	for (size_t i = 0, count = list_blind_spots(view, spots); i < count; i++)
		ev5_json_text(array, NULL, spots[i]);
	array = ev5_json_array(json, "notes");
	for (size_t id = 1; id < ev5_rows(profile, EV5_NOTES); id++)
		ev5_json_text(array, NULL, ev5_text(profile, ev5_note_at(profile, id)->text));
}

void ev5_header_json(struct ev5_view *view, struct json_object *json)
{
	struct json_object *sources;

	ev5_note_gaps(view);
	ev5_json_text(json, "date", date_words(number(view, EV5_FACT_DATE)).text);
	ev5_json_text(json, "host", text(view, EV5_FACT_HOST));
	ev5_json_text(json, "kernel", text(view, EV5_FACT_KERNEL));
	ev5_json_text(json, "command", text(view, EV5_FACT_COMMAND));
	ev5_json_text(json, "target", text(view, EV5_FACT_TARGET));
	ev5_json_text(json, "backend", backend_name(view));
	ev5_json_count(json, "cycle_ps", number(view, EV5_FACT_CYCLE_PS));
	ev5_json_flag(json, "complete", number(view, EV5_FACT_COMPLETE));
	ev5_json_flag(json, "aggregated", number(view, EV5_FACT_AGGREGATED));
	json_if_known(json, "bucket_bytes", number(view, EV5_FACT_BUCKET_BYTES),
		      number(view, EV5_FACT_BUCKET_BYTES));
	json_merged(json, view);
	ev5_json_count(json, "elapsed_ns", elapsed_ns(view));
	ev5_json_count(json, "cpu_time_ns", number(view, EV5_FACT_CPU_TIME));
	ev5_json_count(json, "copied_stacks", number(view, EV5_FACT_COPIED_STACKS));
	ev5_json_flag(json, "wall", ev5_view_is_wall(view));
	if (ev5_view_is_wall(view))
		json_states(ev5_json_member(json, "states"), view);
	json_source(json, view, view->source);
	sources = ev5_json_array(json, "sources");
	for (u32 id = 1; id <= view->sources; id++)
		json_source(ev5_json_item(sources), view, id);
	json_remarks(json, view);
}
