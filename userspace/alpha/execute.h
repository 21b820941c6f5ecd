/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The commonest instructions, which are inlined into the machine's loop. execute.c has the rest. */
#ifndef ALPHA_EXECUTE_H
#define ALPHA_EXECUTE_H

#include "alpha/integer.h"

/* None of these moves the PC. @address is the second operand. */
enum alpha_trap alpha_execute_other(struct alpha_cpu *cpu, const struct alpha_instruction *instruction, u64 address);

/* An access that is not aligned succeeds, as Linux would mend it. A load without a result is a prefetch, and cannot fail. */
static __always_inline enum alpha_trap alpha_do_load(struct alpha_cpu *cpu, const struct alpha_instruction *instruction, u64 address, size_t size)
{
	const u8 *bytes = alpha_take_shortcut(cpu->memory, address, size, false);
	u64 value = 0;

	if (bytes) {
		memcpy(&value, bytes, size);
	} else if (instruction->c != ALPHA_DISCARD) {
		u64 slowly = 0;

		if (!alpha_read(cpu->memory, address, &slowly, size))
			return ALPHA_BAD_ACCESS;
		value = slowly;
	}
	if (size == sizeof(u32))
		value = instruction->op == ALPHA_LDS ? alpha_widen_single(value) : longword(value);
	cpu->registers[instruction->c] = value;
	return ALPHA_NO_TRAP;
}

static __always_inline enum alpha_trap alpha_do_store(struct alpha_cpu *cpu, u64 address, size_t size, u64 value)
{
	u8 *bytes = alpha_take_shortcut(cpu->memory, address, size, true);

	if (!bytes)
		return alpha_write(cpu->memory, address, &(u64){ value }, size) ? ALPHA_NO_TRAP : ALPHA_BAD_ACCESS;
	memcpy(bytes, &value, size);
	return ALPHA_NO_TRAP;
}

static __always_inline enum alpha_trap alpha_execute_access(struct alpha_cpu *cpu, const struct alpha_instruction *instruction, u64 address)
{
	u64 a = cpu->registers[instruction->a];

	switch (instruction->op) {
	case ALPHA_LDBU:	return alpha_do_load(cpu, instruction, address, 1);
	case ALPHA_LDWU:	return alpha_do_load(cpu, instruction, address, 2);
	case ALPHA_LDS:
	case ALPHA_LDL:		return alpha_do_load(cpu, instruction, address, 4);
	case ALPHA_STB:		return alpha_do_store(cpu, address, 1, a);
	case ALPHA_STW:		return alpha_do_store(cpu, address, 2, a);
	case ALPHA_STL:		return alpha_do_store(cpu, address, 4, a);
	case ALPHA_STS:		return alpha_do_store(cpu, address, 4, alpha_narrow_single(a));
	case ALPHA_STT:
	case ALPHA_STQ_U:
	case ALPHA_STQ:		return alpha_do_store(cpu, address, 8, a);
	default:		return alpha_do_load(cpu, instruction, address, 8);
	}
}

static __always_inline void alpha_execute_operation(struct alpha_cpu *cpu, const struct alpha_instruction *instruction, u64 operand)
{
	u64 *result = &cpu->registers[instruction->c];

	*result = operate(instruction->op, cpu->registers[instruction->a], operand, *result);
}

#endif
