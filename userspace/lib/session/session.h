/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a producer, and keeps what the resolver makes of its events: in a file, or in memory. */
#ifndef EV5_SESSION_H
#define EV5_SESSION_H

#include "producer/producer.h"
#include "profile/reader.h"

#define EV5_WATCHED			2
#define EV5_DEFAULT_PROFILE_BYTES	(256U << 20)

struct ev5_session;

/* Takes part in the session's loop. Its calls return 0 to go on, 1 to end the loop, or -1. */
struct ev5_watcher {
	/* The loop wakes when one of these is readable, and at @due_ns. An unused one is -1. */
	int fds[EV5_WATCHED];
	u64 due_ns;
	/* After each wake. @readable has a bit for each of @fds. */
	int (*step)(struct ev5_watcher *watcher, unsigned int readable);
	/* Optional; twice a second, when the file and the accounts have been brought up to date. */
	int (*flushed)(struct ev5_watcher *watcher);
	/* While this is set, events wait in the producer, the profile stays as it is, and the loop does not end. */
	bool holds_back;
};

struct ev5_status {
	/* How many sources there are, and a bit for each that can still give samples. */
	size_t sources;
	unsigned int running;
	bool is_paused;
	/* When the profile began, and for how long it has sampled since, without its pauses. */
	u64 start_ns;
	u64 sampling_ns;
	u64 buffer_bytes;
	size_t processes;
	size_t tasks;
	size_t objects;
	u64 profile_bytes;
	u64 max_bytes;
	bool is_full;
};

/*
 * Without an @output, the profile stays in memory; single samples are then kept as @loading says,
 * which may be NULL. Whether this fails or not, the session must be closed, and after it the producer.
 */
int ev5_session_open(struct ev5_session **session, struct ev5_producer *producer, const char *output,
		     const struct ev5_loading *loading);
/* Removes a file that was never published. @session may be NULL. */
int ev5_session_close(struct ev5_session *session);

/* Once a profile of counts in memory has this size, further samples are counted as lost. */
void ev5_session_limit(struct ev5_session *session, u64 bytes);
int ev5_session_start(struct ev5_session *session);
/* Until the producer has nothing more, or @watcher ends it. That may be NULL. */
int ev5_session_run(struct ev5_session *session, struct ev5_watcher *watcher);
int ev5_session_pause(struct ev5_session *session, bool paused);
/* Unlike a pause it leaves the counters running, and any thread may call it. */
int ev5_session_mute(struct ev5_session *session, bool muted);
/* Takes in every sample so far, and brings the accounts up to date. */
int ev5_session_settle(struct ev5_session *session);
/* Begins a profile in memory anew. It must have just been settled. */
void ev5_session_renew(struct ev5_session *session);
int ev5_session_stop(struct ev5_session *session);
/* Writes all with the names. It also fails for a source whose counters were silent or never ran. */
int ev5_session_finish(struct ev5_session *session);

/* Writes the rows so far, which shows whether the output has room. */
int ev5_session_write_rows(struct ev5_session *session);
/* Puts the file in its place, keeping an existing one as .old. */
int ev5_session_publish(struct ev5_session *session);
/* For a forked child, whose parent's holds must end with the parent. */
void ev5_session_disown(struct ev5_session *session);
/* For such a child: writes a profile in memory to @fd, all but the names. @name is for errors. */
int ev5_session_write_copy(struct ev5_session *session, int fd, const char *name);
/* Names the functions that were hit, and completes the file. */
int ev5_session_write_names(struct ev5_session *session);
/* Names the functions of a profile in memory. With @again, the symbols are kept for the next time. */
void ev5_session_name(struct ev5_session *session, bool again);

struct ev5_profile *ev5_session_profile(struct ev5_session *session);
struct ev5_status ev5_session_status(const struct ev5_session *session);
/* Of the source in that row, or for zero of all, as of the last flush or settling. */
struct ev5_account ev5_session_account(const struct ev5_session *session, u64 source);
/* The sum of @measure over the processes that are followed. */
u64 ev5_session_sum_processes(const struct ev5_session *session, u64 (*measure)(u32 pid));

#endif
