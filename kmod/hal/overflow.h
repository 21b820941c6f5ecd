/* SPDX-License-Identifier: GPL-2.0-only */
/* The sample path, from a back end's interrupt to the clients. Safe in NMI. */
#ifndef EV5_OVERFLOW_H
#define EV5_OVERFLOW_H

#include <linux/percpu.h>

#include "arch/hit.h"
#include "hal/throttle.h"
#include "model/countdown.h"
#include "model/sources.h"

/* Intervals that have gone by without a sample since the last one. */
struct ev5_skips {
	u64 missed;
	u64 throttled;
	u64 perf_throttles;
};

/* A source's interrupts on one CPU, by what came of them. */
struct ev5_totals {
	u64 samples;
	u64 ticks;
	u64 strays;
};

/**
 * struct ev5_tally - one counter on one CPU
 * @period: its count and reload
 * @extra: overflows by which throttling puts off the next interrupt
 * @listeners: the clients that get its samples
 * @totals: its source's
 * @source: its owner, or its last one
 * @sample_flags: the flags that all its samples have
 * @fold: whether only the overflow that yields a sample interrupts
 * @skipped: whether there are @skips
 * @skips: goes out with the next sample
 * @throttle: what its interrupts cost
 *
 * While the counter runs, only its own interrupt writes here, except to
 * @listeners and to zero the reload.
 */
struct ev5_tally {
	struct ev5_countdown period;
	u64 extra;
	u64 listeners;
	struct ev5_totals *totals;
	u8 source;
	u16 sample_flags;
	bool fold;
	bool skipped;
	struct ev5_skips skips;
	struct ev5_throttle throttle;
};

DECLARE_PER_CPU(struct ev5_tally, ev5_tallies[EV5PROF_COUNTERS]);
DECLARE_PER_CPU(struct ev5_totals, ev5_totals[EV5_SOURCE_SLOTS]);

/* The overflows that the next interrupt stands for, before any throttling. */
static inline u64 ev5_tally_span(const struct ev5_tally *tally)
{
	return tally->fold ? tally->period.count : 1;
}

/* The overflows from one interrupt to the next, without jitter or throttling. */
static inline u64 ev5_tally_stride(const struct ev5_tally *tally)
{
	return tally->fold ? tally->period.events >> tally->period.event_shift : 1;
}

void ev5_overflow_slowly(struct ev5_tally *tally, u64 planned, u64 late, const struct ev5_hit *hit);

/* The one function of a higher layer that the HAL calls by name, to spare each sample a pointer. */
void ev5_clients_deliver(const struct ev5_tally *tally, const struct ev5_hit *hit);

static __always_inline void ev5_take_sample(struct ev5_tally *tally, const struct ev5_hit *hit)
{
	tally->totals->samples++;
	ev5_clients_deliver(tally, hit);
	if (tally->period.jitter)
		ev5_countdown_draw(&tally->period);
}

/* A feed is paced by its caller, and must not depend on the clock. */
static __always_inline void ev5_pace(struct ev5_tally *tally, const struct ev5_hit *hit)
{
	if (likely(hit->regs) && unlikely(ev5_throttle_tick(&tally->throttle)))
		ev5_throttle_adjust(tally, hit);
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
static __always_inline void ev5_overflow(struct ev5_tally *tally, u64 planned, u64 late,
					 const struct ev5_hit *hit)
{
	u64 reload = READ_ONCE(tally->period.reload);

	if (unlikely(planned != tally->period.count || late || !reload || tally->skipped))
		return ev5_overflow_slowly(tally, planned, late, hit);
	tally->period.count = reload;
	ev5_take_sample(tally, hit);
	ev5_pace(tally, hit);
}

#endif
