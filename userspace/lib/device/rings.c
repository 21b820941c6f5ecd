// SPDX-License-Identifier: LGPL-2.1-or-later
#include <sys/mman.h>
#include <unistd.h>

#include "device/rings.h"

static size_t span(u64 size)
{
	return getpagesize() + 2 * size;
}

static int map_ring(struct ev5_ring *ring, int fd, u64 size, u64 offset)
{
	char *base = mmap(NULL, span(size), PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)offset);

	if (base == MAP_FAILED)
		return ev5_fail("cannot map a ring: %s", strerror(errno));
	ring->control = (void *)base;
	ring->data = base + getpagesize();
	ring->size = size;
	return 0;
}

int ev5_rings_map(struct ev5_rings *rings, struct ev5_device *device,
		  const struct ev5prof_config *config)
{
	if (map_ring(&rings->notices, device->fd, config->notice_bytes, 0))
		return -1;
	for (u32 cpu = 0; cpu < device->info.cpus; cpu++) {
		struct ev5_ring ring = { .cpu = cpu };

		if (!map_ring(&ring, device->fd, config->ring_bytes, (cpu + 1) * config->ring_stride))
			*ev5_push(&rings->cpus) = ring;
		else if (errno != ENXIO)
			return -1;
	}
	return 0;
}

void ev5_rings_unmap(struct ev5_rings *rings)
{
	if (rings->notices.control)
		munmap(rings->notices.control, span(rings->notices.size));
	ev5_each(ring, &rings->cpus)
		munmap(ring->control, span(ring->size));
	free(rings->cpus.at);
	*rings = (struct ev5_rings){};
}
