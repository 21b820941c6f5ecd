// SPDX-License-Identifier: GPL-2.0-only
/* Runs the PMU's counters, and turns their interrupts into the HAL's overflows. */
#include <linux/ktime.h>
#include <linux/math64.h>

#include "backend/pmu.h"
#include "hal/hal.h"
#include "hal/overflow.h"

/* What perf writes to hw.interrupts when it throttles an event. */
#define PERF_THROTTLED	(~0ULL)
#define SCALE_SHIFT	32
#define PS_PER_MS	1000000000ULL
#define MAX_LAG		2
/* AMD's IBS refuses an event whose first period is no multiple of this. */
#define FIRST_PERIOD_UNIT	16

/* A period that was handed to perf: its length in the event's unit, and its throttling. */
struct period {
	u64 length;
	u64 extra;
};

/**
 * struct pmu_counter - one counter on one CPU
 * @event: the perf event, while it runs
 * @tally: the HAL's side of it
 * @scale: the event's units per event of the model, shifted by SCALE_SHIFT
 * @stride_length: the usual distance between interrupts, in the event's unit
 * @accounted: the part of the event's count that the HAL has been told of
 * @last_count: the event's count at the last interrupt
 * @hit: where and when that was
 * @lag: how many periods go by before a new length takes effect
 * @queue: the period under way, and @lag more
 */
struct pmu_counter {
	struct perf_event *event;
	struct ev5_tally *tally;
	u64 scale;
	u64 stride_length;
	u64 accounted;
	u64 last_count;
	struct ev5_hit hit;
	unsigned int lag;
	struct period queue[MAX_LAG + 1];
};

static DEFINE_PER_CPU(struct pmu_counter, pmu_counters[EV5PROF_COUNTERS]);

static u64 in_event_units(const struct pmu_counter *counter, u64 events)
{
	return max(mul_u64_u64_shr(events, counter->scale, SCALE_SHIFT), 1ULL);
}

static struct period next_period(const struct pmu_counter *counter)
{
	const struct ev5_tally *tally = counter->tally;
	u64 events = ((ev5_tally_span(tally) + tally->extra) << tally->event_shift) - tally->preload;

	return (struct period){ in_event_units(counter, events), tally->extra };
}

/* perf_event_period() sleeps, so the handler writes the field that it would. */
static void queue_next_period(struct pmu_counter *counter)
{
	struct period next = next_period(counter);

	/* Whatever the lag, as a loop would become a call of memmove(). */
	counter->queue[0] = counter->queue[1];
	counter->queue[1] = counter->queue[MAX_LAG];
	counter->queue[counter->lag] = next;
	counter->event->hw.sample_period = next.length;
}

/* perf drops the periods that a late interrupt overran, but its count keeps them. */
static u64 late_overflows(struct pmu_counter *counter, u64 count)
{
	u64 length = counter->stride_length;
	s64 behind;

	counter->accounted += counter->queue[0].length;
	behind = count - counter->accounted;
	if (likely(behind < (s64)length))
		return 0;
	counter->accounted += rounddown(behind, length);
	return behind / length * ev5_tally_stride(counter->tally);
}

/* A hardware counter tells how many events ago it overflowed, and so about how long. */
static u64 lateness_ns(const struct pmu_counter *counter, u64 count, u64 now)
{
	const struct hw_perf_event *hw = &counter->event->hw;
	s64 events = count - counter->last_count;
	s64 overshoot;

	if (!counter->lag)
		return max_t(s64, now - hrtimer_get_expires(&hw->hrtimer), 0);
	if (counter->event->attr.type == PERF_TYPE_SOFTWARE || events <= 0)
		return 0;
	overshoot = max_t(s64, hw->last_period - local64_read(&hw->period_left),
			  events - counter->queue[0].length);
	return mul_u64_u64_div_u64(now - counter->hit.time, clamp(overshoot, 0LL, events), events);
}

/* Runs in NMI for hardware events, and can run with interrupts on for software ones. */
static void pmu_interrupt(struct perf_event *event, struct perf_sample_data *data,
			  struct pt_regs *regs)
{
	struct pmu_counter *counter = event->overflow_handler_context;
	struct ev5_tally *tally = counter->tally;
	struct ev5_hit *hit = &counter->hit;
	unsigned long flags;
	u64 count, now;

