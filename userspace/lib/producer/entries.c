// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Reads the module's table. An entry arrives long after its samples, so the changes
 * wait too. Both are then given in order of time, each entry at its last sample.
 */
#include "producer/client.h"

#define DRAIN_NS		(2 * NS_PER_S)
/* A zoom's ranges follow a change of mappings this soon. */
#define ZOOM_DRAIN_NS		(100 * NS_PER_MS)
#define DRAIN_BYTES		(32U << 10)
#define MAX_WAITING_BYTES	(1U << 20)
/* Copies of stacks end the wait sooner, as the module learns from them; ever less so if that does not help. */
#define FIRST_COPY_BYTES	(16U << 10)
#define MAX_WAITING_CHANGES	2048
#define RECENT_CHANGES		64

/* The consumer has not been given the changes that wait, so those of them that bear on @map come first. */
static bool replaces_code(const struct ev5_backlog *backlog, const struct ev5_change *map, bool to_consumer)
{
	size_t oldest = backlog->changes.count - ev5_min(backlog->changes.count, RECENT_CHANGES);

	for (size_t i = backlog->changes.count; i-- > oldest;) {
		const struct ev5_change *earlier = &backlog->changes.at[i];

		if (earlier->pid == map->pid && earlier->kind == EV5_CHANGE_EXEC)
			return false;
		if (earlier->pid == map->pid && earlier->kind == EV5_CHANGE_MAP &&
		    map->start < earlier->start + earlier->size && earlier->start < map->start + map->size)
			return strcmp(earlier->name, map->name) != 0;
	}
	return to_consumer;
}

/* New code in old places ends the entries early. */
void ev5_entries_preview(struct ev5_client *client, const struct ev5_change *change)
{
	bool replaces = client->producer.consumer->preview(client->producer.consumer, change);

	if (change->kind == EV5_CHANGE_GAP ||
	    (change->kind == EV5_CHANGE_MAP && replaces_code(&client->backlog, change, replaces)))
		client->table_due_ns = 0;
	if (client->producer.zoom.name)
		client->table_due_ns = ev5_min(client->table_due_ns, change->time + ZOOM_DRAIN_NS);
}

static void fetch_spills_and_changes(struct ev5_client *client)
{
	const struct ev5prof_record *record;

	ev5_each(ring, &client->rings.cpus) {
		ev5_ring_refresh(ring);
		for (; (record = ev5_ring_peek(ring)); ring->tail += record->size) {
			if (record->type == EV5PROF_RECORD_ENTRY || record->type == EV5PROF_RECORD_SAMPLE)
				ev5_bytes_add(&client->backlog.records, record, record->size);
			client->copy_bytes += record->type == EV5PROF_RECORD_SAMPLE ? record->size : 0;
		}
		ev5_ring_release(ring);
	}
	ev5_sideband_read(&client->sideband);
}

static void fetch_table(struct ev5_client *client)
{
	struct ev5_bytes *records = &client->backlog.records;
	struct ev5prof_drain drain;

	do {
		drain = (struct ev5prof_drain){
			.buffer = (uintptr_t)ev5_bytes_room(records, DRAIN_BYTES), .bytes = DRAIN_BYTES
		};
		if (ev5_device_drain(&client->device, &drain))
			return ev5_producer_note(&client->producer, "%s", ev5_error());
		records->count += drain.bytes;
	} while (drain.more);
}

void ev5_entries_give(struct ev5_client *client, bool all)
{
	struct ev5_producer *producer = &client->producer;
	struct ev5_backlog *backlog = &client->backlog;
	u64 now;

	/* Growing would copy it many times, and what is not used is never touched. */
	ev5_reserve_unset(&backlog->records, 2UL * MAX_WAITING_BYTES);
	fetch_spills_and_changes(client);
	now = ev5_now();
	if (!all && now < client->table_due_ns && !producer->polls && backlog->records.count < MAX_WAITING_BYTES &&
	    backlog->changes.count < MAX_WAITING_CHANGES && client->copy_bytes < FIRST_COPY_BYTES + client->copy_patience)
		return;
	client->copy_patience = now < client->table_due_ns ? ev5_min(client->copy_patience * 5 / 4 + FIRST_COPY_BYTES, MAX_WAITING_BYTES) : 0;
	client->copy_bytes = 0;
	client->table_due_ns = now + DRAIN_NS;
	fetch_table(client);
	fetch_spills_and_changes(client);
	/* Entries that began after @now wait on, as the table has older ones again. When polling, any may tell of an exec. */
	now = producer->running ? now : UINT64_MAX;
	ev5_backlog_give(backlog, producer->consumer, now, producer->polls);
	producer->consumer->caught_up(producer->consumer, now);
}
