// SPDX-License-Identifier: GPL-2.0-only
/* Counts and rates that do not fit the fields of gmon.out. */
#include <math.h>

#include "base/util.h"
#include "profile/gmon_file.h"
#include "unit.h"

#define START	0x1000
#define BINS	(1 << 20)
/* A tag, two addresses, two numbers and a unit; and a tag, two addresses and a count. */
#define HISTOGRAM_BYTES	41
#define ARC_BYTES	21

static DECLARE_ARRAY(u8) written;

static void put(void *unused, const void *bytes, size_t size)
{
	ev5_reserve(&written, written.count + size);
	memcpy(written.at + written.count, bytes, size);
	written.count += size;
}

static const struct ev5_gmon_file file = { put, NULL, sizeof(u64), { "seconds", 's', 100, 1 } };

static u64 field(size_t offset, size_t bytes)
{
	u64 value = 0;

	memcpy(&value, written.at + offset, bytes);
	return value;
}

static u64 hits_at(u64 address)
{
	u64 hits = 0;

	for (size_t at = 0; at < written.count; at += HISTOGRAM_BYTES + 2 * field(at + 17, 4))
		if (address >= field(at + 1, 8) && address < field(at + 9, 8))
			hits += field(at + HISTOGRAM_BYTES + (address - field(at + 1, 8)) / 4 * 2, 2);
	return hits;
}

static void a_hot_bin_does_not_repeat_a_large_histogram(void **state)
{
	struct ev5_gmon_histogram histogram = ev5_gmon_layout(START + 1, START + 4 * BINS, 2);

	assert_int_equal(histogram.bins, BINS);
	histogram.samples = ev5_alloc(BINS, sizeof(u64));
	histogram.samples[5000] = 10000000;
	histogram.samples[BINS - 1] = 65536;
	written.count = 0;
	assert_true(ev5_gmon_put_histogram(&file, &histogram));
	assert_int_equal(hits_at(START + 4 * 5000), 10000000);
	assert_int_equal(hits_at(START + 4 * BINS - 1), 65536);
	assert_true(written.count < BINS);
	histogram.samples[5000] = UINT64_MAX;
	written.count = 0;
	assert_false(ev5_gmon_put_histogram(&file, &histogram));
	assert_int_equal(hits_at(START + 4 * 5000), INT32_MAX);
	free(histogram.samples);
}

static void an_arc_holds_more_than_32_bits(void **state)
{
	u64 calls = 0;

	written.count = 0;
	ev5_gmon_put_arc(&file, 1, 2, 10000000000);
	for (size_t at = 0; at < written.count; at += ARC_BYTES)
		calls += field(at + 17, 4);
	assert_int_equal(calls, 10000000000);
}

static void every_period_keeps_its_size(void **state)
{
	for (u64 period = 1; period <= 1ULL << 40; period += period / 3 + 1) {
		struct ev5_gmon_unit time = ev5_gmon_unit(period, true, false);
		struct ev5_gmon_unit events = ev5_gmon_unit(period, false, false);
		double size = pow(1000, strcspn("_kMGTP", (char []){ events.letter, 0 }));

		assert_true(fabs(1e9 * time.weight / time.rate / period - 1) < 0.0051);
		assert_true(fabs(size * events.weight / events.rate / period - 1) < 0.0051);
	}
}

RUN_TESTS(T(a_hot_bin_does_not_repeat_a_large_histogram), T(an_arc_holds_more_than_32_bits),
	  T(every_period_keeps_its_size))
