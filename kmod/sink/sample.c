// SPDX-License-Identifier: GPL-2.0-only
/*
 * The record lies in memory that userspace can write, so nothing that has been
 * stored in it is read back.
 */
#include <linux/cgroup.h>
#include <linux/pid_namespace.h>
#include <linux/sched.h>
#include <linux/sched/task_stack.h>

#include <asm/syscall.h>

#include "sink/link.h"
#include "sink/sample.h"
#include "sink/user_stack.h"
#include "sink/walk.h"

#define STACK_FLAGS	(EV5PROF_CONFIG_KERNEL_STACK | EV5_USER_STACK_FLAGS | EV5PROF_CONFIG_USER_RULES)
#define RED_ZONE_BYTES	128

static u32 part_size(u32 bytes)
{
	return sizeof(struct ev5prof_part) + bytes;
}

u32 ev5_sample_max_size(const struct ev5_format *format)
{
	u32 frames = format->flags & STACK_FLAGS ? format->max_frames : 1;
	u32 size = sizeof(struct ev5prof_sample) + frames * sizeof(u64);

	if (format->flags & EV5PROF_CONFIG_USER_FRAMES)
		size += part_size(EV5_LINK_WORDS * sizeof(u64));
	if (format->flags & EV5PROF_CONFIG_USER_STACK)
		size += part_size(EV5_REGISTER_WORDS * sizeof(u64)) + part_size(format->stack_bytes) +
			part_size(RED_ZONE_BYTES);
	if (format->flags & (EV5_USER_STACK_FLAGS | EV5PROF_CONFIG_USER_RULES))
		size += part_size(sizeof(u64));
	if (format->flags & EV5PROF_CONFIG_USER_RULES)
		size += part_size(sizeof(u64));
	if (format->flags & EV5PROF_CONFIG_PROGRAM)
		size += part_size(sizeof(struct ev5prof_program));
	if (format->flags & EV5PROF_CONFIG_CGROUP)
		size += part_size(sizeof(u64));
	if (format->flags & EV5PROF_CONFIG_WALL)
		size += part_size(sizeof(struct ev5prof_spell));
	if (format->flags & EV5_VALUES_FLAGS)
		size += part_size(EV5_REGISTER_WORDS * sizeof(u64)) +
			part_size(EV5_FP_REGISTER_WORDS * sizeof(u64));
	return size;
}

/* Returns the end of the part that it writes after the frames. */
static __always_inline u64 *write_user_frames(struct ev5_frames *frames, const struct ev5_format *format,
					      struct pt_regs *regs, bool in_user_mode, u16 *flags)
{
	struct ev5_walk walk = ev5_walk_user_stack(frames, regs, in_user_mode);

	if (!walk.whole)
		*flags |= EV5PROF_SAMPLE_USER_CUT;
	if (!walk.readable)
		return frames->next;
	if (format->flags & EV5PROF_CONFIG_TABLE) {
		walk.link[0] = ev5_only_if_return_address(walk.link[0], user_stack_pointer(regs));
		walk.link[1] = ev5_only_if_return_address(walk.link[1], user_stack_pointer(regs));
	}
	frames->next[1] = walk.link[0];
	frames->next[2] = walk.link[1];
	return ev5_close_part(frames->next, EV5PROF_PART_LINK, EV5_LINK_WORDS);
}

/* All that ev5_sample_extend() would do for a user-mode sample with no other extras. */
u32 ev5_sample_add_user_frames(struct ev5prof_sample *sample, const struct ev5_format *format,
			       u16 flags, struct pt_regs *regs)
{
	struct ev5_frames frames = { sample->frames, sample->frames + format->max_frames };
	u32 size = (void *)write_user_frames(&frames, format, regs, true, &flags) - (void *)sample;

	sample->user_depth = frames.next - sample->frames;
	sample->flags = flags | (ev5_is_32bit(regs) ? EV5PROF_SAMPLE_32BIT : 0);
	sample->header.size = size;
	return size;
}

