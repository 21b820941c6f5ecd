// SPDX-License-Identifier: GPL-2.0-only
/* pingpong THERE BACK [ROUNDS [NS]]: sends a byte through one FIFO and awaits it from the other, or without ROUNDS returns each. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "spin.h"

SPINNER(burst)

int main(int argc, char **argv)
{
	int there = open(argv[1], O_RDWR), back = open(argv[2], O_RDWR);
	char byte = 0;

	while (argc == 3 && read(there, &byte, 1) > 0 && write(back, &byte, 1) > 0)
		burst(10000);
	for (long left = atol(argv[3]); left-- && write(there, &byte, 1) > 0 && read(back, &byte, 1) > 0;)
		burst(argc > 4 ? atol(argv[4]) : 0);
	return 0;
}
