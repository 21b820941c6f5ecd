// SPDX-License-Identifier: GPL-2.0-only
/* The exact total of each event, after emu exec. */
#include "alpha/parameters.h"
#include "emu.h"
#include "model/interval.h"
#include "total_json.h"

static struct ev5_words event_name(u32 event)
{
	return ev5_event_name(&(struct ev5prof_event){ EV5PROF_EVENT_EV5, 0, event });
}

static struct ev5_words source_name(u32 source)
{
	return ev5_source_name(source, &(struct ev5prof_event){});
}

static void json_modelled(struct json_object *sources, const char *name, u32 event, const u64 *events)
{
	json_total(sources, name, &(struct ev5prof_event){ EV5PROF_EVENT_EV5, 0, event }, events[event], EV5_SOURCE_MODELLED);
}

/* Under each name by which it can be sampled. */
static void print_json(const u64 *events, u64 ns)
{
	struct json_object *json = json_object_new_object(), *sources;

	ev5_json_flag(json, "modelled", true);
	ev5_json_count(json, "elapsed_ns", ns);
	sources = ev5_json_array(json, "sources");
	for (u32 source = 0; source < EV5PROF_TABLE_SOURCES; source++)
		if (ev5_source_event(source))
			json_modelled(sources, source_name(source).text, ev5_source_event(source), events);
	for (u32 event = 1; event < EV5PROF_EV5_EVENTS; event++)
		json_modelled(sources, event_name(event).text, event, events);
	ev5_json_print(stderr, json);
}

static struct ev5_words sources_of(u32 event)
{
	struct ev5_words names = {};

	for (u32 source = 0; source < EV5PROF_TABLE_SOURCES; source++)
		if (ev5_source_event(source) == event)
			names = ev5_words("%s%s%s", names.text, *names.text ? ", " : "", source_name(source).text);
	return names;
}

void print_model_totals(const u64 *events, bool json)
{
	u64 ns = ev5_cycles_to_ns(events[EV5PROF_EV_CYCLES], ev5_cycle_ps(ALPHA_CLOCK_MHZ));
	double instructions = (double)ev5_max(events[EV5PROF_EV_INSTRUCTIONS], 1);
	struct ev5_grid grid = {};

	if (json)
		return print_json(events, ns);
	fprintf(stderr, "\nModelled events of a 21164 at %d MHz: %s, and %.3f cycles an instruction\n\n", ALPHA_CLOCK_MHZ,
		ev5_duration_words(ns).text, (double)events[EV5PROF_EV_CYCLES] / instructions);
	ev5_grid_titles(&grid, ">Total,>Per 1000 instructions,Event,Source");
	for (u32 event = 1; event < EV5PROF_EV5_EVENTS; event++) {
		ev5_grid_cell(&grid, ">%llu", events[event]);
		ev5_grid_cell(&grid, ">%.2f", 1000 * (double)events[event] / instructions);
		ev5_grid_cell(&grid, "%s", event_name(event).text);
		if (*sources_of(event).text)
			ev5_grid_cell(&grid, "%s", sources_of(event).text);
		ev5_grid_end_row(&grid);
	}
	ev5_grid_print(&grid, stderr);
}
