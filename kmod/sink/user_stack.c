// SPDX-License-Identifier: GPL-2.0-only
/* Reads the current task's stack, which may hold anything and change at any time. */
#include <linux/mm.h>
#include <linux/nospec.h>
#include <linux/sched.h>
#include <linux/uaccess.h>

#include "sink/stack.h"

/* A landmark further above the stack pointer than this belongs to another stack. */
#define NEAR_STACK	(1UL << 20)

/*
 * Frames must climb, which ends any loop, and a whole chain ends in a null pointer.
 * This runs with user access open, so it can call nothing.
 */
static __always_inline bool follow_chain(struct ev5_frames *frames, unsigned long frame,
					 unsigned long floor, bool narrow)
{
	unsigned long ceiling = TASK_SIZE_MAX - 2 * sizeof(u64);
	u64 return_address;

	/* x86's array_index_nospec() cannot take a 64-bit constant. */
	OPTIMIZER_HIDE_VAR(ceiling);
	while (frame) {
		void __user *record;

		if (frame < floor || frame >= ceiling || !IS_ALIGNED(frame, sizeof(u32)))
			return false;
		record = (void __user *)array_index_nospec(frame, ceiling);
		floor = frame + 1;
		if (narrow) {
			unsafe_get_user(frame, (u32 __user *)record, fault);
			unsafe_get_user(return_address, (u32 __user *)record + 1, fault);
		} else {
			unsafe_get_user(frame, (u64 __user *)record, fault);
			unsafe_get_user(return_address, (u64 __user *)record + 1, fault);
		}
		if (!return_address)
			return !frame;
		if (!ev5_frames_push(frames, ev5_code_address(return_address)))
			return false;
	}
	return true;
fault:
	return false;
}

/*
 * Only after ev5_arch_read_link() has succeeded. That shows that the task's own page
 * tables are loaded, for which x86 exports no other test.
 */
bool ev5_walk_user_stack(struct ev5_frames *frames, struct pt_regs *regs)
{
	unsigned long sp = user_stack_pointer(regs), frame = frame_pointer(regs);
	bool narrow = ev5_arch_is_32bit(regs), whole = false;
	struct ev5_frames room = *frames;

	pagefault_disable();
	if (user_access_begin((void __user *)sp, 1)) {
		whole = narrow ? follow_chain(&room, frame, sp, true) :
				 follow_chain(&room, frame, sp, false);
		user_access_end();
	}
	pagefault_enable();
	*frames = room;
	return whole;
}

/*
 * The first stack began at start_stack, and C libraries put a thread's control
 * block right above its stack. Zero if neither is near.
 */
static unsigned long stack_in_use(unsigned long sp)
{
	unsigned long first = current->mm->start_stack - sp;
	unsigned long thread = ev5_arch_thread_pointer() - sp;
	unsigned long used = min(first, thread);

	return used < NEAR_STACK ? used + sizeof(u64) : 0;
}

/*
 * Copies up to *@bytes and stores how many it did. A hole, such as an array that
 * was never touched, is filled if the stack is known to go on; else it is the end.
 * Returns false if the limit cut the copy short.
 */
bool ev5_copy_user_stack(u64 *words, u32 *bytes, struct pt_regs *regs)
{
	unsigned long sp = user_stack_pointer(regs);
	unsigned long used = stack_in_use(sp);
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
