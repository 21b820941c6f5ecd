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
	size_t mapped_bytes;
};

struct ev5_rings {
	struct ev5_ring notices;
	DECLARE_ARRAY(struct ev5_ring) cpus;
};

/* A CPU's ring, or for EV5PROF_NO_CPU the notices. errno is ENXIO for a CPU that cannot exist. */
int ev5_ring_map(struct ev5_ring *ring, const struct ev5_device *device, const struct ev5prof_config *config,
		 u32 cpu);
void ev5_ring_unmap(struct ev5_ring *ring);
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

#endif
