// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The session belongs to a thread of its own, from opening to closing. So every
 * write happens with signals blocked, and SIGPIPE or SIGXFSZ never reach the program.
 */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "api/libev5prof.h"
#include "base/text.h"
#include "producer/module.h"
#include "session/session.h"

enum phase { NEW, RUNNING, STOPPED };

struct ev5prof_recorder {
	struct ev5_sampling sampling;
	enum phase phase;
	bool starts_paused;
	pid_t owner;
	pthread_t thread;
	/* The thread posts @started, and ends when @stop_fd is written to. */
	sem_t started;
	int stop_fd;
	struct ev5_producer *producer;
	struct ev5_session *session;
	/* The thread's first failure, or empty. The caller's thread reads it after a join. */
	char failure[EV5_ERROR_BYTES];
	int cause;
	char path[];
};

struct ev5prof_recorder *ev5prof_recorder_new(const char *path)
{
	struct ev5prof_recorder *recorder;

	if (!path || !*path) {
		ev5_set_error(true, "a recorder needs the name of a file to write");
		return NULL;
	}
	recorder = ev5_try_alloc(sizeof(*recorder) + strlen(path) + 1);
	if (!recorder)
		return NULL;
	memcpy(recorder->path, path, strlen(path) + 1);
	recorder->sampling = (struct ev5_sampling){
		.specs[0].source = EV5PROF_TIME,
		.start_flags = EV5PROF_START_JITTER,
		/* So that none of the start's work is in the profile. */
		.starts_muted = true,
	};
	return recorder;
}

static bool is_inherited(const struct ev5prof_recorder *recorder)
{
	return recorder->phase == RUNNING && recorder->owner != getpid();
}

static int expect_phase(const struct ev5prof_recorder *recorder, enum phase wanted)
{
	static const char *const complaints[] = {
		[NEW] = "has not been started",
		[RUNNING] = "is already running",
		[STOPPED] = "has been stopped: make a new one",
	};

	if (is_inherited(recorder))
		return ev5_misuse("the recorder is the parent's: after fork(), make a new one");
	return recorder->phase == wanted ? 0 : ev5_misuse("the recorder %s", complaints[recorder->phase]);
}

int ev5prof_recorder_add_source(struct ev5prof_recorder *recorder, const char *source)
{
	struct ev5_sampling *sampling = &recorder->sampling;
	struct ev5_spec spec;

	if (expect_phase(recorder, NEW) || ev5_parse_spec(source, &spec))
		return -1;
	if (sampling->spec_count == EV5PROF_COUNTERS)
		return ev5_misuse("there are three counters, so a recorder has three sources at most");
	sampling->specs[sampling->spec_count++] = spec;
	return 0;
}

int ev5prof_recorder_set_stacks(struct ev5prof_recorder *recorder, enum ev5prof_stacks stacks)
{
	static const u32 flags[] = {
		[EV5PROF_STACKS_FP] = EV5_STACKS_FP,
		[EV5PROF_STACKS_DWARF] = EV5_STACKS_DWARF,
		[EV5PROF_STACKS_AUTO] = EV5_STACKS_AUTO,
	};

	if (expect_phase(recorder, NEW))
		return -1;
	if ((size_t)stacks >= COUNT_OF(flags))
		return ev5_misuse("%d is no method of finding stacks: use an EV5PROF_STACKS_* value", stacks);
	recorder->sampling.config.flags = flags[stacks];
	return 0;
}

static int begin(void *context)
{
	struct ev5prof_recorder *recorder = context;
	struct ev5_sampling sampling = recorder->sampling;
	u32 pid = recorder->owner;
	struct ev5_target self = { EV5_TARGET_PROCESSES, { &pid, 1, 1 }, .spares_children = true };
	char *command;

	sampling.spec_count = sampling.spec_count ?: 1;
	if (ev5_module_open(&recorder->producer, &sampling, &self) ||
	    ev5_session_open(&recorder->session, recorder->producer, recorder->path, NULL))
		return -1;
	command = ev5_command_line((char *[]){ program_invocation_name, NULL });
	ev5_profile_set_text(ev5_session_profile(recorder->session), EV5_FACT_COMMAND, command);
	free(command);
	return ev5_session_start(recorder->session) ?: ev5_session_publish(recorder->session) ?:
	       ev5_session_mute(recorder->session, recorder->starts_paused);
}

