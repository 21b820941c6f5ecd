// SPDX-License-Identifier: GPL-2.0-only
#include <linux/capability.h>
#include <linux/perf_event.h>
#include <linux/sched/mm.h>
#include <linux/sched/task.h>
#include <linux/security.h>

#include "compat.h"
#include "dev/rights.h"

/* The other slots are kept for privileged clients. */
#define MAX_UNPRIVILEGED_CLIENTS	48
/* As in perf. Longer copies, for many clients, would keep a CPU in NMI for milliseconds. */
#define MAX_USER_STACK_BYTES		(64U << 10)
#define KERNEL_FLAGS	(EV5PROF_CONFIG_KERNEL_STACK | EV5PROF_CONFIG_KERNEL_VALUES)

/* Free while it has no clients. */
struct ev5_user {
	kuid_t uid;
	unsigned int clients;
	u64 bytes;
};

static DEFINE_SPINLOCK(users_lock);
static struct ev5_user users[MAX_UNPRIVILEGED_CLIENTS];

static struct ev5_user *join_user(kuid_t uid)
{
	struct ev5_user *user, *own = NULL, *unused = NULL;
	unsigned int clients = 0;

	spin_lock(&users_lock);
	for (user = users; user < users + ARRAY_SIZE(users); user++) {
		clients += user->clients;
		if (!user->clients)
			unused = user;
		else if (uid_eq(user->uid, uid))
			own = user;
	}
	user = own ?: unused;
	if (clients < MAX_UNPRIVILEGED_CLIENTS && user->clients < EV5_MAX_USER_CLIENTS) {
		user->uid = uid;
		user->clients++;
	} else {
		user = NULL;
	}
	spin_unlock(&users_lock);
	return user;
}

static int charge(struct ev5_budget *budget, s64 bytes)
{
	struct ev5_rights *rights = container_of(budget, struct ev5_rights, budget);
	int err = -EDQUOT;

	if (ev5_is_privileged(rights))
		return 0;
	spin_lock(&users_lock);
	if (rights->user->bytes + bytes <= EV5_MAX_USER_BYTES) {
		rights->user->bytes += bytes;
		rights->charged += bytes;
		err = 0;
	}
	spin_unlock(&users_lock);
	return err;
}

int ev5_rights_init(struct ev5_rights *rights)
{
	*rights = (struct ev5_rights){ .budget.charge = charge };
	if (perfmon_capable())
		return 0;
	rights->user = join_user(current_euid());
	if (!rights->user)
		return -EUSERS;
	rights->opener = get_current_cred();
	return 0;
}

void ev5_rights_destroy(struct ev5_rights *rights)
{
	if (ev5_is_privileged(rights))
		return;
	spin_lock(&users_lock);
	rights->user->bytes -= rights->charged;
	rights->user->clients--;
	spin_unlock(&users_lock);
	put_cred(rights->opener);
}

static bool is_openers_own(const struct cred *opener, const struct cred *cred)
{
	kuid_t uid = opener->euid;
	kgid_t gid = opener->egid;

	return uid_eq(cred->uid, uid) && uid_eq(cred->euid, uid) && uid_eq(cred->suid, uid) &&
	       uid_eq(cred->fsuid, uid) && gid_eq(cred->gid, gid) && gid_eq(cred->egid, gid) &&
	       gid_eq(cred->sgid, gid) && gid_eq(cred->fsgid, gid) &&
	       cred->user_ns == opener->user_ns &&
	       cap_issubset(cred->cap_permitted, opener->cap_permitted);
}

/*
 * Only a task changes its own credentials, and it is interrupted in user mode. A precise
 * PC may be in user mode though the interrupt came in the kernel, so the registers say.
 */
bool ev5_rights_cover_sample(const struct ev5_rights *rights, const struct ev5_hit *hit)
{
	return hit->regs && hit->mode == EV5PROF_MODE_USER && user_mode(hit->regs) && current->mm &&
	       is_openers_own(rights->opener, current_cred()) && ev5_task_is_dumpable(current);
}

bool ev5_rights_cover_owner(const struct ev5_rights *rights, struct task_struct *task)
{
	return ev5_is_privileged(rights) || is_openers_own(rights->opener, rcu_dereference_raw(task->real_cred));
}

/* One that has given up its memory no longer shows whether it was dumpable. */
bool ev5_rights_cover_task(const struct ev5_rights *rights, struct task_struct *task)
{
	return ev5_is_privileged(rights) || (ev5_rights_cover_owner(rights, task) && task->mm && ev5_task_is_dumpable(task));
}

/* Only for a clear error. What counts is the check of each sample. */
static bool cover_task(const struct ev5_rights *rights, struct task_struct *task)
{
	bool covered;

	task_lock(task);
	rcu_read_lock();
	covered = task->mm ? ev5_rights_cover_task(rights, task) : ev5_rights_cover_owner(rights, task);
	rcu_read_unlock();
	task_unlock(task);
	return covered;
}

struct task_struct *ev5_rights_find_task(const struct ev5_rights *rights, pid_t id)
{
	struct task_struct *task;

	rcu_read_lock();
	task = get_pid_task(find_vpid(id), PIDTYPE_PID);
	rcu_read_unlock();
	if (!task)
		return ERR_PTR(-ESRCH);
	if (cover_task(rights, task))
		return task;
	put_task_struct(task);
	return ERR_PTR(-EPERM);
}

/* Other types reach tracepoints, probes, and PMUs outside the core. */
bool ev5_rights_cover_event(const struct ev5_rights *rights, const struct ev5prof_event *event)
{
	if (ev5_is_privileged(rights) || event->kind != EV5PROF_EVENT_PERF)
		return true;
	/* The upper half of a generic event's config can name any PMU. */
	return !upper_32_bits(event->config) &&
	       (event->type == PERF_TYPE_HARDWARE || event->type == PERF_TYPE_HW_CACHE ||
		event->type == PERF_TYPE_SOFTWARE);
}

int ev5_rights_limit_config(const struct ev5_rights *rights, struct ev5prof_config *config)
{
	if (!ev5_is_privileged(rights)) {
		if (config->flags & EV5PROF_CONFIG_NO_USER)
			return -EPERM;
		config->flags = (config->flags & ~KERNEL_FLAGS) | EV5PROF_CONFIG_NO_KERNEL;
		config->stack_bytes = min(config->stack_bytes, MAX_USER_STACK_BYTES);
	}
	if (config->flags & EV5PROF_CONFIG_KERNEL_VALUES)
		return security_locked_down(LOCKDOWN_PERF);
	return 0;
}
