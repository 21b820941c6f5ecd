// SPDX-License-Identifier: GPL-2.0-only
/* Two functions with equal code, and one with two names. */
#include "../workloads/spin.h"

#define TWIN(name)	__attribute__((noinline)) void name(unsigned long amount) { spin(amount); }

TWIN(castor)
TWIN(pollux)

__attribute__((noinline)) void single(unsigned long amount)
{
	spin(amount + 1);
}

void __single_alias(unsigned long amount) __attribute__((alias("single")));

int main(int argc, char **argv)
{
	pollux(argc * 15 * MS);
	single(argc * 5 * MS);
	if (argc > 1)
		castor(argc);
	return 0;
}
