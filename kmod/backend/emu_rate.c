// SPDX-License-Identifier: GPL-2.0-only
/*
 * feed=rate: events follow real time, and no tick drives them.
 *
 * An event's stream is a fixed function of the clock, so rounding never adds up.
 * Each counter takes its part of the stream when its interrupt is due or the
 * register is accessed, and one timer per CPU waits for the earliest interrupt.
 */
#include <linux/ktime.h>
#include <linux/math64.h>

#include <asm/irq_regs.h>

#include "backend/emu_cpu.h"
#include "compat.h"
#include "hal/hal.h"

#define PS_PER_NS	1000

/* Per million cycles. Made up, to resemble a program that stalls half the time. */
static u32 rates[EV5PROF_EV5_EVENTS] = {
	[EV5PROF_EV_CYCLES]			= EV5PROF_RATE_ONE,
	[EV5PROF_EV_INSTRUCTIONS]		= 800000,
	[EV5PROF_EV_NONISSUE_CYCLES]		= 350000,
	[EV5PROF_EV_SPLIT_ISSUE_CYCLES]		= 100000,
	[EV5PROF_EV_PIPE_DRY_CYCLES]		= 150000,
	[EV5PROF_EV_REPLAY_TRAPS]		= 5000,
	[EV5PROF_EV_SINGLE_ISSUE_CYCLES]	= 270000,
	[EV5PROF_EV_DUAL_ISSUE_CYCLES]		= 180000,
	[EV5PROF_EV_TRIPLE_ISSUE_CYCLES]	= 30000,
	[EV5PROF_EV_QUAD_ISSUE_CYCLES]		= 20000,
	[EV5PROF_EV_FLOW_CHANGES]		= 120000,
	[EV5PROF_EV_JSR_RET]			= 20000,
	[EV5PROF_EV_CONDITIONAL_BRANCHES]	= 90000,
	[EV5PROF_EV_INTEGER_OPERATES]		= 350000,
	[EV5PROF_EV_FP_OPERATES]		= 50000,
	[EV5PROF_EV_LOADS]			= 200000,
	[EV5PROF_EV_STORES]			= 80000,
	[EV5PROF_EV_ICACHE_ACCESSES]		= 400000,
	[EV5PROF_EV_DCACHE_ACCESSES]		= 280000,
	[EV5PROF_EV_LONG_STALLS]		= 4000,
	[EV5PROF_EV_PC_MISPREDICTS]		= 2000,
	[EV5PROF_EV_BRANCH_MISPREDICTS]		= 8000,
	[EV5PROF_EV_ICACHE_MISSES]		= 10000,
	[EV5PROF_EV_ITB_MISSES]			= 200,
	[EV5PROF_EV_DCACHE_MISSES]		= 20000,
	[EV5PROF_EV_DTB_MISSES]			= 1000,
	[EV5PROF_EV_LOADS_MERGED]		= 6000,
	[EV5PROF_EV_LDU_REPLAY_TRAPS]		= 3000,
	[EV5PROF_EV_WB_MAF_REPLAY_TRAPS]	= 1000,
	[EV5PROF_EV_MB_STALL_CYCLES]		= 5000,
	[EV5PROF_EV_LOAD_LOCKED]		= 500,
	[EV5PROF_EV_SCACHE_ACCESSES]		= 60000,
	[EV5PROF_EV_SCACHE_READS]		= 30000,
	[EV5PROF_EV_SCACHE_WRITES]		= 30000,
	[EV5PROF_EV_SCACHE_VICTIMS]		= 2000,
	[EV5PROF_EV_BCACHE_HITS]		= 5000,
	[EV5PROF_EV_BCACHE_VICTIMS]		= 400,
	[EV5PROF_EV_SYSTEM_REQUESTS]		= 300,
	[EV5PROF_EV_SCACHE_MISSES]		= 6000,
	[EV5PROF_EV_SCACHE_READ_MISSES]		= 4000,
	[EV5PROF_EV_SCACHE_WRITE_MISSES]	= 2000,
	[EV5PROF_EV_SCACHE_SHARED_WRITES]	= 200,
	[EV5PROF_EV_BCACHE_MISSES]		= 1000,
	[EV5PROF_EV_SYSTEM_INVALIDATES]		= 100,
	[EV5PROF_EV_SYSTEM_READ_REQUESTS]	= 200,
};

