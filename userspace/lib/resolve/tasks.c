// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/tasks.h"

/* A task is sampled in the kernel for a while after its exit has been told. */
#define AFTERLIFE_NS	(5 * NS_PER_S)
/* An exit may be told this much later than it has happened. */
#define EXIT_DELAY_NS	(3 * NS_PER_S)
#define AUDITED_SLOTS	8192
/* Each fork copies its parent's mappings, so a few events could ask for any amount of memory. */
#define MAX_AREAS	(1U << 22)

struct ev5_task *ev5_tasks_thread(const struct ev5_tasks *tasks, u32 tid)
{
	return (void *)ev5_map_get(&tasks->by_tid, tid, 0);
}

struct ev5_process *ev5_tasks_process(const struct ev5_tasks *tasks, u32 pid)
{
	return (void *)ev5_map_get(&tasks->by_pid, pid, 0);
}

static void set_name(char *name, const char *text)
{
	snprintf(name, EV5_TASK_NAME, "%s", text);
}

u32 ev5_tasks_new_epoch(struct ev5_tasks *tasks)
{
	tasks->epochs = tasks->epochs < UINT32_MAX - EV5_FIRST_EPOCH ? tasks->epochs + 1 : 0;
	return EV5_FIRST_EPOCH + tasks->epochs;
}

/* Another program has the process's id from @time on, and may write its JIT map anew. */
static void succeed(struct ev5_process *process, u64 time)
{
	if (!process || !process->anonymous || !time)
		return;
	process->anonymous->jit.ended = process->anonymous->jit.ended ?: time;
	process->anonymous->jit.successor_began = time;
}

/* A process lasts as long as its tasks, so one must follow. */
static struct ev5_process *new_process(struct ev5_tasks *tasks, u32 pid)
{
	struct ev5_process *process = ev5_alloc(1, sizeof(*process));

	process->pid = pid;
	set_name(process->name, "[unknown]");
	process->epoch = ev5_tasks_new_epoch(tasks);
	*ev5_map_at(&tasks->by_pid, pid, 0) = (uintptr_t)process;
	return process;
}

static void free_task(struct ev5_tasks *tasks, struct ev5_task *task)
{
	struct ev5_process *process = task->process;

	process->living -= !task->exited;
	if (!--process->threads) {
		if (ev5_tasks_process(tasks, process->pid) == process)
			ev5_map_remove(&tasks->by_pid, process->pid, 0);
		tasks->areas -= process->areas.count;
		ev5_areas_free(&process->areas);
		free(process);
	}
	free(task);
	tasks->last = NULL;
}

/* Replaces any earlier task with that id. */
static struct ev5_task *new_task(struct ev5_tasks *tasks, struct ev5_process *process, u32 tid,
				 const char *name)
{
	u64 *slot = ev5_map_at(&tasks->by_tid, tid, 0);
	struct ev5_task *task = ev5_alloc(1, sizeof(*task)), *old = (void *)*slot;

	task->tid = tid;
	task->process = process;
	set_name(task->name, name);
	process->threads++;
	process->living++;
	*slot = (uintptr_t)task;
	if (old)
		free_task(tasks, old);
	return task;
}

void ev5_tasks_free(struct ev5_tasks *tasks)
{
	ev5_each_value(struct ev5_task, task, &tasks->by_tid)
		free_task(tasks, task);
	ev5_map_free(&tasks->by_tid);
	ev5_map_free(&tasks->by_pid);
	free(tasks->exits.at);
	tasks->exits = (typeof(tasks->exits)){};
}

static void mark(struct ev5_tasks *tasks, const struct ev5_process *process, struct ev5_mapped *object)
{
	if (!object)
		return;
	object->in_use = true;
	object->needed_ns = process->living ? tasks->objects->now : object->needed_ns;
}

void ev5_tasks_mark_objects(struct ev5_tasks *tasks)
{
	tasks->marks++;
	ev5_each_value(struct ev5_task, task, &tasks->by_tid) {
		struct ev5_process *process = task->process;

		if (process->marked == tasks->marks)
			continue;
		process->marked = tasks->marks;
		mark(tasks, process, process->anonymous);
		ev5_each_area(area, &process->areas)
			mark(tasks, process, area->object);
	}
}

