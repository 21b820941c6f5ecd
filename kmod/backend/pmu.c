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
/* AMD's IBS refuses an event whose first period is no multiple of this. */
#define FIRST_PERIOD_UNIT	16

enum event_class { HARDWARE, CLOCK, OCCURRENCES };

/* A period that was handed to perf: its length in the event's unit, and its throttling. */
struct period {
	u64 length;
	u64 extra;
};

/**
 * struct perf_stop - perf has stopped an event until its next tick
 * @pending: the intervals that this swallows have yet to be booked
 * @events: the length of the period before the stop
 * @ns: how long that period took
 * @swallowed: events of earlier stops that made no whole interval
 */
struct perf_stop {
	bool pending;
	u64 events;
	u64 ns;
	u64 swallowed;
};

/**
 * struct pmu_counter - one counter on one CPU
 * @event: the perf event, while it runs
 * @tally: the HAL's side of it
 * @class: what drives it
 * @scale: the event's units per event of the model, shifted by SCALE_SHIFT
 * @stride_length: the usual distance between interrupts, in the event's unit
 * @accounted: the part of the event's count that the HAL has been told of
 * @last_count: the event's count at the last interrupt; zero before the first
 * @hit: where and when that was
 * @under_way: the period that the next interrupt ends
 * @queued: the period that perf loads at its next reload
 * @in_tick: perf's count of this tick's interrupts, as of the last interrupt
 * @stop: perf's own throttling
 * @is_held: we have stopped it, and perf does not know
 */
struct pmu_counter {
	struct perf_event *event;
	struct ev5_tally *tally;
	enum event_class class;
	u64 scale;
	u64 stride_length;
	u64 accounted;
	u64 last_count;
	struct ev5_hit hit;
	struct period under_way;
	struct period queued;
	u64 in_tick;
	struct perf_stop stop;
	bool is_held;
};

static DEFINE_PER_CPU(struct pmu_counter, pmu_counters[EV5PROF_COUNTERS]);

static u64 in_event_units(const struct pmu_counter *counter, u64 events)
{
	return max(mul_u64_u64_shr(events, counter->scale, SCALE_SHIFT), 1ULL);
}

static struct period next_period(const struct pmu_counter *counter)
{
	const struct ev5_tally *tally = counter->tally;
	u64 events = ((ev5_tally_span(tally) + tally->extra) << tally->period.event_shift) - tally->period.preload;

	return (struct period){ in_event_units(counter, events), tally->extra };
}

/* perf drops the periods that a late interrupt overran, but its count keeps them. */
static u64 late_overflows(struct pmu_counter *counter, u64 count)
{
	u64 length = counter->stride_length;
	s64 behind;

	counter->accounted += counter->under_way.length;
	behind = count - counter->accounted;
	if (likely(behind < (s64)length))
		return 0;
	counter->accounted += rounddown(behind, length);
	return behind / length * ev5_tally_stride(counter->tally);
}

/* A hardware counter tells how many events ago it overflowed, and so about how long. */
static u64 lateness_ns(const struct pmu_counter *counter, u64 count, u64 now)
{
	s64 events = count - counter->last_count;
	const struct hw_perf_event *hw = &counter->event->hw;
	s64 left = local64_read(&hw->period_left), overshoot;

	if (counter->class == CLOCK)
		return max_t(s64, now - hrtimer_get_expires(&hw->hrtimer), 0);
	if (events <= 0 || counter->stop.pending)
		return 0;
	overshoot = max_t(s64, left > 0 ? hw->last_period - left : -left,
			  events - counter->under_way.length);
	return mul_u64_u64_div_u64(now - counter->hit.time, clamp(overshoot, 0LL, events), events);
}

/*
 * Nothing counts while perf has an event stopped. A clock's loss is known. Other events are
 * taken to have kept their rate, for at most the tick that a busy CPU needs to restart them.
 */
static void book_swallowed(struct pmu_counter *counter, u64 events, u64 ns)
{
	u64 interval = in_event_units(counter, counter->tally->period.events);
	struct perf_stop *stop = &counter->stop;

	if (counter->class == CLOCK) {
		stop->swallowed += ns - min(ns, events);
	} else {
		ns -= min(ns, mul_u64_u64_div_u64(events, stop->ns, stop->events));
		stop->swallowed += mul_u64_u64_div_u64(min_t(u64, ns, TICK_NSEC), stop->events, stop->ns);
	}
	counter->tally->skips.throttled += stop->swallowed / interval;
	counter->tally->skipped |= stop->swallowed >= interval;
	stop->swallowed %= interval;
}

/*
 * perf's throttling leaves samples only in the first part of each tick. So once it has shown
 * its limit, the HAL spreads fewer interrupts evenly.
 */
