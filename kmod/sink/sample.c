// SPDX-License-Identifier: GPL-2.0-only
/*
 * The record lies in memory that userspace can write, so nothing that has been
 * stored in it is read back.
 */
#include <linux/sched.h>
#include <linux/sched/task_stack.h>

#include <asm/syscall.h>

#include "sink/sample.h"
#include "sink/stack.h"

#define USER_STACK_FLAGS	(EV5PROF_CONFIG_USER_FRAMES | EV5PROF_CONFIG_USER_STACK)
#define STACK_FLAGS		(EV5PROF_CONFIG_KERNEL_STACK | USER_STACK_FLAGS)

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
		size += part_size(EV5_REGISTER_WORDS * sizeof(u64)) + part_size(format->stack_bytes);
	return size;
}

/* Heads the @length words that follow @at, and returns their end. */
static u64 *close_part(u64 *at, enum ev5prof_part_type type, u32 length)
{
	*(struct ev5prof_part *)at = (struct ev5prof_part){ .type = type, .length = length };
	return at + 1 + length;
}

/* Returns the end of the part that it writes after the frames. */
static u64 *write_user_frames(struct ev5_frames *frames, struct pt_regs *regs, u16 *flags)
{
	u64 link[EV5_LINK_WORDS];
	bool readable = ev5_arch_read_link(regs, link);

	if (!readable || !ev5_walk_user_stack(frames, regs))
		*flags |= EV5PROF_SAMPLE_USER_CUT;
	if (!readable)
		return frames->next;
	memcpy(frames->next + 1, link, sizeof(link));
	return close_part(frames->next, EV5PROF_PART_LINK, EV5_LINK_WORDS);
}

static u64 *write_user_stack(u64 *at, const struct ev5_format *format, struct pt_regs *regs,
			     u16 *flags)
{
	u32 bytes = format->stack_bytes;

	ev5_arch_read_registers(regs, at + 1);
	at = close_part(at, EV5PROF_PART_USER_REGISTERS, EV5_REGISTER_WORDS);
	if (!ev5_copy_user_stack(at + 1, &bytes, regs))
		*flags |= EV5PROF_SAMPLE_USER_CUT;
	return close_part(at, EV5PROF_PART_USER_STACK, bytes / sizeof(u64));
}

/* NULL if there are none, or if they may be those of the program before an exec. */
static struct pt_regs *user_registers(const struct ev5_hit *hit)
{
	struct pt_regs *regs;

	/* A precise PC's mode is guessed from its address, and says nothing of the task. */
	if (hit->mode == EV5PROF_MODE_USER && !hit->precise)
		return hit->regs;
	if (!current->mm || current->in_execve || current->flags & (PF_KTHREAD | PF_IO_WORKER))
		return NULL;
	regs = task_pt_regs(current);
	return user_mode(regs) ? regs : NULL;
}

/* Apart, so that a plain sample does not pay for its registers. */
static noinline u64 *write_stacks(struct ev5prof_sample *sample, const struct ev5_format *format,
				  const struct ev5_hit *hit, u16 *flags)
{
	struct ev5_frames frames = { sample->frames, sample->frames + format->max_frames };
	bool in_kernel = hit->mode != EV5PROF_MODE_USER;
	struct pt_regs *regs = user_registers(hit);
	u64 *user_frames, *end;

	if (in_kernel && format->flags & EV5PROF_CONFIG_KERNEL_STACK &&
	    !ev5_arch_walk_kernel_stack(&frames, hit))
		*flags |= EV5PROF_SAMPLE_KERNEL_CUT;
	user_frames = frames.next;
	sample->kernel_depth = user_frames - sample->frames;
	if (!regs)
		return user_frames;

	if (ev5_arch_is_32bit(regs))
		*flags |= EV5PROF_SAMPLE_32BIT;
	if (in_kernel && syscall_get_nr(current, regs) >= 0)
		*flags |= EV5PROF_SAMPLE_SYSCALL;
	if (in_kernel && !ev5_frames_push(&frames, instruction_pointer(regs))) {
		*flags |= EV5PROF_SAMPLE_USER_CUT;
		return user_frames;
	}
	end = format->flags & EV5PROF_CONFIG_USER_FRAMES ? write_user_frames(&frames, regs, flags) :
							   frames.next;
	sample->user_depth = frames.next - user_frames;
	if (format->flags & EV5PROF_CONFIG_USER_STACK)
		end = write_user_stack(end, format, regs, flags);
	return end;
}

static u64 *write_task(struct ev5prof_sample *sample, const struct ev5_format *format,
		       const struct ev5_hit *hit, u16 *flags)
{
	if (likely(!format->pid_ns)) {
		sample->pid = current->tgid;
		sample->tid = current->pid;
	} else if (pid_alive(current)) {
		sample->pid = task_tgid_nr_ns(current, format->pid_ns);
		sample->tid = task_pid_nr_ns(current, format->pid_ns);
	}
	if (hit->mode == EV5PROF_MODE_USER && !(format->flags & USER_STACK_FLAGS))
		return sample->frames;
	if (is_idle_task(current))
		*flags |= EV5PROF_SAMPLE_IDLE;
	return write_stacks(sample, format, hit, flags);
}

/* Needs ev5_sample_max_size() bytes at @sample, and returns how many it used. */
u32 ev5_sample_write(struct ev5prof_sample *sample, const struct ev5_format *format,
		     const struct ev5_tally *tally, const struct ev5_hit *hit)
{
	u16 flags = tally->sample_flags;
	void *end = sample->frames;
	u32 size;

	sample->header.type = EV5PROF_RECORD_SAMPLE;
	sample->header.cpu = smp_processor_id();
	sample->header.time = hit->time;
	sample->pc = hit->pc;
	sample->events = tally->events;
	sample->pid = 0;
	sample->tid = 0;
	sample->source = tally->source;
	sample->mode = hit->mode;
	sample->kernel_depth = 0;
	sample->user_depth = 0;
	if (likely(hit->regs))
		end = write_task(sample, format, hit, &flags);
	else
		flags |= EV5PROF_SAMPLE_FED;
	size = end - (void *)sample;
	sample->flags = flags;
	sample->header.size = size;
	return size;
}
