// SPDX-License-Identifier: GPL-2.0-only
#include <fnmatch.h>
#include <unistd.h>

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

int take_choice(const char **list, const char *what, const char *const *choices, size_t count)
{
	const char *word = *list + strspn(*list, EV5_LIST_SEPARATORS);
	size_t length = strcspn(word, EV5_LIST_SEPARATORS);

	*list = word + length + strspn(word + length, EV5_LIST_SEPARATORS);
	return parse_choice(ev5_words("%.*s", (int)length, word).text, what, choices, count);
}

int parse_percent(const char *text, const char *what, double *percent)
{
	const char *number = text + strspn(text, " ");
	size_t length = strspn(number, "0123456789.");
	char *end;

	*percent = strtod(number, &end);
	if (!length || end != number + length || fnmatch("*( )?(%)*( )", end, FNM_EXTMATCH))
		return ev5_misuse("%s takes a percentage, such as 5 or 2.5%%, not '%s'", what, text);
	return 0;
}

static int parse_states(u32 *states, const char *list)
{
	const char *names[EV5_VIEW_STATES];

	/* The last is "waiting". */
	for (u32 state = 0; state < EV5_VIEW_STATES; state++)
		names[state] = ev5_state_name(state);
	do {
		int state = take_choice(&list, "--state", names, COUNT_OF(names));

		if (state < 0)
			return -1;
		*states |= state < EV5PROF_STATES ? 1U << state : EV5_WAITING_STATES;
	} while (*list);
	return 0;
}

static int add_name(struct ev5_names *names)
{
	*ev5_push(names) = optarg;
	return 0;
}

/* Ids may come as a list, as from pgrep. A name may have any character, and stays whole. */
static int add_name_or_ids(struct ev5_names *names)
{
	char *list = optarg;

	if (list[strspn(list, "0123456789" EV5_LIST_SEPARATORS)] || !strpbrk(list, "0123456789"))
		return add_name(names);
	for (char *id; (id = strsep(&list, EV5_LIST_SEPARATORS));)
		if (*id)
			*ev5_push(names) = id;
	return 0;
}

void take_inputs(struct ev5_view_options *options, int argc, char **argv)
{
	while (optind < argc)
		*ev5_push(&options->inputs) = argv[optind++];
}

/* A function may share its name with a program or a folder, so that one exists is no proof. */
static bool is_surely_input(const char *word)
{
	return !strcmp(word, "-") || kind_of_profile(word) || (strchr(word, '/') && !access(word, F_OK)) ||
	       !fnmatch("*@(ev5prof.data*|.ev5prof)", word, FNM_EXTMATCH);
}

const char *take_symbol_and_inputs(struct ev5_view_options *options, int argc, char **argv)
{
	const char *symbol = NULL;

	for (int i = optind; i < argc; i++)
		if (!is_surely_input(argv[i]) && (!symbol || (!access(symbol, F_OK) && access(argv[i], F_OK))))
			symbol = argv[i];
	for (; optind < argc; optind++)
		if (argv[optind] != symbol)
			*ev5_push(&options->inputs) = argv[optind];
	return symbol;
}

/* The filters that choose among samples by more than their instruction. */
static int take_dividing_filter(struct ev5_view_options *options, int option)
{
	static struct ev5_cpus cpus;

	switch (option) {
	case 'C':
		options->dividing_filter = "-C";
		options->cpus = &cpus;
		return ev5_parse_cpus(optarg, &cpus);
	case OPTION_PROCESS:
		options->dividing_filter = "--process";
		return add_name_or_ids(&options->processes);
	case OPTION_THREAD:
		options->dividing_filter = "--thread";
		return add_name_or_ids(&options->threads);
	case OPTION_CGROUP:
		options->dividing_filter = "--cgroup";
		return add_name(&options->cgroups);
	case OPTION_TIME:
		options->dividing_filter = "--time";
		options->partial_work = "--time takes only a part of the work";
		return parse_time(&options->loading, optarg);
	case OPTION_STATE:
		options->dividing_filter = "--state";
		return parse_states(&options->states, optarg);
	case OPTION_BUSY:
		options->dividing_filter = "--busy";
		options->busy = true;
		return 0;
	case OPTION_WITHOUT:
		options->dividing_filter = "--without";
		return add_name(&options->without);
	default:
		return -1;
	}
}

int take_view_option(struct ev5_view_options *options, int option)
{
	switch (option) {
	case 'i':
		return add_name(&options->inputs);
	case 's':
		options->source = optarg;
		return 0;
	case OPTION_EXE:
		return add_name(&options->executables);
	case OPTION_OBJECT:
		return add_name(&options->objects);
	case OPTION_STDIO:
		return 0;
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
		return take_dividing_filter(options, option);
	}
}
