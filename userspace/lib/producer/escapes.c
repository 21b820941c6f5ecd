// SPDX-License-Identifier: LGPL-2.1-or-later
#include "producer/escapes.h"

#define FOLLOWED	1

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

	*sideband = (struct ev5_sideband){ task, .handler = keep_change, .context = escapes };
	for (u32 cpu = 0; cpu < EV5_MAX_CPUS && !escapes->is_unsure; cpu++)
		if (ev5_cpus_has(online, cpu) && ev5_sideband_add_cpu(sideband, cpu) && errno != ESRCH)
			escapes->is_unsure = true;
}

/* Events of CPUs are preferred, since each fork would have to copy those of a task. */
void ev5_escapes_watch(struct ev5_escapes *escapes, const u32 *tasks, size_t count, const struct ev5_cpus *online)
{
	bool sees_all = ev5_sideband_sees_all();

	if (sees_all)
		add_sideband(escapes, -1, online);
	for (size_t i = 0; i < count; i++) {
		*ev5_map_at(&escapes->tasks, tasks[i], 0) = FOLLOWED;
		if (!sees_all && !escapes->is_unsure)
			add_sideband(escapes, (pid_t)tasks[i], online);
	}
}

/* A task's own events tell nothing before its first exec, not even its fork, but all that they tell is ours. */
static bool is_ours(const struct ev5_escapes *escapes, const struct ev5_change *change)
{
	if (escapes->sidebands.at[0].pid >= 0)
		return true;
	if (change->kind == EV5_CHANGE_FORK)
		return ev5_map_get(&escapes->tasks, change->parent_tid, 0);
	return ev5_map_get(&escapes->tasks, change->tid, 0);
}

static void take_exit(struct ev5_escapes *escapes, const struct ev5_change *change)
{
	u64 state = ev5_map_get(&escapes->tasks, change->tid, 0);

	if (state > FOLLOWED && !escapes->count++)
		escapes->name = ev5_words("%s", ev5_string(&escapes->names, state - FOLLOWED));
	/* A leader stays until its id is used again: another thread's exec ends it, and then takes that id. */
	if (state > FOLLOWED || change->tid != change->pid)
		ev5_map_remove(&escapes->tasks, change->tid, 0);
}

static void take_change(struct ev5_escapes *escapes, const struct ev5_change *change)
{
	if (change->kind == EV5_CHANGE_GAP)
		escapes->is_unsure = true;
	else if (!is_ours(escapes, change))
		ev5_map_remove(&escapes->tasks, change->tid, 0);
	else if (change->kind == EV5_CHANGE_FORK || change->kind == EV5_CHANGE_MAP)
		*ev5_map_at(&escapes->tasks, change->tid, 0) = FOLLOWED;
	else if (change->kind == EV5_CHANGE_EXEC)
		*ev5_map_at(&escapes->tasks, change->tid, 0) = FOLLOWED + ev5_intern(&escapes->names, change->name);
	else if (change->kind == EV5_CHANGE_EXIT)
		take_exit(escapes, change);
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
		take_change(escapes, change);
		free(change->name);
	}
	escapes->changes.count = held;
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
