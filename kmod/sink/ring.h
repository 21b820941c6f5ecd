/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A ring with one writer and one reader.
 *
 *	writer				reader
 *	acquire tail  (A)		acquire head  (C)
 *	write records			read records
 *	release head  (B)		release tail  (D)
 *
 * B pairs with C, and D with A. The data is mapped twice in a row, so a record
 * never wraps. Userspace can scribble on all of the mapping, so the kernel keeps
 * its own head, distrusts the tail and never parses the data.
 */
#ifndef EV5_RING_H
#define EV5_RING_H

#include <linux/mm_types.h>

#include "ev5prof.h"

/* A zeroed ring is valid, and has no room. */
struct ev5_ring {
	struct ev5prof_ring_control *control;
	void *data;
	u64 size;
	u64 head;
	u64 lost;
	struct page **pages;
};

int ev5_ring_init(struct ev5_ring *ring, u64 size, int node);
void ev5_ring_destroy(struct ev5_ring *ring);
int ev5_ring_mmap(struct ev5_ring *ring, struct vm_area_struct *vma);
bool ev5_ring_append(struct ev5_ring *ring, const struct ev5prof_record *record);
ssize_t ev5_ring_read(struct ev5_ring *ring, char __user *buffer, size_t length);

/* The length of a ring's longest mapping. */
static inline u64 ev5_ring_span(u64 size)
{
	return PAGE_SIZE + 2 * size;
}

static inline u64 ev5_ring_used(const struct ev5_ring *ring)
{
	u64 tail;

	if (unlikely(!ring->size))
		return 0;
	tail = smp_load_acquire(&ring->control->tail); /* A */
	return min(smp_load_acquire(&ring->head) - tail, ring->size); /* C */
}

/* For a reader that has only the mapping left. */
static inline void ev5_ring_count_loss(struct ev5_ring *ring, u64 samples)
{
	ring->lost += samples;
	if (ring->size)
		WRITE_ONCE(ring->control->lost, ring->lost);
}

/* Where the next record goes; the writer has checked that there is room. */
static inline void *ev5_ring_next(const struct ev5_ring *ring)
{
	return ring->data + (ring->head & (ring->size - 1));
}

static inline void ev5_ring_commit(struct ev5_ring *ring, u32 bytes)
{
	u64 head = ring->head + bytes;

	smp_store_release(&ring->head, head); /* B, for read() */
	smp_store_release(&ring->control->head, head); /* B, for a mapping */
}

#endif
