// SPDX-License-Identifier: LGPL-2.1-or-later
/* The Firefox Profiler's processed format: the threads with their samples and waits, and the facts of the run. */
#include <ctype.h>
#include <fcntl.h>
#include <zlib.h>

#include "analysis/threads.h"
#include "base/path.h"
#include "export/common.h"
#include "export/export.h"
#include "export/firefox.h"
#include "export/timed.h"

/* The first in which threads share their stacks. The profiler upgrades a file from any older version than its own. */
#define PROCESSED_VERSION	60
#define GECKO_VERSION		32
#define TITLE_WIDTH		10

#define WAIT_SCHEMA									\
	"[{\"name\":\"Wait\",\"display\":[\"marker-chart\",\"marker-table\"],"		\
	"\"chartLabel\":\"{marker.data.waker}\",\"tableLabel\":\"{marker.data.waker}\","	\
	"\"description\":\"Samples in a row with one state; exact only to the interval\","	\
	"\"fields\":[{\"key\":\"waker\",\"label\":\"Woken by\",\"format\":\"unique-string\"}]}]"

/* One thread, which may have many rows in the profile. */
struct track {
	DECLARE_ARRAY(u32) samples;
	/* Of its latest sample, and so after any exec. */
	u32 row;
};

struct firefox {
	struct ev5_view *view;
	FILE *out;
	struct ev5_firefox_shared shared;
	DECLARE_ARRAY(struct track) tracks;
	bool is_time;
	/* Whether each sample has a time of its own, and whether samples differ in weight. */
	bool has_times;
	bool is_uneven;
};

static const struct ev5_bucket *sample_at(const struct firefox *firefox, u32 index)
{
	return &firefox->view->profile.buckets.at[index];
}

static u64 weight_of(const struct firefox *firefox, const struct ev5_bucket *sample)
{
	return ev5_source_weight(firefox->view, sample->source, sample->events);
}

static int compare_tracks(const void *left, const void *right, void *profile)
{
	const struct ev5_thread *a = ev5_thread_at((struct ev5_profile *)profile, ((const struct track *)left)->row);
	const struct ev5_thread *b = ev5_thread_at((struct ev5_profile *)profile, ((const struct track *)right)->row);

	return ev5_compare(a->host, b->host) ?: ev5_compare(a->pid, b->pid) ?: ev5_compare(a->tid, b->tid);
}

static void gather_tracks(struct firefox *firefox)
{
	struct ev5_view *view = firefox->view;
	struct ev5_profile *profile = &view->profile;
	u64 interval = view->sums[view->source].events / view->sums[view->source].samples;
	size_t rows = ev5_rows(profile, EV5_THREADS);
	struct track *tracks = ev5_alloc(rows, sizeof(*tracks));
	u32 *first_rows = ev5_first_thread_rows(profile);

	ev5_sort_by_time(view);
	ev5_each(sample, &profile->buckets) {
		struct track *track = &tracks[first_rows[sample->thread]];

		if (sample->source != view->source)
			continue;
		*ev5_push(&track->samples) = sample - profile->buckets.at;
		track->row = sample->thread;
		firefox->is_uneven |= sample->events != sample->samples * interval;
	}
	free(first_rows);
	firefox->tracks.at = tracks;
	for (size_t row = 0; row < rows; row++)
		if (tracks[row].samples.count)
			tracks[firefox->tracks.count++] = tracks[row];
	qsort_r(tracks, firefox->tracks.count, sizeof(*tracks), compare_tracks, profile);
}

/*
 * The graph is as high as a sample's CPU time is in relation to the gap before it, and never above 100%.
 * Jitter makes half of the gaps shorter than the interval, so what does not fit is carried to the next.
 */
