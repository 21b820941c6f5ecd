/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a report can add samples up by. */
#ifndef EV5_KEYS_H
#define EV5_KEYS_H

#include "analysis/view.h"

enum ev5_grouping {
	/* These four are of a frame of a sample's stack, and the others of the sample. */
	EV5_BY_SYMBOL,
	EV5_BY_OBJECT,
	EV5_BY_LINE,
	EV5_BY_ADDRESS,
	EV5_BY_PROCESS,
	EV5_BY_THREAD,
	EV5_BY_CPU,
	EV5_BY_CGROUP,
	EV5_BY_COMMAND,
	EV5_BY_TIME,
	EV5_BY_STATE,
	EV5_BY_WAKER,
	EV5_GROUPINGS
};

/* For sets of keys. */
#define EV5_KEY(by)		(1U << EV5_BY_##by)
#define EV5_FUNCTION_KEYS	(EV5_KEY(SYMBOL) | EV5_KEY(LINE) | EV5_KEY(ADDRESS))
#define EV5_FRAME_KEYS		(EV5_FUNCTION_KEYS | EV5_KEY(OBJECT))

struct ev5_report;

/* Finds the row of a frame of a sample. Valid with @report set. */
struct ev5_row_finder {
	struct ev5_report *report;
	/* Numbers what the current sample has for all keys that are not of a frame; zero without any. */
	u64 group;
	struct ev5_map groups;
	/* From a frame's key to its row; or where there are groups, to a number that is looked up in @rows. */
	struct ev5_map frames;
	/* Stands in for @frames by symbol, where each frame of each stack is looked up. */
	DECLARE_ARRAY(u64) functions;
	u64 frame_keys;
	struct ev5_map rows;
	/* A location to its file and line, as one word. */
	struct ev5_map lines;
};

extern const char *const ev5_grouping_names[EV5_GROUPINGS];

/* Due before the frames of each sample. */
void ev5_row_finder_begin(struct ev5_row_finder *finder, const struct ev5_bucket *bucket);
/* The part of ev5_row_finder_slot() that is not for a plain report's known functions. */
u64 *ev5_row_finder_search(struct ev5_row_finder *finder, struct ev5_view_frame frame);
void ev5_row_finder_free(struct ev5_row_finder *finder);

/* Where the row's index plus one is kept; the caller sets one that is zero. */
static inline u64 *ev5_row_finder_slot(struct ev5_row_finder *finder, struct ev5_view_frame frame)
{
	if (!finder->group && frame.function < finder->functions.capacity)
		return &finder->functions.at[frame.function];
	return ev5_row_finder_search(finder, frame);
}

#endif
