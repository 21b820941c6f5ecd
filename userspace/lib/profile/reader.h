/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Loads a profile file. */
#ifndef EV5_READER_H
#define EV5_READER_H

#include "profile/profile.h"

/* Valid when zeroed, and then loads everything. */
struct ev5_loading {
	/* From the start of the recording; an @until_ns of zero is its end. */
	u64 from_ns;
	u64 until_ns;
	/* Gives each row of samples a bucket of its own, which keeps its time. */
	bool apart;
	/*
	 * Sets @apart and keeps the threads if the profile turns out to be of elapsed time. In a large one,
	 * a bucket may then be a span: samples of one wait, an interval apart, from the bucket's time on.
	 */
	bool apart_if_wall;
	/*
	 * With @apart, where times only have to tell the slice: successive samples may then share a bucket. The slices have
	 * that length, or without one a round length of which about that many cover the recording.
	 */
	u64 slice_ns;
	u64 most_slices;
	/* For far fewer buckets: the CPU is then 0, and a running thread only tells if it was idle. */
	bool ignore_cpus;
	bool ignore_threads;
	/* Stops as soon as the recording's start is known. */
	bool start_only;
	/* Has the notes about the file say which one it is. */
	bool among_others;
	/* If there are too many sources, the one of this name is among those that are kept. */
	const char *source;
};

static inline void ev5_loading_adapt(struct ev5_loading *loading, const struct ev5_profile *profile)
{
	if (loading->apart_if_wall && ev5_is_wall(profile)) {
		loading->apart = true;
		loading->ignore_threads = false;
	}
}

static inline bool ev5_profile_has_stacks(const struct ev5_profile *profile)
{
	return ev5_profile_fact(profile, EV5_FACT_CONFIG_FLAGS)->number &
	       (EV5PROF_CONFIG_KERNEL_STACK | EV5PROF_CONFIG_USER_FRAMES | EV5PROF_CONFIG_USER_STACK);
}

/* Fills a profile, which must be freed whether this fails or not. */
typedef int ev5_loader(struct ev5_profile *profile, const char *path, const struct ev5_loading *loading);

/*
 * Reads what follows the magic into an empty profile. A file that is cut or damaged loads up to
 * its last whole chunk, with a note that says so.
 */
int ev5_profile_read(struct ev5_profile *profile, FILE *file, const char *path,
		     const struct ev5_loading *loading);

#endif
