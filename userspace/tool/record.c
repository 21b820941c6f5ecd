// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include "recording/signals.h"
#include "recording_options.h"
#include "terminal.h"

enum { OPTION_WALL = OPTION_FIRST_AFTER_RECORDING };

static bool live_line_shown;

/* The cursor goes back, so that the command's own output overwrites the line. */
static void show_progress(u64 elapsed_ns, struct ev5_account totals)
{
	if (tcgetpgrp(STDERR_FILENO) != getpgrp())
		return;
	fprintf(stderr, WIPE_LINE "ev5prof: %.1f s, %llu samples, %llu lost%s\r",
		(double)elapsed_ns / NS_PER_S, totals.kept, ev5_account_lost(&totals),
		ev5_if_any(totals.throttled, "throttled").text);
	live_line_shown = true;
}

static void erase_progress(void)
{
	if (live_line_shown)
		fputs(WIPE_LINE, stderr);
	live_line_shown = false;
}

static void say_above_progress(const char *text)
{
	erase_progress();
	say(text);
}

/* Without their callers, all waits look alike. */
static int complete_wall(struct ev5_sampling *sampling)
{
	u32 *flags = &sampling->config.flags;

	if (!(*flags & EV5PROF_CONFIG_WALL))
		return 0;
	if (sampling->spec_count > 1 || !ev5_spec_is_time(sampling->specs))
		return ev5_misuse("--wall samples time alone; for another rate, write -s time@10ms or -F 100");
	if (sampling->cpus)
		return ev5_misuse("--wall and -C exclude each other, since a thread that waits is on no CPU");
	if (sampling->zoom.name || *flags & (EV5_VALUES_FLAGS | EV5PROF_CONFIG_NO_USER) || sampling->start_flags & EV5PROF_START_PRECISE)
		return ev5_misuse("--wall samples all of each thread's time, and so excludes --kernel, --zoom, --values and --precise");
	*flags |= *flags & EV5_STACK_FLAGS ? 0 : EV5_STACKS_AUTO;
	return 0;
}

static int parse(struct ev5_recording *recording, int argc, char **argv)
{
	static const struct option options[] = { RECORDING_OPTIONS, { "wall", no_argument, NULL, OPTION_WALL }, {} };
	int option;

	while ((option = next_option(argc, argv, "+" RECORDING_LETTERS, options)) != OPTION_END)
		if (option == OPTION_WALL)
			recording->sampling.config.flags |= EV5PROF_CONFIG_WALL;
		else if (take_recording_option(recording, option))
			return -1;
	if (optind < argc)
		recording->argv = argv + optind;
	else if (recording->target.kind == EV5_TARGET_COMMAND && recording->sampling.cpus)
		recording->target.kind = EV5_TARGET_ALL;
	else if (recording->target.kind == EV5_TARGET_COMMAND)
		return ev5_misuse("nothing to record: give a command ('ev5prof record -- make'), -a, -p, -t or --cgroup");
	return check_stack_method(argv) ?: complete_sampling(recording) ?: complete_wall(&recording->sampling) ?:
	       check_sinks(&recording->sampling);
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
	say_totals(&outcome.totals, recording.output);
	/* A shell leaves a loop or a script at Ctrl-C only if its child has died of that. */
	if (outcome.interrupted)
		ev5_raise(SIGINT);
	return outcome.status;
}

const struct command record_command = {
	"record", "profile a command, a running process or the whole machine",
	"record [OPTION]... [-- COMMAND...]\n\n"
	RECORDING_USAGE
	"  --wall                elapsed time: threads are sampled while they wait, too; implies -g\n"
	"  --all-cgroups         note each sample's cgroup, as a collector does\n"
	"  --aggregate           count equal samples in the kernel; they lose their times\n"
	"  -o FILE               default: ev5prof.data; an existing one is kept as .old\n"
	"  -o -                  to standard output; the command's goes to standard error\n\n"
	"With a target, a command only sets how long to record. The end of -d terminates\n"
	"it. Ctrl-C ends a recording and keeps it.\n\n"
	"Examples:\n"
	"  ev5prof record -g -- make\n"
	"  ev5prof record --wall -p 1234 -d 10s\n"
	"  ev5prof record -a -g --aggregate -d 10m\n"
	"  ev5prof record -s dcache-misses@10k -p 1234\n"
	"  ev5prof record --zoom libz.so.1.2.13 --bucket 16 -- git gc\n", run
};
