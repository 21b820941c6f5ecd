// SPDX-License-Identifier: LGPL-2.1-or-later
#include <poll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "record/command.h"
#include "record/record.h"

#define FLUSH_NS	(500 * NS_PER_MS)
/* With many busy CPUs there is always a sample to read. This keeps us from spinning. */
#define ROUND_NS	(10 * NS_PER_MS)

enum { POLL_SIGNALS, POLL_WATCHER, POLL_DEVICE };

struct recorder {
	const struct ev5_recording *recording;
	struct ev5_session session;
	struct ev5_command command;
	DECLARE_ARRAY(struct pollfd) polled;
	int signals;
	/* The signal that ends the recording, and whether the terminal sent it to all. */
	int signal;
	bool from_terminal;
	u64 cpu_ns_before;
	u64 cpu_ns_latest;
};

static int take_signals(struct recorder *recorder, sigset_t *old_mask)
{
	sigset_t mask;

	sigemptyset(&mask);
	sigaddset(&mask, SIGINT);
	sigaddset(&mask, SIGTERM);
	sigaddset(&mask, SIGCHLD);
	/* Not under nohup. */
	if (signal(SIGHUP, SIG_IGN) != SIG_IGN) {
		signal(SIGHUP, SIG_DFL);
		sigaddset(&mask, SIGHUP);
	}
	signal(SIGCHLD, SIG_DFL);
	recorder->signals = signalfd(-1, &mask, SFD_CLOEXEC | SFD_NONBLOCK);
	/* These two are to come as errors of write(). */
	sigaddset(&mask, SIGPIPE);
	sigaddset(&mask, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &mask, old_mask);
	return recorder->signals < 0 ? ev5_fail("cannot take signals: %s", strerror(errno)) : 0;
}

static void read_signals(struct recorder *recorder)
{
	struct signalfd_siginfo info;

	while (read(recorder->signals, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo != SIGCHLD) {
			recorder->signal = (int)info.ssi_signo;
			recorder->from_terminal = info.ssi_code == SI_KERNEL;
		}
	}
	ev5_command_reap(&recorder->command);
}

