// SPDX-License-Identifier: GPL-2.0-only
/* pg-monitor SCENE: uses the runtime's functions, and prints what they gave as JSON. */
#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "ev5prof-gmon.h"
#include "spin.h"

#define ADDRESS(function)	((uintptr_t)(function))
#define COUNTERS	70000

/* They lie in this order. */
SPINNER(first)
SPINNER(second)
SPINNER(third)

static NOINLINE void work(void)
{
	first(100 * MS);
	second(200 * MS);
	third(300 * MS);
	stay();
}

static void print_result(const struct ev5prof_gmon_result *result)
{
	printf("\"flags\": %lu, \"period\": %lu, \"samples\": %lu, \"outside\": %lu, \"lost\": %lu, \"dropped\": %lu}\n",
	       result->flags, result->period, result->samples, result->outside, result->lost,
	       result->dropped_calls);
}

static void classic(void)
{
	unsigned short buffer[] = { 7, 7, 7 };

	assert(!monitor(first, third, buffer, 2, 2));
	work();
	assert(!monitor(0));
	assert(buffer[2] == 7 && monitor(0) == -1 && errno == ESRCH);
	printf("[%d, %d]\n", buffer[0], buffer[1]);
}

static uint64_t sum(const uint64_t *counts, size_t length)
{
	return length ? *counts + sum(counts + 1, length - 1) : 0;
}

static void ranges(void)
{
	static uint64_t fine[1000], coarse[2];
	struct ev5prof_gmon_range both[] = {
		{ ADDRESS(third), ADDRESS(work), 3, fine },
		{ ADDRESS(first), ADDRESS(second), 4096, coarse },
	};
	struct ev5prof_gmon_result result;

	assert(!ev5prof_gmon_start(&(struct ev5prof_gmon_options){
		EV5PROF_GMON_PAUSED | EV5PROF_GMON_PLAIN_COUNTS, 0, both, 2
	}));
	first(50 * MS);
	assert(ev5prof_gmon_pause() == 0 && ev5prof_gmon_resume() == 0 && ev5prof_gmon_resume() == 1);
	work();
	assert(ev5prof_gmon_pause() == 1);
	assert(!ev5prof_gmon_flush(NULL));
	printf("{\"flushed\": %lu, ", coarse[0]);
	assert(!ev5prof_gmon_stop(&result));
	printf("\"coarse\": [%lu, %lu], \"fine\": %lu, ", coarse[0], coarse[1], sum(fine, 1000));
	print_result(&result);
}

static void refuse(struct ev5prof_gmon_options options)
{
	assert(ev5prof_gmon_start(&options) == -1 && errno == EINVAL);
}

/* None of them ends the profile that -pg has started. */
static void refusals(void)
{
	uint64_t count;
	struct ev5prof_gmon_range bad[] = { { 8, 16 }, { 15, 20 }, { 9, 9 }, { 1, 2, 0, &count } };
	struct ev5prof_gmon_result result;

	first(1);
	refuse((struct ev5prof_gmon_options){ .ranges = bad, .range_count = 2 });
	refuse((struct ev5prof_gmon_options){ .ranges = bad + 2, .range_count = 1 });
	refuse((struct ev5prof_gmon_options){ .ranges = bad + 3, .range_count = 1 });
	refuse((struct ev5prof_gmon_options){ .range_count = 1 });
	refuse((struct ev5prof_gmon_options){ .flags = 1 << 3 });
	refuse((struct ev5prof_gmon_options){ .max_arcs = EV5PROF_GMON_MAX_ARCS + 1 });
	refuse((struct ev5prof_gmon_options){ .source = "tiem" });
	refuse((struct ev5prof_gmon_options){ .reserved[3] = 1 });
	assert(monitor(second, first, NULL, 0, 0) == -1 && errno == EINVAL);
	assert(!ev5prof_gmon_stop(&result));
	assert(ev5prof_gmon_pause() == -1 && errno == ESRCH);
	assert(ev5prof_gmon_flush(NULL) == -1 && errno == ESRCH);
	printf("{");
	print_result(&result);
}

/* Prints the hits in the counters where glibc's formula puts first(), and in all. */
static void profil_at(unsigned int scale, uintptr_t offset, const char *end)
{
	static unsigned short buffer[COUNTERS];
	size_t low = (ADDRESS(first) - offset) / 2 * scale / 65536;
	size_t high = (ADDRESS(second) - 1 - offset) / 2 * scale / 65536;
	unsigned long inside = 0, all = 0;

	assert(high < COUNTERS);
	memset(buffer, 0, sizeof(buffer));
	assert(!profil(buffer, sizeof(buffer), offset, scale));
	first(100 * MS);
	assert(!profil(buffer, 0, 0, 0));
	for (size_t i = 0; i < COUNTERS; i++) {
		all += buffer[i];
		inside += i >= low && i <= high ? buffer[i] : 0;
	}
	printf("[%lu, %lu]%s", inside, all, end);
}

static void any_scale(void)
{
	unsigned short full = 65000;
	struct ev5prof_gmon_result result;

	assert(!monitor(0));
	printf("{\"scales\": [");
	profil_at(0x10000, ADDRESS(first) - 100000, ", ");
	profil_at(0x4000, ADDRESS(first) - 100001, ", ");
	profil_at(12345, ADDRESS(first) - 500000, ", ");
	profil_at(0x30001, ADDRESS(first) - 20000, ", ");
	profil_at(3, ADDRESS(first) - 1000000000, "], ");
	assert(!profil(&full, sizeof(full), ADDRESS(first), 2));
	first(100 * MS);
	assert(!ev5prof_gmon_flush(&result));
	printf("\"full\": %d, ", full);
	print_result(&result);
}

#ifdef __x86_64__
/* The loop is four bytes, and so lies in one bin. */
#define ONE_BIN(name)								\
	static NOINLINE void name(unsigned long rounds)				\
	{									\
		asm volatile(".p2align 2; 1: nop; nop; loop 1b" : "+c"(rounds));	\
	}

ONE_BIN(twice)
ONE_BIN(once)

static void run_until(void (*loop)(unsigned long rounds), uint64_t samples)
{
	struct ev5prof_gmon_result result;

	while (!ev5prof_gmon_flush(&result) && result.samples < samples)
		loop((samples - result.samples) * 1000);
}

static void big_bins(void)
{
	struct ev5prof_gmon_range range = { ADDRESS(twice), ADDRESS(run_until) };

	assert(!ev5prof_gmon_start(&(struct ev5prof_gmon_options){ .ranges = &range, .range_count = 1 }));
	run_until(twice, 70000);
	run_until(once, 105000);
}
#endif

int main(int argc, char **argv)
{
	if (!strcmp(argv[1], "classic"))
		classic();
	if (!strcmp(argv[1], "ranges"))
		ranges();
	if (!strcmp(argv[1], "refusals"))
		refusals();
	if (!strcmp(argv[1], "scales"))
		any_scale();
#ifdef __x86_64__
	if (!strcmp(argv[1], "big_bins"))
		big_bins();
#endif
	return 0;
}
