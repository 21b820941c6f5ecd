/* SPDX-License-Identifier: GPL-2.0-only */
/* What the JSON of stat and that of emu exec have in common. */
#ifndef EV5_TOTAL_JSON_H
#define EV5_TOTAL_JSON_H

#include "tool.h"

/* Adds an item to @sources, and returns it. @origin has a source's flags for synthetic and modelled events. */
static inline struct json_object *json_total(struct json_object *sources, const char *source,
					     const struct ev5prof_event *event, u64 events, u64 origin)
{
	struct json_object *json = ev5_json_item(sources);

	ev5_json_text(json, "source", source);
	ev5_json_text(json, "event", ev5_event_name(event).text);
	ev5_json_count(json, "events", events);
	ev5_json_flag(json, "modelled", origin & EV5_SOURCE_MODELLED);
	ev5_json_flag(json, "synthetic", origin & EV5PROF_SOURCE_SYNTHETIC);
	return json;
}

#endif
