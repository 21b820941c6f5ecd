// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include "tool.h"

#define BOTH_MODES	(EV5PROF_CONFIG_NO_USER | EV5PROF_CONFIG_NO_KERNEL)

/* perf's -F or -c. It is for the sources that have no interval of their own, which may come later. */
static struct {
	int option;
	const char *text;
} rate;

static int take_events(struct ev5_sampling *sampling)
{
	size_t first = sampling->spec_count;

	if (ev5_parse_specs(optarg, sampling->specs, &sampling->spec_count))
		return -1;
	ev5_read_as_perf(sampling->specs + first, sampling->spec_count - first);
	return 0;
}

int take_sampling_option(struct ev5_recording *recording, int option)
{
	struct ev5_sampling *sampling = &recording->sampling;

	switch (option) {
	case 's':
		return ev5_parse_specs(optarg, sampling->specs, &sampling->spec_count);
	case 'e':
		return take_events(sampling);
	case 'F':
	case 'c':
		if (rate.option && rate.option != option)
			return ev5_misuse("-F and -c exclude each other; give each source its own, as in -s time@99Hz,cycles@1M");
		rate.option = option;
		rate.text = optarg;
		return 0;
	case 'o':
		recording->output = optarg;
		return check_profile_output(optarg);
	case OPTION_USER:
	case OPTION_KERNEL:
		sampling->config.flags |= option == OPTION_USER ? EV5PROF_CONFIG_NO_KERNEL :
								  EV5PROF_CONFIG_NO_USER;
		return 0;
	default:
		return -1;
	}
}

static int apply_rate(struct ev5_spec *spec)
{
	struct ev5_words name = ev5_spec_name(spec);

	if (rate.option == 'F' && !ev5_spec_is_clock(spec))
		return ev5_misuse("-F is for time, and %s is sampled every so many events: write -c 1M or -s %s@1M, or sample time with -F alone",
				  name.text, name.text);
	if (rate.option == 'F')
		return ev5_parse_frequency(rate.text, spec);
	if (ev5_parse_request(rate.text, spec))
		return -1;
	if (spec->lacks_unit && ev5_spec_is_time(spec))
		return ev5_misuse("-c %s is ambiguous for time: write -s time@1ms or -F 1000, or count events with -s cycles@%s",
				  rate.text, rate.text);
	return 0;
}

static int complete_interval(struct ev5_spec *spec)
{
	if (!spec->has_interval)
		return rate.option ? apply_rate(spec) : 0;
	if (spec->lacks_unit && ev5_spec_is_time(spec))
		say(ev5_words("time@%llu counts units of 100 ns, and so means %s; a frequency is written %lluHz",
			      spec->interval, ev5_interval_words(spec->interval, true).text,
			      spec->interval).text);
	return 0;
}

/* The module has modes and precision for a whole recording, so no source can have its own. */
static int apply_modifiers(struct ev5_sampling *sampling)
{
	u32 *flags = &sampling->config.flags, in_any = 0, in_all = ~0U;
	u32 by_options = (*flags & EV5PROF_CONFIG_NO_KERNEL ? EV5_USER_ONLY : 0) |
			 (*flags & EV5PROF_CONFIG_NO_USER ? EV5_KERNEL_ONLY : 0) |
			 (sampling->start_flags & EV5PROF_START_PRECISE ? EV5_PRECISE : 0);

	for (size_t i = 0; i < sampling->spec_count; i++) {
		in_any |= sampling->specs[i].modifiers | by_options;
		in_all &= sampling->specs[i].modifiers | by_options;
	}
	if (in_any != in_all)
		return ev5_misuse(":u, :k and :p hold for a whole recording: give every source the same, or use --user, --kernel or --precise");
	*flags |= (in_all & EV5_USER_ONLY ? EV5PROF_CONFIG_NO_KERNEL : 0) |
		  (in_all & EV5_KERNEL_ONLY ? EV5PROF_CONFIG_NO_USER : 0);
	sampling->start_flags |= in_all & EV5_PRECISE ? EV5PROF_START_PRECISE : 0;
	if ((*flags & BOTH_MODES) == BOTH_MODES)
		return ev5_misuse("--user (:u) and --kernel (:k) exclude each other; for both, give neither");
	return 0;
}

int complete_sampling(struct ev5_recording *recording)
{
	struct ev5_sampling *sampling = &recording->sampling;

	if (!sampling->spec_count)
		sampling->specs[sampling->spec_count++] = (struct ev5_spec){ EV5PROF_TIME };
	recording->output = recording->output ?: EV5_DEFAULT_FILE;
	sampling->say = say;
	for (size_t i = 0; i < sampling->spec_count; i++)
		if (complete_interval(&sampling->specs[i]))
			return -1;
	return apply_modifiers(sampling);
}

char *next_step_words(const char *output)
{
	char *word, *words;
	struct stat file;

	if (ev5_path_is_descriptor(output, STDOUT_FILENO) || stat(output, &file) || !S_ISREG(file.st_mode))
		return ev5_copy("");
	if (!strcmp(output, EV5_DEFAULT_FILE))
		return ev5_copy("; next: ev5prof report");
	word = ev5_command_line((char *[]){ (char *)output, NULL });
	words = ev5_format("; next: ev5prof report -i %s", word);
	free(word);
	return words;
}

void say_totals(const struct ev5_account *totals, const char *output)
{
	bool uncovered = totals->states & (1U << EV5PROF_CPU_REFUSED | 1U << EV5PROF_CPU_STARVED |
					   1U << EV5PROF_CPU_SILENT);
	char *next = next_step_words(output);
	char *line = ev5_format("%llu samples, %llu lost%s%s%s%s%s", totals->kept, ev5_account_lost(totals),
				ev5_if_any(totals->throttled, "intervals throttled").text,
				ev5_if_any(totals->missed, "intervals missed").text,
				ev5_if_any(totals->perf_throttles, "throttlings by perf").text,
				uncovered ? ", some CPUs not covered" : "", next);

	say(line);
	free(line);
	free(next);
}
