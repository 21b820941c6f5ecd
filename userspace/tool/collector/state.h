/* SPDX-License-Identifier: GPL-2.0-only */
/* What the collector's own files share. */
#ifndef EV5_COLLECTOR_STATE_H
#define EV5_COLLECTOR_STATE_H

#include "collector/collector.h"

/* In memory that the children share. */
struct ev5_history {
	u64 files;
	u64 failures;
	char last_error[1024];
};

struct ev5_collector {
	struct watcher watcher;
	const struct ev5_collecting *collecting;
	struct ev5_control control;
	struct ev5_history *history;
	pid_t pid;
	size_t children;
	u64 began_ns;
	/* Samples that have gone into earlier profiles, or were thrown away by a reset. */
	u64 handed_over;
	u64 discarded;
	/* Whether the last stop asked for no save, and where the last save went, if there was one. */
	bool discards;
	const char *saved_to;
	/* The caller that waits for the end, or -1; and what it is told. */
	int stopper;
	char *last_words;
};

/*
 * Saving is a child's work, so that collection goes on and the memory for naming goes
 * back. These return once the samples are written, and the profile may then be renewed.
 */
int ev5_save_for_caller(struct ev5_collector *collector, struct ev5_session *session, int connection,
			int file, const char *name);
/* To @path, or with NULL as the next of the series. */
int ev5_save_to_file(struct ev5_collector *collector, struct ev5_session *session, const char *path);
/* Says the current error, and keeps it for the status. */
void ev5_collector_complain(struct ev5_collector *collector);
/* As JSON; to be freed. */
char *ev5_collector_status(const struct ev5_collector *collector, struct ev5_session *session);

#endif
