// SPDX-License-Identifier: LGPL-2.1-or-later
/* Signals that a program sends itself, those of its faults, and those that are passed on from the host. */
#include <signal.h>

#include "alpha/syscalls.h"

#define DEFAULT_HANDLER		0
#define IGNORING_HANDLER	1
#define ON_OWN_STACK		0x1
#define NO_DEFERRAL		0x8
#define ONLY_ONCE		0x10
#define WITH_INFORMATION	0x40
#define FRAME_ALIGNMENT		32
#define UNBLOCKABLE		(alpha_signal_bit(ALPHA_SIGKILL) | alpha_signal_bit(ALPHA_SIGSTOP))

enum { BLOCK = 1, UNBLOCK, SET_MASK };

/* Linux's struct sigcontext, which setcontext(3) uses too. */
struct context {
	u64 is_on_stack;
	u64 mask;
	u64 pc;
	u64 status;
	u64 registers[32];
	u64 owns_fp;
	u64 fp_registers[32];
	u64 fpcr;
	u64 unused[11];
};

/* A siginfo_t and a ucontext_t. */
struct frame {
	u64 information[16];
	u64 head[6];
	struct context context;
	u64 mask;
};

/* The host's number for each of the Alpha's that has another. */
static const u8 host_numbers[ALPHA_SIGNALS + 1] = {
	[7] = SIGSTKFLT, [10] = SIGBUS, [12] = SIGSYS, [16] = SIGURG, [17] = SIGSTOP, [18] = SIGTSTP, [19] = SIGCONT, [20] = SIGCHLD,
	[23] = SIGIO, [29] = SIGPWR, [30] = SIGUSR1, [31] = SIGUSR2,
};

static int on_host(unsigned int signal)
{
	return (int)(host_numbers[signal] ?: signal);
}

void alpha_send_signal(struct alpha_process *process, int host_signal)
{
	for (unsigned int signal = 1; signal <= ALPHA_SIGNALS; signal++)
		if (on_host(signal) == host_signal)
			process->signals.pending |= alpha_signal_bit(signal);
}

static u64 place_frame(const struct alpha_process *process, const struct alpha_action *action)
{
	const struct alpha_signals *signals = &process->signals;
	u64 sp = process->cpu.registers[ALPHA_SP];

	if (action->flags & ON_OWN_STACK && signals->stack_bytes && sp - signals->stack_start >= signals->stack_bytes)
		sp = signals->stack_start + signals->stack_bytes;
	return (sp - sizeof(struct frame)) & -(u64)FRAME_ALIGNMENT;
}

/* A handler without information returns with its stack pointer at the context, and one with it at the frame. */
static bool enter_handler(struct alpha_process *process, unsigned int signal, u64 address)
{
	struct alpha_action *action = &process->signals.actions[signal];
	struct alpha_cpu *cpu = &process->cpu;
	struct frame frame = { { signal, 0, address }, .context = { .mask = process->signals.blocked, cpu->pc, .fpcr = cpu->fpcr } };
	u64 at = place_frame(process, action), context_at = at + offsetof(struct frame, context);
	bool informs = action->flags & WITH_INFORMATION;

	frame.mask = frame.context.mask;
	memcpy(frame.context.registers, cpu->registers, sizeof(frame.context.registers));
	memcpy(frame.context.fp_registers, cpu->registers + ALPHA_F0, sizeof(frame.context.fp_registers));
	if (!alpha_write(&process->memory, at, &frame, sizeof(frame)))
		return false;
	/* A caller's address is looked up one byte before it. */
	alpha_call(&process->calls, cpu->pc + 1, cpu->registers[ALPHA_SP]);
	cpu->registers[ALPHA_SP] = informs ? at : context_at;
	alpha_call(&process->calls, action->restorer, cpu->registers[ALPHA_SP]);
	cpu->registers[ALPHA_A0] = signal;
	cpu->registers[ALPHA_A0 + 1] = informs ? at : 0;
	cpu->registers[ALPHA_A0 + 2] = informs ? at + offsetof(struct frame, head) : context_at;
	cpu->registers[ALPHA_RA] = action->restorer;
	cpu->registers[ALPHA_PV] = action->handler;
	cpu->pc = action->handler & -(u64)ALPHA_WORD;
	process->signals.blocked |= (action->mask | (action->flags & NO_DEFERRAL ? 0 : alpha_signal_bit(signal))) & ~UNBLOCKABLE;
	action->handler = action->flags & ONLY_ONCE ? DEFAULT_HANDLER : action->handler;
	return true;
}

bool alpha_catch(struct alpha_process *process, enum alpha_signal signal, u64 address)
{
	return process->signals.actions[signal].handler > IGNORING_HANDLER && !(process->signals.blocked & alpha_signal_bit(signal)) &&
	       enter_handler(process, signal, address);
}

/* A stop is left out, as nothing could continue the program. */
static bool is_harmless(int host)
{
	return host == SIGURG || host == SIGWINCH || (host >= SIGCHLD && host <= SIGTTOU);
}

