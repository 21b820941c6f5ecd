// SPDX-License-Identifier: GPL-2.0-only
/* A library whose one local function is named by the compiler's NAME, and is called from a frame of FRAME bytes. */
#include "spin.h"

SPINNER(NAME)

void run(unsigned long amount)
{
	volatile char frame[FRAME];

	frame[0] = 0;
	NAME(amount + frame[0]);
	stay();
}
