/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows forks, execs and mappings as they happen, through perf's dummy event. */
#ifndef EV5_SIDEBAND_H
#define EV5_SIDEBAND_H

#include <linux/perf_event.h>

#include "producer/perf_change.h"

struct ev5_sideband_cpu {
	u32 cpu;
	int fd;
	struct perf_event_mmap_page *page;
	/* Lost changes: as far as perf's records have told of them, and all that are known. */
	u64 told_lost;
	u64 lost;
};

/* Valid when zeroed, and then follows nothing. */
struct ev5_sideband {
	/* The process that is followed from its exec on, or -1 for all. */
	pid_t pid;
	DECLARE_ARRAY(struct ev5_sideband_cpu) cpus;
	/* The changes that found no room in a ring. */
	u64 lost;
	/* Gets each change as it is read, in no order. */
	ev5_change_handler *handler;
	void *context;
	bool tells_cgroups;
	/* No mappings and no wake-ups, which add 5% to the cycles of a tiny program. */
	bool is_sparing;
};

/* Whether this process may follow all others. */
bool ev5_sideband_sees_all(void);
/* An offline CPU is no error. A failure sets only errno. */
int ev5_sideband_add_cpu(struct ev5_sideband *sideband, u32 cpu);
/* What stood in the way, after that has failed for want of permission. */
const char *ev5_sideband_refusal(const struct ev5_sideband *sideband);
void ev5_sideband_close(struct ev5_sideband *sideband);
void ev5_sideband_read(struct ev5_sideband *sideband);
/* Reopens the events that an unplug has detached. True if there were any. */
bool ev5_sideband_revive(struct ev5_sideband *sideband);

#endif
