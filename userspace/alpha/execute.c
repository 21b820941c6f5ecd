// SPDX-License-Identifier: LGPL-2.1-or-later
#include "alpha/execute.h"

/* A lock holds for the aligned block of this size. */
#define LOCK_BYTES	16

static enum alpha_trap load_locked(struct alpha_cpu *cpu, const struct alpha_instruction *instruction, u64 address)
{
	cpu->is_locked = true;
	cpu->locked_address = address;
	return address % instruction->bytes ? ALPHA_BAD_ACCESS : alpha_do_load(cpu, instruction, address, instruction->bytes);
}

static enum alpha_trap store_if_locked(struct alpha_cpu *cpu, const struct alpha_instruction *instruction, u64 address)
{
	bool succeeds = cpu->is_locked && cpu->locked_address / LOCK_BYTES == address / LOCK_BYTES;

	if (address % instruction->bytes || (succeeds && alpha_do_store(cpu, address, instruction->bytes, cpu->registers[instruction->a])))
		return ALPHA_BAD_ACCESS;
	cpu->is_locked = false;
	cpu->registers[instruction->c] = succeeds;
	return ALPHA_NO_TRAP;
}

static enum alpha_trap operate_checked(struct alpha_cpu *cpu, const struct alpha_instruction *instruction, s64 a, s64 b)
{
	enum alpha_op op = instruction->op;
	bool is_long = op == ALPHA_ADDL_V || op == ALPHA_SUBL_V || op == ALPHA_MULL_V;
	__int128_t x = is_long ? (s32)a : a, y = is_long ? (s32)b : b;
	__int128_t exact = instruction->class != ALPHA_IS_ADD ? x * y : op == ALPHA_ADDL_V || op == ALPHA_ADDQ_V ? x + y : x - y;

	cpu->raised = ALPHA_INTEGER_OVERFLOW;
	if (exact != (is_long ? (s32)exact : (s64)exact))
		return ALPHA_ARITHMETIC_TRAP;
	cpu->registers[instruction->c] = exact;
	return ALPHA_NO_TRAP;
}

enum alpha_trap alpha_execute_other(struct alpha_cpu *cpu, const struct alpha_instruction *instruction, u64 address)
{
	enum alpha_op op = instruction->op;

	if (op >= ALPHA_ADDS && op <= ALPHA_FTOIS)
		return alpha_execute_float(cpu, instruction);
	if (instruction->class == ALPHA_IS_REFUSED || instruction->class == ALPHA_IS_PAL)
		return instruction->class == ALPHA_IS_PAL ? ALPHA_PAL_CALL : ALPHA_BAD_INSTRUCTION;
	if (alpha_is_memory(instruction->class))
		return (alpha_is_load(instruction->class) ? load_locked : store_if_locked)(cpu, instruction, address);
	if (op >= ALPHA_ADDL_V && op <= ALPHA_MULQ_V)
		return operate_checked(cpu, instruction, (s64)cpu->registers[instruction->a], (s64)address);
	if (op <= ALPHA_UNOP)
		alpha_execute_operation(cpu, instruction, address);
	if (op == ALPHA_RPCC)
		cpu->registers[instruction->c] = (u32)*cpu->cycles;
	if (op == ALPHA_RC || op == ALPHA_RS) {
		cpu->registers[instruction->c] = cpu->interrupt_flag;
		cpu->interrupt_flag = op == ALPHA_RS;
	}
	return ALPHA_NO_TRAP;
}
