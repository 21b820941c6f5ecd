/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The point of issue: each instruction waits here for its operands and units, and the cycles are counted.
 * This is what every instruction needs, and is inlined into the machine's loop. issue.c has the rest.
 */
#ifndef ALPHA_ISSUE_H
#define ALPHA_ISSUE_H

#include "alpha/units.h"

#define alpha_seldom(condition)	__builtin_expect(!!(condition), false)

/* One try to issue. @floor is the cycle since which its group has been at the point of issue. */
struct alpha_try {
	u64 floor;
	u64 cycle;
	u8 needs;
};

/* For what the three functions at the end do not take. */
void alpha_issue_other(struct alpha_core *core, struct alpha_site *site, u64 address);
/* Waits for all but its operands. Returns the register for which it has issued on a false hope, or ALPHA_ZERO. */
u8 alpha_await_rarities(struct alpha_core *core, struct alpha_site *site, struct alpha_try *try);
u64 alpha_await_address(struct alpha_core *core, struct alpha_site *site, u64 cycle, u64 address);

static __always_inline u64 alpha_fetch_block(struct alpha_core *core, struct alpha_site *site)
{
	struct alpha_front *front = &core->front;
	u64 tag = alpha_line_tag(site->pc), arrival = front->next.until, next = alpha_now(core) + 1;
	u64 floor = alpha_await(core, site, ALPHA_FETCHING, next, front->next);

	if (alpha_seldom(front->icache[tag % ALPHA_ICACHE_LINES] != tag)) {
		floor = alpha_miss_icache(core, site, floor);
		arrival = front->next.until;
	}
	front->next.until = ev5_max(arrival + ALPHA_FETCH_LEAD, floor) - ALPHA_FETCH_LEAD + 1;
	front->is_redirected = false;
	core->events[EV5PROF_EV_ICACHE_ACCESSES]++;
	core->events[EV5PROF_EV_PIPE_DRY_CYCLES] += floor - next;
	return floor;
}

static __always_inline struct alpha_try alpha_reach_issue(struct alpha_core *core, struct alpha_site *site)
{
	u64 floor = alpha_now(core);
	u32 group = core->group;

	if (!group) {
		group = site->group;
		floor++;
		if (site->pc % ALPHA_BLOCK_BYTES == 0 || core->front.is_redirected)
			floor = alpha_fetch_block(core, site);
		else
			alpha_charge(core, site, ALPHA_SLOTTING, core->split, 1);
		core->split = site->split;
	}
	core->group = group >> 8;
	return (struct alpha_try){ floor, floor, group };
}

/* A comparison or a logical result can be tested in the cycle that makes it. */
static __always_inline u64 alpha_await_operands(struct alpha_core *core, struct alpha_site *site, u64 cycle)
{
	const struct alpha_instruction *instruction = &site->instruction;
	const struct alpha_results *results = &core->results;
	u64 a = results->ready[instruction->a], b = results->ready[instruction->b];
	size_t last;

	if (ev5_max(a, b) <= cycle)
		return cycle;
	if (a && (instruction->class == ALPHA_IS_BRANCH || instruction->class == ALPHA_IS_CMOV))
		a -= results->writer[instruction->a]->instruction.class == ALPHA_IS_LOGIC;
	last = a >= b ? instruction->a : instruction->b;
	return alpha_await(core, site, ALPHA_ISSUING, cycle,
			   (struct alpha_hold){ ev5_max(a, b), alpha_reason(ALPHA_OPERAND, last, results->writer[last]->pc) });
}

static __always_inline bool alpha_is_barred(const struct alpha_core *core, u64 cycle, u8 needs)
{
	u64 bar = core->bars[cycle % ALPHA_CALENDAR_CYCLES] ^ cycle << 8;

	return bar <= UINT8_MAX && bar & needs;
}

static __always_inline void alpha_end_cycle(struct alpha_core *core, struct alpha_site *site, u64 next)
{
	static const u8 by_width[] = {
		EV5PROF_EV_PIPE_DRY_CYCLES, EV5PROF_EV_SINGLE_ISSUE_CYCLES, EV5PROF_EV_DUAL_ISSUE_CYCLES,
		EV5PROF_EV_TRIPLE_ISSUE_CYCLES, EV5PROF_EV_QUAD_ISSUE_CYCLES,
	};

	site->cycles += next - alpha_now(core);
	core->events[EV5PROF_EV_CYCLES] = next;
	core->events[by_width[core->width]]++;
}

