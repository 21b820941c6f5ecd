// SPDX-License-Identifier: GPL-2.0-only
/* What people type: intervals, durations, sizes, numbers, lists of CPUs and sources. */
#include "base/text.h"
#include "fuzz.h"
#include "sources/names.h"

void fuzz_make_seeds(void)
{
	static const char *const seeds[] = {
		"65536", "100k", "2.5M", "250us", "1.5 ms", "4kHz", "32µs", "2min", "1h", "64KiB",
		"0x1f", "18446744073709551615", "0,2-5,8191", "time@1ms", "ProfileTotalCycles@2M",
		"ev5:loads@100k", "perf:page-faults@1", "perf:r1a8", "cycles:pp", "raw1", "19",
	};

	for (size_t i = 0; i < COUNT_OF(seeds); i++)
		fuzz_seed_text(seeds[i]);
}

/* What is printed reads back as the same. */
static void try_cpus(const char *text)
{
	struct ev5_cpus cpus = {}, again = {};
	struct ev5_words words;

	if (ev5_parse_cpus(text, &cpus))
		return;
	words = ev5_cpus_words(&cpus);
	if (!strstr(words.text, "..."))
		assert(!ev5_parse_cpus(words.text, &again) && !memcmp(&cpus, &again, sizeof(cpus)));
}

void fuzz_one(const u8 *data, size_t size)
{
	char *text = strndup((const char *)data, size);
	struct ev5_spec spec;
	u64 value;

	for (int is_time = 0; is_time < 2; is_time++)
		if (!ev5_parse_interval(text, is_time, &value))
			ev5_interval_words(value, is_time);
	if (!ev5_parse_duration(text, &value))
		assert(value <= INT64_MAX && *ev5_duration_words(value).text);
	if (!ev5_parse_number(text, "it", UINT32_MAX, &value))
		assert(value <= UINT32_MAX);
	ev5_parse_size(text, &value);
	if (!ev5_parse_spec(text, &spec))
		assert(*ev5_spec_name(&spec).text);
	try_cpus(text);
	ev5_print_escaped(fuzz_sink(), text);
	free(text);
}
