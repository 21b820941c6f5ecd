// SPDX-License-Identifier: GPL-2.0-only
/* Keeps the time of each thread's waits, from the scheduler's tracepoints. */
#include <linux/pid_namespace.h>
#include <linux/sched/task_stack.h>
#include <linux/tracepoint.h>

#include "compat.h"
#include "dev/hook.h"
#include "dev/wall.h"

static bool is_tracking(struct ev5_wall *wall)
{
	/* Pairs with the release in take_interval(). */
	return smp_load_acquire(&wall->interval_ns);
}

/* A task that exits is let go, since nothing else would tell when it is freed. */
static bool is_wanted(struct ev5_wall *wall, struct task_struct *task)
{
	return ev5_target_matches(&wall->client->target, task) && !(READ_ONCE(task->flags) & PF_EXITING) && task->pid &&
	       ev5_rights_cover_owner(&wall->client->rights, task);
}

static enum ev5prof_state state_of(struct task_struct *task, unsigned int state)
{
	if (state == TASK_RUNNING || state == TASK_WAKING)
		return EV5PROF_RUNNABLE;
	/* To its cgroup, the parent of a vfork counts as frozen too. */
	if (state & (__TASK_STOPPED | __TASK_TRACED | TASK_FROZEN) || (state & TASK_INTERRUPTIBLE && cgroup_task_frozen(task)))
		return EV5PROF_STOPPED;
	return state & (TASK_UNINTERRUPTIBLE | TASK_RTLOCK_WAIT) && !(state & TASK_NOLOAD) ? EV5PROF_BLOCKED : EV5PROF_ASLEEP;
}

/* The waker stays, since it may be at work before the task has left its CPU. */
static void begin_wait(struct ev5_waiter *waiter, enum ev5prof_state state, u64 now)
{
	waiter->state = state;
	waiter->since = now;
	waiter->woken = state == EV5PROF_RUNNABLE ? now : U64_MAX;
}

static void leave(struct ev5_wall *wall, struct task_struct *task, enum ev5prof_state state)
{
	struct ev5_bin *bin = ev5_bin_of(wall->waiters, task);
	bool wanted = is_wanted(wall, task);
	struct ev5_waiter *waiter;

	/* Only the lock shows for sure that an exiting task is not being added. */
	if (!wanted && hlist_empty(&bin->waiters) && !(task->flags & PF_EXITING))
		return;
	raw_spin_lock(&bin->lock);
	waiter = ev5_waiter_find(bin, task);
	if (wanted && !waiter)
		waiter = ev5_waiter_add(wall->waiters, bin, task, wall->interval_ns);
	if (waiter && wanted)
		begin_wait(waiter, state, ev5_wall_time(wall).now);
	else if (waiter)
		ev5_waiter_remove(wall->waiters, waiter);
	raw_spin_unlock(&bin->lock);
}

/* Clocks of two CPUs may differ a little. */
static void sample_spell(struct ev5_wall *wall, struct ev5_waiter *waiter, struct ev5prof_spell *spell, u64 until, u64 behind)
{
	u64 from = waiter->since;

	waiter->since = max(from, until);
	spell->count = ev5_strata_pass(&waiter->strata, waiter->since - from, READ_ONCE(wall->interval_ns));
	spell->from = from + behind;
	spell->until = waiter->since + behind;
}

static void name_waker(struct ev5prof_spell *spell, const struct ev5_waker *waker)
{
	spell->waker_pid = waker->pid;
	spell->waker_tid = waker->tid;
	memcpy(spell->waker_process_name, waker->process_name, sizeof(spell->waker_process_name));
	memcpy(spell->waker_thread_name, waker->thread_name, sizeof(spell->waker_thread_name));
}

bool ev5_wall_settle(struct ev5_wall *wall, struct ev5_waiter *waiter, struct ev5_due *due)
{
	struct ev5_wall_time time = ev5_wall_time(wall);

	sample_spell(wall, waiter, &due->spells[0], min(waiter->woken, time.now), time.behind);
	sample_spell(wall, waiter, &due->spells[1], time.now, time.behind);
	if (likely(!due->spells[0].count && !due->spells[1].count))
		return false;
	due->spells[0].state = waiter->state;
	due->spells[1].state = EV5PROF_RUNNABLE;
	name_waker(&due->spells[0], waiter->woken == U64_MAX ? &(struct ev5_waker){} : &waiter->waker);
	ev5_place_find(&due->place, &wall->client->format, waiter->task, waiter->state);
	return true;
}

static void enter(struct ev5_wall *wall, struct ev5_wall_cpu *here, struct task_struct *task)
{
	struct ev5_bin *bin = ev5_bin_of(wall->waiters, task);
	struct ev5_waiter *waiter;

	if (hlist_empty(&bin->waiters))
		return;
	raw_spin_lock(&bin->lock);
	waiter = ev5_waiter_find(bin, task);
	if (waiter && waiter->state != EV5PROF_RUNNING && ev5_wall_settle(wall, waiter, &here->due))
		irq_work_queue(&here->work);
	if (waiter)
		waiter->state = EV5PROF_RUNNING;
	raw_spin_unlock(&bin->lock);
}

/* An interrupt that is slow to come may find the task gone on. Then its place is known, but not its callers. */
static void deliver_due(struct irq_work *work)
{
	struct ev5_wall_cpu *here = container_of(work, struct ev5_wall_cpu, work);
	struct pt_regs *user = task_pt_regs(current);
	struct ev5_place *place = &here->due.place;

	if (place->task != current)
		return;
	place->has_stack &= current->mm && !current->in_execve &&
			    instruction_pointer(user) == place->user_pc && user_stack_pointer(user) == place->user_sp;
	ev5_spell_deliver(here->wall->client, &here->due);
}

