// SPDX-License-Identifier: LGPL-2.1-or-later
#include <limits.h>

#include "bins.h"

static size_t index_of(const struct bins *bins, u64 pc)
{
	return (__uint128_t)(pc - bins->start) * bins->counters / bins->per_bytes;
}

void bins_clear(const struct bins *bins)
{
	size_t length = index_of(bins, bins->end - 1) + 1;

	if (bins->narrow)
		memset(bins->narrow, 0, length * sizeof(*bins->narrow));
	if (bins->wide)
		memset(bins->wide, 0, length * sizeof(*bins->wide));
}

void bins_add(const struct bins *bins, u64 pc, u64 samples)
{
	size_t index = index_of(bins, pc);

	if (bins->narrow)
		bins->narrow[index] = ev5_min(bins->narrow[index] + samples, USHRT_MAX);
	if (bins->wide)
		bins->wide[index] += samples;
}

u32 bins_exact_shift(const struct bins *bins)
{
	return bins->per_bytes % bins->counters ? 0 : __builtin_ctzll(bins->per_bytes / bins->counters);
}