void ev5_tasks_forget_rows(struct ev5_tasks *tasks)
{
	tasks->marks++;
	ev5_each_value(struct ev5_task, task, &tasks->by_tid) {
		task->row = 0;
		if (task->process->marked == tasks->marks)
			continue;
		task->process->marked = tasks->marks;
		ev5_each_area(area, &task->process->areas)
			area->in_profile = false;
	}
	tasks->last = NULL;
}

static struct ev5_process *fork_process(struct ev5_tasks *tasks, const struct ev5_task *parent,
					const struct ev5_change *change)
{
	struct ev5_process *process = new_process(tasks, change->pid);

	process->parent = change->parent_pid;
	process->has_jit = parent->process->has_jit;
	process->born = change->time;
	process->program_began = change->time;
	set_name(process->name, parent->name);
	if (tasks->areas + parent->process->areas.count > MAX_AREAS) {
		ev5_profile_note(tasks->objects->profile, "the processes had more than %u mappings of code at once, so some have no names",
				 MAX_AREAS);
		return process;
	}
	tasks->areas += parent->process->areas.count;
	ev5_areas_copy(&process->areas, &parent->process->areas);
	ev5_each_area(copy, &process->areas) {
		copy->time = change->time;
		copy->in_profile = false;
	}
	return process;
}

static void apply_fork(struct ev5_tasks *tasks, const struct ev5_change *change)
{
	struct ev5_task *parent = ev5_tasks_thread(tasks, change->parent_tid);
	struct ev5_process *process = ev5_tasks_process(tasks, change->pid);

	if (parent && parent->process->pid != change->parent_pid)
		parent = NULL;
	if (change->pid != change->tid) {
		if (process)
			new_task(tasks, process, change->tid, parent ? parent->name : process->name);
		return;
	}
	succeed(process, change->time);
	if (parent) {
		new_task(tasks, fork_process(tasks, parent, change), change->tid, parent->name);
	} else if (process) {
		/* A stranger has the id now, and must not get the old names. */
		new_task(tasks, new_process(tasks, change->pid), change->tid, "[unknown]");
	}
}

static void rename_task(struct ev5_tasks *tasks, struct ev5_process *process,
			const struct ev5_change *change)
{
	new_task(tasks, process, change->tid, change->name);
	if (change->tid == change->pid) {
		set_name(process->name, change->name);
		process->renames++;
	}
}

static void forget_areas(struct ev5_tasks *tasks, struct ev5_process *process)
{
	tasks->areas -= process->areas.count;
	ev5_areas_free(&process->areas);
	process->epoch = ev5_tasks_new_epoch(tasks);
}

bool ev5_tasks_would_replace(const struct ev5_tasks *tasks, const struct ev5_change *map,
			     const struct ev5_mapped *object)
{
	const struct ev5_process *process = ev5_tasks_process(tasks, map->pid);

	if (process)
		ev5_each_overlap(area, &process->areas, map->start, map->start + map->size)
			if (area->object != object)
				return true;
	return false;
}

static bool same_code(const struct ev5_area *a, const struct ev5_area *b)
{
	return a->object == b->object && (!a->object || a->start - a->offset == b->start - b->offset);
}

static void add_area(struct ev5_tasks *tasks, struct ev5_process *process, struct ev5_area added)
{
	ev5_each_overlap(area, &process->areas, added.start, added.end) {
		if (same_code(area, &added) && area->start <= added.start && added.end <= area->end)
			return;
		added.replaced = ev5_max(added.replaced, same_code(area, &added) ? area->replaced : added.time);
	}
	tasks->areas -= process->areas.count;
	ev5_areas_insert(&process->areas, &added);
	tasks->areas += process->areas.count;
	process->last_replaced = ev5_max(process->last_replaced, added.replaced);
	process->epoch = ev5_tasks_new_epoch(tasks);
}

/*
 * Programs copy their code into huge pages, at the same address. Returns the end of the part of
 * @added that is such a copy of the file that was there, or that is just before it.
 */
