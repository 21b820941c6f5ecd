// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched/task_stack.h>
#include <linux/stacktrace.h>
#include <linux/uaccess.h>

#include <asm/insn.h>

#include "arch/stack.h"

/* Room for the frames between an interrupted PC and this file. */
#define HANDLER_FRAMES	32
#define TRACE_FRAMES	(HANDLER_FRAMES + 256)
#define TTBR_TABLE_BITS	GENMASK_ULL(47, 1)

/* Too big for the stack. A CPU delivers one sample at a time. */
static DEFINE_PER_CPU(unsigned long, traces[TRACE_FRAMES]);

static bool is_call(u32 instruction)
{
	return aarch64_insn_is_bl(instruction) || aarch64_insn_is_blr(instruction) ||
	       aarch64_insn_is_blr_auth(instruction);
}

/* The trace does not tell exceptions from calls, but a call leaves a BL or a BLR behind. */
static u64 frame_address(unsigned long address)
{
	u32 before;

	if (get_kernel_nofault(before, (u32 *)address - 1) || is_call(before))
		return address;
	return ev5_as_return_address(address);
}

/* The only exported unwinder starts here, so its trace is trimmed at the PC. */
bool ev5_arch_walk_kernel_stack(struct ev5_frames *frames, const struct ev5_hit *hit)
{
#ifdef CONFIG_STACKTRACE
	unsigned long *trace = this_cpu_ptr(traces);
	unsigned int length = stack_trace_save(trace, TRACE_FRAMES, 0);
	unsigned int i = 0;

	while (i < length && trace[i] != hit->pc)
		i++;
	if (i == length)
		return false;
	while (++i < length)
		if (!ev5_frames_push(frames, frame_address(trace[i])))
			return false;
	return length < TRACE_FRAMES;
#else
	return false;
#endif
}

/* Since Linux 6.13, the record of an exception is empty, and the registers around it tell the rest. */
static const struct pt_regs *exception_at(const unsigned long *record, unsigned long least)
{
	unsigned long regs = (unsigned long)record - offsetof(struct pt_regs, stackframe);

	return READ_ONCE_NOCHECK(record[0]) || READ_ONCE_NOCHECK(record[1]) || regs < least ? NULL : (void *)regs;
}

/* Older kernels export no unwinder for another task. Its frame records climb to the user's registers. */
bool ev5_arch_walk_waiting_stack(struct ev5_frames *frames, struct task_struct *task)
{
	unsigned long frame = thread_saved_fp(task), least = (unsigned long)task_stack_page(task);
	unsigned long last = (unsigned long)&task_pt_regs(task)->stackframe;
	unsigned int depth;

	for (depth = 0; frame >= least && frame < last && IS_ALIGNED(frame, 8); depth++) {
		const unsigned long *record = (void *)frame;
		const struct pt_regs *regs = exception_at(record, least);
		/* The upper bits may hold a signature. */
		u64 address = regs ? regs->pc : READ_ONCE_NOCHECK(record[1]) | GENMASK_ULL(63, VA_BITS_MIN);

		if (depth >= EV5_SCHEDULER_FRAMES && !ev5_frames_push(frames, frame_address(address)))
			return false;
		least = frame + 1;
		frame = regs ? regs->regs[29] : READ_ONCE_NOCHECK(record[0]);
	}
	return frame == last;
}

/* The entry code masks pseudo-NMIs too until it has saved the registers. */
bool ev5_arch_has_saved_user_registers(const struct pt_regs *interrupted)
{
	return true;
}

/*
 * A pseudo-NMI can come in a switch, when the next task's page tables are loaded and the last is still the
 * current one. Where PAN is done in software, each access loads the current task's.
 */
bool ev5_arch_can_read_user(unsigned long address)
{
	u64 table = read_sysreg(ttbr0_el1) & TTBR_TABLE_BITS;

	return current->mm && (system_uses_ttbr0_pan() || table == phys_to_ttbr(virt_to_phys(current->mm->pgd)));
}

bool ev5_arch_read_user(void *to, unsigned long from, size_t bytes)
{
	return ev5_arch_can_read_user(from) && !copy_from_user_nofault(to, (const void __user *)from, bytes);
}

void ev5_arch_read_registers(struct pt_regs *regs, u64 *words)
{
	memcpy(words, regs->regs, sizeof(regs->regs));
	words[31] = regs->sp;
	words[32] = regs->pc;
}

/* Plain stores change no state, and kernel_neon_begin() is not for interrupts. */
bool ev5_arch_read_fp_registers(u64 *words)
{
	if (!system_supports_fpsimd() || test_thread_flag(TIF_FOREIGN_FPSTATE))
		return false;
	asm volatile(".arch_extension fp\n"
		     ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
		     "str d\\n, [%0, 8 * \\n]\n"
		     ".endr\n"
		     ".irp n, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31\n"
		     "str d\\n, [%0, 8 * \\n]\n"
		     ".endr" : : "r" (words) : "memory");
	return true;
}

bool ev5_arch_ends_in_call(u64 code)
{
	return is_call(upper_32_bits(code));
}

unsigned long ev5_arch_thread_pointer(const struct task_struct *task)
{
	return task == current ? read_sysreg(tpidr_el0) : task->thread.uw.tp_value;
}