/* Cycle zero. */
static u64 epoch_ns __read_mostly;

static u64 events_at(u64 ns, u64 rate)
{
	u64 cycles = mul_u64_u64_div_u64(ns - epoch_ns, PS_PER_NS, ev5_machine.cycle_ps);

	return mul_u64_u64_div_u64(cycles, rate, EV5PROF_RATE_ONE);
}

/* To 64 binary places, which stays within a nanosecond for any number of events. */
static void set_rate(struct emu_line *line, u64 rate)
{
	u64 ns_per_million = (u64)ev5_machine.cycle_ps * (EV5PROF_RATE_ONE / PS_PER_NS), rest;

	line->rate = rate;
	if (!rate)
		return;
	line->event_ns = ns_per_million / rate;
	rest = ns_per_million % rate << 32;
	line->event_ns_fraction = rest / rate << 32 | (rest % rate << 32) / rate;
}

/* Rounded up. */
static __always_inline u64 time_of(const struct emu_line *line, u64 events)
{
	u64 ns;

	if (unlikely(check_mul_overflow(events, line->event_ns, &ns) || ns > KTIME_MAX / 4))
		return KTIME_MAX;
	return epoch_ns + ns + mul_u64_u64_shr(events, line->event_ns_fraction, 64) + 1;
}

static void supply_until(struct emu_cpu *emu, unsigned int counter, u64 events)
{
	struct emu_line *line = &emu->lines[counter];

	if (events > line->supplied) {
		emu_advance(emu, counter, events - line->supplied);
		line->supplied = events;
	}
}

static void plan_interrupt(struct emu_cpu *emu, unsigned int counter)
{
	struct emu_line *line = &emu->lines[counter];

	line->due_events = line->supplied + emu_headroom(emu, counter);
	line->due_ns = time_of(line, line->due_events);
}

static void plan_no_interrupt(struct emu_line *line)
{
	line->due_events = U64_MAX;
	line->due_ns = KTIME_MAX;
}

static u64 period_events(const struct emu_cpu *emu, unsigned int counter)
{
	const struct ev5_tally *tally = &emu->tallies[counter];

	return ev5_tally_stride(tally) << tally->period.event_shift;
}

static u64 earliest_interrupt(const struct emu_cpu *emu)
{
	return min3(emu->lines[0].due_ns, emu->lines[1].due_ns, emu->lines[2].due_ns);
}

/* Whole periods have gone by since the overflow. */
static noinline void interrupt_late(struct emu_cpu *emu, unsigned int counter)
{
	struct emu_line *line = &emu->lines[counter];
	u64 events = line->due_events;

	events += rounddown(events_at(emu->hit.time, line->rate) - events, period_events(emu, counter));
	supply_until(emu, counter, events);
	emu_serve(emu, counter, &emu->hit);
	plan_interrupt(emu, counter);
}

/*
 * The model has no skid: it stops at the overflow, however late the timer is. So
 * what the steps above would find is known, and need not be read from the register.
 */
static __always_inline void interrupt_if_due(struct emu_cpu *emu, unsigned int counter)
{
	struct emu_line *line = &emu->lines[counter];
	struct ev5_tally *tally = &emu->tallies[counter];
	u64 value;

	if (emu->hit.time < line->due_ns)
		return;
	emu->hit.late_ns = emu->hit.time - line->due_ns;
	if (unlikely(emu->hit.late_ns >= line->period_ns))
		return interrupt_late(emu, counter);
	ev5_overflow(tally, line->wanted, 0, &emu->hit);
	value = tally->period.jitter ? tally->period.preload :
		pmctr_get(emu->chip.value, PMCTR_CTR, counter) + line->due_events - line->supplied;
	pmctr_preload(&emu->chip, counter, value);
	line->folded = 0;
	line->wanted = ev5_tally_span(tally) + tally->extra;
	line->supplied = line->due_events;
	line->due_events += (line->wanted << tally->period.event_shift) - tally->period.preload;
	line->due_ns = time_of(line, line->due_events);
}

