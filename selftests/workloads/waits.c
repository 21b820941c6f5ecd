// SPDX-License-Identifier: GPL-2.0-only
/*
 * waits KIND [NUMBER...]: threads that work and wait for known times. It prints what each function took, in microseconds.
 *
 *   shares MS          one thread works and polls, one naps and works, and main joins them
 *   rhythm MS NS NAP   in each period of NS, works and then sleeps for the last NAP of it
 *   mutex ROUNDS       "holder" sleeps with a mutex, for which "queuer" waits
 *   pool THREADS MS    those sleep for good, and main for a time
 *   rivals MS          two threads that never sleep share one CPU
 *   stall              1.5 s of light work, of which 80 ms are in one call
 */
#define _GNU_SOURCE
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "now.h"
#include "spin.h"

#define TIMED(name, body)						\
	static _Atomic unsigned long name##_ns;				\
	static NOINLINE void name(unsigned long amount)			\
	{								\
		unsigned long began = now();				\
									\
		body;							\
		name##_ns += now() - began;				\
	}
#define TELL(name)	printf(#name " %lu\n", name##_ns / 1000)

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_t threads[2];
static unsigned long numbers[3];

static NOINLINE void sleep_until(unsigned long ns)
{
	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &(struct timespec){ ns / (1000 * MS), ns % (1000 * MS) }, NULL);
}

TIMED(do_work, spin(amount))
TIMED(do_poll, poll(NULL, 0, amount))
TIMED(do_nap, sleep_until(amount))
TIMED(do_join, pthread_join(threads[amount], NULL))
TIMED(do_lock, pthread_mutex_lock(&mutex))
TIMED(do_stall, spin(amount))

static void *poller(void *unused)
{
	for (unsigned long end = now() + numbers[0] * MS; now() < end; do_poll(7))
		do_work(3 * MS);
	return NULL;
}

static void *napper(void *unused)
{
	for (unsigned long end = now() + numbers[0] * MS / 2; now() < end; do_work(MS / 50))
		do_nap(now() + MS / 10);
	return NULL;
}

static void *holder(void *unused)
{
	pthread_setname_np(pthread_self(), "holder");
	for (unsigned long round = 0; round < numbers[0]; round++) {
		do_lock(0);
		do_nap(now() + 20 * MS);
		pthread_mutex_unlock(&mutex);
		do_nap(now() + 5 * MS);
	}
	return NULL;
}

static void *queuer(void *unused)
{
	pthread_setname_np(pthread_self(), "queuer");
	for (unsigned long round = 0; round < numbers[0]; round++) {
		do_poll(6);
		do_lock(0);
		do_work(MS / 4);
		pthread_mutex_unlock(&mutex);
	}
	return NULL;
}

static void *idler(void *unused)
{
	pthread_setname_np(pthread_self(), "idler");
	do_poll(-1);
	return NULL;
}

static void *rival(void *unused)
{
	do_work(numbers[0] * MS);
	return NULL;
}

static void run_pair(void *(*first)(void *), void *(*second)(void *))
{
	pthread_create(&threads[0], NULL, first, NULL);
	pthread_create(&threads[1], NULL, second, NULL);
	do_join(0);
	do_join(1);
}

static void keep_rhythm(unsigned long period, unsigned long nap)
{
	for (unsigned long next = now() + period, end = next + numbers[0] * MS; next < end; next += period) {
		unsigned long left = next - nap - now();

		do_work(left < period ? left : 0);
		do_nap(next);
	}
}

static void keep_pool(void)
{
	pthread_attr_t small;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 256 << 10);
	for (unsigned long i = 0; i < numbers[0]; i++)
		if (pthread_create(&threads[0], &small, idler, NULL))
			exit(1);
	puts("ready");
	fflush(stdout);
	do_poll(numbers[1]);
}

static void compete(void)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	run_pair(rival, rival);
}

static void stall_once(void)
{
	for (int round = 0; round < 142; round++) {
		do_work(10 * MS);
		if (round == 80)
			do_stall(80 * MS);
	}
}

int main(int argc, char **argv)
{
	for (int i = 2; i < argc && i < 5; i++)
		numbers[i - 2] = atol(argv[i]);
	prctl(PR_SET_TIMERSLACK, 1);
	if (!strcmp(argv[1], "shares"))
		run_pair(poller, napper);
	else if (!strcmp(argv[1], "rhythm"))
		keep_rhythm(numbers[1], numbers[2]);
	else if (!strcmp(argv[1], "mutex"))
		run_pair(holder, queuer);
	else if (!strcmp(argv[1], "pool"))
		keep_pool();
	else if (!strcmp(argv[1], "rivals"))
		compete();
	else
		stall_once();
	TELL(do_work);
	TELL(do_poll);
	TELL(do_nap);
	TELL(do_join);
	TELL(do_lock);
	return 0;
}
