/* SPDX-License-Identifier: GPL-2.0-only */
/* Stack walks, and what they need of the architecture. All are safe in NMI. */
#ifndef EV5_STACK_H
#define EV5_STACK_H

#include "arch/hit.h"
/* The one in this architecture's folder. */
#include "traits.h"

#define EV5_LINK_WORDS		2
/* A waiting task is in __schedule(), which schedule() has called. */
#define EV5_SCHEDULER_FRAMES	2

/* Room for frames, from @next to @end. */
struct ev5_frames {
	u64 *next;
	u64 *end;
};

/* Readers look just before each frame, which for an interrupted PC may be another function. */
static inline u64 ev5_as_return_address(u64 interrupted_pc)
{
	return interrupted_pc + 1;
}

static __always_inline bool ev5_frames_push(struct ev5_frames *frames, u64 address)
{
	if (frames->next == frames->end)
		return false;
	*frames->next++ = address;
	return true;
}

/* Returns whether it reached the outermost frame. */
bool ev5_arch_walk_kernel_stack(struct ev5_frames *frames, const struct ev5_hit *hit);
/* The same for a task that has called schedule() and cannot run meanwhile. It begins with that call's return address. */
bool ev5_arch_walk_waiting_stack(struct ev5_frames *frames, struct task_struct *task);
bool ev5_arch_has_saved_user_registers(const struct pt_regs *interrupted);
bool ev5_arch_read_user(void *to, unsigned long from, size_t bytes);
bool ev5_arch_can_read_user(unsigned long address);
void ev5_arch_read_registers(struct pt_regs *regs, u64 *words);
bool ev5_arch_read_fp_registers(u64 *words);
bool ev5_arch_ends_in_call(u64 code);
unsigned long ev5_arch_thread_pointer(const struct task_struct *task);

#endif
