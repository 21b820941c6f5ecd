// SPDX-License-Identifier: LGPL-2.1-or-later
#include "alpha/execute.h"
#include "alpha/issue.h"
#include "alpha/machine.h"

int alpha_machine_load(struct alpha_machine **made, const struct alpha_program *program)
{
	struct alpha_machine *machine = ev5_alloc(1, sizeof(*machine));

	*made = machine;
	alpha_core_init(&machine->core);
	machine->process.cpu.cycles = &machine->core.events[EV5PROF_EV_CYCLES];
	return alpha_load_program(&machine->process, program);
}

void alpha_machine_free(struct alpha_machine *machine)
{
	if (!machine)
		return;
	alpha_process_free(&machine->process);
	alpha_core_free(&machine->core);
	ev5_each_value(struct alpha_block, block, &machine->blocks)
		free(block);
	ev5_map_free(&machine->blocks);
	free(machine);
}

static enum alpha_path path_of(const struct alpha_instruction *instruction)
{
	if (instruction->op <= ALPHA_UNOP && instruction->class <= ALPHA_IS_UNOP)
		return ALPHA_OPERATION;
	if (instruction->class == ALPHA_IS_LOAD || instruction->class == ALPHA_IS_STORE)
		return ALPHA_ACCESS;
	return alpha_is_flow(instruction->class) ? ALPHA_FLOW : ALPHA_OTHER;
}

/* A block keeps its counts when its code is rewritten. NULL if there is no code at @start. */
static struct alpha_block *read_block(struct alpha_machine *machine, u64 start)
{
	const u32 *words = (const void *)alpha_translate(&machine->process.memory, start, PROT_EXEC);
	struct alpha_block *block = (void *)ev5_map_get(&machine->blocks, start, 0);
	bool is_stale = !block;

	if (!words)
		return NULL;
	for (size_t i = 0; i < ALPHA_BLOCK_WORDS && !is_stale; i++)
		is_stale = block->sites[i].instruction.word != words[i];
	if (!is_stale)
		return block;
	block = block ?: ev5_alloc(1, sizeof(*block));
	*ev5_map_at(&machine->blocks, start, 0) = (uintptr_t)block;
	for (size_t i = 0; i < ALPHA_BLOCK_WORDS; i++) {
		block->sites[i].instruction = alpha_decode(words[i]);
		block->sites[i].path = path_of(&block->sites[i].instruction);
		block->sites[i].pc = start + i * ALPHA_WORD;
	}
	alpha_slot(block);
	return block;
}

static __always_inline struct alpha_site *site_at(struct alpha_machine *machine, u64 pc)
{
	struct alpha_block **recent = &machine->recent[pc / ALPHA_BLOCK_BYTES % ALPHA_RECENT_BLOCKS];
	size_t index = pc / ALPHA_WORD % ALPHA_BLOCK_WORDS;

	if (!*recent || (*recent)->sites[index].pc != pc)
		*recent = read_block(machine, pc - index * ALPHA_WORD);
	return *recent ? &(*recent)->sites[index] : NULL;
}

/* Returns whether one is due. */
static __always_inline bool watch(struct alpha_machine *machine, struct alpha_site *site, size_t count)
{
	bool is_due = false;

	for (size_t i = 0; i < count; i++) {
		struct alpha_watch *watch = &machine->watches[i];
		u64 total = machine->core.events[watch->event];

		site->watched[i] += total - watch->seen;
		watch->seen = total;
		is_due |= total >= watch->due;
	}
	return is_due;
}

static __always_inline void follow_calls(struct alpha_process *process, const struct alpha_site *site)
{
	const struct alpha_instruction *instruction = &site->instruction;
	const struct alpha_cpu *cpu = &process->cpu;

	if (instruction->op == ALPHA_RET)
		alpha_return(&process->calls, cpu->pc, cpu->registers[ALPHA_SP]);
	else if (instruction->op == ALPHA_JCR)
		alpha_forget_calls(&process->calls);
	else if (instruction->op != ALPHA_JMP && instruction->c != ALPHA_DISCARD && cpu->pc != site->pc + ALPHA_WORD)
		alpha_call(&process->calls, site->pc + ALPHA_WORD, cpu->registers[ALPHA_SP]);
}

static void take_trap(struct alpha_machine *machine, enum alpha_trap trap, u64 address)
{
	alpha_take_trap(&machine->process, trap, &machine->site->instruction, address);
	if (trap != ALPHA_PAL_CALL)
		alpha_core_interrupt(&machine->core);
}

