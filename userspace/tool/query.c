// SPDX-License-Identifier: GPL-2.0-only
#include "tool.h"

static int run(int argc, char **argv)
{
	struct ev5_device device;
	struct ev5_spec spec;
	bool json = false;

	if (parse_flag(argc, argv, "json", &json) || expect_arguments(argc, argv, 1, 1) ||
	    ev5_parse_source(argv[optind], &spec) || ev5_device_open(&device) ||
	    ev5_place_one(&device, &spec))
		return -1;
	return print_source(&device, &spec, json);
}

const struct command query_command = {
	"query", "a source's counter, interval and state",
	"query SOURCE [--json]\n\n"
	"SOURCE is a name or a number from 'ev5prof list', NT's or perf's name for it,\n"
	"ev5:EVENT or perf:EVENT.\n\n"
	"  --json  one JSON object instead of text\n\n"
	"Examples:\n"
	"  ev5prof query time\n"
	"  ev5prof query dcache-misses --json\n", run
};
