/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * EV5PROF_CONFIG_WALL. A running thread is sampled by its counter. For the others the scheduler's
 * tracepoints only keep time: a wait leaves the stack as it is, so that can be read when the wait
 * is over, and only if a sample has fallen in it.
 */
#ifndef EV5_WALL_H
#define EV5_WALL_H

#include <linux/seqlock.h>
#include <linux/workqueue.h>

#include "dev/client.h"
#include "dev/waiters.h"

/**
 * struct ev5_due - the samples of a wait that are yet to be delivered
 * @place: where it was; nothing is due without a task
 * @spells: the wait itself, and then that for a CPU. Either may have no samples
 */
struct ev5_due {
	struct ev5_place place;
	struct ev5prof_spell spells[2];
};

/**
 * struct ev5_wall_cpu - a CPU's part
 * @due: of the task that runs there
 * @work: delivers that as soon as the task has its memory, and interrupts are on
 * @wall: its owner
 */
struct ev5_wall_cpu {
	struct ev5_due due;
	struct irq_work work;
	struct ev5_wall *wall;
};

/**
 * struct ev5_wall - a client's sampling of waits
 * @client: its owner
 * @waiters: its threads
 * @cpus: by CPU
 * @sequence: of the next two
 * @halted_at: since when its clock stands still, or U64_MAX
 * @halted_ns: for how long it has before
 * @interval_ns: between samples; zero until a source of time has started, and nothing is tracked until then
 * @events: their weight
 * @source: their source
 * @clock_mutex: guards changes to all these, and the next two; it nests in the HAL's
 * @source_runs: the client hears that source
 * @is_paused: or muted
 * @collect_mutex: serialises collections, and guards the rest
 * @collector: a kernel thread can borrow another task's memory
 * @request: what it is to do
 * @round: counts them
 * @collected: of the task that it is at
 */
struct ev5_wall {
	struct ev5_client *client;
	struct ev5_waiters *waiters;
	struct ev5_wall_cpu __percpu *cpus;
	seqcount_t sequence;
	u64 halted_at;
	u64 halted_ns;
	u64 interval_ns;
	u64 events;
	u32 source;
	struct mutex clock_mutex;
	bool source_runs;
	bool is_paused;
	struct mutex collect_mutex;
	struct work_struct collector;
	struct ev5prof_waits *request;
	u32 round;
	struct ev5_due collected;
};

/* @now is by the client's clock, which is @behind that of the records. */
struct ev5_wall_time {
	u64 now;
	u64 behind;
};

static inline struct ev5_wall_time ev5_wall_time(struct ev5_wall *wall)
{
	struct ev5_wall_time time;
	unsigned int sequence;

	do {
		sequence = raw_read_seqcount_begin(&wall->sequence);
		time.behind = wall->halted_ns;
		time.now = min(ktime_get_mono_fast_ns(), wall->halted_at) - time.behind;
	} while (read_seqcount_retry(&wall->sequence, sequence));
	return time;
}

/* In wall.c. The last three do nothing for a client without the flag. */
int ev5_wall_create(struct ev5_client *client);
void ev5_wall_destroy(struct ev5_client *client);
void ev5_wall_hear(struct ev5_client *client, const struct ev5prof_source_record *record);
void ev5_wall_pause(struct ev5_client *client, bool paused);

/* In wall_hooks.c. */
int ev5_wall_attach(struct ev5_wall *wall);
/* When it returns, no hook runs and nothing is due. */
void ev5_wall_detach(struct ev5_wall *wall);
/* Adds the target's threads that wait already. It takes NULL too. */
void ev5_wall_find_waiters(struct ev5_wall *wall);
/* With the bin's lock, and for a task that is on no CPU: samples its wait so far. Returns whether any are due. */
bool ev5_wall_settle(struct ev5_wall *wall, struct ev5_waiter *waiter, struct ev5_due *due);

/* In wall_collect.c. */
void ev5_wall_run_collector(struct work_struct *work);
int ev5_wall_collect(struct ev5_client *client, struct ev5prof_waits *request);

/* In spell.c; interrupts are off. The last returns false for a sample that is to be delivered like any other. */
bool ev5_spell_has_room(const struct ev5_client *client);
void ev5_spell_deliver(struct ev5_client *client, struct ev5_due *due);
bool ev5_spell_take_running(struct ev5_client *client, const struct ev5_tally *tally, const struct ev5_hit *hit);

#endif
