/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Counts every occurrence of one event, through perf. The module only samples, and has no part in this. */
#ifndef EV5_METER_H
#define EV5_METER_H

#include "sources/names.h"

/* Where events are counted. */
struct ev5_scope {
	/* These threads and all that they start; 0 is the caller. With none, whatever runs on @cpus. */
	DECLARE_ARRAY(u32) tasks;
	/* Only tasks may do without. */
	const struct ev5_cpus *cpus;
	/* Whether to count only in the cgroup of that folder. */
	bool has_cgroup;
	int cgroup_fd;
	/* Whether the tasks' next exec starts the count. */
	bool from_exec;
};

struct ev5_gauge {
	int fd;
	/* It watches the same task as the gauge before it, but on another kind of core. */
	bool is_twin;
};

/* Valid with @event set, which is one of perf's. */
struct ev5_meter {
	struct ev5prof_event event;
	/* EV5_USER_ONLY, EV5_KERNEL_ONLY or zero. */
	u32 modes;
	DECLARE_ARRAY(struct ev5_gauge) gauges;
	/* The CPUs that cannot count the event, though others can. */
	struct ev5_cpus uncovered;
};

struct ev5_reading {
	u64 events;
	/* For how long they were to be counted, and for how long they had a hardware counter. */
	u64 wanted_ns;
	u64 counted_ns;
	/* The shortest time that any one gauge was switched on. */
	u64 least_ns;
	/* Whether @counted_ns was put together from several kinds of core. */
	bool is_hybrid;
};

/* It begins switched off. A failure sets only errno, and leaves nothing to close. */
int ev5_meter_open(struct ev5_meter *meter, const struct ev5_scope *scope);
void ev5_meter_switch(const struct ev5_meter *meter, bool on);
int ev5_meter_read(const struct ev5_meter *meter, struct ev5_reading *reading);
void ev5_meter_close(struct ev5_meter *meter);

int ev5_online_cpus(struct ev5_cpus *cpus);

#endif
