// SPDX-License-Identifier: GPL-2.0-only
/* emu read and emu write. */
#include "emu.h"
#include "model/pmctr.h"
#include "tool.h"

enum { OPTION_CLEAR = OPTION_FIRST_OWN };

struct request {
	struct ev5_device device;
	struct ev5_cpus cpus;
	bool has_cpus;
	bool json;
	u64 clear;
};

static struct pmctr chip_of(const struct ev5prof_emu_state *state)
{
	return (struct pmctr){ state->pmctr, state->requests, state->mux1, state->mux2 };
}

static const char *selected_name(const struct ev5prof_emu_state *state, unsigned int counter)
{
	struct pmctr chip = chip_of(state);

	return ev5_ev5_event_name(pmctr_selected(&chip, counter));
}

/* Asks the model, with counter 0 switched on. */
static struct ev5_words modes_words(const struct ev5prof_emu_state *state)
{
	struct pmctr chip = { pmctr_with(state->pmctr, PMCTR_CTL, 0, PMCTR_CTL_COUNT) };
	struct ev5_words words = {};

	for (u32 mode = 0; mode < EV5PROF_MODES; mode++)
		if (pmctr_counts(&chip, 0, pmctr_selected(&chip, 0), mode))
			words = ev5_words("%s%s%s", words.text, *words.text ? " " : "",
					  ev5_mode_name(mode));
	return words;
}

static void put_counter(struct ev5_grid *grid, const struct ev5prof_emu_state *state,
			unsigned int counter)
{
	static const char *const controls[] = { "off", "counts", "interrupts at wrap",
						"interrupts every 256" };
	u32 control = pmctr_get(state->pmctr, PMCTR_CTL, counter);

	ev5_grid_cell(grid, "  %u", counter);
	ev5_grid_cell(grid, "%u", pmctr_get(state->pmctr, PMCTR_CTR, counter));
	ev5_grid_cell(grid, "%u %s", control, controls[control]);
	ev5_grid_cell(grid, "0x%x %s", pmctr_get(state->pmctr, PMCTR_SEL, counter),
		      selected_name(state, counter));
	ev5_grid_cell(grid, "%s", state->requests & PMCTR_REQUEST(counter) ? "latched" : "none");
	ev5_grid_cell(grid, "%llu", state->count[counter]);
	ev5_grid_cell(grid, "%llu", state->reload[counter]);
	ev5_grid_end_row(grid);
}

static void print_state(const struct ev5prof_emu_state *state)
{
	struct ev5_grid grid = {};

	printf("CPU %u: pmctr=0x%016llx mux1=%u mux2=%u requests=0x%08x\n", state->cpu, state->pmctr,
	       state->mux1, state->mux2, state->requests);
	printf("  Ku=%d Kp=%d Kk=%d: counts in %s\n", !!(state->pmctr & PMCTR_KU),
	       !!(state->pmctr & PMCTR_KP), !!(state->pmctr & PMCTR_KK), modes_words(state).text);
	ev5_grid_titles(&grid, "  Counter,CTR,CTL,SEL,Request,Count,Reload");
	for (unsigned int counter = 0; counter < EV5PROF_COUNTERS; counter++)
		put_counter(&grid, state, counter);
	ev5_grid_print(&grid, stdout);
}

static void json_state(struct json_object *json, const struct ev5prof_emu_state *state)
{
	struct json_object *counters;

	ev5_json_count(json, "cpu", state->cpu);
	ev5_json_text(json, "pmctr", ev5_words("0x%016llx", state->pmctr).text);
	ev5_json_count(json, "mux1", state->mux1);
	ev5_json_count(json, "mux2", state->mux2);
	ev5_json_count(json, "requests", state->requests);
	ev5_json_text(json, "modes", modes_words(state).text);
	counters = ev5_json_array(json, "counters");
	for (unsigned int counter = 0; counter < EV5PROF_COUNTERS; counter++) {
		json = ev5_json_item(counters);
		ev5_json_count(json, "ctr", pmctr_get(state->pmctr, PMCTR_CTR, counter));
		ev5_json_count(json, "ctl", pmctr_get(state->pmctr, PMCTR_CTL, counter));
		ev5_json_count(json, "sel", pmctr_get(state->pmctr, PMCTR_SEL, counter));
		ev5_json_text(json, "event", selected_name(state, counter));
		ev5_json_flag(json, "request", state->requests & PMCTR_REQUEST(counter));
		ev5_json_count(json, "count", state->count[counter]);
		ev5_json_count(json, "reload", state->reload[counter]);
	}
}

