// SPDX-License-Identifier: GPL-2.0-only
/* The least that sampling can cost: on each CPU, a timer or a cycle counter that only counts. */
#include <linux/module.h>
#include <linux/perf_event.h>

#include "compat.h"

static unsigned long period;
module_param(period, ulong, 0444);
static bool cycles;
module_param(cycles, bool, 0444);

static DEFINE_PER_CPU(unsigned long, count);
static DEFINE_PER_CPU(struct hrtimer, timers);
static DEFINE_PER_CPU(struct perf_event *, events);

static enum hrtimer_restart tick(struct hrtimer *expired)
{
	this_cpu_inc(count);
	hrtimer_forward_now(expired, period);
	return HRTIMER_RESTART;
}

static void overflow(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs)
{
	this_cpu_inc(count);
}

static void start_timer(void *unused)
{
	struct hrtimer *timer = this_cpu_ptr(&timers);

	hrtimer_setup(timer, tick, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	hrtimer_start(timer, period, HRTIMER_MODE_REL_PINNED_HARD);
}

static void floor_exit(void)
{
	unsigned int cpu;

	for_each_online_cpu(cpu) {
		if (!cycles)
			hrtimer_cancel(per_cpu_ptr(&timers, cpu));
		else if (per_cpu(events, cpu))
			perf_event_release_kernel(per_cpu(events, cpu));
	}
}

static int __init start_counters(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.sample_period = period,
		.pinned = 1,
	};
	unsigned int cpu;

	for_each_online_cpu(cpu) {
		struct perf_event *event = perf_event_create_kernel_counter(&attr, cpu, NULL, overflow, NULL);

		if (IS_ERR(event)) {
			floor_exit();
			return PTR_ERR(event);
		}
		per_cpu(events, cpu) = event;
	}
	return 0;
}

static int __init floor_init(void)
{
	if (period < 10 * NSEC_PER_USEC)
		return -EINVAL;
	if (cycles)
		return start_counters();
	on_each_cpu(start_timer, NULL, true);
	return 0;
}

module_init(floor_init);
module_exit(floor_exit);
MODULE_DESCRIPTION("Bare interrupts, as the floor of ev5prof's benchmark");
MODULE_LICENSE("GPL");
