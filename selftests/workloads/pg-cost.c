// SPDX-License-Identifier: GPL-2.0-only
/* pg-cost: the nanoseconds that -pg adds to a call, with one callee for a call site and with 16. */
#include <stdio.h>
#include <time.h>

#include "spin.h"

#define CALLS		2000000
#define CALLEES		16
#define UNPROFILED	__attribute__((no_instrument_function))

#define FOUR(each, name)	each(name##0) each(name##1) each(name##2) each(name##3)
#define SIXTEEN(each)		FOUR(each, a) FOUR(each, b) FOUR(each, c) FOUR(each, d)
#define LIST(name)		name,
/* The call makes it build the same frame with -pg as without. */
#define DEFINE(name)	static NOINLINE void name(void) { nothing(); stay(); }

static NOINLINE UNPROFILED void nothing(void)
{
}

SIXTEEN(DEFINE)
UNPROFILED DEFINE(bare)

static NOINLINE UNPROFILED double time_calls(void (*const *callees)(void), unsigned int count)
{
	struct timespec start, end;

	clock_gettime(CLOCK_MONOTONIC, &start);
	for (unsigned int i = 0; i < CALLS; i++)
		callees[i & (count - 1)]();
	clock_gettime(CLOCK_MONOTONIC, &end);
	return ((end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec)) / CALLS;
}

int main(void)
{
	static void (*const profiled[CALLEES])(void) = { SIXTEEN(LIST) }, (*const plain[])(void) = { bare };
	double floor = time_calls(plain, 1), one = time_calls(profiled, 1);

	printf("%.1f %.1f\n", one - floor, time_calls(profiled, CALLEES) - floor);
	return 0;
}
