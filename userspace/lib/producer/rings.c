// SPDX-License-Identifier: LGPL-2.1-or-later
/* The running part of a client: notices, changes, samples and accounts are given. */
#include "producer/client.h"

/* Room goes back to the module in steps, since unwinding a whole ring takes long. */
#define RELEASE_BYTES	(128U << 10)
#define POLL_NS		(25 * NS_PER_MS)
#define WAITS_GAP_NS	NS_PER_S
/* Only the end of a wait tells who ended it, but a recorder that is killed loses what it has not asked for. */
#define WAIT_AGE_NS	(10 * NS_PER_S)

static void hear_source(struct ev5_client *client, const struct ev5prof_source_record *record)
{
	struct ev5_words name = ev5_source_name(record->source, &record->event);
	struct ev5_producer *producer = &client->producer;
	size_t index = producer->index_of[record->source];

	if (record->change == EV5PROF_CHANGE_REVOKED) {
		producer->running &= ~(1U << index);
		ev5_producer_note(producer, "%s was %s after %s", name.text,
				  ev5_client_is_privileged(client) ? "stopped by force" : "taken by a privileged client",
				  ev5_duration_words(record->header.time -
						     ev5_min(producer->start_ns, record->header.time)).text);
	} else if (record->change == EV5PROF_CHANGE_INTERVAL && record->interval.events != producer->events[index]) {
		producer->events[index] = record->interval.events;
		ev5_producer_note(producer, "the interval of %s was set to %s during the recording; each sample weighs the one in force",
				  name.text,
				  ev5_interval_words(record->interval.interval, record->flags & EV5PROF_SOURCE_TIME_UNIT).text);
	}
}

/* The start of the data is mapped again after its end, so no record wraps. */
static void give_ring(struct ev5_consumer *consumer, struct ev5_ring *ring, u64 until)
{
	const struct ev5prof_record *record;

	while ((record = ev5_ring_peek(ring)) && record->time < until) {
		const char *first = (const char *)record;
		u64 bytes = ev5_min(ring->head - ring->tail, ring->data + ring->size - first);
		struct ev5_batch batch = { first, first + ev5_min(bytes, RELEASE_BYTES), until };

		consumer->records(consumer, &batch);
		ring->tail += (const char *)batch.next - first;
		ev5_ring_release(ring);
	}
}

/* Returns whether a CPU may have come back. */
static bool give_notices(struct ev5_client *client)
{
	const struct ev5prof_record *record;
	bool cpus_changed = false;

	ev5_ring_refresh(&client->rings.notices);
	for (struct ev5_ring ahead = client->rings.notices; (record = ev5_ring_peek(&ahead)); ahead.tail += record->size) {
		if (record->type == EV5PROF_RECORD_SOURCE)
			hear_source(client, (const void *)record);
		cpus_changed |= record->type == EV5PROF_RECORD_CPU;
	}
	give_ring(client->producer.consumer, &client->rings.notices, UINT64_MAX);
	return cpus_changed;
}

static u64 next_time(const struct ev5_ring *ring)
{
	const struct ev5prof_record *record = ev5_ring_peek(ring);

	return record ? record->time : UINT64_MAX;
}

/* When polling, the samples themselves tell of execs, at which a task often changes its CPU. */
static void give_in_order(struct ev5_client *client, u64 until)
{
	for (;;) {
		struct ev5_ring *earliest = client->rings.cpus.at;
		u64 turn_ends = until;

		ev5_each(ring, &client->rings.cpus)
			if (next_time(ring) < next_time(earliest))
				earliest = ring;
		if (next_time(earliest) >= until)
			return;
		ev5_each(ring, &client->rings.cpus)
			if (ring != earliest)
				turn_ends = ev5_min(turn_ends, next_time(ring));
		give_ring(client->producer.consumer, earliest, ev5_max(turn_ends, next_time(earliest) + 1));
	}
}

static void give_until(struct ev5_client *client, u64 until)
{
	if (client->producer.polls)
		return give_in_order(client, until);
	ev5_each(ring, &client->rings.cpus)
		give_ring(client->producer.consumer, ring, until);
}

/*
 * Code is told of before it can run. So if the changes are read after the samples'
 * extent is fixed, each sample can be read against the memory of its moment.
 */
static void give_samples(struct ev5_client *client, u64 horizon)
{
	struct ev5_consumer *consumer = client->producer.consumer;
	const struct ev5_change *change;

	ev5_sideband_read(&client->sideband);
	while ((change = ev5_backlog_next_change(&client->backlog, horizon))) {
		give_until(client, change->time);
		consumer->change(consumer, change);
	}
	give_until(client, horizon);
	consumer->caught_up(consumer, horizon);
}

