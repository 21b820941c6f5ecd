// SPDX-License-Identifier: GPL-2.0-only
#include "hal/overflow.h"

DEFINE_PER_CPU(struct ev5_tally, ev5_tallies[EV5PROF_COUNTERS]);
DEFINE_PER_CPU(struct ev5_totals, ev5_totals[EV5_SOURCE_SLOTS]);

/* One interrupt gives one sample at most. Whatever else fell due is a skip. */
static bool sample_is_due(struct ev5_tally *tally, u64 planned, u64 late, u64 reload)
{
	u64 due = ev5_countdown_lower(&tally->period, planned, reload);
	u64 overdue = unlikely(late) ? ev5_countdown_lower(&tally->period, late, reload) : 0;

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
	u64 reload = READ_ONCE(tally->period.reload);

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
