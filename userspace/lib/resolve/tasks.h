/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The threads and address spaces as they stood at the sample that is being read. */
#ifndef EV5_TASKS_H
#define EV5_TASKS_H

#include "resolve/areas.h"
#include "resolve/objects.h"

#define EV5_TASK_NAME		65
/* Lower ones are free for addresses that belong to no process. */
#define EV5_FIRST_EPOCH		16

struct ev5_process {
	u32 pid;
	/* Its parent's pid, if it was seen to fork. */
	u32 parent;
	/* Changes with @areas, and is never shared, so it can stand for them in a cache. */
	u32 epoch;
	u32 renames;
	/* Its tasks, and those of them that have not exited. */
	size_t threads;
	size_t living;
	u64 born;
	/* Its last fork or exec, and the latest of its areas' @replaced. */
	u64 program_began;
	u64 last_replaced;
	/* If not zero, the samples being read may be as old as this. */
	u64 sampled_since;
	/* When polling: the round in which /proc was last read for it, and what its samples tell. */
	u64 polled;
	u64 execs;
	u64 last_sample;
	char name[EV5_TASK_NAME];
	struct ev5_areas areas;
	/* The last round of marks that has visited it. */
	u64 marked;
	struct ev5_mapped *anonymous;
	/* As of its last sample; and the last map of the module's that was true of it, at that epoch. */
	u64 layout;
	u32 agreed_version;
	u32 agreed_epoch;
	/* Whether it has mapped code that is of no file. */
	bool has_jit;
};

struct ev5_task {
	u32 tid;
	/* Its row in the profile, if that still has the right names. */
	u32 row;
	u32 row_renames;
	u64 exited;
	/* Since when it is known to be gone without an exit, or zero. */
	u64 missed;
	/* The id of the cgroup that its row has. */
	u64 cgroup;
	struct ev5_process *process;
	char name[EV5_TASK_NAME];
};

struct ev5_exit {
	u64 time;
	u32 tid;
};

/* Valid with @objects set. */
struct ev5_tasks {
	struct ev5_objects *objects;
	/* The producer tells no changes, so processes are looked up once a round, which is known by its time. */
	bool polls;
	u64 round;
	struct ev5_map by_tid;
	struct ev5_map by_pid;
	DECLARE_ARRAY(struct ev5_exit) exits;
	u32 epochs;
	u64 marks;
	/* The slot of @by_tid at which the next audit begins. */
	size_t audited;
	/* Of all processes. */
	size_t areas;
	/* The last sample's, until any task ends or is renamed. */
	struct ev5_task *last;
};

void ev5_tasks_free(struct ev5_tasks *tasks);
void ev5_tasks_apply(struct ev5_tasks *tasks, const struct ev5_change *change);
/* Applies an exec, a rename or a mapping, and follows its process from now on. */
void ev5_tasks_learn(struct ev5_tasks *tasks, const struct ev5_change *change);
/* Whether a mapping puts @object where its process is known to have other code. */
bool ev5_tasks_would_replace(const struct ev5_tasks *tasks, const struct ev5_change *map,
			     const struct ev5_mapped *object);
/* Forgets the tasks that exited well before @now. */
void ev5_tasks_reap(struct ev5_tasks *tasks, u64 now);
/* Looks for tasks whose exit was never told, and ends those that have stayed away. */
void ev5_tasks_audit(struct ev5_tasks *tasks, u64 now);
/* Marks the objects that are mapped as in use, and those of living processes as needed. */
void ev5_tasks_mark_objects(struct ev5_tasks *tasks);
/* For a profile that begins anew. */
void ev5_tasks_forget_rows(struct ev5_tasks *tasks);
u32 ev5_tasks_new_epoch(struct ev5_tasks *tasks);
/* These two give NULL for what is not followed. */
struct ev5_task *ev5_tasks_thread(const struct ev5_tasks *tasks, u32 tid);
struct ev5_process *ev5_tasks_process(const struct ev5_tasks *tasks, u32 pid);
/* These two are never NULL. */
struct ev5_mapped *ev5_process_anonymous(struct ev5_tasks *tasks, struct ev5_process *process);
struct ev5_task *ev5_tasks_find(struct ev5_tasks *tasks, u32 pid, u32 tid);

static inline struct ev5_area *ev5_process_area(const struct ev5_process *process, u64 address)
{
	return ev5_area_at(&process->areas, address);
}

/* Whether other code may have been there when the samples were taken. @area may be NULL. */
static inline bool ev5_area_is_ambiguous(const struct ev5_process *process,
					 const struct ev5_area *area)
{
	return process->sampled_since &&
	       ev5_max(process->program_began, area ? area->replaced : 0) > process->sampled_since;
}

#endif
