// SPDX-License-Identifier: LGPL-2.1-or-later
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
static __always_inline bool watch(struct alpha_machine *machine, struct alpha_site *site)
{
	bool is_due = false;

	for (size_t i = 0; i < machine->watch_count; i++) {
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

/* Returns whether the program goes on with the next instruction, undisturbed. */
static __always_inline bool execute(struct alpha_machine *machine, const struct alpha_site *site, u64 address)
{
	struct alpha_process *process = &machine->process;
	enum alpha_trap trap = alpha_execute(&process->cpu, &site->instruction, address);

	if (site->instruction.op >= ALPHA_BSR && site->instruction.op <= ALPHA_JCR)
		follow_calls(process, site);
	if (!trap)
		return true;
	alpha_take_trap(process, trap, &site->instruction, address);
	if (trap != ALPHA_PAL_CALL)
		alpha_core_interrupt(&machine->core);
	return site->instruction.op == ALPHA_RDUNIQ;
}

static void fail_to_fetch(struct alpha_machine *machine)
{
	if (!alpha_catch(&machine->process, ALPHA_SIGSEGV, machine->process.cpu.pc))
		alpha_give_up(&machine->process, "there is no code here, where the instruction at %#llx has led", machine->site ? machine->site->pc : 0);
}

static void run(struct alpha_machine *machine, u64 instructions)
{
	struct alpha_process *process = &machine->process;

	while (instructions--) {
		struct alpha_site *site = site_at(machine, process->cpu.pc);
		u64 address;

		if (!site)
			return fail_to_fetch(machine);
		machine->site = site;
		address = alpha_address(&process->cpu, &site->instruction);
		alpha_core_issue(&machine->core, site, address);
		if (watch(machine, site)) {
			machine->is_issued = true;
			return;
		}
		if (!execute(machine, site, address))
			return;
	}
}

static enum alpha_stop end(struct alpha_machine *machine)
{
	alpha_settle_shared(&machine->process.memory);
	if (machine->site) {
		alpha_core_finish(&machine->core, machine->site);
		watch(machine, machine->site);
	}
	return ALPHA_ENDED;
}

enum alpha_stop alpha_run(struct alpha_machine *machine, u64 instructions)
{
	struct alpha_process *process = &machine->process;

	if (machine->is_issued)
		execute(machine, machine->site, alpha_address(&process->cpu, &machine->site->instruction));
	machine->is_issued = false;
	if (process->signals.pending & ~process->signals.blocked) {
		alpha_deliver_signals(process);
		alpha_core_interrupt(&machine->core);
	}
	if (!process->has_ended && !process->memory.code_has_changed)
		run(machine, instructions);
	if (process->has_ended)
		return end(machine);
	if (!process->memory.code_has_changed)
		return machine->is_issued ? ALPHA_DUE : ALPHA_PAUSED;
	process->memory.code_has_changed = false;
	memset(machine->recent, 0, sizeof(machine->recent));
	return ALPHA_REMAPPED;
}
