// SPDX-License-Identifier: LGPL-2.1-or-later
#include "producer/escapes.h"
#include "producer/procfs.h"

/* Among the flags in /proc/PID/stat. */
#define PF_EXITING	4

enum stage {
	NOT_FOLLOWED,
	FOLLOWED,
	/* It has done an exec, and has neither mapped nor forked since. */
	IN_EXEC,
	/* Then it has seemed to exit. */
	SUSPECT,
	STAGES
};

static void keep_change(void *context, const struct ev5_change *change)
{
	struct ev5_escapes *escapes = context;
	struct ev5_change *kept = ev5_push(&escapes->changes);

	*kept = *change;
	kept->name = change->kind == EV5_CHANGE_EXEC ? ev5_copy(change->name) : NULL;
}

static void add_sideband(struct ev5_escapes *escapes, pid_t task, const struct ev5_cpus *online)
{
	struct ev5_sideband *sideband = ev5_push(&escapes->sidebands);

	*sideband = (struct ev5_sideband){ task, .handler = keep_change, .context = escapes, .is_sparing = task < 0 };
	for (u32 cpu = 0; cpu < EV5_MAX_CPUS && !escapes->is_unsure; cpu++)
		if (ev5_cpus_has(online, cpu) && ev5_sideband_add_cpu(sideband, cpu))
			escapes->is_unsure = errno != ESRCH;
}

static u64 state_of(const struct ev5_escapes *escapes, u32 tid)
{
	return ev5_map_get(&escapes->tasks, tid, 0);
}

static void set_state(struct ev5_escapes *escapes, u32 tid, enum stage stage, u64 name)
{
	if (stage == NOT_FOLLOWED)
		ev5_map_remove(&escapes->tasks, tid, 0);
	else
		*ev5_map_at(&escapes->tasks, tid, 0) = name * STAGES + stage;
}

/* Events of CPUs are preferred, since each fork would have to copy those of a task. */
void ev5_escapes_watch(struct ev5_escapes *escapes, const u32 *tasks, size_t count, const struct ev5_cpus *online)
{
	escapes->sees_all = ev5_sideband_sees_all();
	if (escapes->sees_all)
		add_sideband(escapes, -1, online);
	for (size_t i = 0; i < count; i++) {
		set_state(escapes, tasks[i], FOLLOWED, 0);
		if (!escapes->sees_all && !escapes->is_unsure)
			add_sideband(escapes, (pid_t)tasks[i], online);
	}
}

static void count_escape(struct ev5_escapes *escapes, u64 state)
{
	if (!escapes->count++)
		escapes->name = ev5_words("%s", ev5_string(&escapes->names, state / STAGES));
}

/* A task's own events tell nothing before its first exec, not even its fork, but all that they tell is ours. */
static enum stage next_stage(const struct ev5_escapes *escapes, enum stage stage, const struct ev5_change *change)
{
	if (stage == SUSPECT || (stage == NOT_FOLLOWED && escapes->sees_all))
		return NOT_FOLLOWED;
	if (change->kind == EV5_CHANGE_EXEC)
		return IN_EXEC;
	if (change->kind != EV5_CHANGE_EXIT)
		return FOLLOWED;
	if (stage == IN_EXEC)
		return escapes->sees_all ? SUSPECT : NOT_FOLLOWED;
	/* A leader stays until its id is used again: another thread's exec ends it, and then takes that id. */
	return change->tid == change->pid ? FOLLOWED : NOT_FOLLOWED;
}

static void take_change(struct ev5_escapes *escapes, const struct ev5_change *change)
{
	u32 actor = change->kind == EV5_CHANGE_FORK ? change->parent_tid : change->tid;
	u64 state = state_of(escapes, actor);
	enum stage stage = state % STAGES, next = next_stage(escapes, stage, change);

	if (stage == SUSPECT || (stage == IN_EXEC && next == NOT_FOLLOWED))
		count_escape(escapes, state);
	set_state(escapes, actor, next, next == IN_EXEC ? ev5_intern(&escapes->names, change->name) : state / STAGES);
	if (change->kind == EV5_CHANGE_FORK)
		set_state(escapes, change->tid, next, 0);
}

static int compare_times(const void *left, const void *right)
{
	return ev5_compare(((const struct ev5_change *)left)->time, ((const struct ev5_change *)right)->time);
}

/* Each CPU has its own ring, so only what came before the first was read is complete. */
void ev5_escapes_update(struct ev5_escapes *escapes)
{
	u64 complete_until = ev5_now();
	size_t held = 0;

	ev5_each(sideband, &escapes->sidebands)
		ev5_sideband_read(sideband);
	ev5_sort(&escapes->changes, compare_times);
	ev5_each(change, &escapes->changes) {
		if (change->time > complete_until) {
			escapes->changes.at[held++] = *change;
			continue;
		}
		if (change->kind == EV5_CHANGE_GAP)
			escapes->is_unsure = true;
		else
			take_change(escapes, change);
		free(change->name);
	}
	escapes->changes.count = held;
}

static bool lives_on(u32 pid)
{
	char stat[256];
	const char *fields = strrchr(ev5_read_file(stat, sizeof(stat), "/proc/%u/stat", pid), ')');
	u32 flags;

	return fields && sscanf(fields, ") %*c %*d %*d %*d %*d %*d %u", &flags) == 1 && !(flags & PF_EXITING);
}

/* A suspect that ends while the others are looked up is in the rings afterwards. */
void ev5_escapes_finish(struct ev5_escapes *escapes)
{
	bool has_proc = ev5_proc_is_ours();
	struct ev5_map living = {};

	ev5_escapes_update(escapes);
	ev5_each_slot(task, &escapes->tasks)
		if (has_proc && task->value % STAGES == SUSPECT && lives_on(task->a))
			*ev5_map_at(&living, task->a, 0) = task->value;
	ev5_escapes_update(escapes);
	ev5_each_slot(task, &living)
		if (task->value && task->value == state_of(escapes, task->a))
			count_escape(escapes, task->value);
	ev5_map_free(&living);
}

void ev5_escapes_close(struct ev5_escapes *escapes)
{
	ev5_each(sideband, &escapes->sidebands)
		ev5_sideband_close(sideband);
	ev5_each(change, &escapes->changes)
		free(change->name);
	free(escapes->sidebands.at);
	free(escapes->changes.at);
	ev5_map_free(&escapes->tasks);
	ev5_strings_free(&escapes->names);
	*escapes = (struct ev5_escapes){};
}
