// SPDX-License-Identifier: LGPL-2.1-or-later
/* Which instructions of a block can issue together, and in which pipes. */
#include "alpha/site.h"

#define EITHER		(ALPHA_E0 | ALPHA_E1)
#define FLOATING	(ALPHA_FA | ALPHA_FM)
#define NO_SPLIT	ALPHA_CAUSES

static const struct {
	u8 pipes;
	u8 latency;
	u8 event;
} classes[ALPHA_CLASSES] = {
	[ALPHA_IS_ADD]		= { EITHER, 1, EV5PROF_EV_INTEGER_OPERATES },
	[ALPHA_IS_LOGIC]	= { EITHER, 1, EV5PROF_EV_INTEGER_OPERATES },
	[ALPHA_IS_SHIFT]	= { ALPHA_E0, 1, EV5PROF_EV_INTEGER_OPERATES },
	[ALPHA_IS_CMOV]		= { EITHER, 2, EV5PROF_EV_INTEGER_OPERATES },
	[ALPHA_IS_MEDIA]	= { ALPHA_E0, ALPHA_MEDIA_CYCLES, EV5PROF_EV_INTEGER_OPERATES },
	[ALPHA_IS_MULL]		= { ALPHA_E0, 8, EV5PROF_EV_INTEGER_OPERATES },
	[ALPHA_IS_MULQ]		= { ALPHA_E0, 12, EV5PROF_EV_INTEGER_OPERATES },
	[ALPHA_IS_UMULH]	= { ALPHA_E0, 14, EV5PROF_EV_INTEGER_OPERATES },
	[ALPHA_IS_UNOP]		= { 0, 1 },
	[ALPHA_IS_HINT]		= { ALPHA_E0, 1 },
	[ALPHA_IS_RPCC]		= { ALPHA_E0, 2 },
	[ALPHA_IS_TRANSFER]	= { ALPHA_E0, ALPHA_TRANSFER_CYCLES, EV5PROF_EV_FP_OPERATES },
	[ALPHA_IS_LOAD]		= { EITHER, ALPHA_LOAD_CYCLES, EV5PROF_EV_LOADS },
	[ALPHA_IS_LOAD_LOCKED]	= { ALPHA_E0, ALPHA_LOAD_CYCLES, EV5PROF_EV_LOAD_LOCKED },
	[ALPHA_IS_STORE]	= { ALPHA_E0, 1, EV5PROF_EV_STORES },
	[ALPHA_IS_STORE_LOCKED]	= { ALPHA_E0, 1, EV5PROF_EV_STORES },
	[ALPHA_IS_BRANCH]	= { ALPHA_E1, 1, EV5PROF_EV_CONDITIONAL_BRANCHES },
	[ALPHA_IS_FP_BRANCH]	= { ALPHA_FA, 1, EV5PROF_EV_CONDITIONAL_BRANCHES },
	[ALPHA_IS_GOTO]		= { ALPHA_E1, 1 },
	[ALPHA_IS_JUMP]		= { ALPHA_E1, 1, EV5PROF_EV_JSR_RET },
	[ALPHA_IS_FADD]		= { ALPHA_FA, 4, EV5PROF_EV_FP_OPERATES },
	[ALPHA_IS_FMUL]		= { ALPHA_FM, 4, EV5PROF_EV_FP_OPERATES },
	[ALPHA_IS_CPYS]		= { FLOATING, 4, EV5PROF_EV_FP_OPERATES },
	[ALPHA_IS_DIVS]		= { ALPHA_FA, 15, EV5PROF_EV_FP_OPERATES },
	[ALPHA_IS_DIVT]		= { ALPHA_FA, 22, EV5PROF_EV_FP_OPERATES },
	[ALPHA_IS_SQRTS]	= { ALPHA_FA, ALPHA_SQRTS_CYCLES, EV5PROF_EV_FP_OPERATES },
	[ALPHA_IS_SQRTT]	= { ALPHA_FA, ALPHA_SQRTT_CYCLES, EV5PROF_EV_FP_OPERATES },
	[ALPHA_IS_MB]		= { ALPHA_E0, 1 },
	[ALPHA_IS_WMB]		= { ALPHA_E0, 1 },
	[ALPHA_IS_TRAPB]	= { ALPHA_E0, 1 },
	[ALPHA_IS_PAL]		= { ALPHA_E1, 1 },
	[ALPHA_IS_REFUSED]	= { ALPHA_E1, 1 },
};

static enum alpha_class class_at(const struct alpha_block *block, size_t index)
{
	return block->sites[index].instruction.class;
}

