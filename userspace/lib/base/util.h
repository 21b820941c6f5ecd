/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What all of the library needs: errors, memory, arithmetic, the clock and small files. */
#ifndef EV5_UTIL_H
#define EV5_UTIL_H

#include "base/memory.h"

#define COUNT_OF(array)	(sizeof(array) / sizeof((array)[0]))
#define PS_PER_NS	1000
#define NS_PER_US	1000ULL
#define NS_PER_MS	1000000ULL
#define NS_PER_S	1000000000ULL

static inline int ev5_compare(u64 a, u64 b)
{
	return (a > b) - (a < b);
}

static inline u64 ev5_min(u64 a, u64 b)
{
	return a < b ? a : b;
}

static inline u64 ev5_max(u64 a, u64 b)
{
	return a > b ? a : b;
}

/* Of @count items of @size, sorted by a leading u64: how many have it at most @key. */
size_t ev5_rank(const void *items, size_t count, size_t size, u64 key);
#define ev5_rank_in(array, key)	ev5_rank((array)->at, (array)->count, sizeof(*(array)->at), key)

/* The clock of the kernel's records: CLOCK_MONOTONIC, without a time namespace's offset. */
u64 ev5_now(void);
/* Nanoseconds since 1970, as files have them. */
u64 ev5_date(void);
/* The start of a file, without a final newline. Empty if it cannot be read. It allocates nothing. */
__printf(3, 4) char *ev5_read_file(char *text, size_t size, const char *path_format, ...);
/* All of a file, or else an empty text; to be freed. */
char *ev5_read_whole(const char *path);

static inline u64 ev5_gcd(u64 a, u64 b)
{
	while (b) {
		u64 rest = a % b;

		a = b;
		b = rest;
	}
	return a;
}

static inline u64 ev5_cycles_to_ns(u64 cycles, u64 cycle_ps)
{
	return ((__uint128_t)cycles * cycle_ps + PS_PER_NS / 2) / PS_PER_NS;
}

#endif
