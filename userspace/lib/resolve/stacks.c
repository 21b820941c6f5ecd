// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/polling.h"
#include "resolve/stacks.h"

#define SKIPS		(1U << 13)
#define KNOWN_SETS	(1U << 16)
#define KNOWN_WAYS	4UL
/* Locations and nodes come fastest at first, and growing would then copy them many times. */
#define FIRST_ROWS	(1U << 14)
/* For what is rare, so that the usual sample does not pay for its registers. */
#define __noinline	__attribute__((noinline))

/* The epochs of addresses that are in no process. A trace has one for each mode. */
enum { KERNEL_EPOCH = 1, TRACE_EPOCH };

static void make_room(struct ev5_profile *profile, enum ev5_table table)
{
	size_t words = ev5_schemas[table].width;

	ev5_reserve_unset(&profile->tables[table], FIRST_ROWS * words);
	profile->indexes[table].capacity = 2UL * FIRST_ROWS;
	ev5_index_rebuild(&profile->indexes[table], (struct ev5_indexed){
		profile->tables[table].at, ev5_rows(profile, table), words * sizeof(u64), words
	});
}

void ev5_stacks_init(struct ev5_stacks *stacks, struct ev5_tasks *tasks, struct ev5_cgroups *cgroups)
{
	const struct ev5_producer *producer = tasks->objects->producer;

	*stacks = (struct ev5_stacks){
		.profile = tasks->objects->profile,
		.tasks = tasks,
		.unwinder = { tasks->objects, producer->arch, producer->config.max_depth, producer->config.stack_bytes },
		.user_stacks = producer->config.flags & EV5_USER_STACK_FLAGS,
		.precise = producer->is_precise,
		.cgroups = producer->config.flags & EV5PROF_CONFIG_CGROUP ? cgroups : NULL,
	};
	stacks->steps = ev5_alloc_resident(1U << EV5_STEP_BITS, sizeof(*stacks->steps));
	stacks->skips = ev5_alloc_resident(SKIPS, sizeof(*stacks->skips));
	if (producer->is_past && stacks->user_stacks == EV5PROF_CONFIG_USER_FRAMES)
		stacks->known = ev5_alloc(KNOWN_SETS * KNOWN_WAYS, sizeof(*stacks->known));
	make_room(stacks->profile, EV5_LOCATIONS);
	make_room(stacks->profile, EV5_NODES);
}

void ev5_stacks_free(struct ev5_stacks *stacks)
{
	ev5_unwinder_free(&stacks->unwinder);
	free(stacks->steps);
	free(stacks->skips);
	free(stacks->known);
	free(stacks->path.at);
	*stacks = (struct ev5_stacks){};
}

u32 ev5_stacks_node(struct ev5_stacks *stacks, u32 caller, const struct ev5_location *location)
{
	struct ev5_node node = { caller, ev5_profile_intern(stacks->profile, EV5_LOCATIONS, location) };

	return ev5_profile_intern(stacks->profile, EV5_NODES, &node);
}

u64 ev5_stacks_special(struct ev5_stacks *stacks, enum ev5_object_kind kind)
{
	struct ev5_objects *objects = stacks->tasks->objects;

	return ev5_objects_row(objects, ev5_objects_special(objects, kind));
}

static u32 cut_node(struct ev5_stacks *stacks, u32 caller, enum ev5prof_mode mode)
{
	return ev5_stacks_node(stacks, caller, &(struct ev5_location){
		.object = ev5_stacks_special(stacks, EV5_OBJECT_CUT),
		.mode = mode,
	});
}

static u32 cut_root(struct ev5_stacks *stacks)
{
	stacks->cut_root = stacks->cut_root ?: cut_node(stacks, 0, EV5PROF_MODE_USER);
	return stacks->cut_root;
}

/* What is known of the callers, if a chain of frame pointers does that between them and some code. */
static u32 mark_chain(struct ev5_stacks *stacks, u32 callers, enum ev5_chain chain)
{
	if (chain == EV5_CHAIN_WHOLE)
		return callers;
	if (chain == EV5_CHAIN_ENDS)
		return 0;
	if (chain == EV5_CHAIN_BROKEN || !callers || callers == cut_root(stacks))
		return cut_root(stacks);
	return cut_node(stacks, callers, EV5PROF_MODE_USER);
}

/*
 * The length of the system-call instruction before @offset, or zero. After an
 * exec or a signal, a task is in a system call but returns somewhere else.
 */
