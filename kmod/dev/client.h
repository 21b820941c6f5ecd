/* SPDX-License-Identifier: GPL-2.0-only */
/* An open file: its target, its rings and its accounts. */
#ifndef EV5_CLIENT_H
#define EV5_CLIENT_H

#include <linux/irq_work.h>
#include <linux/mutex.h>
#include <linux/timer.h>
#include <linux/wait.h>

#include "dev/target.h"
#include "hal/hal.h"
#include "sink/ring.h"
#include "sink/sample.h"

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

struct ev5_client_cpu {
	struct ev5_ring ring;
	struct ev5_ledger ledgers[EV5_SOURCE_SLOTS];
};

/**
 * struct ev5_client - an open file
 * @cpus: written only by each CPU's own sample path
 * @target: its tasks
 * @excluded_modes: a bit for each mode that it does not want
 * @format: what goes into its samples
 * @room_needed: by the longest sample and a report of counts before it
 * @watermark: the fill of a ring that wakes the reader
 * @ring_bytes: the size of each CPU's ring
 * @slot: its number for the HAL
 * @configured: the rings exist, and all of the above but @target is fixed
 * @listening: it has been read or polled
 * @setup_mutex: serialises configuring and targeting; nests in the HAL's
 * @notices: written under the HAL's mutex
 * @notices_lost: how many have not fitted since the last one that did
 * @read_mutex: serialises reads, and guards the two fields below
 * @reading: the ring that read() is in
 * @unread: the bytes that it takes from there before it moves on
 * @wait: where readers sleep
 * @wake_work: wakes them on behalf of the sample path
 * @wake_timer: wakes them when data lingers below the watermark
 */
struct ev5_client {
	struct ev5_client_cpu __percpu *cpus;
	struct ev5_target target;
	u32 excluded_modes;
	struct ev5_format format;
	u32 room_needed;
	u64 watermark;
	u64 ring_bytes;
	unsigned int slot;
	bool configured;
	bool listening;
	struct mutex setup_mutex ____cacheline_aligned;
	struct ev5_ring notices;
	u64 notices_lost;
	struct mutex read_mutex;
	unsigned int reading;
	u64 unread;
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
bool ev5_client_poll(struct ev5_client *client);

static inline bool ev5_client_is_configured(const struct ev5_client *client)
{
	/* Pairs with the release in create_rings(). */
	return smp_load_acquire(&client->configured);
}

void ev5_client_read_counts(struct ev5_client *client, u32 source, unsigned int cpu,
			    struct ev5prof_counts *counts);
void ev5_client_tell_stream(struct ev5_client *client);

#endif