/* A descriptor is kept for each mapped file. The command has its own limit already. */
static void allow_many_files(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

static int begin(struct recorder *recorder)
{
	const struct ev5_recording *recording = recorder->recording;
	struct ev5_session *session = &recorder->session;

	if (recording->argv) {
		char *line = ev5_command_line(recording->argv);

		ev5_profile_set_text(&session->profile, EV5_FACT_COMMAND, line);
		free(line);
	}
	if (session->device.info.flags & EV5PROF_INFO_MANUAL_FEED)
		return ev5_fail("the module has feed=manual, so only 'ev5prof emu replay' makes events: load it without that to record");
	if (ev5_target_attach(&recording->target, session, recorder->command.pid))
		return -1;
	recorder->cpu_ns_before = ev5_target_cpu_ns(&recording->target, recording->sampling.cpus);
	if (ev5_session_start(session))
		return -1;
	if (recording->watcher)
		return recording->watcher->begin(recording->watcher, session);
	if (ev5_writer_flush(session->writer))
		return -1;
	if (recording->argv && ev5_command_release(&recorder->command))
		return -1;
	return ev5_writer_publish(session->writer);
}

static void wait_for(struct recorder *recorder, size_t count, u64 until)
{
	u64 ns = until - ev5_min(until, ev5_now());

	if (ppoll(recorder->polled.at, count,
		  &(struct timespec){ (time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S) }, NULL) > 0 &&
	    recorder->polled.at[POLL_SIGNALS].revents)
		read_signals(recorder);
}

static void list_polled(struct recorder *recorder, const struct ev5_watcher *watcher)
{
	recorder->polled.count = 0;
	*ev5_push(&recorder->polled) = (struct pollfd){ recorder->signals, POLLIN };
	*ev5_push(&recorder->polled) = (struct pollfd){ watcher ? watcher->fd : -1, POLLIN };
	*ev5_push(&recorder->polled) = (struct pollfd){ recorder->session.device.fd, POLLIN };
	ev5_each(cpu, &recorder->session.sideband.cpus)
		*ev5_push(&recorder->polled) = (struct pollfd){ cpu->fd, POLLIN };
}

static bool should_end(const struct recorder *recorder)
{
	return recorder->signal || !recorder->session.running ||
	       (recorder->recording->argv && !recorder->command.pid);
}

/* A process's time can no longer be read once it is gone, so the latest is kept. */
static void note_cpu_time(struct recorder *recorder)
{
	const struct ev5_recording *recording = recorder->recording;

	recorder->cpu_ns_latest = ev5_max(recorder->cpu_ns_latest,
					  ev5_target_cpu_ns(&recording->target,
							    recording->sampling.cpus));
}

static int save_progress(struct recorder *recorder, u64 now)
{
	struct ev5_session *session = &recorder->session;

	if (ev5_session_flush(session))
		return -1;
	if (recorder->recording->target.ids.count)
		note_cpu_time(recorder);
	if (recorder->recording->progress)
		recorder->recording->progress(now - session->start_ns, &session->totals);
	return 0;
}

static void wait_for_work(struct recorder *recorder, u64 until, u64 not_before)
{
	const struct ev5_watcher *watcher = recorder->recording->watcher;

	until = ev5_min(until, ev5_now() + ev5_session_patience_ns(&recorder->session));
	if (watcher)
		until = ev5_min(until, watcher->due_ns);
	list_polled(recorder, watcher);
	wait_for(recorder, recorder->polled.count, until);
	if (!should_end(recorder) && ev5_now() < not_before)
		wait_for(recorder, POLL_DEVICE, ev5_min(not_before, until));
}

static int run(struct recorder *recorder)
{
	const struct ev5_recording *recording = recorder->recording;
	struct ev5_watcher *watcher = recording->watcher;
	u64 now = recorder->session.start_ns, next_flush = now + FLUSH_NS;
	u64 end = recording->duration_ns ? now + recording->duration_ns : UINT64_MAX;
	bool filling = true;
	int verdict = 0;

	while (!verdict && !should_end(recorder) && now < end) {
		wait_for_work(recorder, ev5_min(next_flush, end), filling ? 0 : now + ROUND_NS);
		now = ev5_now();
		filling = ev5_session_drain(&recorder->session);
		if (watcher)
			verdict = watcher->step(watcher, &recorder->session,
						recorder->polled.at[POLL_WATCHER].revents);
		if (verdict || now < next_flush)
			continue;
		verdict = save_progress(recorder, now) ?: ev5_target_has_ended(&recording->target);
		next_flush = now + FLUSH_NS;
	}
	return verdict < 0 ? -1 : 0;
}

/* A command that was started with a signal ignored could not be ended by it. */
static void pass_on_signal(struct recorder *recorder)
{
	struct sigaction action;
	bool ignored = !sigaction(recorder->signal, NULL, &action) && action.sa_handler == SIG_IGN;

	if (ignored || !recorder->from_terminal)
		kill(recorder->command.pid, ignored ? SIGTERM : recorder->signal);
	recorder->signal = 0;
}

/* Returns whether the command was terminated because its time was up. */
static bool ask_command_to_end(struct recorder *recorder, bool ended_in_order)
{
	if (!recorder->command.pid)
		return false;
	if (recorder->signal) {
		pass_on_signal(recorder);
		return false;
	}
	/* A failure of ours, or a stop by force, is no reason to harm it. */
	return ended_in_order && !kill(recorder->command.pid, SIGTERM);
}

/* Until it ends, or until a further signal says not to wait. */
static void await_command(struct recorder *recorder, u64 until)
{
	list_polled(recorder, NULL);
	while (!ev5_command_reap(&recorder->command) && !recorder->signal && ev5_now() < until)
		wait_for(recorder, POLL_DEVICE, ev5_min(until, ev5_now() + NS_PER_S));
}

static void store_cpu_time(struct recorder *recorder)
{
	const struct ev5_recording *recording = recorder->recording;
	u64 ns = recorder->cpu_ns_latest - ev5_min(recorder->cpu_ns_before, recorder->cpu_ns_latest);

	if (recording->target.kind == EV5_TARGET_COMMAND)
		ns = recorder->command.cpu_ns;
	/* The kernel counts a task's time neither by CPU, nor by user, pause or profile. */
	if (!recording->watcher && (recording->target.kind == EV5_TARGET_ALL ?
				    ev5_session_is_privileged(&recorder->session) :
				    !recording->sampling.cpus))
		ev5_profile_set_number(&recorder->session.profile, EV5_FACT_CPU_TIME, ns);
}

static int record(struct recorder *recorder, struct ev5_outcome *outcome)
{
	struct ev5_session *session = &recorder->session;
	struct ev5_watcher *watcher = recorder->recording->watcher;
	int err = run(recorder);
	bool in_order = !err && session->running, terminated;

	if (err && !watcher)
		session->sampling.say("the recording has stopped early; what it wrote so far is kept");
	note_cpu_time(recorder);
	ev5_session_stop(session);
	terminated = ask_command_to_end(recorder, in_order);
	/* Its CPU time comes with its end, but the profile must not wait long for that. */
	if (in_order) {
		await_command(recorder, ev5_now() + FLUSH_NS);
		store_cpu_time(recorder);
	}
	err = ev5_session_finish(session) ?: err;
	if (watcher && watcher->end)
		err = watcher->end(watcher, session) ?: err;
	await_command(recorder, UINT64_MAX);
	*outcome = (struct ev5_outcome){
		.totals = session->totals,
		.status = terminated ? 0 : recorder->command.status,
	};
	return err;
}

int ev5_record(const struct ev5_recording *recording, struct ev5_outcome *outcome)
{
	struct ev5_sampling sampling = recording->sampling;
	struct recorder recorder = { recording };
	sigset_t old_mask;
	int err = take_signals(&recorder, &old_mask);

	/* Before the device is open, so that the command never has it. */
	if (!err && recording->argv)
		err = ev5_command_spawn(&recorder.command, recording->argv, &old_mask);
	if (!err) {
		allow_many_files();
		/* The loop comes by twice a second anyway. */
		sampling.config.flags |= EV5PROF_CONFIG_LAZY;
		err = ev5_session_open(&recorder.session, &sampling) ?:
		      begin(&recorder) ?: record(&recorder, outcome);
		ev5_command_abandon(&recorder.command);
		err = ev5_session_close(&recorder.session) ?: err;
	}
	if (recorder.signals >= 0)
		close(recorder.signals);
	free(recorder.polled.at);
	return err;
}
