// SPDX-License-Identifier: LGPL-2.1-or-later
#include <sys/mman.h>
#include <unistd.h>

#include "device/rings.h"

/* A record with the deepest stacks and all parts, but for its copy of a stack. */
#define LONGEST_REST_BYTES	(16U << 10)

int ev5_ring_map(struct ev5_ring *ring, const struct ev5_device *device, const struct ev5prof_config *config,
		 u32 cpu)
{
	u64 size = cpu == EV5PROF_NO_CPU ? config->notice_bytes : config->ring_bytes;
	u64 offset = cpu == EV5PROF_NO_CPU ? 0 : (cpu + 1) * config->ring_stride;
	size_t page = getpagesize(), overlap = ev5_min(size, (config->stack_bytes + LONGEST_REST_BYTES + page) & -page);
	char *base = mmap(NULL, page + 2 * size, PROT_READ | PROT_WRITE, MAP_SHARED, device->fd, (off_t)offset);

	if (base == MAP_FAILED)
		return ev5_fail("cannot map a ring: %s", strerror(errno));
	/* More of the second view would only count twice in the size of the process. */
	if (overlap < size)
		munmap(base + page + size + overlap, size - overlap);
	*ring = (struct ev5_ring){ (void *)base, base + page, size, .cpu = cpu, page + size + overlap };
	return 0;
}

void ev5_ring_unmap(struct ev5_ring *ring)
{
	if (ring->control)
		munmap(ring->control, ring->mapped_bytes);
	ring->control = NULL;
}

int ev5_rings_map(struct ev5_rings *rings, struct ev5_device *device,
		  const struct ev5prof_config *config)
{
	ev5_reserve(&rings->cpus, device->info.cpus);
	if (ev5_ring_map(&rings->notices, device, config, EV5PROF_NO_CPU))
		return -1;
	for (u32 cpu = 0; cpu < device->info.cpus; cpu++) {
		if (!ev5_ring_map(&rings->cpus.at[rings->cpus.count], device, config, cpu))
			rings->cpus.count++;
		else if (errno != ENXIO)
			return -1;
	}
	return 0;
}

void ev5_rings_unmap(struct ev5_rings *rings)
{
	ev5_ring_unmap(&rings->notices);
	ev5_each(ring, &rings->cpus)
		ev5_ring_unmap(ring);
	free(rings->cpus.at);
	*rings = (struct ev5_rings){};
}