static void put_samples(struct firefox *firefox, const struct track *track)
{
	bool has_cpu_time = firefox->is_time && firefox->has_times, in_ms = firefox->is_time && firefox->is_uneven;
	struct ev5_firefox_table table = {};
	u64 owed_ns = 0;

	ev5_each(index, &track->samples) {
		const struct ev5_bucket *sample = sample_at(firefox, *index);
		u64 weight = weight_of(firefox, sample), gap_ns = table.rows ? sample->ns - sample_at(firefox, index[-1])->ns : weight;
		bool is_running = ev5_thread_at(&firefox->view->profile, sample->thread)->state == EV5PROF_RUNNING;
		u64 cpu_ns = is_running ? ev5_min(owed_ns + weight, gap_ns) : 0;

		owed_ns += is_running ? weight - cpu_ns : 0;
		ev5_firefox_add(&table, ev5_firefox_stack(&firefox->shared, sample), sample->ns / NS_PER_US,
				in_ms ? (weight + NS_PER_US / 2) / NS_PER_US : firefox->is_uneven ? weight : sample->samples, cpu_ns);
	}
	fprintf(firefox->out, "\"samples\":{\"weightType\":\"%s\",", in_ms ? "tracing-ms" : "samples");
	ev5_firefox_put_columns(&table, ev5_words("stack time%% weight%s%s", in_ms ? "%" : "", has_cpu_time ? " threadCPUDelta" : "").text,
				firefox->out);
	fputc('}', firefox->out);
	ev5_firefox_free_table(&table);
}

static void put_waker(struct firefox *firefox, const struct ev5_thread *thread)
{
	char *waker = thread->waker ? ev5_waker_words(firefox->view, thread) : NULL;

	fputs("{\"type\":\"Wait\"", firefox->out);
	if (waker)
		fprintf(firefox->out, ",\"waker\":%llu", ev5_intern(&firefox->shared.strings, waker));
	fputc('}', firefox->out);
	free(waker);
}

/* A marker for each stretch of samples in one wait. It lasts until the next sample, or for one more interval. */
static void put_markers(struct firefox *firefox, const struct track *track)
{
	const u32 *end = track->samples.at + (firefox->has_times ? track->samples.count : 0), *next;
	struct ev5_firefox_table table = {};

	fputs("\"markers\":{\"data\":[", firefox->out);
	for (const u32 *index = track->samples.at; index < end; index = next) {
		const struct ev5_bucket *first = sample_at(firefox, *index), *last = first;
		const struct ev5_thread *thread = ev5_thread_at(&firefox->view->profile, first->thread);

		for (next = index + 1; next < end && sample_at(firefox, *next)->thread == first->thread &&
		     sample_at(firefox, *next)->node == first->node; next++)
			last = sample_at(firefox, *next);
		if (thread->state == EV5PROF_RUNNING)
			continue;
		fputs(table.rows ? "," : "", firefox->out);
		put_waker(firefox, thread);
		ev5_firefox_add(&table, ev5_intern(&firefox->shared.strings, ev5_state_name(thread->state)), first->ns / NS_PER_US,
				ev5_min(last->ns + weight_of(firefox, last), next < end ? sample_at(firefox, *next)->ns : UINT64_MAX) / NS_PER_US,
				ev5_firefox_category_of(thread->state));
	}
	fputs("],", firefox->out);
	/* Phase 1 is a marker with a start and an end. */
	ev5_firefox_put_columns(&table, "name startTime% endTime% category phase=1", firefox->out);
	fputc('}', firefox->out);
	ev5_firefox_free_table(&table);
}

static __printf(3, 4) void put_member(FILE *out, const char *key, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = ev5_format_list(format, args);
	va_end(args);
	fprintf(out, "\"%s\":", key);
	ev5_firefox_put_text(text, out);
	fputc(',', out);
	free(text);
}

/* The profiler tells processes and threads by their ids alone, so in a merge of hosts those name their host. */
static void put_track(struct firefox *firefox, const struct track *track)
{
	const struct ev5_view *view = firefox->view;
	const struct ev5_thread *thread = ev5_thread_at(&view->profile, track->row);
	FILE *out = firefox->out;

	fputc('{', out);
	put_member(out, "name", "%s", ev5_task_name(view, thread->name));
	put_member(out, "processName", "%s%s", ev5_task_name(view, thread->process_name),
		   ev5_with_origin(view, view->source, "", " [", "]").text);
	if (view->has_hosts) {
		put_member(out, "pid", "%llu@%s", thread->pid, ev5_view_host(view, track->row));
		put_member(out, "tid", "%llu@%s", thread->tid, ev5_view_host(view, track->row));
	} else {
		fprintf(out, "\"pid\":\"%llu\",\"tid\":%llu,", thread->pid, thread->tid);
	}
	fprintf(out, "\"isMainThread\":%s,", thread->pid == thread->tid ? "true" : "false");
	fputs("\"processType\":\"default\",\"processStartupTime\":0,\"processShutdownTime\":null,", out);
	fputs("\"registerTime\":0,\"unregisterTime\":null,\"pausedRanges\":[],\n", out);
	put_samples(firefox, track);
	fputs(",\n", out);
	put_markers(firefox, track);
	fputc('}', out);
}