static size_t syscall_length(const struct ev5_arch *arch, const struct ev5_binary *binary, u64 offset)
{
	size_t length = arch->syscall_bytes;
	u64 address;
	u8 code[4];

	if (!binary || !ev5_binary_address(binary, offset - length, &address) ||
	    ev5_binary_read(binary, address, code, length) < length)
		return 0;
	for (size_t i = 0; i < COUNT_OF(arch->syscalls) && arch->syscalls[i]; i++)
		if (!memcmp(code, arch->syscalls[i], length))
			return length;
	return 0;
}

static void place_in_area(struct ev5_stacks *stacks, struct ev5_process *process,
			  struct ev5_area *area, struct ev5_location *location)
{
	struct ev5_objects *objects = stacks->tasks->objects;

	if (!area) {
		location->object = ev5_stacks_special(stacks, EV5_OBJECT_UNKNOWN);
		return;
	}
	if (area->object)
		location->offset += area->offset - area->start;
	location->object = ev5_objects_row(objects, area->object ?: ev5_process_anonymous(stacks->tasks, process));
	if (area->covers_file && !area->in_profile)
		ev5_profile_note(stacks->profile, "%s put anonymous memory where a file's code had been, perhaps a copy in huge pages; its bytes could not be shown to be the file's, so it has none of that file's names",
				 process->name);
	if (!area->in_profile)
		ev5_profile_add(stacks->profile, EV5_MAPPINGS, &(struct ev5_mapping){
			process->pid, location->object, area->start, area->end - area->start,
			area->offset, area->time
		});
	area->in_profile = true;
}

u64 ev5_stacks_location(struct ev5_stacks *stacks, struct ev5_process *process, u64 pc)
{
	struct ev5_location location = { 0, pc, EV5_AT_INSTRUCTION, EV5PROF_MODE_USER };

	place_in_area(stacks, process, ev5_process_area(process, pc), &location);
	return ev5_profile_intern(stacks->profile, EV5_LOCATIONS, &location);
}

/* What a jitdump's code is depends on the time, so no cache may keep the answer. */
static u32 timed_node(struct ev5_stacks *stacks, struct ev5_jit_log *log, struct ev5_step *step, const struct ev5_location *location)
{
	u64 first = stacks->sample->header.time;
	struct ev5_node node = { step->caller, ev5_jit_log_location(log, stacks->profile, location, first, stacks->last_ns ?: first) };

	step->epoch = 0;
	stacks->path_epoch = 0;
	return ev5_profile_intern(stacks->profile, EV5_NODES, &node);
}

static u32 user_node(struct ev5_stacks *stacks, struct ev5_process *process, struct ev5_step *step)
{
	struct ev5_location location = { 0, step->address, step->kind, EV5PROF_MODE_USER };
	struct ev5_area *area = ev5_process_area(process,
						 step->address - (step->kind == EV5_AFTER_CALL));
	u32 caller = step->caller;

	if (ev5_area_is_ambiguous(process, area))
		return ev5_stacks_node(stacks, step->caller, &(struct ev5_location){
			.object = ev5_stacks_special(stacks, EV5_OBJECT_AMBIGUOUS),
			.mode = EV5PROF_MODE_USER,
		});
	/* A return address that is no code was never one, nor is anything beyond it. */
	if (!area && step->kind == EV5_AFTER_CALL)
		return cut_root(stacks);
	place_in_area(stacks, process, area, &location);
	if (area && !area->object && process->anonymous->jit.log)
		return timed_node(stacks, process->anonymous->jit.log, step, &location);
	if (step->kind == EV5_AT_SYSCALL) {
		const struct ev5_binary *binary = area && area->object ? ev5_objects_binary(stacks->tasks->objects, area->object) : NULL;
		size_t length = syscall_length(stacks->unwinder.arch, binary, location.offset);

		location.offset -= length;
		location.kind = length ? EV5_AT_SYSCALL : EV5_AT_INSTRUCTION;
	}
	if (step->kind == EV5_AFTER_CALL && stacks->user_stacks == EV5PROF_CONFIG_USER_FRAMES)
		caller = mark_chain(stacks, caller, ev5_unwind_framing(&stacks->unwinder, process, stacks->narrow,
								       step->address - 1).chain);
	return ev5_stacks_node(stacks, caller, &location);
}

