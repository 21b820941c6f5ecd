// SPDX-License-Identifier: GPL-2.0-only
/* The least that timed sampling can cost: an hrtimer on this CPU that only counts. */
#include <linux/module.h>

#include "compat.h"

static unsigned long period_ns;
module_param(period_ns, ulong, 0444);
static unsigned long count;
module_param(count, ulong, 0444);

static struct hrtimer timer;

static enum hrtimer_restart tick(struct hrtimer *expired)
{
	count++;
	hrtimer_forward_now(expired, period_ns);
	return HRTIMER_RESTART;
}

static int __init floor_init(void)
{
	if (period_ns < 10 * NSEC_PER_USEC)
		return -EINVAL;
	hrtimer_setup(&timer, tick, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	hrtimer_start(&timer, period_ns, HRTIMER_MODE_REL_PINNED_HARD);
	return 0;
}

static void __exit floor_exit(void)
{
	hrtimer_cancel(&timer);
}

module_init(floor_init);
module_exit(floor_exit);
MODULE_DESCRIPTION("A bare timer, as the floor of ev5prof's benchmark");
MODULE_LICENSE("GPL");
