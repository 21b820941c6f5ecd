/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the files of system calls share. */
#ifndef ALPHA_SYSCALLS_H
#define ALPHA_SYSCALLS_H

#include <limits.h>

#include "alpha/process.h"

#define ALPHA_ARGUMENTS	6
/* From a call that is to be made again, as a signal to the host has interrupted it; or that has set all registers itself. */
#define ALPHA_NO_RESULT	(-EINTR)

/* Returns the result, or the host's errno negated. */
typedef s64 alpha_handler(struct alpha_process *process, const u64 *args);

/*
 * A call has a @handler; or else the host's call of the number @host serves it, with an argument for
 * each letter of @signature, which pass_argument() explains. A list of them ends with a zero @number.
 */
struct alpha_syscall {
	u16 number;
	alpha_handler *handler;
	long host;
	const char *signature;
};

extern const struct alpha_syscall alpha_descriptor_calls[], alpha_file_calls[], alpha_memory_calls[], alpha_signal_calls[],
	alpha_system_calls[];

s64 alpha_pass_call(struct alpha_process *process, const struct alpha_syscall *call, const u64 *args);
/* NULL for a number that Linux does not have. */
const char *alpha_call_name(u64 number);
/* Fills PATH_MAX bytes with where the program's path at @address leads. Returns zero or a negated errno. */
int alpha_take_path(struct alpha_process *process, u64 address, char *path);
/* The host's descriptor of the folder that an *at call names. */
int alpha_host_folder(const struct alpha_process *process, u64 number);

static inline s64 alpha_result(s64 result)
{
	return result < 0 ? -errno : result;
}

/* These two return zero or -EFAULT. The second puts nothing at an @address of zero. */
static inline s64 alpha_get(struct alpha_process *process, u64 address, void *bytes, size_t size)
{
	return alpha_read(&process->memory, address, bytes, size) ? 0 : -EFAULT;
}

static inline s64 alpha_put(struct alpha_process *process, u64 address, const void *bytes, size_t size)
{
	return !address || alpha_write(&process->memory, address, bytes, size) ? 0 : -EFAULT;
}

static inline u64 alpha_signal_bit(u64 signal)
{
	return 1ULL << (signal - 1);
}

#endif
