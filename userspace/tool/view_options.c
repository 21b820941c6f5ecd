// SPDX-License-Identifier: GPL-2.0-only
#include "tool.h"

static int parse_time(struct ev5_loading *options, const char *text)
{
	const char *dash = strpbrk(text, "-,");

	if (!dash)
		return ev5_misuse("--time takes FROM-TO, such as 1.5s-3s, not '%s'", text);
	if (dash > text &&
	    ev5_parse_duration(ev5_words("%.*s", (int)(dash - text), text).text, &options->from_ns))
		return -1;
	if (dash[1] && ev5_parse_duration(dash + 1, &options->until_ns))
		return -1;
	if (dash[1] && options->until_ns <= options->from_ns)
		return ev5_misuse("--time %s ends before it begins", text);
	return 0;
}

static int add_name(struct ev5_names *names)
{
	*ev5_push(names) = optarg;
	return 0;
}

int take_view_option(struct ev5_view_options *options, int option)
{
	static struct ev5_cpus cpus;

	switch (option) {
	case 'i':
		return add_name(&options->inputs);
	case 's':
		options->source = optarg;
		return 0;
	case 'C':
		options->cpus = &cpus;
		return ev5_parse_cpus(optarg, &cpus);
	case OPTION_EXE:
		return add_name(&options->executables);
	case OPTION_PROCESS:
		return add_name(&options->processes);
	case OPTION_THREAD:
		return add_name(&options->threads);
	case OPTION_OBJECT:
		return add_name(&options->objects);
	case OPTION_TIME:
		return parse_time(&options->loading, optarg);
	case OPTION_IDLE:
		options->idle = true;
		return 0;
	case OPTION_CHARGE_SYSCALLS:
		options->charge_syscalls = true;
		return 0;
	case OPTION_INLINE:
		options->inline_functions = true;
		return 0;
	default:
		return -1;
	}
}
