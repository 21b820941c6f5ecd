// SPDX-License-Identifier: GPL-2.0-only
/* Counts from the start of each run to its end, and finds out what was missed. */
#include <math.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "producer/escapes.h"
#include "producer/procfs.h"
#include "stat/stat.h"

#define ROUND_NS	(50 * NS_PER_MS)
#define PATIENCE_NS	(500 * NS_PER_MS)
#define MAX_ATTACHMENTS	3
/* Times that the kernel keeps apart may differ by one part in this many, though nothing was missed. */
#define SLACK_PARTS	200

struct run {
	struct counting *counting;
	struct ev5_signals *signals;
	struct ev5_command command;
	struct ev5_cpus online;
	struct ev5_scope scope;
	struct ev5_escapes escapes;
	u64 elapsed_ns;
	/* Whether we ended the command. */
	bool terminated;
};

static void mark_short(struct counting *counting, enum method method)
{
	ev5_each(total, &counting->totals)
		total->is_short |= total->method == method;
}

static int open_meters(struct run *run)
{
	ev5_each(total, &run->counting->totals) {
		if (total->method != BY_METER || !ev5_meter_open(&total->meter, &run->scope))
			continue;
		if (errno == EACCES || errno == EPERM)
			return ev5_fail("no permission to count the target: it is another user's, or has more rights; run as root");
		if (errno == ENOENT && run->scope.has_cgroup)
			return ev5_fail("the cgroup %s lacks the perf_event controller: in version 2 it comes once any other is enabled, as by 'echo +pids >/sys/fs/cgroup/cgroup.subtree_control'",
					run->counting->request.target.cgroup);
		if (errno == EMFILE)
			return ev5_fail("counting takes a descriptor for each source and each thread or CPU, and there are too few: raise 'ulimit -n', or name fewer sources");
		return ev5_fail("cannot count %s of the target: %s", ev5_spec_name(&total->spec).text, strerror(errno));
	}
	return 0;
}

static void detach(struct run *run)
{
	ev5_each(total, &run->counting->totals)
		ev5_meter_close(&total->meter);
	close_scope(&run->scope);
}

/* A thread that began meanwhile may have inherited meters, and would count twice with its own. So all are made anew. */
static int attach_to_running(struct run *run)
{
	const struct ev5_recording *request = &run->counting->request;

	for (int attempt = 0; attempt < MAX_ATTACHMENTS; attempt++) {
		detach(run);
		if (open_scope(&run->scope, request, &run->online) || open_meters(run))
			return -1;
		if (!scope_has_grown(&run->scope, request))
			return 0;
	}
	mark_short(run->counting, BY_METER);
	add_note(run->counting, "the target kept starting threads while the count was set up, and some may be missing; count its cgroup instead");
	return 0;
}

static int attach(struct run *run)
{
	struct counting *counting = run->counting;
	struct ev5_scope *scope = &run->scope;

	if (counts_command(counting)) {
		*scope = (struct ev5_scope){ .cpus = counting->request.sampling.cpus, .from_exec = true };
		*ev5_push(&scope->tasks) = run->command.pid;
	}
	if (ev5_online_cpus(&run->online) || (counts_command(counting) ? open_meters : attach_to_running)(run))
		return -1;
	if (scope->tasks.count && counting->totals.at[0].method == BY_METER)
		ev5_escapes_watch(&run->escapes, scope->tasks.at, scope->tasks.count, &run->online);
	return 0;
}

static void switch_meters(const struct run *run, bool on)
{
	ev5_each(total, &run->counting->totals)
		ev5_meter_switch(&total->meter, on);
}

/* A command that is counted gets our signals, and decides for itself whether to end. */
static bool is_over(const struct run *run)
{
	const struct ev5_recording *request = &run->counting->request;

	if ((request->argv && !run->command.pid) || (run->signals->asked_to_end && !counts_command(run->counting)))
		return true;
	return ev5_target_has_ended(&request->target);
}

