// SPDX-License-Identifier: GPL-2.0-only
/* What people type, and what they are shown. */
#include "base/map.h"
#include "base/text.h"
#include "sources/names.h"
#include "unit.h"

static u64 interval(const char *text, bool is_time)
{
	u64 value;

	assert_int_equal(ev5_parse_interval(text, is_time, &value), 0);
	return value;
}

static void intervals_take_units(void **state)
{
	static const char *const wrong[] = { "", "-1", "1.5", "1m", "k", "1e", "0Hz", "1mHz", "1..2s" };
	u64 value;

	assert_int_equal(interval("100k", false), 100000);
	assert_int_equal(interval("2.5M", false), 2500000);
	assert_int_equal(interval("1e6", false), 1000000);
	assert_int_equal(interval("2.5E+3", false), 2500);
	assert_int_equal(interval("1_000_000", false), 1000000);
	assert_int_equal(interval("0x10000", false), 65536);
	assert_int_equal(interval("1T", false), 1000000000000);
	assert_int_equal(interval("1e-3s", true), 10000);
	assert_int_equal(interval(" 1 ms\r", true), 10000);
	assert_int_equal(interval("99", true), 99);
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
	assert_int_equal(ev5_parse_cpus("10, 12 14", &cpus), 0);
	assert_string_equal(ev5_cpus_words(&cpus).text, "0,2-4,7-8,10,12,14");
	assert_true(!ev5_parse_count("1e3", "it", 1000, &value) && value == 1000);
	assert_fails(ev5_parse_count("2k", "it", 1000, &value), "at most 1000");
	assert_fails(ev5_parse_cpus("3-1", &cpus), "no list");
	assert_fails(ev5_parse_cpus("1,", &cpus), "no list");
	assert_fails(ev5_parse_number("-1", "it", 9, &value), "whole number");
}

static u64 parsed(int (*parse)(const char *, u64 *), const char *text)
{
	u64 value;

	if (parse(text, &value))
		fail_msg("%s", ev5_error());
	return value;
}

static void sizes_are_binary_however_they_are_spelt(void **state)
{
	static const char *const wrong[] = { "", "GB", "1,5G", "1GBB", "-1k", "1 2", "1e99", "0x" };
	u64 value;

	assert_int_equal(parsed(ev5_parse_size, "1GB"), 1 << 30);
	assert_int_equal(parsed(ev5_parse_size, "4MB"), 4 << 20);
	assert_int_equal(parsed(ev5_parse_size, "1.5 gb"), 3 << 29);
	assert_int_equal(parsed(ev5_parse_size, "512Mi"), 512 << 20);
	assert_int_equal(parsed(ev5_parse_size, "1T"), 1ULL << 40);
	assert_int_equal(parsed(ev5_parse_size, "64B"), 64);
	assert_int_equal(parsed(ev5_parse_size, "1e6"), 1000000);
	for (size_t i = 0; i < COUNT_OF(wrong); i++)
		assert_fails(ev5_parse_size(wrong[i], &value), "no size");
}

static void durations_have_parts(void **state)
{
	static const char *const wrong[] = { "", "1m30", "30s1m", "1s1s", "1M", "1 2", "1:30", "1,5s", "s" };
	u64 value;

	assert_int_equal(parsed(ev5_parse_duration, "1m30s"), 90 * NS_PER_S);
	assert_int_equal(parsed(ev5_parse_duration, "1h30m"), 5400 * NS_PER_S);
	assert_int_equal(parsed(ev5_parse_duration, "1d"), 86400 * NS_PER_S);
	assert_int_equal(parsed(ev5_parse_duration, "2 weeks"), 1209600 * NS_PER_S);
	assert_int_equal(parsed(ev5_parse_duration, "1H 2min 3.5sec"), 3723500 * NS_PER_MS);
	assert_int_equal(parsed(ev5_parse_duration, "1s500ms"), 1500 * NS_PER_MS);
	assert_int_equal(parsed(ev5_parse_duration, "1e3"), 1000 * NS_PER_S);
	assert_int_equal(parsed(ev5_parse_duration, "999999999w9999999999d"), INT64_MAX);
	for (size_t i = 0; i < COUNT_OF(wrong); i++)
		assert_fails(ev5_parse_duration(wrong[i], &value), "no duration");
}

static void long_durations_are_shown_as_they_are_typed(void **state)
{
	unsigned long long seed = 15;

	assert_string_equal(ev5_duration_words(1209600 * NS_PER_S).text, "14 d");
	assert_string_equal(ev5_duration_words(5404600 * NS_PER_MS).text, "1 h 30 min 5 s");
	assert_string_equal(ev5_duration_words(90500 * NS_PER_MS).text, "90.5 s");
	assert_string_equal(ev5_duration_words(UINT64_MAX).text, "213503 d 23 h 34 min 33 s");
	for (int i = 0; i < 1000; i++) {
		u64 ns = random_below(&seed, 100000000) * NS_PER_S;

		assert_int_equal(parsed(ev5_parse_duration, ev5_duration_words(ns).text), ns);
	}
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
	assert_source("page-faults", "perf:page-faults");
	assert_source("LLC-load-misses", "perf:LLC-load-misses");
	assert_source("r01c2", "perf:r1c2");
	assert_source("scache-misses", "ev5:scache-misses");
	assert_source("perf:10/r11", "perf:10/r11");
}

