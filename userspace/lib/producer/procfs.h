/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What /proc knows of processes that were there before the recording. */
#ifndef EV5_PROCFS_H
#define EV5_PROCFS_H

#include "base/quantity.h"
#include "sources/event.h"

/* False if /proc belongs to another PID namespace; nothing is read from it then. */
bool ev5_proc_is_ours(void);
/* These two are as in struct ev5_lookups. */
void ev5_proc_describe(u32 pid, ev5_change_handler *handler, void *context);
void ev5_proc_describe_program(u32 pid, u32 tid, const struct ev5prof_program *program,
			       ev5_change_handler *handler, void *context);
/* Calls @visit for every process, with its parent. */
void ev5_proc_describe_cgroups(ev5_change_handler *handler, void *context);
void ev5_proc_each_parent(void (*visit)(void *context, u32 pid, u32 parent), void *context);
/* The process of a thread, or zero. */
u32 ev5_proc_pid_of(u32 tid);
/* Of a thread, or of any thread of a process. */
bool ev5_proc_is_alive(u32 id, bool whole_process);
/* What a process's id is in its own namespace. */
u32 ev5_proc_own_pid(u32 pid);

/* CPU time so far in nanoseconds, of the busy @cpus (NULL for all), a task, or a cgroup. */
u64 ev5_proc_busy_ns(const struct ev5_cpus *cpus);
u64 ev5_proc_task_ns(u32 id, bool whole_process);
u64 ev5_cgroup_ns(const char *directory);

#endif