static u64 keep_moved_code(struct ev5_tasks *tasks, struct ev5_process *process, struct ev5_area *added)
{
	const struct ev5_area *under = ev5_process_area(process, added->start), *file = under ?: ev5_process_area(process, added->start - 1);
	const struct ev5_lookups *lookups = tasks->objects->producer->lookups;
	const struct ev5_binary *binary = file && file->object ? ev5_objects_binary(tasks->objects, file->object) : NULL;
	struct ev5_area copy = *added;

	if (!binary)
		return added->start;
	copy.object = file->object;
	copy.offset = file->offset + added->start - file->start;
	copy.end = under ? ev5_min(added->end, under->end) : added->end;
	if (!lookups->has_code || !lookups->has_code(process->pid, copy.start, copy.end - copy.start, binary, copy.offset)) {
		added->covers_file = under;
		return added->start;
	}
	add_area(tasks, process, copy);
	return copy.end;
}

struct ev5_mapped *ev5_process_anonymous(struct ev5_tasks *tasks, struct ev5_process *process)
{
	if (!process->anonymous)
		process->anonymous = ev5_objects_anonymous(tasks->objects, process->pid, ev5_max(process->born, process->program_began));
	return process->anonymous;
}

static void apply_map(struct ev5_tasks *tasks, struct ev5_process *process,
		      const struct ev5_change *change)
{
	struct ev5_area added = {
		.start = change->start,
		.end = change->start + change->size,
		.offset = change->offset,
		.time = change->time,
		.object = ev5_objects_mapped(tasks->objects, change, process->parent),
	};

	if (added.end <= added.start)
		return;
	if (added.object && !added.object->binary && ev5_is_jitdump(change->name)) {
		ev5_objects_take_jitdump(tasks->objects, ev5_process_anonymous(tasks, process), change);
		process->epoch = ev5_tasks_new_epoch(tasks);
	}
	if (!added.object)
		added.start = keep_moved_code(tasks, process, &added);
	if (added.start == added.end)
		return;
	/* The kernel has pages of its own there, such as [vsyscall]. */
	process->has_jit |= !added.object && (*change->name != '[' || !strncmp(change->name, "[anon", strlen("[anon")));
	add_area(tasks, process, added);
}

static void end_task(struct ev5_tasks *tasks, struct ev5_task *task, u64 time)
{
	if (!task || task->exited)
		return;
	*ev5_push(&tasks->exits) = (struct ev5_exit){ time, task->tid };
	task->exited = time;
	if (!--task->process->living && task->process->anonymous)
		task->process->anonymous->jit.ended = time;
}

/* None is told when polling, for a thread that has done an exec, or where changes were lost. */
void ev5_tasks_audit(struct ev5_tasks *tasks, u64 now)
{
	const struct ev5_map *map = &tasks->by_tid;

	for (size_t i = 0; i < ev5_min(map->capacity, AUDITED_SLOTS); i++) {
		struct ev5_task *task = (void *)map->slots[tasks->audited++ & (map->capacity - 1)].value;

		if (!task || task->exited || !task->tid)
			continue;
		task->missed = tasks->objects->producer->lookups->is_gone(task->process->pid, task->tid) ? task->missed ?: now : 0;
		if (task->missed && now - task->missed >= EXIT_DELAY_NS)
			end_task(tasks, task, task->missed);
	}
}

static void apply_to(struct ev5_tasks *tasks, struct ev5_process *process,
		     const struct ev5_change *change)
{
	if (change->kind == EV5_CHANGE_MAP) {
		apply_map(tasks, process, change);
		return;
	}
	if (change->kind == EV5_CHANGE_EXEC) {
		succeed(process, change->time);
		forget_areas(tasks, process);
		process->anonymous = NULL;
		process->has_jit = false;
		process->program_began = change->time;
	}
	rename_task(tasks, process, change);
}

static struct ev5_process *ensure_process(struct ev5_tasks *tasks, u32 pid)
{
	struct ev5_process *process = ev5_tasks_process(tasks, pid);

	if (!process) {
		process = new_process(tasks, pid);
		new_task(tasks, process, pid, process->name);
	}
	return process;
}

void ev5_tasks_learn(struct ev5_tasks *tasks, const struct ev5_change *change)
{
	apply_to(tasks, ensure_process(tasks, change->pid), change);
}

static void apply_scanned(void *tasks, const struct ev5_change *change)
{
	ev5_tasks_learn(tasks, change);
}

