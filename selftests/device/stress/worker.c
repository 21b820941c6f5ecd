// SPDX-License-Identifier: GPL-2.0-only
/* A process whose threads use the same few files in every way, until it is killed. */
#include <pthread.h>
#include <stdarg.h>
#include <sys/resource.h>

#include "stress.h"

#define THREADS		3
#define FILES		3
#define NOTICE_BYTES	65536

__thread unsigned long long dice;

/* The numbers stay, and dup2() changes what is behind them under the other threads' feet. */
static int files[FILES];

static __thread struct {
	__u64 *words;
	size_t bytes;
} mapping;

void fault(const char *format, ...)
{
	char text[256];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	if (COUNT(faults) < 20)
		dprintf(STDOUT_FILENO, "# %s\n", text);
}

static void reopen(int fd)
{
	int fresh = open(EV5PROF_DEVICE, O_RDWR | (one_in(4) ? 0 : O_NONBLOCK));

	if (fresh < 0)
		return;
	COUNT(opens);
	/* Default rings are large, and would leave few clients with a table. */
	if (!one_in(8))
		random_call_of(fresh, EV5PROF_IOC_CONFIGURE);
	dup2(fresh, fd);
	close(fresh);
}

static void read_some(int fd)
{
	if (one_in(3))
		poll(&(struct pollfd){ fd, POLLIN }, 1, below(2));
	else if (read(fd, output + below(OUTPUT_BYTES), PICK(0, 1, below(512), OUTPUT_BYTES)) > 0)
		COUNT(reads);
}

/* The sizes are guessed, since any thread may have replaced the file. */
static void map_some(int fd)
{
	size_t page = getpagesize(), ring = 4096 << below(6), index = below(4);
	size_t bytes = page + (1 + below(2)) * (index ? ring : NOTICE_BYTES);
	off_t offset = index * (page + 2 * (ring > NOTICE_BYTES ? ring : NOTICE_BYTES));
	void *words;

	if (one_in(4)) {
		bytes = page * (1 + below(3));
		offset = EV5PROF_COUNTERS_OFFSET + page * below(3);
	}
	words = map(fd, bytes, offset);
	if (words == MAP_FAILED)
		return;
	COUNT(mappings);
	if (mapping.words)
		munmap(mapping.words, mapping.bytes);
	mapping.words = words;
	mapping.bytes = bytes;
}

static void scribble(int fd)
{
	struct ev5prof_ring_control *control = (void *)mapping.words;

	if (!control)
		return;
	control->tail = PICK(control->head, control->head, control->head + 1, control->head - 1,
			     control->head - (4096 << below(6)), random_bits(&dice));
	if (one_in(4))
		control->head = random_bits(&dice);
	for (int i = 0; i < 16; i++)
		mapping.words[below(mapping.bytes / 8)] = random_bits(&dice);
}

static void fork_some(int fd)
{
	pid_t child = fork();

	if (!child) {
		for (int i = below(8); i; i--)
			random_call(fd);
		if (one_in(4))
			execl("/proc/self/exe", "idler", NULL);
		_exit(0);
	}
	if (child < 0)
		return;
	COUNT(forks);
	if (one_in(2))
		kill(child, SIGKILL);
	while (waitpid(child, NULL, 0) < 0 && errno == EINTR)
		;
}

static void work_a_little(int fd)
{
	if (one_in(8))
		prctl(PR_SET_NAME, one_in(2) ? "one" : "another");
	if (one_in(4))
		pin(below(2));
	burn();
}

static void *act(void *seed)
{
	static const struct {
		void (*action)(int fd);
		unsigned int weight;
	} actions[] = {
		{ random_call, 800 }, { read_some, 50 }, { map_some, 60 }, { scribble, 50 },
		{ work_a_little, 25 }, { reopen, 12 }, { fork_some, 3 },
	};

	for (dice = ADDRESS(seed);;) {
		unsigned int lot = below(1000), i = 0;

		while (lot >= actions[i].weight)
			lot -= actions[i++].weight;
		actions[i].action(files[below(FILES)]);
	}
	return NULL;
}

/* The others spend much of their time queueing for the counters' lock. These calls need none. */
static void *hurry(void *seed)
{
	for (dice = ADDRESS(seed);;)
		random_call_of(files[below(FILES)],
			       PICK(EV5PROF_IOC_INFO, EV5PROF_IOC_CONFIGURE, EV5PROF_IOC_TARGET,
				    EV5PROF_IOC_RANGES, EV5PROF_IOC_RULES, EV5PROF_IOC_DRAIN, EV5PROF_IOC_EMU_READ,
				    EV5PROF_IOC_EMU_FEED, EV5PROF_IOC_WAITS));
	return NULL;
}

static void interrupt(int signal)
{
}

/* All workers begin with one file in common. */
void run_worker(uid_t user, int inherited)
{
	pthread_t threads[THREADS];

	/* The kernel's own threads come first, or a replug takes minutes in a slow guest. */
	MUST(!setpriority(PRIO_PROCESS, 0, 19));
	if (user)
		become(user);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = interrupt }, NULL);
	for (int i = 0; i < FILES; i++) {
		files[i] = dup(inherited);
		if (i)
			reopen(files[i]);
	}
	for (int i = 0; i < THREADS; i++)
		MUST(!pthread_create(&threads[i], NULL, i ? act : hurry, (void *)random_bits(&dice)));
	/* Ends blocking reads and long feeds. */
	for (;;) {
		usleep(50000);
		pthread_kill(threads[below(THREADS)], SIGUSR1);
	}
}