static int is_asked_to_stop(struct ev5_watcher *watcher, unsigned int readable)
{
	return !!readable;
}

static void keep_failure(struct ev5prof_recorder *recorder, int err)
{
	if (!err || *recorder->failure)
		return;
	recorder->cause = errno;
	snprintf(recorder->failure, sizeof(recorder->failure), "%s", ev5_error());
}

static int record(void *context)
{
	struct ev5prof_recorder *recorder = context;
	struct ev5_watcher stopper = { { recorder->stop_fd, -1 }, UINT64_MAX, is_asked_to_stop };

	keep_failure(recorder, ev5_session_run(recorder->session, &stopper));
	return ev5_session_stop(recorder->session) ?: ev5_session_finish(recorder->session);
}

static void *work(void *argument)
{
	struct ev5prof_recorder *recorder = argument;

	pthread_setname_np(pthread_self(), "ev5prof");
	keep_failure(recorder, ev5_attempt(begin, recorder));
	recorder->phase = *recorder->failure ? NEW : RUNNING;
	sem_post(&recorder->started);
	if (!*recorder->failure) {
		keep_failure(recorder, ev5_attempt(record, recorder));
		/* Even after an early end, the session must stay for pauses. */
		eventfd_read(recorder->stop_fd, &(eventfd_t){ 0 });
	}
	keep_failure(recorder, ev5_session_close(recorder->session));
	ev5_producer_close(recorder->producer);
	recorder->session = NULL;
	recorder->producer = NULL;
	return NULL;
}

static int spawn(struct ev5prof_recorder *recorder)
{
	sigset_t all, old;
	int cause;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	cause = pthread_create(&recorder->thread, NULL, work, recorder);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	errno = cause;
	return cause ? ev5_fail("cannot create the recorder's thread: %s", strerror(cause)) : 0;
}

/* Makes the thread's failure the caller's. */
static int join(struct ev5prof_recorder *recorder)
{
	pthread_join(recorder->thread, NULL);
	close(recorder->stop_fd);
	sem_destroy(&recorder->started);
	if (!*recorder->failure)
		return 0;
	ev5_set_error(false, "%s", recorder->failure);
	*recorder->failure = '\0';
	errno = recorder->cause;
	return -1;
}

int ev5prof_recorder_start(struct ev5prof_recorder *recorder)
{
	if (expect_phase(recorder, NEW))
		return -1;
	recorder->owner = getpid();
	recorder->stop_fd = eventfd(0, EFD_CLOEXEC);
	if (recorder->stop_fd < 0)
		return ev5_fail("cannot create an eventfd: %s", strerror(errno));
	sem_init(&recorder->started, 0, 0);
	if (spawn(recorder)) {
		close(recorder->stop_fd);
		return -1;
	}
	while (sem_wait(&recorder->started))
		;
	return recorder->phase == RUNNING ? 0 : join(recorder);
}

static int set_paused(struct ev5prof_recorder *recorder, bool paused)
{
	if (recorder->phase != NEW)
		return expect_phase(recorder, RUNNING) ?: ev5_session_mute(recorder->session, paused);
	recorder->starts_paused = paused;
	return 0;
}

int ev5prof_recorder_pause(struct ev5prof_recorder *recorder)
{
	return set_paused(recorder, true);
}

int ev5prof_recorder_resume(struct ev5prof_recorder *recorder)
{
	return set_paused(recorder, false);
}

int ev5prof_recorder_stop(struct ev5prof_recorder *recorder)
{
	if (expect_phase(recorder, RUNNING))
		return -1;
	/* The region ends here, and not when the thread gets to run. */
	ev5_session_mute(recorder->session, true);
	recorder->phase = STOPPED;
	eventfd_write(recorder->stop_fd, 1);
	return join(recorder);
}

void ev5prof_recorder_free(struct ev5prof_recorder *recorder)
{
	/* A fork may have caught the session halfway through a change. */
	if (!recorder || is_inherited(recorder))
		return;
	if (recorder->phase == RUNNING)
		ev5prof_recorder_stop(recorder);
	free(recorder);
}
