/* SPDX-License-Identifier: GPL-2.0-only */
/* What all deliveries of samples share. Interrupts are off. */
#ifndef EV5_DELIVER_H
#define EV5_DELIVER_H

#include "dev/client.h"

/* The sooner the reader sees copies of stacks, the sooner it uploads the rules for them. */
#define EV5_COPIES_PER_WAKE	32

/*
 * Odd while this CPU delivers a sample. That keeps a nested sample out of the
 * sinks, and lets other CPUs read the accounts consistently.
 */
DECLARE_PER_CPU(unsigned int, ev5_delivery_sequence);

static __always_inline void ev5_begin_delivery(void)
{
	this_cpu_inc(ev5_delivery_sequence);
	smp_wmb(); /* pairs with the second barrier in ev5_client_read_counts() */
}

static __always_inline void ev5_end_delivery(void)
{
	smp_wmb(); /* pairs with the first */
	this_cpu_inc(ev5_delivery_sequence);
}

static inline void ev5_lose(struct ev5_ledger *ledger, u64 *cause, u64 samples)
{
	*cause += samples;
	ledger->untold = true;
	ledger->tell_from = 0;
}

/* A reader may have caught up since @before. The timer covers that, but a lazy one has none. */
static __always_inline void ev5_wake_at_watermark(struct ev5_client *client, u64 before, u64 after)
{
	if (likely(after < client->watermark))
		return;
	if (before < client->watermark ||
	    (client->format.flags & EV5PROF_CONFIG_LAZY && wq_has_sleeper(&client->wait)))
		irq_work_queue(&client->wake_work);
}

static inline void ev5_count_copy(struct ev5_client *client, struct ev5_client_cpu *here)
{
	if (++here->copies % EV5_COPIES_PER_WAKE)
		return;
	WRITE_ONCE(here->urgent_head, here->ring.head);
	irq_work_queue(&client->wake_work);
}

void ev5_tell_counts(struct ev5_ring *ring, struct ev5_ledger *ledger, u32 source, u64 time);

#endif