void alpha_deliver_signals(struct alpha_process *process)
{
	struct alpha_signals *signals = &process->signals;

	while (signals->pending & ~signals->blocked && !process->has_ended) {
		unsigned int signal = 1 + __builtin_ctzll(signals->pending & ~signals->blocked);
		u64 handler = signals->actions[signal].handler;

		signals->pending &= ~alpha_signal_bit(signal);
		if (handler > IGNORING_HANDLER && !enter_handler(process, signal, 0))
			alpha_give_up(process, "the stack has no room for the handler of signal %u", signal);
		if (handler == DEFAULT_HANDLER && !is_harmless(on_host(signal))) {
			process->killed_by = on_host(signal);
			process->has_ended = true;
		}
	}
}

static s64 restore_context(struct alpha_process *process, u64 address, u64 mask_address)
{
	struct alpha_calls *calls = &process->calls;
	struct alpha_cpu *cpu = &process->cpu;
	struct context context;
	u64 mask;

	if (alpha_get(process, address, &context, sizeof(context)) || alpha_get(process, mask_address, &mask, sizeof(mask)))
		return alpha_give_up(process, "the context at %#llx, to which a handler returns, cannot be read", address);
	memcpy(cpu->registers, context.registers, ALPHA_ZERO * sizeof(u64));
	memcpy(cpu->registers + ALPHA_F0, context.fp_registers, ALPHA_ZERO * sizeof(u64));
	cpu->pc = context.pc & -(u64)ALPHA_WORD;
	cpu->fpcr = context.fpcr;
	process->signals.blocked = mask & ~UNBLOCKABLE;
	if (calls->count && calls->at[calls->count - 1].return_address % ALPHA_WORD && calls->at[calls->count - 1].sp == cpu->registers[ALPHA_SP])
		calls->count--;
	else
		alpha_forget_calls(calls);
	return ALPHA_NO_RESULT;
}

static s64 return_to_context(struct alpha_process *process, const u64 *args)
{
	return restore_context(process, args[0], args[0] + offsetof(struct context, mask));
}

static s64 return_to_frame(struct alpha_process *process, const u64 *args)
{
	return restore_context(process, args[0] + offsetof(struct frame, context), args[0] + offsetof(struct frame, mask));
}

static s64 set_action(struct alpha_process *process, const u64 *args)
{
	const size_t size = offsetof(struct alpha_action, restorer);
	struct alpha_action action = { .restorer = args[4] };
	u32 signal = args[0];

	if (!signal || signal > ALPHA_SIGNALS || (args[1] && UNBLOCKABLE & alpha_signal_bit(signal)))
		return -EINVAL;
	if ((args[1] && alpha_get(process, args[1], &action, size)) || alpha_put(process, args[2], &process->signals.actions[signal], size))
		return -EFAULT;
	if (args[1])
		process->signals.actions[signal] = action;
	return 0;
}

static s64 change_mask(struct alpha_signals *signals, u32 how, u64 given)
{
	if (how < BLOCK || how > SET_MASK)
		return -EINVAL;
	signals->blocked = (how == BLOCK ? signals->blocked | given : how == UNBLOCK ? signals->blocked & ~given : given) & ~UNBLOCKABLE;
	return 0;
}

static s64 set_mask(struct alpha_process *process, const u64 *args)
{
	u64 old = process->signals.blocked, given = 0;
	s64 err = args[1] ? alpha_get(process, args[1], &given, sizeof(given)) ?: change_mask(&process->signals, args[0], given) : 0;

	return err ?: alpha_put(process, args[2], &old, sizeof(old));
}

/* The old form takes and returns the mask itself. With two bits always clear, none looks like an error. */
static s64 exchange_mask(struct alpha_process *process, const u64 *args)
{
	u64 old = process->signals.blocked;

	return change_mask(&process->signals, args[0], args[1]) ?: (s64)old;
}

static s64 tell_pending(struct alpha_process *process, const u64 *args)
{
	return alpha_put(process, args[0], &process->signals.pending, sizeof(u64));
}

static s64 set_stack(struct alpha_process *process, const u64 *args)
{
	struct alpha_signals *signals = &process->signals;
	const u64 old[] = { signals->stack_start, signals->stack_bytes ? 0 : SS_DISABLE, signals->stack_bytes };
	u64 given[COUNT_OF(old)];

	if (args[0] && alpha_get(process, args[0], given, sizeof(given)))
		return -EFAULT;
	if (args[0]) {
		signals->stack_start = given[0];
		signals->stack_bytes = given[1] & SS_DISABLE ? 0 : given[2];
	}
	return alpha_put(process, args[1], old, sizeof(old));
}

/* The program is alone in its world. */
static s64 kill_process(struct alpha_process *process, const u64 *args)
{
	u32 id = args[0], signal = args[1];

	if (id && id != ALPHA_PID)
		return alpha_give_up(process, "the system call kill is not supported for another process, such as %d", (int)id);
	if (signal > ALPHA_SIGNALS)
		return -EINVAL;
	process->signals.pending |= signal ? alpha_signal_bit(signal) : 0;
	return 0;
}

static s64 kill_thread(struct alpha_process *process, const u64 *args)
{
	return kill_process(process, args + 1);
}

const struct alpha_syscall alpha_signal_calls[] = {
	{ 37, kill_process }, { 48, exchange_mask }, { 103, return_to_context }, { 235, set_stack }, { 351, return_to_frame },
	{ 352, set_action }, { 353, set_mask }, { 354, tell_pending }, { 381, kill_process }, { 424, kill_thread }, {}
};
