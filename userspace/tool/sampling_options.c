// SPDX-License-Identifier: GPL-2.0-only
#include "tool.h"

#define BOTH_MODES	(EV5PROF_CONFIG_NO_USER | EV5PROF_CONFIG_NO_KERNEL)

int take_sampling_option(struct ev5_sampling *sampling, int option)
{
	switch (option) {
	case 's':
		if (sampling->spec_count == EV5PROF_COUNTERS)
			return ev5_misuse("there are three counters, so -s can be given three times at most");
		return ev5_parse_spec(optarg, &sampling->specs[sampling->spec_count++]);
	case 'o':
		sampling->output = optarg;
		if (!*optarg || !strcmp(optarg, "-"))
			return ev5_misuse("-o needs a file's name; standard output is the command's");
		return 0;
	case OPTION_USER:
	case OPTION_KERNEL:
		sampling->config.flags |= option == OPTION_USER ? EV5PROF_CONFIG_NO_KERNEL :
								  EV5PROF_CONFIG_NO_USER;
		if ((sampling->config.flags & BOTH_MODES) == BOTH_MODES)
			return ev5_misuse("--user and --kernel exclude each other; for both, give neither");
		return 0;
	default:
		return -1;
	}
}

void complete_sampling(struct ev5_sampling *sampling)
{
	if (!sampling->spec_count)
		sampling->specs[sampling->spec_count++] = (struct ev5_spec){ EV5PROF_TIME };
	sampling->output = sampling->output ?: EV5_DEFAULT_FILE;
	sampling->say = say;
}

void say_totals(const struct ev5_account *totals, const char *output)
{
	bool uncovered = totals->states & (1U << EV5PROF_CPU_REFUSED | 1U << EV5PROF_CPU_STARVED);
	bool usual = !strcmp(output, EV5_DEFAULT_FILE);
	char *line = ev5_format("%llu samples, %llu lost%s%s%s%s; next: ev5prof report%s%s", totals->kept,
				ev5_account_lost(totals),
				ev5_if_any(totals->throttled, "intervals throttled").text,
				ev5_if_any(totals->missed, "intervals missed").text,
				ev5_if_any(totals->perf_throttles, "throttlings by perf").text,
				uncovered ? ", some CPUs not covered" : "", usual ? "" : " -i ",
				usual ? "" : output);

	say(line);
	free(line);
}
