// SPDX-License-Identifier: GPL-2.0-only
/* What people type, and what they are shown. */
#include "device/names.h"
#include "unit.h"
#include "util/map.h"
#include "util/text.h"

static u64 interval(const char *text, bool is_time)
{
	u64 value;

	assert_int_equal(ev5_parse_interval(text, is_time, &value), 0);
	return value;
}

static void intervals_take_units(void **state)
{
	static const char *const wrong[] = { "", "-1", "1.5", "1m", "k", "1e6", "0Hz", "1mHz", "1..2s" };
	u64 value;

	assert_int_equal(interval("100k", false), 100000);
	assert_int_equal(interval("2.5M", false), 2500000);
	assert_int_equal(interval("10000", true), 10000);
	assert_int_equal(interval("250us", true), 2500);
	assert_int_equal(interval("1.5ms", true), 15000);
	assert_int_equal(interval("4kHz", true), 2500);
	assert_int_equal(interval("99999999999999999999G", false), UINT64_MAX);
	assert_fails(ev5_parse_interval("1ms", false, &value), "no number of events");
	for (size_t i = 0; i < COUNT_OF(wrong); i++)
		assert_fails(ev5_parse_interval(wrong[i], true, &value), "no interval");
}

static void durations_sizes_and_cpus_are_read(void **state)
{
	struct ev5_cpus cpus = {};
	u64 value;

	assert_true(!ev5_parse_duration("1.5", &value) && value == 1500 * NS_PER_MS);
	assert_true(!ev5_parse_duration("2m", &value) && value == 120 * NS_PER_S);
	assert_true(!ev5_parse_size("64k", &value) && value == 65536);
	assert_int_equal(ev5_parse_cpus("7,0,2-4,8", &cpus), 0);
	assert_string_equal(ev5_cpus_words(&cpus).text, "0,2-4,7-8");
	assert_fails(ev5_parse_cpus("3-1", &cpus), "no list");
	assert_fails(ev5_parse_cpus("1,", &cpus), "no list");
	assert_fails(ev5_parse_number("-1", "it", 9, &value), "whole number");
}

static void assert_source(const char *typed, const char *name)
{
	struct ev5_spec spec;

	assert_int_equal(ev5_parse_source(typed, &spec), 0);
	assert_string_equal(ev5_spec_name(&spec).text, name);
}

static void sources_go_by_many_names(void **state)
{
	assert_source("DCache-Misses", "dcache-misses");
	assert_source("ProfileDcacheMisses", "dcache-misses");
	assert_source("Profile2Issue", "2issue");
	assert_source("8", "dcache-misses");
	assert_source("cycles", "total-cycles");
	assert_source("cache-misses", "cache-misses");
	assert_source("ev5:Scache_Misses", "ev5:scache-misses");
	assert_source("perf:faults", "perf:page-faults");
	assert_source("perf:r01c2", "perf:r1c2");
	assert_source("perf:llc-load-misses", "perf:LLC-load-misses");
	assert_source("perf:10/r11", "perf:10/r11");
}

static void a_typo_gets_the_nearest_names(void **state)
{
	struct ev5_spec spec;

	assert_fails(ev5_parse_source("tiem", &spec), "nearest: time");
	assert_fails(ev5_parse_source("dcache", &spec), "dcache-accesses");
	assert_fails(ev5_parse_source("24", &spec), "0 to 23");
	assert_fails(ev5_parse_source("page-faults", &spec), "write perf:page-faults");
	assert_fails(ev5_parse_source("ev5:lodes", &spec), "loads");
	assert_fails(ev5_parse_spec("time@", &spec), "no interval");
	assert_true(ev5_error_is_misuse());
}

static void assert_escaped(const char *text, const char *expected)
{
	char *escaped = ev5_escape(text, ";");

	assert_string_equal(escaped, expected);
	free(escaped);
}

static void names_stay_text(void **state)
{
	assert_escaped("a b[c] \xc3\xa9\xf0\x9f\x98\x80", "a b[c] \xc3\xa9\xf0\x9f\x98\x80");
	assert_escaped("a;b\n\033[2J\x7f", "a\\x3bb\\x0a\\x1b[2J\\x7f");
	assert_escaped("\xff\xc0\x8a\xe2\x82", "\\xff\\xc0\\x8a\\xe2\\x82");
	assert_escaped("\xc2\x9b\xed\xa0\x80", "\\xc2\\x9b\\xed\\xa0\\x80");
	assert_escaped("\xe2\x80\xae\xe2\x80\xac", "\\xe2\\x80\\xae\\xe2\\x80\\xac");
}

static void a_map_agrees_with_an_array(void **state)
{
	unsigned long long seed = 4;
	struct ev5_map map = {};
	u64 plain[500] = {};

	for (u64 step = 1; step < 200000; step++) {
		u64 key = random_below(&seed, COUNT_OF(plain));

		assert_int_equal(ev5_map_get(&map, key, ~key), plain[key]);
		plain[key] = random_below(&seed, 2) * step;
		if (plain[key])
			*ev5_map_at(&map, key, ~key) = step;
		else
			ev5_map_remove(&map, key, ~key);
	}
	ev5_map_free(&map);
}

RUN_TESTS(T(intervals_take_units), T(durations_sizes_and_cpus_are_read),
	  T(sources_go_by_many_names), T(a_typo_gets_the_nearest_names), T(names_stay_text),
	  T(a_map_agrees_with_an_array))
