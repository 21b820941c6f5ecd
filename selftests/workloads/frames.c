// SPDX-License-Identifier: GPL-2.0-only
/*
 * frames KIND MS: works under a stack that is "deep", in a "signal" handler, or whose
 * frame pointer is "wild", makes a "loop", or leads into memory that "churns".
 */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "spin.h"

#define DEPTH		300
#define PAGE_BYTES	65536
#define STACK_BYTES	(16 * PAGE_BYTES)

SPINNER(leaf)

static unsigned long amount;

static NOINLINE void recurse(int depth)
{
	if (depth)
		recurse(depth - 1);
	else
		leaf(amount);
	stay();
}

static void handler(int number)
{
	leaf(amount);
	stay();
}

static NOINLINE void raiser(void)
{
	raise(SIGUSR1);
	stay();
}

/* Works while its frame record names @caller as the one before it. */
static NOINLINE void *misled(void *caller)
{
	void *volatile *record = __builtin_frame_address(0);
	void *true_caller = *record;

	*record = caller ?: (void *)record;
	leaf(amount);
	*record = true_caller;
	return NULL;
}

/* The page lies above the thread's stack, where a walk would go on. */
static void churn(void)
{
	int flags = MAP_PRIVATE | MAP_ANONYMOUS;
	char *stack = mmap(NULL, STACK_BYTES + PAGE_BYTES, PROT_READ | PROT_WRITE, flags, -1, 0);
	char *page = stack + STACK_BYTES;
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, stack, STACK_BYTES);
	pthread_create(&thread, &attributes, misled, page);
	while (pthread_tryjoin_np(thread, NULL)) {
		memset(page, 0x41, 64);
		munmap(page, PAGE_BYTES);
		mmap(page, PAGE_BYTES, PROT_READ | PROT_WRITE, flags | MAP_FIXED, -1, 0);
	}
}

int main(int argc, char **argv)
{
	amount = atol(argv[2]) * MS;
	signal(SIGUSR1, handler);
	if (!strcmp(argv[1], "deep"))
		recurse(DEPTH);
	else if (!strcmp(argv[1], "signal"))
		raiser();
	else if (!strcmp(argv[1], "churns"))
		churn();
	else
		misled(strcmp(argv[1], "loop") ? (void *)0xffff888012345678 : NULL);
	return 0;
}