/* All that its timing needs of the registers. */
static __always_inline u64 operand_of(const struct alpha_cpu *cpu, const struct alpha_site *site, enum alpha_path path)
{
	if (path == ALPHA_FLOW)
		return alpha_destination(cpu, &site->instruction);
	return path == ALPHA_ACCESS ? alpha_address(cpu, &site->instruction) : alpha_operand(cpu, &site->instruction);
}

/* Returns whether the program goes on undisturbed. */
static __always_inline bool execute(struct alpha_machine *machine, const struct alpha_site *site, enum alpha_path path, u64 operand)
{
	struct alpha_cpu *cpu = &machine->process.cpu;
	enum alpha_trap trap = ALPHA_NO_TRAP;

	if (path == ALPHA_FLOW) {
		cpu->registers[site->instruction.c] = site->pc + ALPHA_WORD;
		cpu->pc = operand & ~1ULL;
		if (site->instruction.op >= ALPHA_BSR)
			follow_calls(&machine->process, site);
		return true;
	}
	if (path == ALPHA_OPERATION)
		alpha_execute_operation(cpu, &site->instruction, operand);
	else
		trap = path == ALPHA_ACCESS ? alpha_execute_access(cpu, &site->instruction, operand) : alpha_execute_other(cpu, &site->instruction, operand);
	if (trap)
		take_trap(machine, trap, operand);
	else
		cpu->pc += ALPHA_WORD;
	return !trap;
}

static __always_inline bool step(struct alpha_machine *machine, struct alpha_site *site, enum alpha_path path, size_t watches)
{
	u64 operand = operand_of(&machine->process.cpu, site, path);

	if (path == ALPHA_OPERATION)
		alpha_issue_operation(&machine->core, site);
	else if (path == ALPHA_ACCESS)
		alpha_issue_access(&machine->core, site, operand);
	else if (path == ALPHA_FLOW)
		alpha_issue_flow(&machine->core, site, operand);
	else
		alpha_issue_other(&machine->core, site, operand);
	if (!alpha_seldom(watch(machine, site, watches)))
		return execute(machine, site, path, operand);
	machine->is_issued = true;
	return false;
}

static void fail_to_fetch(struct alpha_machine *machine)
{
	if (!alpha_catch(&machine->process, ALPHA_SIGSEGV, machine->process.cpu.pc))
		alpha_give_up(&machine->process, "there is no code here, where the instruction at %#llx has led", machine->site ? machine->site->pc : 0);
}

static __always_inline void run(struct alpha_machine *machine, u64 instructions, size_t watches)
{
	const struct alpha_cpu *cpu = &machine->process.cpu;
	struct alpha_site *site = NULL;

	for (bool goes_on = true; goes_on && instructions--;) {
		site = site && cpu->pc % ALPHA_BLOCK_BYTES && !machine->core.front.is_redirected ? site + 1 : site_at(machine, cpu->pc);
		if (!site)
			return fail_to_fetch(machine);
		machine->site = site;
		site->executions++;
		goes_on = site->path == ALPHA_OPERATION ? step(machine, site, ALPHA_OPERATION, watches) :
			  site->path == ALPHA_ACCESS ? step(machine, site, ALPHA_ACCESS, watches) :
			  site->path == ALPHA_FLOW ? step(machine, site, ALPHA_FLOW, watches) : step(machine, site, ALPHA_OTHER, watches);
	}
}

/* Most runs have one source, and get a loop of their own. */
static void run_some(struct alpha_machine *machine, u64 instructions)
{
	if (machine->watch_count == 1)
		run(machine, instructions, 1);
	else
		run(machine, instructions, machine->watch_count);
}

static enum alpha_stop end(struct alpha_machine *machine)
{
	alpha_settle_shared(&machine->process.memory);
	if (machine->site) {
		alpha_core_finish(&machine->core, machine->site);
		watch(machine, machine->site, machine->watch_count);
	}
	return ALPHA_ENDED;
}

enum alpha_stop alpha_run(struct alpha_machine *machine, u64 instructions)
{
	struct alpha_process *process = &machine->process;

	if (machine->is_issued)
		execute(machine, machine->site, machine->site->path, operand_of(&process->cpu, machine->site, machine->site->path));
	machine->is_issued = false;
	if (process->signals.pending & ~process->signals.blocked) {
		alpha_deliver_signals(process);
		alpha_core_interrupt(&machine->core);
	}
	if (!process->has_ended && !process->memory.code_has_changed)
		run_some(machine, instructions);
	if (process->has_ended)
		return end(machine);
	if (!process->memory.code_has_changed)
		return machine->is_issued ? ALPHA_DUE : ALPHA_PAUSED;
	process->memory.code_has_changed = false;
	memset(machine->recent, 0, sizeof(machine->recent));
	return ALPHA_REMAPPED;
}