static __noinline u32 find_node(struct ev5_stacks *stacks, struct ev5_process *process, struct ev5_step *step)
{
	bool in_kernel = step->epoch == KERNEL_EPOCH;

	if (process)
		return user_node(stacks, process, step);
	return ev5_stacks_node(stacks, step->caller, &(struct ev5_location){
		.object = ev5_stacks_special(stacks, in_kernel ? EV5_OBJECT_KERNEL : EV5_OBJECT_TRACE),
		.offset = step->address,
		.kind = step->kind,
		.mode = in_kernel ? EV5PROF_MODE_KERNEL : step->epoch - TRACE_EPOCH,
	});
}

static inline u32 descend(struct ev5_stacks *stacks, struct ev5_process *process, u32 epoch,
			  u32 caller, u64 address, enum ev5_location_kind kind)
{
	struct ev5_step *step = ev5_step_for(stacks->steps, epoch, caller, address);

	if (!ev5_step_is(step, epoch, caller, address, kind)) {
		*step = (struct ev5_step){ address, .caller = caller, .epoch = epoch, kind };
		step->node = find_node(stacks, process, step);
	}
	return step->node;
}

/* A stack mostly begins like the one before, and that part needs no hashing. */
static inline u32 follow_returns(struct ev5_stacks *stacks, struct ev5_process *process, u32 node,
				 const u64 *addresses, size_t depth)
{
	const u64 *outer = addresses + depth;
	struct ev5_hop *hop, *known;

	if (stacks->path_epoch != process->epoch || stacks->path_root != node)
		stacks->path.count = 0;
	stacks->path_epoch = process->epoch;
	stacks->path_root = node;
	ev5_reserve(&stacks->path, depth + 1);
	hop = stacks->path.at;
	for (known = hop + ev5_min(depth, stacks->path.count); hop < known && hop->address == outer[-1]; hop++)
		outer--;
	if (hop > stacks->path.at)
		node = hop[-1].node;
	if (outer > addresses)
		stacks->path.count = depth;
	while (outer-- > addresses) {
		node = descend(stacks, process, process->epoch, node, *outer, EV5_AFTER_CALL);
		*hop++ = (struct ev5_hop){ *outer, node };
	}
	return node;
}

/* In a leaf without a frame, a prologue or an epilogue, the chain lacks a caller that the link has. */
static inline u32 skipped_caller(struct ev5_stacks *stacks, struct ev5_process *process, u32 node,
				 const struct ev5prof_sample *sample, u64 pc)
{
	const struct ev5prof_part *link = ev5_sample_part(sample, EV5PROF_PART_LINK);
	struct ev5_skip *skip = &stacks->skips[ev5_hash(pc, process->epoch) % SKIPS];
	u32 word;

	if (skip->pc != pc || skip->epoch != process->epoch)
		*skip = (struct ev5_skip){
			pc, process->epoch, ev5_unwind_framing(&stacks->unwinder, process, stacks->narrow, pc)
		};
	word = skip->framing.word;
	if (!word || !link || word > link->length || !link->words[word - 1])
		return mark_chain(stacks, node, skip->framing.chain);
	return descend(stacks, process, process->epoch, node, link->words[word - 1], EV5_AFTER_CALL);
}

static inline u32 callers_by_frames(struct ev5_stacks *stacks, struct ev5_process *process,
				    const struct ev5prof_sample *sample, u64 pc)
{
	/* In kernel mode, the first of the user's frames is @pc. */
	size_t first = sample->mode != EV5PROF_MODE_USER;
	u32 node = sample->flags & EV5PROF_SAMPLE_USER_CUT ? cut_root(stacks) : 0;

	stacks->narrow = sample->flags & EV5PROF_SAMPLE_32BIT;
	node = follow_returns(stacks, process, node, sample->frames + sample->kernel_depth + first,
			      sample->user_depth - first);
	return skipped_caller(stacks, process, node, sample, pc);
}

static __noinline u32 callers_by_tables(struct ev5_stacks *stacks, struct ev5_process *process,
					const struct ev5prof_sample *sample, u64 pc)
{
	struct ev5_unwinder *unwinder = &stacks->unwinder;
	u32 node = ev5_unwind(unwinder, process, sample, pc) ? 0 : cut_root(stacks);
	const struct ev5prof_part *layout = unwinder->uploads ? ev5_sample_part(sample, EV5PROF_PART_LAYOUT) : NULL;

	stacks->copies++;
	if (layout)
		ev5_uploads_take_copy(unwinder->uploads, process, layout->words[0], sample->header.time);
	for (size_t depth = unwinder->callers.count; depth--;) {
		const struct ev5_caller *caller = &unwinder->callers.at[depth];

		node = descend(stacks, process, process->epoch, node, caller->address, caller->kind);
		if (caller->may_skip)
			node = mark_chain(stacks, node, EV5_CHAIN_SKIPS);
	}
	return node;
}

