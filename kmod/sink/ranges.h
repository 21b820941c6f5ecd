/* SPDX-License-Identifier: GPL-2.0-only */
/* Counts samples by address, in an array that userspace maps. */
#ifndef EV5_RANGES_H
#define EV5_RANGES_H

#include <linux/mm_types.h>
#include <linux/mutex.h>
#include <linux/rcupdate.h>

#include "hal/overflow.h"

#define EV5_MAX_RANGES		1024
#define EV5_MAX_COUNTER_BYTES	(1ULL << 30)

/**
 * struct ev5_range - a range, fixed once it is in a set
 * @as_asked: what the client gave, by which it also removes it
 * @process: NULL for every task
 * @exec_id: the process's program
 * @cpus: where it counts
 */
struct ev5_range {
	struct ev5prof_range as_asked;
	struct pid *process;
	u64 exec_id;
	unsigned long cpus[];
};

/* In order of source, process and start. A change makes a new set. */
struct ev5_range_set {
	struct page **pages;
	size_t page_count;
	unsigned int count;
	struct ev5_range *ranges[];
};

/* @mutex is taken under mmap_lock, so no user memory is touched while it is held. */
struct ev5_ranges {
	struct ev5_range_set __rcu *set;
	struct mutex mutex;
};

/* Asked before the counters grow, and told with a negative size if they then did not. */
struct ev5_budget {
	int (*charge)(struct ev5_budget *budget, s64 bytes);
};

int ev5_range_check(const struct ev5prof_range *range);
void ev5_range_free(struct ev5_range *range);
/* Takes over the ranges if it succeeds. */
int ev5_ranges_add(struct ev5_ranges *ranges, struct ev5_range **added, unsigned int count,
		   struct ev5_budget *budget);
int ev5_ranges_remove(struct ev5_ranges *ranges, const struct ev5prof_range *removed,
		      unsigned int count);
u64 ev5_ranges_counter_bytes(struct ev5_ranges *ranges);
int ev5_ranges_mmap(struct ev5_ranges *ranges, struct vm_area_struct *vma, u64 first_page);
/* No sample may be on its way. */
void ev5_ranges_destroy(struct ev5_ranges *ranges);

/* Safe in NMI. Returns whether a range took the sample. */
bool ev5_ranges_count(const struct ev5_range_set *set, u32 source, const struct ev5_hit *hit);

#endif
