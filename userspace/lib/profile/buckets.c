// SPDX-License-Identifier: LGPL-2.1-or-later
#include "profile/buckets.h"

#define KEY_WORDS	(offsetof(struct ev5_bucket, samples) / sizeof(u64))

static void coarsen(struct ev5_bucketer *bucketer)
{
	const struct ev5_thread *threads = ev5_thread_at(bucketer->profile, 0);
	bool ignores_cpus = bucketer->loading.ignore_cpus, ignores_threads = bucketer->loading.ignore_threads;

	for (struct ev5_bucket *sample = bucketer->waiting, *end = sample + bucketer->count; sample < end; sample++) {
		u32 *stand_in;

		if (ignores_cpus)
			sample->cpu = 0;
		if (!ignores_threads || threads[sample->thread].state)
			continue;
		stand_in = &bucketer->stand_ins[!!(threads[sample->thread].flags & EV5_THREAD_IDLE)];
		if (!*stand_in)
			*stand_in = sample->thread;
		sample->thread = *stand_in;
	}
}

/*
 * A sample misses the cache twice, and those of a batch can wait for memory together.
 * Unless it is inlined, GCC takes this for a function without effects, and drops it.
 */
static __always_inline void prefetch(const struct ev5_bucketer *bucketer)
{
	const u32 *slots[EV5_BUCKETER_BATCH];

	for (size_t i = 0; i < bucketer->count; i++) {
		const struct ev5_bucket *sample = &bucketer->waiting[i];

		slots[i] = &bucketer->firsts.at[sample->node < bucketer->firsts.capacity ? sample->node : 0];
		__builtin_prefetch(slots[i]);
		if (bucketer->others.capacity)
			__builtin_prefetch(&bucketer->others.slots[ev5_index_home(&bucketer->others, sample, KEY_WORDS)]);
	}
	for (size_t i = 0; i < bucketer->count; i++) {
		const struct ev5_bucket *bucket = &bucketer->profile->buckets.at[*slots[i] - !!*slots[i]];

		__builtin_prefetch(bucket);
		__builtin_prefetch(&bucket->ns);
	}
}

/* One more than the number of the latest bucket with the sample's key, or zero. */
static u32 *find(struct ev5_bucketer *bucketer, const struct ev5_bucket *sample)
{
	const typeof(bucketer->profile->buckets) *buckets = &bucketer->profile->buckets;
	u32 *first;

	ev5_reserve(&bucketer->firsts, (size_t)sample->node + 1);
	first = &bucketer->firsts.at[sample->node];
	if (!*first || !memcmp(&buckets->at[*first - 1], sample, KEY_WORDS * sizeof(u64)))
		return first;
	return ev5_index_slot(&bucketer->others,
			      (struct ev5_indexed){ buckets->at, buckets->count, sizeof(*sample), KEY_WORDS }, sample);
}

static bool weigh_alike(const struct ev5_bucket *a, const struct ev5_bucket *b)
{
	return (__uint128_t)a->events * b->samples == (__uint128_t)b->events * a->samples;
}

void ev5_bucketer_count(struct ev5_bucketer *bucketer, const struct ev5_bucket *sample)
{
	typeof(bucketer->profile->buckets) *buckets = &bucketer->profile->buckets;
	u32 none = 0, *slot = bucketer->loading.apart ? &none : find(bucketer, sample);
	struct ev5_bucket *bucket = *slot ? &buckets->at[*slot - 1] : NULL;

	if (bucket && (!bucketer->keeps_weights || weigh_alike(bucket, sample))) {
		bucket->samples += sample->samples;
		bucket->events += sample->events;
		bucket->ns = ev5_min(bucket->ns, sample->ns);
		return;
	}
	if (!buckets->at || buckets->count == buckets->capacity)
		buckets->at = ev5_grow_unset(buckets->at, &buckets->capacity, buckets->count + 1, sizeof(*sample));
	buckets->at[buckets->count++] = *sample;
	*slot = buckets->count;
}

void ev5_bucketer_flush(struct ev5_bucketer *bucketer)
{
	if (!bucketer->count)
		return;
	coarsen(bucketer);
	if (bucketer->firsts.capacity)
		prefetch(bucketer);
	for (size_t i = 0; i < bucketer->count; i++)
		ev5_bucketer_count(bucketer, &bucketer->waiting[i]);
	bucketer->count = 0;
}

void ev5_bucketer_reset(struct ev5_bucketer *bucketer)
{
	free(bucketer->firsts.at);
	free(bucketer->others.slots);
	*bucketer = (struct ev5_bucketer){ bucketer->profile, bucketer->loading, bucketer->keeps_weights };
}
