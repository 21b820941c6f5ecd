// SPDX-License-Identifier: GPL-2.0-only
#include "model/strata.h"
#include "random.h"
#include "unit.h"

#define INTERVAL	1000

static void the_count_is_never_off_by_more_than_one(void **state)
{
	struct ev5_strata strata = ev5_strata_begin(INTERVAL, 1);
	unsigned long long seed = 1;
	u64 time = 0, count = 0;

	for (int i = 0; i < 200000; i++) {
		u64 piece = random_below(&seed, 1ULL << i % 24);

		time += piece;
		count += ev5_strata_pass(&strata, piece, INTERVAL);
		assert_in_range(count, time / INTERVAL, time / INTERVAL + 1);
	}
}

static void pieces_in_step_with_the_interval_get_their_shares(void **state)
{
	struct ev5_strata strata = ev5_strata_begin(INTERVAL, 2);
	u64 in_the_tenth = 0;

	for (int i = 0; i < 100000; i++) {
		in_the_tenth += ev5_strata_pass(&strata, INTERVAL / 10, INTERVAL);
		ev5_strata_pass(&strata, INTERVAL - INTERVAL / 10, INTERVAL);
	}
	assert_in_range(in_the_tenth, 9500, 10500);
}

static void threads_that_wait_once_and_briefly_get_their_share(void **state)
{
	unsigned long long seed = 3;
	u64 count = 0;

	for (int i = 0; i < 100000; i++) {
		struct ev5_strata strata = ev5_strata_begin(INTERVAL, random_bits(&seed));

		count += ev5_strata_pass(&strata, INTERVAL / 10, INTERVAL);
	}
	assert_in_range(count, 9500, 10500);
}

RUN_TESTS(T(the_count_is_never_off_by_more_than_one), T(pieces_in_step_with_the_interval_get_their_shares),
	  T(threads_that_wait_once_and_briefly_get_their_share))
