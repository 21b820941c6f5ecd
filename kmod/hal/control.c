// SPDX-License-Identifier: GPL-2.0-only
/* Query, set, start and stop: who may have which counter, at what interval. */
#include <linux/pid.h>
#include <linux/rcupdate.h>
#include <linux/slab.h>

#include "hal/counter.h"
#include "hal/interval.h"
#include "hal/overflow.h"

/* A privileged start joins unprivileged holds at up to this many times its own rate. */
#define MAX_FLOOD	16

struct ev5_machine ev5_machine __read_mostly;

static struct ev5prof_interval stored_intervals[EV5_SOURCE_SLOTS];
/* The clients that have held a source, and so never listen passively. */
static u64 active_clients;

static u32 time_ps(bool is_time)
{
	return is_time ? ev5_machine.cycle_ps : 0;
}

/* The source's counter, if the source is running on it. */
static struct ev5_counter *running_counter(u32 source)
{
	struct ev5_counter *counter;

	for_each_counter(counter)
		if (ev5_counter_runs(counter) && counter->program.source == source)
			return counter;
	return NULL;
}

static struct ev5_hold *find_hold(struct ev5_counter *counter, unsigned int client)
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

static bool event_is_valid(u32 source, const struct ev5prof_event *event)
{
	if (event->kind == EV5PROF_EVENT_NONE)
		return !event->type && !event->config;
	if (!ev5_source_is_raw(source))
		return false;
	switch (event->kind) {
	case EV5PROF_EVENT_EV5:
		return !event->type && event->config && event->config < EV5PROF_EV5_EVENTS;
	case EV5PROF_EVENT_SOURCE:
		return !event->type && event->config < EV5PROF_TABLE_SOURCES;
	default:
		return event->kind == EV5PROF_EVENT_PERF;
	}
}

/* Works out what a start of @source would run. The offer says if it cannot. */
static int make_program(struct ev5_program *program, u32 source,
			const struct ev5prof_event *raw_event, struct cpumask *uncovered)
{
	struct ev5prof_event *event = &program->event;

	if (!ev5_source_exists(source) || !event_is_valid(source, raw_event))
		return -EINVAL;
	*program = (struct ev5_program){
		.source = source,
		.event = { .kind = EV5PROF_EVENT_SOURCE, .config = source },
		.interval = stored_intervals[source],
	};
	if (ev5_source_is_raw(source))
		*event = *raw_event;
	ev5_interval_set_unit(&program->interval, time_ps(ev5_event_is_time(event)));

	if (event->kind == EV5PROF_EVENT_NONE)
		program->offer.reason = EV5PROF_NO_EVENT_GIVEN;
	else if (event->kind == EV5PROF_EVENT_SOURCE && !ev5_source_event(event->config))
		program->offer.reason = EV5PROF_NOT_ON_EV5;
	else
		ev5_machine.backend->offer(ev5_source_counter(source), event, &program->offer,
					   uncovered);
	return program->offer.error;
}

/* The counters whose sources keep a supported @program off its own. */
static unsigned long blocking_counters(const struct ev5_program *program)
{
	const struct ev5_backend *backend = ev5_machine.backend;
	unsigned int index = ev5_source_counter(program->source);
	const struct ev5_program *other = &ev5_counters[index].program;
	unsigned long blocking = 0;

	if (ev5_counter_runs(&ev5_counters[index])) {
		if (other->source == program->source && ev5_event_equal(&other->event, &program->event))
			return 0;
		blocking = BIT(index);
	}
	if (!index || !backend->compatible || !ev5_counter_runs(&ev5_counters[3 - index]))
		return blocking;
	other = &ev5_counters[3 - index].program;
	if (index == 1 ? backend->compatible(&program->event, &other->event) :
			 backend->compatible(&other->event, &program->event))
		return blocking;
	return blocking | BIT(3 - index);
}

static bool may_displace(const struct ev5_caller *caller, struct ev5_counter *counter)
{
	struct ev5_hold *hold;

	list_for_each_entry(hold, &counter->holds, link)
		if (hold->holder.privileged)
			return false;
	return caller->privileged;
}

/* The source of the first of @counters that the caller cannot have, if any. */
static u32 find_blocker(const struct ev5_caller *caller, unsigned long counters)
{
	struct ev5_counter *counter;

	for_each_counter(counter)
		if (counters & BIT(counter->index) && !may_displace(caller, counter))
			return counter->program.source;
	return EV5PROF_NONE;
}