static u64 *write_user_stack(u64 *at, const struct ev5_format *format, struct task_struct *task,
			     struct pt_regs *regs, u16 *flags)
{
	u32 bytes = format->stack_bytes;

	ev5_arch_read_registers(regs, at + 1);
	at = ev5_close_part(at, EV5PROF_PART_USER_REGISTERS, EV5_REGISTER_WORDS);
	if (EV5_HAS_RED_ZONE && !ev5_is_32bit(regs) &&
	    ev5_arch_read_user(at + 1, user_stack_pointer(regs) - RED_ZONE_BYTES, RED_ZONE_BYTES))
		at = ev5_close_part(at, EV5PROF_PART_RED_ZONE, RED_ZONE_BYTES / sizeof(u64));
	if (!ev5_copy_user_stack(at + 1, &bytes, task, regs))
		*flags |= EV5PROF_SAMPLE_USER_CUT;
	return ev5_close_part(at, EV5PROF_PART_USER_STACK, bytes / sizeof(u64));
}

/* During an exec, the saved registers may be those of the program before. */
static bool has_user_side(const struct task_struct *task)
{
	return task->mm && !task->in_execve && !(task->flags & (PF_KTHREAD | PF_IO_WORKER));
}

/* NULL if there are none. */
static struct pt_regs *user_registers(const struct ev5_hit *hit, u16 *flags)
{
	struct pt_regs *regs;

	if (user_mode(hit->regs))
		return hit->regs;
	if (!has_user_side(current))
		return NULL;
	if (!ev5_arch_has_saved_user_registers(hit->regs)) {
		*flags |= EV5PROF_SAMPLE_USER_CUT;
		return NULL;
	}
	regs = task_pt_regs(current);
	return user_mode(regs) ? regs : NULL;
}

/* The registers of the sampled instruction, if the sample has them and the client wants them. */
static struct pt_regs *value_registers(const struct ev5_format *format, const struct ev5_hit *hit)
{
	if (hit->skewed)
		return NULL;
	if (hit->mode == EV5PROF_MODE_USER)
		return format->flags & EV5PROF_CONFIG_USER_VALUES ? hit->regs : NULL;
	return format->flags & EV5PROF_CONFIG_KERNEL_VALUES && !hit->made_up ? hit->regs : NULL;
}

static noinline u64 *write_values(u64 *at, const struct ev5_format *format,
				  const struct ev5_hit *hit)
{
	struct pt_regs *regs = value_registers(format, hit);

	if (!regs)
		return at;
	ev5_arch_read_registers(regs, at + 1);
	at = ev5_close_part(at, EV5PROF_PART_REGISTERS, EV5_REGISTER_WORDS);
	if (hit->mode != EV5PROF_MODE_USER || !ev5_arch_read_fp_registers(at + 1))
		return at;
	return ev5_close_part(at, EV5PROF_PART_FP_REGISTERS, EV5_FP_REGISTER_WORDS);
}

/* Returns the end of the parts that follow the user's frames; NULL if a copy is needed, and not allowed. */
static u64 *write_callers(struct ev5_frames *frames, const struct ev5_format *format, struct task_struct *task,
			  struct pt_regs *regs, bool in_user_mode, u16 *flags)
{
	u64 layout = format->rules ? ev5_layout(task) : 0, *end = frames->next;

	if (format->rules && !(format->flags & EV5PROF_CONFIG_USER_STACK)) {
		if (in_user_mode || ev5_arch_can_read_user(user_stack_pointer(regs)))
			*flags |= ev5_unwind_user_stack(format->rules, layout, frames, regs);
		return *flags & EV5PROF_SAMPLE_UNWOUND ? ev5_word_part(frames->next, EV5PROF_PART_LAYOUT, layout) : NULL;
	}
	if (format->flags & EV5PROF_CONFIG_USER_FRAMES)
		end = write_user_frames(frames, format, regs, in_user_mode, flags);
	if (format->rules)
		end = ev5_word_part(end, EV5PROF_PART_LAYOUT, layout);
	return format->flags & EV5PROF_CONFIG_USER_STACK ? write_user_stack(end, format, task, regs, flags) : end;
}

