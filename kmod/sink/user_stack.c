// SPDX-License-Identifier: GPL-2.0-only
/* Copies the stack of a task whose memory is the current one. It may hold anything and change at any time. */
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/uaccess.h>

#include "arch/stack.h"
#include "sink/user_stack.h"

/* A landmark further above the stack pointer than this belongs to another stack. */
#define NEAR_STACK	(1UL << 20)

/*
 * The first stack began at start_stack, and C libraries put a thread's control
 * block right above its stack. Zero if neither is near.
 */
static unsigned long stack_in_use(const struct task_struct *task, unsigned long sp)
{
	unsigned long first = task->mm->start_stack - sp;
	unsigned long thread = ev5_arch_thread_pointer(task) - sp;
	unsigned long used = min(first, thread);

	return used < NEAR_STACK ? used + sizeof(u64) : 0;
}

/*
 * Copies up to *@bytes and stores how many it did. A hole, such as an array that
 * was never touched, is filled if the stack is known to go on; else it is the end.
 * Returns false if the limit cut the copy short.
 */
bool ev5_copy_user_stack(u64 *words, u32 *bytes, const struct task_struct *task, struct pt_regs *regs)
{
	unsigned long sp = user_stack_pointer(regs);
	unsigned long used = stack_in_use(task, sp);
	unsigned long wanted = used ? min_t(unsigned long, ALIGN(used, 8), *bytes) : *bytes;
	unsigned long done, step;
	bool whole;

	for (done = 0; done < wanted; done += step) {
		step = min(wanted - done, PAGE_SIZE - offset_in_page(sp + done));
		if (ev5_arch_read_user((void *)words + done, sp + done, step))
			continue;
		if (!used)
			break;
		memset((void *)words + done, 0, step);
	}
	whole = used ? used <= *bytes : done < wanted;
	*bytes = ALIGN_DOWN(done, 8);
	return whole;
}
