// SPDX-License-Identifier: GPL-2.0-only
/*
 * faulter PAGES [FIFO]: takes that many page faults in each of two threads and in two children, one of
 * which is born late. With FIFO, the others wait until that is written to.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static long pages;
static int gate[2];

static void *fault(void *unused)
{
	long size = pages * getpagesize();
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(memory, size, MADV_NOHUGEPAGE);
	if (read(gate[0], &(char){ 0 }, 1) != 1)
		abort();
	for (long at = 0; at < size; at += getpagesize())
		memory[at] = 1;
	return NULL;
}

static void start_child(void)
{
	if (!fork())
		_exit(!!fault(NULL));
}

int main(int argc, char **argv)
{
	pthread_t thread;

	pages = atol(argv[1]);
	if (pipe(gate))
		abort();
	start_child();
	pthread_create(&thread, NULL, fault, NULL);
	if (argc > 2) {
		close(creat("ready", 0600));
		close(open(argv[2], O_RDONLY));
	}
	if (write(gate[1], "open", 4) != 4)
		abort();
	fault(NULL);
	pthread_join(thread, NULL);
	start_child();
	while (wait(NULL) > 0)
		;
	return 0;
}
