/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What stacks and registers are like on each machine. */
#ifndef EV5_ARCH_H
#define EV5_ARCH_H

#include <elf.h>

#include "base/util.h"

#define EV5_MAX_REGISTERS	33

/* DWARF register numbers. @return_address is also where x86 has its PC. */
struct ev5_abi {
	u8 word_bytes;
	u8 registers;
	u8 sp;
	u8 fp;
	u8 return_address;
	bool has_link_register;
	/* Where each register is among a sample's, or NULL if they are in order. */
	const u8 *places;
};

struct ev5_arch {
	u16 machine;
	/* As uname(2) has it. */
	const char *name;
	struct ev5_abi abi;
	/* That of its 32-bit tasks, or NULL if their stacks cannot be unwound. */
	const struct ev5_abi *narrow;
	/* Above these bits, pointer authentication keeps its signature. */
	u64 code_mask;
	/* A sample's registers, which end with the PC; and perf's number for each. */
	u8 sampled;
	u8 perf_numbers[EV5_MAX_REGISTERS];
	/* Each instruction begins at a multiple of 1 << @instruction_shift. */
	u8 instruction_shift;
	/* The instructions that make a system call. */
	u8 syscall_bytes;
	const char *syscalls[2];
};

/* Only its programs are run, so no recording of perf's is taken to be of it. */
extern const struct ev5_arch ev5_alpha;

const struct ev5_arch *ev5_native_arch(void);
/* NULL for one that is not known. */
const struct ev5_arch *ev5_arch_named(const char *name);
/* Whether this program runs on a CPU that QEMU emulates in software. */
bool ev5_cpu_is_emulated(void);

#endif
