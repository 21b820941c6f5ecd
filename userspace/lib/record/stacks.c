// SPDX-License-Identifier: LGPL-2.1-or-later
#include "record/stacks.h"

#define STEPS		(1U << 15)

/* The epochs of addresses that are in no process. A trace has one for each mode. */
enum { KERNEL_EPOCH = 1, TRACE_EPOCH };

/* A cached step from a node to a callee: one lookup for what otherwise takes three. */
struct ev5_step {
	u64 address;
	u32 caller;
	u32 epoch;
	u32 kind;
	u32 node;
};

void ev5_stacks_init(struct ev5_stacks *stacks, struct ev5_tasks *tasks,
		     const struct ev5prof_config *config)
{
	*stacks = (struct ev5_stacks){
		.profile = tasks->objects->profile,
		.tasks = tasks,
		.unwinder.max_depth = config->max_depth,
		.user_stacks = config->flags & (EV5PROF_CONFIG_USER_FRAMES | EV5PROF_CONFIG_USER_STACK),
		.steps = ev5_alloc(STEPS, sizeof(*stacks->steps)),
	};
}

void ev5_stacks_free(struct ev5_stacks *stacks)
{
	ev5_unwinder_free(&stacks->unwinder);
	ev5_map_free(&stacks->locations);
	ev5_map_free(&stacks->nodes);
	free(stacks->steps);
}

static u32 node_at(struct ev5_stacks *stacks, u32 caller, const struct ev5_location *location)
{
	u64 *id = ev5_map_at(&stacks->locations,
			     location->object << 16 | location->kind << 8 | location->mode,
			     location->offset);
	struct ev5_node node = { caller };

	*id = *id ?: ev5_profile_add(stacks->profile, EV5_LOCATIONS, location);
	node.location = *id;
	id = ev5_map_at(&stacks->nodes, node.caller, node.location);
	*id = *id ?: ev5_profile_add(stacks->profile, EV5_NODES, &node);
	return *id;
}

static u64 special_object(struct ev5_stacks *stacks, enum ev5_object_kind kind)
{
	struct ev5_objects *objects = stacks->tasks->objects;

	return ev5_objects_row(objects, ev5_objects_special(objects, kind));
}

static u32 cut_node(struct ev5_stacks *stacks, u32 caller, enum ev5prof_mode mode)
{
	return node_at(stacks, caller, &(struct ev5_location){
		.object = special_object(stacks, EV5_OBJECT_CUT),
		.mode = mode,
	});
}

/*
 * The length of the system-call instruction before @offset, or zero. After an
 * exec or a signal, a task is in a system call but returns somewhere else.
 */
static size_t syscall_length(const struct ev5_binary *binary, u64 offset)
{
	u64 address;
	u8 code[4];

	if (!binary || !ev5_binary_address(binary, offset - sizeof(code), &address) ||
	    ev5_binary_read(binary, address, code, sizeof(code)) < sizeof(code))
		return 0;
	if (binary->machine == EM_AARCH64)
		return memcmp(code, "\x01\x00\x00\xd4", 4) ? 0 : 4;
	return memcmp(code + 2, "\x0f\x05", 2) && memcmp(code + 2, "\xcd\x80", 2) ? 0 : 2;
}

static void place_in_area(struct ev5_stacks *stacks, struct ev5_process *process,
			  struct ev5_area *area, struct ev5_location *location)
{
	struct ev5_objects *objects = stacks->tasks->objects;

	if (area->object)
		location->offset += area->offset - area->start;
	else if (!process->anonymous)
		process->anonymous = ev5_objects_anonymous(objects, process->pid, process->born);
	location->object = ev5_objects_row(objects, area->object ?: process->anonymous);
	if (!area->in_profile)
		ev5_profile_add(stacks->profile, EV5_MAPPINGS, &(struct ev5_mapping){
			process->pid, location->object, area->start, area->end - area->start,
			area->offset, area->time
		});
	area->in_profile = true;
}

static u32 user_node(struct ev5_stacks *stacks, struct ev5_process *process,
		     const struct ev5_step *step)
{
	struct ev5_location location = { 0, step->address, step->kind, EV5PROF_MODE_USER };
	struct ev5_area *area = ev5_process_area(process,
						 step->address - (step->kind == EV5_AFTER_CALL));

	/* A return address that is no code was never one, nor is anything beyond it. */
	if (!area && step->kind == EV5_AFTER_CALL)
		return cut_node(stacks, 0, EV5PROF_MODE_USER);
	if (area)
		place_in_area(stacks, process, area, &location);
	else
		location.object = special_object(stacks, EV5_OBJECT_UNKNOWN);
	if (step->kind == EV5_AT_SYSCALL) {
		size_t length = syscall_length(area && area->object ? area->object->binary : NULL,
					       location.offset);

		location.offset -= length;
		location.kind = length ? EV5_AT_SYSCALL : EV5_AT_INSTRUCTION;
	}
	return node_at(stacks, step->caller, &location);
}

