// SPDX-License-Identifier: GPL-2.0-only
/* Hands a sample to each client that listens, and accounts for it. Safe in NMI. */
#include "dev/client.h"

/* Throttling skips intervals at every sample, so skips are reported this seldom. */
#define TELL_SKIPS_NS	(100 * NSEC_PER_MSEC)

/*
 * Odd while this CPU delivers a sample. That keeps a nested sample out of the
 * rings, and lets other CPUs read the accounts consistently.
 */
static DEFINE_PER_CPU(unsigned int, delivery_sequence);

static void lose(struct ev5_ledger *ledger, u64 *cause)
{
	(*cause)++;
	ledger->untold = true;
	ledger->tell_from = 0;
}

static void book_skips(struct ev5_ledger *ledger, const struct ev5_skips *skips)
{
	ledger->counts.missed += skips->missed;
	ledger->counts.throttled += skips->throttled;
	ledger->counts.perf_throttles += skips->perf_throttles;
	ledger->untold = true;
}

static u32 write_counts(struct ev5prof_counts_record *record, struct ev5_ledger *ledger,
			u32 source, u64 time)
{
	*record = (struct ev5prof_counts_record){
		.header = { sizeof(*record), EV5PROF_RECORD_COUNTS, smp_processor_id(), time },
		.source = source,
		.counts = ledger->counts,
	};
	ledger->untold = false;
	ledger->tell_from = time + TELL_SKIPS_NS;
	return sizeof(*record);
}

static void keep(struct ev5_client *client, struct ev5_ring *ring, struct ev5_ledger *ledger,
		 const struct ev5_tally *tally, const struct ev5_hit *hit)
{
	u64 used = ev5_ring_used(ring);
	u32 size = 0;
	void *next;

	if (unlikely(used + client->room_needed > ring->size))
		return lose(ledger, &ledger->counts.lost_full);
	ledger->counts.kept++;
	next = ev5_ring_next(ring);
	if (unlikely(ledger->untold) && hit->time >= ledger->tell_from)
		size = write_counts(next, ledger, tally->source, hit->time);
	size += ev5_sample_write(next + size, &client->format, tally, hit);
	ev5_ring_commit(ring, size);
	/* A reader sleeps only on empty rings, so the crossing is enough. */
	if (unlikely(used + size >= client->watermark) && used < client->watermark)
		irq_work_queue(&client->wake_work);
}

static void deliver_to(struct ev5_client *client, const struct ev5_tally *tally,
		       const struct ev5_hit *hit, bool nested)
{
	struct ev5_client_cpu *here = this_cpu_ptr(client->cpus);
	struct ev5_ledger *ledger = &here->ledgers[tally->source];
	const struct ev5_skips *skips = &tally->skips;

	ledger->counts.taken++;
	if (unlikely(skips->missed | skips->throttled | skips->perf_throttles))
		book_skips(ledger, skips);
	if (client->excluded_modes & BIT(hit->mode) ||
	    !ev5_target_matches(&client->target, hit->regs))
		ledger->counts.outside++;
	else if (unlikely(nested))
		lose(ledger, &ledger->counts.lost_nested);
	else
		keep(client, &here->ring, ledger, tally, hit);
}

/* Interrupts are off, which makes this an RCU read side for the clients. */
void ev5_clients_deliver(const struct ev5_tally *tally, const struct ev5_hit *hit)
{
	/* Pairs with the release in sync_cpu(). */
	u64 listeners = smp_load_acquire(&tally->listeners);
	bool nested = this_cpu_read(delivery_sequence) & 1;

	if (likely(!nested))
		this_cpu_inc(delivery_sequence);
	smp_wmb(); /* pairs with the second barrier in ev5_client_read_counts() */
	for (; listeners; listeners &= listeners - 1)
		deliver_to(ev5_clients[__ffs64(listeners)], tally, hit, nested);
	smp_wmb(); /* pairs with the first */
	if (likely(!nested))
		this_cpu_inc(delivery_sequence);
}

void ev5_client_read_counts(struct ev5_client *client, u32 source, unsigned int cpu,
			    struct ev5prof_counts *counts)
{
	unsigned int *sequence = per_cpu_ptr(&delivery_sequence, cpu);

	for (;;) {
		unsigned int before = READ_ONCE(*sequence);

		smp_rmb(); /* see ev5_clients_deliver() */
		*counts = per_cpu_ptr(client->cpus, cpu)->ledgers[source].counts;
		smp_rmb(); /* likewise */
		if (!(before & 1) && READ_ONCE(*sequence) == before)
			return;
		cond_resched();
	}
}