static void a_typo_gets_the_nearest_names(void **state)
{
	struct ev5_spec spec;

	assert_fails(ev5_parse_source("tiem", &spec), "nearest: time");
	assert_fails(ev5_parse_source("dcache", &spec), "dcache-accesses");
	assert_fails(ev5_parse_source("24", &spec), "0 to 23");
	assert_fails(ev5_parse_source("page-fault", &spec), "nearest: page-faults");
	assert_fails(ev5_parse_source("ev5:lodes", &spec), "loads");
	assert_fails(ev5_parse_spec("time@", &spec), "no interval");
	assert_true(ev5_error_is_misuse());
}

/* @expected has NAME@INTERVAL:MODIFIERS for each source, the last two as numbers. */
static void assert_specs(const char *typed, const char *expected)
{
	struct ev5_spec specs[EV5PROF_COUNTERS];
	struct ev5_words seen = {};
	size_t count = 0;

	if (ev5_parse_specs(typed, specs, &count))
		fail_msg("%s", ev5_error());
	for (size_t i = 0; i < count; i++)
		seen = ev5_words("%s %s@%llu:%u", seen.text, ev5_spec_name(&specs[i]).text,
				 specs[i].interval, specs[i].modifiers);
	assert_string_equal(seen.text + 1, expected);
}

static int parse_specs(const char *typed)
{
	struct ev5_spec specs[EV5PROF_COUNTERS];

	return ev5_parse_specs(typed, specs, &(size_t){ 0 });
}

static void sources_come_in_lists_and_with_modifiers(void **state)
{
	assert_specs("time:u", "time@0:1");
	assert_specs("time:k@1ms,time@2ms:k", "time@10000:2 time@20000:2");
	assert_specs("cycles:upp@1e6, perf:cs:uk", "total-cycles@1000000:5 perf:context-switches@0:0");
	assert_specs("{cycles,instructions}", "total-cycles@0:0 total-issues@0:0");
	assert_specs("cycles@9,2issue,ev5:loads", "total-cycles@9:0 2issue@0:0 ev5:loads@0:0");
	assert_specs("perf:10/r11,perf:10/r12", "perf:10/r11@0:0 perf:10/r12@0:0");
	assert_fails(parse_specs("cycles@1,000"), "comma");
	assert_fails(parse_specs("time@1,5ms"), "comma");
	assert_fails(parse_specs("time,cycles,branches,faults"), "three sources at most");
	assert_fails(parse_specs("time,"), "no source ''");
	assert_fails(parse_specs("cycles:G"), "modifier G");
	assert_fails(parse_specs("{cycles,branches}:u"), "behind each source");
	assert_fails(parse_specs("sched:sched_switch"), "tracepoints");
	assert_fails(parse_specs("cycles/period=1000/"), "cycles@1M");
	assert_fails(parse_specs("4/event=0x3c,umask=0/"), "'4/event=0x3c,umask=0/' needs a raw code");
}

static void a_small_bare_interval_of_time_is_ambiguous(void **state)
{
	struct ev5_spec spec = { EV5PROF_TIME };

	assert_fails(parse_specs("time@99"), "write time@99Hz for a frequency");
	assert_fails(parse_specs("cpu-clock@1k"), "write cpu-clock@1000Hz");
	assert_specs("time@99Hz,time@0,time@10000", "time@101010:0 time@0:0 time@10000:0");
	assert_specs("time@10us,cycles@99", "time@100:0 total-cycles@99:0");
	assert_specs("task-clock@1ms,task-clock@250000", "perf:task-clock@1000000:0 perf:task-clock@250000:0");
	assert_true(!ev5_parse_frequency("99", &spec) && spec.has_interval && spec.interval == 101010);
	assert_true(!ev5_parse_frequency("4k", &spec) && spec.interval == 2500);
	assert_true(!ev5_parse_frequency("max", &spec) && spec.interval == 0);
	assert_fails(ev5_parse_frequency("0", &spec), "no frequency");
	assert_fails(ev5_parse_frequency("1ms", &spec), "no frequency");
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
	assert_escaped("\xf4\x90\x80\x80\xf8\x88\x80\x80\x80", "\\xf4\\x90\\x80\\x80\\xf8\\x88\\x80\\x80\\x80");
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
	  T(sizes_are_binary_however_they_are_spelt), T(durations_have_parts),
	  T(long_durations_are_shown_as_they_are_typed), T(sources_come_in_lists_and_with_modifiers),
	  T(a_small_bare_interval_of_time_is_ambiguous),
	  T(sources_go_by_many_names), T(a_typo_gets_the_nearest_names), T(names_stay_text),
	  T(a_map_agrees_with_an_array))
