// SPDX-License-Identifier: GPL-2.0-only
/* feed=manual: events come from the caller, so every run gives the same samples. */
#include <linux/ktime.h>
#include <linux/sched/signal.h>

#include "backend/emu_cpu.h"
#include "hal/hal.h"

/* Bounds the time with interrupts off. */
#define STEPS_PER_CALL	128

struct progress {
	struct ev5prof_emu_feed *feed;
	const struct ev5prof_emu_batch *batches;
	u64 interrupts;
};

/* Requests of counters that the HAL has not started stay latched. */
static unsigned int serve_requests(struct emu_cpu *emu, const struct ev5prof_emu_batch *batch, u32 flags)
{
	struct ev5_hit hit = { .pc = batch->pc, .mode = batch->mode, .modelled = flags & EV5PROF_FEED_MODELLED };
	struct pmctr pending = emu->chip;
	unsigned int served = 0;
	int counter;

	while ((counter = pmctr_next_request(&pending)) >= 0) {
		pmctr_clear(&pending, PMCTR_REQUEST(counter));
		if (emu->lines[counter].enabled) {
			hit.time = ktime_get_ns();
			emu_serve(emu, counter, &hit);
			served++;
		}
	}
	return served;
}

/* Feeds up to @events, but unless @masked no further than the next interrupt. */
static u64 feed_some(struct emu_cpu *emu, const struct ev5prof_emu_batch *batch, u64 events,
		     bool masked)
{
	unsigned long counting = 0;
	unsigned int counter;

	for (counter = 0; counter < EV5PROF_COUNTERS; counter++) {
		if (!pmctr_counts(&emu->chip, counter, batch->event, batch->mode))
			continue;
		counting |= BIT(counter);
		if (emu->lines[counter].enabled && !masked)
			events = min(events, emu_headroom(emu, counter));
	}
	for_each_set_bit(counter, &counting, EV5PROF_COUNTERS)
		emu_advance(emu, counter, events);
	return events;
}

static bool finished(const struct progress *progress)
{
	const struct ev5prof_emu_feed *feed = progress->feed;

	return feed->next == feed->length ||
	       (feed->max_interrupts && progress->interrupts >= feed->max_interrupts);
}

static int feed_steps(struct emu_cpu *emu, void *arg)
{
	struct progress *progress = arg;
	struct ev5prof_emu_feed *feed = progress->feed;
	bool masked = feed->flags & EV5PROF_FEED_MASKED;
	unsigned int step;

	if (!emu->online)
		return -ENXIO;
	for (step = 0; step < STEPS_PER_CALL && !finished(progress); step++) {
		const struct ev5prof_emu_batch *batch = &progress->batches[feed->next];

		/* First what a masked feed has left latched. */
		if (!masked)
			progress->interrupts += serve_requests(emu, batch, feed->flags);
		feed->fed += feed_some(emu, batch, batch->count - feed->fed, masked);
		if (!masked)
			progress->interrupts += serve_requests(emu, batch, feed->flags);
		if (feed->fed == batch->count) {
			feed->next++;
			feed->fed = 0;
		}
	}
	return 0;
}

static bool feed_is_valid(const struct ev5prof_emu_feed *feed,
			  const struct ev5prof_emu_batch *batches)
{
	unsigned int i;

	if (feed->next > feed->length ||
	    feed->fed > (feed->next < feed->length ? batches[feed->next].count : 0))
		return false;
	for (i = 0; i < feed->length; i++)
		if (batches[i].event == EV5PROF_EV_NOTHING ||
		    batches[i].event >= EV5PROF_EV5_EVENTS || batches[i].mode >= EV5PROF_MODES)
			return false;
	return true;
}

int ev5_emu_feed(struct ev5prof_emu_feed *feed, const struct ev5prof_emu_batch *batches)
{
	struct progress progress = { feed, batches };
	int err;

	if (!ev5_machine.manual_feed)
		return -EOPNOTSUPP;
	if (!feed_is_valid(feed, batches))
		return -EINVAL;
	do {
		err = ev5_emu_call(feed->cpu, feed_steps, &progress);
		cond_resched();
	} while (!err && !finished(&progress) && !signal_pending(current));
	return err;
}
