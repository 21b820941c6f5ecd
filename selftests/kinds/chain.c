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
#define TEN(what)	what what what what what what what what what what

void unused(volatile int *number)
{
	TEN(TEN(TEN(*number *= 7;)))
}
#endif
