// SPDX-License-Identifier: LGPL-2.1-or-later
/* Sets a client of the module up, starts its sources and stops them. */
#include <sys/mman.h>
#include <sys/utsname.h>

#include "producer/client.h"

static void describe_machine(struct ev5_client *client)
{
	const struct ev5prof_info *info = &client->device.info;
	struct ev5_profile *head = &client->producer.head;
	struct utsname system = {};

	uname(&system);
	ev5_profile_set_text(head, EV5_FACT_HOST, system.nodename);
	ev5_profile_set_text(head, EV5_FACT_KERNEL, ev5_words("%.64s %.32s", system.release, system.machine).text);
	ev5_profile_set_number(head, EV5_FACT_EMULATED_CPU, ev5_cpu_is_emulated());
	ev5_profile_set_number(head, EV5_FACT_BACKEND, info->backend);
	ev5_profile_set_number(head, EV5_FACT_MODULE_FLAGS, info->flags);
	ev5_profile_set_number(head, EV5_FACT_CYCLE_PS, info->cycle_ps);
	ev5_profile_set_number(head, EV5_FACT_CONFIG_FLAGS, client->producer.config.flags);
	if (client->producer.aggregates)
		ev5_profile_set_number(head, EV5_FACT_AGGREGATED, true);
	if (!ev5_client_is_privileged(client))
		ev5_profile_note(head, "without CAP_PERFMON, only the user's own processes are sampled, and %s",
				 ev5_is_wall(head) ? "time in the kernel goes to where they entered it" : "only in user mode");
	if (client->producer.zoom.name)
		ev5_profile_note(head, "zoomed in on %s; samples elsewhere count as outside the target",
				 client->producer.zoom.name);
}

static int check_cpus(const struct ev5_client *client)
{
	struct ev5_cpus present = {};

	ev5_each(ring, &client->rings.cpus)
		ev5_cpus_add(&present, ring->cpu);
	return client->sampling.cpus ? ev5_cpus_check(client->sampling.cpus, &present) : 0;
}

static int place_zoom(struct ev5_client *client)
{
	struct ev5_zooming *zoom = &client->producer.zoom;

	if (client->producer.is_fed && !zoom->end)
		return ev5_misuse_as(EV5_ZOOM_IN_TRACE, "a trace has no objects");
	if (!client->producer.is_fed && zoom->end && (s64)zoom->start >= 0)
		return ev5_misuse_as(EV5_ZOOM_OUTSIDE_KERNEL, "%s is not in the kernel; in processes, name the object",
				     zoom->name);
	if (!strcmp(zoom->name, "kernel") || !strcmp(zoom->name, "[kernel]")) {
		zoom->start = ev5_kallsyms_find("/proc/kallsyms", "_stext");
		zoom->end = ev5_kallsyms_find("/proc/kallsyms", "_etext");
		if (!ev5_client_is_privileged(client) || !zoom->start || zoom->end <= zoom->start)
			return ev5_fail("the kernel's addresses are hidden: run as root, and see kernel.kptr_restrict");
	}
	if (zoom->end)
		client->producer.config.flags |= EV5PROF_CONFIG_RANGES_ONLY;
	return 0;
}

/* The tool may have been upgraded, and the module not yet reloaded. */
static int do_without_cgroups(struct ev5_client *client)
{
	client->producer.config.flags &= ~EV5PROF_CONFIG_CGROUP;
	if (ev5_device_configure(&client->device, &client->producer.config))
		return -1;
	ev5_producer_note(&client->producer, "the module that is loaded does not tell cgroups: load the one of this version");
	return 0;
}