static u32 program_flags(const struct ev5_program *program)
{
	return (program->offer.reason ? 0 : EV5PROF_SOURCE_SUPPORTED) |
	       (program->offer.synthetic ? EV5PROF_SOURCE_SYNTHETIC : 0) |
	       (ev5_event_is_time(&program->event) ? EV5PROF_SOURCE_TIME_UNIT : 0) |
	       (program->jitter ? EV5PROF_SOURCE_JITTER : 0);
}

static u32 counter_flags(struct ev5_counter *counter)
{
	return program_flags(&counter->program) |
	       (ev5_counter_runs(counter) ? EV5PROF_SOURCE_RUNNING : 0) |
	       (find_hold(counter, EV5_NO_CLIENT) ? EV5PROF_SOURCE_PERSISTENT : 0);
}

static void tell(struct ev5_counter *counter, u64 clients, enum ev5prof_change change)
{
	const struct ev5_program *program = &counter->program;
	struct ev5prof_source_record record = {
		.source = program->source,
		.change = change,
		.flags = counter_flags(counter),
		.precise_ip = program->offer.precise_ip,
		.interval = program->interval,
	};

	if (ev5_source_is_raw(program->source))
		record.event = program->event;
	ev5_clients_tell_source(clients, &record);
	if (change == EV5PROF_CHANGE_STARTED || change == EV5PROF_CHANGE_INTERVAL)
		ev5_counter_tell_gaps(counter, clients);
}

static void describe_holds(const struct ev5_caller *caller, struct ev5prof_query *query,
			   struct ev5_counter *counter)
{
	struct ev5_hold *hold = list_first_entry(&counter->holds, struct ev5_hold, link);

	query->flags = counter_flags(counter);
	query->counted = counter->program.offer.counted;
	query->precise_ip = counter->program.offer.precise_ip;
	query->in_force = counter->program.interval;
	if (caller->privileged || (!hold->holder.privileged && uid_eq(caller->uid, hold->holder.uid))) {
		query->holder_pid = pid_vnr(hold->pid);
		memcpy(query->holder_name, hold->name, sizeof(query->holder_name));
	}
	list_for_each_entry(hold, &counter->holds, link)
		query->holds++;
}

static void add_totals(struct ev5prof_query *query)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		const struct ev5_totals *totals = per_cpu_ptr(&ev5_totals[query->source], cpu);

		query->interrupts += READ_ONCE(totals->interrupts);
		query->samples += READ_ONCE(totals->samples);
		query->strays += READ_ONCE(totals->strays);
	}
}

static int query_locked(const struct ev5_caller *caller, struct ev5prof_query *query,
			struct cpumask *uncovered)
{
	struct ev5_counter *counter = running_counter(query->source);
	struct ev5prof_event event = query->event;
	struct ev5_program program;
	int err;

	if (counter && ev5_source_is_raw(query->source) &&
	    ev5_event_equal(&event, &(struct ev5prof_event){}))
		event = counter->program.event;
	err = make_program(&program, query->source, &event, uncovered);
	if (err)
		return err;
	*query = (struct ev5prof_query){
		.source = query->source,
		.flags = program_flags(&program),
		.event = event,
		.uncovered = query->uncovered,
		.counted = program.offer.counted,
		.stored = program.interval,
		.counter = ev5_source_counter(query->source),
		.reason = program.offer.reason,
		.precise_ip = program.offer.precise_ip,
		.blocker = program.offer.reason ? EV5PROF_NONE :
						  find_blocker(caller, blocking_counters(&program)),
	};
	if (counter && ev5_event_equal(&counter->program.event, &program.event))
		describe_holds(caller, query, counter);
	if (caller->privileged)
		add_totals(query);
	return 0;
}

int ev5_hal_query(const struct ev5_caller *caller, struct ev5prof_query *query,
		  struct cpumask *uncovered)
{
	int err;

	mutex_lock(&ev5_hal_mutex);
	err = query_locked(caller, query, uncovered);
	mutex_unlock(&ev5_hal_mutex);
	return err;
}

/* For a call that names no event, any raw source will do. */
static int check_source(u32 source)
{
	struct ev5_program program;
	int err = make_program(&program, source, &(struct ev5prof_event){}, NULL);

	if (err || ev5_source_is_raw(source))
		return err;
	return program.offer.reason ? -EOPNOTSUPP : 0;
}