/* The layout is the first part of such a sample. */
static inline u32 callers_by_module(struct ev5_stacks *stacks, struct ev5_process *process,
				    const struct ev5prof_sample *sample, u64 pc)
{
	size_t first = sample->mode != EV5PROF_MODE_USER, count = sample->user_depth - first;
	const u64 *callers = sample->frames + sample->kernel_depth + first;
	size_t sure = ev5_uploads_trust(stacks->unwinder.uploads, process, callers[count + 1], stacks->last_ns ?: sample->header.time,
					pc, callers, count);
	bool is_cut = sure != SIZE_MAX || sample->flags & EV5PROF_SAMPLE_USER_CUT;

	return follow_returns(stacks, process, is_cut ? cut_root(stacks) : 0, callers, ev5_min(count, sure));
}

/* A precise sample's stack is that of a later instruction than its own. */
static inline u64 pc_of_stack(const struct ev5_stacks *stacks, const struct ev5prof_sample *sample, u64 pc)
{
	const struct ev5prof_part *later = stacks->precise ? ev5_sample_part(sample, EV5PROF_PART_LATER_PC) : NULL;

	return later ? later->words[0] : pc;
}

static inline u32 user_stack(struct ev5_stacks *stacks, struct ev5_process *process,
			     const struct ev5prof_sample *sample, u64 pc, enum ev5_location_kind kind)
{
	u32 node = 0;

	if (sample->flags & EV5PROF_SAMPLE_UNWOUND)
		node = callers_by_module(stacks, process, sample, pc_of_stack(stacks, sample, pc));
	else if (stacks->user_stacks == EV5PROF_CONFIG_USER_FRAMES)
		node = callers_by_frames(stacks, process, sample, pc_of_stack(stacks, sample, pc));
	else if (stacks->user_stacks)
		node = callers_by_tables(stacks, process, sample, pc_of_stack(stacks, sample, pc));
	return descend(stacks, process, process->epoch, node, pc, kind);
}

/* Of the place in user mode. */
static inline enum ev5_location_kind kind_of(const struct ev5prof_sample *sample)
{
	return sample->flags & EV5PROF_SAMPLE_SYSCALL ? EV5_AT_SYSCALL : EV5_AT_INSTRUCTION;
}

static __noinline u32 kernel_stack(struct ev5_stacks *stacks, struct ev5_process *process,
				   const struct ev5prof_sample *sample)
{
	u32 node = 0;

	if (sample->user_depth && process)
		node = user_stack(stacks, process, sample, sample->frames[sample->kernel_depth], kind_of(sample));
	else if (sample->flags & EV5PROF_SAMPLE_USER_CUT)
		node = cut_root(stacks);
	if (sample->flags & EV5PROF_SAMPLE_KERNEL_CUT)
		node = cut_node(stacks, node, EV5PROF_MODE_KERNEL);
	for (size_t i = sample->kernel_depth; i--;)
		node = descend(stacks, NULL, KERNEL_EPOCH, node, sample->frames[i], EV5_AFTER_CALL);
	return descend(stacks, NULL, KERNEL_EPOCH, node, sample->pc, EV5_AT_INSTRUCTION);
}

static __noinline u32 add_taskless(struct ev5_stacks *stacks, const struct ev5prof_sample *sample,
				   u32 *thread)
{
	bool fed = sample->flags & EV5PROF_SAMPLE_FED;
	u32 *row = fed ? &stacks->trace_thread : &stacks->idle_thread;

	if (!*row) {
		u64 name = ev5_text_id(stacks->profile, fed ? "[trace]" : "[idle]");

		*row = ev5_profile_add(stacks->profile, EV5_THREADS, &(struct ev5_thread){ 0, 0, name, name, fed ? 0 : EV5_THREAD_IDLE });
	}
	*thread = *row;
	if (!fed)
		return kernel_stack(stacks, NULL, sample);
	return descend(stacks, NULL, TRACE_EPOCH + sample->mode, 0, sample->pc, EV5_AT_INSTRUCTION);
}

static u64 cgroup_of(const struct ev5prof_sample *sample)
{
	const struct ev5prof_part *part = ev5_sample_part(sample, EV5PROF_PART_CGROUP);

	return part ? part->words[0] : 0;
}

