/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the collector's own files share. Its loop never waits for a disk, a caller or a command:
 * children do that, each with a deadline.
 */
#ifndef EV5_COLLECTOR_STATE_H
#define EV5_COLLECTOR_STATE_H

#include <signal.h>

#include "collector/collector.h"

#define EV5_MAX_CHILDREN	8

/* In memory that the children share. */
struct ev5_history {
	u64 files;
	u64 failures;
	char last_error[EV5_ERROR_BYTES];
	/* Whether the last period's file could not be written. */
	bool saving_fails;
	struct ev5_stock stock;
	/* The file that the command runs on, or empty. */
	char sending[NAME_MAX + 1];
};

enum ev5_job { EV5_SAVING_FOR_CALLER, EV5_SAVING_PERIOD, EV5_SENDING };

struct ev5_child {
	pid_t pid;
	enum ev5_job job;
	/* UINT64_MAX once it has been killed for being late. */
	u64 deadline_ns;
};

/* A save after which the profile begins anew. Nothing is added to that until its samples are known to be written. */
struct ev5_handover {
	/* To the child; -1 if there is no such save. */
	int socket;
	pid_t pid;
	u64 deadline_ns;
	/* A caller to be told if it fails, or -1. */
	int connection;
	bool has_failed;
};

struct ev5_sending {
	/* The last file that the command is done with, until the list has that. */
	char done[NAME_MAX + 1];
	/* UINT64_MAX while no file is known to wait. */
	u64 due_ns;
	u64 failures_in_a_row;
	u64 sent;
	u64 rejected;
	/* Only the list is brought up to date. */
	bool is_over;
};

struct ev5_collector {
	struct watcher watcher;
	const struct ev5_collecting *collecting;
	struct ev5_session *session;
	struct ev5_control control;
	struct ev5_history *history;
	pid_t pid;
	struct ev5_child children[EV5_MAX_CHILDREN];
	size_t child_count;
	struct ev5_handover handover;
	struct ev5_sending sending;
	u64 began_ns;
	u64 period_ends_ns;
	u64 period_tried_ns;
	u64 chores_ns;
	bool socket_is_lost;
	/* Samples that have gone into earlier profiles, were thrown away by a reset, or were lost to either. */
	u64 handed_over;
	u64 discarded;
	u64 lost_earlier;
	/* When a stop was asked for, or zero; whether sampling is over; whether nothing is saved; and where the last save went. */
	u64 stopping_ns;
	bool has_ended;
	bool discards;
	const char *saved_to;
	/* The caller that waits for the end, or -1; and what it is told. */
	int stopper;
	char *last_words;
};

static inline bool ev5_is_handing_over(const struct ev5_collector *collector)
{
	return collector->handover.socket >= 0;
}

/* children.c: as fork(). The child has let go of the module and the socket. */
pid_t ev5_collector_fork(struct ev5_collector *collector, enum ev5_job job, u64 within_ns);
/* Reaps those that have ended, and kills those that are late. */
void ev5_collector_tend(struct ev5_collector *collector);
/* Whether a child is at that job. A save that has been killed is not, even if it cannot end. */
bool ev5_collector_is_at(const struct ev5_collector *collector, enum ev5_job job);
/* Brings the deadlines of that job forward to @until at the latest, and sends @signal unless it is zero. */
void ev5_collector_hurry(struct ev5_collector *collector, enum ev5_job job, u64 until, int signal);
/* Says the current error, and keeps it for the status. */
void ev5_collector_complain(struct ev5_collector *collector);

/* save.c: these two begin a save, and a handover unless it is a caller's without a reset. */
int ev5_save_for_caller(struct ev5_collector *collector, struct ev5_caller *caller);
/* To @path, or with NULL as the next of the series. */
int ev5_save_to_file(struct ev5_collector *collector, const char *path);
/* Ends the handover if the child has answered or is late. */
void ev5_save_follow(struct ev5_collector *collector);
/* Begins the profile anew, and adds its samples to @tally. */
void ev5_collector_renew(struct ev5_collector *collector, u64 *tally);

/* send.c: runs the command on the oldest file that waits, if that is due. */
void ev5_send_next(struct ev5_collector *collector);
void ev5_send_ended(struct ev5_collector *collector, int status, bool was_late);

/* status.c: as JSON; to be freed. */
char *ev5_collector_status(const struct ev5_collector *collector);

/* ending.c: saves the last counts, and is done within 30 s. */
int ev5_collector_end(struct ev5_collector *collector);
/* collector.c: all that the loop does besides reading samples. */
void ev5_collector_step(struct ev5_collector *collector, bool readable);

#endif
