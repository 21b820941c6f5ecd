/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Notices the processes that escape from a task's perf events. The kernel removes those at the exec
 * of a set-id or unreadable program, and tells of that as of an exit. To the task's own events that
 * exit comes before the program's first mapping; and those of CPUs see the process live on after it.
 */
#ifndef EV5_ESCAPES_H
#define EV5_ESCAPES_H

#include "base/map.h"
#include "base/quantity.h"
#include "producer/sideband.h"

/* Valid when zeroed, and then watches nothing. */
struct ev5_escapes {
	u64 count;
	/* The program of the first of them. */
	struct ev5_words name;
	/* Whether there may have been more, unseen. */
	bool is_unsure;

	/* One for all CPUs, or else one for each task. */
	DECLARE_ARRAY(struct ev5_sideband) sidebands;
	bool sees_all;
	/* Those that are not yet known to be in order of time. */
	DECLARE_ARRAY(struct ev5_change) changes;
	/* From each thread that is followed to its stage, and to the name of its last exec among @names. */
	struct ev5_map tasks;
	struct ev5_strings names;
};

/* Follows these threads, and all that they start. @escapes must not move afterwards. */
void ev5_escapes_watch(struct ev5_escapes *escapes, const u32 *tasks, size_t count, const struct ev5_cpus *online);
/* Empties the rings, which is due some ten times a second. */
void ev5_escapes_update(struct ev5_escapes *escapes);
/* Completes the findings. */
void ev5_escapes_finish(struct ev5_escapes *escapes);
void ev5_escapes_close(struct ev5_escapes *escapes);

#endif