static __noinline struct ev5_task *switch_task(struct ev5_stacks *stacks, const struct ev5prof_sample *sample)
{
	struct ev5_task *task = ev5_tasks_find(stacks->tasks, sample->pid, sample->tid);
	u64 cgroup = stacks->cgroups ? cgroup_of(sample) : 0;
	const struct ev5_process *process = task->process;
	struct ev5_profile *profile = stacks->profile;

	if (!task->row || task->row_renames != process->renames || task->cgroup != cgroup) {
		struct ev5_thread row = { sample->pid, sample->tid, ev5_text_id(profile, process->name), ev5_text_id(profile, task->name) };

		row.cgroup = cgroup ? ev5_text_id(profile, ev5_cgroup_path(stacks->cgroups, cgroup, sample->header.time)) : 0;
		task->row = ev5_profile_add(profile, EV5_THREADS, &row);
		task->row_renames = process->renames;
		task->cgroup = cgroup;
	}
	stacks->tasks->last = task;
	return task;
}

static inline u32 follow_stack(struct ev5_stacks *stacks, struct ev5_process *process, const struct ev5prof_sample *sample)
{
	if (sample->mode == EV5PROF_MODE_USER)
		return user_stack(stacks, process, sample, sample->pc, kind_of(sample));
	return kernel_stack(stacks, process, sample);
}

/* Among many stacks, each frame misses the cache several times. Knowing the whole stack again misses it once. */
static __noinline u32 recall_stack(struct ev5_stacks *stacks, struct ev5_process *process, const struct ev5prof_sample *sample)
{
	u64 shape = (u64)sample->kernel_depth << 48 | (u64)sample->user_depth << 32 | (u64)sample->flags << 8 | sample->mode;
	u64 hash = ev5_hash(ev5_hash(process->epoch, shape), sample->pc), other = ev5_hash(hash, sample->pc);
	const u64 *end = (const void *)((const char *)sample + sample->header.size);
	struct ev5_known_stack *ways;
	u32 node;

	for (const u64 *word = sample->frames; word < end; word++) {
		hash = ev5_hash(hash, *word);
		other = ev5_hash(*word, other);
	}
	ways = &stacks->known[(other >> 32) % KNOWN_SETS * KNOWN_WAYS];
	for (size_t way = 0; way < KNOWN_WAYS; way++)
		if (ways[way].hash == hash && ways[way].check == (u32)other)
			return ways[way].node;
	node = follow_stack(stacks, process, sample);
	/* timed_node() has cleared that if the answer depends on the time. */
	if (stacks->path_epoch) {
		memmove(ways + 1, ways, (KNOWN_WAYS - 1) * sizeof(*ways));
		*ways = (struct ev5_known_stack){ hash, other, node };
	}
	return node;
}

u32 ev5_stacks_add(struct ev5_stacks *stacks, const struct ev5prof_sample *sample, u32 *thread)
{
	struct ev5_task *task;

	if (sample->flags & (EV5PROF_SAMPLE_FED | EV5PROF_SAMPLE_IDLE))
		return add_taskless(stacks, sample, thread);
	if (stacks->tasks->polls)
		ev5_poll_for(stacks->tasks, sample);
	task = stacks->tasks->last;
	if (!task || task->tid != sample->tid || task->process->pid != sample->pid ||
	    (stacks->cgroups && task->cgroup != cgroup_of(sample)))
		task = switch_task(stacks, sample);
	*thread = task->row;
	stacks->sample = sample;
	return stacks->known ? recall_stack(stacks, task->process, sample) : follow_stack(stacks, task->process, sample);
}

u32 ev5_stacks_add_entry(struct ev5_stacks *stacks, const struct ev5prof_sample *first, u32 *thread)
{
	struct ev5_process *process = ev5_tasks_process(stacks->tasks, first->pid);
	u32 node, epoch;

	if (!process || stacks->tasks->polls ||
	    ev5_max(process->program_began, process->last_replaced) <= first->header.time)
		return ev5_stacks_add(stacks, first, thread);
	/* With an epoch of its own, as the answers hold for this entry alone. */
	epoch = process->epoch;
	process->epoch = ev5_tasks_new_epoch(stacks->tasks);
	process->sampled_since = first->header.time;
	node = ev5_stacks_add(stacks, first, thread);
	process->sampled_since = 0;
	process->epoch = epoch;
	return node;
}
