// SPDX-License-Identifier: GPL-2.0-only
/* threads SAMPLES THREADS STACKS FILE: makes up a seeded profile of elapsed time, whose threads work and wait by turns. */
#include "base/quantity.h"
#include "maker.h"
#include "random.h"

#define FUNCTIONS	5000
#define MAX_NEW_FRAMES	5
#define WAITING_STACKS	16
#define MEAN_TURN	20
#define PID		1000

struct thread {
	u64 running;
	u64 asleep;
	/* Zero while it runs. */
	u64 waits_in;
};

static struct maker maker;
static unsigned long long seed = 21164;

/* Each branches off near the end of an earlier one. */
static u64 *make_stacks(u64 count)
{
	u64 app = make_object(&maker, EV5_OBJECT_FILE, "/nowhere/app", "01");
	u64 *stacks = ev5_alloc(count, sizeof(*stacks)), locations[FUNCTIONS];

	for (u64 i = 0; i < FUNCTIONS; i++) {
		u64 node = make_node(&maker, 0, app, 16 * i, ev5_words("function_%llu", i).text);

		locations[i] = ev5_node_at(&maker.profile, node)->location;
	}
	for (u64 i = 0; i < count; i++) {
		u64 node = i ? ev5_node_at(&maker.profile, stacks[random_below(&seed, i)])->caller : 0;

		for (u64 more = 1 + random_below(&seed, MAX_NEW_FRAMES); more; more--)
			node = ev5_profile_add(&maker.profile, EV5_NODES,
					       &(struct ev5_node){ node, locations[random_below(&seed, FUNCTIONS)] });
		stacks[i] = node;
	}
	return stacks;
}

static struct thread *make_threads(u64 count)
{
	struct thread *threads = ev5_alloc(count, sizeof(*threads));

	for (u64 i = 0; i < count; i++) {
		threads[i].running = make_thread(&maker, PID, PID + i, "worker");
		threads[i].asleep = make_state(&maker, threads[i].running, EV5PROF_ASLEEP, threads[i / 2].running);
	}
	return threads;
}

int main(int argc, char **argv)
{
	u64 samples, count, distinct, *stacks;
	struct thread *threads;

	if (argc != 5 || ev5_parse_number(argv[1], "SAMPLES", UINT32_MAX, &samples) ||
	    ev5_parse_number(argv[2], "THREADS", samples, &count) || !count ||
	    ev5_parse_number(argv[3], "STACKS", samples, &distinct) || distinct < WAITING_STACKS) {
		fputs("usage: threads SAMPLES THREADS STACKS FILE\n", stderr);
		return 2;
	}
	make_open(&maker, argv[4], "bench", NS_PER_S);
	make_source(&maker, "time", EV5PROF_SOURCE_TIME_UNIT | EV5PROF_SOURCE_SYNTHETIC, NS_PER_MS);
	ev5_profile_set_number(&maker.profile, EV5_FACT_CONFIG_FLAGS, EV5PROF_CONFIG_USER_FRAMES | EV5PROF_CONFIG_WALL);
	stacks = make_stacks(distinct);
	threads = make_threads(count);
	for (u64 i = 0; i < samples; i++) {
		struct thread *thread = &threads[i % count];

		if (!random_below(&seed, MEAN_TURN))
			thread->waits_in = thread->waits_in ? 0 : stacks[random_below(&seed, WAITING_STACKS)];
		maker.thread = thread->waits_in ? thread->asleep : thread->running;
		maker.ns = i * NS_PER_MS / count;
		make_samples(&maker, thread->waits_in ?: stacks[random_below(&seed, distinct)], 1);
	}
	make_close(&maker);
	return 0;
}
