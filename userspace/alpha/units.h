/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the parts of the core ask of each other. */
#ifndef ALPHA_UNITS_H
#define ALPHA_UNITS_H

#include "alpha/core.h"
#include "alpha/memory.h"

/* caches.c. The first changes what the caches hold, and the second returns when the data of a request at @cycle can be used. */
struct alpha_lookup alpha_look_up(struct alpha_core *core, u64 address, bool writes);
u64 alpha_serve(struct alpha_core *core, struct alpha_lookup lookup, u64 cycle);
bool alpha_tb_search(struct alpha_tb *tb, u64 tag);
/* Runs PALcode's handler from @cycle on, and returns its end. */
u64 alpha_tb_fill(struct alpha_core *core, struct alpha_tb *tb, u64 address, u64 cycle);

/* front.c. The first moves the cycle of a block's @arrival, and returns @floor, its first of issue, moved likewise. */
u64 alpha_miss_icache(struct alpha_core *core, struct alpha_site *site, u64 *arrival, u64 floor);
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

static inline bool alpha_tb_hits(struct alpha_tb *tb, u64 address)
{
	u64 tag = address / ALPHA_PAGE + 1;
	u8 entry = tb->hints[tag % ALPHA_TB_HINTS];

	return (tb->tags[entry] == tag && entry != tb->victim) || alpha_tb_search(tb, tag);
}

static __always_inline void alpha_charge(struct alpha_core *core, struct alpha_site *site, u64 reason, u64 cycles)
{
	enum alpha_cause cause = alpha_cause_of(reason);
	struct alpha_wait *wait = &site->recent[(cause >= ALPHA_E0_TAKEN) + (cause >= ALPHA_OPERAND)];

	if (wait->reason != reason)
		alpha_core_file_wait(core, site, wait);
	wait->reason = reason;
	wait->cycles += cycles;
}

/* Has an instruction that could issue in @cycle wait for @hold. Returns the cycle in which it can then. */
static __always_inline u64 alpha_await(struct alpha_core *core, struct alpha_site *site, u64 cycle, struct alpha_hold hold)
{
	if (hold.until <= cycle)
		return cycle;
	alpha_charge(core, site, hold.reason, hold.until - cycle);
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

	if (written == ALPHA_DISCARD || late <= core->results[written].ready)
		return;
	core->results[written].late = late;
	core->results[written].cause = cause;
	core->missed |= 1ULL << written;
}

#endif
