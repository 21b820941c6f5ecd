// SPDX-License-Identifier: GPL-2.0-only
/* Copies and checks the ioctls' arguments, and passes them on. */
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "dev/dev.h"
#include "dev/wall.h"
#include "model/interval.h"

#define START_FLAGS	(EV5PROF_START_PERSISTENT | EV5PROF_START_INTERVAL | \
			 EV5PROF_START_JITTER | EV5PROF_START_INSIST_JITTER | EV5PROF_START_PRECISE)
#define CONFIG_FLAGS	(EV5PROF_CONFIG_NO_USER | EV5PROF_CONFIG_NO_KERNEL | \
			 EV5PROF_CONFIG_KERNEL_STACK | EV5PROF_CONFIG_USER_FRAMES | \
			 EV5PROF_CONFIG_USER_STACK | EV5_VALUES_FLAGS | EV5PROF_CONFIG_TABLE | \
			 EV5PROF_CONFIG_RANGES_ONLY | EV5PROF_CONFIG_LAZY | EV5PROF_CONFIG_PROGRAM | \
			 EV5PROF_CONFIG_CGROUP | EV5PROF_CONFIG_USER_RULES | EV5PROF_CONFIG_FOLLOW | \
			 EV5PROF_CONFIG_WALL)
#define MAX_CPUS_BYTES	PAGE_SIZE

#define IS_ZERO(array)	(!memchr_inv(array, 0, sizeof(array)))

union argument {
	struct ev5prof_info info;
	struct ev5prof_query query;
	struct ev5prof_set set;
	struct ev5prof_start start;
	struct ev5prof_stop stop;
	struct ev5prof_config config;
	struct ev5prof_target target;
	struct ev5prof_account account;
	struct ev5prof_pause pause;
	struct ev5prof_drain drain;
	struct ev5prof_ranges ranges;
	struct ev5prof_rules rules;
	struct ev5prof_waits waits;
	struct ev5prof_emu_state state;
	struct ev5prof_emu_rate rate;
	struct ev5prof_emu_feed feed;
};

static int do_info(struct ev5_client *client, union argument *arg)
{
	arg->info = (struct ev5prof_info){
		.abi_version = EV5PROF_ABI_VERSION,
		.backend = ev5_machine.backend->id,
		.flags = ev5_client_info_flags(client),
		.cycle_ps = ev5_machine.cycle_ps,
		.cpus = nr_cpu_ids,
		.clients = ev5_client_count(),
		.max_clients = EV5_MAX_CLIENTS,
		.max_depth = EV5_MAX_DEPTH,
		.max_events = EV5_MAX_EVENTS,
		.max_ring_bytes = EV5_MAX_RING_BYTES,
		.max_stack_bytes = EV5_MAX_STACK_BYTES,
		.max_cpu_percent = EV5_MAX_CPU_PERCENT,
		.max_ranges = EV5_MAX_RANGES,
		.max_user_clients = EV5_MAX_USER_CLIENTS,
		.max_counter_bytes = EV5_MAX_COUNTER_BYTES,
		.max_user_bytes = EV5_MAX_USER_BYTES,
		.max_rule_bytes = EV5_MAX_RULE_BYTES,
		.rule_bytes = ev5_rules_total_bytes(),
		.max_waiters = EV5_MAX_WAITERS,
	};
	return 0;
}

static bool cpus_are_valid(const struct ev5prof_cpus *cpus)
{
	return !cpus->address == !cpus->bytes && cpus->bytes <= MAX_CPUS_BYTES;
}

/* Both architectures are little-endian, so a cpumask is already the ABI's bitmap. */
int ev5_get_cpus(struct cpumask *mask, const struct ev5prof_cpus *cpus)
{
	if (!cpus_are_valid(cpus))
		return -EINVAL;
	if (!cpus->bytes) {
		cpumask_copy(mask, cpu_possible_mask);
		return 0;
	}
	if (copy_from_user(mask, u64_to_user_ptr(cpus->address),
			   min_t(u64, cpus->bytes, cpumask_size())))
		return -EFAULT;
	return cpumask_and(mask, mask, cpu_possible_mask) ? 0 : -EINVAL;
}

static int put_cpus(const struct ev5prof_cpus *cpus, const struct cpumask *mask)
{
	void __user *to = u64_to_user_ptr(cpus->address);

	if (clear_user(to, cpus->bytes) ||
	    copy_to_user(to, mask, min_t(u64, cpus->bytes, cpumask_size())))
		return -EFAULT;
	return 0;
}

