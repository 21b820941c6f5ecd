// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Profiles its own sorting, but not the shuffling, and prints the top functions.
 *
 *	cc -O2 region.c -o region $(pkg-config --cflags --libs libev5prof)
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include <libev5prof.h>

#define PROFILE	"region.data"
#define COUNT	100000
#define ROUNDS	5
#define TOP	5

static unsigned int numbers[COUNT];

static void check(bool succeeded)
{
	if (!succeeded)
		errx(1, "%s", ev5prof_error());
}

static __attribute__((noinline)) void shuffle(void)
{
	for (size_t i = 0; i < COUNT; i++)
		numbers[i] = random();
}

static int compare(const void *left, const void *right)
{
	const unsigned int *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

static void record(void)
{
	struct ev5prof_recorder *recorder = ev5prof_recorder_new(PROFILE);

	check(recorder);
	check(!ev5prof_recorder_pause(recorder));
	check(!ev5prof_recorder_start(recorder));
	for (int round = 0; round < ROUNDS; round++) {
		shuffle();
		check(!ev5prof_recorder_resume(recorder));
		qsort(numbers, COUNT, sizeof(*numbers), compare);
		check(!ev5prof_recorder_pause(recorder));
	}
	check(!ev5prof_recorder_stop(recorder));
	ev5prof_recorder_free(recorder);
}

static void print_top(void)
{
	struct ev5prof_report *report = ev5prof_report_open(PROFILE, NULL, "symbol");

	check(report);
	for (size_t i = 0; i < TOP; i++) {
		struct ev5prof_row *row = ev5prof_report_get_row(report, i);

		if (row)
			printf("%5.1f%% +- %.1f  %s\n", ev5prof_row_get_percent(row),
			       ev5prof_row_get_margin(row), ev5prof_row_get_label(row, "symbol"));
	}
	ev5prof_report_close(report);
}

int main(void)
{
	record();
	print_top();
	return 0;
}