static void add_categories(struct json_object *list)
{
	static const char *const names[] = { "other", "user", "kernel", "JIT" };
	static const char *const colours[EV5_FIREFOX_CATEGORIES] = {
		"grey", "yellow", "orange", "green", "red", "lightblue", "purple", "brown",
	};

	for (size_t i = 0; i < EV5_FIREFOX_CATEGORIES; i++) {
		struct ev5_words name = ev5_words("%s", i < COUNT_OF(names) ? names[i] : ev5_state_name(i - EV5_FIREFOX_JIT));
		struct json_object *json = ev5_json_item(list);

		*name.text = (char)toupper(*name.text);
		ev5_json_text(json, "name", name.text);
		ev5_json_text(json, "color", colours[i]);
		ev5_json_text(ev5_json_array(json, "subcategories"), NULL, "Other");
	}
}

static void add_header(struct ev5_view *view, struct json_object *section)
{
	struct json_object *entries = ev5_json_array(section, "entries");
	char *header = ev5_header_text(view), *rest = header;

	ev5_json_text(section, "label", "ev5prof");
	for (char *line; (line = strsep(&rest, "\n"));) {
		struct json_object *entry;
		int length = TITLE_WIDTH;

		if (strlen(line) <= TITLE_WIDTH)
			continue;
		while (length && line[length - 1] == ' ')
			length--;
		entry = ev5_json_item(entries);
		ev5_json_text(entry, "label", ev5_words("%.*s", length, line).text);
		ev5_json_text(entry, "format", "string");
		ev5_json_text(entry, "value", line + TITLE_WIDTH);
	}
	free(header);
}

static void add_times(const struct firefox *firefox, struct json_object *meta)
{
	const struct ev5_view *view = firefox->view;
	const struct ev5_profile *profile = &view->profile;
	const struct ev5_sums *sums = &view->sums[view->source];
	u64 from_ns = view->options.loading.from_ns;
	u64 until_ns = ev5_min(view->options.loading.until_ns ?: UINT64_MAX,
			       ev5_max(view->merged.span_ns ?: ev5_profile_fact(profile, EV5_FACT_DURATION)->number,
				       profile->last_sample_ns + NS_PER_US));
	/* Other sources have no interval in time, so theirs is the mean gap. */
	u64 covered_ns = firefox->is_time ? ev5_source_weight(view, view->source, sums->events) : until_ns - from_ns;
	struct json_object *units = ev5_json_member(meta, "sampleUnits");

	ev5_json_real(meta, "interval", (double)covered_ns / (double)sums->samples / NS_PER_MS);
	ev5_json_count(meta, "startTime", ev5_profile_fact(profile, EV5_FACT_DATE)->number * (NS_PER_S / NS_PER_MS));
	ev5_json_count(meta, "profilingStartTime", from_ns / NS_PER_MS);
	ev5_json_count(meta, "profilingEndTime", (until_ns + NS_PER_MS - 1) / NS_PER_MS);
	ev5_json_text(units, "time", "ms");
	ev5_json_text(units, "eventDelay", "ms");
	ev5_json_text(units, "threadCPUDelta", "ns");
}

