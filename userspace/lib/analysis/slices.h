/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A recording cut into slices of time, and the functions that stand out in each. */
#ifndef EV5_SLICES_H
#define EV5_SLICES_H

#include "analysis/view.h"

/* There are then at least 40, so whatever takes a fortieth of the time at once has half of a slice or more. */
#define EV5_MOST_CHOSEN_SLICES	100

struct ev5_report;

/* Slices begin at multiples of their length, but none reaches beyond the time that was asked for. Zeroed, it has one. */
struct ev5_slices {
	u64 length_ns;
	u64 from_ns;
	u64 until_ns;
	u64 count;
};

struct ev5_hot_function {
	u32 function;
	/* Zero where there is no such function. */
	struct ev5_share share;
};

/* Of a row that is a slice, or a part of one. */
struct ev5_highlight {
	struct ev5_hot_function hottest;
	/* The hottest of those that have far more of the row than of the whole. */
	struct ev5_hot_function burst;
	/* Against the largest row, from 0 to 1. */
	double fullness;
};

/* Valid when zeroed. */
struct ev5_highlighter {
	/* From a row and a function to their place in @counts, plus one. */
	struct ev5_map places;
	DECLARE_ARRAY(struct ev5_hot_function) counts;
	/* For each function, its samples in all rows. */
	DECLARE_ARRAY(u64) samples;
};

/* A @length_ns of zero asks for a round one. Fails if the samples have no times. */
int ev5_slices_choose(struct ev5_slices *slices, const struct ev5_view *view, u64 length_ns);
u64 ev5_slice_start(const struct ev5_slices *slices, u64 slice);
/* FROM-TO, each exact and fit for ev5_parse_duration(). */
struct ev5_words ev5_slice_words(const struct ev5_slices *slices, u64 slice);
void ev5_add_empty_slices(struct ev5_report *report);

void ev5_highlighter_count(struct ev5_highlighter *highlighter, u32 row, u32 function, const struct ev5_bucket *bucket);
/* Gives each row its highlight, before the rows are sorted, and frees @highlighter. */
void ev5_highlighter_finish(struct ev5_highlighter *highlighter, struct ev5_report *report);

static inline u64 ev5_slice_of(const struct ev5_slices *slices, u64 ns)
{
	return slices->count ? ev5_min(ns / slices->length_ns - slices->from_ns / slices->length_ns, slices->count - 1) : 0;
}

#endif
