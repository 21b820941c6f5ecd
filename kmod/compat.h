/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Every difference between kernels. The rest is written for the newest. Distributions carry
 * later interfaces under an early version number, so features.mk looks for each in the headers.
 */
#ifndef EV5_COMPAT_H
#define EV5_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/perf_event.h>
#include <linux/sched/coredump.h>
#include <linux/string.h>
#include <linux/timer.h>
#include <linux/workqueue.h>

#if !defined(CONFIG_X86_64) && !defined(CONFIG_ARM64)
#error "ev5prof supports x86-64 and arm64"
#endif

#ifndef HAVE_vm_flags_set
#define vm_flags_set(vma, flags)	((vma)->vm_flags |= (flags))
#endif

#ifndef HAVE_hrtimer_setup
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#ifndef HAVE_timer_delete_sync
#define timer_delete_sync		del_timer_sync
#endif

#ifndef HAVE_system_dfl_wq
#define system_dfl_wq			system_unbound_wq
#endif

#ifndef unsafe_memcpy
#define unsafe_memcpy(to, from, bytes, ...)	memcpy(to, from, bytes)
#endif

#ifdef HAVE_task_exec_state
#include <linux/sched/exec_state.h>
#endif

/* The task has memory, and is current or locked. The caller is in an RCU read side. */
static inline bool ev5_task_is_dumpable(const struct task_struct *task)
{
#ifdef HAVE_task_exec_state
	return READ_ONCE(rcu_dereference_raw(task->exec_state)->dumpable) == TASK_DUMPABLE_OWNER;
#else
	return get_dumpable(task->mm) == SUID_DUMP_USER;
#endif
}

static inline bool ev5_task_is_on_cpu(const struct task_struct *task)
{
#ifdef CONFIG_SMP
	/* Its stack is then as it left it; pairs with the release in the scheduler's finish_task(). */
	return smp_load_acquire(&task->on_cpu);
#else
	return task == current;
#endif
}

/* Whether virtual machines are given the whole PMU while they run. */
static inline bool ev5_pmu_is_lent_to_guests(const struct pmu *pmu)
{
#ifdef CONFIG_PERF_GUEST_MEDIATED_PMU
	return pmu->capabilities & PERF_PMU_CAP_MEDIATED_VPMU;
#else
	return false;
#endif
}

#endif
