// SPDX-License-Identifier: GPL-2.0-only
/* shares MS: main calls sixty, and middle, which calls thirty and ten. */
#include <stdlib.h>

#include "spin.h"

#define ROUNDS	10

SPINNER(sixty)
SPINNER(thirty)
SPINNER(ten)

static NOINLINE void middle(unsigned long tenth)
{
	thirty(3 * tenth);
	ten(tenth);
	stay();
}

int main(int argc, char **argv)
{
	unsigned long tenth = strtoul(argv[1], NULL, 10) * MS / ROUNDS / 10;

	for (int round = 0; round < ROUNDS; round++) {
		sixty(6 * tenth);
		middle(tenth);
	}
	return 0;
}
