/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Who held things up: the waits of a profile of elapsed time, by the threads that ended them. */
#ifndef EV5_WAKERS_H
#define EV5_WAKERS_H

#include "analysis/view.h"
#include "base/grid.h"
#include "base/text.h"

#define EV5_NO_WAKER	"[unknown]"

/* What threads did, with the waiting time that is put down to it. */
struct ev5_activity {
	u32 state;
	u32 function;
	/* A function plus one, or zero. */
	u32 caller;
	struct ev5_share share;
	/* What is put down to its state, in this place or any other. */
	struct ev5_share in_state;
	/* How many threads did it; and a row of the one that has most of @share, with its part. */
	size_t threads;
	u32 thread;
	u64 thread_events;
};

/* The greatest activity in each state. */
struct ev5_activities {
	struct ev5_activity states[EV5_VIEW_STATES];
};

struct ev5_waker {
	/* Zero for the waits that no known thread ended. */
	u32 thread;
	struct ev5_share share;
	/* Where its waiters were. */
	struct ev5_activities waits;
	/* What it did meanwhile. For the moments in which it waited in turn, that is what its own waker did, and so on. */
	struct ev5_activities causes;
};

/* Zeroed, it prints nothing. */
struct ev5_wakers {
	const struct ev5_view *view;
	/* The known ones, those with the longest waits first. */
	DECLARE_ARRAY(struct ev5_waker) known;
	struct ev5_waker unknown;
	/* Over all of them. */
	struct ev5_activities causes;
};

/* The view must be loaded apart, and with its threads. */
void ev5_wakers_find(struct ev5_wakers *wakers, struct ev5_view *view);
void ev5_wakers_free(struct ev5_wakers *wakers);

/* That of the state which has most, since work is spread over many functions and would lose to any sleep. */
const struct ev5_activity *ev5_main_activity(const struct ev5_activities *activities);

/* A line for the header. */
void ev5_wakers_print_cause(const struct ev5_wakers *wakers, FILE *out);
/* A table of the first @limit, and the sum of the others. */
void ev5_wakers_print(const struct ev5_wakers *wakers, size_t limit, FILE *out);
void ev5_wakers_json(const struct ev5_wakers *wakers, struct json_object *json);

/* A row of the threads table as one cell, or as members that begin with @key. Row 0 is called @otherwise. */
void ev5_put_waker(struct ev5_grid *grid, const struct ev5_view *view, u64 thread, const char *otherwise);
void ev5_json_waker(struct json_object *json, const char *key, const struct ev5_view *view, u64 thread, const char *otherwise);

#endif
