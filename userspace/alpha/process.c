// SPDX-License-Identifier: LGPL-2.1-or-later
/* PALcode's calls, and the faults that end a program. */
#include <unistd.h>

#include "alpha/process.h"

/* The last of the codes of GENTRAP that stand for arithmetic, and that of a division by zero. */
#define LAST_ARITHMETIC_CODE	(-7)
#define DIVISION_CODE		(-2)

void alpha_process_free(struct alpha_process *process)
{
	alpha_memory_free(&process->memory);
	for (size_t i = 0; i < ALPHA_MAX_FILES; i++)
		if (process->descriptors[i].host)
			close(process->descriptors[i].host - 1);
	if (process->folder > 0)
		close(process->folder);
	free(process->calls.at);
	free(process->path);
	free(process->sysroot);
	free(process->failure);
}

u64 alpha_random(struct alpha_process *process)
{
	return ev5_hash(++process->random, ALPHA_PID);
}

s64 alpha_give_up(struct alpha_process *process, const char *format, ...)
{
	const struct alpha_area *area = alpha_area_at(&process->memory, process->cpu.pc);
	va_list args;
	char *what;

	va_start(args, format);
	what = ev5_format_list(format, args);
	va_end(args);
	process->failure = ev5_format("at %#llx%s%s: %s", process->cpu.pc, area && area->file ? " in " : "",
				      area && area->file ? basename(area->file->path) : "", what);
	process->has_ended = true;
	free(what);
	return 0;
}

static const char *exception_name(unsigned int raised)
{
	static const char *const names[] = {
		"an invalid operation", "a division by zero", "an overflow", "an underflow", "an inexact result", "an integer overflow",
	};

	return names[raised & ALPHA_INTEGER_OVERFLOW ? COUNT_OF(names) - 1 : (size_t)__builtin_ctz(raised)];
}

static void fault_at(struct alpha_process *process, const struct alpha_instruction *instruction, const char *text, u64 address)
{
	const struct alpha_area *area = alpha_area_at(&process->memory, address);
	bool is_locked = instruction->class == ALPHA_IS_LOAD_LOCKED || instruction->class == ALPHA_IS_STORE_LOCKED;
	bool is_askew = is_locked && address % instruction->bytes;

	if (!alpha_catch(process, is_askew ? ALPHA_SIGBUS : ALPHA_SIGSEGV, address))
		alpha_give_up(process, "'%s' %s 0x%llx, %s", text, alpha_is_load(instruction->class) ? "reads" : "writes", address,
			      is_askew ? "which is not aligned" : area ? "which the program may not" :
			      ALPHA_STACK_END - ALPHA_STACK_BYTES - address < ALPHA_STACK_BYTES ? "beyond the end of its stack of 8 MiB" :
			      "where nothing is mapped");
}

static void call_palcode(struct alpha_process *process, enum alpha_op op, const char *text)
{
	u64 *registers = process->cpu.registers;
	s64 code = (s64)registers[ALPHA_A0];

	process->cpu.is_locked = false;
	if (op == ALPHA_CALLSYS)
		return alpha_system_call(process);
	if (op == ALPHA_BPT || op == ALPHA_BUGCHK || op == ALPHA_GENTRAP) {
		if (!alpha_catch(process, op == ALPHA_GENTRAP && code < 0 && code >= LAST_ARITHMETIC_CODE ? ALPHA_SIGFPE : ALPHA_SIGTRAP, 0))
			alpha_give_up(process, "'%s' traps%s", text, op == ALPHA_GENTRAP && code == DIVISION_CODE ? " for a division by zero" : "");
		return;
	}
	if (op == ALPHA_RDUNIQ)
		registers[ALPHA_V0] = process->unique;
	if (op == ALPHA_WRUNIQ)
		process->unique = registers[ALPHA_A0];
	process->memory.code_has_changed |= op == ALPHA_IMB;
	process->cpu.pc += ALPHA_WORD;
}

void alpha_take_trap(struct alpha_process *process, enum alpha_trap trap, const struct alpha_instruction *instruction, u64 address)
{
	bool may_fail = trap != ALPHA_PAL_CALL || instruction->op >= ALPHA_BPT;
	struct ev5_words text = may_fail ? alpha_disassemble(instruction->word, process->cpu.pc) : (struct ev5_words){};

	if (trap == ALPHA_PAL_CALL)
		call_palcode(process, instruction->op, text.text);
	else if (trap == ALPHA_BAD_ACCESS)
		fault_at(process, instruction, text.text, address);
	else if (trap == ALPHA_ARITHMETIC_TRAP && !alpha_catch(process, ALPHA_SIGFPE, process->cpu.pc))
		alpha_give_up(process, "'%s' traps for %s%s", text.text, exception_name(process->cpu.raised),
			      instruction->op < ALPHA_ADDS || alpha_qualifiers(instruction->word) & ALPHA_WITH_COMPLETION ? "" :
			      "; a build that has -mieee gets IEEE's result instead");
	else if (trap == ALPHA_BAD_INSTRUCTION)
		alpha_give_up(process, "'%s' is %s", text.text, instruction->op == ALPHA_UNDEFINED ? "no instruction of a program's" :
			      instruction->op <= ALPHA_CALL_PAL ? "no call to PALcode that a program may make" :
			      "VAX arithmetic, which is not supported");
}
