/* SPDX-License-Identifier: GPL-2.0-only */
/* A whole recording, from its command's start to its file's end. */
#ifndef EV5_RECORD_H
#define EV5_RECORD_H

#include "producer/module.h"
#include "session/session.h"

/* What top and the collector add to a recording. Each of its calls may fail. */
struct watcher {
	/* The loop wakes when @fd is readable, and at @due_ns. */
	int fd;
	u64 due_ns;
	int (*begin)(struct watcher *watcher, struct ev5_session *session);
	/* After each wake. Returns 1 to end the recording. */
	int (*step)(struct watcher *watcher, struct ev5_session *session, bool readable);
	/* Optional; after the last sample. */
	int (*end)(struct watcher *watcher, struct ev5_session *session);
	/* As in struct ev5_watcher. */
	bool holds_back;
	/* When a signal first asked for the end, or zero. */
	u64 asked_to_end_ns;
};

struct ev5_recording {
	struct ev5_sampling sampling;
	struct ev5_target target;
	/* NULL to keep the profile in memory, which needs @sampling.aggregate. */
	const char *output;
	/* NULL if there is no command. */
	char *const *argv;
	/* Zero for no limit. */
	u64 duration_ns;
	/* Optional; called twice a second. */
	void (*progress)(u64 elapsed_ns, struct ev5_account totals);
	struct watcher *watcher;
};

struct ev5_outcome {
	struct ev5_account totals;
	/* The command's, unless the duration's end terminated it. */
	int status;
	/* Whether the command died of SIGINT. */
	bool interrupted;
};

/*
 * Ends with the command, the target or the duration, or at SIGINT, SIGTERM or
 * SIGHUP, which it leaves blocked. It never returns while the command runs.
 */
int ev5_record(const struct ev5_recording *recording, struct ev5_outcome *outcome);

/* With more descriptors, more mapped files can stay open. A command that was spawned earlier keeps its own limit. */
void allow_many_files(void);

#endif
