// SPDX-License-Identifier: GPL-2.0-only
#include "hal/overflow.h"

DEFINE_PER_CPU(struct ev5_tally, ev5_tallies[EV5PROF_COUNTERS]);
DEFINE_PER_CPU(struct ev5_totals, ev5_totals[EV5_SOURCE_SLOTS]);

void ev5_tally_begin(struct ev5_tally *tally)
{
	tally->count = tally->reload;
	if (tally->jitter)
		ev5_tally_draw_period(tally);
}

/* Lowers the count, reloading it at each zero. Returns how many zeroes there were. */
static u64 count_down(struct ev5_tally *tally, u64 overflows, u64 reload)
{
	u64 beyond;

	if (overflows < tally->count) {
		tally->count -= overflows;
		return 0;
	}
	beyond = overflows - tally->count;
	tally->count = reload;
	if (likely(!beyond))
		return 1;
	tally->count -= beyond % reload;
	return 1 + beyond / reload;
}

/* One interrupt gives one sample at most. Whatever else fell due is a skip. */
static bool sample_is_due(struct ev5_tally *tally, u64 planned, u64 late, u64 reload)
{
	u64 due = count_down(tally, planned, reload);
	u64 overdue = unlikely(late) ? count_down(tally, late, reload) : 0;

	if (unlikely(due > 1))
		tally->skips.throttled += due - 1;
	if (unlikely(overdue))
		tally->skips.missed += due ? overdue : overdue - 1;
	tally->skipped |= due + overdue > 1;
	return due || overdue;
}

/* The general case of ev5_overflow(). */
void ev5_overflow_slowly(struct ev5_tally *tally, u64 planned, u64 late, const struct ev5_hit *hit)
{
	u64 reload = READ_ONCE(tally->reload);

	if (unlikely(!reload)) {
		tally->totals->strays++;
		return;
	}
	if (sample_is_due(tally, planned, late, reload)) {
		ev5_take_sample(tally, hit);
		tally->skips = (struct ev5_skips){};
		tally->skipped = false;
	} else {
		tally->totals->ticks++;
	}
	ev5_pace(tally, hit);
}