static u8 pipes_at(const struct alpha_block *block, size_t index)
{
	return classes[class_at(block, index)].pipes;
}

static bool next_integer_needs_e0(const struct alpha_block *block, size_t index)
{
	while (++index < ALPHA_BLOCK_WORDS)
		if (pipes_at(block, index) & EITHER)
			return pipes_at(block, index) == ALPHA_E0;
	return false;
}

/* Zero if it finds none. */
static u8 choose_pipe(const struct alpha_block *block, size_t index, u8 taken)
{
	u8 open = pipes_at(block, index) & ~taken;

	return open == EITHER && next_integer_needs_e0(block, index) ? ALPHA_E1 : open & -open;
}

/* I F I I and F I I I, of integer and floating instructions. */
static bool goes_in_pairs(const struct alpha_block *block)
{
	return pipes_at(block, 2) & EITHER && pipes_at(block, 3) & EITHER &&
	       ((pipes_at(block, 0) & EITHER && pipes_at(block, 1) & FLOATING) ||
		(pipes_at(block, 0) & FLOATING && pipes_at(block, 1) & EITHER));
}

static enum alpha_cause lack_of(u8 pipes)
{
	switch (pipes) {
	case ALPHA_E0:	return ALPHA_E0_TAKEN;
	case ALPHA_E1:	return ALPHA_E1_TAKEN;
	case EITHER:	return ALPHA_INTEGER_PIPES_TAKEN;
	case ALPHA_FM:	return ALPHA_FM_TAKEN;
	default:	return ALPHA_FA_TAKEN;
	}
}

/* Why the instruction at @index cannot join the one at @earlier, which has @pipe. */
static enum alpha_cause conflict(const struct alpha_block *block, size_t index, size_t earlier, u8 pipe, u8 taken)
{
	enum alpha_class own = class_at(block, index), other = class_at(block, earlier);

	if (alpha_is_memory(own) && alpha_is_memory(other) && alpha_is_load(own) != alpha_is_load(other))
		return ALPHA_LOAD_WITH_STORE;
	if (pipe & pipes_at(block, index) && !choose_pipe(block, index, taken))
		return lack_of(pipes_at(block, index));
	if (alpha_is_flow(own) && alpha_is_flow(other))
		return ALPHA_SECOND_BRANCH;
	return index == 2 && !earlier && goes_in_pairs(block) ? ALPHA_BLOCK_SHAPE : NO_SPLIT;
}

static u8 needs_of(const struct alpha_instruction *instruction, u8 pipe)
{
	enum alpha_class class = instruction->class;
	bool multiplies = class >= ALPHA_IS_MULL && class <= ALPHA_IS_UMULH;

	return ALPHA_SLOT | pipe | (alpha_is_load(class) ? ALPHA_DCACHE_READ : 0) |
	       (alpha_is_memory(class) || class == ALPHA_IS_MB || class == ALPHA_IS_WMB ? ALPHA_DCACHE : 0) |
	       (pipe & EITHER && instruction->c != ALPHA_DISCARD && !multiplies ? ALPHA_INTEGER_RESULT : 0);
}

static void form_group(struct alpha_block *block, size_t first)
{
	struct alpha_site *leader = &block->sites[first];
	u8 pipes[ALPHA_BLOCK_WORDS] = {}, taken = 0;

	leader->group = 0;
	for (size_t index = first; index < ALPHA_BLOCK_WORDS; index++) {
		for (size_t earlier = index; earlier-- > first;) {
			leader->split = alpha_reason(conflict(block, index, earlier, pipes[earlier], taken), 0, block->sites[earlier].pc);
			if (alpha_cause_of(leader->split) != NO_SPLIT)
				return;
		}
		pipes[index] = choose_pipe(block, index, taken);
		taken |= pipes[index];
		leader->group |= (u32)needs_of(&block->sites[index].instruction, pipes[index]) << 8 * (index - first);
	}
}

void alpha_slot(struct alpha_block *block)
{
	for (size_t index = 0; index < ALPHA_BLOCK_WORDS; index++) {
		struct alpha_site *site = &block->sites[index];
		const struct alpha_instruction *instruction = &site->instruction;

		site->latency = classes[instruction->class].latency;
		site->event = classes[instruction->class].event;
		site->uses = 1ULL << instruction->a | 1ULL << instruction->b |
			     (instruction->c == ALPHA_DISCARD ? 0 : 1ULL << instruction->c);
		form_group(block, index);
	}
}
