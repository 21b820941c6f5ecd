/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The module as a producer: its samples, and the changes that perf or /proc tell. */
#ifndef EV5_MODULE_H
#define EV5_MODULE_H

#include <sys/types.h>

#include "producer/producer.h"

struct ev5_sampling {
	struct ev5_spec specs[EV5PROF_COUNTERS];
	size_t spec_count;
	u32 start_flags;
	/* NULL for all. */
	const struct ev5_cpus *cpus;
	struct ev5prof_config config;
	/* Count equal samples: in the module's table, unless they have to be read one by one. */
	bool aggregate;
	/* A name that is "kernel" stands for the kernel's addresses. A zoom implies @aggregate. */
	struct ev5_zooming zoom;
	bool starts_muted;
	/* Optional; gets what the user should hear at once. */
	void (*say)(const char *text);
};

enum ev5_target_kind {
	EV5_TARGET_COMMAND,
	EV5_TARGET_ALL,
	EV5_TARGET_PROCESSES,
	EV5_TARGET_THREADS,
	EV5_TARGET_CGROUP,
};

/* Whose samples are kept. */
struct ev5_target {
	enum ev5_target_kind kind;
	DECLARE_ARRAY(u32) ids;
	const char *cgroup;
	/* Of the processes' children, only those that are yet to come. */
	bool spares_children;
	/* The process of a command, which has yet to exec. */
	pid_t command;
};

/* @cpus may be NULL. */
struct ev5_words ev5_target_words(const struct ev5_target *target, const struct ev5_cpus *cpus);
/* Whether it is of processes or threads, and all that were named are gone. */
bool ev5_target_has_ended(const struct ev5_target *target);

/* Whether it fails or not, @producer must be closed. What @target points to must last until the start. */
int ev5_module_open(struct ev5_producer **producer, const struct ev5_sampling *sampling,
		    const struct ev5_target *target);

#endif