/* What happened on a CPU between its return and this is known only from /proc. */
static void follow_returned_cpus(struct ev5_client *client)
{
	if (!ev5_sideband_revive(&client->sideband))
		return;
	if (ev5_client_has_table(client))
		ev5_entries_give(client, true);
	ev5_client_tell(client, EV5_CHANGE_FOUND, 0);
}

/* Returns whether some did not fit into the rings. */
static int ask_for_waits(struct ev5_client *client)
{
	struct ev5_producer *producer = &client->producer;
	struct ev5prof_waits waits = { .age = producer->running ? WAIT_AGE_NS : 0 };

	if (!(producer->config.flags & EV5PROF_CONFIG_WALL) || (producer->running && ev5_now() < client->waits_due_ns))
		return false;
	if (ev5_device_waits(&client->device, &waits))
		return -1;
	client->waits_due_ns = waits.more ? 0 : ev5_now() + WAITS_GAP_NS;
	if (waits.unsampled)
		ev5_producer_note(producer, "there were more than %llu threads, and the waits of the others are missing",
				  client->device.info.max_waiters);
	return !!waits.more;
}

static int give_round(struct ev5_client *client, bool all)
{
	struct ev5_producer *producer = &client->producer;
	bool cpus_changed = give_notices(client), filling = false;
	u64 now = ev5_now();

	ev5_calendar_note(&client->calendar, now, ev5_date());
	if (producer->polls)
		producer->consumer->begin_round(producer->consumer, now);
	ev5_each(ring, &client->rings.cpus) {
		ev5_ring_refresh(ring);
		filling |= ring->head - ring->tail > ring->size / 8;
	}
	if (ev5_client_has_table(client))
		ev5_entries_give(client, all);
	else
		give_samples(client, producer->running ? now : UINT64_MAX);
	if (cpus_changed)
		follow_returned_cpus(client);
	return filling ? EV5_MORE_SOON : EV5_CAUGHT_UP;
}

int ev5_client_give(struct ev5_producer *producer, bool all)
{
	struct ev5_client *client = ev5_client_of(producer);
	int more, supply;

	do {
		more = ask_for_waits(client);
		if (more < 0)
			return -1;
		supply = give_round(client, all);
	} while (more && !producer->running);
	return more ? EV5_MORE_SOON : supply;
}

static int give_account(struct ev5_client *client, size_t index, u32 cpu)
{
	const struct ev5_cpus *cpus = client->sampling.cpus;
	struct ev5_producer *producer = &client->producer;
	/* After a stop or in a pause, the state is that of other clients' holds. */
	bool has_state = producer->running && !producer->is_paused && (!cpus || ev5_cpus_has(cpus, cpu));
	struct ev5prof_account now;
	const struct ev5prof_counts *counts = &now.counts;

	if (ev5_device_account(&client->device, client->sampling.specs[index].source, cpu, &now))
		return -1;
	client->taken[index] += counts->taken;
	producer->consumer->account(producer->consumer, &(struct ev5_account){
		index + 1, cpu, has_state ? 1U << now.state : 0, counts->taken, counts->kept, counts->outside,
		counts->lost_full, counts->lost_nested, counts->missed, counts->throttled, counts->perf_throttles,
	});
	return 0;
}

int ev5_client_give_accounts(struct ev5_producer *producer)
{
	struct ev5_client *client = ev5_client_of(producer);

	/* No notices come in a pause, or for the CPUs that are not sampled. */
	if ((client->sampling.cpus || producer->is_paused) && producer->running)
		follow_returned_cpus(client);
	memset(client->taken, 0, sizeof(client->taken));
	ev5_each(ring, &client->rings.cpus)
		for (size_t index = 0; index < client->sampling.spec_count; index++)
			if (give_account(client, index, ring->cpu))
				return -1;
	return 0;
}

u64 ev5_client_watch(struct ev5_producer *producer, struct ev5_polled *polled)
{
	struct ev5_client *client = ev5_client_of(producer);

	ev5_each(cpu, &client->sideband.cpus)
		*ev5_push(polled) = (struct pollfd){ cpu->fd, POLLIN };
	polled->urgent = polled->count;
	*ev5_push(polled) = (struct pollfd){ client->device.fd, POLLIN };
	if (producer->polls && !producer->is_paused)
		return POLL_NS;
	if (!ev5_client_has_table(client))
		return UINT32_MAX;
	return client->table_due_ns - ev5_min(client->table_due_ns, ev5_now());
}
