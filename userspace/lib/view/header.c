// SPDX-License-Identifier: LGPL-2.1-or-later
#include <time.h>

#include "device/names.h"
#include "view/report.h"

#define PS_PER_NS	1000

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

static struct ev5_words date_words(const struct ev5_view *view)
{
	time_t date = (time_t)number(view, EV5_FACT_DATE);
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

/* Samples times interval, for a source that follows the clock; else zero. */
static u64 sampled_ns(const struct ev5_view *view, u32 id)
{
	const struct ev5_source *source = source_at(view, id);
	bool follows_clock = source->flags & EV5PROF_SOURCE_TIME_UNIT ||
			     !strcmp(ev5_text(&view->profile, source->counted), "ev5:cycles");

	if (!follows_clock)
		return 0;
	return (__uint128_t)view->sums[id].events * number(view, EV5_FACT_CYCLE_PS) / PS_PER_NS;
}

static double user_percent(const struct ev5_view *view, u32 source)
{
	return ev5_percent(view, source, (struct ev5_share){ 0, view->sums[source].user_events });
}

static const char *modes_words(const struct ev5_view *view)
{
	u64 flags = number(view, EV5_FACT_CONFIG_FLAGS);

	if (flags & EV5PROF_CONFIG_NO_KERNEL)
		return ", in user mode only";
	return flags & EV5PROF_CONFIG_NO_USER ? ", in kernel mode only" : "";
}

/* Returns how many there are. */
static size_t list_blind_spots(const struct ev5_view *view, const char *spots[3])
{
	bool timer = false, counter = false;
	size_t count = 0;

	if (is_fed(view))
		return 0;
	for (u32 id = 1; id <= view->sources; id++) {
		const char *counted = ev5_text(&view->profile, source_at(view, id)->counted);
		bool is_clock = !strncmp(counted, "ev5:", strlen("ev5:")) || strstr(counted, "-clock");

		timer |= is_clock;
		counter |= !is_clock && source_at(view, id)->precise_ip < 2;
	}
	if (timer)
		spots[count++] = "a timer cannot see code that runs with interrupts off";
	if (counter)
		spots[count++] = "a counter's PC may lie after the instruction that caused the event";
	if (number(view, EV5_FACT_EMULATED_CPU))
		spots[count++] = "the CPU was emulated in software, so the shares are not the hardware's";
	return count;
}

static __printf(3, 4) void print_line(FILE *out, const char *title, const char *format, ...)
{
	va_list args;
	char *line;

	va_start(args, format);
	line = ev5_format_list(format, args);
	va_end(args);
	fprintf(out, "%-10s", title);
	ev5_print_escaped(out, line);
	fputc('\n', out);
	free(line);
}

static void print_source(const struct ev5_view *view, u32 id, FILE *out)
{
	const struct ev5_source *source = source_at(view, id);
	bool is_time = source->flags & EV5PROF_SOURCE_TIME_UNIT;

	print_line(out, "Source", "%s%s, counted as %s%s", ev5_text(&view->profile, source->name),
		   source->flags & EV5PROF_SOURCE_SYNTHETIC ? " (synthetic)" : "",
		   ev5_text(&view->profile, source->counted),
		   source->precise_ip ? ev5_words(" with precise_ip %llu", source->precise_ip).text : "");
	print_line(out, "Interval", "requested %s, granted %s (%llu x %llu), %s jitter",
		   source->has_request ? ev5_interval_words(source->request, is_time).text :
					 "the default",
		   ev5_interval_words(source->interval, is_time).text, source->event_count,
		   source->ticks, source->flags & EV5PROF_SOURCE_JITTER ? "with" : "without");
}

static void print_samples(const struct ev5_view *view, u32 id, FILE *out)
{
	const struct ev5_sums *sums = &view->sums[id];
	const struct ev5_account *account = &sums->account;

	print_line(out, "Samples", "%llu%s%s, %llu lost (%llu taken = %llu kept + %llu outside the target + %llu lost)",
		   sums->samples, ev5_if_any(sums->idle_samples, "idle").text,
		   ev5_if_any(sums->filtered_samples, "filtered out").text, ev5_account_lost(account),
		   account->taken, account->kept, account->outside, ev5_account_lost(account));
}

static void print_cpu_time(const struct ev5_view *view, FILE *out)
{
	u64 counted = number(view, EV5_FACT_CPU_TIME), sampled = sampled_ns(view, view->source);
	struct ev5_words time = ev5_words("not known");

	if (counted && sampled)
		time = ev5_words("%s (%s by the samples)", ev5_duration_words(counted).text,
				 ev5_duration_words(sampled).text);
	else if (counted || sampled)
		time = ev5_words("%s%s", ev5_duration_words(counted ?: sampled).text,
				 counted ? "" : " by the samples");
	print_line(out, "CPU time", "%s, %.1f%% in user mode; %s elapsed", time.text,
		   user_percent(view, view->source), ev5_duration_words(elapsed_ns(view)).text);
}

void ev5_header_print(struct ev5_view *view, FILE *out)
{
	const char *spots[3];
	size_t count = list_blind_spots(view, spots);

	ev5_note_gaps(view);
	print_line(out, "Date", "%s on %s (Linux %s)", date_words(view).text,
		   text(view, EV5_FACT_HOST), text(view, EV5_FACT_KERNEL));
	print_line(out, "Command", "%s", *text(view, EV5_FACT_COMMAND) ? text(view, EV5_FACT_COMMAND) :
									 "none");
	print_line(out, "Target", "%s%s", text(view, EV5_FACT_TARGET), modes_words(view));
	print_line(out, "Back end", "%s, with a cycle of %llu ps",
		   ev5_backend_name(number(view, EV5_FACT_BACKEND)), number(view, EV5_FACT_CYCLE_PS));
	for (u32 id = 1; id <= view->sources; id++) {
		print_source(view, id, out);
		print_samples(view, id, out);
	}
	print_cpu_time(view, out);
	for (size_t i = 0; i < count; i++)
		print_line(out, "Beware", "%s", spots[i]);
	ev5_print_notes(view, "Note      ", out);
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

static void json_source(struct json_object *json, const struct ev5_view *view, u32 id)
{
	const struct ev5_source *source = source_at(view, id);
	const struct ev5_sums *sums = &view->sums[id];

	ev5_json_text(json, "source", ev5_text(&view->profile, source->name));
	ev5_json_text(json, "event", ev5_text(&view->profile, source->counted));
	ev5_json_flag(json, "synthetic", source->flags & EV5PROF_SOURCE_SYNTHETIC);
	ev5_json_flag(json, "jitter", source->flags & EV5PROF_SOURCE_JITTER);
	ev5_json_count(json, "precise_ip", source->precise_ip);
	if (source->has_request)
		ev5_json_count(json, "requested", source->request);
	else
		ev5_json_text(json, "requested", NULL);
	ev5_json_count(json, "interval", source->interval);
	ev5_json_count(json, "event_count", source->event_count);
	ev5_json_count(json, "ticks", source->ticks);
	ev5_json_count(json, "samples", sums->samples);
	ev5_json_count(json, "events", sums->events);
	ev5_json_count(json, "idle", sums->idle_samples);
	ev5_json_count(json, "filtered", sums->filtered_samples);
	ev5_json_count(json, "sampled_ns", sampled_ns(view, id));
	ev5_json_real(json, "user_percent", user_percent(view, id));
	json_account(json, &sums->account);
}

static void json_remarks(struct json_object *json, const struct ev5_view *view)
{
	const struct ev5_profile *profile = &view->profile;
	struct json_object *array = ev5_json_array(json, "blind_spots");
	const char *spots[3];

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
	ev5_json_text(json, "date", date_words(view).text);
	ev5_json_text(json, "host", text(view, EV5_FACT_HOST));
	ev5_json_text(json, "kernel", text(view, EV5_FACT_KERNEL));
	ev5_json_text(json, "command", text(view, EV5_FACT_COMMAND));
	ev5_json_text(json, "target", text(view, EV5_FACT_TARGET));
	ev5_json_text(json, "backend", ev5_backend_name(number(view, EV5_FACT_BACKEND)));
	ev5_json_count(json, "cycle_ps", number(view, EV5_FACT_CYCLE_PS));
	ev5_json_flag(json, "complete", number(view, EV5_FACT_COMPLETE));
	ev5_json_count(json, "elapsed_ns", elapsed_ns(view));
	ev5_json_count(json, "cpu_time_ns", number(view, EV5_FACT_CPU_TIME));
	json_source(json, view, view->source);
	sources = ev5_json_array(json, "sources");
	for (u32 id = 1; id <= view->sources; id++)
		json_source(ev5_json_item(sources), view, id);
	json_remarks(json, view);
}
