// SPDX-License-Identifier: GPL-2.0-only
#include <sys/resource.h>
#include <unistd.h>

#include "base/draft.h"
#include "base/text.h"
#include "producer/procfs.h"
#include "recording/recording.h"
#include "recording/signals.h"

/* How long a wait for the command lasts before we look again. */
#define PATIENCE_NS	(500 * NS_PER_MS)

enum { WATCH_SIGNALS, WATCH_OWN };

struct recorder {
	struct ev5_watcher loop;
	const struct ev5_recording *recording;
	struct ev5_producer *producer;
	struct ev5_session *session;
	u64 end_ns;
	struct ev5_command command;
	struct ev5_signals signals;
	/* Whether the recording ended before the command did, and whether we then ended that. */
	bool cut_short;
	bool terminated;
	u64 cpu_ns_before;
	u64 cpu_ns_latest;
};

void allow_many_files(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

static u64 process_cpu_ns(u32 pid)
{
	return ev5_proc_task_ns(pid, true);
}

/* The CPU time that the kernel has counted for the target so far, or zero. Not for a command. */
static u64 target_cpu_ns(const struct recorder *recorder)
{
	const struct ev5_target *target = &recorder->recording->target;
	u64 sum = 0;

	if (target->kind == EV5_TARGET_ALL)
		return ev5_proc_busy_ns(recorder->recording->sampling.cpus);
	if (target->cgroup)
		return ev5_cgroup_ns(target->cgroup);
	/* A child's time goes to its parent when that waits for it, so none is counted twice. */
	if (target->kind == EV5_TARGET_PROCESSES)
		return ev5_session_sum_processes(recorder->session, process_cpu_ns);
	ev5_each(id, &target->ids)
		sum += ev5_proc_task_ns(*id, false);
	return sum;
}

static int open_session(struct recorder *recorder)
{
	const struct ev5_recording *recording = recorder->recording;
	struct ev5_target target = recording->target;

	target.command = recorder->command.pid;
	if (ev5_module_open(&recorder->producer, &recording->sampling, &target))
		return -1;
	if (recorder->producer->is_fed)
		return ev5_fail("the module has feed=manual, so only 'ev5prof emu replay' makes events: load it without that to record");
	return ev5_session_open(&recorder->session, recorder->producer, recording->output, NULL);
}

static int begin(struct recorder *recorder)
{
	const struct ev5_recording *recording = recorder->recording;
	struct ev5_session *session = recorder->session;

	if (recording->argv) {
		char *line = ev5_command_line(recording->argv);

		ev5_profile_set_text(ev5_session_profile(session), EV5_FACT_COMMAND, line);
		free(line);
	}
	if (ev5_session_start(session))
		return -1;
	recorder->cpu_ns_before = target_cpu_ns(recorder);
	recorder->end_ns = recording->duration_ns ? recorder->producer->start_ns + recording->duration_ns : UINT64_MAX;
	if (recording->watcher)
		return recording->watcher->begin(recording->watcher, session);
	if (ev5_session_write_rows(session) || (recording->argv && ev5_command_release(&recorder->command)))
		return -1;
	return ev5_session_publish(session);
}

static void plan_wait(struct recorder *recorder)
{
	const struct watcher *watcher = recorder->recording->watcher;

	recorder->loop.fds[WATCH_SIGNALS] = recorder->signals.fd;
	recorder->loop.fds[WATCH_OWN] = watcher ? watcher->fd : -1;
	recorder->loop.holds_back = watcher && watcher->holds_back;
	recorder->loop.due_ns = ev5_min(recorder->loop.holds_back ? UINT64_MAX : recorder->end_ns, watcher ? watcher->due_ns : UINT64_MAX);
}

static int step(struct ev5_watcher *loop, unsigned int readable)
{
	struct recorder *recorder = (struct recorder *)loop;
	struct watcher *watcher = recorder->recording->watcher;
	int verdict;

	if (readable & 1U << WATCH_SIGNALS)
		ev5_signals_serve(&recorder->signals, &recorder->command);
	ev5_signals_lend_terminal(&recorder->signals, &recorder->command);
	if (watcher && recorder->signals.asked_to_end)
		watcher->asked_to_end_ns = watcher->asked_to_end_ns ?: ev5_now();
	verdict = watcher ? watcher->step(watcher, recorder->session, readable & 1U << WATCH_OWN) : 0;
	plan_wait(recorder);
	return verdict ?: recorder->signals.asked_to_end || (recorder->recording->argv && !recorder->command.pid) ||
			  ev5_now() >= recorder->end_ns;
}

/* A process's time can no longer be read once it is gone, so the latest is kept. */
static void note_cpu_time(struct recorder *recorder)
{
	recorder->cpu_ns_latest = ev5_max(recorder->cpu_ns_latest, target_cpu_ns(recorder));
}

static int after_flush(struct ev5_watcher *loop)
{
	struct recorder *recorder = (struct recorder *)loop;
	const struct ev5_recording *recording = recorder->recording;

	if (recording->target.ids.count)
		note_cpu_time(recorder);
	if (recording->progress)
		recording->progress(ev5_now() - recorder->producer->start_ns, ev5_session_account(recorder->session, 0));
	return ev5_target_has_ended(&recording->target);
}

static void terminate_command(struct recorder *recorder)
{
	recorder->terminated = !kill(recorder->command.pid, SIGTERM);
	if (!recorder->terminated)
		return;
	if (ev5_now() >= recorder->end_ns)
		ev5_producer_note(recorder->producer, "-d ended the command after %s, with SIGTERM",
				  ev5_duration_words(recorder->recording->duration_ns).text);
	else
		ev5_producer_note(recorder->producer, "the target ended first, so the command was ended with SIGTERM");
}

/* NULL if the command, which has ended, has left nothing running. To be freed. */
static char *orphans_words(struct ev5_command *command)
{
	struct ev5_orphans orphans = ev5_command_orphans(command);

	if (!orphans.count)
		return NULL;
	return ev5_format("the command has left %s (process %d)%s running, which the recording no longer follows; record a daemon with -p, or keep it in the foreground",
			  orphans.name, orphans.first,
			  orphans.count > 1 ? ev5_words(" and %zu more", orphans.count - 1).text : "");
}

/* A command that has the terminal to itself gets a Ctrl-C that we do not see. */
static bool was_cut_short(const struct recorder *recorder)
{
	return recorder->command.pid || recorder->signals.asked_to_end ||
	       recorder->command.killed_by == SIGINT;
}

static void store_ending(struct recorder *recorder)
{
	struct ev5_profile *profile = ev5_session_profile(recorder->session);
	bool early = recorder->cut_short;
	char *orphans = early ? NULL : orphans_words(&recorder->command);

	if (orphans)
		ev5_producer_note(recorder->producer, "%s", orphans);
	if (recorder->recording->target.kind == EV5_TARGET_COMMAND) {
		ev5_profile_set_number(profile, EV5_FACT_ENDING,
				       early ? EV5_ENDED_EARLY :
				       orphans ? EV5_ENDED_LEAVING_CHILDREN : EV5_ENDED_ITSELF);
		if (!early)
			ev5_profile_set_number(profile, EV5_FACT_EXIT_STATUS,
					       recorder->command.status);
	}
	free(orphans);
}

static void store_cpu_time(struct recorder *recorder)
{
	const struct ev5_recording *recording = recorder->recording;
	struct ev5_profile *profile = ev5_session_profile(recorder->session);
	u64 ns = recorder->cpu_ns_latest - ev5_min(recorder->cpu_ns_before, recorder->cpu_ns_latest);

	if (recording->target.kind == EV5_TARGET_COMMAND)
		ns = recorder->command.cpu_ns;
	/* The kernel counts a task's time neither by CPU, nor by user, pause or profile. */
	if (!recording->watcher && (recording->target.kind == EV5_TARGET_ALL ?
				    !(ev5_profile_fact(profile, EV5_FACT_MODULE_FLAGS)->number & EV5PROF_INFO_UNPRIVILEGED) :
				    !recording->sampling.cpus))
		ev5_profile_set_number(profile, EV5_FACT_CPU_TIME, ns);
}

static int stop(struct recorder *recorder, bool failed)
{
	bool in_order = !failed && recorder->producer->running;
	int err;

	recorder->cut_short = recorder->recording->argv && (!in_order || was_cut_short(recorder));
	note_cpu_time(recorder);
	err = ev5_session_stop(recorder->session);
	/* A failure of ours, or a stop by force, is no reason to harm the command. */
	if (in_order && recorder->command.pid && !recorder->signals.asked_to_end)
		terminate_command(recorder);
	if (recorder->recording->argv)
		store_ending(recorder);
	if (in_order) {
		/* Its CPU time comes with its end, but the profile must not wait long for that. */
		ev5_signals_await(&recorder->signals, &recorder->command, ev5_now() + PATIENCE_NS);
		store_cpu_time(recorder);
	}
	return err;
}

static int record(struct recorder *recorder)
{
	struct watcher *watcher = recorder->recording->watcher;
	int err;

	plan_wait(recorder);
	err = ev5_session_run(recorder->session, &recorder->loop);
	if (err && !watcher)
		recorder->recording->sampling.say("the recording has stopped early; what it wrote so far is kept");
	err = stop(recorder, err) ?: ev5_session_finish(recorder->session) ?: err;
	return (watcher && watcher->end ? watcher->end(watcher, recorder->session) : 0) ?: err;
}

/* As a shell would, however long it takes. Each further signal is passed on. */
static void outlast_command(struct recorder *recorder)
{
	void (*say)(const char *text) = recorder->recording->sampling.say;
	char *orphans;

	if (!ev5_signals_await(&recorder->signals, &recorder->command, ev5_now() + PATIENCE_NS)) {
		say(ev5_words("the recording is over; waiting for the command (process %d) to end",
			      recorder->command.pid).text);
		ev5_signals_await(&recorder->signals, &recorder->command, UINT64_MAX);
	}
	orphans = recorder->cut_short ? orphans_words(&recorder->command) : NULL;
	if (orphans)
		say(orphans);
	free(orphans);
}

/* The command's output must not land in the profile. */
static int spawn_command(struct recorder *recorder)
{
	const char *output = recorder->recording->output;
	bool is_taken = output && ev5_path_is_descriptor(output, STDOUT_FILENO);

	return ev5_command_spawn(&recorder->command, recorder->recording->argv,
				 &recorder->signals.inheritance, is_taken ? STDERR_FILENO : STDOUT_FILENO);
}

int ev5_record(const struct ev5_recording *recording, struct ev5_outcome *outcome)
{
	struct recorder recorder = { { .step = step, .flushed = after_flush }, recording };
	int err = ev5_signals_take(&recorder.signals, recording->argv);

	/* Before the device is open, so that the command never has it. */
	if (!err && recording->argv)
		err = spawn_command(&recorder);
	if (!err) {
		allow_many_files();
		err = open_session(&recorder) ?: begin(&recorder) ?: record(&recorder);
		if (!err)
			outcome->totals = ev5_session_account(recorder.session, 0);
		ev5_command_abandon(&recorder.command);
		err = ev5_session_close(recorder.session) ?: err;
		ev5_producer_close(recorder.producer);
		outlast_command(&recorder);
	}
	outcome->status = recorder.terminated ? 0 : recorder.command.status;
	outcome->interrupted = !recorder.terminated && recorder.command.killed_by == SIGINT;
	ev5_command_free(&recorder.command);
	ev5_signals_close(&recorder.signals);
	return err;
}
