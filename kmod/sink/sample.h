/* SPDX-License-Identifier: GPL-2.0-only */
/* Builds the record of a sample: its task, its stacks and its optional parts. */
#ifndef EV5_SAMPLE_H
#define EV5_SAMPLE_H

#include <linux/sched.h>

#include "hal/overflow.h"

#define EV5_USER_STACK_FLAGS	(EV5PROF_CONFIG_USER_FRAMES | EV5PROF_CONFIG_USER_STACK)
#define EV5_VALUES_FLAGS	(EV5PROF_CONFIG_USER_VALUES | EV5PROF_CONFIG_KERNEL_VALUES)
/* These add to a user-mode sample. */
#define EV5_EXTRA_FLAGS		(EV5_USER_STACK_FLAGS | EV5_VALUES_FLAGS | EV5PROF_CONFIG_PROGRAM | \
				 EV5PROF_CONFIG_CGROUP)

/**
 * struct ev5_format - what a client wants in its samples
 * @flags: EV5PROF_CONFIG_*
 * @max_frames: the most frames besides the PC
 * @stack_bytes: the most user stack to copy
 * @pid_ns: the namespace of its ids; NULL for the initial one
 */
struct ev5_format {
	u32 flags;
	u32 max_frames;
	u32 stack_bytes;
	struct pid_namespace *pid_ns;
};

u32 ev5_sample_max_size(const struct ev5_format *format);
u32 ev5_sample_add_user_frames(struct ev5prof_sample *sample, const struct ev5_format *format,
			       u16 flags, struct pt_regs *regs);
u32 ev5_sample_extend(struct ev5prof_sample *sample, const struct ev5_format *format,
		      u16 flags, const struct ev5_hit *hit);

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
	sample->events = tally->events;
	sample->pid = pid;
	sample->tid = tid;
	sample->source = tally->source;
	sample->mode = hit->mode;
	sample->flags = tally->sample_flags;
	sample->kernel_depth = 0;
	sample->user_depth = 0;
}

/* Needs ev5_sample_max_size() bytes at @sample, and returns how many it used. */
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
	return ev5_sample_extend(sample, format, tally->sample_flags, hit);
}

#endif
