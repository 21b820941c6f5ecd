// SPDX-License-Identifier: GPL-2.0-only
/*
 * pingpong THERE BACK [ROUNDS [NS]]: sends a byte through one FIFO and awaits it from the other,
 * and prints how many nanoseconds the rounds took. Without ROUNDS it returns each byte.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "now.h"
#include "spin.h"

SPINNER(burst)

static int there, back;

static void serve(long rounds, unsigned long work)
{
	for (char byte = 0; rounds-- && write(there, &byte, 1) > 0 && read(back, &byte, 1) > 0;)
		burst(work);
}

int main(int argc, char **argv)
{
	unsigned long began;
	char byte;

	there = open(argv[1], O_RDWR);
	back = open(argv[2], O_RDWR);
	while (argc == 3 && read(there, &byte, 1) > 0 && write(back, &byte, 1) > 0)
		burst(10000);
	/* Neither the other player's start nor a profiler's is a cost of the rounds. */
	serve(1, 0);
	usleep(300000);
	began = now();
	serve(atol(argv[3]), argc > 4 ? atol(argv[4]) : 0);
	printf("%lu\n", now() - began);
	return 0;
}