/* A polled process is read when it has a sample. Opening its files only then would hold up others. */
static void open_ahead(void *context, const struct ev5_change *change)
{
	struct ev5_tasks *tasks = context;

	ensure_process(tasks, change->pid);
	if (change->kind == EV5_CHANGE_MAP)
		ev5_objects_mapped(tasks->objects, change, 0);
}

/* Looks one process up, or with @pid zero all that are followed. */
static void scan(struct ev5_tasks *tasks, u32 pid)
{
	const struct ev5_producer *producer = tasks->objects->producer;
	ev5_change_handler *handler = tasks->polls ? open_ahead : apply_scanned;
	DECLARE_ARRAY(u32) pids = {};

	if (pid || producer->follows_all)
		return producer->lookups->describe(pid, handler, tasks);
	ev5_each_value(struct ev5_process, process, &tasks->by_pid)
		if (process->pid)
			*ev5_push(&pids) = process->pid;
	ev5_each(known, &pids)
		producer->lookups->describe(*known, handler, tasks);
	free(pids.at);
}

/* After a loss, any process may be running other code than it was seen to map. */
static void apply_gap(struct ev5_tasks *tasks)
{
	struct ev5_profile *profile = tasks->objects->profile;

	if (!tasks->objects->producer->lookups->describe)
		return ev5_profile_note(profile, "forks, execs and mappings may be among what was lost, and the code of those processes then has no name or an earlier program's");
	ev5_profile_note(profile, "some forks, execs and mappings were lost, so all processes were read anew; code that had gone by then has no names");
	ev5_each_value(struct ev5_process, process, &tasks->by_pid)
		forget_areas(tasks, process);
	scan(tasks, 0);
}

/* A recording of the past has only what is wanted, and tells running processes by their names and mappings. */
static bool is_followed(const struct ev5_tasks *tasks, const struct ev5_change *change)
{
	const struct ev5_producer *producer = tasks->objects->producer;

	return producer->is_past || ev5_tasks_process(tasks, change->pid) ||
	       (producer->follows_all && change->kind == EV5_CHANGE_EXEC);
}

void ev5_tasks_apply(struct ev5_tasks *tasks, const struct ev5_change *change)
{
	if (change->kind == EV5_CHANGE_GAP) {
		apply_gap(tasks);
	} else if (change->kind == EV5_CHANGE_FOUND) {
		scan(tasks, change->pid);
	} else if (!change->pid) {
		/* It is outside this PID namespace. */
	} else if (change->kind == EV5_CHANGE_BORN) {
		if (!tasks->polls)
			ensure_process(tasks, change->pid)->born = change->time;
	} else if (change->kind == EV5_CHANGE_FORK) {
		apply_fork(tasks, change);
	} else if (change->kind == EV5_CHANGE_EXIT) {
		end_task(tasks, ev5_tasks_thread(tasks, change->tid), change->time);
	} else if (is_followed(tasks, change)) {
		ev5_tasks_learn(tasks, change);
	}
}

void ev5_tasks_reap(struct ev5_tasks *tasks, u64 now)
{
	size_t done = 0;

	while (done < tasks->exits.count && tasks->exits.at[done].time + AFTERLIFE_NS <= now)
		done++;
	/* The rest must be moved, which pays only for a good part of them. */
	if (!done || done < tasks->exits.count / 8)
		return;
	for (struct ev5_exit *exit = tasks->exits.at; exit < tasks->exits.at + done; exit++) {
		struct ev5_task *task = ev5_tasks_thread(tasks, exit->tid);

		if (task && task->exited == exit->time) {
			ev5_map_remove(&tasks->by_tid, exit->tid, 0);
			free_task(tasks, task);
		}
	}
	tasks->exits.count -= done;
	memmove(tasks->exits.at, tasks->exits.at + done, tasks->exits.count * sizeof(struct ev5_exit));
}

struct ev5_task *ev5_tasks_find(struct ev5_tasks *tasks, u32 pid, u32 tid)
{
	struct ev5_process *process;
	struct ev5_task *task = ev5_tasks_thread(tasks, tid);

	if (task && task->process->pid == pid)
		return task;
	if (pid && !ev5_tasks_process(tasks, pid) && tasks->objects->producer->lookups->describe)
		scan(tasks, pid);
	process = ensure_process(tasks, pid);
	task = ev5_tasks_thread(tasks, tid);
	return task && task->process == process ? task : new_task(tasks, process, tid, process->name);
}
