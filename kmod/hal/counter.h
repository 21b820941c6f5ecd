/* SPDX-License-Identifier: GPL-2.0-only */
/* A counter, its holds, and the CPUs on which it runs. Private to the HAL. */
#ifndef EV5_COUNTER_H
#define EV5_COUNTER_H

#include <linux/list.h>
#include <linux/mutex.h>
#include <linux/sched.h>

#include "hal/hal.h"

/* The holder of a persistent hold. */
#define EV5_NO_CLIENT	EV5_MAX_CLIENTS

/* A hold is @steady if its start insisted on no jitter. */
struct ev5_hold {
	struct list_head link;
	struct ev5_caller holder;
	bool steady;
	struct pid *pid;
	char name[TASK_COMM_LEN];
	unsigned long cpus[];
};

/* What a counter counts, and how. A start that insists on no jitter is @steady. */
struct ev5_program {
	u32 source;
	struct ev5prof_event event;
	struct ev5_offer offer;
	struct ev5prof_interval interval;
	bool jitter;
	bool steady;
};

/* @program is meaningful while there are @holds. */
struct ev5_counter {
	unsigned int index;
	struct list_head holds;
	struct ev5_program program;
};

/* Guards everything declared here. */
extern struct mutex ev5_hal_mutex;
extern struct ev5_counter ev5_counters[EV5PROF_COUNTERS];
/* The clients that hear every source without holding any. */
extern u64 ev5_passive_clients;
/* Those that hear none, and whose holds keep nothing running. */
extern u64 ev5_paused_clients;
/* Those that need their counters only while their targets run. */
extern u64 ev5_following_clients;

#define for_each_counter(counter) \
	for ((counter) = ev5_counters; (counter) < ev5_counters + EV5PROF_COUNTERS; (counter)++)

static inline bool ev5_counter_runs(const struct ev5_counter *counter)
{
	return !list_empty(&counter->holds);
}

static inline u64 ev5_client_bit(unsigned int client)
{
	return client == EV5_NO_CLIENT ? 0 : BIT_ULL(client);
}

int ev5_counters_init(void);
void ev5_counters_exit(void);
int ev5_counter_sync(struct ev5_counter *counter);
int ev5_counters_sync(void);
void ev5_counter_restart(struct ev5_counter *counter);
int ev5_counter_check_coverage(const struct ev5_counter *counter, const struct cpumask *cpus);
void ev5_counter_tell_gaps(const struct ev5_counter *counter, u64 clients);
enum ev5prof_cpu_state ev5_counter_cpu_state(const struct ev5_counter *counter, unsigned int cpu);

#endif
