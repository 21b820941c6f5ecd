/* SPDX-License-Identifier: GPL-2.0-only */
/* Builds the record of a sample: its task, its stacks and its optional parts. */
#ifndef EV5_SAMPLE_H
#define EV5_SAMPLE_H

#include "hal/overflow.h"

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
u32 ev5_sample_write(struct ev5prof_sample *sample, const struct ev5_format *format,
		     const struct ev5_tally *tally, const struct ev5_hit *hit);

#endif
