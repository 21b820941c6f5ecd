/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An instruction in its place, with what the core knows of it beforehand, and what it has counted there. */
#ifndef ALPHA_SITE_H
#define ALPHA_SITE_H

#include "alpha/isa.h"
#include "alpha/parameters.h"

#define ALPHA_BLOCK_WORDS	(ALPHA_BLOCK_BYTES / ALPHA_WORD)

/* Why an instruction has waited. */
enum alpha_cause {
	ALPHA_TAKEN_BRANCH,
	ALPHA_BRANCH_MISPREDICT,
	ALPHA_PC_MISPREDICT,
	ALPHA_ICACHE_MISS,
	ALPHA_REFILL,
	ALPHA_ITB_MISS,
	ALPHA_DTB_MISS,
	ALPHA_UNALIGNED,
	ALPHA_PALCODE,
	ALPHA_WRITE_BUFFER_FULL,
	ALPHA_MAF_FULL,
	ALPHA_LOAD_ORDER,
	ALPHA_LOAD_AFTER_STORE,
	ALPHA_LDU,
	/* These end a group. */
	ALPHA_E0_TAKEN,
	ALPHA_E1_TAKEN,
	ALPHA_INTEGER_PIPES_TAKEN,
	ALPHA_FA_TAKEN,
	ALPHA_FM_TAKEN,
	ALPHA_LOAD_WITH_STORE,
	ALPHA_SECOND_BRANCH,
	ALPHA_BLOCK_SHAPE,
	/* No wait, but counted like one: how often a jump went to the other address. */
	ALPHA_TARGET,
	/* These hold it at the point of issue. The first five are about a register. */
	ALPHA_OPERAND,
	ALPHA_DCACHE_MISS,
	ALPHA_SCACHE_MISS,
	ALPHA_BCACHE_MISS,
	ALPHA_WRITE_ORDER,
	ALPHA_MULTIPLIER_BUSY,
	ALPHA_DIVIDER_BUSY,
	ALPHA_MULTIPLY_RESULT,
	ALPHA_DIVIDE_RESULT,
	ALPHA_STORE_IN_DCACHE,
	ALPHA_FILL,
	ALPHA_TRAP_BARRIER,
	ALPHA_MEMORY_BARRIER,
	ALPHA_CAUSES
};

/* What an instruction takes when it issues. A cycle can be barred to each. */
enum alpha_need {
	ALPHA_E0 = 1,
	ALPHA_E1 = 2,
	ALPHA_FA = 4,
	ALPHA_FM = 8,
	/* A place in its group, which is all that UNOP needs. */
	ALPHA_SLOT = 16,
	ALPHA_DCACHE_READ = 32,
	ALPHA_DCACHE = 64,
	ALPHA_INTEGER_RESULT = 128,
};

/* The commonest kinds of instruction each have code of their own in the machine's loop. */
enum alpha_path { ALPHA_OPERATION, ALPHA_ACCESS, ALPHA_FLOW, ALPHA_OTHER };

enum alpha_stage { ALPHA_FETCHING, ALPHA_SLOTTING, ALPHA_ISSUING, ALPHA_STAGES };

struct alpha_wait {
	u64 reason;
	u64 cycles;
};

/**
 * struct alpha_site - see above
 * @instruction: decoded
 * @pc: its address
 * @uses: a bit for each register that it reads or writes
 * @split: the reason that ends the group that would begin here, if the block's end does not
 * @group: for each instruction of that group, a byte of &enum alpha_need
 * @latency: until its result can be used, if nothing delays it
 * @event: the &enum ev5prof_ev5_event of its kind
 * @path: the &enum alpha_path that times and executes it
 * @executions: how often it was executed; replays do not count
 * @cycles: from the issue of the instruction before it to its own, summed
 * @watched: its share of the event that each counter counts
 * @recent: its latest wait at each &enum alpha_stage; the core's map has the others
 */
struct alpha_site {
	struct alpha_instruction instruction;
	u64 pc;
	u64 uses;
	u64 split;
	u32 group;
	u8 latency;
	u8 event;
	u8 path;
	u64 executions;
	u64 cycles;
	u64 watched[EV5PROF_COUNTERS];
	struct alpha_wait recent[ALPHA_STAGES];
};

/* The four instructions that are fetched together. */
struct alpha_block {
	struct alpha_site sites[ALPHA_BLOCK_WORDS];
};

/* Fills in what follows from the block's instructions. */
void alpha_slot(struct alpha_block *block);

/* A reason is one word: a cause, the register that it is about, and the address of the instruction that is to blame. */
static inline u64 alpha_reason(enum alpha_cause cause, unsigned int operand, u64 blamed)
{
	return blamed << 16 | operand << 8 | cause;
}

static inline enum alpha_cause alpha_cause_of(u64 reason)
{
	return reason & 0xff;
}

static inline unsigned int alpha_operand_of(u64 reason)
{
	return reason >> 8 & 0xff;
}

static inline u64 alpha_blamed_for(u64 reason)
{
	return reason >> 16;
}

#endif
