// SPDX-License-Identifier: GPL-2.0-only
/* EV5PROF_IOC_WAITS: samples the threads that still wait, without waking them. */
#include <linux/kthread.h>
#include <linux/sched/mm.h>
#include <linux/sched/task.h>

#include "compat.h"
#include "dev/wall.h"

/* A thread that has left the target is sampled one last time, whatever its age. */
static bool is_ripe(struct ev5_wall *wall, const struct ev5_waiter *waiter, u64 now)
{
	if (waiter->state == EV5PROF_RUNNING)
		return false;
	return now - min(now, waiter->since) >= wall->request->age || !ev5_target_matches(&wall->client->target, waiter->task);
}

/* Returns a reference. */
static struct task_struct *next_ripe_task(struct ev5_wall *wall, struct ev5_bin *bin)
{
	struct task_struct *task = NULL;
	struct ev5_waiter *waiter;

	raw_spin_lock_irq(&bin->lock);
	hlist_for_each_entry(waiter, &bin->waiters, link) {
		if (waiter->round != wall->round && is_ripe(wall, waiter, ev5_wall_time(wall).now)) {
			waiter->round = wall->round;
			task = get_task_struct(waiter->task);
			break;
		}
	}
	raw_spin_unlock_irq(&bin->lock);
	return task;
}

/* The task cannot get a CPU without the bin's lock, so its stacks and its credentials stay as they are. */
static void sample_locked(struct ev5_wall *wall, struct ev5_waiter *waiter)
{
	struct task_struct *task = waiter->task;

	if (ev5_wall_settle(wall, waiter, &wall->collected)) {
		wall->collected.place.has_stack &= task->mm == current->mm;
		ev5_spell_deliver(wall->client, &wall->collected);
	}
	if (!ev5_target_matches(&wall->client->target, task))
		ev5_waiter_remove(wall->waiters, waiter);
}

static void sample_task(struct ev5_wall *wall, struct ev5_bin *bin, struct task_struct *task)
{
	struct mm_struct *mm = get_task_mm(task);
	struct ev5_waiter *waiter;

	if (mm)
		kthread_use_mm(mm);
	raw_spin_lock_irq(&bin->lock);
	waiter = ev5_waiter_find(bin, task);
	wall->request->more = !ev5_spell_has_room(wall->client);
	if (!wall->request->more && waiter && waiter->state != EV5PROF_RUNNING && !ev5_task_is_on_cpu(task))
		sample_locked(wall, waiter);
	raw_spin_unlock_irq(&bin->lock);
	if (mm) {
		kthread_unuse_mm(mm);
		mmput(mm);
	}
}

void ev5_wall_run_collector(struct work_struct *work)
{
	struct ev5_wall *wall = container_of(work, struct ev5_wall, collector);
	struct ev5_bin *bin = wall->waiters->bins, *end = bin + ARRAY_SIZE(wall->waiters->bins);

	wall->round++;
	while (bin < end && !wall->request->more) {
		struct task_struct *task = hlist_empty(&bin->waiters) ? NULL : next_ripe_task(wall, bin);

		if (!task) {
			bin++;
			continue;
		}
		sample_task(wall, bin, task);
		put_task_struct(task);
		cond_resched();
	}
}

int ev5_wall_collect(struct ev5_client *client, struct ev5prof_waits *request)
{
	struct ev5_wall *wall = ev5_client_is_configured(client) ? client->wall : NULL;
	unsigned int cpu;

	if (!wall)
		return -ENODATA;
	if (mutex_lock_killable(&wall->collect_mutex))
		return -EINTR;
	/* No hook tells of a sleeping thread that is moved into a cgroup. */
	if (READ_ONCE(client->target.kind) == EV5PROF_TARGET_CGROUP)
		ev5_wall_find_waiters(wall);
	request->more = false;
	wall->request = request;
	queue_work(system_dfl_wq, &wall->collector);
	flush_work(&wall->collector);
	mutex_unlock(&wall->collect_mutex);
	/* These are the samples of threads that have just got a CPU. */
	for_each_possible_cpu(cpu)
		irq_work_sync(&per_cpu_ptr(wall->cpus, cpu)->work);
	request->unsampled = READ_ONCE(wall->waiters->refused);
	return 0;
}
