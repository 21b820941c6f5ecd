// SPDX-License-Identifier: GPL-2.0-only
/* swarm N MICROSECONDS: N short-lived processes, one after another, with no exec. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

SPINNER(in_swarm)

int main(int argc, char **argv)
{
	for (int left = atoi(argv[1]); left; left--) {
		if (!fork()) {
			in_swarm(atol(argv[2]) * 1000);
			_exit(0);
		}
		wait(NULL);
	}
	return 0;
}