static __always_inline void alpha_count_issue(struct alpha_core *core, struct alpha_site *site, struct alpha_try try)
{
	u64 now = alpha_now(core);

	core->events[EV5PROF_EV_INSTRUCTIONS]++;
	core->events[site->event]++;
	if (try.cycle == now) {
		core->width++;
		return;
	}
	if (try.floor == now) {
		core->events[EV5PROF_EV_SPLIT_ISSUE_CYCLES]++;
		try.floor++;
	}
	core->events[EV5PROF_EV_NONISSUE_CYCLES] += try.cycle - try.floor;
	if (alpha_seldom(try.cycle - now - 1 > ALPHA_LONG_STALL_CYCLES))
		core->events[EV5PROF_EV_LONG_STALLS]++;
	alpha_end_cycle(core, site, try.cycle);
	core->width = 1;
}

/*
 * Returns what the instruction has taken. @unit may be NULL, and so is @address unless it loads or stores.
 * @also is an event that each issue of it counts as, beside that of its site.
 */
static __always_inline u8 alpha_issue_once(struct alpha_core *core, struct alpha_site *site, const struct alpha_hold *unit,
					   const u64 *address, enum ev5prof_ev5_event also)
{
	for (;;) {
		struct alpha_try try = alpha_reach_issue(core, site);
		u8 false_hope = ALPHA_ZERO;

		if (unit && alpha_seldom(unit->until > try.cycle)) {
			core->events[EV5PROF_EV_MB_STALL_CYCLES] += unit == &core->data.barrier ? unit->until - try.cycle : 0;
			try.cycle = alpha_await(core, site, ALPHA_ISSUING, try.cycle, *unit);
		}
		try.cycle = alpha_await_operands(core, site, try.cycle);
		if (alpha_seldom(core->missed & site->uses || core->results.ready[site->instruction.c] >= try.cycle + site->latency ||
				 core->trap_barrier.until > try.cycle || alpha_is_barred(core, try.cycle, try.needs))) {
			struct alpha_try delayed = try;

			false_hope = alpha_await_rarities(core, site, &delayed);
			try.cycle = delayed.cycle;
		}
		if (address && false_hope == ALPHA_ZERO &&
		    alpha_seldom(!alpha_tb_is_quick(&core->data.dtb, *address) || *address & (site->instruction.bytes - 1)))
			try.cycle = alpha_await_address(core, site, try.cycle, *address);
		alpha_count_issue(core, site, try);
		if (also)
			core->events[also]++;
		if (!alpha_seldom(false_hope != ALPHA_ZERO))
			return try.needs;
		alpha_replay(core, ALPHA_LDU, core->results.writer[false_hope]->pc, ALPHA_LDU_REPLAY_CYCLES, EV5PROF_EV_LDU_REPLAY_TRAPS);
	}
}

static __always_inline void alpha_promise_result(struct alpha_core *core, const struct alpha_site *site, u64 latency)
{
	core->results.ready[site->instruction.c] = alpha_now(core) + latency;
	core->results.writer[site->instruction.c] = site;
	core->results.ready[ALPHA_DISCARD] = 0;
}

static __always_inline void alpha_issue_operation(struct alpha_core *core, struct alpha_site *site)
{
	alpha_issue_once(core, site, NULL, NULL, EV5PROF_EV_NOTHING);
	alpha_promise_result(core, site, site->latency);
}

static __always_inline void alpha_issue_access(struct alpha_core *core, struct alpha_site *site, u64 address)
{
	for (bool is_done = false; !is_done;) {
		u8 needs = alpha_issue_once(core, site, &core->data.barrier, &address, EV5PROF_EV_DCACHE_ACCESSES);

		is_done = needs & ALPHA_DCACHE_READ ? alpha_plainly_hits(core, address) || alpha_load(core, site, address, needs & ALPHA_E0) :
						      alpha_store(core, site, address);
	}
	alpha_promise_result(core, site, site->latency);
}

/* @address is what alpha_destination() gives. */
static __always_inline void alpha_issue_flow(struct alpha_core *core, struct alpha_site *site, u64 address)
{
	alpha_issue_once(core, site, NULL, NULL, EV5PROF_EV_FLOW_CHANGES);
	alpha_promise_result(core, site, site->latency);
	alpha_predict(core, site, address);
}

#endif
