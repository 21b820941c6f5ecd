// SPDX-License-Identifier: GPL-2.0-only
/* Makes each CPU's counters match the holds, as holds and CPUs come and go. */
#include <linux/cpuhotplug.h>
#include <linux/random.h>
#include <linux/suspend.h>
#include <linux/workqueue.h>

#include "compat.h"
#include "hal/counter.h"
#include "hal/gate.h"
#include "hal/overflow.h"

/* @unplugs is the CPU's count of them when the counter was last started there. */
struct placement {
	enum ev5prof_cpu_state state;
	unsigned int unplugs;
};

/* Written by the hotplug callbacks, which cannot wait for the mutex. */
struct plug {
	bool online;
	unsigned int unplugs;
};

DEFINE_MUTEX(ev5_hal_mutex);
struct ev5_counter ev5_counters[EV5PROF_COUNTERS];
u64 ev5_passive_clients;
u64 ev5_paused_clients;
u64 ev5_following_clients;

static DEFINE_PER_CPU(struct placement, placements[EV5PROF_COUNTERS]);
static DEFINE_PER_CPU(struct plug, plugs);
static enum cpuhp_state hotplug_state;

static struct ev5_tally *tally_of(const struct ev5_counter *counter, unsigned int cpu)
{
	return per_cpu_ptr(&ev5_tallies[counter->index], cpu);
}

static struct placement *placement_of(const struct ev5_counter *counter, unsigned int cpu)
{
	return per_cpu_ptr(&placements[counter->index], cpu);
}

static void load_tally(struct ev5_tally *tally, const struct ev5_program *program, unsigned int cpu)
{
	*tally = (struct ev5_tally){
		.period = ev5_countdown_begin(&program->interval, program->jitter,
					      ev5_machine.manual_feed ? EV5_FED_SEED + ev5_source_counter(program->source) : get_random_u64()),
		.listeners = tally->listeners,
		.totals = per_cpu_ptr(&ev5_totals[program->source], cpu),
		.source = program->source,
		.sample_flags = program->offer.synthetic ? EV5PROF_SAMPLE_SYNTHETIC : 0,
		.fold = ev5_machine.fold,
	};
	ev5_throttle_init(&tally->throttle);
}

static void set_state(struct ev5_counter *counter, unsigned int cpu, enum ev5prof_cpu_state state)
{
	struct placement *placement = placement_of(counter, cpu);

	/* A first state is told after the notice of the start, as a gap if it is one. */
	if (state != placement->state && placement->state != EV5PROF_CPU_UNUSED && cpu_present(cpu))
		ev5_machine.clients->tell_cpu(tally_of(counter, cpu)->listeners, counter->program.source,
					      cpu, state);
	placement->state = state;
}

static int start_on(struct ev5_counter *counter, unsigned int cpu)
{
	struct ev5_tally *tally = tally_of(counter, cpu);
	int result;

	load_tally(tally, &counter->program, cpu);
	result = ev5_machine.backend->start(cpu, counter->index, &counter->program.offer);
	if (result != EV5PROF_CPU_RUNNING)
		WRITE_ONCE(tally->period.reload, 0);
	set_state(counter, cpu, result < 0 ? EV5PROF_CPU_REFUSED : result);
	return min(result, 0);
}

static void stop_on(struct ev5_counter *counter, unsigned int cpu)
{
	if (placement_of(counter, cpu)->state != EV5PROF_CPU_RUNNING)
		return;
	ev5_gate_fit(cpu, counter->index, false);
	/* Not the count: an interrupt in flight may be lowering it. */
	WRITE_ONCE(tally_of(counter, cpu)->period.reload, 0);
	ev5_machine.backend->stop(cpu, counter->index);
}

static void withdraw_from(struct ev5_counter *counter, unsigned int cpu)
{
	stop_on(counter, cpu);
	placement_of(counter, cpu)->state = EV5PROF_CPU_UNUSED;
}

static int place_on(struct ev5_counter *counter, unsigned int cpu)
{
	struct placement *placement = placement_of(counter, cpu);
	struct plug *plug = per_cpu_ptr(&plugs, cpu);
	/* Pairs with the release in cpu_going(). */
	unsigned int unplugs = smp_load_acquire(&plug->unplugs);
	bool online = READ_ONCE(plug->online);

	/* A counter does not survive an unplug, even one that is already over. */
	if (!online || (placement->state != EV5PROF_CPU_UNUSED && placement->unplugs != unplugs)) {
		stop_on(counter, cpu);
		set_state(counter, cpu, EV5PROF_CPU_OFFLINE);
	}
	placement->unplugs = unplugs;
	if (!online || placement->state == EV5PROF_CPU_RUNNING)
		return 0;
	return start_on(counter, cpu);
}

static int sync_cpu(struct ev5_counter *counter, unsigned int cpu)
{
	struct ev5_tally *tally = tally_of(counter, cpu);
	u64 listeners = ev5_passive_clients & ~ev5_paused_clients;
	struct ev5_hold *hold;
	bool wanted = false, persistent = false;
	int err;

	list_for_each_entry(hold, &counter->holds, link) {
		u64 client = ev5_client_bit(hold->holder.slot);

		if (test_bit(cpu, hold->cpus) && !(client & ev5_paused_clients)) {
			listeners |= client;
			wanted = true;
			persistent |= !client;
		}
	}
	if (!wanted) {
		withdraw_from(counter, cpu);
		listeners = 0;
	}
	/* Publishes a new client's rings; pairs with ev5_clients_deliver(). */
	smp_store_release(&tally->listeners, listeners);
	err = wanted ? place_on(counter, cpu) : 0;
	ev5_gate_fit(cpu, counter->index, placement_of(counter, cpu)->state == EV5PROF_CPU_RUNNING && !persistent &&
					  !(listeners & ~ev5_following_clients));
	return err;
}

