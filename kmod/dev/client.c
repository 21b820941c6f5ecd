// SPDX-License-Identifier: GPL-2.0-only
/* A client's life: its slot, its pauses, and the waking of its reader. */
#include <linux/pid_namespace.h>
#include <linux/slab.h>

#include "compat.h"
#include "dev/wall.h"

#define WAKE_DELAY		msecs_to_jiffies(100)

struct ev5_client *ev5_clients[EV5_MAX_CLIENTS] __read_mostly;

/* Ring 0 has the notices, and ring n + 1 the samples of CPU n. */
struct ev5_ring *ev5_client_ring(struct ev5_client *client, u64 index)
{
	if (!index)
		return &client->notices;
	if (index > nr_cpu_ids || !cpu_possible(index - 1))
		return NULL;
	return &per_cpu_ptr(client->cpus, index - 1)->ring;
}

static bool has_data(struct ev5_client *client, u64 least)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		const struct ev5_client_cpu *there = per_cpu_ptr(client->cpus, cpu);
		u64 after_urgent = READ_ONCE(there->ring.head) - READ_ONCE(there->urgent_head);
		u64 used = ev5_ring_used(&there->ring);

		if (used >= least || (READ_ONCE(there->urgent_head) && used > after_urgent))
			return true;
	}
	return ev5_ring_used(&client->notices);
}

/* Whether there is something to read. If not, a caller on the wait queue will be woken. */
bool ev5_client_poll(struct ev5_client *client)
{
	/* Either this sees the timer idle, or the timer sees the waiter. */
	smp_mb();
	if (client->format.flags & EV5PROF_CONFIG_LAZY)
		return has_data(client, client->watermark);
	if (!timer_pending(&client->wake_timer))
		mod_timer(&client->wake_timer, jiffies + WAKE_DELAY);
	return has_data(client, 1);
}

/* Runs only while someone waits, so an idle client costs no interrupts. */
static void wake_if_data(struct timer_list *timer)
{
	struct ev5_client *client = container_of(timer, struct ev5_client, wake_timer);

	if (!wq_has_sleeper(&client->wait))
		return;
	if (has_data(client, 1))
		wake_up_interruptible(&client->wait);
	mod_timer(timer, jiffies + WAKE_DELAY);
}

static void wake_at_watermark(struct irq_work *work)
{
	wake_up_interruptible(&container_of(work, struct ev5_client, wake_work)->wait);
}

void ev5_client_apply_modes(struct ev5_client *client)
{
	u32 user = BIT(EV5PROF_MODE_USER), excluded = 0;

	lockdep_assert_held(&client->setup_mutex);
	if (client->muted || client->format.flags & EV5PROF_CONFIG_NO_USER)
		excluded |= user;
	if (client->muted || client->format.flags & EV5PROF_CONFIG_NO_KERNEL)
		excluded |= ~user;
	WRITE_ONCE(client->excluded_modes, excluded);
	WRITE_ONCE(client->takes_plain, !(excluded & user) && client->caller.privileged &&
					ev5_format_is_plain(&client->format) &&
					!(client->format.flags & (EV5PROF_CONFIG_TABLE | EV5PROF_CONFIG_WALL)));
}

static void mute(struct ev5_client *client, bool muted)
{
	mutex_lock(&client->setup_mutex);
	WRITE_ONCE(client->muted, muted);
	ev5_client_apply_modes(client);
	mutex_unlock(&client->setup_mutex);
}

/* In this order, no sample is kept between a paused and a muted spell. */
static int change_pause(struct ev5_client *client, enum ev5prof_pause_state state)
{
	bool paused = state == EV5PROF_PAUSED;

	if (client->pause == EV5PROF_PAUSED || !paused)
		mute(client, state == EV5PROF_MUTED);
	if (paused == (client->pause == EV5PROF_PAUSED))
		return 0;
	return ev5_hal_pause(client->caller.slot, paused);
}

int ev5_client_pause(struct ev5_client *client, struct ev5prof_pause *pause)
{
	int err;

	mutex_lock(&client->pause_mutex);
	pause->previous = client->pause;
	err = change_pause(client, pause->state);
	if (!err) {
		mutex_lock(&client->setup_mutex);
		client->pause = pause->state;
		ev5_wall_pause(client, pause->state != EV5PROF_SAMPLING);
		mutex_unlock(&client->setup_mutex);
	}
	mutex_unlock(&client->pause_mutex);
	return err;
}

static int claim_slot(struct ev5_client *client)
{
	struct ev5_caller *caller = &client->caller;

	caller->privileged = ev5_is_privileged(&client->rights);
	caller->uid = current_euid();
	for (caller->slot = 0; caller->slot < EV5_MAX_CLIENTS; caller->slot++)
		if (!cmpxchg(&ev5_clients[caller->slot], NULL, client))
			return 0;
	return -EUSERS;
}

unsigned int ev5_client_count(void)
{
	unsigned int slot, count = 0;

	for (slot = 0; slot < EV5_MAX_CLIENTS; slot++)
		count += !!READ_ONCE(ev5_clients[slot]);
	return count;
}

static void free_client(struct ev5_client *client)
{
	if (client->format.pid_ns)
		put_pid_ns(client->format.pid_ns);
	ev5_rights_destroy(&client->rights);
	free_percpu(client->cpus);
	kfree(client);
}

struct ev5_client *ev5_client_create(void)
{
	struct ev5_client *client = kzalloc(sizeof(*client), GFP_KERNEL_ACCOUNT);
	struct pid_namespace *pid_ns = task_active_pid_ns(current);
	int err = -ENOMEM;

	if (!client)
		return ERR_PTR(err);
	mutex_init(&client->setup_mutex);
	mutex_init(&client->pause_mutex);
	mutex_init(&client->read_mutex);
	mutex_init(&client->ranges.mutex);
	/* After the last ring, so that the first read begins with the notices. */
	client->reading = nr_cpu_ids;
	init_waitqueue_head(&client->wait);
	init_irq_work(&client->wake_work, wake_at_watermark);
	timer_setup(&client->wake_timer, wake_if_data, 0);
	if (pid_ns != &init_pid_ns)
		client->format.pid_ns = get_pid_ns(pid_ns);
	client->cpus = alloc_percpu_gfp(struct ev5_client_cpu, GFP_KERNEL_ACCOUNT);
	if (client->cpus)
		err = ev5_rights_init(&client->rights) ?: claim_slot(client);
	if (err) {
		free_client(client);
		return ERR_PTR(err);
	}
	return client;
}

/* Each step silences what could still trigger the next. */
void ev5_client_destroy(struct ev5_client *client)
{
	if (client->configured || client->pause == EV5PROF_PAUSED)
		ev5_hal_forget(client->caller.slot);
	if (client->configured) {
		ev5_follow_end(client);
		synchronize_rcu_expedited();
		ev5_wall_destroy(client);
		irq_work_sync(&client->wake_work);
		timer_delete_sync(&client->wake_timer);
		ev5_client_destroy_buffers(client);
	}
	ev5_ranges_destroy(&client->ranges);
	ev5_target_destroy(&client->target);
	WRITE_ONCE(ev5_clients[client->caller.slot], NULL);
	free_client(client);
}
