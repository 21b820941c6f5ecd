// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

#include <asm/cpu_entry_area.h>
#include <asm/text-patching.h>
#include <asm/unwind.h>

#include "arch/stack.h"

/*
 * PEBS pairs an earlier PC with the interrupt's stack pointer, and ORC would
 * misread that. So start in this handler, and go up to the interrupt's own frame.
 */
static void unwind_to_interrupt(struct unwind_state *state)
{
	unwind_start(state, current, NULL, NULL);
	while (!unwind_done(state) && !unwind_get_entry_regs(state, NULL))
		unwind_next_frame(state);
	unwind_next_frame(state);
}

/* A software event, such as a context switch, has made-up registers: a PC and a frame. */
static void unwind_to_caller(struct unwind_state *state, const struct ev5_hit *hit)
{
	unwind_start(state, current, NULL, (void *)hit->regs->sp);
	if (unwind_get_return_address(state) == hit->pc)
		unwind_next_frame(state);
}

static bool push_frames(struct ev5_frames *frames, struct unwind_state *state)
{
	for (; !unwind_done(state); unwind_next_frame(state)) {
		unsigned long address = unwind_get_return_address(state);

		if (!address)
			break;
		if (unwind_get_entry_regs(state, NULL))
			address = ev5_as_return_address(address);
		if (!ev5_frames_push(frames, address))
			return false;
	}
	return !unwind_error(state);
}

bool ev5_arch_walk_kernel_stack(struct ev5_frames *frames, const struct ev5_hit *hit)
{
	struct unwind_state state;

	/* In each case, the first frame that is left is the PC's caller. */
	if (hit->skewed)
		unwind_to_interrupt(&state);
	else if (!(hit->regs->flags & X86_EFLAGS_FIXED))
		unwind_to_caller(&state, hit);
	else
		unwind_start(&state, current, hit->regs, NULL);
	return push_frames(frames, &state);
}

bool ev5_arch_walk_waiting_stack(struct ev5_frames *frames, struct task_struct *task)
{
	struct unwind_state state;
	unsigned int depth;

	unwind_start(&state, task, NULL, NULL);
	for (depth = 0; depth < EV5_SCHEDULER_FRAMES; depth++)
		unwind_next_frame(&state);
	return push_frames(frames, &state);
}

/*
 * An NMI can come while the entry code is still on the user's stack or on the trampoline
 * stack, or is pushing the registers. task_pt_regs() is then that of an earlier entry.
 */
bool ev5_arch_has_saved_user_registers(const struct pt_regs *interrupted)
{
	unsigned long sp = interrupted->sp;

	return sp >= TASK_SIZE_MAX &&
	       sp - 1 - (unsigned long)cpu_entry_stack(smp_processor_id()) >= sizeof(struct entry_stack) &&
	       sp - 1 - (unsigned long)task_pt_regs(current) >= sizeof(struct pt_regs);
}

bool ev5_arch_read_user(void *to, unsigned long from, size_t bytes)
{
	return !copy_from_user_nmi(to, (const void __user *)from, bytes);
}

/* A read that succeeds shows that the task's page tables are loaded. No other test is exported. */
bool ev5_arch_can_read_user(unsigned long address)
{
	char byte;

	return ev5_arch_read_user(&byte, address, sizeof(byte));
}

void ev5_arch_read_registers(struct pt_regs *regs, u64 *words)
{
	const u64 in_dwarf_order[EV5_REGISTER_WORDS] = {
		regs->ax, regs->dx, regs->cx, regs->bx, regs->si, regs->di, regs->bp, regs->sp,
		regs->r8, regs->r9, regs->r10, regs->r11, regs->r12, regs->r13, regs->r14,
		regs->r15, regs->ip,
	};

	memcpy(words, in_dwarf_order, sizeof(in_dwarf_order));
}

/* Plain moves change no state, and kernel_fpu_begin() is not for NMI. */
bool ev5_arch_read_fp_registers(u64 *words)
{
	if (test_thread_flag(TIF_NEED_FPU_LOAD))
		return false;
	asm volatile(".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
		     "movq %%xmm\\n, 8 * \\n(%0)\n"
		     ".endr" : : "r" (words) : "memory");
	return true;
}

/* An indirect call is opcode 0xff, with a 2 in the register field of the next byte. */
static __always_inline bool ends_in_indirect_call(u64 code, unsigned int length)
{
	return (code >> (64 - 8 * length) & 0x38ff) == 0x10ff;
}

/* Instructions cannot be decoded backwards, so some bytes pass that only look like a call. */
bool ev5_arch_ends_in_call(u64 code)
{
	return (u8)(code >> (64 - 8 * CALL_INSN_SIZE)) == CALL_INSN_OPCODE ||
	       ends_in_indirect_call(code, 2) || ends_in_indirect_call(code, 3) ||
	       ends_in_indirect_call(code, 4) || ends_in_indirect_call(code, 6) ||
	       ends_in_indirect_call(code, 7);
}

/* As of the last context switch, which is recent enough for a landmark. */
unsigned long ev5_arch_thread_pointer(const struct task_struct *task)
{
	return task->thread.fsbase;
}
