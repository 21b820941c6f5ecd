/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The timing of the 21164's core. It is told each instruction in program order, before that is executed, and
 * works out the cycle in which it issues (see issue.h). It sees addresses and never values, and physical addresses equal virtual ones.
 */
#ifndef ALPHA_CORE_H
#define ALPHA_CORE_H

#include "alpha/site.h"
#include "base/map.h"

#define ALPHA_SCACHE_SETS	(ALPHA_SCACHE_BYTES / ALPHA_SCACHE_WAYS / ALPHA_SCACHE_LINE_BYTES)
#define ALPHA_BCACHE_LINES	(ALPHA_BCACHE_BYTES / ALPHA_SCACHE_LINE_BYTES)
/* Further ahead than any fill can be. */
#define ALPHA_CALENDAR_CYCLES	1024
#define ALPHA_TB_HINTS		256

/* Nothing of some kind can go on before the cycle @until. */
struct alpha_hold {
	u64 until;
	u64 reason;
};

/* In all caches and buffers, a tag is the number of the line or page plus one, so that zero is none. */
struct alpha_tb {
	u64 tags[ALPHA_DTB_ENTRIES];
	/* Where a page was last found, by its low bits. */
	u8 hints[ALPHA_TB_HINTS];
	u8 size;
	/* The entry that is replaced next. It moves on when that is used. */
	u8 victim;
};

struct alpha_line {
	u64 tag;
	/* When its data has come. */
	u64 ready;
	bool is_dirty;
};

/* What a look into the Scache has found. @cause names the last cache that has missed. */
struct alpha_lookup {
	struct alpha_line *line;
	enum alpha_cause cause;
	bool has_scache_victim;
	bool has_memory_write;
};

struct alpha_caches {
	struct alpha_line scache[ALPHA_SCACHE_SETS][ALPHA_SCACHE_WAYS];
	/* A tag times two, plus one if it is dirty. */
	u64 bcache[ALPHA_BCACHE_LINES];
	u64 random;
	u64 scache_free;
	u64 bcache_free;
	u64 memory_free;
};

struct alpha_front {
	/* The first cycle in which the next block can issue. */
	struct alpha_hold next;
	/* The next instruction is fetched anew, even if it lies in the same block. */
	bool is_redirected;
	u64 icache[ALPHA_ICACHE_LINES];
	/* The refill buffer holds @refills lines from @refill_tag on, each in the place that its low bits give. */
	u64 refill_tag;
	u64 refills;
	u64 refill_ready[ALPHA_REFILL_LINES];
	struct alpha_tb itb;
	u8 predictors[ALPHA_PREDICTORS];
	u64 returns[ALPHA_RETURN_ENTRIES];
	u8 top_return;
};

/* An entry of the miss address file. @kind is the size and register file of its loads. */
struct alpha_miss {
	u64 tag;
	u64 ready;
	u64 pc;
	u8 cause;
	u8 quadwords;
	u8 loads;
	u8 kind;
	bool was_stored_to;
};

/* An entry of the write buffer. Stores merge into it until it is @sent, and it is in use until it is @done. */
struct alpha_write {
	u64 tag;
	u64 sent;
	u64 done;
	u64 pc;
};

struct alpha_data {
	u64 dcache[ALPHA_DCACHE_LINES];
	struct alpha_tb dtb;
	struct { struct alpha_miss at[ALPHA_MAF_ENTRIES]; size_t count; } misses;
	struct { struct alpha_write at[ALPHA_WRITE_ENTRIES]; size_t count; } writes;
	/* Of the last write, while that waits for company; else its line is NULL. */
	struct alpha_lookup waiting;
	/* The last store that hit the Dcache. */
	u64 store_cycle;
	u64 store_address;
	u64 store_pc;
	struct alpha_hold barrier;
};

/* For each register. After a miss, @ready is at first when a hit would have come, and @late the truth. */
struct alpha_results {
	u64 ready[ALPHA_REGISTERS];
	const struct alpha_site *writer[ALPHA_REGISTERS];
	struct alpha_hold late[ALPHA_REGISTERS];
};

struct alpha_core {
	/* Exact totals. That of cycles is also the cycle of the last issue. */
	u64 events[EV5PROF_EV5_EVENTS];
	/* How many instructions have issued in that cycle. */
	unsigned int width;
	/* What is left of the group, and what ends it, as in a site. */
	u32 group;
	u64 split;
	/* A bit for each register whose load has missed, and that nothing has used since. */
	u64 missed;
	struct alpha_results results;
	struct alpha_hold multiplier;
	struct alpha_hold divider;
	/* When the instructions so far can no longer trap. */
	u64 traps_end;
	struct alpha_hold trap_barrier;
	/* Each is a cycle times 256, plus each enum alpha_need that is barred in it; and the reasons beside them. */
	u64 bars[ALPHA_CALENDAR_CYCLES];
	u64 bar_reasons[ALPHA_CALENDAR_CYCLES];
	/* From an instruction's address and a reason to cycles. */
	struct ev5_map waits;
	struct alpha_front front;
	struct alpha_data data;
	struct alpha_caches caches;
};

/* For one that is zeroed. */
void alpha_core_init(struct alpha_core *core);
void alpha_core_free(struct alpha_core *core);
/* The kernel has sent the program elsewhere. */
void alpha_core_interrupt(struct alpha_core *core);
/* Ends the cycle of the last instruction, which is @site. */
void alpha_core_finish(struct alpha_core *core, struct alpha_site *site);
/* Moves a site's recent wait into the core's map. */
void alpha_core_file_wait(struct alpha_core *core, const struct alpha_site *site, struct alpha_wait *wait);

static inline u64 alpha_now(const struct alpha_core *core)
{
	return core->events[EV5PROF_EV_CYCLES];
}

#endif
