/* SPDX-License-Identifier: GPL-2.0-only */
/* Which tasks a client samples. */
#ifndef EV5_TARGET_H
#define EV5_TARGET_H

#include <linux/cgroup.h>
#include <linux/sched/signal.h>

#include "dev/rights.h"

/**
 * struct ev5_target - a client's filter; zeroed, it takes every task
 * @kind: an &enum ev5prof_target_kind, set once and after the rest
 * @members: a bit for each process or thread id of the initial namespace
 * @joins_at_exec: a process that is not a member yet
 * @alone: the one process, if there are no @members
 * @cgroup: for EV5PROF_TARGET_CGROUP
 */
struct ev5_target {
	u32 kind;
	unsigned long *members;
	struct pid *joins_at_exec;
	struct pid *alone;
	struct cgroup *cgroup;
};

/* The caller serialises these two, and waits a grace period before the second. */
int ev5_target_add(struct ev5_target *target, struct ev5_rights *rights,
		   const struct ev5prof_target *request);
void ev5_target_destroy(struct ev5_target *target);

bool ev5_target_has_cgroup_of(const struct ev5_target *target, struct task_struct *task);

/* True only if the current task matches, but false may also mean that it takes more to tell. */
static __always_inline bool ev5_target_plainly_matches(const struct ev5_target *target)
{
	/* Pairs with the release in ev5_target_add(). */
	u32 kind = smp_load_acquire(&target->kind);

	return !kind || (kind == EV5PROF_TARGET_PROCESS && !target->alone &&
			 test_bit(current->tgid, target->members));
}

/* @task is NULL for a fed sample, which is in no particular target. */
static inline bool ev5_target_matches(const struct ev5_target *target, struct task_struct *task)
{
	/* Pairs with the release in ev5_target_add(). */
	u32 kind = smp_load_acquire(&target->kind);

	if (!kind || !task)
		return !kind;
	if (kind == EV5PROF_TARGET_CGROUP)
		return ev5_target_has_cgroup_of(target, task);
	if (target->alone)
		return task_tgid(task) == target->alone;
	return test_bit(kind == EV5PROF_TARGET_PROCESS ? task->tgid : task->pid, target->members);
}

#endif
