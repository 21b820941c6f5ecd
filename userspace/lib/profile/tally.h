/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Counts samples into a profile's buckets. */
#ifndef EV5_TALLY_H
#define EV5_TALLY_H

#include "profile/reader.h"
#include "util/index.h"

#define EV5_BUCKET_KEY_WORDS	(offsetof(struct ev5_bucket, samples) / sizeof(u64))

/* Valid with @profile and @loading set. The index's slots are to be freed. */
struct ev5_tally {
	struct ev5_profile *profile;
	struct ev5_loading loading;
	struct ev5_index index;
	/* Where threads are ignored, the one that stands for all busy ones, and for all idle. */
	u32 stand_ins[2];
};

static inline void ev5_tally_add(struct ev5_tally *tally, struct ev5_bucket sample)
{
	typeof(tally->profile->buckets) *buckets = &tally->profile->buckets;
	size_t row = buckets->count;

	if (tally->loading.ignore_cpus)
		sample.cpu = 0;
	if (tally->loading.ignore_threads) {
		bool idle = ev5_thread_at(tally->profile, sample.thread)->flags & EV5_THREAD_IDLE;

		tally->stand_ins[idle] = tally->stand_ins[idle] ?: sample.thread;
		sample.thread = tally->stand_ins[idle];
	}
	if (!tally->loading.apart)
		row = ev5_index_find(&tally->index, (struct ev5_indexed){
			buckets->at, buckets->count, sizeof(sample), EV5_BUCKET_KEY_WORDS
		}, &sample);
	if (row == buckets->count) {
		ev5_reserve_unset(buckets, row + 1);
		buckets->at[buckets->count++] = sample;
		return;
	}
	buckets->at[row].samples += sample.samples;
	buckets->at[row].events += sample.events;
	buckets->at[row].ns = ev5_min(buckets->at[row].ns, sample.ns);
}

#endif
