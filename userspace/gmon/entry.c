// SPDX-License-Identifier: LGPL-2.1-or-later
/* The functions that programs call. */
#include <pthread.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "guard.h"
#include "profil.h"
#include "session.h"

#define EXPORTED	__attribute__((visibility("default")))

/* Runs @work under the guard, and turns its result into that of a C library function. */
#define GUARDED(work) ({		\
	struct guard guard;		\
					\
	guard_enter(&guard);		\
	guard_leave(&guard, work);	\
})

/* Only the holder of the guard may store here. */
static struct guard fork_guard;

static void before_fork(void)
{
	struct guard guard;

	guard_enter(&guard);
	fork_guard = guard;
}

static void after_fork(void)
{
	struct guard guard = fork_guard;

	guard_leave(&guard, 0);
}

static void in_child(void)
{
	session_restart_in_child();
	profil_restart_in_child();
	after_fork();
}

static void add_fork_handlers(void)
{
	pthread_atfork(before_fork, after_fork, in_child);
}

static void stop_at_exit(void)
{
	int saved = errno;

	GUARDED(session_stop(NULL, false));
	errno = saved;
}

static void add_exit_handler(void)
{
	atexit(stop_at_exit);
}

/* Not in a constructor: -pg starts the profile before this library's would run. */
static void prepare(bool stops_at_exit)
{
	static pthread_once_t fork_once = PTHREAD_ONCE_INIT, exit_once = PTHREAD_ONCE_INIT;
	int saved = errno;

	pthread_once(&fork_once, add_fork_handlers);
	if (stops_at_exit)
		pthread_once(&exit_once, add_exit_handler);
	errno = saved;
}

EXPORTED int ev5prof_gmon_start(const struct ev5prof_gmon_options *options)
{
	static const struct ev5prof_gmon_options usual;

	prepare(true);
	return GUARDED(session_start(options ?: &usual, NULL));
}

static int flush(struct ev5prof_gmon_result *result)
{
	bool has_profil = profil_flush(result);
	int err = session_flush(result);

	return has_profil ? 0 : err;
}

EXPORTED int ev5prof_gmon_flush(struct ev5prof_gmon_result *result)
{
	return GUARDED(flush(result));
}

EXPORTED int ev5prof_gmon_stop(struct ev5prof_gmon_result *result)
{
	return GUARDED(session_stop(result, true));
}

EXPORTED int ev5prof_gmon_pause(void)
{
	return GUARDED(session_switch(false));
}

EXPORTED int ev5prof_gmon_resume(void)
{
	return GUARDED(session_switch(true));
}

EXPORTED void moncontrol(int mode)
{
	int saved = errno;

	GUARDED(session_switch(mode));
	errno = saved;
}

/* Weak, since a program that links the archive may use so common a name for its own ends. */
EXPORTED __attribute__((weak))
int (monitor)(uintptr_t lowpc, uintptr_t highpc, unsigned short *buffer, size_t bufsize, size_t nfunc)
{
	struct ev5prof_gmon_range range = { lowpc, highpc };
	struct ev5prof_gmon_options options = { 0, ev5_min(nfunc, EV5PROF_GMON_MAX_ARCS), &range, 1 };
	struct bins bins = { lowpc, highpc, bufsize, highpc - lowpc, buffer };

	if (!lowpc)
		return GUARDED(session_stop(NULL, true));
	prepare(true);
	return GUARDED(session_start(&options, buffer && bufsize ? &bins : NULL));
}

/* A range that holds the entry point, as the one from -pg does, means the whole program. */
EXPORTED void __monstartup(unsigned long lowpc, unsigned long highpc)
{
	int saved = errno;
	bool is_whole = lowpc <= getauxval(AT_ENTRY) && getauxval(AT_ENTRY) < highpc;
	struct ev5prof_gmon_range range = { lowpc, highpc };
	struct ev5prof_gmon_options options = { .ranges = &range, .range_count = !is_whole };

	prepare(false);
	GUARDED(session_start(&options, NULL));
	errno = saved;
}

EXPORTED void monstartup(unsigned long lowpc, unsigned long highpc)
	__attribute__((alias("__monstartup")));

EXPORTED void _mcleanup(void)
{
	stop_at_exit();
}

static int restart_profil(unsigned short *buffer, size_t bytes, size_t offset, unsigned int scale)
{
	/* glibc declares the buffer non-null, and yet takes NULL for a stop. */
	asm("" : "+r"(buffer));
	return profil_restart(buffer, bytes, offset, scale);
}

EXPORTED int profil(unsigned short *buffer, size_t bytes, size_t offset, unsigned int scale)
{
	prepare(false);
	return GUARDED(restart_profil(buffer, bytes, offset, scale));
}
