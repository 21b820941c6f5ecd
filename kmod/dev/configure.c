// SPDX-License-Identifier: GPL-2.0-only
/* Gives a client its format and its buffers, once. */
#include <linux/sizes.h>

#include "dev/wall.h"

#define DEFAULT_DEPTH		127
#define DEFAULT_RING_BYTES	SZ_512K
#define DEFAULT_TABLE_BYTES	SZ_2M
#define DEFAULT_STACK_BYTES	SZ_64K
/* A default ring has room for at least this many of its longest samples. */
#define DEFAULT_RING_SAMPLES	64
/* Each of a table's logs keeps one entry while the next sample is built. */
#define LEAST_TABLE_SAMPLES	4
/* An unprivileged client's default rings, or tables, take at most this part of the limit. */
#define DEFAULT_SHARES		4
#define NOTICE_BYTES		SZ_64K
#define BOTH_MODES		(EV5PROF_CONFIG_NO_USER | EV5PROF_CONFIG_NO_KERNEL)
/* Samples with these would all be different. */
#define UNCOUNTABLE		(EV5PROF_CONFIG_USER_STACK | EV5PROF_CONFIG_USER_VALUES | \
				 EV5PROF_CONFIG_KERNEL_VALUES)
#define NOT_WITH_WALL		(EV5PROF_CONFIG_TABLE | EV5PROF_CONFIG_RANGES_ONLY | EV5PROF_CONFIG_NO_USER)

u64 ev5_client_ring_stride(const struct ev5_client *client)
{
	return ev5_ring_span(max_t(u64, client->ring_bytes, NOTICE_BYTES));
}

static int choose_format(struct ev5_client *client, struct ev5prof_config *config)
{
	config->max_depth = config->max_depth ?: DEFAULT_DEPTH;
	config->stack_bytes = config->stack_bytes ?: DEFAULT_STACK_BYTES;
	if (config->max_depth > EV5_MAX_DEPTH || config->stack_bytes > EV5_MAX_STACK_BYTES)
		return -ERANGE;
	if (config->stack_bytes % sizeof(u64) || (config->flags & BOTH_MODES) == BOTH_MODES ||
	    (config->flags & EV5PROF_CONFIG_WALL && config->flags & NOT_WITH_WALL) ||
	    (config->flags & EV5PROF_CONFIG_USER_RULES && !(config->flags & EV5PROF_CONFIG_USER_STACK)))
		return -EINVAL;
	client->format.flags = config->flags;
	client->format.max_frames = config->max_depth - 1;
	client->format.stack_bytes = config->stack_bytes;
	client->room_needed = sizeof(struct ev5prof_counts_record) + ev5_sample_max_size(&client->format);
	client->first_format = client->format;
	if (config->flags & EV5PROF_CONFIG_USER_RULES)
		client->first_format.flags &= ~EV5_USER_STACK_FLAGS;
	client->longest_sample = ev5_sample_max_size(&client->first_format);
	return 0;
}

/* With many CPUs, the usual size would not fit within an unprivileged user's limit. */
static u64 default_size(const struct ev5_client *client, u64 usual, u64 least)
{
	u64 share = EV5_MAX_USER_BYTES / DEFAULT_SHARES / num_present_cpus();

	if (ev5_is_privileged(&client->rights))
		return usual;
	while (usual > share && usual / 2 >= max_t(u64, least, PAGE_SIZE))
		usual /= 2;
	return usual;
}

