/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The samples of a pprof file: each a stack with its labels, and as coarse as a limit on their number demands. */
#ifndef EV5_PPROF_SAMPLES_H
#define EV5_PPROF_SAMPLES_H

#include "export/common.h"

/* Each lacks what those before it lack, too. */
enum ev5_pprof_detail {
	EV5_PPROF_WHOLE,
	EV5_PPROF_NO_THREAD,
	EV5_PPROF_NO_ADDRESSES,
	EV5_PPROF_NO_CALLERS,
	EV5_PPROF_NO_FRAMES,
	EV5_PPROF_NO_COMMAND,
};

struct ev5_pprof_sample {
	/* One of those that it stands for. */
	const struct ev5_bucket *bucket;
	enum ev5_pprof_detail detail;
	/* Of the chosen source, and of all. */
	u64 samples;
	u64 all_samples;
	u64 events[1 + EV5PROF_COUNTERS];
};

struct ev5_pprof_samples {
	struct ev5_pprof_sample *at;
	size_t count;
	size_t capacity;
};

/* One for each stack and thread. With @all_sources, not only of the chosen one. */
void ev5_pprof_gather(struct ev5_pprof_samples *samples, struct ev5_view *view, bool all_sources);
/* Merges them, the rarest most, until there are at most @limit. All sums stay. */
void ev5_pprof_coarsen(struct ev5_pprof_samples *samples, struct ev5_view *view, size_t limit);

#endif
