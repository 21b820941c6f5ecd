// SPDX-License-Identifier: LGPL-2.1-or-later
#include "profile/tally.h"

#define KEY_WORDS	(offsetof(struct ev5_bucket, samples) / sizeof(u64))

static void coarsen(struct ev5_tally *tally, struct ev5_bucket *sample)
{
	if (tally->loading.ignore_cpus)
		sample->cpu = 0;
	if (tally->loading.ignore_threads) {
		bool idle = ev5_thread_at(tally->profile, sample->thread)->flags & EV5_THREAD_IDLE;

		tally->stand_ins[idle] = tally->stand_ins[idle] ?: sample->thread;
		sample->thread = tally->stand_ins[idle];
	}
}

/*
 * A sample misses the cache twice, and those of a batch can wait for memory together.
 * Unless it is inlined, GCC takes this for a function without effects, and drops it.
 */
static __always_inline void prefetch(const struct ev5_tally *tally)
{
	const u32 *slots[EV5_TALLY_BATCH];

	for (size_t i = 0; i < tally->count; i++) {
		slots[i] = &tally->index.slots[ev5_index_home(&tally->index, &tally->waiting[i], KEY_WORDS)];
		__builtin_prefetch(slots[i]);
	}
	for (size_t i = 0; i < tally->count; i++) {
		const struct ev5_bucket *bucket = &tally->profile->buckets.at[*slots[i] - !!*slots[i]];

		__builtin_prefetch(bucket);
		__builtin_prefetch(&bucket->ns);
	}
}

static void count(struct ev5_tally *tally, const struct ev5_bucket *sample)
{
	typeof(tally->profile->buckets) *buckets = &tally->profile->buckets;
	size_t row = buckets->count;

	if (!tally->loading.apart)
		row = ev5_index_find(&tally->index, (struct ev5_indexed){
			buckets->at, buckets->count, sizeof(*sample), KEY_WORDS
		}, sample);
	if (row == buckets->count) {
		ev5_reserve_unset(buckets, row + 1);
		buckets->at[buckets->count++] = *sample;
		return;
	}
	buckets->at[row].samples += sample->samples;
	buckets->at[row].events += sample->events;
	buckets->at[row].ns = ev5_min(buckets->at[row].ns, sample->ns);
}

void ev5_tally_flush(struct ev5_tally *tally)
{
	for (size_t i = 0; i < tally->count; i++)
		coarsen(tally, &tally->waiting[i]);
	if (tally->index.capacity)
		prefetch(tally);
	for (size_t i = 0; i < tally->count; i++)
		count(tally, &tally->waiting[i]);
	tally->count = 0;
}