static void task_switched(void *data, bool preempt, struct task_struct *prev, struct task_struct *next,
			  unsigned int prev_state)
{
	struct ev5_wall *wall = data;
	struct ev5_wall_cpu *here = this_cpu_ptr(wall->cpus);

	if (!is_tracking(wall))
		return;
	if (unlikely(here->due.place.task)) {
		here->due.place.has_stack = false;
		ev5_spell_deliver(wall->client, &here->due);
	}
	/* A signal keeps a task from the sleep that @prev_state tells of. */
	leave(wall, prev, state_of(prev, preempt || task_is_running(prev) ? TASK_RUNNING : prev_state));
	enter(wall, here, next);
}

/* An interrupt is not the doing of the task that it has hit. */
static void note_waker(struct ev5_wall *wall, struct ev5_waiter *waiter)
{
	struct pid_namespace *pid_ns = wall->client->format.pid_ns;
	struct ev5_waker *waker = &waiter->waker;

	*waker = (struct ev5_waker){};
	if (!in_task() || !pid_alive(current) || !ev5_rights_cover_task(&wall->client->rights, current))
		return;
	waker->pid = pid_ns ? task_tgid_nr_ns(current, pid_ns) : current->tgid;
	waker->tid = pid_ns ? task_pid_nr_ns(current, pid_ns) : current->pid;
	if (!waker->tid)
		return;
	memcpy(waker->process_name, current->group_leader->comm, sizeof(waker->process_name));
	memcpy(waker->thread_name, current->comm, sizeof(waker->thread_name));
}

static void note_time(struct ev5_wall *wall, struct ev5_waiter *waiter)
{
	if (waiter->woken == U64_MAX)
		waiter->woken = ev5_wall_time(wall).now;
}

static __always_inline void follow_wake_up(struct ev5_wall *wall, struct task_struct *task,
					   void (*note)(struct ev5_wall *wall, struct ev5_waiter *waiter))
{
	struct ev5_bin *bin = ev5_bin_of(wall->waiters, task);
	struct ev5_waiter *waiter;

	/* Only a task that wakes itself can have interrupts on. */
	if (hlist_empty(&bin->waiters) || !irqs_disabled())
		return;
	raw_spin_lock(&bin->lock);
	waiter = ev5_waiter_find(bin, task);
	if (waiter)
		note(wall, waiter);
	raw_spin_unlock(&bin->lock);
}

/* This one runs as the waker. The next may run on another CPU, but in order with the task's switches. */
static void task_waking(void *data, struct task_struct *task)
{
	follow_wake_up(data, task, note_waker);
}

static void task_woken(void *data, struct task_struct *task)
{
	follow_wake_up(data, task, note_time);
}

static void task_born(void *data, struct task_struct *task)
{
	if (is_tracking(data))
		leave(data, task, EV5PROF_RUNNABLE);
}

static const struct ev5_hook hooks[] = {
	{ "sched_switch", task_switched },
	{ "sched_waking", task_waking },
	{ "sched_wakeup", task_woken },
	{ "sched_wakeup_new", task_born },
};

/* Under the lock, a task that is not exiting has its last switch still to come. */
static void find_waiter(struct ev5_wall *wall, struct task_struct *task)
{
	struct ev5_bin *bin = ev5_bin_of(wall->waiters, task);
	struct ev5_waiter *waiter;

	raw_spin_lock_irq(&bin->lock);
	if (is_wanted(wall, task) && !ev5_task_is_on_cpu(task) && READ_ONCE(task->__state) != TASK_NEW &&
	    !ev5_waiter_find(bin, task)) {
		waiter = ev5_waiter_add(wall->waiters, bin, task, wall->interval_ns);
		if (waiter)
			begin_wait(waiter, state_of(task, READ_ONCE(task->__state)), ev5_wall_time(wall).now);
	}
	raw_spin_unlock_irq(&bin->lock);
}

void ev5_wall_find_waiters(struct ev5_wall *wall)
{
	struct task_struct *process, *task;

	if (!wall || !is_tracking(wall))
		return;
	rcu_read_lock();
	for_each_process_thread(process, task)
		if (is_wanted(wall, task))
			find_waiter(wall, task);
	rcu_read_unlock();
}

static void sync_cpus(struct ev5_wall *wall)
{
	unsigned int cpu;

	tracepoint_synchronize_unregister();
	for_each_possible_cpu(cpu)
		irq_work_sync(&per_cpu_ptr(wall->cpus, cpu)->work);
}

int ev5_wall_attach(struct ev5_wall *wall)
{
	unsigned int cpu;
	int err;

	for_each_possible_cpu(cpu) {
		per_cpu_ptr(wall->cpus, cpu)->work = IRQ_WORK_INIT_HARD(deliver_due);
		per_cpu_ptr(wall->cpus, cpu)->wall = wall;
	}
	err = ev5_hooks_attach(hooks, ARRAY_SIZE(hooks), wall);
	if (err)
		sync_cpus(wall);
	return err;
}

void ev5_wall_detach(struct ev5_wall *wall)
{
	ev5_hooks_detach(hooks, ARRAY_SIZE(hooks), wall);
	sync_cpus(wall);
}
