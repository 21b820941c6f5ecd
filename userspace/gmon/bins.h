/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A range of code, and the buffer in which the program wants its samples. */
#ifndef EV5_GMON_BINS_H
#define EV5_GMON_BINS_H

#include "base/util.h"

/* Every @per_bytes bytes of the range are spread over @counters counters. */
struct bins {
	u64 start;
	u64 end;
	u64 counters;
	u64 per_bytes;
	/* At most one of these is set. The narrow ones stop at their maximum. */
	unsigned short *narrow;
	uint64_t *wide;
};

static inline bool bins_cover(const struct bins *bins, u64 pc)
{
	return pc >= bins->start && pc < bins->end;
}

void bins_clear(const struct bins *bins);
void bins_add(const struct bins *bins, u64 pc, u64 samples);
/* The log2 of the widest buckets that never straddle two counters. */
u32 bins_exact_shift(const struct bins *bins);

#endif
