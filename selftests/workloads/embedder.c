// SPDX-License-Identifier: GPL-2.0-only
/* embedder SCENE: a program that uses libev5prof. Its profile is ev5prof.data. */
#define _GNU_SOURCE
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <libev5prof.h>

#include "../starve.h"
#include "spin.h"

#define check(truth)								\
	do {									\
		if (!(truth))							\
			errx(1, "not true: %s (%s)", #truth, ev5prof_error());	\
	} while (0)
#define check_fails(call, words)	check((call) == -1 && strstr(ev5prof_error(), words))

SPINNER(inside)
SPINNER(outside)
SPINNER(in_thread)

static struct ev5prof_recorder *recorder;

static void prepare(void)
{
	recorder = ev5prof_recorder_new("ev5prof.data");
	check(!ev5prof_recorder_add_source(recorder, "time@0"));
}

static void sources(void)
{
	static const char *const names[] = { "0", "dcache-misses", "cache-misses" };
	struct ev5prof_device *device = ev5prof_device_open();
	uint64_t granted;

	check(device);
	check(!ev5prof_device_set_interval(device, "time", 25000, &granted));
	printf("%s %s %lu\n", ev5prof_version(), ev5prof_device_get_backend(device), granted);
	check_fails(ev5prof_device_set_interval(device, "cache-misses", 1, NULL), "unsupported");
	check(!ev5prof_device_query(device, "tmie"));
	for (size_t i = 0; i < 3; i++) {
		struct ev5prof_source_info *info = ev5prof_device_query(device, names[i]);

		printf("%s %lu %d %d %s\n", ev5prof_source_info_get_name(info),
		       ev5prof_source_info_get_interval(info), ev5prof_source_info_is_running(info),
		       ev5prof_source_info_is_synthetic(info),
		       ev5prof_source_info_get_obstacle(info) ?: "null");
		ev5prof_source_info_free(info);
	}
	ev5prof_device_close(device);
}

/* 100 ms in all, in regions of less than an interval. */
static void regions(void)
{
	prepare();
	check(!ev5prof_recorder_pause(recorder));
	check(!ev5prof_recorder_start(recorder));
	outside(10 * MS);
	for (int i = 0; i < 2000; i++) {
		check(!ev5prof_recorder_resume(recorder));
		inside(MS / 20);
		check(!ev5prof_recorder_pause(recorder));
		outside(MS / 30);
	}
	check(!ev5prof_recorder_stop(recorder));
	check_fails(ev5prof_recorder_resume(recorder), "has been stopped");
	check_fails(ev5prof_recorder_start(recorder), "has been stopped");
}

static void *after_barrier(void *barrier)
{
	pthread_barrier_wait(barrier);
	in_thread(50 * MS);
	stay();
	return NULL;
}

/* The thread is older than the recorder, which nobody stops before it is freed. */
static void threads(void)
{
	pthread_barrier_t barrier;
	pthread_t thread;

	pthread_barrier_init(&barrier, NULL, 2);
	pthread_create(&thread, NULL, after_barrier, &barrier);
	prepare();
	check(!ev5prof_recorder_set_stacks(recorder, EV5PROF_STACKS_AUTO));
	check(!ev5prof_recorder_start(recorder));
	pthread_barrier_wait(&barrier);
	inside(50 * MS);
	pthread_join(thread, NULL);
}

/* A signal that the program blocks must wait for it, and not go to the library's thread. */
static void signals(void)
{
	struct sigaction action;
	sigset_t set;

	prepare();
	check(!ev5prof_recorder_start(recorder));
	sigprocmask(SIG_BLOCK, NULL, &set);
	for (int number = 1; number < 32; number++)
		check(!sigismember(&set, number) && !sigaction(number, NULL, &action) &&
		      (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN));
	sigaddset(&set, SIGTERM);
	sigprocmask(SIG_BLOCK, &set, NULL);
	kill(getpid(), SIGTERM);
	usleep(200000);
	check(sigwaitinfo(&set, NULL) == SIGTERM);
}

/* SIGXFSZ would end the program. */
static void full_file(void)
{
	struct rlimit limit = { 1, RLIM_INFINITY };

	prepare();
	check(!ev5prof_recorder_start(recorder));
	setrlimit(RLIMIT_FSIZE, &limit);
	inside(10 * MS);
	check_fails(ev5prof_recorder_stop(recorder), "cannot write ev5prof.data");
}

static void forks(void)
{
	int status;

	prepare();
	check(!ev5prof_recorder_start(recorder));
	if (!fork()) {
		check_fails(ev5prof_recorder_pause(recorder), "the parent's");
		check_fails(ev5prof_recorder_stop(recorder), "the parent's");
		ev5prof_recorder_free(recorder);
		exit(0);
	}
	check(wait(&status) > 0 && !status);
	inside(50 * MS);
}

/* The first start fails for a reason that goes away. */
static void retry(void)
{
	prepare();
	check(!chdir("/proc"));
	check_fails(ev5prof_recorder_start(recorder), "cannot write ev5prof.data");
	check(!chdir(getenv("PWD")) && !ev5prof_recorder_start(recorder));
	check_fails(ev5prof_recorder_start(recorder), "already running");
	inside(20 * MS);
}

/* Returns whether it has made a profile. */
static bool record_briefly(void)
{
	int err, cause;

	recorder = ev5prof_recorder_new("ev5prof.data");
	err = !recorder || ev5prof_recorder_add_source(recorder, "time@0") ||
	      ev5prof_recorder_set_stacks(recorder, EV5PROF_STACKS_AUTO) || ev5prof_recorder_start(recorder);
	if (!err) {
		inside(MS);
		err = ev5prof_recorder_stop(recorder);
	}
	cause = errno;
	ev5prof_recorder_free(recorder);
	recorder = NULL;
	check(!err || (cause == ENOMEM && strstr(ev5prof_error(), "memory")) ||
	      (cause == EAGAIN && strstr(ev5prof_error(), "thread")));
	return !err;
}

/* Prints how many allocations failed, and how many errors that gave. */
static void starved(void)
{
	int failures = -1, errors = 0;

	for (; !starving; failures++) {
		starving = true;
		errors += !record_briefly();
	}
	starving = false;
	printf("{ \"failures\": %d, \"errors\": %d }\n", failures, errors);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = {
		{ "sources", sources }, { "regions", regions }, { "threads", threads },
		{ "signals", signals }, { "full-file", full_file }, { "forks", forks },
		{ "retry", retry }, { "starved", starved },
	};

	for (size_t i = 0; argc == 2 && i < sizeof(scenes) / sizeof(*scenes); i++) {
		if (strcmp(argv[1], scenes[i].name))
			continue;
		scenes[i].play();
		ev5prof_recorder_free(recorder);
		return 0;
	}
	errx(2, "no such scene");
}