/* The profile is marked as symbolicated, so that the profiler asks no server for names. */
static void put_meta(const struct firefox *firefox)
{
	struct ev5_view *view = firefox->view;
	struct json_object *meta = ev5_allocated(json_object_new_object());
	const char *command = ev5_fact_text(view, EV5_FACT_COMMAND);
	char *product = ev5_format("%s (%s)", *command ? command : "ev5prof", ev5_source_label(view, view->source).text);

	ev5_json_count(meta, "preprocessedProfileVersion", PROCESSED_VERSION);
	ev5_json_count(meta, "version", GECKO_VERSION);
	ev5_json_text(meta, "product", product);
	ev5_json_text(meta, "importedFrom", "ev5prof");
	ev5_json_text(meta, "oscpu", ev5_fact_text(view, EV5_FACT_KERNEL));
	ev5_json_count(meta, "processType", 0);
	ev5_json_count(meta, "stackwalk", view->has_stacks);
	ev5_json_flag(meta, "symbolicated", true);
	ev5_json_flag(meta, "usesOnlyOneStackType", true);
	ev5_json_flag(meta, "sourceCodeIsNotOnSearchfox", true);
	json_object_object_add(meta, "markerSchema", ev5_allocated(json_tokener_parse(WAIT_SCHEMA)));
	add_times(firefox, meta);
	add_categories(ev5_json_array(meta, "categories"));
	add_header(view, ev5_json_item(ev5_json_array(meta, "extra")));
	fprintf(firefox->out, "\"meta\":%s", json_object_to_json_string_ext(meta, JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(meta);
	free(product);
}

static void note_limits(const struct firefox *firefox)
{
	struct ev5_view *view = firefox->view;
	struct ev5_words source = ev5_source_label(view, view->source);

	if (!firefox->has_times)
		ev5_profile_note(&view->profile, "the profile was aggregated, and its samples have no times: the call tree holds, but the timeline shows only when their counts were written");
	if (firefox->is_uneven && !firefox->is_time)
		ev5_profile_note(&view->profile, "the samples have different intervals, so what the Firefox Profiler calls samples are events of %s",
				 source.text);
	if (view->sources > 1 && !view->options.source)
		ev5_profile_note(&view->profile, "a Firefox profile has one source, and this is %s", source.text);
}

/* The threads come first, since they fill the shared tables, and the header last, since those add notes. */
int ev5_export_firefox(struct ev5_view *view, FILE *out)
{
	struct firefox firefox = { view, out, { view }, .is_time = ev5_source_is_time(view, view->source) };

	if (!view->sums[view->source].samples)
		return ev5_fail("there is no sample of %s to export, and the Firefox Profiler opens no empty profile",
				ev5_source_label(view, view->source).text);
	firefox.shared.libs = ev5_allocated(json_object_new_array());
	firefox.has_times = !ev5_profile_fact(&view->profile, EV5_FACT_AGGREGATED)->number;
	gather_tracks(&firefox);
	note_limits(&firefox);
	fputs("{\"threads\":[", out);
	ev5_each(track, &firefox.tracks) {
		ev5_progress("writing threads", track - firefox.tracks.at, firefox.tracks.count);
		fputs(track == firefox.tracks.at ? "\n" : ",\n", out);
		put_track(&firefox, track);
		free(track->samples.at);
	}
	ev5_progress_end();
	fputs("],\n", out);
	ev5_firefox_put_shared(&firefox.shared, out);
	fputs(",\n", out);
	put_meta(&firefox);
	fputs("}\n", out);
	ev5_firefox_free_shared(&firefox.shared);
	free(firefox.tracks.at);
	return 0;
}

static ssize_t write_gzipped(void *gzip, const char *data, size_t size)
{
	return (ssize_t)gzfwrite(data, 1, size, gzip);
}

static int close_gzipped(void *gzip)
{
	return gzclose(gzip) ? EOF : 0;
}

int ev5_export_firefox_gzipped(struct ev5_view *view, FILE *out)
{
	gzFile gzip = ev5_allocated(gzdopen(fcntl(fileno(out), F_DUPFD_CLOEXEC, 0), "w3"));
	FILE *plain = ev5_allocated(fopencookie(gzip, "w", (cookie_io_functions_t){ .write = write_gzipped, .close = close_gzipped }));
	int err = ev5_export_firefox(view, plain);

	return fclose(plain) && !err ? ev5_fail_to_write("the output", errno) : err;
}
