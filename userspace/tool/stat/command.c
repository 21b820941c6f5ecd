// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include "recording_options.h"
#include "stat/stat.h"

#define MAX_REPEATS	1000000

struct destination {
	/* NULL for standard error. */
	const char *path;
	bool json;
};

static int take_sources(struct counting *counting, bool as_perf)
{
	size_t first = counting->spec_count;

	if (ev5_parse_spec_list(optarg, counting->specs, &counting->spec_count, MAX_TOTALS))
		return -1;
	if (as_perf)
		ev5_read_as_perf(counting->specs + first, counting->spec_count - first);
	return 0;
}

static int take_option(struct counting *counting, struct destination *destination, int option)
{
	switch (option) {
	case 's':
	case 'e':
		return take_sources(counting, option == 'e');
	case 'r':
		if (ev5_parse_count(optarg, "the number of runs", MAX_REPEATS, &counting->repeats))
			return -1;
		return counting->repeats ? 0 : ev5_misuse("-r must be more than '%s'", optarg);
	case 'o':
		destination->path = optarg;
		return *optarg ? 0 : ev5_misuse("-o needs the name of a file, or - for standard output");
	case OPTION_JSON:
		destination->json = true;
		return 0;
	default:
		return take_recording_option(&counting->request, option);
	}
}

static int parse(struct counting *counting, struct destination *destination, int argc, char **argv)
{
	static const struct option options[] = {
		SAMPLING_OPTIONS, JSON_OPTION,
		{ "event", required_argument, NULL, 'e' }, { "repeat", required_argument, NULL, 'r' },
		{ "all", no_argument, NULL, 'a' }, { "all-cpus", no_argument, NULL, 'a' },
		{ "pid", required_argument, NULL, 'p' }, { "tid", required_argument, NULL, 't' },
		{ "cgroup", required_argument, NULL, OPTION_CGROUP }, { "cpu", required_argument, NULL, 'C' },
		{ "duration", required_argument, NULL, 'd' }, { "all-user", no_argument, NULL, OPTION_USER },
		{ "all-kernel", no_argument, NULL, OPTION_KERNEL }, {}
	};
	struct ev5_recording *request = &counting->request;
	int option;

	while ((option = next_option(argc, argv, "+s:e:r:o:ap:t:C:d:", options)) != OPTION_END)
		if (take_option(counting, destination, option))
			return -1;
	if (optind < argc)
		request->argv = argv + optind;
	else if (counts_command(counting) && request->sampling.cpus)
		request->target.kind = EV5_TARGET_ALL;
	else if (counts_command(counting))
		return ev5_misuse("nothing to count: give a command ('ev5prof stat -- make'), -a, -p, -t or --cgroup");
	if (counting->repeats > 1 && !request->argv && !request->duration_ns)
		return ev5_misuse("-r needs runs that end: give a command, or -d");
	return 0;
}

/* The file is opened first, so that no long count is lost to a slip in its name. */
static int count_into(struct counting *counting, const struct destination *destination)
{
	const char *path = destination->path;
	struct output output = { .file = stderr };
	struct sigaction inherited;
	int err;

	counting->takes_stdout = path && ev5_path_is_descriptor(path, STDOUT_FILENO);
	counting->is_quiet = destination->json && !path;
	sigaction(SIGXFSZ, NULL, &inherited);
	if (path && output_open(&output, path, NULL, false))
		return -1;
	sigaction(SIGXFSZ, &inherited, NULL);
	err = count_runs(counting);
	if (!err)
		print_totals(counting, output.file, destination->json);
	if (!err && !output.path && (fflush(output.file) || ferror(output.file)))
		return ev5_fail("cannot write the totals: %s", strerror(errno));
	return output_close(&output, err);
}

static int run(int argc, char **argv)
{
	struct counting counting = { .repeats = 1 };
	struct destination destination = {};
	int err = parse(&counting, &destination, argc, argv) ?: choose_totals(&counting) ?: count_into(&counting, &destination);

	free(counting.request.target.ids.at);
	free(counting.totals.at);
	ev5_strings_free(&counting.notes);
	/* A shell leaves a loop or a script at Ctrl-C only if its child has died of that. */
	if (!err && counting.interrupted)
		ev5_raise(SIGINT);
	return err ?: counting.status;
}

const struct command stat_command = {
	"stat", "exact totals of a command, a running process or the whole machine",
	"stat [OPTION]... [-- COMMAND...]\n\n"
	"  -s SOURCE        what to count; any number (default: the usual ones that the\n"
	"                   machine has); :u or :k behind one counts only that mode\n"
	"  -e SOURCE        the same, as perf spells it\n"
	"  -r N             run N times, and give the means with their spread\n"
	"  -a               all processes\n"
	"  -p PID[,PID]...  these processes, with all their threads and descendants\n"
	"  -t TID[,TID]...  these threads, and those that they start\n"
	"  --cgroup DIR     a cgroup and those below it\n"
	"  -C CPUS          only on these CPUs, such as 0,2-5\n"
	"  -d DURATION      end after this long\n"
	"  --user, --kernel  only that mode\n"
	"  --json           one JSON object instead of text\n"
	"  -o FILE          default: standard error\n"
	"  -o -             to standard output; the command's goes to standard error\n\n"
	"It needs no module, and ends with the command's status. With a target, a command\n"
	"only sets how long to count. ~ marks an estimate, and >= a total that lacks a part.\n\n"
	"Examples:\n"
	"  ev5prof stat -- make\n"
	"  ev5prof stat -r 10 -s cycles:u,instructions:u -- ./bench\n"
	"  ev5prof stat -p 1234 -d 10s --json -o - | jq '.sources[].events'\n", run
};
