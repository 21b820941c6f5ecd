// SPDX-License-Identifier: GPL-2.0-only
/*
 * timed MS: prints how many nanoseconds a fixed loop took, 13 calls deep.
 * timed COMMAND ARGUMENT...: the same for a command, whose output is dropped.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "spin.h"

#define DEPTH	13

SPINNER(leaf)

static NOINLINE void descend(int depth, unsigned long amount)
{
	if (depth > 2)
		descend(depth - 1, amount);
	else
		leaf(amount);
	stay();
}

static void run(char **argv)
{
	int status;

	if (!fork()) {
		if (freopen("/dev/null", "w", stdout))
			execvp(argv[0], argv);
		_exit(127);
	}
	if (wait(&status) < 0 || status)
		exit(1);
}

int main(int argc, char **argv)
{
	struct timespec from, to;

	/* Lets a profiler finish its start, which is no cost per sample. */
	usleep(300000);
	clock_gettime(CLOCK_MONOTONIC, &from);
	if (argc > 2)
		run(argv + 1);
	else
		descend(DEPTH, atol(argv[1]) * MS);
	clock_gettime(CLOCK_MONOTONIC, &to);
	printf("%ld\n", (to.tv_sec - from.tv_sec) * 1000 * MS + to.tv_nsec - from.tv_nsec);
	return 0;
}
