/* SPDX-License-Identifier: GPL-2.0-only */
/* The sample path, from a back end's interrupt to the clients. Safe in NMI. */
#ifndef EV5_OVERFLOW_H
#define EV5_OVERFLOW_H

#include <linux/percpu.h>
#include <linux/ptrace.h>

#include "hal/sources.h"
#include "hal/throttle.h"

/**
 * struct ev5_hit - where and when a counter interrupted
 * @regs: the interrupted registers; NULL for a fed event
 * @pc: the sample's address
 * @time: CLOCK_MONOTONIC in nanoseconds
 * @late_ns: since the overflow, if known; read only if ev5_throttle_measures()
 * @mode: the mode at @pc
 * @precise: the PMU recorded @pc earlier than the rest of @regs
 * @software: no interrupt gave @regs, so in kernel mode most of them may be made up
 */
struct ev5_hit {
	struct pt_regs *regs;
	u64 pc;
	u64 time;
	u64 late_ns;
	enum ev5prof_mode mode;
	bool precise;
	bool software;
};

/* Intervals that have gone by without a sample since the last one. */
struct ev5_skips {
	u64 missed;
	u64 throttled;
	u64 perf_throttles;
};

/**
 * struct ev5_tally - one counter on one CPU
 * @count: overflows until the next sample
 * @reload: the ticks, or zero while stopped
 * @events: the granted interval
 * @event_shift: log2 of the event count
 * @preload: events by which jitter brings the next overflow forward
 * @extra: overflows by which throttling puts off the next interrupt
 * @listeners: the clients that get its samples
 * @random: the state of the jitter's generator
 * @source: its owner, or its last one
 * @sample_flags: the flags that all its samples have
 * @jitter: whether periods are drawn at random
 * @fold: whether only the overflow that yields a sample interrupts
 * @skipped: whether there are @skips
 * @skips: goes out with the next sample
 * @throttle: what its interrupts cost
 *
 * While the counter runs, only its own interrupt writes here, except to
 * @listeners and to zero @reload.
 */
struct ev5_tally {
	u64 count;
	u64 reload;
	u64 events;
	u32 event_shift;
	u32 preload;
	u64 extra;
	u64 listeners;
	u64 random;
	u8 source;
	u16 sample_flags;
	bool jitter;
	bool fold;
	bool skipped;
	struct ev5_skips skips;
	struct ev5_throttle throttle;
};

/* A source's history on one CPU. */
struct ev5_totals {
	u64 interrupts;
	u64 samples;
	u64 strays;
};

DECLARE_PER_CPU(struct ev5_tally, ev5_tallies[EV5PROF_COUNTERS]);
DECLARE_PER_CPU(struct ev5_totals, ev5_totals[EV5_SOURCE_SLOTS]);

/* The overflows that the next interrupt stands for, before any throttling. */
static inline u64 ev5_tally_span(const struct ev5_tally *tally)
{
	return tally->fold ? tally->count : 1;
}

/* The overflows from one interrupt to the next, without jitter or throttling. */
static inline u64 ev5_tally_stride(const struct ev5_tally *tally)
{
	return tally->fold ? tally->events >> tally->event_shift : 1;
}

void ev5_tally_begin(struct ev5_tally *tally);
void ev5_overflow(struct ev5_tally *tally, u64 planned, u64 late, const struct ev5_hit *hit);

/* The client layer provides this. */
void ev5_clients_deliver(const struct ev5_tally *tally, const struct ev5_hit *hit);

#endif
