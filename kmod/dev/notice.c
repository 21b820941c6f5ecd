// SPDX-License-Identifier: GPL-2.0-only
/* Tells clients in band of what happens outside the sample path. */
#include <linux/ktime.h>

#include "dev/dev.h"
#include "dev/wall.h"

#define for_each_client(client, set) \
	for (; (set) && ((client) = ev5_clients[__ffs64(set)]); (set) &= (set) - 1)

static struct ev5prof_record header(enum ev5prof_record_type type, u32 size, unsigned int cpu)
{
	return (struct ev5prof_record){ size, type, cpu, ktime_get_ns() };
}

static void post(struct ev5_client *client, const struct ev5prof_record *record)
{
	struct ev5prof_notices_lost_record lost = {
		.header = header(EV5PROF_RECORD_NOTICES_LOST, sizeof(lost), EV5PROF_NO_CPU),
		.count = client->notices_lost,
	};
	struct ev5_ring *ring = &client->notices;

	if (ev5_ring_used(ring) + sizeof(lost) + record->size > ring->size) {
		client->notices_lost++;
		return;
	}
	if (lost.count)
		ev5_ring_append(ring, &lost.header);
	client->notices_lost = 0;
	ev5_ring_append(ring, record);
	wake_up_interruptible(&client->wait);
}

void ev5_client_tell_stream(struct ev5_client *client)
{
	struct ev5prof_stream_record record = {
		.header = header(EV5PROF_RECORD_STREAM, sizeof(record), EV5PROF_NO_CPU),
		.magic = EV5PROF_STREAM_MAGIC,
		.abi_version = EV5PROF_ABI_VERSION,
		.backend = ev5_machine.backend->id,
		.flags = ev5_client_info_flags(client),
		.cycle_ps = ev5_machine.cycle_ps,
	};

	post(client, &record.header);
}

/* No later sample will carry these losses into the rings. */
static void tell_last_counts(struct ev5_client *client, u32 source)
{
	struct ev5prof_counts_record record = { .source = source };
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		if (!READ_ONCE(per_cpu_ptr(client->cpus, cpu)->ledgers[source].untold))
			continue;
		record.header = header(EV5PROF_RECORD_COUNTS, sizeof(record), cpu);
		ev5_client_read_counts(client, source, cpu, &record.counts);
		post(client, &record.header);
	}
}

static void tell_source(u64 clients, struct ev5prof_source_record *record)
{
	struct ev5_client *client;

	record->header = header(EV5PROF_RECORD_SOURCE, sizeof(*record), EV5PROF_NO_CPU);
	for_each_client(client, clients) {
		ev5_wall_hear(client, record);
		if (record->change == EV5PROF_CHANGE_STOPPED ||
		    record->change == EV5PROF_CHANGE_REVOKED)
			tell_last_counts(client, record->source);
		post(client, &record->header);
	}
}

static void tell_cpu(u64 clients, u32 source, unsigned int cpu, enum ev5prof_cpu_state state)
{
	struct ev5prof_cpu_record record = {
		.header = header(EV5PROF_RECORD_CPU, sizeof(record), cpu),
		.source = source,
		.state = state,
	};
	struct ev5_client *client;

	for_each_client(client, clients)
		post(client, &record.header);
}

static int prepare(unsigned int client)
{
	return ev5_client_ensure_rings(ev5_clients[client]);
}

const struct ev5_client_ops ev5_dev_clients = {
	.prepare = prepare,
	.tell_source = tell_source,
	.tell_cpu = tell_cpu,
	.wanting = ev5_clients_wanting,
};
