// SPDX-License-Identifier: GPL-2.0-only
/* lines MS: one function, with a quarter of its work in one that is inlined. */
#include <stdlib.h>

#include "spin.h"

#define LOOP(rounds)	for (volatile unsigned long left = rounds; left; left--)

static inline __attribute__((always_inline)) void inlined(unsigned long rounds)
{
	LOOP(rounds); /* a quarter */
}

static NOINLINE void outer(unsigned long rounds)
{
	inlined(rounds);
	LOOP(3 * rounds); /* three quarters */
}

/* The names that g++ and both of rustc's schemes would give. */
static void in_cxx(unsigned long amount) asm("_ZN6shapes6circle4areaEi");
static void in_rust(unsigned long amount) asm("_ZN4core3fmt5write17h0123456789abcdefE");
static void in_new_rust(unsigned long amount) asm("_RNvNtCs1234_7mycrate6parser5parse");

SPINNER(in_cxx)
SPINNER(in_rust)
SPINNER(in_new_rust)

int main(int argc, char **argv)
{
	unsigned long amount = atol(argv[1]) * MS;

	outer(amount / 24);
	in_cxx(amount / 50);
	in_rust(amount / 50);
	in_new_rust(amount / 50);
	return 0;
}