static int do_query(struct ev5_client *client, union argument *arg)
{
	struct ev5prof_query *query = &arg->query;
	cpumask_var_t uncovered;
	int err;

	if (!IS_ZERO(query->reserved) || !cpus_are_valid(&query->uncovered))
		return -EINVAL;
	if (!ev5_rights_cover_event(&client->rights, &query->event))
		return -EPERM;
	if (!query->uncovered.bytes)
		return ev5_hal_query(&client->caller, query, NULL);
	if (!zalloc_cpumask_var(&uncovered, GFP_KERNEL))
		return -ENOMEM;
	err = ev5_hal_query(&client->caller, query, uncovered) ?:
	      put_cpus(&query->uncovered, uncovered);
	free_cpumask_var(uncovered);
	return err;
}

static int do_set(struct ev5_client *client, union argument *arg)
{
	if (arg->set.flags || !IS_ZERO(arg->set.reserved))
		return -EINVAL;
	return ev5_hal_set(&arg->set);
}

static int do_start(struct ev5_client *client, union argument *arg)
{
	struct ev5prof_start *start = &arg->start;
	cpumask_var_t cpus;
	int err;

	if (start->flags & ~START_FLAGS || !IS_ZERO(start->reserved) ||
	    (start->interval && !(start->flags & EV5PROF_START_INTERVAL)))
		return -EINVAL;
	if ((start->flags & EV5PROF_START_PERSISTENT && !client->caller.privileged) ||
	    !ev5_rights_cover_event(&client->rights, &start->event))
		return -EPERM;
	if (!zalloc_cpumask_var(&cpus, GFP_KERNEL))
		return -ENOMEM;
	err = ev5_get_cpus(cpus, &start->cpus) ?: ev5_hal_start(&client->caller, start, cpus);
	free_cpumask_var(cpus);
	return err;
}

static int do_stop(struct ev5_client *client, union argument *arg)
{
	if (arg->stop.flags & ~EV5PROF_STOP_FORCE || !IS_ZERO(arg->stop.reserved))
		return -EINVAL;
	if (arg->stop.flags & EV5PROF_STOP_FORCE && !client->caller.privileged)
		return -EPERM;
	return ev5_hal_stop(&client->caller, &arg->stop);
}

static int do_pause(struct ev5_client *client, union argument *arg)
{
	if (arg->pause.state > EV5PROF_PAUSED || !IS_ZERO(arg->pause.reserved))
		return -EINVAL;
	return ev5_client_pause(client, &arg->pause);
}

static int do_drain(struct ev5_client *client, union argument *arg)
{
	if (arg->drain.flags || !IS_ZERO(arg->drain.reserved))
		return -EINVAL;
	return ev5_client_drain(client, &arg->drain);
}

static int do_ranges(struct ev5_client *client, union argument *arg)
{
	if (arg->ranges.flags & ~EV5PROF_RANGES_REMOVE || !IS_ZERO(arg->ranges.reserved))
		return -EINVAL;
	return ev5_client_change_ranges(client, &arg->ranges);
}

static int do_rules(struct ev5_client *client, union argument *arg)
{
	if (!IS_ZERO(arg->rules.reserved))
		return -EINVAL;
	if (!ev5_client_is_configured(client) || !client->format.rules)
		return -ENODATA;
	return ev5_rules_upload(client->format.rules, &arg->rules);
}

static int do_waits(struct ev5_client *client, union argument *arg)
{
	if (arg->waits.flags || !IS_ZERO(arg->waits.reserved))
		return -EINVAL;
	return ev5_wall_collect(client, &arg->waits);
}

static int do_configure(struct ev5_client *client, union argument *arg)
{
	int err;

	if (arg->config.flags & ~CONFIG_FLAGS || !IS_ZERO(arg->config.reserved))
		return -EINVAL;
	err = ev5_client_configure(client, &arg->config);
	if (!err)
		ev5_follow_update(client);
	return err;
}

static int do_target(struct ev5_client *client, union argument *arg)
{
	int err;

	if (!IS_ZERO(arg->target.reserved))
		return -EINVAL;
	mutex_lock(&client->setup_mutex);
	err = ev5_target_add(&client->target, &client->rights, &arg->target);
	if (!err)
		ev5_wall_find_waiters(client->wall);
	mutex_unlock(&client->setup_mutex);
	if (!err)
		ev5_follow_update(client);
	return err;
}

static int do_account(struct ev5_client *client, union argument *arg)
{
	struct ev5prof_account *account = &arg->account;

	if (account->flags || !ev5_source_exists(account->source) ||
	    account->cpu >= nr_cpu_ids || !cpu_possible(account->cpu))
		return -EINVAL;
	account->state = ev5_hal_cpu_state(account->source, account->cpu);
	ev5_client_read_counts(client, account->source, account->cpu, &account->counts);
	return 0;
}

