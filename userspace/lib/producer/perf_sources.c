// SPDX-License-Identifier: LGPL-2.1-or-later
/* Makes sources of perf's events, under the names that ev5prof has for them. */
#include <time.h>

#include "producer/perf_reader.h"

#define SOFTWARE_BPF_OUTPUT	10
/* A stack is cut at this many frames of each mode. With their marks, all still fit into a profile. */
#define MAX_DEPTH		1000

static bool is_clock(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE &&
	       (attr->config == PERF_COUNT_SW_CPU_CLOCK || attr->config == PERF_COUNT_SW_TASK_CLOCK);
}

/* A member of a group has no period, and is read with its leader's samples. */
static bool takes_samples(const struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_DUMMY || attr->config == SOFTWARE_BPF_OUTPUT))
		return false;
	return attr->sample_period || attr->sample_type & PERF_SAMPLE_READ;
}

struct ev5_words ev5_perf_name_of(const struct ev5_perf_event *event)
{
	const struct ev5prof_event counted = { EV5PROF_EVENT_PERF, event->attr.type, event->attr.config };

	return *event->name.text ? event->name : ev5_perf_event_name(&counted);
}

/* What the same source is called in a profile, if ev5prof knows the event. @number gets its number if it has one. */
static struct ev5_words common_name(const struct ev5_perf_event *event, u64 *number)
{
	const struct ev5prof_event counted = { EV5PROF_EVENT_PERF, event->attr.type, event->attr.config };
	struct ev5_words name = is_clock(&event->attr) ? ev5_words("time") : ev5_perf_event_name(&counted);
	bool is_generic = counted.type == PERF_TYPE_HARDWARE || counted.type == PERF_TYPE_SOFTWARE ||
			  counted.type == PERF_TYPE_HW_CACHE;
	struct ev5_spec spec;

	if (!is_generic || strchr(name.text, '/') || ev5_parse_source(name.text, &spec))
		return ev5_perf_name_of(event);
	*number = spec.source == EV5PROF_NONE ? *number : spec.source;
	return ev5_spec_name(&spec);
}

/* Events that differ only in their modifiers, such as cycles:u and cycles:k, keep perf's names. */
static struct ev5_words source_name(const struct ev5_perf_reader *reader, const struct ev5_perf_event *event, u64 *number)
{
	ev5_each(other, &reader->events)
		if (other != event && takes_samples(&other->attr) &&
		    ((other->attr.type == event->attr.type && other->attr.config == event->attr.config) ||
		     (is_clock(&other->attr) && is_clock(&event->attr))))
			return ev5_perf_name_of(event);
	return common_name(event, number);
}

static void set_interval(struct ev5_source *source, const struct perf_event_attr *attr)
{
	/* The kernel turns a clock's frequency into a period once. */
	u64 period = !attr->freq ? attr->sample_period : is_clock(attr) && attr->sample_freq ? NS_PER_S / attr->sample_freq : 0;

	source->flags |= is_clock(attr) ? EV5PROF_SOURCE_TIME_UNIT : 0;
	if (!period || attr->sample_type & PERF_SAMPLE_READ) {
		source->flags |= EV5_SOURCE_UNEVEN;
		source->request = attr->freq ? attr->sample_freq : 0;
		return;
	}
	source->event_count = period;
	source->ticks = 1;
	source->interval = is_clock(attr) ? period / EV5_TIME_UNIT_NS : period;
}

/* An export of ours has it in the name. Returns @flag, having cut that off; or zero. */
static u32 take_origin(char *name, u32 flag)
{
	char *suffix = strstr(name, ev5_words("-%s", ev5_origin_word(flag)).text);

	if (suffix)
		*suffix = '\0';
	return suffix ? flag : 0;
}

static void add_source(struct ev5_perf_reader *reader, struct ev5_perf_event *event)
{
	struct ev5_producer *producer = &reader->producer;
	const struct perf_event_attr *attr = &event->attr;
	size_t index = producer->source_count++;
	struct ev5_source source = { .number = EV5PROF_RAW0 + index };
	struct ev5_words name = source_name(reader, event, &source.number);

	source.flags = take_origin(name.text, EV5PROF_SOURCE_SYNTHETIC) | take_origin(name.text, EV5_SOURCE_MODELLED);
	source.name = ev5_text_id(&producer->head, name.text);
	source.counted = ev5_text_id(&producer->head, ev5_words("perf:%s", is_clock(attr) && !strstr(event->name.text, "-clock") ?
								"cpu-clock" : ev5_perf_name_of(event).text).text);
	source.precise_ip = attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_TRACEPOINT ? 0 : attr->precise_ip;
	set_interval(&source, attr);
	event->row = ev5_profile_add(&producer->head, EV5_SOURCES, &source);
	producer->index_of[index] = index;
	producer->events[index] = source.event_count ?: 1;
	producer->running |= 1U << index;
	producer->is_precise |= source.precise_ip;
}

