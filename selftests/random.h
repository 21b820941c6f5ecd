/* SPDX-License-Identifier: GPL-2.0-only */
/* Seeded numbers, the same on every machine. */
#ifndef RANDOM_H
#define RANDOM_H

static inline unsigned long long random_bits(unsigned long long *state)
{
	*state ^= *state << 13;
	*state ^= *state >> 7;
	*state ^= *state << 17;
	return *state;
}

static inline unsigned long long random_below(unsigned long long *state, unsigned long long bound)
{
	return (random_bits(state) >> 11) % bound;
}

#endif
