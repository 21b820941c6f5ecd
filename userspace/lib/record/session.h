/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs sources, and moves their samples from the rings into a profile file. */
#ifndef EV5_SESSION_H
#define EV5_SESSION_H

#include "device/rings.h"
#include "profile/file.h"
#include "record/sideband.h"
#include "record/stacks.h"

/* What to sample, and where to put it. */
struct ev5_sampling {
	struct ev5_spec specs[EV5PROF_COUNTERS];
	size_t spec_count;
	u32 start_flags;
	/* NULL for all. */
	const struct ev5_cpus *cpus;
	struct ev5prof_config config;
	const char *output;
	/* Gets what the user should hear at once. */
	void (*say)(const char *text);
};

/* One source on one CPU. */
struct ev5_lane {
	struct ev5_run run;
	struct ev5_account account;
	u64 states;
};

struct ev5_session {
	struct ev5_sampling sampling;
	struct ev5_device device;
	struct ev5_rings rings;
	struct ev5_profile profile;
	struct ev5_writer *writer;
	struct ev5_sideband sideband;
	struct ev5_objects objects;
	struct ev5_tasks tasks;
	struct ev5_stacks stacks;
	/* A source's index in the sampling. */
	u8 index_of[EV5_SOURCE_SLOTS];
	/* For each CPU, a lane for each counter. */
	struct ev5_lane (*lanes)[EV5PROF_COUNTERS];
	/* A bit for each source that runs. */
	unsigned int running;
	u64 start_ns;
	char *modules;
	/* Of all sources, as of the last flush. */
	struct ev5_account totals;
};

/* Whether it fails or not, the session must be closed. */
int ev5_session_open(struct ev5_session *session, const struct ev5_sampling *sampling);
/* @pid is a process to follow from its exec on, or -1 for all. */
int ev5_session_follow(struct ev5_session *session, pid_t pid);
int ev5_session_start(struct ev5_session *session);
/* Returns whether a ring was filling up. */
bool ev5_session_drain(struct ev5_session *session);
int ev5_session_flush(struct ev5_session *session);
void ev5_session_stop(struct ev5_session *session);
/* Names the functions that were hit, and completes the file. */
int ev5_session_finish(struct ev5_session *session);
int ev5_session_close(struct ev5_session *session);
/* Says it at once, and in every report. */
__printf(2, 3) void ev5_session_note(struct ev5_session *session, const char *format, ...);

#endif