/* Visits every CPU even after an error, and returns the first. */
int ev5_counter_sync(struct ev5_counter *counter)
{
	unsigned int cpu;
	int first = 0;

	lockdep_assert_held(&ev5_hal_mutex);
	for_each_possible_cpu(cpu) {
		int err = sync_cpu(counter, cpu);

		first = first ?: err;
	}
	return first;
}

int ev5_counters_sync(void)
{
	struct ev5_counter *counter;
	int first = 0;

	for_each_counter(counter) {
		int err = ev5_counter_sync(counter);

		first = first ?: err;
	}
	return first;
}

/* Applies a changed program. A CPU where that fails is reported as refused. */
void ev5_counter_restart(struct ev5_counter *counter)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		withdraw_from(counter, cpu);
		sync_cpu(counter, cpu);
	}
}

enum ev5prof_cpu_state ev5_counter_cpu_state(const struct ev5_counter *counter, unsigned int cpu)
{
	const struct ev5_backend *backend = ev5_machine.backend;
	enum ev5prof_cpu_state state = placement_of(counter, cpu)->state;

	return state == EV5PROF_CPU_RUNNING && backend->state ? backend->state(cpu, counter->index) : state;
}

/* An error if some of @cpus are online and the counter runs on none of them. */
int ev5_counter_check_coverage(const struct ev5_counter *counter, const struct cpumask *cpus)
{
	unsigned int cpu;
	int err = 0;

	for_each_cpu(cpu, cpus) {
		enum ev5prof_cpu_state state = ev5_counter_cpu_state(counter, cpu);

		if (state == EV5PROF_CPU_RUNNING)
			return 0;
		if (state == EV5PROF_CPU_STARVED)
			err = -ENOSPC;
		else if (state == EV5PROF_CPU_SILENT)
			err = -EIO;
		else if (state == EV5PROF_CPU_REFUSED)
			err = err ?: -EOPNOTSUPP;
	}
	return err;
}

/* Tells clients of the CPUs on which they will get no samples. */
void ev5_counter_tell_gaps(const struct ev5_counter *counter, u64 clients)
{
	unsigned int cpu;

	for_each_present_cpu(cpu) {
		enum ev5prof_cpu_state state = ev5_counter_cpu_state(counter, cpu);

		if (state > EV5PROF_CPU_RUNNING)
			ev5_machine.clients->tell_cpu(clients & tally_of(counter, cpu)->listeners,
						      counter->program.source, cpu, state);
	}
}

static void follow_cpus(struct work_struct *work)
{
	mutex_lock(&ev5_hal_mutex);
	ev5_counters_sync();
	mutex_unlock(&ev5_hal_mutex);
}

static DECLARE_WORK(follow_cpus_work, follow_cpus);

/* Making a perf counter can take the hotplug lock, so that is left to a work item. */
static void cpu_changed(unsigned int cpu, bool online)
{
	if (ev5_machine.backend->cpu_changed)
		ev5_machine.backend->cpu_changed(cpu, online);
	WRITE_ONCE(per_cpu(plugs, cpu).online, online);
}

static int cpu_came(unsigned int cpu)
{
	cpu_changed(cpu, true);
	queue_work(system_dfl_wq, &follow_cpus_work);
	return 0;
}

static int cpu_going(unsigned int cpu)
{
	struct plug *plug = per_cpu_ptr(&plugs, cpu);

	cpu_changed(cpu, false);
	/* Whoever sees this unplug must not see the old "online"; see place_on(). */
	smp_store_release(&plug->unplugs, plug->unplugs + 1);
	queue_work(system_dfl_wq, &follow_cpus_work);
	return 0;
}

/* The boot CPU's counters can be reset by a suspend, which does not unplug it. */
static int power_changed(struct notifier_block *block, unsigned long event, void *unused)
{
	struct ev5_counter *counter;

	if (event != PM_POST_SUSPEND && event != PM_POST_HIBERNATION)
		return NOTIFY_DONE;
	mutex_lock(&ev5_hal_mutex);
	for_each_counter(counter) {
		ev5_counter_restart(counter);
		ev5_counter_tell_gaps(counter, U64_MAX);
	}
	mutex_unlock(&ev5_hal_mutex);
	return NOTIFY_OK;
}

static struct notifier_block power_notifier = { .notifier_call = power_changed };

int ev5_counters_init(void)
{
	struct ev5_counter *counter;
	int state;

	for_each_counter(counter) {
		counter->index = counter - ev5_counters;
		INIT_LIST_HEAD(&counter->holds);
	}
	state = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "ev5prof:online", cpu_came, cpu_going);
	if (state < 0) {
		cancel_work_sync(&follow_cpus_work);
		return state;
	}
	hotplug_state = state;
	register_pm_notifier(&power_notifier);
	return 0;
}

void ev5_counters_exit(void)
{
	unregister_pm_notifier(&power_notifier);
	cpuhp_remove_state(hotplug_state);
	cancel_work_sync(&follow_cpus_work);
}
