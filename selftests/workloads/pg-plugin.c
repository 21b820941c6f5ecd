// SPDX-License-Identifier: GPL-2.0-only
/* A library whose work is in a function called NAME, and which works as it loads too. */
#include "spin.h"

SPINNER(NAME)
SPINNER(while_loading)

static __attribute__((constructor)) void load(void)
{
	while_loading(50 * MS);
	stay();
}

void run(unsigned long instructions)
{
	NAME(instructions);
	stay();
}