static int choose_sinks(struct ev5_client *client)
{
	struct ev5_producer *producer = &client->producer;
	struct ev5prof_config *config = &producer->config;
	/*
	 * A counter that starts with a time slice cannot interrupt in its first microseconds. That
	 * much of each short wait would go to the code after it.
	 */
	bool follows = client->target.kind != EV5_TARGET_ALL && !(config->flags & EV5PROF_CONFIG_WALL);

	/* One that was loaded before an upgrade has neither. */
	if (client->device.info.max_rule_bytes)
		config->flags |= ((config->flags & EV5_STACK_FLAGS) == EV5_STACKS_AUTO ? EV5PROF_CONFIG_USER_RULES : 0) |
				 (follows ? EV5PROF_CONFIG_FOLLOW : 0);
	if (producer->aggregates && !(config->flags & (EV5_VALUES_FLAGS | EV5PROF_CONFIG_WALL)) &&
	    (config->flags & EV5PROF_CONFIG_USER_RULES || !(config->flags & EV5PROF_CONFIG_USER_STACK)))
		config->flags |= EV5PROF_CONFIG_TABLE;
	else if (config->table_bytes)
		return ev5_misuse_as(EV5_NEEDLESS_TABLE, "these samples are not counted in a table");
	if (producer->zoom.name && place_zoom(client))
		return -1;
	if (config->flags & EV5PROF_CONFIG_NO_KERNEL)
		config->flags &= ~EV5PROF_CONFIG_KERNEL_VALUES;
	/* The session's loop comes by twice a second anyway. */
	config->flags |= EV5PROF_CONFIG_LAZY;
	if (!ev5_device_configure(&client->device, config))
		return 0;
	if (errno == EINVAL && config->flags & EV5PROF_CONFIG_CGROUP)
		return do_without_cgroups(client);
	if (errno != EPERM || !ev5_client_is_privileged(client) || !(config->flags & EV5PROF_CONFIG_KERNEL_VALUES))
		return -1;
	ev5_producer_note(producer, "the kernel is locked down, so there are values only for user mode");
	config->flags &= ~EV5PROF_CONFIG_KERNEL_VALUES;
	return ev5_device_configure(&client->device, config);
}

int ev5_client_open(struct ev5_client *client, const struct ev5_sampling *sampling)
{
	struct ev5_producer *producer = &client->producer;

	*producer = (struct ev5_producer){
		producer->ops, &ev5_client_lookups, .say = sampling->say, .arch = ev5_native_arch(),
		.config = sampling->config, .zoom = sampling->zoom, .source_count = sampling->spec_count,
		.is_precise = sampling->start_flags & EV5PROF_START_PRECISE,
		.aggregates = sampling->aggregate || sampling->zoom.name,
	};
	client->sampling = *sampling;
	client->device.fd = -1;
	ev5_calendar_note(&client->calendar, ev5_now(), ev5_date());
	ev5_profile_init(&producer->head);
	if (ev5_device_open(&client->device))
		return -1;
	producer->is_fed = client->device.info.flags & EV5PROF_INFO_MANUAL_FEED;
	if (ev5_place(&client->device, client->sampling.specs, sampling->spec_count, true) || choose_sinks(client) ||
	    ev5_rings_map(&client->rings, &client->device, &producer->config) || check_cpus(client))
		return -1;
	producer->buffer_bytes = (producer->config.ring_bytes + producer->config.table_bytes) * client->rings.cpus.count;
	describe_machine(client);
	return 0;
}

/* Each sample must then tell its program. A client is configured only once, so this takes a new one. */
static int poll_instead(struct ev5_client *client)
{
	struct ev5prof_config *config = &client->producer.config;

	client->sideband_refusal = ev5_sideband_refusal(&client->sideband);
	client->producer.polls = true;
	ev5_sideband_close(&client->sideband);
	ev5_rings_unmap(&client->rings);
	ev5_device_close(&client->device);
	config->flags |= EV5PROF_CONFIG_PROGRAM;
	return ev5_device_open(&client->device) ?: ev5_device_configure(&client->device, config) ?:
	       ev5_rings_map(&client->rings, &client->device, config);
}

static void hold_change(void *context, const struct ev5_change *change)
{
	struct ev5_client *client = context;

	if (ev5_client_has_table(client))
		ev5_entries_preview(client, change);
	ev5_backlog_add_change(&client->backlog, change);
	client->producer.changes_lost = client->sideband.lost;
}

static int follow_changes(struct ev5_client *client)
{
	/* The exec of a set-id program removes a task's events, but not those of a CPU. */
	bool follows_task = client->target.kind == EV5_TARGET_COMMAND && !ev5_sideband_sees_all();

	client->sideband = (struct ev5_sideband){
		follows_task ? client->target.command : -1, .handler = hold_change, .context = client,
		.tells_cgroups = client->producer.config.flags & EV5PROF_CONFIG_CGROUP,
	};
	ev5_each(ring, &client->rings.cpus) {
		if (!ev5_sideband_add_cpu(&client->sideband, ring->cpu))
			continue;
		if (errno != EACCES && errno != EPERM && errno != ENOSYS)
			return ev5_fail("cannot follow processes through perf_event_open: %s", strerror(errno));
		return poll_instead(client);
	}
	return 0;
}

