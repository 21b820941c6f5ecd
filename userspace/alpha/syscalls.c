// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds a system call, and hands its result back as the Alpha's Linux does. */
#include "alpha/syscalls.h"

static const struct alpha_syscall *find_call(u64 number)
{
	static const struct alpha_syscall *const lists[] = {
		alpha_file_calls, alpha_memory_calls, alpha_descriptor_calls, alpha_system_calls, alpha_signal_calls,
	};

	for (size_t i = 0; i < COUNT_OF(lists); i++)
		for (const struct alpha_syscall *call = lists[i]; call->number; call++)
			if (call->number == number)
				return call;
	return NULL;
}

/* Up to ERANGE, only EAGAIN differs. Of the others, these are what files can give. */
static u64 alpha_errno(int host)
{
	static const u8 numbers[] = {
		[EDEADLK] = 11, [EAGAIN] = 35, [EOPNOTSUPP] = 45, [ECONNRESET] = 54, [ENOTCONN] = 57, [ETIMEDOUT] = 60, [ELOOP] = 62,
		[ENAMETOOLONG] = 63, [ENOTEMPTY] = 66, [EDQUOT] = 69, [ESTALE] = 70, [ENOLCK] = 77, [ENOSYS] = 78, [ENODATA] = 86,
		[EOVERFLOW] = 112, [EILSEQ] = 116,
	};

	return (size_t)host < COUNT_OF(numbers) && numbers[host] ? numbers[host] : host <= ERANGE ? host : EIO;
}

static void refuse(struct alpha_process *process, u64 number)
{
	const char *name = alpha_call_name(number);

	alpha_give_up(process, "the system call %llu%s is not supported: a program must be one thread that works on files", number,
		      name ? ev5_words(" (%s)", name).text : "");
}

void alpha_system_call(struct alpha_process *process)
{
	struct alpha_cpu *cpu = &process->cpu;
	const struct alpha_syscall *call = find_call(cpu->registers[ALPHA_V0]);
	u64 args[ALPHA_ARGUMENTS];
	s64 result;

	if (!call)
		return refuse(process, cpu->registers[ALPHA_V0]);
	memcpy(args, &cpu->registers[ALPHA_A0], sizeof(args));
	alpha_settle_shared(&process->memory);
	result = call->handler ? call->handler(process, args) : alpha_pass_call(process, call, args);
	alpha_settle_shared(&process->memory);
	if (result == ALPHA_NO_RESULT || process->has_ended)
		return;
	cpu->pc += ALPHA_WORD;
	cpu->registers[ALPHA_A3] = result < 0 && result > -4096;
	cpu->registers[ALPHA_V0] = cpu->registers[ALPHA_A3] ? alpha_errno((int)-result) : (u64)result;
	if (result == -EPIPE)
		process->signals.pending |= alpha_signal_bit(ALPHA_SIGPIPE);
}
