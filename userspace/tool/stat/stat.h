/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of the stat command: choose how to count, run, and print. */
#ifndef EV5_STAT_H
#define EV5_STAT_H

#include <linux/perf_event.h>

#include "device/meter.h"
#include "recording/signals.h"
#include "tool.h"

#define MAX_TOTALS	64
#define PERF_EVENT(type, name)	((struct ev5prof_event){ EV5PROF_EVENT_PERF, PERF_TYPE_##type, PERF_COUNT_##name })

/* One figure of each run. Valid when zeroed. */
struct series {
	u64 count;
	u64 sum;
	u64 least;
	u64 most;
	/* The sum of the squared distances from the mean. */
	double scatter;
};

enum method {
	BY_METER,
	/* From what the kernel tells of a child that has ended. It needs no rights. */
	BY_ACCOUNTS,
	/* Made up from the CPU time, as the emulator would. */
	BY_RATE,
};

struct total {
	struct ev5_spec spec;
	enum method method;
	/* Its event and its modes hold for every method. */
	struct ev5_meter meter;
	double events_per_ns;
	/* Where it had a counter for only a part of a run, @events is scaled up from @counted. */
	struct series events;
	struct series counted;
	u64 wanted_ns;
	u64 counted_ns;
	/* Whether some of the target was not counted at all. */
	bool is_short;
};

struct counting {
	/* Of this, the target, the command, the CPUs and the duration are used. */
	struct ev5_recording request;
	struct ev5_spec specs[MAX_TOTALS];
	size_t spec_count;
	u64 repeats;
	/* Whether the result has standard error to itself, and whether it has standard output. */
	bool is_quiet;
	bool takes_stdout;

	/* The first is the CPU time, which is needed even if it was not asked for, and is not shown. */
	DECLARE_ARRAY(struct total) totals;
	struct series elapsed;
	struct series user;
	struct series system;
	struct ev5_strings notes;
	/* Of the first run of the command that failed. */
	int status;
	u64 failures;
	bool interrupted;
};

/* Fills the totals, or fails if a source that was named cannot be counted. */
int choose_totals(struct counting *counting);
/* What the kernel's accounts of @command have of an event. False if they lack it. */
bool read_accounts(const struct ev5_command *command, const struct ev5prof_event *event, u64 *events);
int count_runs(struct counting *counting);
void print_totals(const struct counting *counting, FILE *out, bool json);

/* For any target but a command. @online is to outlast @scope. */
int open_scope(struct ev5_scope *scope, const struct ev5_recording *request, const struct ev5_cpus *online);
/* Whether threads have begun since then, which may or may not have inherited its meters. */
bool scope_has_grown(const struct ev5_scope *scope, const struct ev5_recording *request);
void close_scope(struct ev5_scope *scope);

__printf(2, 3) void add_note(struct counting *counting, const char *format, ...);
void series_add(struct series *series, u64 figure);
double series_mean(const struct series *series);
/* The standard deviation; zero for a single run. */
double series_spread(const struct series *series);
/* With a reading that may fall short of its time by @slack_ns and still be whole. */
void total_add(struct total *total, const struct ev5_reading *reading, u64 slack_ns);

struct ratio {
	double value;
	/* NULL if there is no ratio. */
	const char *unit;
	bool is_exact;
};

struct ratio ratio_of(const struct counting *counting, const struct total *total);

static inline bool is_estimate(const struct total *total)
{
	return total->counted_ns < total->wanted_ns;
}

static inline bool was_never_counted(const struct total *total)
{
	return total->wanted_ns && !total->counted_ns;
}

static inline bool is_exact(const struct total *total)
{
	return total->method != BY_RATE && !is_estimate(total) && !total->is_short;
}

static inline bool counts_command(const struct counting *counting)
{
	return counting->request.target.kind == EV5_TARGET_COMMAND;
}

static inline bool counts_tasks(const struct counting *counting)
{
	return counts_command(counting) || counting->request.target.ids.count;
}

#endif
