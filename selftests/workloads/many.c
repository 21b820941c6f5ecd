// SPDX-License-Identifier: GPL-2.0-only
/* many mappings|threads|processes N: has that many at once, each of which does a little work. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

SPINNER(in_many)

/* Reading it waits until all have been made. */
static int gate[2];

static void *work_and_wait(void *unused)
{
	in_many(MS / 10);
	return (void *)read(gate[0], &unused, 1);
}

static void add_one(const char *kind)
{
	pthread_attr_t small;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 17);
	if (!strcmp(kind, "threads")) {
		pthread_create(&(pthread_t){ 0 }, &small, work_and_wait, NULL);
	} else if (!strcmp(kind, "mappings")) {
		/* With a gap, or the kernel would join them. */
		mprotect(mmap(NULL, 8192, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096, PROT_READ | PROT_EXEC);
		in_many(MS / 10);
	} else if (!fork()) {
		close(gate[1]);
		_exit(!!work_and_wait(NULL));
	}
}

int main(int argc, char **argv)
{
	if (pipe(gate))
		return 1;
	for (int left = atoi(argv[2]); left; left--)
		add_one(argv[1]);
	sleep(3);
	close(gate[1]);
	while (wait(NULL) > 0)
		;
	return 0;
}
