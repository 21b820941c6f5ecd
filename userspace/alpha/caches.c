// SPDX-License-Identifier: LGPL-2.1-or-later
/* What code and data share: the Scache, the Bcache, memory, and the way that a TB is filled. */
#include "alpha/units.h"

/* Above all that a program can map. */
#define PAGE_TABLE	(2 * ALPHA_USER_END)
#define DIRTY		1

static u64 *bcache_line(struct alpha_caches *caches, u64 tag)
{
	return &caches->bcache[tag % ALPHA_BCACHE_LINES];
}

/* At random, but alike in every run. */
static struct alpha_line *choose_way(struct alpha_caches *caches, struct alpha_line *set)
{
	for (size_t way = 0; way < ALPHA_SCACHE_WAYS; way++)
		if (!set[way].tag)
			return &set[way];
	return &set[ev5_hash(++caches->random, 0) % ALPHA_SCACHE_WAYS];
}

/* The Dcache holds only what the Scache does. A dirty line goes to the Bcache if that has it, and else to memory. */
static void evict(struct alpha_core *core, struct alpha_lookup *lookup)
{
	const struct alpha_line *line = lookup->line;
	u64 *behind = bcache_line(&core->caches, line->tag), start = (line->tag - 1) * ALPHA_SCACHE_LINE_BYTES;

	for (u64 tag = alpha_line_tag(start); line->tag && tag < alpha_line_tag(start + ALPHA_SCACHE_LINE_BYTES); tag++)
		if (core->data.dcache[tag % ALPHA_DCACHE_LINES] == tag)
			core->data.dcache[tag % ALPHA_DCACHE_LINES] = 0;
	if (!line->is_dirty)
		return;
	core->events[EV5PROF_EV_SCACHE_VICTIMS]++;
	lookup->has_scache_victim = true;
	if (*behind / 2 == line->tag)
		*behind |= DIRTY;
	else
		lookup->has_memory_write = true;
}

static void read_bcache(struct alpha_core *core, u64 tag, struct alpha_lookup *lookup)
{
	u64 *line = bcache_line(&core->caches, tag);
	bool hits = *line / 2 == tag;

	core->events[hits ? EV5PROF_EV_BCACHE_HITS : EV5PROF_EV_BCACHE_MISSES]++;
	lookup->cause = hits ? ALPHA_SCACHE_MISS : ALPHA_BCACHE_MISS;
	if (hits)
		return;
	core->events[EV5PROF_EV_BCACHE_VICTIMS] += *line & DIRTY;
	lookup->has_memory_write |= *line & DIRTY;
	*line = 2 * tag;
}

struct alpha_lookup alpha_look_up(struct alpha_core *core, u64 address, bool writes)
{
	u64 tag = address / ALPHA_SCACHE_LINE_BYTES + 1;
	struct alpha_line *set = core->caches.scache[tag % ALPHA_SCACHE_SETS];
	struct alpha_lookup lookup = { .cause = ALPHA_DCACHE_MISS };

	core->events[EV5PROF_EV_SCACHE_ACCESSES]++;
	core->events[writes ? EV5PROF_EV_SCACHE_WRITES : EV5PROF_EV_SCACHE_READS]++;
	for (size_t way = 0; way < ALPHA_SCACHE_WAYS; way++)
		lookup.line = set[way].tag == tag ? &set[way] : lookup.line;
	if (!lookup.line) {
		core->events[EV5PROF_EV_SCACHE_MISSES]++;
		core->events[writes ? EV5PROF_EV_SCACHE_WRITE_MISSES : EV5PROF_EV_SCACHE_READ_MISSES]++;
		lookup.line = choose_way(&core->caches, set);
		evict(core, &lookup);
		read_bcache(core, tag, &lookup);
		*lookup.line = (struct alpha_line){ tag };
	}
	lookup.line->is_dirty |= writes;
	return lookup;
}

/* Returns when its turn comes. */
static u64 occupy(u64 *free_from, u64 cycle, u64 cycles)
{
	cycle = ev5_max(cycle, *free_from);
	*free_from = cycle + cycles;
	return cycle;
}

u64 alpha_serve(struct alpha_core *core, struct alpha_lookup lookup, u64 cycle)
{
	struct alpha_caches *caches = &core->caches;
	u64 memory_turns = (lookup.cause == ALPHA_BCACHE_MISS) + lookup.has_memory_write, memory_turn;

	cycle = occupy(&caches->scache_free, cycle, ALPHA_SCACHE_BUSY_CYCLES);
	if (lookup.cause == ALPHA_DCACHE_MISS)
		return ev5_max(cycle + ALPHA_SCACHE_CYCLES, lookup.line->ready);
	cycle = occupy(&caches->bcache_free, cycle, (1ULL + lookup.has_scache_victim) * ALPHA_BCACHE_BUSY_CYCLES);
	memory_turn = memory_turns ? occupy(&caches->memory_free, cycle, memory_turns * ALPHA_MEMORY_BUSY_CYCLES) : cycle;
	lookup.line->ready = memory_turn + (lookup.cause == ALPHA_BCACHE_MISS ? ALPHA_MEMORY_CYCLES : ALPHA_BCACHE_CYCLES);
	return lookup.line->ready;
}

static void use_entry(struct alpha_tb *tb, u8 entry)
{
	tb->hints[tb->tags[entry] % ALPHA_TB_HINTS] = entry;
	if (entry == tb->victim)
		tb->victim = (tb->victim + 1) % tb->size;
}

bool alpha_tb_hits(struct alpha_tb *tb, u64 address)
{
	u64 tag = address / ALPHA_PAGE + 1;

	if (alpha_tb_is_quick(tb, address))
		return true;
	for (u8 entry = 0; entry < tb->size; entry++) {
		if (tb->tags[entry] == tag) {
			use_entry(tb, entry);
			return true;
		}
	}
	return false;
}

/* The entry of the page table is read from the Scache, and does not enter the Dcache. */
u64 alpha_tb_fill(struct alpha_core *core, struct alpha_tb *tb, u64 address, u64 cycle)
{
	u64 page = address / ALPHA_PAGE;

	tb->tags[tb->victim] = page + 1;
	use_entry(tb, tb->victim);
	return alpha_serve(core, alpha_look_up(core, PAGE_TABLE + page * sizeof(u64), false), cycle) + ALPHA_TB_MISS_CYCLES;
}
