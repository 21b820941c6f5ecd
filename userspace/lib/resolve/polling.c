// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/polling.h"

#define NAME_BYTES	sizeof(((struct ev5prof_program *)0)->thread_name)

/* What is gone from /proc stays, as the samples since the last look may be in it. */
static void learn_mapping(void *context, const struct ev5_change *seen)
{
	struct ev5_tasks *tasks = context;
	struct ev5_change change = *seen;

	change.time = tasks->round;
	ev5_tasks_learn(tasks, &change);
}

static void learn_name(struct ev5_tasks *tasks, u32 pid, u32 tid, const char *padded)
{
	const struct ev5_task *task = ev5_tasks_thread(tasks, tid);
	char name[NAME_BYTES + 1] = "";

	memcpy(name, padded, NAME_BYTES);
	if (!task || task->process->pid != pid || strcmp(task->name, name) != 0)
		ev5_tasks_learn(tasks, &(struct ev5_change){
			.kind = EV5_CHANGE_RENAME, .pid = pid, .tid = tid, .name = name
		});
}

/* An exec, or the reuse of the id, lies somewhere after the process's last sample. */
static struct ev5_process *begin_program(struct ev5_tasks *tasks, u32 pid,
					 const struct ev5prof_program *program)
{
	struct ev5_process *process = ev5_tasks_process(tasks, pid);
	u64 earliest = ev5_max(program->born, process ? process->last_sample : 0);

	ev5_tasks_learn(tasks, &(struct ev5_change){
		.time = earliest, .kind = EV5_CHANGE_EXEC, .pid = pid, .tid = pid, .name = ""
	});
	process = ev5_tasks_process(tasks, pid);
	process->born = program->born;
	process->execs = program->execs;
	process->polled = 0;
	process->sampled_since = 0;
	return process;
}

void ev5_poll_for(struct ev5_tasks *tasks, const struct ev5prof_sample *sample)
{
	const struct ev5prof_part *part = ev5_sample_part(sample, EV5PROF_PART_PROGRAM);
	const struct ev5prof_program *program = part ? (const void *)part->words : NULL;
	struct ev5_process *process = ev5_tasks_process(tasks, sample->pid);

	if (!program || !sample->pid)
		return;
	if (!process || process->born != program->born || process->execs != program->execs)
		process = begin_program(tasks, sample->pid, program);
	process->last_sample = sample->header.time;
	if (strncmp(process->name, program->process_name, NAME_BYTES) != 0)
		learn_name(tasks, sample->pid, sample->pid, program->process_name);
	learn_name(tasks, sample->pid, sample->tid, program->thread_name);
	/* In the middle of an exec there is no program to compare with yet. */
	if (process->polled == tasks->round || !program->end_code)
		return;
	tasks->objects->producer->lookups->describe_program(sample->pid, sample->tid, program, learn_mapping, tasks);
	process->sampled_since = process->polled;
	process->polled = tasks->round;
	process->epoch = ev5_tasks_new_epoch(tasks);
}
