// SPDX-License-Identifier: GPL-2.0-only
/* The ioctls of the table and of the ranges. */
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "dev/client.h"
#include "dev/dev.h"

/* Returns how much of the buffer it filled, and sets @more if it left any entry. */
static ssize_t drain_idle_side(struct ev5_client *client, struct ev5prof_drain *drain)
{
	char __user *buffer = u64_to_user_ptr(drain->buffer);
	size_t length = min_t(u64, drain->bytes, INT_MAX), done = 0;
	unsigned int cpu;

	drain->more = false;
	for_each_possible_cpu(cpu) {
		struct ev5_log *log = &per_cpu_ptr(client->cpus, cpu)->table.logs[!client->table_side];
		ssize_t step = ev5_log_drain(log, buffer + done, length - done);

		drain->more = !ev5_log_is_empty(log);
		if (step < 0)
			return done ?: step;
		done += step;
		if (drain->more)
			break;
	}
	return done;
}

int ev5_client_drain(struct ev5_client *client, struct ev5prof_drain *drain)
{
	ssize_t done;

	if (!ev5_client_is_configured(client) || !(client->format.flags & EV5PROF_CONFIG_TABLE))
		return -ENODATA;
	if (mutex_lock_killable(&client->read_mutex))
		return -EINTR;
	if (!client->draining) {
		/* Hands an emptied log back; pairs with keep_in_table(). */
		smp_store_release(&client->table_side, !client->table_side);
		synchronize_rcu_expedited();
	}
	done = drain_idle_side(client, drain);
	client->draining = drain->more;
	mutex_unlock(&client->read_mutex);
	drain->bytes = done;
	return min_t(ssize_t, done, 0);
}

static int bind_to_process(struct ev5_client *client, struct ev5_range *range)
{
	struct task_struct *task = ev5_rights_find_task(&client->rights, range->as_asked.pid);

	if (IS_ERR(task))
		return PTR_ERR(task);
	range->process = get_task_pid(task, PIDTYPE_TGID);
	range->exec_id = READ_ONCE(task->self_exec_id);
	put_task_struct(task);
	return range->process ? 0 : -ESRCH;
}

/* Leaves what it has made in @made, even if it fails. */
static int make_range(struct ev5_client *client, const struct ev5prof_range *asked,
		      struct ev5_range **made)
{
	int err = ev5_range_check(asked);
	struct ev5_range *range;

	if (err)
		return err;
	if (asked->end > TASK_SIZE_MAX && !ev5_is_privileged(&client->rights))
		return -EPERM;
	range = kzalloc(sizeof(*range) + cpumask_size(), GFP_KERNEL_ACCOUNT);
	if (!range)
		return -ENOMEM;
	*made = range;
	range->as_asked = *asked;
	err = ev5_get_cpus(to_cpumask(range->cpus), &asked->cpus);
	return err || !asked->pid ? err : bind_to_process(client, range);
}

static int add_ranges(struct ev5_client *client, const struct ev5prof_range *asked,
		      unsigned int count)
{
	struct ev5_range **made = kcalloc(count, sizeof(*made), GFP_KERNEL_ACCOUNT);
	unsigned int i;
	int err = 0;

	if (!made)
		return -ENOMEM;
	for (i = 0; i < count && !err; i++)
		err = make_range(client, &asked[i], &made[i]);
	err = err ?: ev5_ranges_add(&client->ranges, made, count, &client->rights.budget);
	if (!err)
		WRITE_ONCE(client->has_ranges, true);
	for (i = 0; i < count && err; i++)
		ev5_range_free(made[i]);
	kfree(made);
	return err;
}

int ev5_client_change_ranges(struct ev5_client *client, struct ev5prof_ranges *request)
{
	struct ev5prof_range *asked;
	int err = 0;

	if (request->length > EV5_MAX_RANGES)
		return -ERANGE;
	asked = vmemdup_user(u64_to_user_ptr(request->ranges), request->length * sizeof(*asked));
	if (IS_ERR(asked))
		return PTR_ERR(asked);
	if (request->length && request->flags & EV5PROF_RANGES_REMOVE)
		err = ev5_ranges_remove(&client->ranges, asked, request->length);
	else if (request->length)
		err = add_ranges(client, asked, request->length);
	kvfree(asked);
	request->counter_bytes = ev5_ranges_counter_bytes(&client->ranges);
	return err;
}
