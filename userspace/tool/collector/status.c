// SPDX-License-Identifier: GPL-2.0-only
/* What a collector says of itself. */
#include <dirent.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/text.h"
#include "collector/state.h"

/* A higher share of lost samples is a fault. */
#define TOLERATED_LOSS	0.01
#define LATE_PERIODS	3
#define LATE_SLACK_NS	(60 * NS_PER_S)

static u64 resident_bytes(void)
{
	char text[128];

	return strtoull(strchrnul(ev5_read_file(text, sizeof(text), "/proc/self/statm"), ' '), NULL, 10) *
	       getpagesize();
}

static void put_account(struct json_object *json, const struct ev5_account *account, u64 ns)
{
	ev5_json_count(json, "samples", account->kept);
	ev5_json_real(json, "samples_per_second", ns ? (double)account->kept * NS_PER_S / (double)ns : 0);
	ev5_json_count(json, "outside", account->outside);
	ev5_json_count(json, "lost", ev5_account_lost(account));
	ev5_json_count(json, "missed", account->missed);
	ev5_json_count(json, "throttled", account->throttled);
}

static void put_sources(struct json_object *array, struct ev5_session *session)
{
	const struct ev5_profile *profile = ev5_session_profile(session);
	struct ev5_status status = ev5_session_status(session);

	for (size_t id = 1; id <= status.sources; id++) {
		const struct ev5_source *source = ev5_source_at(profile, id);
		struct json_object *json = ev5_json_item(array);
		struct ev5_account account = ev5_session_account(session, id);

		ev5_json_text(json, "source", ev5_text(profile, source->name));
		ev5_json_flag(json, "synthetic", source->flags & EV5PROF_SOURCE_SYNTHETIC);
		ev5_json_flag(json, "held", status.running & 1U << (id - 1));
		ev5_json_count(json, "interval", source->interval);
		ev5_json_text(json, "every",
			      ev5_interval_words(source->interval,
						 source->flags & EV5PROF_SOURCE_TIME_UNIT).text);
		put_account(json, &account, status.sampling_ns);
	}
}

static void put_memory(struct json_object *json, struct ev5_session *session)
{
	struct ev5_status status = ev5_session_status(session);

	ev5_json_count(json, "resident_bytes", resident_bytes());
	ev5_json_count(json, "buffer_bytes", status.buffer_bytes);
	ev5_json_count(json, "stacks", ev5_session_profile(session)->buckets.count);
	ev5_json_count(json, "processes", status.processes);
	ev5_json_count(json, "threads", status.tasks);
	ev5_json_count(json, "objects", status.objects);
}

static void put_files(struct json_object *json, const struct ev5_collector *collector)
{
	const struct ev5_history *history = collector->history;

	ev5_json_text(json, "output", collector->collecting->output);
	ev5_json_text(json, "saved_to", collector->saved_to);
	ev5_json_text(json, "dir", collector->collecting->series.folder);
	ev5_json_count(json, "every_ns", collector->collecting->series.every_ns);
	ev5_json_count(json, "files", history->files);
	ev5_json_count(json, "failures", history->failures);
	ev5_json_text(json, "last_error", history->failures ? history->last_error : NULL);
}

static void put_sending(struct json_object *json, const struct ev5_collector *collector)
{
	const struct ev5_stock *stock = &collector->history->stock;

	ev5_json_count(json, "backlog", stock->waiting);
	ev5_json_count(json, "backlog_bytes", stock->waiting_bytes);
	ev5_json_count(json, "sent", collector->sending.sent);
	ev5_json_count(json, "never_sent", stock->dropped + collector->sending.rejected);
}

static u64 open_descriptors(u64 limit)
{
	DIR *folder = opendir("/proc/self/fd");
	u64 count = 0;

	if (!folder)
		return limit;
	while (readdir(folder))
		count++;
	closedir(folder);
	/* Less the two dots, and the folder's own. */
	return count - 3;
}

