/* SPDX-License-Identifier: GPL-2.0-only */
/* A copy of the current task's stack, for the recorder to unwind. */
#ifndef EV5_USER_STACK_H
#define EV5_USER_STACK_H

#include <linux/ptrace.h>

bool ev5_copy_user_stack(u64 *words, u32 *bytes, const struct task_struct *task, struct pt_regs *regs);

#endif