static u64 *write_stacks(struct ev5prof_sample *sample, const struct ev5_format *format,
			 const struct ev5_hit *hit, u16 *flags)
{
	struct ev5_frames frames = { sample->frames, sample->frames + format->max_frames };
	bool in_kernel = hit->mode != EV5PROF_MODE_USER;
	struct pt_regs *regs = user_registers(hit, flags);
	u64 *user_frames, *end;

	/* The stack of a precise PC in the kernel is gone once the task is back in user mode. */
	if (in_kernel && format->flags & EV5PROF_CONFIG_KERNEL_STACK &&
	    (user_mode(hit->regs) || !ev5_arch_walk_kernel_stack(&frames, hit)))
		*flags |= EV5PROF_SAMPLE_KERNEL_CUT;
	user_frames = frames.next;
	sample->kernel_depth = user_frames - sample->frames;
	if (!regs)
		return user_frames;

	if (ev5_is_32bit(regs))
		*flags |= EV5PROF_SAMPLE_32BIT;
	if (in_kernel && syscall_get_nr(current, regs) >= 0)
		*flags |= EV5PROF_SAMPLE_SYSCALL;
	if (in_kernel && !ev5_frames_push(&frames, instruction_pointer(regs))) {
		*flags |= EV5PROF_SAMPLE_USER_CUT;
		return user_frames;
	}
	end = write_callers(&frames, format, current, regs, regs == hit->regs, flags);
	sample->user_depth = frames.next - user_frames;
	if (end && unlikely(hit->skewed) && !in_kernel && format->flags & (EV5_USER_STACK_FLAGS | EV5PROF_CONFIG_USER_RULES))
		end = ev5_word_part(end, EV5PROF_PART_LATER_PC, instruction_pointer(regs));
	return end;
}

/* A task's name is padded with zeroes, so its whole array tells nothing more. */
static noinline u64 *write_program(u64 *at, struct task_struct *task)
{
	struct ev5prof_program *program = (void *)(at + 1);
	const struct mm_struct *mm = task->mm;

	/* The leader may be gone by then. */
	if (!pid_alive(task))
		return at;
	program->born = task->group_leader->start_time;
	program->execs = task->self_exec_id;
	program->start_code = mm ? mm->start_code : 0;
	program->end_code = mm ? mm->end_code : 0;
	program->start_stack = mm ? mm->start_stack : 0;
	memcpy(program->process_name, task->group_leader->comm, sizeof(program->process_name));
	memcpy(program->thread_name, task->comm, sizeof(program->thread_name));
	return ev5_close_part(at, EV5PROF_PART_PROGRAM, sizeof(*program) / sizeof(u64));
}

static u64 *write_cgroup(u64 *at, struct task_struct *task)
{
#ifdef CONFIG_CGROUPS
	at = ev5_word_part(at, EV5PROF_PART_CGROUP, cgroup_id(rcu_dereference_sched(task->cgroups)->dfl_cgrp));
#endif
	return at;
}

static void write_ids(struct ev5prof_sample *sample, struct task_struct *task, struct pid_namespace *pid_ns)
{
	bool alive = pid_alive(task);

	sample->pid = alive ? task_tgid_nr_ns(task, pid_ns) : 0;
	sample->tid = alive ? task_pid_nr_ns(task, pid_ns) : 0;
}

static __always_inline u64 *write_origin(u64 *at, const struct ev5_format *format, struct task_struct *task)
{
	if (unlikely(format->flags & EV5PROF_CONFIG_PROGRAM))
		at = write_program(at, task);
	return unlikely(format->flags & EV5PROF_CONFIG_CGROUP) ? write_cgroup(at, task) : at;
}

