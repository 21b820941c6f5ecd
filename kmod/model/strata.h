/* SPDX-License-Identifier: GPL-2.0-only OR LGPL-2.1-or-later */
/*
 * Samples a time that comes in pieces. It is cut into intervals, and each has one sample at a random
 * place. So the count is never off by more than one, and no rhythm of the pieces can bias it.
 */
#ifndef EV5_STRATA_H
#define EV5_STRATA_H

#include "model/countdown.h"

/**
 * struct ev5_strata - one thread's way to its next sample
 * @left: the time until then
 * @rest: from then to the end of that sample's interval
 * @random: the state of the generator
 */
struct ev5_strata {
	u64 left;
	u64 rest;
	u64 random;
};

/* Puts the next sample into the interval that begins after the present one. */
static inline void ev5_strata_draw(struct ev5_strata *strata, u64 interval)
{
	u64 place = ev5_random_below(&strata->random, interval);

	strata->left = strata->rest + place;
	strata->rest = interval - place;
}

static inline struct ev5_strata ev5_strata_begin(u64 interval, u64 seed)
{
	struct ev5_strata strata = { .random = seed };

	ev5_strata_draw(&strata, interval);
	return strata;
}

/* Returns how many samples fall in the next @time. */
static inline u64 ev5_strata_pass(struct ev5_strata *strata, u64 time, u64 interval)
{
	u64 count = 0;

	while (time > strata->left) {
		u64 whole;

		time -= strata->left;
		whole = time > strata->rest ? (time - strata->rest) / interval : 0;
		time -= whole * interval;
		count += 1 + whole;
		ev5_strata_draw(strata, interval);
	}
	strata->left -= time;
	return count;
}

#endif
