// SPDX-License-Identifier: GPL-2.0-only
/* Who holds a counter or listens to it, and what they are told. */
#include <linux/pid.h>
#include <linux/rcupdate.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "hal/holds.h"
#include "hal/program.h"
#include "model/sources.h"

/* The clients that have held a source, and so never listen passively. */
static u64 active_clients;

/* The source's counter, if the source is running on it. */
struct ev5_counter *ev5_running_counter(u32 source)
{
	struct ev5_counter *counter;

	for_each_counter(counter)
		if (ev5_counter_runs(counter) && counter->program.source == source)
			return counter;
	return NULL;
}

struct ev5_hold *ev5_hold_find(struct ev5_counter *counter, unsigned int client)
{
	struct ev5_hold *hold;

	list_for_each_entry(hold, &counter->holds, link)
		if (hold->holder.slot == client)
			return hold;
	return NULL;
}

static u64 holders(struct ev5_counter *counter)
{
	struct ev5_hold *hold;
	u64 clients = 0;

	list_for_each_entry(hold, &counter->holds, link)
		clients |= ev5_client_bit(hold->holder.slot);
	return clients;
}

u32 ev5_counter_flags(struct ev5_counter *counter)
{
	return ev5_program_flags(&counter->program) |
	       (ev5_counter_runs(counter) ? EV5PROF_SOURCE_RUNNING : 0) |
	       (ev5_hold_find(counter, EV5_NO_CLIENT) ? EV5PROF_SOURCE_PERSISTENT : 0);
}

static void tell(struct ev5_counter *counter, u64 clients, enum ev5prof_change change)
{
	const struct ev5_program *program = &counter->program;
	struct ev5prof_source_record record = {
		.source = program->source,
		.change = change,
		.flags = ev5_counter_flags(counter),
		.precise_ip = program->offer.precise_ip,
		.interval = program->interval,
	};

	if (ev5_source_is_raw(program->source))
		record.event = program->event;
	ev5_machine.clients->tell_source(clients, &record);
	if (change == EV5PROF_CHANGE_STARTED || change == EV5PROF_CHANGE_INTERVAL)
		ev5_counter_tell_gaps(counter, clients);
}

static void restart(struct ev5_counter *counter, u64 unconcerned)
{
	ev5_counter_restart(counter);
	tell(counter, (holders(counter) | ev5_passive_clients) & ~unconcerned, EV5PROF_CHANGE_INTERVAL);
}

/* Applies a changed interval, and tells all who hear the counter. */
void ev5_holds_restart(struct ev5_counter *counter)
{
	restart(counter, 0);
}

bool ev5_holds_are_steady(struct ev5_counter *counter)
{
	struct ev5_hold *hold;

	list_for_each_entry(hold, &counter->holds, link)
		if (hold->steady)
			return true;
	return false;
}

static struct ev5_hold *new_hold(const struct ev5_caller *holder, const struct cpumask *cpus)
{
	struct ev5_hold *hold = kzalloc(sizeof(*hold) + cpumask_size(), GFP_KERNEL);

	if (!hold)
		return NULL;
	hold->holder = *holder;
	hold->pid = get_pid(task_tgid(current));
	get_task_comm(hold->name, current);
	cpumask_copy(to_cpumask(hold->cpus), cpus);
	return hold;
}

static void free_hold(struct ev5_hold *hold)
{
	list_del(&hold->link);
	put_pid(hold->pid);
	kfree(hold);
}

/* A client's repeated start replaces its hold. A failed one leaves all as it was. */
static int add_hold(struct ev5_counter *counter, const struct ev5_caller *holder,
		    const struct cpumask *cpus)
{
	struct ev5_hold *old = ev5_hold_find(counter, holder->slot);
	struct ev5_hold *hold = new_hold(holder, cpus);
	struct ev5_hold *surplus;
	int err;

	if (!hold)
		return -ENOMEM;
	list_add_tail(&hold->link, &counter->holds);
	err = ev5_counter_sync(counter) ?: ev5_counter_check_coverage(counter, cpus);
	surplus = err ? hold : old;
	if (surplus) {
		free_hold(surplus);
		ev5_counter_sync(counter);
	}
	return err;
}

static void end_passive_listening(u64 clients)
{
	struct ev5_counter *counter;

	if (!(ev5_passive_clients & clients))
		return;
	ev5_passive_clients &= ~clients;
	ev5_counters_sync();
	/* The last counts must include the samples that are on their way. */
	synchronize_rcu_expedited();
	for_each_counter(counter)
		if (ev5_counter_runs(counter))
			tell(counter, clients & ~holders(counter), EV5PROF_CHANGE_STOPPED);
}

