// SPDX-License-Identifier: GPL-2.0-only
/* Tells the HAL's gates, at each context switch, which clients want the task that comes next. */
#include <linux/tracepoint.h>
#include <linux/workqueue.h>

#include "compat.h"
#include "dev/client.h"
#include "dev/dev.h"
#include "dev/hook.h"
#include "hal/gate.h"

/* Guards the hooks, and changes to the followers. The HAL's mutex nests in it. */
static DEFINE_MUTEX(follow_mutex);
static u64 followers;

/* Interrupts are off, which makes this an RCU read side for the clients. */
u64 ev5_clients_wanting(struct task_struct *task)
{
	/* Pairs with the release in begin(). */
	u64 rest = smp_load_acquire(&followers), wanting = ~rest;

	for (; rest; rest &= rest - 1)
		if (ev5_target_matches(&ev5_clients[__ffs64(rest)]->target, task))
			wanting |= rest & -rest;
	return wanting;
}

static void task_switched(void *data, bool preempt, struct task_struct *prev, struct task_struct *next,
			  unsigned int prev_state)
{
	if (ev5_gates_are_in_use())
		ev5_gates_pass(ev5_clients_wanting(next));
}

static void review(struct work_struct *work)
{
	ev5_gates_review();
}

static DECLARE_WORK(review_work, review);

/* A task can join a cgroup in the middle of its time slice. */
static __maybe_unused void task_moved(void *data, struct cgroup *to, const char *path, struct task_struct *task,
				      bool with_threads)
{
	queue_work(system_dfl_wq, &review_work);
}

static const struct ev5_hook hooks[] = {
	{ "sched_switch", task_switched },
#ifdef CONFIG_CGROUPS
	{ "cgroup_attach_task", task_moved },
#endif
};

/* Without its hooks a client's counters just run all the time, which costs more and loses nothing. */
static void begin(unsigned int slot)
{
	if (!followers && ev5_hooks_attach(hooks, ARRAY_SIZE(hooks), NULL))
		return;
	/* Publishes the client's target; pairs with ev5_clients_wanting(). */
	smp_store_release(&followers, followers | BIT_ULL(slot));
	ev5_hal_follow(slot);
}

void ev5_follow_update(struct ev5_client *client)
{
	if (!ev5_client_is_configured(client) || !(client->format.flags & EV5PROF_CONFIG_FOLLOW) ||
	    !READ_ONCE(client->target.kind))
		return;
	mutex_lock(&follow_mutex);
	if (followers & BIT_ULL(client->caller.slot))
		ev5_gates_review();
	else
		begin(client->caller.slot);
	mutex_unlock(&follow_mutex);
}

void ev5_follow_end(struct ev5_client *client)
{
	u64 own = BIT_ULL(client->caller.slot);

	mutex_lock(&follow_mutex);
	if (followers == own)
		ev5_hooks_detach(hooks, ARRAY_SIZE(hooks), NULL);
	WRITE_ONCE(followers, followers & ~own);
	mutex_unlock(&follow_mutex);
}

void ev5_follow_exit(void)
{
	tracepoint_synchronize_unregister();
	cancel_work_sync(&review_work);
}