static void remark_on_start(struct ev5_producer *producer, const struct ev5_spec *spec,
			    const struct ev5prof_start *start, const struct ev5prof_query *query)
{
	struct ev5_words name = ev5_spec_name(spec);
	struct ev5_words granted = ev5_interval_words(start->granted.interval, ev5_spec_is_time(spec));

	if (spec->event.kind == EV5PROF_EVENT_SOURCE)
		ev5_producer_note(producer, "%s runs as a raw source on counter %u, every %s, since its own counter is taken",
				  name.text, query->counter, granted.text);
	if (query->holds > 1)
		ev5_producer_note(producer, "%s was already running every %s, and was joined at that interval",
				  name.text, granted.text);
	if (spec->has_interval && ev5_grant_is_far_off(spec->interval, start->granted.interval))
		ev5_producer_note(producer, "%s is granted %s, which is more than 10%% off the request",
				  name.text, granted.text);
}

static int start_source(struct ev5_client *client, size_t index)
{
	const struct ev5_sampling *sampling = &client->sampling;
	const struct ev5_spec *spec = &sampling->specs[index];
	struct ev5_producer *producer = &client->producer;
	struct ev5prof_start start;
	struct ev5prof_query query;

	if (ev5_device_start(&client->device, spec, sampling->start_flags, sampling->cpus, &start) ||
	    ev5_device_query(&client->device, spec, &query, NULL))
		return -1;
	producer->running |= 1U << index;
	producer->index_of[spec->source] = index;
	producer->events[index] = start.granted.events;
	ev5_profile_add(&producer->head, EV5_SOURCES, &(struct ev5_source){
		.name = ev5_text_id(&producer->head, ev5_spec_name(spec).text),
		.counted = ev5_text_id(&producer->head, ev5_event_name(&query.counted).text),
		.number = spec->source,
		.flags = start.source_flags,
		.precise_ip = start.precise_ip,
		.has_request = spec->has_interval,
		.request = spec->interval,
		.event_count = start.granted.event_count,
		.ticks = start.granted.ticks,
		.interval = start.granted.interval,
	});
	remark_on_start(producer, spec, &start, &query);
	return 0;
}

int ev5_client_start(struct ev5_producer *producer)
{
	struct ev5_client *client = ev5_client_of(producer);

	if (client->sampling.starts_muted && ev5_device_pause(&client->device, EV5PROF_MUTED))
		return -1;
	producer->start_ns = ev5_now();
	for (size_t index = 0; index < client->sampling.spec_count; index++)
		if (start_source(client, index))
			return -1;
	if (producer->polls)
		ev5_producer_note(producer, "%s, so mappings are read from /proc every 25 ms: that takes CPU time, and a program or library that lives less long may go unnamed",
				  client->sideband_refusal);
	return 0;
}

static int pause_client(struct ev5_producer *producer, enum ev5prof_pause_state state)
{
	return ev5_device_pause(&ev5_client_of(producer)->device, state);
}

/* A hold that was revoked meanwhile cannot be stopped, and need not be. */
void ev5_client_stop(struct ev5_producer *producer)
{
	struct ev5_client *client = ev5_client_of(producer);

	ev5_client_give(producer, false);
	/* A counter's state can be seen only while it runs. */
	ev5_client_give_accounts(producer);
	for (size_t index = 0; index < client->sampling.spec_count; index++)
		if (producer->running & 1U << index)
			ev5_device_stop(&client->device, &client->sampling.specs[index], false);
}

static void disown(struct ev5_producer *producer)
{
	ev5_device_close(&ev5_client_of(producer)->device);
}

void ev5_client_close(struct ev5_producer *producer)
{
	struct ev5_client *client = ev5_client_of(producer);

	if (client->counters)
		munmap(client->counters, client->counter_bytes);
	ev5_backlog_free(&client->backlog);
	ev5_sideband_close(&client->sideband);
	ev5_rings_unmap(&client->rings);
	ev5_device_close(&client->device);
	free(client);
}

int ev5_module_open(struct ev5_producer **producer, const struct ev5_sampling *sampling,
		    const struct ev5_target *target)
{
	static const struct ev5_producer_ops ops = {
		ev5_client_attach, ev5_client_start, ev5_client_give, ev5_client_give_accounts, ev5_client_watch,
		pause_client, ev5_client_stop, disown, ev5_client_close,
	};
	struct ev5_client *client = ev5_alloc(1, sizeof(*client));

	*producer = &client->producer;
	client->producer.ops = &ops;
	client->target = *target;
	if (ev5_client_open(client, sampling))
		return -1;
	client->producer.follows_all = target->kind == EV5_TARGET_ALL || target->kind == EV5_TARGET_CGROUP;
	/* Before /proc is read, so that no change falls between the two. */
	return follow_changes(client);
}
