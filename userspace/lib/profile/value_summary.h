/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The commonest values of a stream, by Space-Saving (Metwally, Agrawal and El Abbadi).
 * After n values no bound is wider than n / EV5_SUMMARY_SLOTS, so every value that is
 * commoner than that is listed, however late it came.
 */
#ifndef EV5_SUMMARY_H
#define EV5_SUMMARY_H

#include "base/util.h"

#define EV5_SUMMARY_SLOTS	32

/* The true count is from @least to @most. */
struct ev5_candidate {
	u64 value;
	u64 least;
	u64 most;
};

/* Valid when zeroed. */
struct ev5_summary {
	struct ev5_candidate *at;
	size_t count;
	size_t capacity;
	/* No value that is not listed was seen more often. */
	u64 unlisted;
};

void ev5_summary_add(struct ev5_summary *summary, u64 value);
/* Makes @sum a summary of both streams. */
void ev5_summary_merge(struct ev5_summary *sum, const struct ev5_summary *other);
/* Puts the highest sure counts first. */
void ev5_summary_rank(struct ev5_summary *summary);
/* Forgets all but the first @count. The bounds still hold. */
void ev5_summary_cut(struct ev5_summary *summary, size_t count);

#endif
