/* SPDX-License-Identifier: GPL-2.0-only */
/* Builds the record of a sample: its task, its stacks and its optional parts. */
#ifndef EV5_SAMPLE_H
#define EV5_SAMPLE_H

#include <linux/sched.h>

#include "hal/overflow.h"
#include "sink/rules.h"

#define EV5_USER_STACK_FLAGS	(EV5PROF_CONFIG_USER_FRAMES | EV5PROF_CONFIG_USER_STACK)
#define EV5_VALUES_FLAGS	(EV5PROF_CONFIG_USER_VALUES | EV5PROF_CONFIG_KERNEL_VALUES)
/* These add to a user-mode sample. */
#define EV5_EXTRA_FLAGS		(EV5_USER_STACK_FLAGS | EV5_VALUES_FLAGS | EV5PROF_CONFIG_PROGRAM | \
				 EV5PROF_CONFIG_CGROUP | EV5PROF_CONFIG_USER_RULES)

/**
 * struct ev5_format - what a client wants in its samples
 * @flags: EV5PROF_CONFIG_*
 * @max_frames: the most frames besides the PC
 * @stack_bytes: the most user stack to copy
 * @pid_ns: the namespace of its ids; NULL for the initial one
 * @rules: with EV5PROF_CONFIG_USER_RULES
 */
struct ev5_format {
	u32 flags;
	u32 max_frames;
	u32 stack_bytes;
	struct pid_namespace *pid_ns;
	struct ev5_rules *rules;
};

#define EV5_PLACE_FRAMES	64

/**
 * struct ev5_place - where a task stands that was not interrupted in the mode that is sampled
 * @task: the task
 * @user_pc: where it left user mode, or zero
 * @user_sp: its stack pointer then
 * @has_stack: its memory is the current one, and its user stack as it was then
 * @flags: EV5PROF_SAMPLE_*
 * @kernel_depth: of @kernel
 * @kernel: return addresses, innermost first
 */
struct ev5_place {
	struct task_struct *task;
	u64 user_pc;
	u64 user_sp;
	bool has_stack;
	u16 flags;
	u16 kernel_depth;
	u64 kernel[EV5_PLACE_FRAMES];
};

/* The task cannot run meanwhile. A @state that is not running can give kernel frames. */
void ev5_place_find(struct ev5_place *place, const struct ev5_format *format, struct task_struct *task,
		    enum ev5prof_state state);
/* Fills in all but the time, the source and its weight. Returns as ev5_sample_write() does. */
u32 ev5_sample_write_place(struct ev5prof_sample *sample, const struct ev5_format *format, const struct ev5_place *place);
u32 ev5_sample_max_size(const struct ev5_format *format);
u32 ev5_sample_add_user_frames(struct ev5prof_sample *sample, const struct ev5_format *format,
			       u16 flags, struct pt_regs *regs);
u32 ev5_sample_extend(struct ev5prof_sample *sample, const struct ev5_format *format,
		      u16 flags, const struct ev5_hit *hit);

/* Heads the @length words that follow @at, and returns their end. */
static __always_inline u64 *ev5_close_part(u64 *at, enum ev5prof_part_type type, u32 length)
{
	*(struct ev5prof_part *)at = (struct ev5prof_part){ .type = type, .length = length };
	return at + 1 + length;
}

static __always_inline u64 *ev5_word_part(u64 *at, enum ev5prof_part_type type, u64 word)
{
	at[1] = word;
	return ev5_close_part(at, type, 1);
}

/* Whether ev5_sample_begin() makes a whole user-mode sample. */
static inline bool ev5_format_is_plain(const struct ev5_format *format)
{
	return !format->pid_ns && !(format->flags & EV5_EXTRA_FLAGS);
}

static __always_inline void ev5_sample_begin(struct ev5prof_sample *sample,
					     const struct ev5_tally *tally, const struct ev5_hit *hit,
					     u32 pid, u32 tid)
{
	sample->header.size = sizeof(*sample);
	sample->header.type = EV5PROF_RECORD_SAMPLE;
	sample->header.cpu = smp_processor_id();
	sample->header.time = hit->time;
	sample->pc = hit->pc;
	sample->events = tally->period.events;
	sample->pid = pid;
	sample->tid = tid;
	sample->source = tally->source;
	sample->mode = hit->mode;
	sample->flags = tally->sample_flags;
	sample->kernel_depth = 0;
	sample->user_depth = 0;
}

/* All that ev5_sample_extend() would do for a user-mode sample that the rules unwind, with no other extras; or else zero. */
static __always_inline u32 ev5_sample_unwind(struct ev5prof_sample *sample, const struct ev5_format *format,
					     u16 flags, struct pt_regs *regs)
{
	struct ev5_frames frames = { sample->frames, sample->frames + format->max_frames };
	u64 layout = ev5_layout(current);
	u32 size;

	flags |= ev5_unwind_user_stack(format->rules, layout, &frames, regs);
	if (!(flags & EV5PROF_SAMPLE_UNWOUND))
		return 0;
	size = (void *)ev5_word_part(frames.next, EV5PROF_PART_LAYOUT, layout) - (void *)sample;
	sample->user_depth = frames.next - sample->frames;
	sample->flags = flags;
	sample->header.size = size;
	return size;
}

/*
 * Needs ev5_sample_max_size() bytes at @sample, and returns how many it used. That is zero if
 * the format has rules and no copy, and they do not unwind the stack. With both, it is copied.
 */
static __always_inline u32 ev5_sample_write(struct ev5prof_sample *sample,
					    const struct ev5_format *format,
					    const struct ev5_tally *tally, const struct ev5_hit *hit)
{
	u32 extras = format->flags & EV5_EXTRA_FLAGS;

	/* Not even for a moment may a container see the ids outside it. */
	if (unlikely(format->pid_ns || !hit->regs)) {
		ev5_sample_begin(sample, tally, hit, 0, 0);
		return ev5_sample_extend(sample, format, tally->sample_flags, hit);
	}
	ev5_sample_begin(sample, tally, hit, current->tgid, current->pid);
	if (hit->mode == EV5PROF_MODE_USER && !extras)
		return sizeof(*sample);
	if (hit->mode == EV5PROF_MODE_USER && extras == EV5PROF_CONFIG_USER_FRAMES && !hit->skewed)
		return ev5_sample_add_user_frames(sample, format, tally->sample_flags, hit->regs);
	if (hit->mode == EV5PROF_MODE_USER && extras == EV5PROF_CONFIG_USER_RULES && !hit->skewed)
		return ev5_sample_unwind(sample, format, tally->sample_flags, hit->regs);
	return ev5_sample_extend(sample, format, tally->sample_flags, hit);
}

#endif
