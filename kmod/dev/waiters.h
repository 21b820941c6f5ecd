/* SPDX-License-Identifier: GPL-2.0-only */
/* A client's table of the threads whose waits it samples. It allocates nothing under the scheduler's locks. */
#ifndef EV5_WAITERS_H
#define EV5_WAITERS_H

#include <linux/hash.h>
#include <linux/list.h>
#include <linux/sched.h>
#include <linux/spinlock.h>

#include "ev5prof.h"
#include "model/strata.h"

#define EV5_MAX_WAITERS		32768
#define EV5_BIN_BITS		12

struct ev5_waker {
	u32 pid;
	u32 tid;
	char process_name[16];
	char thread_name[16];
};

/**
 * struct ev5_waiter - a thread, from its first wait until it begins to exit
 * @link: in its bin, or among the unused
 * @task: which needs no reference, since its last switch removes it
 * @since: the time up to which it has been sampled, by its client's clock
 * @woken: when it became runnable, or U64_MAX
 * @state: in which it left the CPU; running while it has one
 * @round: the last collection that has seen it
 * @strata: its way to the next sample
 * @waker: who last woke it
 */
struct ev5_waiter {
	struct hlist_node link;
	struct task_struct *task;
	u64 since;
	u64 woken;
	enum ev5prof_state state;
	u32 round;
	struct ev5_strata strata;
	struct ev5_waker waker;
};

/* The lock guards the waiters too, and so keeps those that wait from running. It nests in the run queues' locks. */
struct ev5_bin {
	raw_spinlock_t lock;
	struct hlist_head waiters;
};

/**
 * struct ev5_waiters - the table
 * @bins: by task
 * @pool_lock: guards the rest; it nests in those of the bins
 * @unused: those that have been used before
 * @touched: how many of the @pool have been
 * @refused: how often there was no room
 * @pool: all
 */
struct ev5_waiters {
	struct ev5_bin bins[BIT(EV5_BIN_BITS)];
	raw_spinlock_t pool_lock;
	struct hlist_head unused;
	unsigned int touched;
	u64 refused;
	struct ev5_waiter pool[EV5_MAX_WAITERS];
};

/* It is freed by vfree(). */
struct ev5_waiters *ev5_waiters_create(void);
/* These need the bin's lock. The first gives NULL if there is no room. */
struct ev5_waiter *ev5_waiter_add(struct ev5_waiters *waiters, struct ev5_bin *bin, struct task_struct *task, u64 interval);
void ev5_waiter_remove(struct ev5_waiters *waiters, struct ev5_waiter *waiter);

static inline struct ev5_bin *ev5_bin_of(struct ev5_waiters *waiters, const struct task_struct *task)
{
	return &waiters->bins[hash_ptr(task, EV5_BIN_BITS)];
}

static inline struct ev5_waiter *ev5_waiter_find(struct ev5_bin *bin, const struct task_struct *task)
{
	struct ev5_waiter *waiter;

	hlist_for_each_entry(waiter, &bin->waiters, link)
		if (waiter->task == task)
			break;
	return waiter;
}

#endif