static noinline void follow_perf_throttling(struct pmu_counter *counter, u64 count, u64 now)
{
	u64 events = max_t(s64, count - counter->last_count, 1);
	u64 ns = max_t(s64, now - counter->hit.time, 1);
	struct ev5_tally *tally = counter->tally;
	struct perf_stop *stop = &counter->stop;
	bool was_stopped = stop->pending;

	if (was_stopped)
		book_swallowed(counter, events, ns);
	stop->pending = counter->event->hw.interrupts == PERF_THROTTLED;
	if (!stop->pending)
		return;
	if (!was_stopped) {
		stop->events = events;
		stop->ns = ns;
	}
	ev5_throttle_limit(&tally->throttle, was_stopped ? 1 : counter->in_tick);
	tally->skips.perf_throttles++;
	tally->skipped = true;
}

static __always_inline void locate(struct ev5_hit *hit, struct pt_regs *regs, u64 now)
{
	hit->time = now;
	hit->regs = regs;
	hit->pc = instruction_pointer(regs);
	hit->mode = user_mode(regs) ? EV5PROF_MODE_USER : EV5PROF_MODE_KERNEL;
}

/*
 * Brings the event's count up to date, and returns whether perf has begun the next period.
 * A clock's timer is armed after the handler. So is PEBS in newer kernels, whose count is stale.
 */
static __always_inline bool is_reloaded(const struct pmu_counter *counter, struct perf_event *event)
{
	if (likely(!event->attr.precise_ip))
		return counter->class == HARDWARE;
	event->pmu->read(event);
	return local64_read(&event->hw.period_left) > 0;
}

/* Runs in NMI for hardware events on x86, and else with interrupts off. */
static void pmu_interrupt(struct perf_event *event, struct perf_sample_data *data,
			  struct pt_regs *regs)
{
	struct pmu_counter *counter = event->overflow_handler_context;
	bool reloaded = is_reloaded(counter, event);
	u64 now = ktime_get_mono_fast_ns(), count = local64_read(&event->count);
	struct ev5_tally *tally = counter->tally;
	struct ev5_hit *hit = &counter->hit;

	if (unlikely(ev5_throttle_measures(&tally->throttle)))
		hit->late_ns = lateness_ns(counter, count, now);
	if (unlikely(event->hw.interrupts == PERF_THROTTLED || counter->stop.pending))
		follow_perf_throttling(counter, count, now);
	/* Only the tick clears perf's count, and an idle CPU has none: perf would stop the event. */
	else if (is_idle_task(current))
		event->hw.interrupts = 0;
	counter->in_tick = event->hw.interrupts;
	WRITE_ONCE(counter->last_count, count);
	locate(hit, regs, now);
	if (unlikely(event->attr.precise_ip))
		ev5_arch_untangle_precise(hit);
	ev5_overflow(tally, ev5_tally_span(tally) + counter->under_way.extra,
		     late_overflows(counter, count), hit);
	counter->under_way = counter->queued;
	counter->queued = next_period(counter);
	if (!reloaded)
		counter->under_way = counter->queued;
	/* perf_event_period() sleeps, so the handler writes the field that it would. */
	event->hw.sample_period = counter->queued.length;
}

/*
 * Runs at every page fault, context switch or the like, perhaps with interrupts on. At a period
 * of 1 perf neither throttles such an event nor delays a new period.
 */
static void pmu_occurrence(struct perf_event *event, struct perf_sample_data *data,
			   struct pt_regs *regs)
{
	struct pmu_counter *counter = event->overflow_handler_context;
	struct ev5_tally *tally = counter->tally;
	unsigned long flags;

	local_irq_save(flags);
	if (!--counter->under_way.length) {
		locate(&counter->hit, regs, ktime_get_mono_fast_ns());
		ev5_overflow(tally, ev5_tally_span(tally) + counter->under_way.extra, 0, &counter->hit);
		counter->under_way = next_period(counter);
	}
	local_irq_restore(flags);
}

static enum event_class class_of(const struct ev5prof_event *counted)
{
	if (counted->type != PERF_TYPE_SOFTWARE)
		return HARDWARE;
	return ev5_event_is_occurrence(counted) ? OCCURRENCES : CLOCK;
}

static void prepare(struct pmu_counter *counter, struct ev5_tally *tally,
		    const struct ev5_offer *offer)
{
	*counter = (struct pmu_counter){
		.tally = tally,
		.class = class_of(&offer->counted),
		.scale = BIT_ULL(SCALE_SHIFT),
		.hit.time = ktime_get_mono_fast_ns(),
	};
	counter->hit.made_up = counter->class == OCCURRENCES;
	if (offer->keeps_time)
		counter->scale = mul_u64_u64_div_u64(ev5_pmu_units_per_ms(&offer->counted) *
						     ev5_machine.cycle_ps,
						     BIT_ULL(SCALE_SHIFT), PS_PER_MS);
	counter->stride_length = in_event_units(counter, ev5_tally_stride(tally) << tally->period.event_shift);
	counter->under_way = next_period(counter);
	if (counter->class == HARDWARE)
		counter->under_way.length = ALIGN(counter->under_way.length, FIRST_PERIOD_UNIT);
	counter->queued = counter->under_way;
}

static void pmu_stop(unsigned int cpu, unsigned int index)
{
	struct pmu_counter *counter = per_cpu_ptr(&pmu_counters[index], cpu);

	ev5_pmu_release(counter->event);
	/* The release's IPI can land in a software event just before it calls the handler. */
	if (counter->class == OCCURRENCES)
		synchronize_rcu_expedited();
	counter->event = NULL;
}