static enum hrtimer_restart timer_expired(struct hrtimer *timer)
{
	struct emu_cpu *emu = container_of(timer, struct emu_cpu, timer);
	struct ev5_hit *hit = &emu->hit;

	hit->time = ktime_get_ns();
	hit->regs = get_irq_regs();
	/* Timers can also run outside an interrupt. The next real one takes the sample. */
	if (unlikely(!hit->regs)) {
		hrtimer_set_expires(timer, hit->time + 10 * NSEC_PER_USEC);
		return HRTIMER_RESTART;
	}
	hit->pc = instruction_pointer(hit->regs);
	hit->mode = user_mode(hit->regs) ? EV5PROF_MODE_USER : EV5PROF_MODE_KERNEL;
	/* In the chip's order; spelt out, so that each counter's fields are constants. */
	interrupt_if_due(emu, 2);
	interrupt_if_due(emu, 1);
	interrupt_if_due(emu, 0);
	hrtimer_set_expires(timer, earliest_interrupt(emu));
	return HRTIMER_RESTART;
}

/* Brings the register up to now, short of an overflow that the timer will serve. */
void ev5_emu_catch_up(struct emu_cpu *emu)
{
	u64 now = ktime_get_ns();
	unsigned int counter;

	for (counter = 0; counter < EV5PROF_COUNTERS; counter++) {
		const struct emu_line *line = &emu->lines[counter];

		if (line->rate)
			supply_until(emu, counter,
				     min(events_at(now, line->rate), line->due_events - 1));
	}
}

/* To the mode bits, all of a rate's events are in user mode. */
static u64 rate_of(const struct emu_cpu *emu, unsigned int counter)
{
	enum ev5prof_ev5_event event = pmctr_selected(&emu->chip, counter);

	if (ev5_machine.manual_feed || !emu->online || emu->lines[counter].held ||
	    !pmctr_counts(&emu->chip, counter, event, EV5PROF_MODE_USER))
		return 0;
	return READ_ONCE(rates[event]);
}

/* Follows a write to the register. Counters that it left alone lose no events. */
void ev5_emu_schedule(struct emu_cpu *emu, unsigned long changed_counters)
{
	u64 now = ktime_get_ns();
	unsigned int counter;

	for (counter = 0; counter < EV5PROF_COUNTERS; counter++) {
		struct emu_line *line = &emu->lines[counter];
		u64 rate = rate_of(emu, counter);

		if (rate == line->rate && !(changed_counters & BIT(counter)))
			continue;
		set_rate(line, rate);
		line->supplied = events_at(now, rate);
		plan_no_interrupt(line);
		if (line->enabled && rate) {
			line->period_ns = time_of(line, period_events(emu, counter)) - epoch_ns;
			plan_interrupt(emu, counter);
		}
	}
	if (earliest_interrupt(emu) == KTIME_MAX)
		hrtimer_try_to_cancel(&emu->timer);
	else
		hrtimer_start(&emu->timer, earliest_interrupt(emu), HRTIMER_MODE_ABS_PINNED_HARD);
}

void ev5_emu_clock_init(struct emu_cpu *emu)
{
	unsigned int counter;

	for (counter = 0; counter < EV5PROF_COUNTERS; counter++)
		plan_no_interrupt(&emu->lines[counter]);
	epoch_ns = ktime_get_ns();
	hrtimer_setup(&emu->timer, timer_expired, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_PINNED_HARD);
}

static int adopt_rates(struct emu_cpu *emu, void *arg)
{
	ev5_emu_schedule(emu, 0);
	return 0;
}

int ev5_emu_rate(struct ev5prof_emu_rate *rate)
{
	unsigned int cpu;

	if (rate->event == EV5PROF_EV_NOTHING || rate->event >= EV5PROF_EV5_EVENTS)
		return -EINVAL;
	if (!(rate->flags & EV5PROF_RATE_SET)) {
		rate->rate = READ_ONCE(rates[rate->event]);
		return 0;
	}
	if (rate->event == EV5PROF_EV_CYCLES)
		return -EINVAL;
	if (rate->rate > EV5PROF_RATE_MAX)
		return -ERANGE;
	WRITE_ONCE(rates[rate->event], rate->rate);
	for_each_possible_cpu(cpu)
		ev5_emu_call(cpu, adopt_rates, NULL);
	return 0;
}
