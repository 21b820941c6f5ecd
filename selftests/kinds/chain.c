// SPDX-License-Identifier: GPL-2.0-only
/* All of its time is in main, outer, inner and an inlined function. With UNUSED it has much code that nothing calls. */
#include "../workloads/spin.h"

static inline __attribute__((always_inline)) void tucked(void)
{
	spin(20 * MS);
}

NOINLINE void inner(void)
{
	tucked();
}

NOINLINE void outer(void)
{
	inner();
	stay();
}

int main(void)
{
	outer();
	return 0;
}

#ifdef UNUSED
void unused(volatile int *number)
{
#pragma GCC unroll 1000
	for (int i = 0; i < 1000; i++)
		*number *= 7;
}
#endif
