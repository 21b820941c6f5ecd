// SPDX-License-Identifier: GPL-2.0-only
/* A library whose one local function is named by the compiler's NAME. */
#include "spin.h"

SPINNER(NAME)

void run(unsigned long amount)
{
	NAME(amount);
	stay();
}
