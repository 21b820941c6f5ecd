/* SPDX-License-Identifier: GPL-2.0-only */
/* What a back end tells of an interrupt, and what the sinks make a sample of. */
#ifndef EV5_HIT_H
#define EV5_HIT_H

#include <linux/ptrace.h>

#include "ev5prof.h"

/**
 * struct ev5_hit - where and when a counter interrupted
 * @regs: the interrupted registers; NULL for a fed event
 * @pc: the sample's address
 * @time: CLOCK_MONOTONIC in nanoseconds
 * @late_ns: since the overflow, if known; read only if ev5_throttle_measures()
 * @mode: the mode at @pc
 * @skewed: the PMU recorded @pc earlier, so @regs and the stacks belong to a later instruction
 * @made_up: in kernel mode, @regs are not those of an interrupt, and only in part true
 * @modelled: a fed event is that of a modelled core
 */
struct ev5_hit {
	struct pt_regs *regs;
	u64 pc;
	u64 time;
	u64 late_ns;
	enum ev5prof_mode mode;
	bool skewed;
	bool made_up;
	bool modelled;
};

#endif
