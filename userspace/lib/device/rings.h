/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A client's rings, mapped and read in place. */
#ifndef EV5_RINGS_H
#define EV5_RINGS_H

#include "device/device.h"

/* Records from @tail to @head are there to be read. */
struct ev5_ring {
	struct ev5prof_ring_control *control;
	const char *data;
	u64 size;
	u64 head;
	u64 tail;
	u32 cpu;
};

struct ev5_rings {
	struct ev5_ring notices;
	DECLARE_ARRAY(struct ev5_ring) cpus;
};

int ev5_rings_map(struct ev5_rings *rings, struct ev5_device *device,
		  const struct ev5prof_config *config);
void ev5_rings_unmap(struct ev5_rings *rings);

/* Looks how far the writer has come. */
static inline void ev5_ring_refresh(struct ev5_ring *ring)
{
	ring->head = __atomic_load_n(&ring->control->head, __ATOMIC_ACQUIRE);
}

/* The next record, or NULL. It is consumed by adding its size to the tail. */
static inline const struct ev5prof_record *ev5_ring_peek(const struct ev5_ring *ring)
{
	if (ring->tail == ring->head)
		return NULL;
	return (const void *)(ring->data + (ring->tail & (ring->size - 1)));
}

/* Gives the consumed room back to the writer. */
static inline void ev5_ring_release(struct ev5_ring *ring)
{
	__atomic_store_n(&ring->control->tail, ring->tail, __ATOMIC_RELEASE);
}

/* A sample's optional part, or NULL. */
static inline const struct ev5prof_part *ev5_sample_part(const struct ev5prof_sample *sample, u32 type)
{
	size_t at = (size_t)sample->kernel_depth + sample->user_depth;
	size_t end = (sample->header.size - sizeof(*sample)) / sizeof(u64);

	while (at < end) {
		const struct ev5prof_part *part = (const void *)&sample->frames[at];

		at += 1 + (size_t)part->length;
		if (part->type == type && at <= end)
			return part;
	}
	return NULL;
}

#endif