static void put_bound(struct json_object *bounds, const char *name, u64 used, u64 limit)
{
	struct json_object *bound = ev5_json_member(bounds, name);

	ev5_json_count(bound, "used", used);
	if (limit == UINT64_MAX)
		ev5_json_text(bound, "limit", NULL);
	else
		ev5_json_count(bound, "limit", limit);
}

static void put_bounds(struct json_object *bounds, const struct ev5_collector *collector)
{
	struct ev5_status status = ev5_session_status(collector->session);
	struct rlimit limit = {};

	getrlimit(RLIMIT_NOFILE, &limit);
	put_bound(bounds, "memory", status.profile_bytes, status.max_bytes);
	if (collector->collecting->series.folder)
		put_bound(bounds, "disk", collector->history->stock.bytes, collector->collecting->series.keep_bytes);
	put_bound(bounds, "descriptors", open_descriptors(limit.rlim_cur), limit.rlim_cur);
	put_bound(bounds, "children", collector->child_count, EV5_MAX_CHILDREN);
	put_bound(bounds, "callers", collector->control.count + 1, EV5_MAX_CALLERS);
}

static void put_health(struct json_object *json, const struct ev5_collector *collector)
{
	struct ev5_status status = ev5_session_status(collector->session);
	struct ev5_account totals = ev5_session_account(collector->session, 0);
	u64 every = collector->collecting->series.every_ns;
	const struct {
		bool holds;
		const char *words;
	} problems[] = {
		{ collector->history->saving_fails, "the last file could not be written" },
		{ every && ev5_now() - status.start_ns > LATE_PERIODS * every + LATE_SLACK_NS, "no file has been written for too long" },
		{ collector->sending.failures_in_a_row, "--exec's command fails" },
		{ status.is_full, "the profile is full, and samples are being lost: reset it, or raise --memory" },
		{ (double)ev5_account_lost(&totals) > TOLERATED_LOSS * (double)totals.kept, "more than 1% of the samples are lost" },
		{ !collector->has_ended && __builtin_popcount(status.running) < (int)status.sources, "a source was stopped by force" },
		{ totals.states & (1U << EV5PROF_CPU_SILENT | 1U << EV5PROF_CPU_STARVED), "a CPU's counter gives no samples" },
	};
	struct json_object *list = ev5_json_array(json, "problems");

	for (size_t i = 0; i < COUNT_OF(problems); i++)
		if (problems[i].holds)
			ev5_json_text(list, NULL, problems[i].words);
	ev5_json_flag(json, "healthy", !json_object_array_length(list));
}

char *ev5_collector_status(const struct ev5_collector *collector)
{
	struct ev5_session *session = collector->session;
	const struct ev5_profile *profile = ev5_session_profile(session);
	struct ev5_status status = ev5_session_status(session);
	struct json_object *json = json_object_new_object();
	struct ev5_account totals = ev5_session_account(session, 0);
	char *text;

	ev5_json_text(json, "state", !status.running ? "stopped" :
				     status.is_paused ? "paused" : "running");
	ev5_json_count(json, "pid", collector->pid);
	ev5_json_text(json, "backend", ev5_backend_name(ev5_profile_fact(profile, EV5_FACT_BACKEND)->number));
	ev5_json_text(json, "target", ev5_text(profile, ev5_profile_fact(profile, EV5_FACT_TARGET)->text));
	ev5_json_count(json, "uptime_ns", ev5_now() - collector->began_ns);
	ev5_json_count(json, "elapsed_ns", ev5_now() - status.start_ns);
	put_account(json, &totals, status.sampling_ns);
	ev5_json_count(json, "handed_over", collector->handed_over);
	ev5_json_count(json, "discarded", collector->discarded);
	ev5_json_count(json, "lost_earlier", collector->lost_earlier);
	put_sources(ev5_json_array(json, "sources"), session);
	put_memory(json, session);
	put_files(json, collector);
	put_sending(json, collector);
	put_bounds(ev5_json_member(json, "bounds"), collector);
	put_health(json, collector);
	text = ev5_copy(json_object_to_json_string(json));
	json_object_put(json);
	return text;
}