static void await_end(struct run *run, u64 end_ns)
{
	for (u64 now; !is_over(run) && (now = ev5_now()) < end_ns;) {
		struct timespec round = { .tv_nsec = (long)ev5_min(ROUND_NS, end_ns - now) };

		if (!ppoll(&(struct pollfd){ run->signals->fd, POLLIN }, 1, &round, NULL))
			ev5_escapes_update(&run->escapes);
		ev5_signals_serve(run->signals, &run->command);
		ev5_signals_lend_terminal(run->signals, &run->command);
	}
}

static int count(struct run *run)
{
	const struct ev5_recording *request = &run->counting->request;
	u64 start_ns;

	if (!run->scope.from_exec)
		switch_meters(run, true);
	start_ns = ev5_now();
	if (request->argv && ev5_command_release(&run->command))
		return -1;
	await_end(run, request->duration_ns ? start_ns + request->duration_ns : UINT64_MAX);
	run->elapsed_ns = ev5_now() - start_ns;
	switch_meters(run, false);
	ev5_escapes_finish(&run->escapes);
	return 0;
}

/* As a shell would, however long it takes. */
static void end_command(struct run *run)
{
	struct ev5_command *command = &run->command;

	run->terminated = command->pid && !run->signals->asked_to_end && !kill(command->pid, SIGTERM);
	if (run->terminated)
		add_note(run->counting, "the count ended first, so the command was ended with SIGTERM");
	if (ev5_signals_await(run->signals, command, ev5_now() + PATIENCE_NS))
		return;
	if (!run->counting->is_quiet)
		say(ev5_words("the count is over; waiting for the command (process %d) to end", command->pid).text);
	ev5_signals_await(run->signals, command, UINT64_MAX);
}

static void note_lost_tasks(struct run *run)
{
	struct counting *counting = run->counting;
	const struct ev5_escapes *escapes = &run->escapes;

	if (escapes->count) {
		mark_short(counting, BY_METER);
		add_note(counting, "the kernel ends a count at the exec of a set-id or unreadable program, so %s%s went uncounted, with all that it started; root can count it with --cgroup or -a",
			 escapes->name.text, escapes->count > 1 ? ev5_words(" and %llu more", escapes->count - 1).text : "");
	}
	if (escapes->is_unsure)
		add_note(counting, "not every exec could be watched, for want of room in perf's buffers; a set-id program would be missing unnoticed");
	if (counts_command(counting) && ev5_command_orphans(&run->command).count) {
		mark_short(counting, BY_ACCOUNTS);
		add_note(counting, "the command has left processes running; they were counted until it ended, but are in neither the user nor the system time");
	}
}

/* An unplug ends a CPU's meters for good, and their time stops. A cgroup's stops whenever it does not run. */
static void note_lost_cpus(struct run *run, const struct ev5_reading *clock)
{
	struct ev5_cpus online;

	if (run->scope.tasks.count || ev5_online_cpus(&online))
		return;
	if ((run->counting->request.sampling.cpus || !memcmp(&online, &run->online, sizeof(online))) &&
	    (run->scope.has_cgroup || clock->least_ns >= run->elapsed_ns - run->elapsed_ns / SLACK_PARTS))
		return;
	mark_short(run->counting, BY_METER);
	add_note(run->counting, "a CPU went offline or came online, and was not counted from then on");
}

