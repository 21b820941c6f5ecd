/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Notices the processes that escape from a task's perf events. The kernel removes those at the exec
 * of a set-id or unreadable program, and tells of that as of an exit before the program's first mapping.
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

	DECLARE_ARRAY(struct ev5_sideband) sidebands;
	/* Those that are not yet known to be in order of time. */
	DECLARE_ARRAY(struct ev5_change) changes;
	/* From each thread that is followed to 1, plus the name of its exec until that has mapped something. */
	struct ev5_map tasks;
	struct ev5_strings names;
};

/* Follows these threads, and all that they start. @escapes must not move afterwards. */
void ev5_escapes_watch(struct ev5_escapes *escapes, const u32 *tasks, size_t count, const struct ev5_cpus *online);
/* Brings the findings up to date. To be called some ten times a second or more. */
void ev5_escapes_update(struct ev5_escapes *escapes);
void ev5_escapes_close(struct ev5_escapes *escapes);

#endif
