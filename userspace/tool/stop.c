// SPDX-License-Identifier: GPL-2.0-only
#include "tool.h"

/* One source's refusal does not spare the others. Each gets its line. */
static int stop_each(struct ev5_device *device, const struct ev5_spec *specs, int count, bool force)
{
	int status = EXIT_SUCCESS;

	for (int i = 0; i < count; i++) {
		if (ev5_device_stop(device, &specs[i], force)) {
			say(ev5_error());
			status = EXIT_FAILURE;
		}
	}
	return status;
}

static int stop_all(struct ev5_device *device, bool force)
{
	struct ev5prof_query running[EV5PROF_COUNTERS];
	struct ev5_spec specs[EV5PROF_COUNTERS];
	int count = query_running(device, running);

	for (int i = 0; i < count; i++)
		specs[i] = (struct ev5_spec){ running[i].source, running[i].event };
	return count < 0 ? -1 : stop_each(device, specs, count, force);
}

/* A stop names only the raw source, which must not be counting something else. */
static int find_running(struct ev5_device *device, struct ev5_spec *spec)
{
	struct ev5prof_query query;

	if (spec->source != EV5PROF_NONE)
		return 0;
	if (ev5_place_one(device, spec) || ev5_device_query(device, spec, &query, NULL))
		return -1;
	if (!(query.flags & EV5PROF_SOURCE_RUNNING))
		return ev5_fail("%s is not running; 'ev5prof status' shows what is",
				ev5_spec_name(spec).text);
	return 0;
}

static int stop_named(char **names, int count, bool force)
{
	struct ev5_spec specs[EV5PROF_COUNTERS];
	struct ev5_device device;

	for (int i = 0; i < count; i++)
		if (ev5_parse_source(names[i], &specs[i]))
			return -1;
	if (ev5_device_open(&device))
		return -1;
	for (int i = 0; i < count; i++)
		if (find_running(&device, &specs[i]))
			return -1;
	return stop_each(&device, specs, count, force);
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "force", no_argument, NULL, 'f' },
		{ "all", no_argument, NULL, 'a' },
		{}
	};
	bool force = false, all = false;
	struct ev5_device device;
	int option;

	while ((option = next_option(argc, argv, "fa", options)) != OPTION_END) {
		if (option == OPTION_BAD)
			return -1;
		*(option == 'f' ? &force : &all) = true;
	}
	if (expect_arguments(argc, argv, !all, all ? 0 : EV5PROF_COUNTERS))
		return -1;
	if (all)
		return ev5_device_open(&device) ?: stop_all(&device, force);
	return stop_named(argv + optind, argc - optind, force);
}

const struct command stop_command = {
	"stop", "stop what start has started",
	"stop [--force] SOURCE... | --all\n\n"
	"  -f, --force  also end the holds of recorders and other programs\n"
	"  -a, --all    every source that runs\n\n"
	"Examples:\n"
	"  ev5prof stop time\n"
	"  ev5prof stop --all --force\n", run
};
