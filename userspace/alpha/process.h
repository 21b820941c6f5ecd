/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A program under Linux, with one thread. Its ids, clocks and random numbers are made up, so that runs repeat. */
#ifndef ALPHA_PROCESS_H
#define ALPHA_PROCESS_H

#include "alpha/calls.h"
#include "alpha/cpu.h"

#define ALPHA_PID		21164
#define ALPHA_MAX_FILES		1024
#define ALPHA_SIGNALS		64
#define ALPHA_TICKS_PER_SECOND	1024
/* As in Linux, the stack lies below the program, and mappings far above. */
#define ALPHA_STACK_END		0x120000000ULL
#define ALPHA_STACK_BYTES	(8ULL << 20)
#define ALPHA_MAPPINGS		0x20000000000ULL

enum alpha_signal {
	ALPHA_SIGILL = 4,
	ALPHA_SIGTRAP = 5,
	ALPHA_SIGFPE = 8,
	ALPHA_SIGKILL = 9,
	ALPHA_SIGBUS = 10,
	ALPHA_SIGSEGV = 11,
	ALPHA_SIGPIPE = 13,
	ALPHA_SIGSTOP = 17,
};

/* As rt_sigaction(2) takes it, and then the code to which the handler returns. */
struct alpha_action {
	u64 handler;
	u64 flags;
	u64 mask;
	u64 restorer;
};

struct alpha_signals {
	struct alpha_action actions[ALPHA_SIGNALS + 1];
	u64 blocked;
	u64 pending;
	/* As sigaltstack(2) has them. */
	u64 stack_start;
	u64 stack_bytes;
};

struct alpha_descriptor {
	/* The host's, plus one; zero if it is closed. */
	int host;
	bool closes_on_exec;
};

struct alpha_program {
	const char *path;
	char *const *argv;
	char *const *environment;
	/* The folder that has the Alpha's /lib. */
	const char *sysroot;
};

struct alpha_process {
	struct alpha_cpu cpu;
	struct alpha_calls calls;
	char *path;
	char *sysroot;
	u64 unique;
	u64 heap_start;
	u64 heap_end;
	u64 random;
	u64 slept_ns;
	/* What osf_setsysinfo(2) has set of the IEEE control word. */
	u64 ieee_control;
	int folder;
	struct alpha_descriptor descriptors[ALPHA_MAX_FILES];
	struct alpha_signals signals;

	bool has_ended;
	/* Its exit status; or the host's number of the signal that has ended it; or else what went wrong. */
	int status;
	int killed_by;
	char *failure;
	struct alpha_memory memory;
};

/* loader.c. For a process that is zeroed. Whether it fails or not, that must be freed. */
int alpha_load_program(struct alpha_process *process, const struct alpha_program *program);

/* process.c */
void alpha_process_free(struct alpha_process *process);
/* Does what PALcode and the kernel would about an instruction's trap. */
void alpha_take_trap(struct alpha_process *process, enum alpha_trap trap, const struct alpha_instruction *instruction, u64 address);
/* Ends the process, with a message to which the PC is added. Returns zero. */
__printf(2, 3) s64 alpha_give_up(struct alpha_process *process, const char *format, ...);
u64 alpha_random(struct alpha_process *process);

/* signals.c. The first takes the host's number. */
void alpha_send_signal(struct alpha_process *process, int host_signal);
void alpha_deliver_signals(struct alpha_process *process);
/* For a fault: returns whether the program's own handler now runs. */
bool alpha_catch(struct alpha_process *process, enum alpha_signal signal, u64 address);

/* syscalls.c */
void alpha_system_call(struct alpha_process *process);

/* descriptors.c */
/* Gives the program what a child of this process would inherit, but @output as its standard output. */
int alpha_inherit_files(struct alpha_process *process, int output);
/* Takes over @host. Returns the program's lowest free number from @least on, or a negated errno. */
s64 alpha_adopt_descriptor(struct alpha_process *process, int host, u64 least, bool closes_on_exec);
/* The host's for one of the program's, or -1. */
int alpha_host_descriptor(const struct alpha_process *process, u64 number);
/* Where a path of the program's leads on the host, whose libraries are not the Alpha's. To be freed. */
char *alpha_host_path(const struct alpha_process *process, const char *path);

#endif
