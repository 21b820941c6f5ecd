/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the parts of the core ask of each other. */
#ifndef ALPHA_UNITS_H
#define ALPHA_UNITS_H

#include "alpha/core.h"
#include "alpha/memory.h"

/* caches.c. The first changes what the caches hold, and the second returns when the data of a request at @cycle can be used. */
struct alpha_lookup alpha_look_up(struct alpha_core *core, u64 address, bool writes);
u64 alpha_serve(struct alpha_core *core, struct alpha_lookup lookup, u64 cycle);
bool alpha_tb_hits(struct alpha_tb *tb, u64 address);
/* Runs PALcode's handler from @cycle on, and returns its end. */
u64 alpha_tb_fill(struct alpha_core *core, struct alpha_tb *tb, u64 address, u64 cycle);

/* front.c. The first delays the next block, which could have issued from cycle @floor on, and returns when it now can. */
u64 alpha_miss_icache(struct alpha_core *core, struct alpha_site *site, u64 floor);
void alpha_predict(struct alpha_core *core, struct alpha_site *site, u64 address);

/* data.c. These two are for an instruction that has just issued, and return false if it is replayed. */
bool alpha_load(struct alpha_core *core, const struct alpha_site *site, u64 address, bool is_in_e0);
bool alpha_store(struct alpha_core *core, const struct alpha_site *site, u64 address);
void alpha_send_writes(struct alpha_core *core);
/* Memory instructions wait until those so far are complete, which it returns. */
u64 alpha_raise_barrier(struct alpha_core *core, const struct alpha_site *site);

static inline u64 alpha_line_tag(u64 address)
{
	return address / ALPHA_LINE_BYTES + 1;
}

/* Whether it hits, and changes nothing. If not, it may still hit. */
static inline bool alpha_tb_is_quick(const struct alpha_tb *tb, u64 address)
{
	u64 tag = address / ALPHA_PAGE + 1;
	u8 entry = tb->hints[tag % ALPHA_TB_HINTS];

	return tb->tags[entry] == tag && entry != tb->victim;
}

/* Likewise for a load that has just issued. */
static inline bool alpha_plainly_hits(const struct alpha_core *core, u64 address)
{
	const struct alpha_data *data = &core->data;

	return !data->misses.count && data->store_cycle + 1 != alpha_now(core) &&
	       data->dcache[alpha_line_tag(address) % ALPHA_DCACHE_LINES] == alpha_line_tag(address);
}

static __always_inline void alpha_charge(struct alpha_core *core, struct alpha_site *site, enum alpha_stage stage, u64 reason, u64 cycles)
{
	struct alpha_wait *wait = &site->recent[stage];

	if (__builtin_expect(wait->reason != reason, false)) {
		alpha_core_file_wait(core, site, wait);
		wait->reason = reason;
	}
	wait->cycles += cycles;
}

/* Has an instruction that could issue in @cycle wait for @hold. Returns the cycle in which it can then. */
static __always_inline u64 alpha_await(struct alpha_core *core, struct alpha_site *site, enum alpha_stage stage, u64 cycle,
				       struct alpha_hold hold)
{
	if (hold.until <= cycle)
		return cycle;
	alpha_charge(core, site, stage, hold.reason, hold.until - cycle);
	return hold.until;
}

/* The next instruction is fetched anew, and cannot issue before @until. */
static inline void alpha_redirect(struct alpha_core *core, u64 until, enum alpha_cause cause, u64 blamed)
{
	core->front.next = (struct alpha_hold){ until, alpha_reason(cause, 0, blamed) };
	core->front.is_redirected = true;
	core->group = 0;
}

/* The instruction that has just issued is aborted. @event is that of its kind of trap, if it has one. Returns false. */
static inline bool alpha_replay(struct alpha_core *core, enum alpha_cause cause, u64 blamed, u64 cycles, enum ev5prof_ev5_event event)
{
	core->events[EV5PROF_EV_REPLAY_TRAPS]++;
	core->events[event]++;
	alpha_redirect(core, alpha_now(core) + cycles, cause, blamed);
	return false;
}

static inline void alpha_bar(struct alpha_core *core, u64 cycle, enum alpha_need needs, enum alpha_cause cause, u64 blamed)
{
	u64 *bar = &core->bars[cycle % ALPHA_CALENDAR_CYCLES];

	*bar = (*bar >> 8 == cycle ? *bar : cycle << 8) | needs;
	core->bar_reasons[cycle % ALPHA_CALENDAR_CYCLES] = alpha_reason(cause, 0, blamed);
}

/* The result of the instruction that has just issued comes only in cycle @late. */
static inline void alpha_delay_result(struct alpha_core *core, const struct alpha_site *site, u64 late, enum alpha_cause cause)
{
	u8 written = site->instruction.c;

	if (written == ALPHA_DISCARD || late <= alpha_now(core) + site->latency)
		return;
	core->results.late[written] = (struct alpha_hold){ late, alpha_reason(cause, written, site->pc) };
	core->missed |= 1ULL << written;
}

#endif
