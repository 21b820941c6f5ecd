// SPDX-License-Identifier: GPL-2.0-only
/* Hands a sample to each client that listens, and accounts for it. Safe in NMI. */
#include "dev/deliver.h"
#include "dev/wall.h"

/* Throttling skips intervals at every sample, so skips are reported this seldom. */
#define TELL_SKIPS_NS	(100 * NSEC_PER_MSEC)

DEFINE_PER_CPU(unsigned int, ev5_delivery_sequence);

static void book_skips(struct ev5_ledger *ledger, const struct ev5_skips *skips)
{
	ledger->counts.missed += skips->missed;
	ledger->counts.throttled += skips->throttled;
	ledger->counts.perf_throttles += skips->perf_throttles;
	ledger->untold = true;
}

void ev5_tell_counts(struct ev5_ring *ring, struct ev5_ledger *ledger, u32 source, u64 time)
{
	struct ev5prof_counts_record record = {
		.header = { sizeof(record), EV5PROF_RECORD_COUNTS, smp_processor_id(), time },
		.source = source,
		.counts = ledger->counts,
	};

	if (time < ledger->tell_from || !ev5_ring_append(ring, &record.header))
		return;
	ledger->untold = false;
	ledger->tell_from = time + TELL_SKIPS_NS;
}

static noinline void keep_copy(struct ev5_client *client, struct ev5_client_cpu *here, const struct ev5_tally *tally,
			       const struct ev5_hit *hit)
{
	ev5_ring_commit(&here->ring, ev5_sample_write(ev5_ring_next(&here->ring), &client->format, tally, hit));
	ev5_count_copy(client, here);
}

static __always_inline void keep_in_ring(struct ev5_client *client, struct ev5_client_cpu *here,
					 struct ev5_ledger *ledger, const struct ev5_tally *tally,
					 const struct ev5_hit *hit)
{
	struct ev5_ring *ring = &here->ring;
	u64 used = ev5_ring_used(ring), head = ring->head;
	u32 size;

	if (unlikely(used + client->room_needed > ring->size)) {
		ev5_ring_count_loss(ring, 1);
		return ev5_lose(ledger, &ledger->counts.lost_full, 1);
	}
	ledger->counts.kept++;
	if (unlikely(ledger->untold))
		ev5_tell_counts(ring, ledger, tally->source, hit->time);
	size = ev5_sample_write(ev5_ring_next(ring), &client->first_format, tally, hit);
	if (likely(size))
		ev5_ring_commit(ring, size);
	else
		keep_copy(client, here, tally, hit);
	ev5_wake_at_watermark(client, used, used + ring->head - head);
}

/* False for a sample that has to go to the ring, with a copy of its stack. */
static __always_inline bool keep_in_table(struct ev5_client *client, struct ev5_client_cpu *here,
					  struct ev5_ledger *ledger, const struct ev5_tally *tally,
					  const struct ev5_hit *hit)
{
	/* Pairs with the release in ev5_client_drain(). */
	struct ev5_log *log = &here->table.logs[smp_load_acquire(&client->table_side)];
	u64 head = here->ring.head, used;

	if (unlikely(!log->ring.size || !ev5_sample_write(ev5_log_next(log), &client->first_format, tally, hit)))
		return false;
	if (likely(ev5_log_count(log, &here->ring, client->longest_sample)))
		ledger->counts.kept++;
	else
		ev5_lose(ledger, &ledger->counts.lost_full, 1);
	if (unlikely(ledger->untold))
		ev5_tell_counts(&here->ring, ledger, tally->source, hit->time);
	if (likely(here->ring.head == head))
		return true;
	used = ev5_ring_used(&here->ring);
	ev5_wake_at_watermark(client, used - min(used, here->ring.head - head), used);
	return true;
}

/* Returns whether the sample is dealt with. */
static noinline bool try_ranges(struct ev5_client *client, struct ev5_ledger *ledger, u32 source,
				const struct ev5_hit *hit)
{
	const struct ev5_range_set *set = rcu_dereference_sched(client->ranges.set);
	bool ranges_only = client->format.flags & EV5PROF_CONFIG_RANGES_ONLY;

	if (set && ev5_ranges_count(set, source, hit)) {
		ledger->counts.kept++;
		ledger->counts.in_ranges++;
		return true;
	}
	ledger->counts.out_of_ranges += ranges_only || (set && set->count);
	ledger->counts.outside += ranges_only;
	return ranges_only;
}