static int set_locked(struct ev5prof_set *set)
{
	struct ev5_counter *counter = running_counter(set->source);
	int err = counter ? 0 : check_source(set->source);

	if (err)
		return err;
	err = ev5_interval_choose(ev5_source_counter(set->source), set->interval,
				  time_ps(set->source == EV5PROF_TIME), &set->granted);
	if (err)
		return err;
	stored_intervals[set->source] = set->granted;
	if (counter) {
		struct ev5_program *program = &counter->program;

		program->interval = set->granted;
		ev5_interval_set_unit(&program->interval,
				      time_ps(ev5_event_is_time(&program->event)));
		ev5_counter_restart(counter);
		tell(counter, holders(counter) | ev5_passive_clients, EV5PROF_CHANGE_INTERVAL);
	}
	return 0;
}

int ev5_hal_set(struct ev5prof_set *set)
{
	int err;

	mutex_lock(&ev5_hal_mutex);
	err = set_locked(set);
	mutex_unlock(&ev5_hal_mutex);
	return err;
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
	struct ev5_hold *old = find_hold(counter, holder->slot);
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

static int program_for_start(struct ev5_program *program, const struct ev5prof_start *start)
{
	int err = make_program(program, start->source, &start->event, NULL);

	if (err)
		return err;
	if (program->offer.reason)
		return program->offer.reason == EV5PROF_NO_EVENT_GIVEN ? -EINVAL : -EOPNOTSUPP;
	/* Jitter moves single events, which a counter that takes every tick cannot. */
	program->jitter = start->flags & EV5PROF_START_JITTER && ev5_machine.fold;
	if (!(start->flags & EV5PROF_START_INTERVAL))
		return 0;
	return ev5_interval_choose(ev5_source_counter(start->source), start->interval,
				   time_ps(ev5_event_is_time(&program->event)), &program->interval);
}

static bool can_join(const struct ev5_program *running, const struct ev5_program *wanted, u32 flags)
{
	if (flags & EV5PROF_START_INTERVAL && running->interval.events != wanted->interval.events)
		return false;
	return !(flags & EV5PROF_START_INSIST_JITTER) || running->jitter == wanted->jitter;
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

/* Ends one hold, or all if @only is NULL, on behalf of @client. */
static void end_holds(struct ev5_counter *counter, struct ev5_hold *only, unsigned int client)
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

/* Or else anyone could starve a privileged start with a long interval, or flood it. */
static bool suits(const struct ev5_program *running, const struct ev5_program *wanted)
{
	return running->interval.events <= wanted->interval.events &&
	       running->interval.events >= wanted->interval.events / MAX_FLOOD;
}

/* Returns whether there were any. */
static bool displace_all(const struct ev5_caller *caller)
{
	struct ev5_counter *counter;
	bool any = false;

	for_each_counter(counter) {
		if (ev5_counter_runs(counter) && may_displace(caller, counter)) {
			end_holds(counter, NULL, EV5_NO_CLIENT);
			any = true;
		}
	}
	return any;
}

/* Clears the way for a start, or changes nothing. */
static int make_way(const struct ev5_caller *caller, const struct ev5_program *program, u32 flags)
{
	struct ev5_counter *counter = running_counter(program->source);
	unsigned long blocking = blocking_counters(program);

	if (counter && (!can_join(&counter->program, program, flags) ||
			(may_displace(caller, counter) && !suits(&counter->program, program))))
		blocking |= BIT(counter->index);
	if (find_blocker(caller, blocking) != EV5PROF_NONE)
		return -EBUSY;
	/* This late, so that a refused start leaves the client unconfigured. */
	if (caller->slot != EV5_NO_CLIENT) {
		int err = ev5_clients_prepare(caller->slot);

		if (err)
			return err;
	}
	for_each_counter(counter)
		if (blocking & BIT(counter->index))
			end_holds(counter, NULL, EV5_NO_CLIENT);
	return 0;
}

static int start_locked(const struct ev5_caller *caller, struct ev5prof_start *start,
			const struct cpumask *cpus)
{
	u64 own = ev5_client_bit(caller->slot), newcomers = own;
	struct ev5_counter *counter;
	struct ev5_program program;
	int err = program_for_start(&program, start) ?: make_way(caller, &program, start->flags);

	if (err)
		return err;
	counter = &ev5_counters[ev5_source_counter(start->source)];
	if (!ev5_counter_runs(counter)) {
		counter->program = program;
		newcomers |= ev5_passive_clients;
	}
	err = add_hold(counter, caller, cpus);
	if (err)
		return err;
	active_clients |= own;
	end_passive_listening(own);
	tell(counter, newcomers, EV5PROF_CHANGE_STARTED);
	start->granted = counter->program.interval;
	start->source_flags = counter_flags(counter);
	start->precise_ip = counter->program.offer.precise_ip;
	return 0;
}

int ev5_hal_start(const struct ev5_caller *caller, struct ev5prof_start *start,
		  const struct cpumask *cpus)
{
	struct ev5_caller holder = *caller;
	int err;

	if (start->flags & EV5PROF_START_PERSISTENT)
		holder.slot = EV5_NO_CLIENT;
	mutex_lock(&ev5_hal_mutex);
	err = start_locked(&holder, start, cpus);
	/* The other counters' holds may have taken the last of the hardware. */
	if (err == -ENOSPC && displace_all(&holder))
		err = start_locked(&holder, start, cpus);
	mutex_unlock(&ev5_hal_mutex);
	return err;
}

static int stop_locked(const struct ev5_caller *caller, const struct ev5prof_stop *stop)
{
	struct ev5_counter *counter = running_counter(stop->source);
	struct ev5_hold *hold = NULL;

	if (!counter)
		return check_source(stop->source) ?: -ESRCH;
	if (!(stop->flags & EV5PROF_STOP_FORCE)) {
		hold = find_hold(counter, caller->slot) ?: find_hold(counter, EV5_NO_CLIENT);
		if (!hold)
			return -EBUSY;
		if (hold->holder.slot != caller->slot && !caller->privileged)
			return -EPERM;
	}
	end_holds(counter, hold, caller->slot);
	return 0;
}

int ev5_hal_stop(const struct ev5_caller *caller, const struct ev5prof_stop *stop)
{
	int err;

	mutex_lock(&ev5_hal_mutex);
	err = stop_locked(caller, stop);
	mutex_unlock(&ev5_hal_mutex);
	return err;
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

enum ev5prof_cpu_state ev5_hal_cpu_state(u32 source, unsigned int cpu)
{
	enum ev5prof_cpu_state state = EV5PROF_CPU_UNUSED;
	struct ev5_counter *counter;

	mutex_lock(&ev5_hal_mutex);
	counter = running_counter(source);
	if (counter)
		state = ev5_counter_cpu_state(counter, cpu);
	mutex_unlock(&ev5_hal_mutex);
	return state;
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

/* No new delivery to the client begins after this; wait a grace period for the rest. */
void ev5_hal_forget(unsigned int client)
{
	struct ev5_counter *counter;

	mutex_lock(&ev5_hal_mutex);
	active_clients &= ~ev5_client_bit(client);
	end_passive_listening(ev5_client_bit(client));
	for_each_counter(counter) {
		struct ev5_hold *hold = find_hold(counter, client);

		if (hold)
			end_holds(counter, hold, client);
	}
	ev5_paused_clients &= ~ev5_client_bit(client);
	mutex_unlock(&ev5_hal_mutex);
}

int ev5_hal_lock_idle(void)
{
	struct ev5_counter *counter;

	mutex_lock(&ev5_hal_mutex);
	for_each_counter(counter) {
		if (ev5_counter_runs(counter)) {
			mutex_unlock(&ev5_hal_mutex);
			return -EBUSY;
		}
	}
	return 0;
}

void ev5_hal_unlock(void)
{
	mutex_unlock(&ev5_hal_mutex);
}

int ev5_hal_init(void)
{
	u32 source;

	for (source = 0; source < EV5_SOURCE_SLOTS; source++)
		if (ev5_source_counter(source) != EV5PROF_NONE)
			ev5_interval_initial(ev5_source_counter(source),
					     time_ps(source == EV5PROF_TIME),
					     &stored_intervals[source]);
	return ev5_counters_init();
}

/* No file is open, so only persistent holds can be left. */
void ev5_hal_exit(void)
{
	struct ev5_counter *counter;

	mutex_lock(&ev5_hal_mutex);
	for_each_counter(counter)
		end_holds(counter, NULL, EV5_NO_CLIENT);
	mutex_unlock(&ev5_hal_mutex);
	ev5_counters_exit();
}
