/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What instructions do to registers and memory. Nothing here knows how long they take. */
#ifndef ALPHA_CPU_H
#define ALPHA_CPU_H

#include "alpha/isa.h"
#include "alpha/memory.h"

/* Exceptions, as the FPCR has them from ALPHA_FPCR_STATUS on. */
enum alpha_exception {
	ALPHA_INVALID = 1,
	ALPHA_DIVISION_BY_ZERO = 2,
	ALPHA_OVERFLOW = 4,
	ALPHA_UNDERFLOW = 8,
	ALPHA_INEXACT = 16,
	ALPHA_INTEGER_OVERFLOW = 32,
	ALPHA_EXCEPTIONS = 63,
};

#define ALPHA_FPCR_STATUS		52
#define ALPHA_FPCR_ROUNDING		58
#define ALPHA_FPCR_DENORMALS_AS_ZERO	(1ULL << 48)
#define ALPHA_FPCR_UNDERFLOW_TO_ZERO	(3ULL << 60)
/* What AMASK reports: the bytes and words of the 21164A. The later extensions run too. */
#define ALPHA_FEATURES			1

/* Why an instruction was not completed. The PC is then still its own. */
enum alpha_trap {
	ALPHA_NO_TRAP,
	ALPHA_PAL_CALL,
	ALPHA_BAD_ACCESS,
	ALPHA_BAD_INSTRUCTION,
	ALPHA_ARITHMETIC_TRAP,
};

struct alpha_cpu {
	u64 registers[ALPHA_REGISTERS];
	u64 pc;
	u64 fpcr;
	/* The exceptions for which the program has asked Linux to trap, where an instruction has /s. */
	u8 trapping;
	/* Those of the last arithmetic trap. */
	u8 raised;
	bool interrupt_flag;
	bool is_locked;
	u64 locked_address;
	/* What RPCC reads. */
	const u64 *cycles;
	struct alpha_memory *memory;
};

enum alpha_trap alpha_execute_float(struct alpha_cpu *cpu, const struct alpha_instruction *instruction);

/* Between the single format in memory and in a register. */
static inline u64 alpha_widen_single(u32 single)
{
	u64 exponent = single >> 23 & 0xff;

	exponent = exponent == 0xff ? 0x7ff : exponent ? exponent + 1023 - 127 : 0;
	return (u64)(single >> 31) << 63 | exponent << 52 | (u64)(single & 0x7fffff) << 29;
}

static inline u32 alpha_narrow_single(u64 bits)
{
	return (bits >> 32 & 0xc0000000) | (bits >> 29 & 0x3fffffff);
}

/* For the tests of branches and moves, a floating-point value as an integer. Both zeroes are one. */
static inline s64 alpha_float_sign(u64 bits)
{
	return bits << 1 ? (s64)bits : 0;
}

/* The low bits of a branch's opcode are its test: low bit clear, zero, below zero, at most zero, and their opposites. */
static inline bool alpha_is_taken(const struct alpha_instruction *instruction, u64 operand)
{
	s64 value = instruction->class == ALPHA_IS_BRANCH ? (s64)operand : alpha_float_sign(operand);
	unsigned int passed = (~value & 1) | (value == 0) << 1 | (value < 0) << 2 | (value <= 0) << 3;

	return (passed | ~passed << 4) >> (instruction->word >> 26 & 7) & 1;
}

static inline u64 alpha_operand(const struct alpha_cpu *cpu, const struct alpha_instruction *instruction)
{
	return cpu->registers[instruction->b] + instruction->immediate;
}

/* What a load or store will access. */
static inline u64 alpha_address(const struct alpha_cpu *cpu, const struct alpha_instruction *instruction)
{
	return alpha_operand(cpu, instruction) & (instruction->op == ALPHA_LDQ_U || instruction->op == ALPHA_STQ_U ? ~7ULL : ~0ULL);
}

/* Where the branch or jump at the PC will go on; plus one, if it is taken. */
static inline u64 alpha_destination(const struct alpha_cpu *cpu, const struct alpha_instruction *instruction)
{
	if (instruction->class == ALPHA_IS_JUMP)
		return (cpu->registers[instruction->b] & ~3ULL) + 1;
	if (instruction->class == ALPHA_IS_GOTO || alpha_is_taken(instruction, cpu->registers[instruction->a]))
		return alpha_branch_target(instruction, cpu->pc) + 1;
	return cpu->pc + ALPHA_WORD;
}

#endif
