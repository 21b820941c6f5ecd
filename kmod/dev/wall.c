// SPDX-License-Identifier: GPL-2.0-only
/* The life and the clock of a client's sampling of waits. */
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "dev/wall.h"

#define PS_PER_NS	1000
#define WALL_BYTES	((s64)sizeof(struct ev5_waiters))

static void free_wall(struct ev5_wall *wall)
{
	ev5_rights_charge(&wall->client->rights, -WALL_BYTES);
	vfree(wall->waiters);
	free_percpu(wall->cpus);
	kfree(wall);
}

int ev5_wall_create(struct ev5_client *client)
{
	struct ev5_wall *wall = kzalloc(sizeof(*wall), GFP_KERNEL_ACCOUNT);
	int err = wall ? ev5_rights_charge(&client->rights, WALL_BYTES) : -ENOMEM;

	if (err) {
		kfree(wall);
		return err;
	}
	wall->client = client;
	wall->is_paused = client->pause != EV5PROF_SAMPLING;
	seqcount_init(&wall->sequence);
	mutex_init(&wall->clock_mutex);
	mutex_init(&wall->collect_mutex);
	INIT_WORK(&wall->collector, ev5_wall_run_collector);
	wall->waiters = ev5_waiters_create();
	wall->cpus = alloc_percpu_gfp(struct ev5_wall_cpu, GFP_KERNEL_ACCOUNT);
	err = wall->waiters && wall->cpus ? ev5_wall_attach(wall) : -ENOMEM;
	if (err)
		free_wall(wall);
	else
		client->wall = wall;
	return err;
}

void ev5_wall_destroy(struct ev5_client *client)
{
	if (!client->wall)
		return;
	ev5_wall_detach(client->wall);
	free_wall(client->wall);
	client->wall = NULL;
}

/* The hooks read the clock with interrupts off, so none may come between the writes. */
static void update_clock(struct ev5_wall *wall)
{
	bool goes = wall->source_runs && !wall->is_paused;
	u64 now;

	if (goes == (wall->halted_at == U64_MAX))
		return;
	local_irq_disable();
	raw_write_seqcount_begin(&wall->sequence);
	now = ktime_get_mono_fast_ns();
	wall->halted_ns += goes ? now - wall->halted_at : 0;
	wall->halted_at = goes ? U64_MAX : now;
	raw_write_seqcount_end(&wall->sequence);
	local_irq_enable();
}

static void take_interval(struct ev5_wall *wall, const struct ev5prof_source_record *record)
{
	bool is_first = !wall->interval_ns;

	WRITE_ONCE(wall->source, record->source);
	WRITE_ONCE(wall->events, record->interval.events);
	/* Whoever sees an interval must see its source; pairs with is_tracking(). */
	smp_store_release(&wall->interval_ns, max_t(u64, record->interval.events * ev5_machine.cycle_ps / PS_PER_NS, 1));
	if (!is_first)
		return;
	/* A switch that the hooks have let pass is over after this. */
	synchronize_rcu_expedited();
	ev5_wall_find_waiters(wall);
}

/* Of several sources of time, the first is the one. A fed one has nothing to do with the threads. */
void ev5_wall_hear(struct ev5_client *client, const struct ev5prof_source_record *record)
{
	struct ev5_wall *wall = client->wall;

	if (!wall || !(record->flags & EV5PROF_SOURCE_TIME_UNIT) || ev5_machine.manual_feed)
		return;
	mutex_lock(&wall->clock_mutex);
	if (!wall->interval_ns || record->source == wall->source) {
		wall->source_runs = record->change == EV5PROF_CHANGE_STARTED || record->change == EV5PROF_CHANGE_INTERVAL;
		if (wall->source_runs)
			take_interval(wall, record);
		update_clock(wall);
	}
	mutex_unlock(&wall->clock_mutex);
}

void ev5_wall_pause(struct ev5_client *client, bool paused)
{
	struct ev5_wall *wall = client->wall;

	if (!wall)
		return;
	mutex_lock(&wall->clock_mutex);
	wall->is_paused = paused;
	update_clock(wall);
	mutex_unlock(&wall->clock_mutex);
}
