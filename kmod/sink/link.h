/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tells a return address from the other words that can be where a function without a frame
 * has it. Those are the program's data, and would give each sample an entry of its own in a table.
 */
#ifndef EV5_LINK_H
#define EV5_LINK_H

#include <linux/mm_types.h>
#include <linux/sched.h>

#define EV5_LOWEST_CODE	0x8000

bool ev5_may_follow_call(unsigned long address);

/* Returns @word or zero. The stack at @sp has just been read, so the task's page tables are loaded. */
static __always_inline u64 ev5_only_if_return_address(u64 word, unsigned long sp)
{
	const struct mm_struct *mm = current->mm;

	/* Mostly it is a saved frame pointer, which need not be followed to see that. */
	if (word - sp < PAGE_SIZE || word < EV5_LOWEST_CODE)
		return 0;
	if (word - mm->start_code <= mm->end_code - mm->start_code)
		return word;
	return ev5_may_follow_call(word) ? word : 0;
}

#endif
