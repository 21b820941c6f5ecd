/* SPDX-License-Identifier: GPL-2.0-only */
/* An open file: its rights, its target, its sinks and its accounts. */
#ifndef EV5_CLIENT_H
#define EV5_CLIENT_H

#include <linux/irq_work.h>
#include <linux/mutex.h>
#include <linux/timer.h>
#include <linux/wait.h>

#include "dev/target.h"
#include "sink/sample.h"
#include "sink/table.h"

#define EV5_MAX_DEPTH		1024
#define EV5_MAX_RING_BYTES	(256U << 20)
#define EV5_MAX_STACK_BYTES	(1U << 20)

/**
 * struct ev5_ledger - the account of one source for one client on one CPU
 * @counts: as the ABI has them
 * @tell_from: the time from which a change may be reported in band
 * @untold: there is a loss or a skip to report
 */
struct ev5_ledger {
	struct ev5prof_counts counts;
	u64 tell_from;
	bool untold;
};

/* The reader is wanted for as long as it has not come to @urgent_head, whatever the watermark. */
struct ev5_client_cpu {
	struct ev5_ring ring;
	u64 urgent_head;
	u64 copies;
	struct ev5_table table;
	struct ev5_ledger ledgers[EV5_SOURCE_SLOTS];
};

/**
 * struct ev5_client - an open file
 * @cpus: written only by each CPU's own sample path, and by a drain
 * @target: its tasks
 * @excluded_modes: a bit for each mode that it does not want now
 * @takes_plain: it may see all, and now wants user-mode samples in its ring, with nothing added
 * @has_ranges: it has had ranges, or wants no other samples
 * @wall: with EV5PROF_CONFIG_WALL
 * @format: what goes into its samples
 * @first_format: what is tried first: the same, but with no copy of a stack if there are rules
 * @longest_sample: in the table
 * @room_needed: by the longest in a ring, and a report of counts before it
 * @table_side: the log of each table in which samples are counted
 * @watermark: the fill of a ring that wakes the reader
 * @rights: what it may see
 * @ranges: its ranges and their counters
 * @ring_bytes: the size of each CPU's ring
 * @caller: who it is to the HAL
 * @configured: the buffers exist, and the format and the sizes are fixed
 * @listening: it has been read or polled
 * @setup_mutex: serialises configuring, targeting and muting; nests in the HAL's
 * @muted: its samples are outside the target
 * @pause_mutex: guards @pause; the HAL's nests in it
 * @pause: as the ABI has it; it changes under @setup_mutex too
 * @notices: written under the HAL's mutex
 * @notices_lost: how many have not fitted since the last one that did
 * @read_mutex: serialises reads and drains, and guards the three fields below
 * @reading: the ring that read() is in
 * @unread: the bytes that it takes from there before it moves on
 * @draining: the idle logs are not empty yet
 * @wait: where readers sleep
 * @wake_work: wakes them on behalf of the sample path
 * @wake_timer: wakes them when data lingers below the watermark
 */
struct ev5_client {
	struct ev5_client_cpu __percpu *cpus;
	struct ev5_target target;
	u32 excluded_modes;
	bool takes_plain;
	bool has_ranges;
	struct ev5_wall *wall;
	struct ev5_format format;
	struct ev5_format first_format;
	u32 longest_sample;
	u32 room_needed;
	unsigned int table_side;
	u64 watermark;
	struct ev5_rights rights;
	struct ev5_ranges ranges;
	u64 ring_bytes;
	struct ev5_caller caller;
	bool configured;
	bool listening;
	struct mutex setup_mutex ____cacheline_aligned;
	bool muted;
	struct mutex pause_mutex;
	enum ev5prof_pause_state pause;
	struct ev5_ring notices;
	u64 notices_lost;
	struct mutex read_mutex;
	unsigned int reading;
	u64 unread;
	bool draining;
	wait_queue_head_t wait;
	struct irq_work wake_work;
	struct timer_list wake_timer;
};

/* A slot is filled before the HAL hears of it, and emptied after it has forgotten. */
extern struct ev5_client *ev5_clients[EV5_MAX_CLIENTS];

struct ev5_client *ev5_client_create(void);
void ev5_client_destroy(struct ev5_client *client);
unsigned int ev5_client_count(void);
int ev5_client_configure(struct ev5_client *client, struct ev5prof_config *config);
int ev5_client_ensure_rings(struct ev5_client *client);
struct ev5_ring *ev5_client_ring(struct ev5_client *client, u64 index);
u64 ev5_client_ring_stride(const struct ev5_client *client);
void ev5_client_destroy_buffers(struct ev5_client *client);
void ev5_client_apply_modes(struct ev5_client *client);
int ev5_client_pause(struct ev5_client *client, struct ev5prof_pause *pause);
bool ev5_client_poll(struct ev5_client *client);
int ev5_client_drain(struct ev5_client *client, struct ev5prof_drain *drain);
int ev5_client_change_ranges(struct ev5_client *client, struct ev5prof_ranges *request);

/* For a client that may have got a target, more members, or its format. No lock may be held. */
void ev5_follow_update(struct ev5_client *client);
/* A grace period must pass before the client is freed. */
void ev5_follow_end(struct ev5_client *client);

static inline u32 ev5_client_info_flags(const struct ev5_client *client)
{
	return ev5_machine_flags() | (client->caller.privileged ? 0 : EV5PROF_INFO_UNPRIVILEGED);
}

static inline bool ev5_client_is_configured(const struct ev5_client *client)
{
	/* Pairs with the release in configure_locked(). */
	return smp_load_acquire(&client->configured);
}

void ev5_client_read_counts(struct ev5_client *client, u32 source, unsigned int cpu,
			    struct ev5prof_counts *counts);
void ev5_client_tell_stream(struct ev5_client *client);

#endif
