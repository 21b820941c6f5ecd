// SPDX-License-Identifier: LGPL-2.1-or-later
#include "alpha/integer.h"

/* A lock holds for the aligned block of this size. */
#define LOCK_BYTES	16

static __always_inline bool read_value(struct alpha_memory *memory, u64 address, size_t size, u64 *value)
{
	const u8 *bytes = alpha_take_shortcut(memory, address, size, false);

	*value = 0;
	if (!bytes)
		return alpha_read(memory, address, value, size);
	memcpy(value, bytes, size);
	return true;
}

/* An access that is not aligned succeeds, as Linux would mend it. A load without a result is a prefetch, and cannot fail. */
static __always_inline enum alpha_trap load(struct alpha_cpu *cpu, const struct alpha_instruction *instruction, u64 address,
					    size_t size)
{
	u64 value = 0;

	if (instruction->c != ALPHA_DISCARD && !read_value(cpu->memory, address, size, &value))
		return ALPHA_BAD_ACCESS;
	if (size == sizeof(u32))
		value = instruction->op == ALPHA_LDS ? alpha_widen_single(value) : longword(value);
	cpu->registers[instruction->c] = value;
	return ALPHA_NO_TRAP;
}

static __always_inline enum alpha_trap store(struct alpha_cpu *cpu, u64 address, size_t size, u64 value)
{
	u8 *bytes = alpha_take_shortcut(cpu->memory, address, size, true);

	if (!bytes)
		return alpha_write(cpu->memory, address, &(u64){ value }, size) ? ALPHA_NO_TRAP : ALPHA_BAD_ACCESS;
	memcpy(bytes, &value, size);
	return ALPHA_NO_TRAP;
}

static enum alpha_trap load_locked(struct alpha_cpu *cpu, const struct alpha_instruction *instruction, u64 address)
{
	cpu->is_locked = true;
	cpu->locked_address = address;
	return address % instruction->bytes ? ALPHA_BAD_ACCESS : load(cpu, instruction, address, instruction->bytes);
}

static enum alpha_trap store_if_locked(struct alpha_cpu *cpu, const struct alpha_instruction *instruction, u64 address)
{
	bool succeeds = cpu->is_locked && cpu->locked_address / LOCK_BYTES == address / LOCK_BYTES;

	if (address % instruction->bytes || (succeeds && store(cpu, address, instruction->bytes, cpu->registers[instruction->a])))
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

static enum alpha_trap execute_rare(struct alpha_cpu *cpu, const struct alpha_instruction *instruction, u64 b)
{
	if (instruction->class == ALPHA_IS_REFUSED)
		return ALPHA_BAD_INSTRUCTION;
	if (instruction->class == ALPHA_IS_PAL)
		return ALPHA_PAL_CALL;
	if (instruction->op >= ALPHA_ADDL_V && instruction->op <= ALPHA_MULQ_V)
		return operate_checked(cpu, instruction, (s64)cpu->registers[instruction->a], (s64)b);
	if (instruction->op == ALPHA_RPCC)
		cpu->registers[instruction->c] = (u32)*cpu->cycles;
	if (instruction->op == ALPHA_RC || instruction->op == ALPHA_RS) {
		cpu->registers[instruction->c] = cpu->interrupt_flag;
		cpu->interrupt_flag = instruction->op == ALPHA_RS;
	}
	return ALPHA_NO_TRAP;
}

static __always_inline enum alpha_trap execute_other(struct alpha_cpu *cpu, const struct alpha_instruction *instruction, u64 address)
{
	u64 a = cpu->registers[instruction->a];

	switch (instruction->op) {
	case ALPHA_UNOP:	return ALPHA_NO_TRAP;
	case ALPHA_LDBU:	return load(cpu, instruction, address, 1);
	case ALPHA_LDWU:	return load(cpu, instruction, address, 2);
	case ALPHA_LDS:
	case ALPHA_LDL:		return load(cpu, instruction, address, 4);
	case ALPHA_LDT:
	case ALPHA_LDQ_U:
	case ALPHA_LDQ:		return load(cpu, instruction, address, 8);
	case ALPHA_LDL_L:
	case ALPHA_LDQ_L:	return load_locked(cpu, instruction, address);
	case ALPHA_STB:		return store(cpu, address, 1, a);
	case ALPHA_STW:		return store(cpu, address, 2, a);
	case ALPHA_STL:		return store(cpu, address, 4, a);
	case ALPHA_STS:		return store(cpu, address, 4, alpha_narrow_single(a));
	case ALPHA_STT:
	case ALPHA_STQ_U:
	case ALPHA_STQ:		return store(cpu, address, 8, a);
	case ALPHA_STL_C:
	case ALPHA_STQ_C:	return store_if_locked(cpu, instruction, address);
	case ALPHA_ADDS ... ALPHA_FTOIS: return alpha_execute_float(cpu, instruction);
	default:		return execute_rare(cpu, instruction, address);
	}
}

enum alpha_trap alpha_execute(struct alpha_cpu *cpu, const struct alpha_instruction *instruction, u64 address)
{
	u64 *result = &cpu->registers[instruction->c], next = cpu->pc + ALPHA_WORD;

	if (instruction->op < ALPHA_UNOP) {
		*result = operate(instruction->op, cpu->registers[instruction->a], address, *result);
	} else if (alpha_is_flow(instruction->class)) {
		*result = next;
		next = address & ~1ULL;
	} else {
		enum alpha_trap trap = execute_other(cpu, instruction, address);

		if (trap)
			return trap;
	}
	cpu->pc = next;
	return ALPHA_NO_TRAP;
}