/*
 * A counter that runs keeps its program, but takes up jitter. That stays on after the hold has
 * ended, or anyone could restart another's counter again and again, and so starve it.
 */
int ev5_hold_begin(struct ev5_counter *counter, const struct ev5_program *program,
		   const struct ev5_caller *holder, const struct cpumask *cpus)
{
	u64 own = ev5_client_bit(holder->slot), newcomers = own;
	int err;

	if (!ev5_counter_runs(counter)) {
		counter->program = *program;
		newcomers |= ev5_passive_clients;
	}
	err = add_hold(counter, holder, cpus);
	if (err)
		return err;
	ev5_hold_find(counter, holder->slot)->steady = program->steady;
	if (program->jitter && !counter->program.jitter) {
		counter->program.jitter = true;
		restart(counter, own);
	}
	active_clients |= own;
	end_passive_listening(own);
	tell(counter, newcomers, EV5PROF_CHANGE_STARTED);
	return 0;
}

/* Ends one hold, or all if @only is NULL, on behalf of @client. */
void ev5_holds_end(struct ev5_counter *counter, struct ev5_hold *only, unsigned int client)
{
	struct ev5_hold *hold, *next;
	u64 ended = holders(counter);

	list_for_each_entry_safe(hold, next, &counter->holds, link)
		if (!only || hold == only)
			free_hold(hold);
	ended &= ~holders(counter);
	ev5_counter_sync(counter);
	/* Other holds keep the counter going, and a sample may be on its way. */
	if (ended && ev5_counter_runs(counter))
		synchronize_rcu_expedited();
	tell(counter, ended & ~ev5_client_bit(client), EV5PROF_CHANGE_REVOKED);
	tell(counter, (ended & ev5_client_bit(client)) |
		      (ev5_counter_runs(counter) ? 0 : ev5_passive_clients),
	     EV5PROF_CHANGE_STOPPED);
}

static void pause_locked(u64 client)
{
	ev5_paused_clients |= client;
	ev5_counters_sync();
	/* Other holds may keep the counters going, and a sample may be on its way. */
	synchronize_rcu_expedited();
}

static int resume_locked(u64 client)
{
	struct ev5_counter *counter;
	int err;

	ev5_paused_clients &= ~client;
	err = ev5_counters_sync();
	if (err)
		pause_locked(client);
	else
		for_each_counter(counter)
			ev5_counter_tell_gaps(counter, client);
	return err;
}

int ev5_hal_pause(unsigned int client, bool paused)
{
	int err = 0;

	mutex_lock(&ev5_hal_mutex);
	if (paused)
		pause_locked(ev5_client_bit(client));
	else
		err = resume_locked(ev5_client_bit(client));
	mutex_unlock(&ev5_hal_mutex);
	return err;
}

/* Lets a client that has never held a source hear whatever runs. */
void ev5_hal_listen(unsigned int client)
{
	u64 bit = ev5_client_bit(client);
	struct ev5_counter *counter;

	mutex_lock(&ev5_hal_mutex);
	if (!((active_clients | ev5_passive_clients) & bit)) {
		ev5_passive_clients |= bit;
		ev5_counters_sync();
		for_each_counter(counter)
			if (ev5_counter_runs(counter))
				tell(counter, bit, EV5PROF_CHANGE_STARTED);
	}
	mutex_unlock(&ev5_hal_mutex);
}

void ev5_hal_follow(unsigned int client)
{
	mutex_lock(&ev5_hal_mutex);
	ev5_following_clients |= ev5_client_bit(client);
	ev5_counters_sync();
	mutex_unlock(&ev5_hal_mutex);
}

/* No new delivery to the client begins after this; wait a grace period for the rest. */
void ev5_hal_forget(unsigned int client)
{
	struct ev5_counter *counter;

	mutex_lock(&ev5_hal_mutex);
	active_clients &= ~ev5_client_bit(client);
	end_passive_listening(ev5_client_bit(client));
	for_each_counter(counter) {
		struct ev5_hold *hold = ev5_hold_find(counter, client);

		if (hold)
			ev5_holds_end(counter, hold, client);
	}
	ev5_paused_clients &= ~ev5_client_bit(client);
	ev5_following_clients &= ~ev5_client_bit(client);
	mutex_unlock(&ev5_hal_mutex);
}
