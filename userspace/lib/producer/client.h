/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the parts of the module's producer share. */
#ifndef EV5_CLIENT_H
#define EV5_CLIENT_H

#include "device/rings.h"
#include "producer/backlog.h"
#include "producer/calendar.h"
#include "producer/module.h"
#include "producer/sideband.h"

struct ev5_client {
	struct ev5_producer producer;
	struct ev5_sampling sampling;
	struct ev5_target target;
	struct ev5_device device;
	struct ev5_rings rings;
	struct ev5_sideband sideband;
	/* Why there is no sideband, if the tasks are polled. */
	const char *sideband_refusal;
	struct ev5_backlog backlog;
	struct ev5_calendar calendar;
	/* When the table is drained at the latest. */
	u64 table_due_ns;
	/* When the threads that still wait are next looked at. */
	u64 waits_due_ns;
	/* Of the stack copies that wait for that, and how many more than at first may. */
	u64 copy_bytes;
	u64 copy_patience;
	/* A zoom's counters. */
	u64 *counters;
	u64 counter_bytes;
	/* Of each source on all CPUs, as of the last accounts. */
	u64 taken[EV5PROF_COUNTERS];
};

extern const struct ev5_lookups ev5_client_lookups;

/* Opens and configures the device, for a client that is zeroed but for its operations. */
int ev5_client_open(struct ev5_client *client, const struct ev5_sampling *sampling);

/* These are the client's operations. */
int ev5_client_attach(struct ev5_producer *producer);
int ev5_client_start(struct ev5_producer *producer);
int ev5_client_give(struct ev5_producer *producer, bool all);
int ev5_client_give_accounts(struct ev5_producer *producer);
u64 ev5_client_watch(struct ev5_producer *producer, struct ev5_polled *polled);
void ev5_client_stop(struct ev5_producer *producer);
void ev5_client_close(struct ev5_producer *producer);

/* For a client that has a table: shows a change to the consumer, and may bring the next drain forward. */
void ev5_entries_preview(struct ev5_client *client, const struct ev5_change *change);
/* Gives the entries that have waited long enough, or with @all every one. */
void ev5_entries_give(struct ev5_client *client, bool all);

static inline struct ev5_client *ev5_client_of(const struct ev5_producer *producer)
{
	return (struct ev5_client *)producer;
}

static inline bool ev5_client_has_table(const struct ev5_client *client)
{
	return client->producer.config.flags & EV5PROF_CONFIG_TABLE;
}

static inline bool ev5_client_is_privileged(const struct ev5_client *client)
{
	return !(client->device.info.flags & EV5PROF_INFO_UNPRIVILEGED);
}

/* Tells a change at once, ahead of those that wait. */
static inline void ev5_client_tell(struct ev5_client *client, enum ev5_change_kind kind, u32 pid)
{
	client->producer.consumer->change(client->producer.consumer,
					  &(struct ev5_change){ ev5_now(), .kind = kind, pid, pid });
}

#endif