/* The last place is kept for the one that is wanted. */
static void choose_sources(struct ev5_perf_reader *reader, const char *wanted)
{
	const struct ev5_perf_event *chosen = NULL;

	ev5_each(event, &reader->events)
		if (wanted && !chosen && takes_samples(&event->attr) &&
		    (!strcmp(common_name(event, &(u64){ 0 }).text, wanted) || !strcmp(ev5_perf_name_of(event).text, wanted)))
			chosen = event;
	ev5_each(event, &reader->events)
		if (takes_samples(&event->attr) &&
		    reader->producer.source_count + (chosen && chosen > event) < EV5PROF_COUNTERS)
			add_source(reader, event);
}

/* The resolver finds all user stacks in one way, so copies of stacks count if any source has them. */
static void describe_samples(struct ev5_perf_reader *reader)
{
	struct ev5prof_config *config = &reader->producer.config;
	u32 modes = EV5PROF_CONFIG_NO_USER | EV5PROF_CONFIG_NO_KERNEL, cgroups = 0;

	ev5_each(event, &reader->events) {
		const struct perf_event_attr *attr = &event->attr;

		if (!event->row)
			continue;
		modes &= (attr->exclude_user ? EV5PROF_CONFIG_NO_USER : 0) | (attr->exclude_kernel ? EV5PROF_CONFIG_NO_KERNEL : 0);
		reader->producer.has_other_clock |= !attr->use_clockid || attr->clockid != CLOCK_MONOTONIC;
		cgroups |= attr->sample_type & PERF_SAMPLE_CGROUP ? EV5PROF_CONFIG_CGROUP : 0;
		config->flags |= attr->sample_type & PERF_SAMPLE_CALLCHAIN ? EV5_STACKS_FP : 0;
		if (attr->sample_type & PERF_SAMPLE_STACK_USER && reader->producer.arch)
			config->stack_bytes = ev5_max(config->stack_bytes, attr->sample_stack_user);
	}
	config->flags = (config->stack_bytes ? EV5_STACKS_DWARF : config->flags) | modes | cgroups;
	config->max_depth = MAX_DEPTH;
}

static void describe_machine(struct ev5_perf_reader *reader)
{
	struct ev5_profile *head = &reader->producer.head;

	ev5_profile_set_text(head, EV5_FACT_HOST, *reader->host.text ? reader->host.text : "an unknown host");
	ev5_profile_set_text(head, EV5_FACT_KERNEL,
			     ev5_words("%.64s %.32s", *reader->release.text ? reader->release.text : "of unknown version",
				       reader->machine.text).text);
	ev5_profile_set_text(head, EV5_FACT_TARGET, "what perf recorded");
	ev5_profile_add(head, EV5_FACTS, &(struct ev5_fact){
		EV5_FACT_BACKEND, EV5_BACKEND_PERF, ev5_text_id(head, reader->version.text)
	});
	/* So that a clock's events are nanoseconds. */
	ev5_profile_set_number(head, EV5_FACT_CYCLE_PS, PS_PER_NS);
	ev5_profile_set_number(head, EV5_FACT_CONFIG_FLAGS, reader->producer.config.flags);
}

int ev5_perf_describe(struct ev5_perf_reader *reader, const char *wanted)
{
	struct ev5_producer *producer = &reader->producer;

	choose_sources(reader, wanted);
	if (!producer->source_count)
		return ev5_fail("%s has no event that takes samples: record one, as 'perf record' does by default", reader->path);
	producer->arch = *reader->machine.text ? ev5_arch_named(reader->machine.text) : ev5_native_arch();
	describe_samples(reader);
	if (!producer->arch)
		ev5_profile_note(&producer->head, "it was recorded on %s, whose copies of stacks cannot be unwound",
				 reader->machine.text);
	producer->arch = producer->arch ?: ev5_native_arch();
	describe_machine(reader);
	return 0;
}
