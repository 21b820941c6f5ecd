// SPDX-License-Identifier: GPL-2.0-only
/* A source's state, as list, query, set and status show it. */
#include "tool.h"

struct ev5_words query_name(const struct ev5prof_query *query)
{
	return ev5_source_name(query->source, &query->event);
}

struct ev5_words interval_words(const struct ev5prof_query *query,
				const struct ev5prof_interval *interval)
{
	return ev5_interval_words(interval->interval, query->flags & EV5PROF_SOURCE_TIME_UNIT);
}

int query_running(struct ev5_device *device, struct ev5prof_query running[EV5PROF_COUNTERS])
{
	int count = 0;

	for (u32 source = 0; source < EV5_SOURCE_SLOTS && count < EV5PROF_COUNTERS; source++) {
		if (!ev5_source_exists(source))
			continue;
		if (ev5_device_query(device, &(struct ev5_spec){ source }, &running[count], NULL))
			return -1;
		count += !!(running[count].flags & EV5PROF_SOURCE_RUNNING);
	}
	return count;
}

static void json_interval(struct json_object *json, const struct ev5prof_interval *interval)
{
	ev5_json_count(json, "event_count", interval->event_count);
	ev5_json_count(json, "ticks", interval->ticks);
	ev5_json_count(json, "interval", interval->interval);
	ev5_json_count(json, "events", interval->events);
}

static void json_running(struct json_object *json, const struct ev5prof_query *query)
{
	struct json_object *in_force = json_object_new_object();

	json_interval(in_force, &query->in_force);
	json_object_object_add(json, "in_force", in_force);
	ev5_json_flag(json, "jitter", query->flags & EV5PROF_SOURCE_JITTER);
	ev5_json_flag(json, "persistent", query->flags & EV5PROF_SOURCE_PERSISTENT);
	ev5_json_count(json, "holds", query->holds);
	ev5_json_count(json, "holder_pid", query->holder_pid);
	ev5_json_text(json, "holder", ev5_words("%.16s", query->holder_name).text);
}

void json_source(struct json_object *json, const struct ev5prof_query *query)
{
	ev5_json_text(json, "source", query_name(query).text);
	ev5_json_count(json, "number", query->source);
	ev5_json_flag(json, "supported", query->flags & EV5PROF_SOURCE_SUPPORTED);
	ev5_json_text(json, "reason", query->reason ? ev5_reason_words(query->reason) : NULL);
	if (query->counter == EV5PROF_NONE)
		ev5_json_text(json, "counter", NULL);
	else
		ev5_json_count(json, "counter", query->counter);
	ev5_json_text(json, "event", query->counted.kind ? ev5_event_name(&query->counted).text : NULL);
	ev5_json_flag(json, "synthetic", query->flags & EV5PROF_SOURCE_SYNTHETIC);
	ev5_json_count(json, "precise_ip", query->precise_ip);
	json_interval(json, &query->stored);
	ev5_json_flag(json, "running", query->flags & EV5PROF_SOURCE_RUNNING);
	ev5_json_count(json, "interrupts", query->interrupts);
	ev5_json_count(json, "samples", query->samples);
	if (query->flags & EV5PROF_SOURCE_RUNNING)
		json_running(json, query);
}

static void print_text(const struct ev5_spec *spec, const struct ev5prof_query *query)
{
	char *holder = ev5_escape(ev5_holder_words(query).text, "");

	if (query->reason) {
		ev5_fail_unavailable(spec, query->reason);
		puts(ev5_error());
	} else {
		printf("%s: counter %u, %s%s, every %s (%llu x %llu); ", query_name(query).text,
		       query->counter, ev5_event_name(&query->counted).text,
		       query->flags & EV5PROF_SOURCE_SYNTHETIC ? " (synthetic)" : "",
		       interval_words(query, &query->stored).text, query->stored.event_count,
		       query->stored.ticks);
		if (query->flags & EV5PROF_SOURCE_RUNNING)
			printf("running every %s, held by %s\n",
			       interval_words(query, &query->in_force).text, holder);
		else
			puts("stopped");
	}
	free(holder);
}

int print_source(struct ev5_device *device, const struct ev5_spec *spec, bool json)
{
	struct json_object *object;
	struct ev5prof_query query;

	if (ev5_device_query(device, spec, &query, NULL))
		return -1;
	if (!json) {
		print_text(spec, &query);
		return 0;
	}
	object = json_object_new_object();
	json_source(object, &query);
	ev5_json_print(stdout, object);
	return 0;
}