static int parse_options(struct request *request, int argc, char **argv, struct option own)
{
	const struct option options[] = { { "cpu", required_argument, NULL, 'C' }, own, {} };
	int option;

	while ((option = next_option(argc, argv, "C:", options)) != OPTION_END) {
		request->json |= option == OPTION_JSON;
		request->has_cpus |= option == 'C';
		if (option == OPTION_BAD || (option == 'C' && ev5_parse_cpus(optarg, &request->cpus)) ||
		    (option == OPTION_CLEAR && ev5_parse_bits(optarg, "--clear", &request->clear)))
			return -1;
	}
	return 0;
}

static int open_device(struct request *request)
{
	struct ev5_cpus present = {};
	char list[4096];

	if (ev5_device_open(&request->device) ||
	    ev5_parse_cpus(ev5_read_file(list, sizeof(list), "/sys/devices/system/cpu/present"),
			   &present))
		return -1;
	if (!request->has_cpus)
		request->cpus = present;
	return ev5_cpus_check(&request->cpus, &present);
}

int emu_read(int argc, char **argv)
{
	struct json_object *json = NULL, *cpus = NULL;
	struct request request = {};

	if (parse_options(&request, argc, argv, (struct option)JSON_OPTION) ||
	    expect_arguments(argc, argv, 0, 0) || open_device(&request))
		return -1;
	if (request.json) {
		json = json_object_new_object();
		cpus = ev5_json_array(json, "cpus");
	}
	for (u32 cpu = 0; cpu < request.device.info.cpus; cpu++) {
		struct ev5prof_emu_state state;

		if (!ev5_cpus_has(&request.cpus, cpu))
			continue;
		if (ev5_device_emu_read(&request.device, cpu, &state))
			return -1;
		json ? json_state(ev5_json_item(cpus), &state) : print_state(&state);
	}
	if (json)
		ev5_json_print(stdout, json);
	return 0;
}

/* Without @has_muxes, each CPU keeps its own. */
static int write_each(struct request *request, struct ev5prof_emu_state state, bool has_muxes)
{
	for (state.cpu = 0; state.cpu < request->device.info.cpus; state.cpu++) {
		struct ev5prof_emu_state old = state;

		if (!ev5_cpus_has(&request->cpus, state.cpu))
			continue;
		if (!has_muxes && ev5_device_emu_read(&request->device, state.cpu, &old))
			return -1;
		state.mux1 = old.mux1;
		state.mux2 = old.mux2;
		if (ev5_device_emu_write(&request->device, &state))
			return -1;
	}
	return 0;
}

int emu_write(int argc, char **argv)
{
	struct ev5prof_emu_state state = {};
	struct request request = {};
	bool has_muxes;

	if (parse_options(&request, argc, argv,
			  (struct option){ "clear", required_argument, NULL, OPTION_CLEAR }))
		return -1;
	has_muxes = argc - optind == 3;
	if (argc - optind != 1 && !has_muxes)
		return ev5_misuse("a write is: ev5prof emu write PMCTR [MUX1 MUX2]");
	if (ev5_parse_bits(argv[optind], "PMCTR", &state.pmctr) ||
	    (has_muxes && (ev5_parse_mux(argv[optind + 1], &state.mux1) ||
			   ev5_parse_mux(argv[optind + 2], &state.mux2))))
		return -1;
	state.requests = request.clear & PMCTR_REQUESTS;
	return open_device(&request) ?: write_each(&request, state, has_muxes);
}
