// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include "record/record.h"
#include "tool.h"

#define STACK_FLAGS	(EV5PROF_CONFIG_USER_FRAMES | EV5PROF_CONFIG_USER_STACK)
#define ERASE_LINE	"\r\033[K"

enum {
	OPTION_STACKS = OPTION_FIRST_OWN,
	OPTION_STACK_SIZE,
	OPTION_MAX_DEPTH,
	OPTION_CGROUP,
	OPTION_NO_JITTER,
	OPTION_RING,
};

static const struct option options[] = {
	SAMPLING_OPTIONS,
	{ "all", no_argument, NULL, 'a' },
	{ "pid", required_argument, NULL, 'p' },
	{ "tid", required_argument, NULL, 't' },
	{ "cgroup", required_argument, NULL, OPTION_CGROUP },
	{ "cpu", required_argument, NULL, 'C' },
	{ "duration", required_argument, NULL, 'd' },
	{ "stacks", required_argument, NULL, OPTION_STACKS },
	{ "stack-size", required_argument, NULL, OPTION_STACK_SIZE },
	{ "max-depth", required_argument, NULL, OPTION_MAX_DEPTH },
	{ "no-jitter", no_argument, NULL, OPTION_NO_JITTER },
	{ "ring", required_argument, NULL, OPTION_RING },
	{}
};

static bool live_line_shown;

/* The cursor goes back, so that the command's own output overwrites the line. */
static void show_progress(u64 elapsed_ns, const struct ev5_account *totals)
{
	if (tcgetpgrp(STDERR_FILENO) != getpgrp())
		return;
	fprintf(stderr, ERASE_LINE "ev5prof: %.1f s, %llu samples, %llu lost%s\r",
		(double)elapsed_ns / NS_PER_S, totals->kept, ev5_account_lost(totals),
		ev5_if_any(totals->throttled, "throttled").text);
	live_line_shown = true;
}

static void erase_progress(void)
{
	if (live_line_shown)
		fputs(ERASE_LINE, stderr);
	live_line_shown = false;
}

static void say_above_progress(const char *text)
{
	erase_progress();
	say(text);
}

static int set_target(struct ev5_target *target, enum ev5_target_kind kind)
{
	if (target->cgroup || (target->kind != EV5_TARGET_COMMAND && target->kind != kind))
		return ev5_misuse("choose one target among -a, -p, -t and --cgroup");
	target->kind = kind;
	return 0;
}

static int add_ids(struct ev5_target *target, enum ev5_target_kind kind, char *list)
{
	for (char *id; (id = strsep(&list, "\n, "));) {
		u64 number;

		if (ev5_parse_number(id, "a process or thread id", INT32_MAX, &number))
			return -1;
		*ev5_push(&target->ids) = number;
	}
	return set_target(target, kind);
}

static int set_stacks(struct ev5prof_config *config, const char *method)
{
	static const char *const methods[] = { "fp", "dwarf" };
	int choice = parse_choice(method, "--stacks", methods, COUNT_OF(methods));

	config->flags &= ~STACK_FLAGS;
	config->flags |= EV5PROF_CONFIG_KERNEL_STACK |
			 (choice ? EV5PROF_CONFIG_USER_STACK : EV5PROF_CONFIG_USER_FRAMES);
	return choice < 0 ? -1 : 0;
}

/* To the module a zero means the default, so it is refused here. */
static int take_size_option(struct ev5prof_config *config, int option)
{
	u64 size;

	if (option == OPTION_MAX_DEPTH ? ev5_parse_number(optarg, "the depth", UINT32_MAX, &size) :
					 ev5_parse_size(optarg, &size))
		return -1;
	if (!size)
		return ev5_misuse("a size or a depth must be more than '%s'", optarg);
	if (option == OPTION_MAX_DEPTH)
		config->max_depth = size;
	else if (option == OPTION_RING)
		config->ring_bytes = size;
	else
		config->stack_bytes = (ev5_min(size, INT32_MAX) + 7) & ~7U;
	return 0;
}