/* Completes a sample that ev5_sample_begin() has begun. Returns as ev5_sample_write() does. */
u32 ev5_sample_extend(struct ev5prof_sample *sample, const struct ev5_format *format,
		      u16 flags, const struct ev5_hit *hit)
{
	void *end = sample->frames;
	u32 size;

	if (unlikely(!hit->regs)) {
		flags = EV5PROF_SAMPLE_FED | (hit->modelled ? EV5PROF_SAMPLE_MODELLED : flags);
	} else {
		if (unlikely(format->pid_ns))
			write_ids(sample, current, format->pid_ns);
		if (is_idle_task(current))
			flags |= EV5PROF_SAMPLE_IDLE;
		end = write_stacks(sample, format, hit, &flags);
		if (unlikely(!end))
			return 0;
		if (unlikely(format->flags & EV5_VALUES_FLAGS))
			end = write_values(end, format, hit);
		end = write_origin(end, format, current);
	}
	size = end - (void *)sample;
	sample->flags = flags;
	sample->header.size = size;
	return size;
}

/* A stack in the kernel says little of a sleep that the program has asked for, and nothing of a preemption. */
static bool wants_kernel_stack(const struct ev5_place *place, const struct ev5_format *format, enum ev5prof_state state)
{
	if (format->flags & EV5PROF_CONFIG_NO_KERNEL || state == EV5PROF_RUNNING)
		return false;
	return !place->user_pc || (state == EV5PROF_BLOCKED && format->flags & EV5PROF_CONFIG_KERNEL_STACK);
}

void ev5_place_find(struct ev5_place *place, const struct ev5_format *format, struct task_struct *task,
		    enum ev5prof_state state)
{
	u32 most = format->flags & EV5PROF_CONFIG_KERNEL_STACK ? clamp_t(u32, format->max_frames, 1, EV5_PLACE_FRAMES) : 1;
	struct ev5_frames frames = { place->kernel, place->kernel + most };
	struct pt_regs *regs = task_pt_regs(task);

	place->task = task;
	place->user_pc = has_user_side(task) && user_mode(regs) ? instruction_pointer(regs) : 0;
	place->user_sp = user_stack_pointer(regs);
	place->has_stack = place->user_pc;
	place->flags = 0;
	if (place->user_pc)
		place->flags = (ev5_is_32bit(regs) ? EV5PROF_SAMPLE_32BIT : 0) |
			       (syscall_get_nr(task, regs) >= 0 ? EV5PROF_SAMPLE_SYSCALL : 0);
	if (wants_kernel_stack(place, format, state) && !ev5_arch_walk_waiting_stack(&frames, task) &&
	    format->flags & EV5PROF_CONFIG_KERNEL_STACK && frames.next > place->kernel)
		place->flags |= EV5PROF_SAMPLE_KERNEL_CUT;
	place->kernel_depth = frames.next - place->kernel;
}

static u64 *write_user_place(struct ev5_frames *frames, const struct ev5_format *format, const struct ev5_place *place,
			     u16 *flags)
{
	if (!place->user_pc && place->kernel_depth)
		return frames->next;
	if ((!place->kernel_depth || ev5_frames_push(frames, place->user_pc)) && place->has_stack)
		return write_callers(frames, format, place->task, task_pt_regs(place->task), false, flags);
	if (format->flags & STACK_FLAGS)
		*flags |= EV5PROF_SAMPLE_USER_CUT;
	return frames->next;
}

u32 ev5_sample_write_place(struct ev5prof_sample *sample, const struct ev5_format *format, const struct ev5_place *place)
{
	u32 kernel_depth = place->kernel_depth ? place->kernel_depth - 1 : 0;
	struct ev5_frames frames = { sample->frames + kernel_depth, sample->frames + format->max_frames };
	u16 flags = place->flags;
	u64 *end = write_user_place(&frames, format, place, &flags);

	if (!end)
		return 0;
	memcpy(sample->frames, place->kernel + 1, kernel_depth * sizeof(u64));
	write_ids(sample, place->task, format->pid_ns ?: &init_pid_ns);
	sample->pc = place->kernel_depth ? place->kernel[0] : place->user_pc;
	sample->mode = place->kernel_depth ? EV5PROF_MODE_KERNEL : EV5PROF_MODE_USER;
	sample->flags = flags;
	sample->kernel_depth = kernel_depth;
	sample->user_depth = frames.next - sample->frames - kernel_depth;
	return (void *)write_origin(end, format, place->task) - (void *)sample;
}
