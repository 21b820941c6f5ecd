// SPDX-License-Identifier: GPL-2.0-only
/* slowed MS: four functions, of which thirty takes $SLOWER percent longer. */
#include <stdlib.h>

#include "spin.h"

#define ROUNDS	10

SPINNER(forty)
SPINNER(thirty)
SPINNER(twenty)
SPINNER(ten)

int main(int argc, char **argv)
{
	unsigned long tenth = strtoul(argv[1], NULL, 10) * MS / ROUNDS / 10;
	long slower = atol(getenv("SLOWER") ?: "0");

	for (int round = 0; round < ROUNDS; round++) {
		forty(4 * tenth);
		thirty(3 * tenth * (100 + slower) / 100);
		twenty(2 * tenth);
		ten(tenth);
	}
	return 0;
}
