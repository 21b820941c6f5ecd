// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <math.h>

#include "emu.h"
#include "tool.h"

struct rates {
	struct ev5prof_emu_rate at[EV5PROF_EV5_EVENTS];
	bool any_named;
};

static int parse_rate(const char *text, struct ev5prof_emu_rate *rate)
{
	char *end;
	double per_cycle = strtod(text, &end);

	if (rate->event == EV5PROF_EV_CYCLES)
		return ev5_misuse("cycles follow the clock, which the module's clock_mhz sets");
	if (end == text || *end || !(per_cycle >= 0) || per_cycle * EV5PROF_RATE_ONE > EV5PROF_RATE_MAX)
		return ev5_misuse("a rate is from 0 to %d events per cycle, such as 0.25, not '%s'",
				  EV5PROF_RATE_MAX / EV5PROF_RATE_ONE, text);
	rate->rate = llround(per_cycle * EV5PROF_RATE_ONE);
	rate->flags = EV5PROF_RATE_SET;
	if (per_cycle > 0 && !rate->rate)
		return ev5_misuse("the least rate above zero is 0.000001, not '%s'", text);
	return 0;
}

/* Takes EVENT, EVENT=RATE and EVENT RATE. */
static int parse_arguments(struct rates *rates, char **words)
{
	while (*words) {
		char *value = *words++, *name = strsep(&value, "=");
		u32 event;

		if (ev5_parse_ev5_event(name, &event))
			return -1;
		if (!value && *words && (isdigit((u8)**words) || **words == '.'))
			value = *words++;
		rates->at[event].event = event;
		rates->any_named = true;
		if (value && parse_rate(value, &rates->at[event]))
			return -1;
	}
	return 0;
}

static void print_rates(const struct rates *rates, bool as_json)
{
	struct json_object *json = json_object_new_object();
	struct ev5_grid grid = {};

	ev5_grid_titles(&grid, "Event,Per cycle (synthetic)");
	for (u32 event = 1; event < EV5PROF_EV5_EVENTS; event++) {
		double per_cycle = (double)rates->at[event].rate / EV5PROF_RATE_ONE;

		if (!rates->at[event].event)
			continue;
		ev5_json_real(json, ev5_ev5_event_name(event), per_cycle);
		ev5_grid_cell(&grid, "%s", ev5_ev5_event_name(event));
		ev5_grid_cell(&grid, "%.6f", per_cycle);
		ev5_grid_end_row(&grid);
	}
	if (as_json)
		ev5_json_print(stdout, json);
	else
		ev5_grid_print(&grid, stdout);
}

int emu_rates(int argc, char **argv)
{
	struct ev5_device device;
	struct rates rates = {};
	bool json = false;

	if (parse_flag(argc, argv, "json", &json) || parse_arguments(&rates, argv + optind) ||
	    ev5_device_open(&device))
		return -1;
	for (u32 event = 1; event < EV5PROF_EV5_EVENTS; event++) {
		if (!rates.any_named)
			rates.at[event].event = event;
		if (rates.at[event].event && ev5_device_emu_rate(&device, &rates.at[event]))
			return -1;
	}
	print_rates(&rates, json);
	return 0;
}
