// SPDX-License-Identifier: GPL-2.0-only
/* timed MS: prints how many nanoseconds a fixed loop took, 13 calls deep, once on each CPU. */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "now.h"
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

/* perf throttles itself on an idle CPU, which would make its samples there look cheap. */
static inline void loop_on_each_cpu(unsigned long amount)
{
	int cpu = sysconf(_SC_NPROCESSORS_ONLN) - 1;
	cpu_set_t own;

	while (cpu && fork())
		cpu--;
	CPU_ZERO(&own);
	CPU_SET(cpu, &own);
	sched_setaffinity(0, sizeof(own), &own);
	descend(DEPTH, amount);
	if (cpu)
		_exit(0);
	while (wait(NULL) > 0)
		;
}

int main(int argc, char **argv)
{
	unsigned long began;

	/* Lets a profiler finish its start, which is no cost per sample. */
	usleep(300000);
	began = now();
	loop_on_each_cpu(atol(argv[1]) * MS);
	printf("%lu\n", now() - began);
	return 0;
}
