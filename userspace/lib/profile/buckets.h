/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Counts samples into a profile's buckets. */
#ifndef EV5_BUCKETS_H
#define EV5_BUCKETS_H

#include "profile/reader.h"

#define EV5_BUCKETER_BATCH	128

/* Valid with @profile and @loading set. */
struct ev5_bucketer {
	struct ev5_profile *profile;
	struct ev5_loading loading;
	/* Whether all samples in a bucket must weigh the same, as in a file. */
	bool keeps_weights;
	/* One more than each node's first bucket. Most have only one, which so needs no hashing. */
	DECLARE_ARRAY(u32) firsts;
	struct ev5_index others;
	/* Where threads are ignored, the one that stands for all busy ones, and for all idle. */
	u32 stand_ins[2];
	struct ev5_bucket waiting[EV5_BUCKETER_BATCH];
	size_t count;
};

void ev5_bucketer_count(struct ev5_bucketer *bucketer, const struct ev5_bucket *sample);
/* Frees what it holds, and forgets the profile's buckets. */
void ev5_bucketer_reset(struct ev5_bucketer *bucketer);
/* Counts what ev5_bucketer_add() has held back. */
void ev5_bucketer_flush(struct ev5_bucketer *bucketer);

/* Counts in batches, which is faster for millions, and as coarsely as the loading allows. */
static inline void ev5_bucketer_add(struct ev5_bucketer *bucketer, struct ev5_bucket sample)
{
	bucketer->waiting[bucketer->count++] = sample;
	if (bucketer->count == EV5_BUCKETER_BATCH)
		ev5_bucketer_flush(bucketer);
}

/* Adds a sample if it lies in the time that the loading asks for. */
static inline void ev5_bucketer_admit(struct ev5_bucketer *bucketer, struct ev5_bucket sample)
{
	if (sample.ns < bucketer->loading.from_ns || sample.ns > bucketer->loading.until_ns - 1)
		bucketer->profile->untimely_samples[sample.source] += sample.samples;
	else
		ev5_bucketer_add(bucketer, sample);
}

#endif
