// SPDX-License-Identifier: GPL-2.0-only
/* A label without a size, which never runs, and after it the function that does, which loses its name. */
#include "../workloads/spin.h"

asm(".text; .globl label; .type label, @function; label: ret");

SPINNER(hidden)

int main(void)
{
	hidden(20 * MS);
	return 0;
}
