// SPDX-License-Identifier: LGPL-2.1-or-later
/* Hands over what each instruction has done. */
#include "alpha/machine.h"

const char *alpha_cause_name(enum alpha_cause cause)
{
	static const char *const names[ALPHA_CAUSES] = {
		[ALPHA_TAKEN_BRANCH] = "taken-branch",
		[ALPHA_BRANCH_MISPREDICT] = "branch-mispredict",
		[ALPHA_PC_MISPREDICT] = "pc-mispredict",
		[ALPHA_ICACHE_MISS] = "icache-miss",
		[ALPHA_REFILL] = "icache-refill",
		[ALPHA_ITB_MISS] = "itb-miss",
		[ALPHA_DTB_MISS] = "dtb-miss",
		[ALPHA_UNALIGNED] = "unaligned-trap",
		[ALPHA_PALCODE] = "palcode",
		[ALPHA_WRITE_BUFFER_FULL] = "write-buffer-full-replay",
		[ALPHA_MAF_FULL] = "maf-full-replay",
		[ALPHA_LOAD_ORDER] = "load-order-replay",
		[ALPHA_LOAD_AFTER_STORE] = "load-after-store-replay",
		[ALPHA_LDU] = "dcache-miss-replay",
		[ALPHA_E0_TAKEN] = "pipe-e0",
		[ALPHA_E1_TAKEN] = "pipe-e1",
		[ALPHA_INTEGER_PIPES_TAKEN] = "pipes-e0-e1",
		[ALPHA_FA_TAKEN] = "pipe-fa",
		[ALPHA_FM_TAKEN] = "pipe-fm",
		[ALPHA_LOAD_WITH_STORE] = "load-with-store",
		[ALPHA_SECOND_BRANCH] = "second-branch",
		[ALPHA_BLOCK_SHAPE] = "block-shape",
		[ALPHA_TARGET] = "target",
		[ALPHA_OPERAND] = "operand",
		[ALPHA_DCACHE_MISS] = "dcache-miss",
		[ALPHA_SCACHE_MISS] = "scache-miss",
		[ALPHA_BCACHE_MISS] = "bcache-miss",
		[ALPHA_WRITE_ORDER] = "write-order",
		[ALPHA_MULTIPLIER_BUSY] = "multiplier-busy",
		[ALPHA_DIVIDER_BUSY] = "divider-busy",
		[ALPHA_MULTIPLY_RESULT] = "multiply-result",
		[ALPHA_DIVIDE_RESULT] = "divide-result",
		[ALPHA_STORE_IN_DCACHE] = "store-in-dcache",
		[ALPHA_FILL] = "dcache-fill",
		[ALPHA_TRAP_BARRIER] = "trap-barrier",
		[ALPHA_MEMORY_BARRIER] = "memory-barrier",
	};

	return names[cause];
}

bool alpha_has_run_in(const struct alpha_machine *machine, u64 start, u64 end)
{
	ev5_each_slot(slot, &machine->blocks)
		if (slot->value && slot->a >= start && slot->a < end)
			return true;
	return false;
}

static int compare_slots(const void *left, const void *right)
{
	const struct ev5_map_slot *a = left, *b = right;

	return ev5_compare(a->a, b->a) ?: ev5_compare(a->b, b->b);
}

static void take_site(struct alpha_core *core, struct alpha_site *site, struct alpha_counter *counter)
{
	if (site->executions || site->cycles)
		counter->site(counter, site);
	for (size_t i = 0; i < COUNT_OF(site->recent); i++)
		alpha_core_file_wait(core, site, &site->recent[i]);
	site->executions = 0;
	site->cycles = 0;
	memset(site->watched, 0, sizeof(site->watched));
}

void alpha_take_counts(struct alpha_machine *machine, struct alpha_counter *counter)
{
	DECLARE_ARRAY(struct ev5_map_slot) sorted = {};

	ev5_each_slot(slot, &machine->blocks)
		if (slot->value)
			*ev5_push(&sorted) = *slot;
	ev5_sort(&sorted, compare_slots);
	ev5_each(slot, &sorted)
		for (size_t i = 0; i < ALPHA_BLOCK_WORDS; i++)
			take_site(&machine->core, &((struct alpha_block *)slot->value)->sites[i], counter);
	sorted.count = 0;
	ev5_each_slot(slot, &machine->core.waits)
		if (slot->value)
			*ev5_push(&sorted) = *slot;
	ev5_sort(&sorted, compare_slots);
	ev5_each(slot, &sorted)
		counter->wait(counter, slot->a, slot->b, slot->value);
	ev5_map_free(&machine->core.waits);
	free(sorted.at);
}
