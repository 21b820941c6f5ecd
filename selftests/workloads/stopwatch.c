// SPDX-License-Identifier: GPL-2.0-only
/* stopwatch COMMAND...: prints how many nanoseconds the command took, and drops its output. */
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct timespec from, to;
	int status;

	/* Lets a profiler finish its start, which is no cost per sample. */
	usleep(300000);
	clock_gettime(CLOCK_MONOTONIC, &from);
	if (!fork())
		return freopen("/dev/null", "w", stdout) && execvp(argv[1], argv + 1);
	wait(&status);
	clock_gettime(CLOCK_MONOTONIC, &to);
	printf("%ld\n", (to.tv_sec - from.tv_sec) * 1000000000 + to.tv_nsec - from.tv_nsec);
	return !!status;
}