static int set_duration(struct ev5_recording *recording)
{
	if (ev5_parse_duration(optarg, &recording->duration_ns))
		return -1;
	return recording->duration_ns ? 0 : ev5_misuse("-d must be more than '%s'", optarg);
}

static int take_option(struct ev5_recording *recording, int option)
{
	struct ev5_sampling *sampling = &recording->sampling;
	struct ev5_target *target = &recording->target;
	static struct ev5_cpus cpus;

	switch (option) {
	case 'a':
		return set_target(target, EV5_TARGET_ALL);
	case 'p':
		return add_ids(target, EV5_TARGET_PROCESSES, optarg);
	case 't':
		return add_ids(target, EV5_TARGET_THREADS, optarg);
	case OPTION_CGROUP:
		if (set_target(target, EV5_TARGET_CGROUP))
			return -1;
		target->cgroup = optarg;
		return 0;
	case 'C':
		sampling->cpus = &cpus;
		return ev5_parse_cpus(optarg, &cpus);
	case 'd':
		return set_duration(recording);
	case 'g':
	case OPTION_STACKS:
		return set_stacks(&sampling->config, option == 'g' ? "fp" : optarg);
	case OPTION_NO_JITTER:
		sampling->start_flags = EV5PROF_START_INSIST_JITTER;
		return 0;
	case OPTION_STACK_SIZE:
	case OPTION_MAX_DEPTH:
	case OPTION_RING:
		return take_size_option(&sampling->config, option);
	default:
		return take_sampling_option(sampling, option);
	}
}

static int parse(struct ev5_recording *recording, int argc, char **argv)
{
	int option;

	while ((option = next_option(argc, argv, "+s:o:ap:t:C:d:g", options)) != OPTION_END)
		if (take_option(recording, option))
			return -1;
	if (optind < argc)
		recording->argv = argv + optind;
	else if (recording->target.kind == EV5_TARGET_COMMAND && recording->sampling.cpus)
		recording->target.kind = EV5_TARGET_ALL;
	else if (recording->target.kind == EV5_TARGET_COMMAND)
		return ev5_misuse("nothing to record: give a command ('ev5prof record -- make'), -a, -p, -t or --cgroup");
	complete_sampling(&recording->sampling);
	return 0;
}

static int run(int argc, char **argv)
{
	struct ev5_recording recording = { .sampling.start_flags = EV5PROF_START_JITTER };
	struct ev5_outcome outcome;
	int err = parse(&recording, argc, argv);

	recording.sampling.say = say_above_progress;
	if (isatty(STDERR_FILENO))
		recording.progress = show_progress;
	err = err ?: ev5_record(&recording, &outcome);
	free(recording.target.ids.at);
	erase_progress();
	if (err)
		return -1;
	say_totals(&outcome.totals, recording.sampling.output);
	return outcome.status;
}

const struct command record_command = {
	"record", "profile a command, a running process or the whole machine",
	"record [OPTION]... [-- COMMAND...]\n\n"
	"  -s SOURCE[@INTERVAL]  what to sample, up to three times (default: time)\n"
	"  -g                    stacks by frame pointers; the same as --stacks fp\n"
	"  --stacks dwarf        stacks by unwind tables, for code without frame pointers\n"
	"  --stack-size SIZE     the most stack to copy for that (default: 64k)\n"
	"  --max-depth N         the most frames (default: 127)\n"
	"  -a                    all processes\n"
	"  -p PID[,PID]...       these processes, and their later threads and children\n"
	"  -t TID[,TID]...       these threads, likewise\n"
	"  --cgroup DIR          a cgroup and those below it\n"
	"  -C CPUS               only on these CPUs, such as 0,2-5\n"
	"  -d DURATION           end after this long, and terminate the command\n"
	"  --user, --kernel      only that mode\n"
	"  --no-jitter           equal periods, at the risk of lockstep with the program\n"
	"  --ring SIZE           the buffer for each CPU, a power of two\n"
	"  -o FILE               default: ev5prof.data; an existing one is kept as .old\n\n"
	"With a target, a command only sets how long to record. Ctrl-C ends a recording\n"
	"and keeps it.\n", run
};
