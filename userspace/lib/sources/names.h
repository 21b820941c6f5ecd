/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The names of sources, events and modes. */
#ifndef EV5_NAMES_H
#define EV5_NAMES_H

#include "base/quantity.h"
#include "model/sources.h"

enum ev5_modifier { EV5_USER_ONLY = 1, EV5_KERNEL_ONLY = 2, EV5_PRECISE = 4 };

/**
 * struct ev5_spec - a source as the user asked for it
 * @source: its number; EV5PROF_NONE for an event that has no counter yet
 * @event: what a raw source is to count
 * @interval: the request
 * @has_interval: whether @interval was given
 * @lacks_unit: whether @interval was typed as a bare number other than zero
 * @modifiers: each enum ev5_modifier that was typed; only ev5_parse_specs() takes any
 */
struct ev5_spec {
	u32 source;
	struct ev5prof_event event;
	u64 interval;
	bool has_interval;
	bool lacks_unit;
	u32 modifiers;
};

int ev5_parse_source(const char *text, struct ev5_spec *spec);
/* SOURCE or SOURCE@INTERVAL. It allocates nothing. */
int ev5_parse_spec(const char *text, struct ev5_spec *spec);
/* Several with commas between them, each with or without modifiers. Appends to @specs. */
int ev5_parse_specs(const char *text, struct ev5_spec specs[EV5PROF_COUNTERS], size_t *count);
/* The same for up to @most, which need not fit on the counters. */
int ev5_parse_spec_list(const char *text, struct ev5_spec *specs, size_t *count, size_t most);
/* For those that were typed behind one of perf's options, where a name may mean another event. */
void ev5_read_as_perf(struct ev5_spec *specs, size_t count);
/* These two give @spec its interval. A frequency, or "max", is only for a clock. */
int ev5_parse_request(const char *text, struct ev5_spec *spec);
int ev5_parse_frequency(const char *text, struct ev5_spec *spec);
/* Whether it is time, or one of perf's clocks, whose events are nanoseconds. */
bool ev5_spec_is_clock(const struct ev5_spec *spec);
int ev5_parse_ev5_event(const char *text, u32 *event);
int ev5_parse_perf_event(const char *text, struct ev5prof_event *event);
int ev5_parse_mode(const char *text, u32 *mode);

/* A raw source goes by the name of its event. */
struct ev5_words ev5_source_name(u32 source, const struct ev5prof_event *event);
struct ev5_words ev5_event_name(const struct ev5prof_event *event);
struct ev5_words ev5_perf_event_name(const struct ev5prof_event *event);
const char *ev5_ev5_event_name(u32 event);
const char *ev5_mode_name(u64 mode);
const char *ev5_backend_name(u64 backend);
const char *ev5_cpu_state_name(u32 state);
const char *ev5_reason_words(u32 reason);
const char *ev5_source_alternatives(u32 source);

static inline struct ev5_words ev5_spec_name(const struct ev5_spec *spec)
{
	return ev5_source_name(spec->source, &spec->event);
}

/* The tolerance bounds only the slow choice, so near the floor a grant can be far off. */
static inline bool ev5_grant_is_far_off(u64 request, u64 granted)
{
	/* Zero asks for the floor itself. */
	return request && ev5_max(request, granted) - ev5_min(request, granted) > request / 10;
}

/* EV5PROF_EV_NOTHING if a 21164 cannot count it. */
static inline enum ev5prof_ev5_event ev5_spec_on_chip(const struct ev5_spec *spec)
{
	return ev5_source_event(spec->source) ?: ev5_event_on_chip(&spec->event);
}

static inline bool ev5_spec_is_time(const struct ev5_spec *spec)
{
	return spec->source == EV5PROF_TIME || ev5_event_is_time(&spec->event);
}

#endif