/* Books the sample as taken, and returns its ledger if the client wants it. */
static __always_inline struct ev5_ledger *admit(struct ev5_client *client,
						struct ev5_client_cpu *here,
						const struct ev5_tally *tally,
						const struct ev5_hit *hit)
{
	struct ev5_ledger *ledger = &here->ledgers[tally->source];

	if (unlikely(!ev5_is_privileged(&client->rights)) &&
	    !ev5_rights_cover_sample(&client->rights, hit))
		return NULL;
	ledger->counts.taken++;
	if (unlikely(tally->skipped))
		book_skips(ledger, &tally->skips);
	if (likely(!(READ_ONCE(client->excluded_modes) & BIT(hit->mode)) &&
		   ev5_target_matches(&client->target, hit->regs ? current : NULL)))
		return ledger;
	ledger->counts.outside++;
	return NULL;
}

static __always_inline void deliver_to(struct ev5_client *client, const struct ev5_tally *tally,
				       const struct ev5_hit *hit)
{
	struct ev5_client_cpu *here = this_cpu_ptr(client->cpus);
	struct ev5_ledger *ledger;

	if (unlikely(client->wall) && ev5_spell_take_running(client, tally, hit))
		return;
	ledger = admit(client, here, tally, hit);
	if (!ledger)
		return;
	if (unlikely(READ_ONCE(client->has_ranges)) && try_ranges(client, ledger, tally->source, hit))
		return;
	if (!(client->format.flags & EV5PROF_CONFIG_TABLE) || !keep_in_table(client, here, ledger, tally, hit))
		keep_in_ring(client, here, ledger, tally, hit);
}

/* The interrupted delivery is of another source, or of a wait, which is booked in single instructions. */
static noinline void lose_nested(const struct ev5_tally *tally, const struct ev5_hit *hit,
				 u64 listeners)
{
	for (; listeners; listeners &= listeners - 1) {
		struct ev5_client *client = ev5_clients[__ffs64(listeners)];
		struct ev5_ledger *ledger = admit(client, this_cpu_ptr(client->cpus), tally, hit);

		if (ledger)
			ev5_lose(ledger, &ledger->counts.lost_nested, 1);
	}
}

static noinline void deliver_to_all(const struct ev5_tally *tally, const struct ev5_hit *hit,
				    u64 listeners)
{
	ev5_begin_delivery();
	for (; listeners; listeners &= listeners - 1)
		deliver_to(ev5_clients[__ffs64(listeners)], tally, hit);
	ev5_end_delivery();
}

/* The commonest case, which needs no call: a bare user-mode sample, and nothing to tell or wake. */
static __always_inline bool deliver_plainly(struct ev5_client *client, const struct ev5_tally *tally,
					    const struct ev5_hit *hit)
{
	struct ev5_client_cpu *here = this_cpu_ptr(client->cpus);
	struct ev5_ledger *ledger = &here->ledgers[tally->source];

	if (!READ_ONCE(client->takes_plain) || READ_ONCE(client->has_ranges) ||
	    hit->mode != EV5PROF_MODE_USER || !hit->regs || tally->skipped || ledger->untold ||
	    !ev5_target_plainly_matches(&client->target))
		return false;
	ev5_begin_delivery();
	if (unlikely(!here->ring.size ||
		     ev5_ring_used(&here->ring) + sizeof(struct ev5prof_sample) >= client->watermark)) {
		ev5_end_delivery();
		return false;
	}
	ledger->counts.taken++;
	ledger->counts.kept++;
	ev5_sample_begin(ev5_ring_next(&here->ring), tally, hit, current->tgid, current->pid);
	ev5_ring_commit(&here->ring, sizeof(struct ev5prof_sample));
	ev5_end_delivery();
	return true;
}

/* Interrupts are off, which makes this an RCU read side for the clients. */
void ev5_clients_deliver(const struct ev5_tally *tally, const struct ev5_hit *hit)
{
	/* Pairs with the release in sync_cpu(). */
	u64 listeners = smp_load_acquire(&tally->listeners);

	if (unlikely(this_cpu_read(ev5_delivery_sequence) & 1))
		lose_nested(tally, hit, listeners);
	else if (!is_power_of_2(listeners) ||
		 !deliver_plainly(ev5_clients[__ffs64(listeners)], tally, hit))
		deliver_to_all(tally, hit, listeners);
}

void ev5_client_read_counts(struct ev5_client *client, u32 source, unsigned int cpu,
			    struct ev5prof_counts *counts)
{
	unsigned int *sequence = per_cpu_ptr(&ev5_delivery_sequence, cpu);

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
