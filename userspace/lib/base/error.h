/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A function that fails returns -1 or NULL, having left one line that says what happened.
 * errno keeps the system's reason, where there is one.
 */
#ifndef EV5_ERROR_H
#define EV5_ERROR_H

#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model/portable.h"

#ifndef __printf
#define __printf(format_at, args_at) __attribute__((__format__(printf, format_at, args_at)))
#endif

#define EV5_ERROR_BYTES	1024

/*
 * The errors and notes whose way out depends on the program that has the library: an option
 * in the tool, and a function or nothing in another. The tool words them in tool/wording.c.
 */
enum ev5_cause {
	/* The library's words need no more. */
	EV5_SELF_EVIDENT,
	EV5_BAD_OUTPUT,
	EV5_NO_INPUT,
	EV5_NO_SERIES,
	EV5_TIMED_STREAM,
	EV5_TOO_MANY_SOURCES,
	/* What is wanted is held by a persistent start, or by a client. */
	EV5_HELD_BY_START,
	EV5_HELD_BY_CLIENT,
	EV5_STOP_REFUSED,
	EV5_REGISTER_HELD,
	EV5_IMPRECISE,
	EV5_NEEDLESS_TABLE,
	EV5_ZOOM_OUTSIDE_KERNEL,
	EV5_ZOOM_IN_TRACE,
	EV5_ZOOM_MISSED,
	EV5_ZOOM_UNDIVIDED,
	EV5_WIDE_BUCKET,
	EV5_BUCKETS_SPAN_CODE,
	EV5_UNMARKED_PCS,
	EV5_SHORT_TRACE,
	EV5_RING_FULL,
	EV5_COARSE_TIME,
	EV5_NO_BINARY,
	EV5_UNPROVEN_BINARY,
	EV5_NO_STACKS,
	EV5_NO_CGROUPS,
	EV5_NO_WAITS,
	EV5_MOSTLY_WAITED,
	EV5_IDLE_THREADS,
	EV5_NO_TIMES,
	EV5_TOO_MANY_SLICES,
	EV5_WALL_AND_CPU,
	EV5_NO_VALUES,
	EV5_SOME_WITHOUT_VALUES,
	EV5_BASIS_IN_DOUBT,
	EV5_NO_FOLDER,
	EV5_GMON_LIBRARIES_ONLY,
	EV5_GMON_WITHOUT_CODE,
	EV5_GMON_CHOICE,
	EV5_GMON_SEVERAL,
	EV5_SILENT_PYTHON,
	EV5_SILENT_NODE,
	EV5_SILENT_JVM,
	EV5_NO_SYSROOT,
	EV5_CAUSES
};

/* What a program may do for the library, which itself knows no options or terminals. All are optional. */
struct ev5_front {
	/* Adds to @text, in place. @subject is a name that the way out needs, or empty. */
	void (*word)(enum ev5_cause cause, const char *subject, char *text, size_t size);
	/* Gets a NULL @doing when the work has ended, and a @total of zero if that is not known. */
	void (*progress)(const char *doing, u64 done, u64 total);
	/* In columns; SIZE_MAX for no limit. */
	size_t (*width)(FILE *out);
	bool (*has_colour)(FILE *out);
	/* Must not return. */
	void (*out_of_memory)(void);
};

extern struct ev5_front ev5_front;

__printf(2, 3) void ev5_set_error(bool misuse, const char *format, ...);
void ev5_set_cause(enum ev5_cause cause, const char *subject);
const char *ev5_error(void);
bool ev5_error_is_misuse(void);

#define ev5_fail(...)		(ev5_set_error(false, __VA_ARGS__), -1)
#define ev5_fail_as(cause, ...)	(ev5_set_error(false, __VA_ARGS__), ev5_blame(cause, ""))
/* Like those two, where the caller's request was malformed. */
#define ev5_misuse(...)		(ev5_set_error(true, __VA_ARGS__), -1)
#define ev5_misuse_as(cause, ...) (ev5_set_error(true, __VA_ARGS__), ev5_blame(cause, ""))
/* Gives the current error its cause. */
#define ev5_blame(cause, subject) (ev5_set_cause(cause, subject), -1)

/* Cheap enough to call for every item of long work. */
static inline void ev5_progress(const char *doing, u64 done, u64 total)
{
	if (ev5_front.progress)
		ev5_front.progress(doing, done, total);
}

/* Due before anything is printed. */
static inline void ev5_progress_end(void)
{
	ev5_progress(NULL, 0, 0);
}

#endif
