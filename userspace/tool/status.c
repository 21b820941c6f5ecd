// SPDX-License-Identifier: GPL-2.0-only
#include "tool.h"

#define CPU_STATES	(EV5PROF_CPU_STARVED + 1)

/* Numbers that no CPU can have are refused, and stay in no list. */
static void sort_cpus(struct ev5_device *device, u32 source, struct ev5_cpus *by_state)
{
	struct ev5prof_account account;

	for (u32 cpu = 0; cpu < device->info.cpus; cpu++)
		if (!ev5_device_account(device, source, cpu, &account) && account.state < CPU_STATES)
			ev5_cpus_add(&by_state[account.state], cpu);
}

static struct ev5_words cpus_words(struct ev5_device *device, u32 source, struct json_object *json)
{
	struct ev5_cpus by_state[CPU_STATES] = {};
	struct ev5_words words = {};

	sort_cpus(device, source, by_state);
	for (u32 state = EV5PROF_CPU_RUNNING; state < CPU_STATES; state++) {
		struct ev5_words cpus = ev5_cpus_words(&by_state[state]);

		if (json)
			ev5_json_text(json, ev5_words("%s_cpus", ev5_cpu_state_name(state)).text,
				      cpus.text);
		if (*cpus.text)
			words = ev5_words("%s%s%s %s", words.text, *words.text ? "; " : "", cpus.text,
					  ev5_cpu_state_name(state));
	}
	return words;
}

static const char *feed_name(const struct ev5prof_info *info)
{
	return info->flags & EV5PROF_INFO_MANUAL_FEED ? "manual" : "rate";
}

static void print_json(struct ev5_device *device, const struct ev5prof_query *running, int count)
{
	struct json_object *json = json_object_new_object(), *sources;
	const struct ev5prof_info *info = &device->info;

	ev5_json_text(json, "backend", ev5_backend_name(info->backend));
	ev5_json_count(json, "abi_version", info->abi_version);
	ev5_json_count(json, "cycle_ps", info->cycle_ps);
	ev5_json_flag(json, "fold", info->flags & EV5PROF_INFO_FOLD);
	ev5_json_text(json, "feed", feed_name(info));
	ev5_json_count(json, "clients", info->clients - 1);
	ev5_json_count(json, "rule_bytes", info->rule_bytes);
	ev5_json_count(json, "max_rule_bytes", info->max_rule_bytes);
	sources = ev5_json_array(json, "running");
	for (int i = 0; i < count; i++) {
		struct json_object *source = ev5_json_item(sources);

		json_source(source, &running[i]);
		cpus_words(device, running[i].source, source);
	}
	ev5_json_print(stdout, json);
}

static void print_text(struct ev5_device *device, const struct ev5prof_query *running, int count)
{
	const struct ev5prof_info *info = &device->info;
	struct ev5_grid grid = {};

	printf("Back end %s, a cycle of %u ps, fold=%d, feed=%s, %u other clients\n",
	       ev5_backend_name(info->backend), info->cycle_ps, !!(info->flags & EV5PROF_INFO_FOLD),
	       feed_name(info), info->clients - 1);
	if (info->rule_bytes)
		printf("Unwind rules take %s, and at most %s for each client\n", ev5_size_words(info->rule_bytes).text,
		       ev5_size_words(info->max_rule_bytes).text);
	ev5_grid_titles(&grid, count ? "Counter,Source,Interval,Jitter,CPUs,Held by" :
				       "All counters are idle.");
	for (const struct ev5prof_query *query = running; query < running + count; query++) {
		ev5_grid_cell(&grid, "%u", query->counter);
		ev5_grid_cell(&grid, "%s%s", query_name(query).text,
			      query->flags & EV5PROF_SOURCE_SYNTHETIC ? " (synthetic)" : "");
		ev5_grid_cell(&grid, "%s", interval_words(query, &query->in_force).text);
		ev5_grid_cell(&grid, "%s", query->flags & EV5PROF_SOURCE_JITTER ? "on" : "off");
		ev5_grid_cell(&grid, "%s", cpus_words(device, query->source, NULL).text);
		ev5_grid_cell(&grid, "%s", ev5_holder_words(query).text);
		ev5_grid_end_row(&grid);
	}
	ev5_grid_print(&grid, stdout);
}

static int run(int argc, char **argv)
{
	struct ev5prof_query running[EV5PROF_COUNTERS];
	struct ev5_device device;
	bool json = false;
	int count;

	if (parse_flag(argc, argv, "json", &json) || expect_arguments(argc, argv, 0, 0) ||
	    ev5_device_open(&device))
		return -1;
	count = query_running(&device, running);
	if (count < 0)
		return -1;
	(json ? print_json : print_text)(&device, running, count);
	return 0;
}

const struct command status_command = {
	"status", "the back end, and what runs on each counter for whom",
	"status [--json]\n\n"
	"  --json  one JSON object instead of text\n\n"
	"Examples:\n"
	"  ev5prof status\n"
	"  ev5prof status --json | jq -r .backend\n", run
};
