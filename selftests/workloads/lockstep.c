// SPDX-License-Identifier: GPL-2.0-only
/* lockstep NS PERIODS: begins each period of the clock with a tenth of it in one function. */
#include <stdlib.h>

#include "now.h"
#include "spin.h"

SPINNER(tenth)

static NOINLINE void rest(unsigned long until)
{
	while (now() < until)
		spin(500);
}

int main(int argc, char **argv)
{
	unsigned long period = strtoul(argv[1], NULL, 10), next = now();

	for (long left = atol(argv[2]); left; left--) {
		tenth(period / 10);
		next += period;
		rest(next);
	}
	return 0;
}
