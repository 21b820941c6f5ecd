// SPDX-License-Identifier: GPL-2.0-only
#include <linux/ktime.h>
#include <linux/vmalloc.h>

#include "dev/waiters.h"

struct ev5_waiters *ev5_waiters_create(void)
{
	struct ev5_waiters *waiters = __vmalloc(sizeof(*waiters), GFP_KERNEL_ACCOUNT);
	unsigned int i;

	if (!waiters)
		return NULL;
	memset(waiters, 0, offsetof(struct ev5_waiters, pool));
	for (i = 0; i < ARRAY_SIZE(waiters->bins); i++)
		raw_spin_lock_init(&waiters->bins[i].lock);
	raw_spin_lock_init(&waiters->pool_lock);
	return waiters;
}

static struct ev5_waiter *take_from_pool(struct ev5_waiters *waiters)
{
	struct ev5_waiter *waiter;

	raw_spin_lock(&waiters->pool_lock);
	waiter = hlist_entry_safe(waiters->unused.first, struct ev5_waiter, link);
	if (waiter)
		hlist_del(&waiter->link);
	else if (waiters->touched < EV5_MAX_WAITERS)
		waiter = &waiters->pool[waiters->touched++];
	else
		WRITE_ONCE(waiters->refused, waiters->refused + 1);
	raw_spin_unlock(&waiters->pool_lock);
	return waiter;
}

struct ev5_waiter *ev5_waiter_add(struct ev5_waiters *waiters, struct ev5_bin *bin, struct task_struct *task, u64 interval)
{
	struct ev5_waiter *waiter = take_from_pool(waiters);

	if (!waiter)
		return NULL;
	*waiter = (struct ev5_waiter){
		.task = task,
		.strata = ev5_strata_begin(interval, (ktime_get_mono_fast_ns() + task->pid) * GOLDEN_RATIO_64),
	};
	hlist_add_head(&waiter->link, &bin->waiters);
	return waiter;
}

void ev5_waiter_remove(struct ev5_waiters *waiters, struct ev5_waiter *waiter)
{
	hlist_del(&waiter->link);
	raw_spin_lock(&waiters->pool_lock);
	hlist_add_head(&waiter->link, &waiters->unused);
	raw_spin_unlock(&waiters->pool_lock);
}
