// SPDX-License-Identifier: LGPL-2.1-or-later
#include <pthread.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "guard.h"
#include "reader.h"

/* It does not poll, since the program may close the descriptor. */
#define REST_NS		(20 * NS_PER_MS)
/* A directory's links to itself, then the main thread's and the reader's. */
#define LAST_TASK_LINKS	4

static void (*reader_work)(void);
/* A reader ends when it finds that this has moved on. */
static uintptr_t generation;
static u32 reader_thread;

/* A program whose main() ends in pthread_exit() lasts as long as any of its threads. */
static bool is_the_last_thread(void)
{
	struct stat status;
	char letter;

	return !stat("/proc/self/task", &status) && status.st_nlink <= LAST_TASK_LINKS &&
	       readlink("/proc/self/exe", &letter, 1) < 0 && errno == ENOENT;
}

static void *read_rings(void *own_generation)
{
	bool wanted = true;

	pthread_setname_np(pthread_self(), "ev5prof-gmon");
	while (wanted && !is_the_last_thread()) {
		struct guard guard;

		guard_enter(&guard);
		wanted = generation == (uintptr_t)own_generation;
		if (wanted) {
			reader_thread = gettid();
			reader_work();
		}
		guard_leave(&guard, 0);
		nanosleep(&(struct timespec){ 0, REST_NS }, NULL);
	}
	return NULL;
}

/* It inherits the guard's mask, and so never takes one of the program's signals. */
int reader_start(void (*work)(void))
{
	pthread_t thread;
	int cause;

	reader_work = work;
	generation++;
	cause = pthread_create(&thread, NULL, read_rings, (void *)generation);
	return cause ?: pthread_detach(thread);
}

void reader_stop(void)
{
	generation++;
	reader_thread = 0;
}

bool reader_is(u32 thread)
{
	return thread && thread == reader_thread;
}