static int read_total(struct run *run, struct total *total, const struct ev5_reading *clock)
{
	struct ev5_words uncovered = ev5_cpus_words(&total->meter.uncovered);
	/* A task's meter for one CPU is on while the task runs elsewhere too, so the clock tells what was wanted. */
	bool is_bound = run->scope.tasks.count && run->scope.cpus;
	struct ev5_reading reading = {};

	if (total->method == BY_METER && ev5_meter_read(&total->meter, &reading))
		return -1;
	if (total->method == BY_ACCOUNTS)
		read_accounts(&run->command, &total->meter.event, &reading.events);
	if (total->method == BY_RATE)
		reading.events = llround(total->events_per_ns * (double)clock->events);
	if (is_bound)
		reading.wanted_ns = total->meter.event.type == PERF_TYPE_SOFTWARE || total->method != BY_METER ?
				    reading.counted_ns : clock->counted_ns;
	total_add(total, &reading, is_bound || reading.is_hybrid ? reading.wanted_ns / SLACK_PARTS : 0);
	total->is_short |= *uncovered.text || (total->method == BY_RATE && run->counting->totals.at[0].is_short);
	if (*uncovered.text)
		add_note(run->counting, "%s: CPU %s was not covered, since it cannot count the event",
			 ev5_spec_name(&total->spec).text, uncovered.text);
	return 0;
}

static int take_figures(struct run *run)
{
	struct counting *counting = run->counting;
	struct ev5_reading clock;

	if (ev5_meter_read(&counting->totals.at[0].meter, &clock))
		return -1;
	if (counting->totals.at[0].method == BY_ACCOUNTS)
		clock.events = run->command.cpu_ns;
	note_lost_tasks(run);
	note_lost_cpus(run, &clock);
	ev5_each(total, &counting->totals)
		if (read_total(run, total, &clock))
			return -1;
	series_add(&counting->elapsed, run->elapsed_ns);
	series_add(&counting->user, run->command.user_ns);
	series_add(&counting->system, run->command.cpu_ns - run->command.user_ns);
	return 0;
}

/* A run that a signal has cut short would spoil the mean of the whole ones. */
static int conclude(struct run *run)
{
	struct counting *counting = run->counting;

	end_command(run);
	counting->interrupted = !run->terminated && run->command.killed_by == SIGINT;
	if (!run->terminated)
		counting->status = counting->status ?: run->command.status;
	if (counting->elapsed.count && (counting->interrupted || run->signals->asked_to_end))
		return 0;
	counting->failures += !run->terminated && run->command.status;
	return take_figures(run);
}

/* Each run of the command is to inherit the limit of files that we were given. */
static int count_run(struct counting *counting, struct ev5_signals *signals)
{
	struct run run = { counting, signals };
	struct rlimit files;
	int err = 0;

	getrlimit(RLIMIT_NOFILE, &files);
	if (counting->request.argv)
		err = ev5_command_spawn(&run.command, counting->request.argv, &signals->inheritance,
					counting->takes_stdout ? STDERR_FILENO : STDOUT_FILENO);
	allow_many_files();
	err = err ?: attach(&run) ?: count(&run) ?: conclude(&run);
	ev5_command_abandon(&run.command);
	ev5_command_free(&run.command);
	ev5_escapes_close(&run.escapes);
	detach(&run);
	setrlimit(RLIMIT_NOFILE, &files);
	return err;
}

/* An error in a later run, as when the target has gone, keeps the figures of the earlier ones. */
int count_runs(struct counting *counting)
{
	struct ev5_signals signals;
	int err = ev5_signals_take(&signals, counting->request.argv);

	while (!err && counting->elapsed.count < counting->repeats && !signals.asked_to_end && !counting->interrupted)
		err = count_run(counting, &signals);
	ev5_signals_close(&signals);
	if (err && !counting->elapsed.count)
		return -1;
	if (counting->elapsed.count < counting->repeats)
		add_note(counting, "the runs ended after %llu of %llu: %s", counting->elapsed.count, counting->repeats,
			 err ? ev5_error() : "a signal came");
	if (counting->failures && counting->repeats > 1)
		add_note(counting, "the command failed in %llu of %llu runs, first with status %d",
			 counting->failures, counting->elapsed.count, counting->status);
	counting->status = counting->status ?: err ? EXIT_FAILURE : 0;
	return 0;
}
