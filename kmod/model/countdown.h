/* SPDX-License-Identifier: GPL-2.0-only OR LGPL-2.1-or-later */
/* From a counter's overflows to samples: the count, its reload, and jitter. */
#ifndef EV5_COUNTDOWN_H
#define EV5_COUNTDOWN_H

#include "model/portable.h"

/* Where events are fed, jitter begins with this plus the counter's number, so that each run gives the same samples. */
#define EV5_FED_SEED	0x21164ULL

/**
 * struct ev5_countdown - one counter's way to its next sample
 * @count: overflows until then
 * @reload: the ticks, or zero while stopped
 * @events: the granted interval
 * @event_shift: log2 of the event count
 * @preload: events by which jitter brings the next overflow forward
 * @random: the state of the jitter's generator
 * @jitter: whether periods are drawn at random
 */
struct ev5_countdown {
	u64 count;
	u64 reload;
	u64 events;
	u32 event_shift;
	u32 preload;
	u64 random;
	bool jitter;
};

/* By the high bits of a 64-bit congruential generator. The kernel's own take locks or give 32 bits, and intervals have 40. */
static __always_inline u64 ev5_random_below(u64 *state, u64 limit)
{
	*state = *state * 6364136223846793005ULL + 1;
	return (__uint128_t)*state * limit >> 64;
}

/* Uniform from half the interval to one and a half. */
static __always_inline void ev5_countdown_draw(struct ev5_countdown *countdown)
{
	u64 period = (countdown->events + 1) / 2 + ev5_random_below(&countdown->random, countdown->events | 1);

	countdown->count = ((period - 1) >> countdown->event_shift) + 1;
	countdown->preload = (countdown->count << countdown->event_shift) - period;
}

static inline struct ev5_countdown ev5_countdown_begin(const struct ev5prof_interval *interval, bool jitter, u64 seed)
{
	struct ev5_countdown countdown = {
		.count = interval->ticks,
		.reload = interval->ticks,
		.events = interval->events,
		.event_shift = __builtin_ctzll(interval->event_count),
		.random = seed,
		.jitter = jitter,
	};

	if (jitter)
		ev5_countdown_draw(&countdown);
	return countdown;
}

/* Lowers the count, reloading it at each zero. Returns how many zeroes there were. A stop may zero @reload at any time, so that is given. */
static inline u64 ev5_countdown_lower(struct ev5_countdown *countdown, u64 overflows, u64 reload)
{
	u64 beyond;

	if (overflows < countdown->count) {
		countdown->count -= overflows;
		return 0;
	}
	beyond = overflows - countdown->count;
	countdown->count = reload;
	if (!beyond)
		return 1;
	countdown->count -= beyond % reload;
	return 1 + beyond / reload;
}

#endif
