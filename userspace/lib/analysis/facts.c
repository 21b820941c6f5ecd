// SPDX-License-Identifier: LGPL-2.1-or-later
#include "analysis/facts.h"

bool ev5_source_is_time(const struct ev5_view *view, u32 source)
{
	return ev5_source_at(&view->profile, source)->flags & EV5PROF_SOURCE_TIME_UNIT;
}

const char *ev5_source_origin(const struct ev5_view *view, u32 source)
{
	return ev5_origin_word(ev5_source_at(&view->profile, source)->flags);
}

struct ev5_words ev5_with_origin(const struct ev5_view *view, u32 source, const char *name, const char *before, const char *after)
{
	const char *origin = ev5_source_origin(view, source);

	return origin ? ev5_words("%.100s%s%s%s", name, before, origin, after) : ev5_words("%s", name);
}

struct ev5_words ev5_source_label(const struct ev5_view *view, u32 source)
{
	return ev5_with_origin(view, source, ev5_text(&view->profile, ev5_source_at(&view->profile, source)->name), "-", "");
}

u64 ev5_source_weight(const struct ev5_view *view, u32 source, u64 events)
{
	u64 cycle_ps = ev5_profile_fact(&view->profile, EV5_FACT_CYCLE_PS)->number;

	return ev5_source_is_time(view, source) ? ev5_cycles_to_ns(events, cycle_ps) : events;
}

u64 ev5_sample_events(const struct ev5_view *view, u32 id)
{
	const struct ev5_source *source = ev5_source_at(&view->profile, id);

	if (source->flags & EV5_SOURCE_UNEVEN)
		return view->sums[id].events / ev5_max(view->sums[id].samples, 1);
	return source->event_count * source->ticks;
}

u64 ev5_source_period(const struct ev5_view *view, u32 id)
{
	return ev5_source_weight(view, id, ev5_sample_events(view, id));
}

const char *ev5_task_name(const struct ev5_view *view, u64 text)
{
	return text ? ev5_text(&view->profile, text) : "[unnamed]";
}

const char *ev5_fact_text(const struct ev5_view *view, enum ev5_fact_key key)
{
	return ev5_text(&view->profile, ev5_profile_fact(&view->profile, key)->text);
}