	local_irq_save(flags);
	now = ktime_get_mono_fast_ns();
	count = local64_read(&event->count);
	if (unlikely(ev5_throttle_measures(&tally->throttle)))
		hit->late_ns = lateness_ns(counter, count, now);
	counter->last_count = count;
	hit->time = now;
	hit->regs = regs;
	hit->pc = instruction_pointer(regs);
	hit->mode = user_mode(regs) ? EV5PROF_MODE_USER : EV5PROF_MODE_KERNEL;
	if (unlikely(event->hw.interrupts == PERF_THROTTLED)) {
		tally->skips.perf_throttles++;
		tally->skipped = true;
	}
	ev5_overflow(tally, ev5_tally_span(tally) + counter->queue[0].extra,
		     late_overflows(counter, count), hit);
	queue_next_period(counter);
	local_irq_restore(flags);
}

/*
 * A clock's timer is armed after the handler has run. Hardware is reloaded
 * before it, and other software events use the length from one reload earlier.
 */
static unsigned int lag_of(const struct ev5prof_event *counted)
{
	if (counted->type != PERF_TYPE_SOFTWARE)
		return 1;
	if (counted->config == PERF_COUNT_SW_CPU_CLOCK ||
	    counted->config == PERF_COUNT_SW_TASK_CLOCK)
		return 0;
	return MAX_LAG;
}

static void prepare(struct pmu_counter *counter, struct ev5_tally *tally,
		    const struct ev5_offer *offer)
{
	struct period first;
	unsigned int i;

	*counter = (struct pmu_counter){
		.tally = tally,
		.scale = BIT_ULL(SCALE_SHIFT),
		.hit.time = ktime_get_mono_fast_ns(),
		.lag = lag_of(&offer->counted),
	};
	counter->hit.software = counter->lag == MAX_LAG;
	if (offer->keeps_time)
		counter->scale = mul_u64_u64_div_u64(ev5_pmu_units_per_ms(&offer->counted) *
						     ev5_machine.cycle_ps,
						     BIT_ULL(SCALE_SHIFT), PS_PER_MS);
	counter->stride_length = in_event_units(counter, ev5_tally_stride(tally) << tally->event_shift);
	first = next_period(counter);
	first.length = ALIGN(first.length, FIRST_PERIOD_UNIT);
	for (i = 0; i <= counter->lag; i++)
		counter->queue[i] = first;
}

static void pmu_stop(unsigned int cpu, unsigned int index)
{
	struct pmu_counter *counter = per_cpu_ptr(&pmu_counters[index], cpu);

	perf_event_release_kernel(counter->event);
	/* The release's IPI can land in a software event just before it calls the handler. */
	if (counter->lag == MAX_LAG)
		synchronize_rcu_expedited();
	counter->event = NULL;
}

/* A pinned event that finds no hardware is created all the same, and put in error. */
static bool pmu_starved(unsigned int cpu, unsigned int index)
{
	struct perf_event *event = per_cpu(pmu_counters[index], cpu).event;

	return READ_ONCE(event->state) == PERF_EVENT_STATE_ERROR;
}

static int try_start(unsigned int cpu, unsigned int index, const struct ev5_offer *offer)
{
	struct pmu_counter *counter = per_cpu_ptr(&pmu_counters[index], cpu);
	struct perf_event *event;

	prepare(counter, per_cpu_ptr(&ev5_tallies[index], cpu), offer);
	event = ev5_pmu_create(offer, cpu, counter->queue[0].length, pmu_interrupt, counter);
	if (IS_ERR(event)) {
		if (PTR_ERR(event) == -ENOMEM)
			return -ENOMEM;
		return cpu_active(cpu) ? EV5PROF_CPU_REFUSED : EV5PROF_CPU_OFFLINE;
	}
	counter->event = event;
	counter->hit.precise = event->attr.precise_ip;
	perf_event_enable(event);
	if (pmu_starved(cpu, index)) {
		pmu_stop(cpu, index);
		return EV5PROF_CPU_STARVED;
	}
	return EV5PROF_CPU_RUNNING;
}

/* The highest precision often has a single counter, and a lower one has others. */
static int pmu_start(unsigned int cpu, unsigned int index, struct ev5_offer *offer)
{
	struct ev5_offer trial = *offer;
	int state;

	do {
		state = try_start(cpu, index, &trial);
	} while (state == EV5PROF_CPU_STARVED && trial.precise_ip--);
	if (state == EV5PROF_CPU_RUNNING)
		offer->precise_ip = per_cpu(pmu_counters[index], cpu).event->attr.precise_ip;
	return state;
}

const struct ev5_backend ev5_pmu_backend = {
	.id = EV5PROF_BACKEND_PMU,
	.offer = ev5_pmu_offer,
	.start = pmu_start,
	.stop = pmu_stop,
	.starved = pmu_starved,
};