/*
 * A pinned event that finds no hardware is created all the same, and put in error. One that
 * its driver filters out is merely never scheduled.
 */
static enum ev5prof_cpu_state pmu_state(unsigned int cpu, unsigned int index)
{
	struct pmu_counter *counter = per_cpu_ptr(&pmu_counters[index], cpu);
	u64 first_period = READ_ONCE(counter->under_way.length), count, enabled, running;

	if (READ_ONCE(counter->event->state) == PERF_EVENT_STATE_ERROR)
		return EV5PROF_CPU_STARVED;
	if (counter->class != HARDWARE || READ_ONCE(counter->last_count))
		return EV5PROF_CPU_RUNNING;
	count = perf_event_read_value(counter->event, &enabled, &running);
	if (!running && READ_ONCE(counter->event->state) != PERF_EVENT_STATE_ACTIVE)
		return EV5PROF_CPU_STARVED;
	if (count >= 2 * first_period && !READ_ONCE(counter->last_count))
		return EV5PROF_CPU_SILENT;
	return EV5PROF_CPU_RUNNING;
}

static int pmu_start(unsigned int cpu, unsigned int index, const struct ev5_offer *offer)
{
	struct pmu_counter *counter = per_cpu_ptr(&pmu_counters[index], cpu);
	struct perf_event *event;

	prepare(counter, per_cpu_ptr(&ev5_tallies[index], cpu), offer);
	if (counter->class == OCCURRENCES)
		event = ev5_pmu_create(offer, cpu, 1, pmu_occurrence, counter);
	else
		event = ev5_pmu_create(offer, cpu, counter->under_way.length, pmu_interrupt, counter);
	if (IS_ERR(event)) {
		if (PTR_ERR(event) == -ENOMEM)
			return -ENOMEM;
		return cpu_active(cpu) ? EV5PROF_CPU_REFUSED : EV5PROF_CPU_OFFLINE;
	}
	counter->event = event;
	perf_event_enable(event);
	if (pmu_state(cpu, index) != EV5PROF_CPU_STARVED)
		return EV5PROF_CPU_RUNNING;
	pmu_stop(cpu, index);
	return EV5PROF_CPU_STARVED;
}

/*
 * perf_event_disable() sleeps, so this does what perf's own throttling does. One that perf has throttled
 * is left to perf, and so is task-clock, which goes by its context's time. Occurrences cost no interrupt.
 */
static bool can_be_held(const struct pmu_counter *counter)
{
	const struct perf_event *event = counter->event;

	return (counter->class == HARDWARE || (counter->class == CLOCK && event->attr.config == PERF_COUNT_SW_CPU_CLOCK)) &&
	       event->state == PERF_EVENT_STATE_ACTIVE && event->hw.interrupts != PERF_THROTTLED && !counter->stop.pending;
}

static void hold_still(struct pmu_counter *counter, struct perf_event *event)
{
	s64 left;

	event->pmu->stop(event, PERF_EF_UPDATE);
	if (counter->class != CLOCK)
		return;
	/* A clock counts a little longer than its timer runs, which would add up to lateness. */
	left = local64_read(&event->hw.period_left);
	counter->accounted = local64_read(&event->count) + max(left, 0LL) - counter->under_way.length;
	/* perf would put an overdue sample off by 10 us, and so into other code. */
	local64_set(&event->hw.period_left, max(left, 1LL));
}

/* perf starts a held event again whenever it schedules it anew, so the driver's word counts. */
static void switch_event(struct pmu_counter *counter, bool held)
{
	struct perf_event *event = counter->event;
	bool was_held = counter->is_held;
	bool is_stopped = counter->class == HARDWARE ? event->hw.state & PERF_HES_STOPPED : was_held;

	counter->is_held = false;
	if (!can_be_held(counter))
		return;
	counter->is_held = held && !is_stopped;
	if (counter->is_held)
		hold_still(counter, event);
	else if (was_held && is_stopped)
		event->pmu->start(event, PERF_EF_RELOAD);
	/* Only the tick clears perf's count, and a CPU that is mostly idle may have none. */
	if (!held && is_idle_task(current))
		event->hw.interrupts = 0;
}

/* While the PMU is disabled, no NMI of the event's can come between the test and the switch. */
static void pmu_hold(unsigned int held, unsigned int changed)
{
	for (; changed; changed &= changed - 1) {
		struct pmu_counter *counter = this_cpu_ptr(&pmu_counters[__ffs(changed)]);
		struct pmu *pmu = counter->event->pmu;

		pmu->pmu_disable(pmu);
		switch_event(counter, held & changed & -changed);
		pmu->pmu_enable(pmu);
	}
}

const struct ev5_backend ev5_pmu_backend = {
	.id = EV5PROF_BACKEND_PMU,
	.offer = ev5_pmu_offer,
	.try_out = ev5_pmu_try_out,
	.start = pmu_start,
	.stop = pmu_stop,
	.state = pmu_state,
	.hold = pmu_hold,
};