static bool state_is_valid(const struct ev5prof_emu_state *state)
{
	return !state->flags && !state->pad && IS_ZERO(state->reserved);
}

static int do_emu_read(struct ev5_client *client, union argument *arg)
{
	return state_is_valid(&arg->state) ? ev5_machine.backend->chip->read(&arg->state) : -EINVAL;
}

static int do_emu_write(struct ev5_client *client, union argument *arg)
{
	int err = state_is_valid(&arg->state) ? ev5_hal_lock_idle() : -EINVAL;

	if (err)
		return err;
	err = ev5_machine.backend->chip->write(&arg->state);
	ev5_hal_unlock();
	return err;
}

static int do_emu_rate(struct ev5_client *client, union argument *arg)
{
	int err;

	if (arg->rate.flags & ~EV5PROF_RATE_SET || !IS_ZERO(arg->rate.reserved))
		return -EINVAL;
	if (!arg->rate.flags)
		return ev5_machine.backend->chip->rate(&arg->rate);
	err = ev5_hal_lock_idle();
	if (err)
		return err;
	err = ev5_machine.backend->chip->rate(&arg->rate);
	ev5_hal_unlock();
	return err;
}

static int do_emu_feed(struct ev5_client *client, union argument *arg)
{
	struct ev5prof_emu_feed *feed = &arg->feed;
	struct ev5prof_emu_batch *batches;
	int err;

	if (feed->flags & ~(EV5PROF_FEED_MASKED | EV5PROF_FEED_MODELLED) || !IS_ZERO(feed->reserved))
		return -EINVAL;
	if (feed->length > EV5PROF_FEED_MAX_BATCHES)
		return -ERANGE;
	batches = vmemdup_user(u64_to_user_ptr(feed->batches), feed->length * sizeof(*batches));
	if (IS_ERR(batches))
		return PTR_ERR(batches);
	err = ev5_machine.backend->chip->feed(feed, batches);
	kvfree(batches);
	return err;
}

enum needs { NOTHING, PRIVILEGE, PRIVILEGE_AND_EMULATOR };

static const struct command {
	unsigned int number;
	int (*run)(struct ev5_client *client, union argument *arg);
	enum needs needs;
} commands[] = {
	{ EV5PROF_IOC_INFO, do_info },
	{ EV5PROF_IOC_QUERY, do_query },
	{ EV5PROF_IOC_SET, do_set, PRIVILEGE },
	{ EV5PROF_IOC_START, do_start },
	{ EV5PROF_IOC_STOP, do_stop },
	{ EV5PROF_IOC_CONFIGURE, do_configure },
	{ EV5PROF_IOC_TARGET, do_target },
	{ EV5PROF_IOC_ACCOUNT, do_account },
	{ EV5PROF_IOC_PAUSE, do_pause },
	{ EV5PROF_IOC_DRAIN, do_drain },
	{ EV5PROF_IOC_RANGES, do_ranges },
	{ EV5PROF_IOC_RULES, do_rules },
	{ EV5PROF_IOC_WAITS, do_waits },
	{ EV5PROF_IOC_EMU_READ, do_emu_read, PRIVILEGE_AND_EMULATOR },
	{ EV5PROF_IOC_EMU_WRITE, do_emu_write, PRIVILEGE_AND_EMULATOR },
	{ EV5PROF_IOC_EMU_RATE, do_emu_rate, PRIVILEGE_AND_EMULATOR },
	{ EV5PROF_IOC_EMU_FEED, do_emu_feed, PRIVILEGE_AND_EMULATOR },
};

static int run(const struct command *command, struct ev5_client *client, void __user *user)
{
	bool in = _IOC_DIR(command->number) & _IOC_WRITE;
	bool out = _IOC_DIR(command->number) & _IOC_READ;
	size_t size = _IOC_SIZE(command->number);
	union argument arg;
	int err;

	if (command->needs != NOTHING && !client->caller.privileged)
		return -EPERM;
	if (command->needs == PRIVILEGE_AND_EMULATOR && !ev5_machine.backend->chip)
		return -EOPNOTSUPP;
	if (in && copy_from_user(&arg, user, size))
		return -EFAULT;
	/* Finds a read-only argument before anything has changed. */
	if (in && out && copy_to_user(user, &arg, size))
		return -EFAULT;
	err = command->run(client, &arg);
	if (!err && out && copy_to_user(user, &arg, size))
		return -EFAULT;
	return err;
}

long ev5_dev_ioctl(struct file *file, unsigned int number, unsigned long argument)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(commands); i++)
		if (commands[i].number == number)
			return run(&commands[i], file->private_data, (void __user *)argument);
	return -ENOTTY;
}
