/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Counts equal samples on one CPU.
 *
 * The entries lie in a circular log, oldest first, and hash chains lead from newer
 * to older ones by their positions in it. Positions only grow, so an entry that
 * leaves at the tail drops out of its chain by itself. A sample is built at the
 * head, where it already is in place if it turns out to be new.
 *
 * There are two logs. The sample path counts in one while the other is drained.
 */
#ifndef EV5_TABLE_H
#define EV5_TABLE_H

#include "sink/ring.h"

/* What follows an entry's sample and ends its key: which life of the task it was. */
struct ev5_identity {
	u64 start_time;
	u32 exec_id;
	/* Most changes of the mappings change this, and so begin new entries. */
	u32 code_pages;
	u64 name[2];
};

struct ev5_slot {
	u64 older;
	u64 hash;
	struct ev5prof_entry entry;
};

struct ev5_log {
	struct ev5_ring ring;
	u64 tail;
	u64 *chains;
	unsigned int hash_shift;
};

/* A zeroed table is valid, and has no room. */
struct ev5_table {
	struct ev5_log logs[2];
};

/* The room that a sample of @size takes in a log. */
static inline u32 ev5_slot_size(u32 size)
{
	return sizeof(struct ev5_slot) + size + sizeof(struct ev5_identity);
}

/* Where to build the next sample. There is always room for the longest. */
static inline struct ev5prof_sample *ev5_log_next(const struct ev5_log *log)
{
	return (void *)((struct ev5_slot *)ev5_ring_next(&log->ring))->entry.sample;
}

u64 ev5_table_footprint(u64 size);
int ev5_table_init(struct ev5_table *table, u64 size, int node);
void ev5_table_destroy(struct ev5_table *table);
bool ev5_log_count(struct ev5_log *log, struct ev5_ring *spill, u32 longest_sample);
ssize_t ev5_log_drain(struct ev5_log *log, char __user *buffer, size_t length);

static inline bool ev5_log_is_empty(const struct ev5_log *log)
{
	return log->tail == log->ring.head;
}

#endif
