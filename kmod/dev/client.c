// SPDX-License-Identifier: GPL-2.0-only
/* A client's life: its slot, its rings, and the waking of its reader. */
#include <linux/pid_namespace.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "compat.h"
#include "dev/client.h"

#define DEFAULT_DEPTH		127
#define DEFAULT_RING_BYTES	SZ_512K
#define DEFAULT_STACK_BYTES	SZ_64K
/* A default ring has room for at least this many of its longest samples. */
#define DEFAULT_RING_SAMPLES	64
#define NOTICE_BYTES		SZ_64K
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

u64 ev5_client_ring_stride(const struct ev5_client *client)
{
	return ev5_ring_span(max_t(u64, client->ring_bytes, NOTICE_BYTES));
}

static bool has_data(struct ev5_client *client)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		if (ev5_ring_used(&per_cpu_ptr(client->cpus, cpu)->ring))
			return true;
	return ev5_ring_used(&client->notices);
}

/* Whether there is something to read. If not, a caller on the wait queue will be woken. */
bool ev5_client_poll(struct ev5_client *client)
{
	/* Either this sees the timer idle, or the timer sees the waiter. */
	smp_mb();
	if (!timer_pending(&client->wake_timer))
		mod_timer(&client->wake_timer, jiffies + WAKE_DELAY);
	return has_data(client);
}

/* Runs only while someone waits, so an idle client costs no interrupts. */
static void wake_if_data(struct timer_list *timer)
{
	struct ev5_client *client = container_of(timer, struct ev5_client, wake_timer);

	if (!wq_has_sleeper(&client->wait))
		return;
	if (has_data(client))
		wake_up_interruptible(&client->wait);
	mod_timer(timer, jiffies + WAKE_DELAY);
}

static void wake_at_watermark(struct irq_work *work)
{
	wake_up_interruptible(&container_of(work, struct ev5_client, wake_work)->wait);
}

static void destroy_rings(struct ev5_client *client)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		ev5_ring_destroy(&per_cpu_ptr(client->cpus, cpu)->ring);
	ev5_ring_destroy(&client->notices);
}

/* For the CPUs that are present: virtual machines claim hundreds of possible ones. */
static int create_rings(struct ev5_client *client)
{
	int err = ev5_ring_init(&client->notices, NOTICE_BYTES, NUMA_NO_NODE);
	unsigned int cpu;

	for_each_present_cpu(cpu)
		err = err ?: ev5_ring_init(&per_cpu_ptr(client->cpus, cpu)->ring,
					   client->ring_bytes, cpu_to_node(cpu));
	if (err) {
		destroy_rings(client);
		return err;
	}
	ev5_client_tell_stream(client);
	/* Pairs with ev5_client_is_configured(). */
	smp_store_release(&client->configured, true);
	return 0;
}

static int choose_format(struct ev5_client *client, struct ev5prof_config *config)
{
	const u32 no_mode = EV5PROF_CONFIG_NO_USER | EV5PROF_CONFIG_NO_KERNEL;

	config->max_depth = config->max_depth ?: DEFAULT_DEPTH;
	config->stack_bytes = config->stack_bytes ?: DEFAULT_STACK_BYTES;
	if (config->max_depth > EV5_MAX_DEPTH || config->stack_bytes > EV5_MAX_STACK_BYTES)
		return -ERANGE;
	if (config->stack_bytes % sizeof(u64) || (config->flags & no_mode) == no_mode)
		return -EINVAL;
	client->format.flags = config->flags;
	client->format.max_frames = config->max_depth - 1;
	client->format.stack_bytes = config->stack_bytes;
	client->excluded_modes = 0;
	if (config->flags & EV5PROF_CONFIG_NO_USER)
		client->excluded_modes = BIT(EV5PROF_MODE_USER);
	if (config->flags & EV5PROF_CONFIG_NO_KERNEL)
		client->excluded_modes = ~(u32)BIT(EV5PROF_MODE_USER);
	client->room_needed = sizeof(struct ev5prof_counts_record) +
			      ev5_sample_max_size(&client->format);
	return 0;
}

static int choose_ring_size(struct ev5_client *client, struct ev5prof_config *config)
{
	u64 roomy = roundup_pow_of_two((u64)client->room_needed * DEFAULT_RING_SAMPLES);

	config->ring_bytes = config->ring_bytes ?: max_t(u64, DEFAULT_RING_BYTES, roomy);
	config->watermark = config->watermark ?: config->ring_bytes / 4;
	if (config->ring_bytes > EV5_MAX_RING_BYTES)
		return -ERANGE;
	if (!is_power_of_2(config->ring_bytes) || config->ring_bytes < PAGE_SIZE ||
	    config->watermark > config->ring_bytes ||
	    config->watermark + client->room_needed > config->ring_bytes)
		return -EINVAL;
	client->ring_bytes = config->ring_bytes;
	client->watermark = config->watermark;
	config->notice_bytes = NOTICE_BYTES;
	config->ring_stride = ev5_client_ring_stride(client);
	return 0;
}

int ev5_client_configure(struct ev5_client *client, struct ev5prof_config *config)
{
	int err = -EBUSY;

	mutex_lock(&client->setup_mutex);
	if (!client->configured)
		err = choose_format(client, config) ?: choose_ring_size(client, config) ?:
		      create_rings(client);
	mutex_unlock(&client->setup_mutex);
	return err;
}

/* Configures a client by default, unless that is done. */
int ev5_client_ensure_rings(struct ev5_client *client)
{
	int err;

	if (ev5_client_is_configured(client))
		return 0;
	err = ev5_client_configure(client, &(struct ev5prof_config){});
	return err == -EBUSY ? 0 : err;
}

int ev5_clients_prepare(unsigned int client)
{
	return ev5_client_ensure_rings(ev5_clients[client]);
}

static bool claim_slot(struct ev5_client *client)
{
	for (client->slot = 0; client->slot < EV5_MAX_CLIENTS; client->slot++)
		if (!cmpxchg(&ev5_clients[client->slot], NULL, client))
			return true;
	return false;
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
	mutex_init(&client->read_mutex);
	/* After the last ring, so that the first read begins with the notices. */
	client->reading = nr_cpu_ids;
	init_waitqueue_head(&client->wait);
	init_irq_work(&client->wake_work, wake_at_watermark);
	timer_setup(&client->wake_timer, wake_if_data, 0);
	if (pid_ns != &init_pid_ns)
		client->format.pid_ns = get_pid_ns(pid_ns);
	client->cpus = alloc_percpu_gfp(struct ev5_client_cpu, GFP_KERNEL_ACCOUNT);
	if (client->cpus)
		err = claim_slot(client) ? 0 : -EUSERS;
	if (err) {
		free_client(client);
		return ERR_PTR(err);
	}
	return client;
}

/* Each step silences what could still trigger the next. */
void ev5_client_destroy(struct ev5_client *client)
{
	if (client->configured) {
		ev5_hal_forget(client->slot);
		synchronize_rcu_expedited();
		irq_work_sync(&client->wake_work);
		timer_delete_sync(&client->wake_timer);
		destroy_rings(client);
	}
	ev5_target_destroy(&client->target);
	WRITE_ONCE(ev5_clients[client->slot], NULL);
	free_client(client);
}
