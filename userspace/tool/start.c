// SPDX-License-Identifier: GPL-2.0-only
#include "tool.h"

/* Leaves running only what was held before. */
static void undo(struct ev5_device *device, const struct ev5_spec *specs, const bool *was_held,
		 size_t count)
{
	while (count--)
		if (!was_held[count])
			ev5_device_stop(device, &specs[count], false);
}

static int start_all(struct ev5_device *device, const struct ev5_spec *specs, size_t count)
{
	bool was_held[EV5PROF_COUNTERS];

	for (size_t i = 0; i < count; i++) {
		struct ev5prof_query query;
		struct ev5prof_start start;

		if (ev5_device_query(device, &specs[i], &query, NULL) ||
		    ev5_device_start(device, &specs[i], EV5PROF_START_PERSISTENT, NULL, &start)) {
			undo(device, specs, was_held, i);
			return -1;
		}
		was_held[i] = query.flags & EV5PROF_SOURCE_PERSISTENT;
	}
	for (size_t i = 0; i < count; i++)
		if (print_source(device, &specs[i], false))
			return -1;
	return 0;
}

static int run(int argc, char **argv)
{
	struct ev5_spec specs[EV5PROF_COUNTERS];
	struct ev5_device device;
	size_t count = 0;

	if (parse_flag(argc, argv, NULL, NULL) || expect_arguments(argc, argv, 1, EV5PROF_COUNTERS))
		return -1;
	while (optind < argc)
		if (ev5_parse_spec(argv[optind++], &specs[count++]))
			return -1;
	return ev5_device_open(&device) ?: ev5_place(&device, specs, count, false) ?:
	       start_all(&device, specs, count);
}

const struct command start_command = {
	"start", "run sources until they are stopped",
	"start SOURCE[@INTERVAL]...\n\n"
	"Up to three sources, all or none. Read their samples with 'ev5prof dump'.\n\n"
	"Examples:\n"
	"  ev5prof start time\n"
	"  ev5prof start time@4kHz dcache-misses@100k\n", run
};
