/* SPDX-License-Identifier: GPL-2.0-only */
/* One CPU's emulated chip, shared by the emulator's files. */
#ifndef EV5_EMU_CPU_H
#define EV5_EMU_CPU_H

#include <linux/hrtimer.h>

#include "hal/overflow.h"
#include "model/pmctr_driver.h"

/**
 * struct emu_line - a counter's interrupt line, and its supply of events
 * @enabled: the HAL has started the counter, and so takes its interrupts
 * @held: no events come, as no task runs that anyone samples
 * @wanted: the overflows that the next interrupt stands for
 * @folded: the overflows since the last interrupt
 * @rate: the counter's events per million cycles
 * @event_ns: the whole nanoseconds from one of them to the next
 * @event_ns_fraction: and the rest, in units of 2^-64
 * @supplied: how many events of that rate's stream the counter has had
 * @due_events: where in the stream the next interrupt falls
 * @due_ns: when that is; KTIME_MAX for never
 * @period_ns: from one interrupt to the next, without jitter or throttling
 */
struct emu_line {
	bool enabled;
	bool held;
	u64 wanted;
	u64 folded;
	u64 rate;
	u64 event_ns;
	u64 event_ns_fraction;
	u64 supplied;
	u64 due_events;
	u64 due_ns;
	u64 period_ns;
};

/* Touched only by its CPU with interrupts off, or by anyone while that is offline. */
struct emu_cpu {
	struct pmctr chip;
	struct emu_line lines[EV5PROF_COUNTERS];
	struct hrtimer timer;
	/* The timer's hit is kept here, so that it need not be cleared for each interrupt. */
	struct ev5_hit hit;
	struct ev5_tally *tallies;
	bool online;
};

/* The events that the counter can take until it must interrupt. */
static __always_inline u64 emu_headroom(const struct emu_cpu *emu, unsigned int counter)
{
	const struct emu_line *line = &emu->lines[counter];

	return pmctr_events_until(&emu->chip, counter, line->wanted - line->folded);
}

/* Folding: the emulator itself acknowledges every overflow but the wanted one. */
static __always_inline void emu_advance(struct emu_cpu *emu, unsigned int counter, u64 events)
{
	struct emu_line *line = &emu->lines[counter];
	u64 overflows = pmctr_advance(&emu->chip, counter, events);

	if (!line->enabled)
		return;
	line->folded += overflows;
	if (line->folded < line->wanted)
		pmctr_clear(&emu->chip, PMCTR_REQUEST(counter));
}

static __always_inline void emu_begin_period(struct emu_cpu *emu, unsigned int counter,
					     const struct ev5_tally *tally)
{
	struct emu_line *line = &emu->lines[counter];

	line->folded = 0;
	line->wanted = ev5_tally_span(tally) + tally->extra;
	if (tally->period.jitter)
		pmctr_preload(&emu->chip, counter, tally->period.preload);
}

/* Takes the interrupt of an enabled counter whose request is latched. */
static __always_inline void emu_serve(struct emu_cpu *emu, unsigned int counter,
				      const struct ev5_hit *hit)
{
	struct ev5_tally *tally = &emu->tallies[counter];
	struct emu_line *line = &emu->lines[counter];

	pmctr_clear(&emu->chip, PMCTR_REQUEST(counter));
	ev5_overflow(tally, line->wanted, line->folded - line->wanted, hit);
	emu_begin_period(emu, counter, tally);
}

int ev5_emu_call(unsigned int cpu, int (*function)(struct emu_cpu *, void *), void *arg);

void ev5_emu_clock_init(struct emu_cpu *emu);
void ev5_emu_catch_up(struct emu_cpu *emu);
void ev5_emu_schedule(struct emu_cpu *emu, unsigned long changed_counters);

int ev5_emu_rate(struct ev5prof_emu_rate *rate);
int ev5_emu_feed(struct ev5prof_emu_feed *feed, const struct ev5prof_emu_batch *batches);

#endif