static int choose_ring_size(struct ev5_client *client, struct ev5prof_config *config)
{
	u64 roomy = roundup_pow_of_two((u64)client->room_needed * DEFAULT_RING_SAMPLES);

	/* Few samples go past a table. */
	roomy /= config->flags & EV5PROF_CONFIG_TABLE && config->flags & EV5PROF_CONFIG_USER_RULES ? 2 : 1;
	config->ring_bytes = config->ring_bytes ?:
			     default_size(client, max_t(u64, DEFAULT_RING_BYTES, roomy),
					  2ULL * client->room_needed);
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

static int choose_table_size(struct ev5_client *client, struct ev5prof_config *config)
{
	u64 least = LEAST_TABLE_SAMPLES * ev5_slot_size(client->longest_sample);

	if (!(config->flags & EV5PROF_CONFIG_TABLE))
		return config->table_bytes ? -EINVAL : 0;
	config->table_bytes = config->table_bytes ?: default_size(client, DEFAULT_TABLE_BYTES, least);
	if (config->table_bytes > EV5_MAX_RING_BYTES)
		return -ERANGE;
	if (client->first_format.flags & UNCOUNTABLE || !is_power_of_2(config->table_bytes) ||
	    config->table_bytes < PAGE_SIZE || config->table_bytes < least)
		return -EINVAL;
	return 0;
}

void ev5_client_destroy_buffers(struct ev5_client *client)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		ev5_ring_destroy(&per_cpu_ptr(client->cpus, cpu)->ring);
		ev5_table_destroy(&per_cpu_ptr(client->cpus, cpu)->table);
	}
	ev5_ring_destroy(&client->notices);
	ev5_rules_destroy(client->format.rules);
	client->format.rules = NULL;
}

static int create_rules(struct ev5_client *client)
{
	struct ev5_rules *rules = client->format.flags & EV5PROF_CONFIG_USER_RULES ?
				  ev5_rules_create(&client->rights.budget) : NULL;

	if (IS_ERR(rules))
		return PTR_ERR(rules);
	client->format.rules = rules;
	client->first_format.rules = rules;
	return 0;
}

static int create_on(struct ev5_client *client, unsigned int cpu, u64 table_bytes)
{
	struct ev5_client_cpu *there = per_cpu_ptr(client->cpus, cpu);
	int err = ev5_ring_init(&there->ring, client->ring_bytes, cpu_to_node(cpu));

	return err || !table_bytes ? err : ev5_table_init(&there->table, table_bytes, cpu_to_node(cpu));
}

/* For the CPUs that are present: virtual machines claim hundreds of possible ones. */
static int create_buffers(struct ev5_client *client, u64 table_bytes)
{
	u64 per_cpu = PAGE_SIZE + client->ring_bytes +
		      (table_bytes ? ev5_table_footprint(table_bytes) : 0);
	u64 bytes = PAGE_SIZE + NOTICE_BYTES + per_cpu * num_present_cpus();
	int err = ev5_rights_charge(&client->rights, bytes);
	unsigned int cpu;

	if (err)
		return err;
	err = create_rules(client) ?: ev5_ring_init(&client->notices, NOTICE_BYTES, NUMA_NO_NODE);
	for_each_present_cpu(cpu)
		err = err ?: create_on(client, cpu, table_bytes);
	if (!err && client->format.flags & EV5PROF_CONFIG_WALL)
		err = ev5_wall_create(client);
	if (err) {
		ev5_client_destroy_buffers(client);
		ev5_rights_charge(&client->rights, -bytes);
	}
	return err;
}

static int configure_locked(struct ev5_client *client, struct ev5prof_config *config)
{
	int err = ev5_rights_limit_config(&client->rights, config) ?:
		  choose_format(client, config) ?: choose_ring_size(client, config) ?:
		  choose_table_size(client, config) ?: create_buffers(client, config->table_bytes);

	if (err)
		return err;
	if (config->flags & EV5PROF_CONFIG_RANGES_ONLY)
		WRITE_ONCE(client->has_ranges, true);
	ev5_client_apply_modes(client);
	ev5_client_tell_stream(client);
	/* Pairs with ev5_client_is_configured(). */
	smp_store_release(&client->configured, true);
	return 0;
}

int ev5_client_configure(struct ev5_client *client, struct ev5prof_config *config)
{
	int err;

	mutex_lock(&client->setup_mutex);
	err = client->configured ? -EBUSY : configure_locked(client, config);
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
