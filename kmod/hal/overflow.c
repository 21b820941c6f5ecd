// SPDX-License-Identifier: GPL-2.0-only
#include <linux/math64.h>

#include "hal/overflow.h"

DEFINE_PER_CPU(struct ev5_tally, ev5_tallies[EV5PROF_COUNTERS]);
DEFINE_PER_CPU(struct ev5_totals, ev5_totals[EV5_SOURCE_SLOTS]);

/*
 * Uniform in [0, bound), from the high bits of a 64-bit congruential generator.
 * The kernel's own generators take locks or give 32 bits, and intervals have 40.
 */
static u64 draw(struct ev5_tally *tally, u64 bound)
{
	tally->random = tally->random * 6364136223846793005ULL + 1442695040888963407ULL;
	return mul_u64_u64_shr(tally->random, bound, 64);
}

static __always_inline void draw_period(struct ev5_tally *tally)
{
	u64 period = tally->events / 2 + draw(tally, tally->events + 1);

	tally->count = ((period - 1) >> tally->event_shift) + 1;
	tally->preload = (tally->count << tally->event_shift) - period;
}

void ev5_tally_begin(struct ev5_tally *tally)
{
	tally->count = tally->reload;
	if (tally->jitter)
		draw_period(tally);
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

/**
 * ev5_overflow() - serve a counter's interrupt
 * @tally: this CPU's tally of the counter
 * @planned: the overflows that the interrupt was meant to stand for
 * @late: further ones that occurred before it could be served
 * @hit: where and when it came
 *
 * Interrupts are off. Afterwards @tally tells when to interrupt next.
 */
void ev5_overflow(struct ev5_tally *tally, u64 planned, u64 late, const struct ev5_hit *hit)
{
	struct ev5_totals *totals = this_cpu_ptr(&ev5_totals[tally->source]);
	u64 reload = READ_ONCE(tally->reload);

	totals->interrupts++;
	if (unlikely(!reload)) {
		totals->strays++;
		return;
	}
	if (sample_is_due(tally, planned, late, reload)) {
		totals->samples++;
		ev5_clients_deliver(tally, hit);
		tally->skips = (struct ev5_skips){};
		tally->skipped = false;
		if (tally->jitter)
			draw_period(tally);
	}
	/* A feed is paced by its caller, and must not depend on the clock. */
	if (likely(hit->regs) && ev5_throttle_tick(&tally->throttle))
		ev5_throttle_adjust(tally, hit);
}
