// SPDX-License-Identifier: GPL-2.0-only
/*
 * Membership is a bitmap of all ids. Each fork writes the new id's bit, set or
 * clear, so a reused id is never taken for a member and exits need no hook.
 */
#include <linux/binfmts.h>
#include <linux/tracepoint.h>
#include <linux/vmalloc.h>

#include "dev/hook.h"
#include "dev/target.h"
#include "hal/gate.h"

#define MEMBERS_BYTES	((long)BITS_TO_BYTES(PID_MAX_LIMIT))

static pid_t member_id(u32 kind, const struct task_struct *task)
{
	return kind == EV5PROF_TARGET_PROCESS ? task->tgid : task->pid;
}

static void task_forked(void *data, struct task_struct *parent, struct task_struct *child)
{
	struct ev5_target *target = data;
	u32 kind = READ_ONCE(target->kind);

	if (kind && member_id(kind, child) != member_id(kind, parent))
		assign_bit(member_id(kind, child), target->members,
			   test_bit(member_id(kind, parent), target->members));
}

static void task_execed(void *data, struct task_struct *task, pid_t old_pid,
			struct linux_binprm *program)
{
	struct ev5_target *target = data;

	/* A thread that execs takes over its leader's id. */
	if (READ_ONCE(target->kind) == EV5PROF_TARGET_THREAD && old_pid != task->pid)
		assign_bit(task->pid, target->members, test_bit(old_pid, target->members));
	if (task_pid(task) == READ_ONCE(target->joins_at_exec))
		set_bit(task->pid, target->members);
	ev5_gates_review_here();
}

static const struct ev5_hook hooks[] = {
	{ "sched_process_fork", task_forked },
	{ "sched_process_exec", task_execed },
};

/* Its hooks are detached. */
static void free_members(struct ev5_target *target)
{
	tracepoint_synchronize_unregister();
	vfree(target->members);
	target->members = NULL;
}

static int attach_hooks(struct ev5_target *target)
{
	int err;

	target->members = __vmalloc(MEMBERS_BYTES, GFP_KERNEL_ACCOUNT | __GFP_ZERO);
	if (!target->members)
		return -ENOMEM;
	err = ev5_hooks_attach(hooks, ARRAY_SIZE(hooks), target);
	if (err)
		free_members(target);
	return err;
}

static int track_members(struct ev5_target *target, struct ev5_rights *rights)
{
	int err = ev5_rights_charge(rights, MEMBERS_BYTES);

	if (err)
		return err;
	err = attach_hooks(target);
	if (err)
		ev5_rights_charge(rights, -MEMBERS_BYTES);
	return err;
}

/* A thread's id names its process too, as it does for kill(2) and in /proc. */
static struct pid *find_member(const struct ev5_rights *rights, const struct ev5prof_target *request)
{
	struct task_struct *task = ev5_rights_find_task(rights, request->id);
	struct pid *pid;

	if (IS_ERR(task))
		return ERR_CAST(task);
	pid = get_task_pid(task, request->kind == EV5PROF_TARGET_PROCESS ? PIDTYPE_TGID : PIDTYPE_PID);
	put_task_struct(task);
	return pid ?: ERR_PTR(-ESRCH);
}

static int add_member(struct ev5_target *target, struct ev5_rights *rights,
		      const struct ev5prof_target *request)
{
	bool at_exec = request->flags & EV5PROF_TARGET_AT_EXEC;
	struct pid *pid;
	int err;

	if (at_exec && target->joins_at_exec)
		return -EBUSY;
	pid = find_member(rights, request);
	if (IS_ERR(pid))
		return PTR_ERR(pid);
	if (request->flags & EV5PROF_TARGET_ALONE) {
		target->alone = pid;
		return 0;
	}
	err = target->members ? 0 : track_members(target, rights);
	if (!err && at_exec)
		WRITE_ONCE(target->joins_at_exec, get_pid(pid));
	else if (!err)
		set_bit(pid_nr(pid), target->members);
	put_pid(pid);
	return err;
}

#ifdef CONFIG_CGROUPS
static int set_cgroup(struct ev5_target *target, int fd)
{
	struct cgroup *cgroup;

	if (target->cgroup)
		return -EBUSY;
	cgroup = cgroup_get_from_fd(fd);
	if (IS_ERR(cgroup))
		return PTR_ERR(cgroup);
	target->cgroup = cgroup;
	return 0;
}

bool ev5_target_has_cgroup_of(const struct ev5_target *target, struct task_struct *task)
{
	bool inside;

	rcu_read_lock();
	inside = !is_idle_task(task) && task_under_cgroup_hierarchy(task, target->cgroup);
	rcu_read_unlock();
	return inside;
}

static void put_cgroup(struct ev5_target *target)
{
	cgroup_put(target->cgroup);
}
#else
static int set_cgroup(struct ev5_target *target, int fd)
{
	return -EOPNOTSUPP;
}

bool ev5_target_has_cgroup_of(const struct ev5_target *target, struct task_struct *task)
{
	return false;
}

static void put_cgroup(struct ev5_target *target)
{
}
#endif

static bool request_is_valid(const struct ev5prof_target *request)
{
	if (request->kind < EV5PROF_TARGET_PROCESS || request->kind > EV5PROF_TARGET_CGROUP ||
	    request->id > INT_MAX)
		return false;
	if (request->flags == EV5PROF_TARGET_AT_EXEC || request->flags == EV5PROF_TARGET_ALONE)
		return request->kind == EV5PROF_TARGET_PROCESS;
	return !request->flags;
}

int ev5_target_add(struct ev5_target *target, struct ev5_rights *rights,
		   const struct ev5prof_target *request)
{
	int err;

	if (!request_is_valid(request))
		return -EINVAL;
	if (target->kind && (target->kind != request->kind || target->alone ||
			     request->flags & EV5PROF_TARGET_ALONE))
		return -EBUSY;
	if (request->kind == EV5PROF_TARGET_CGROUP)
		err = set_cgroup(target, request->id);
	else
		err = add_member(target, rights, request);
	if (err)
		return err;
	/* Pairs with the acquire in ev5_target_matches(). */
	smp_store_release(&target->kind, request->kind);
	return 0;
}

void ev5_target_destroy(struct ev5_target *target)
{
	if (target->members) {
		ev5_hooks_detach(hooks, ARRAY_SIZE(hooks), target);
		free_members(target);
	}
	if (target->cgroup)
		put_cgroup(target);
	put_pid(target->joins_at_exec);
	put_pid(target->alone);
}
