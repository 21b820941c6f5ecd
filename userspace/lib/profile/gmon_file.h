/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The records of gmon.out, as GNU gprof reads them. This also runs inside
 * profiled programs, so it allocates nothing and calls no stdio.
 */
#ifndef EV5_GMON_FILE_H
#define EV5_GMON_FILE_H

#include "model/portable.h"

/* gprof sums a bin in an int. */
#define EV5_GMON_MAX_HITS	0x7fffffffULL

/* What a sample stands for: @weight hits, of which @rate make one @name. */
struct ev5_gmon_unit {
	char name[16];
	char letter;
	u32 rate;
	u32 weight;
};

struct ev5_gmon_file {
	void (*put)(void *sink, const void *bytes, size_t size);
	void *sink;
	/* Of the object's pointers. */
	size_t address_bytes;
	struct ev5_gmon_unit unit;
};

/* All addresses are link-time ones. */
struct ev5_gmon_histogram {
	u64 start;
	u32 shift;
	size_t bins;
	u64 *samples;
	/* Leave out the empty stretches. That is small, but 'gprof -c' refuses it. */
	bool sparse;
};

/* @period is in nanoseconds or events; zero if unknown, and then samples are the unit. */
struct ev5_gmon_unit ev5_gmon_unit(u64 period, bool is_time, const char *origin);
/* Covers @start to @end with bins of 2^@shift bytes, or wider ones if those were too many. */
struct ev5_gmon_histogram ev5_gmon_layout(u64 start, u64 end, u32 shift);

void ev5_gmon_put_header(const struct ev5_gmon_file *file);
/* gprof needs one, even if empty. False if a bin had to be cut to EV5_GMON_MAX_HITS. */
bool ev5_gmon_put_histogram(const struct ev5_gmon_file *file,
			    const struct ev5_gmon_histogram *histogram);
void ev5_gmon_put_arc(const struct ev5_gmon_file *file, u64 caller, u64 callee, u64 calls);

static inline u64 *ev5_gmon_bin(const struct ev5_gmon_histogram *histogram, u64 address)
{
	return &histogram->samples[(address - histogram->start) >> histogram->shift];
}

#endif
