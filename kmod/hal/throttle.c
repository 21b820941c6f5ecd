// SPDX-License-Identifier: GPL-2.0-only
#include <linux/jiffies.h>
#include <linux/ktime.h>
#include <linux/sched.h>

#include "hal/overflow.h"
#include "model/interval.h"

/* Measuring costs a clock read, so only the last interrupt of a window pays it. */
#define WINDOW			16
/* Shorter while throttled, so that the end of a burst is noticed soon. */
#define THROTTLED_WINDOW	4
/* Lateness beyond this is someone else's doing, such as a hypervisor's. */
#define MAX_ENTRY_NS		(100 * NSEC_PER_USEC)
/* Lets an estimate grow from zero. */
#define GROWTH_NS		250

void ev5_throttle_init(struct ev5_throttle *throttle)
{
	*throttle = (struct ev5_throttle){
		.countdown = WINDOW,
		.window = WINDOW,
		.window_start = ktime_get_mono_fast_ns(),
		.stretch = 1,
	};
}

/* Aims at three quarters of the limit, since jitter crowds some ticks. */
void ev5_throttle_limit(struct ev5_throttle *throttle, u64 interrupts_per_tick)
{
	throttle->least_gap_ns = TICK_NSEC * 4 / (3 * max(interrupts_per_tick, 1ULL));
}

/*
 * Lateness is the cost of entry plus delays that are not ours, so the estimate
 * follows its low values. Waking an idle CPU is slow but takes nobody's time.
 */
static void estimate_entry(struct ev5_throttle *throttle, u64 late_ns)
{
	if (is_idle_task(current) && !need_resched())
		late_ns = 0;
	throttle->entry_ns = min3(late_ns, throttle->entry_ns * 3 / 2 + GROWTH_NS,
				  (u64)MAX_ENTRY_NS);
}

/* A moving average in which one stall of a virtual CPU counts for little. */
static void estimate_handler(struct ev5_throttle *throttle, u64 ns)
{
	ns = min(ns, 4 * (throttle->handler_ns + GROWTH_NS));
	throttle->handler_ns = (3 * throttle->handler_ns + ns) / 4;
}

static unsigned int counters_running_here(void)
{
	unsigned int counter, running = 0;

	for (counter = 0; counter < EV5PROF_COUNTERS; counter++)
		running += !!READ_ONCE(this_cpu_ptr(&ev5_tallies[counter])->period.reload);
	return running;
}

/* The least time in which a window's interrupts stay within this counter's share. */
static u64 least_window_ns(const struct ev5_throttle *throttle)
{
	/* Leaving an interrupt cannot be timed, and takes about as long as entering. */
	u64 cost = throttle->handler_ns + 2 * throttle->entry_ns;

	return throttle->window * max(cost * counters_running_here() * 100 / EV5_MAX_CPU_PERCENT,
				      throttle->least_gap_ns);
}

void ev5_throttle_adjust(struct ev5_tally *tally, const struct ev5_hit *hit)
{
	struct ev5_throttle *throttle = &tally->throttle;
	u64 now = max(ktime_get_mono_fast_ns(), hit->time);
	u64 elapsed = max_t(s64, now - throttle->window_start, 1);
	u64 least;

	estimate_entry(throttle, hit->late_ns);
	estimate_handler(throttle, now - hit->time);
	least = least_window_ns(throttle);
	if (throttle->stretch > 1 || least > elapsed) {
		u64 stride = ev5_tally_stride(tally);
		u64 longest = EV5_MAX_EVENTS / (stride << tally->period.event_shift);

		throttle->stretch = clamp(DIV_ROUND_UP(throttle->stretch * least, elapsed),
					  1ULL, longest);
		tally->extra = (throttle->stretch - 1) * stride;
	}
	throttle->window = throttle->stretch > 1 ? THROTTLED_WINDOW : WINDOW;
	throttle->countdown = throttle->window;
	throttle->window_start = now;
}
