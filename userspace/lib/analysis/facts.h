/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What comparisons and exports say alike of a profile's sources and tasks. */
#ifndef EV5_VIEW_FACTS_H
#define EV5_VIEW_FACTS_H

#include "analysis/view.h"

bool ev5_source_is_time(const struct ev5_view *view, u32 source);
/* "synthetic" or "modelled"; NULL for real events. */
const char *ev5_source_origin(const struct ev5_view *view, u32 source);
/* @name; and if the source has such an origin, that between @before and @after. */
struct ev5_words ev5_with_origin(const struct ev5_view *view, u32 source, const char *name, const char *before, const char *after);
/* The source's name with its origin. */
struct ev5_words ev5_source_label(const struct ev5_view *view, u32 source);
/* Nanoseconds for time, and for any other source the events themselves. */
u64 ev5_source_weight(const struct ev5_view *view, u32 source, u64 events);
/* The events and the weight of one sample: at the granted interval, or without one their mean. */
u64 ev5_sample_events(const struct ev5_view *view, u32 source);
u64 ev5_source_period(const struct ev5_view *view, u32 source);

/* The name of a process or thread, from a text of the profile. */
const char *ev5_task_name(const struct ev5_view *view, u64 text);
const char *ev5_fact_text(const struct ev5_view *view, enum ev5_fact_key key);

#endif