static __attribute__((noinline)) u32 find_node(struct ev5_stacks *stacks,
					       struct ev5_process *process,
					       const struct ev5_step *step)
{
	bool in_kernel = step->epoch == KERNEL_EPOCH;

	if (process)
		return user_node(stacks, process, step);
	return node_at(stacks, step->caller, &(struct ev5_location){
		.object = special_object(stacks, in_kernel ? EV5_OBJECT_KERNEL : EV5_OBJECT_TRACE),
		.offset = step->address,
		.kind = step->kind,
		.mode = in_kernel ? EV5PROF_MODE_KERNEL : step->epoch - TRACE_EPOCH,
	});
}

static inline u32 descend(struct ev5_stacks *stacks, struct ev5_process *process, u32 epoch,
			  u32 caller, u64 address, enum ev5_location_kind kind)
{
	struct ev5_step *step = &stacks->steps[ev5_hash(address, (u64)epoch << 32 | caller) % STEPS];

	if (step->address != address || step->caller != caller || step->epoch != epoch ||
	    step->kind != kind) {
		*step = (struct ev5_step){ address, caller, epoch, kind };
		step->node = find_node(stacks, process, step);
	}
	return step->node;
}

static u32 user_callers(struct ev5_stacks *stacks, struct ev5_process *process,
			const struct ev5prof_sample *sample, u64 pc)
{
	struct ev5_unwinder *unwinder = &stacks->unwinder;
	u32 node = 0;

	if (!ev5_unwind(unwinder, process, sample, pc))
		node = cut_node(stacks, 0, EV5PROF_MODE_USER);
	for (size_t i = unwinder->callers.count; i--;)
		node = descend(stacks, process, process->epoch, node, unwinder->callers.at[i].address,
			       unwinder->callers.at[i].kind);
	return node;
}

static inline u32 user_stack(struct ev5_stacks *stacks, struct ev5_process *process,
			     const struct ev5prof_sample *sample, u64 pc, enum ev5_location_kind kind)
{
	u32 node = stacks->user_stacks ? user_callers(stacks, process, sample, pc) : 0;

	return descend(stacks, process, process->epoch, node, pc, kind);
}

static u32 kernel_stack(struct ev5_stacks *stacks, struct ev5_process *process,
			const struct ev5prof_sample *sample)
{
	u32 node = 0;

	if (sample->user_depth && process)
		node = user_stack(stacks, process, sample, sample->frames[sample->kernel_depth],
				  sample->flags & EV5PROF_SAMPLE_SYSCALL ? EV5_AT_SYSCALL :
									   EV5_AT_INSTRUCTION);
	else if (sample->flags & EV5PROF_SAMPLE_USER_CUT)
		node = cut_node(stacks, 0, EV5PROF_MODE_USER);
	if (sample->flags & EV5PROF_SAMPLE_KERNEL_CUT)
		node = cut_node(stacks, node, EV5PROF_MODE_KERNEL);
	for (size_t i = sample->kernel_depth; i--;)
		node = descend(stacks, NULL, KERNEL_EPOCH, node, sample->frames[i], EV5_AFTER_CALL);
	return descend(stacks, NULL, KERNEL_EPOCH, node, sample->pc, EV5_AT_INSTRUCTION);
}

static u32 add_thread(struct ev5_profile *profile, u32 pid, u32 tid, const char *process_name,
		      const char *name, u64 flags)
{
	return ev5_profile_add(profile, EV5_THREADS, &(struct ev5_thread){
		pid, tid, ev5_text_id(profile, process_name), ev5_text_id(profile, name), flags
	});
}

static u32 add_taskless(struct ev5_stacks *stacks, const struct ev5prof_sample *sample, u32 *thread)
{
	bool fed = sample->flags & EV5PROF_SAMPLE_FED;
	u32 *row = fed ? &stacks->trace_thread : &stacks->idle_thread;
	const char *name = fed ? "[trace]" : "[idle]";

	*row = *row ?: add_thread(stacks->profile, 0, 0, name, name, fed ? 0 : EV5_THREAD_IDLE);
	*thread = *row;
	if (!fed)
		return kernel_stack(stacks, NULL, sample);
	return descend(stacks, NULL, TRACE_EPOCH + sample->mode, 0, sample->pc, EV5_AT_INSTRUCTION);
}

u32 ev5_stacks_add(struct ev5_stacks *stacks, const struct ev5prof_sample *sample, u32 *thread)
{
	struct ev5_task *task = stacks->tasks->last;
	struct ev5_process *process;

	if (sample->flags & (EV5PROF_SAMPLE_FED | EV5PROF_SAMPLE_IDLE))
		return add_taskless(stacks, sample, thread);
	if (!task || task->tid != sample->tid || task->process->pid != sample->pid) {
		task = ev5_tasks_find(stacks->tasks, sample->pid, sample->tid);
		stacks->tasks->last = task;
	}
	process = task->process;
	if (!task->row || task->row_renames != process->renames) {
		task->row = add_thread(stacks->profile, process->pid, task->tid, process->name,
				       task->name, 0);
		task->row_renames = process->renames;
	}
	*thread = task->row;
	if (sample->mode == EV5PROF_MODE_USER)
		return user_stack(stacks, process, sample, sample->pc, EV5_AT_INSTRUCTION);
	return kernel_stack(stacks, process, sample);
}
