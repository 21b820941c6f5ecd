/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes a producer's events, and turns them into a profile's rows, samples and accounts. */
#ifndef EV5_RESOLVER_H
#define EV5_RESOLVER_H

#include "profile/buckets.h"
#include "profile/file.h"
#include "resolve/counts.h"
#include "resolve/spells.h"
#include "resolve/values.h"

/* One source on one CPU. */
struct ev5_lane {
	struct ev5_run run;
	/* The profile's account as of the last balance, and as of the last row that was added for it. */
	struct ev5_account account;
	struct ev5_account stored;
	/* The producer's, now and when the profile began. @latest has each state that was seen since. */
	struct ev5_account latest;
	struct ev5_account baseline;
	/* When aggregating: samples that were counted here, lay outside the zoom, or found the profile full. */
	u64 received;
	u64 dismissed;
	u64 refused;
};

struct ev5_resolver {
	struct ev5_consumer consumer;
	struct ev5_producer *producer;
	struct ev5_profile *profile;
	/* Single samples go to the writer if there is one. All others go into the profile's buckets. */
	struct ev5_writer *writer;
	struct ev5_bucketer bucketer;
	struct ev5_objects objects;
	struct ev5_tasks tasks;
	struct ev5_cgroups cgroups;
	struct ev5_stacks stacks;
	struct ev5_zoom *zoom;
	struct ev5_values *values;
	struct ev5_counts counts;
	struct ev5_spells spells;
	/* NULL unless the module unwinds. */
	struct ev5_uploads *uploads;
	/* A lane for each counter: first for the samples of no CPU, and then for each CPU. */
	DECLARE_ARRAY(struct ev5_lane) lanes;
	/* The objects that the last sweep left. */
	size_t objects_swept;
	/* A profile that aggregates takes no more samples while this is set. */
	bool is_full;
	/* Samples that the producer has kept, and has not given; none in the end. */
	s64 in_transit;
};

/* Becomes the producer's consumer. Allocates nothing. */
void ev5_resolver_init(struct ev5_resolver *resolver, struct ev5_producer *producer, struct ev5_profile *profile,
		       const struct ev5_loading *loading);
void ev5_resolver_free(struct ev5_resolver *resolver);
/* Due before the first sample, and after the profile has been emptied. The tasks stay known. */
void ev5_resolver_begin_profile(struct ev5_resolver *resolver);
/* For a producer of the present, about once a second: lets go of the tasks and files that have ended. */
void ev5_resolver_retire(struct ev5_resolver *resolver, u64 now);
/* Forgets the objects that nothing needs, if there have come to be many. */
void ev5_resolver_sweep(struct ev5_resolver *resolver);

void ev5_resolver_add_lanes(struct ev5_resolver *resolver, size_t count);
void ev5_resolver_take_account(struct ev5_consumer *consumer, const struct ev5_account *account);
/* Brings each lane's account up to date. */
void ev5_resolver_balance(struct ev5_resolver *resolver);
/* Of the source in that row, or for zero of all, as of the last balance. */
struct ev5_account ev5_resolver_account(const struct ev5_resolver *resolver, u64 source);
/* Adds a row for each account that has changed. */
void ev5_resolver_store_accounts(struct ev5_resolver *resolver);

/* @index is the source's row less one. The lane lasts until one of a higher CPU is asked for. */
static inline struct ev5_lane *ev5_lane_of(struct ev5_resolver *resolver, u16 cpu, size_t index)
{
	size_t first = (size_t)(u16)(cpu + 1) * EV5PROF_COUNTERS;

	if (first >= resolver->lanes.count)
		ev5_resolver_add_lanes(resolver, first + EV5PROF_COUNTERS);
	return &resolver->lanes.at[first + index];
}

/* Counts samples that each weigh @events, when aggregating. */
static inline void ev5_resolver_count(struct ev5_resolver *resolver, struct ev5_lane *lane, u32 node, u32 thread,
				      u64 events, u64 samples)
{
	ev5_bucketer_count(&resolver->bucketer, &(struct ev5_bucket){
		node, thread, lane->run.cpu, lane->run.source, samples, samples * events
	});
	lane->received += samples;
	resolver->in_transit -= (s64)samples;
}

#endif
