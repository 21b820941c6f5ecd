// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <sys/wait.h>
#include <syslog.h>
#include <time.h>
#include <unistd.h>

#include "collector/collector.h"
#include "recording_options.h"
#include "terminal.h"

#define SHORTEST_PERIOD_NS	(100 * NS_PER_MS)

enum {
	OPTION_FOREGROUND = OPTION_FIRST_AFTER_RECORDING,
	OPTION_EVERY,
	OPTION_DIR,
	OPTION_KEEP,
	OPTION_FORMAT,
	OPTION_EXEC,
	OPTION_SOCKET,
	OPTION_DISCARD,
};

static const struct option options[] = {
	RECORDING_OPTIONS,
	{ "foreground", no_argument, NULL, OPTION_FOREGROUND },
	{ "every", required_argument, NULL, OPTION_EVERY },
	{ "dir", required_argument, NULL, OPTION_DIR },
	{ "keep", required_argument, NULL, OPTION_KEEP },
	{ "format", required_argument, NULL, OPTION_FORMAT },
	{ "exec", required_argument, NULL, OPTION_EXEC },
	{ "socket", required_argument, NULL, OPTION_SOCKET },
	{ "discard", no_argument, NULL, OPTION_DISCARD },
	{}
};

static bool foreground, detached, discards;
/* Where the counts go in the end, or NULL. */
static const char *destination;
/* In the background: gets one byte once all is well. */
static int to_starter = -1;

static int take_option(struct ev5_collecting *collecting, int option)
{
	static const char *const formats[] = { "ev5prof", "pprof" };
	struct ev5_series *series = &collecting->series;
	int choice;

	switch (option) {
	case OPTION_FOREGROUND:
		foreground = true;
		return 0;
	case OPTION_EVERY:
		if (ev5_parse_duration(optarg, &series->every_ns))
			return -1;
		return series->every_ns < SHORTEST_PERIOD_NS ?
		       ev5_misuse("--every must be 100ms or more, not '%s'", optarg) : 0;
	case OPTION_DIR:
		series->folder = optarg;
		return 0;
	case OPTION_KEEP:
		if (ev5_parse_size(optarg, &series->keep_bytes))
			return -1;
		return series->keep_bytes ? 0 : ev5_misuse("--keep must be more than '%s'", optarg);
	case OPTION_FORMAT:
		choice = parse_choice(optarg, "--format", formats, COUNT_OF(formats));
		series->as_pprof = choice > 0;
		return choice < 0 ? -1 : 0;
	case OPTION_EXEC:
		series->command = optarg;
		return 0;
	case OPTION_DISCARD:
		discards = true;
		return 0;
	case OPTION_SOCKET:
		collecting->socket = optarg;
		return 0;
	default:
		return take_recording_option(&collecting->recording, option);
	}
}

static int check_series(struct ev5_collecting *collecting)
{
	struct ev5_series *series = &collecting->series;

	if (series->folder && collecting->output)
		return ev5_misuse("-o and --dir exclude each other: the one is a last file, the other a series");
	if (discards && (series->folder || collecting->output))
		return ev5_misuse("--discard excludes -o and --dir, which say where to save");
	if (series->folder)
		series->every_ns = series->every_ns ?: 60 * NS_PER_S;
	else if (series->every_ns || series->keep_bytes || series->as_pprof || series->command)
		return ev5_misuse("--every, --keep, --format and --exec go with --dir");
	return 0;
}

/* A name of its own, so that it never takes the place of a profile that the user has made. */
static const char *default_output(void)
{
	time_t now = time(NULL);
	char name[64] = "";
	struct tm parts;

	strftime(name, sizeof(name), "ev5prof-%Y%m%dT%H%M%SZ.data", gmtime_r(&now, &parts));
	return ev5_absolute_path(name);
}

static void say_or_log(const char *text)
{
	char *escaped = ev5_escape(text, "");

	if (detached)
		syslog(LOG_WARNING, "%s", escaped);
	else
		say(text);
	free(escaped);
}

/* An --exec command may be relative, and then the folder is kept. */
static bool keeps_folder;

static void announce(void)
{
	char *words = ev5_format("the collector runs as process %d%s%s", getpid(),
				 destination ? ", and when it stops its samples are in " : "", destination ?: "");
	int null;

	say(words);
	free(words);
	if (foreground)
		return;
	null = open("/dev/null", O_RDWR | O_CLOEXEC);
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	close(null);
	if (!keeps_folder && chdir("/"))
		say_or_log("cannot leave the folder in which it was started");
	openlog("ev5prof", LOG_PID, LOG_DAEMON);
	detached = true;
	dprintf(to_starter, "\n");
	close(to_starter);
}

/* Returns only in the child, which until it is ready says its own errors. */
static int go_to_background(void)
{
	int ends[2], status = 0;
	char ready;
	pid_t pid;

	pid = pipe2(ends, O_CLOEXEC) ? -1 : fork();
	if (pid < 0)
		return ev5_fail("cannot go into the background: %s", strerror(errno));
	close(ends[pid ? 1 : 0]);
	if (!pid) {
		to_starter = ends[1];
		setsid();
		return 0;
	}
	if (read(ends[0], &ready, 1) == 1)
		exit(EXIT_SUCCESS);
	waitpid(pid, &status, 0);
	exit(WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE);
}

int collector_start(int argc, char **argv)
{
	struct ev5_collecting collecting = { .recording.sampling.start_flags = EV5PROF_START_JITTER };
	int option, err;

	while ((option = next_option(argc, argv, RECORDING_LETTERS, options)) != OPTION_END)
		if (take_option(&collecting, option))
			return -1;
	if (!strcmp(collecting.recording.output ?: "", "-"))
		return ev5_misuse("a collector has no standard output to save to: name a file with -o");
	/* Paths are made absolute, so that the status means the same from any folder. */
	collecting.output = ev5_absolute_path(collecting.recording.output);
	collecting.output_is_chosen = collecting.output;
	if (complete_watched_recording(&collecting.recording, argc, argv) || check_series(&collecting))
		return -1;
	collecting.series.folder = ev5_absolute_path(collecting.series.folder);
	if (!collecting.output && !collecting.series.folder && !discards)
		collecting.output = default_output();
	destination = collecting.output ?: collecting.series.folder;
	collecting.socket = ev5_absolute_path(collecting.socket);
	collecting.recording.target.cgroup = ev5_absolute_path(collecting.recording.target.cgroup);
	collecting.recording.sampling.say = say_or_log;
	collecting.say = say_or_log;
	collecting.ready = announce;
	keeps_folder = collecting.series.command;
	disable_progress();
	err = (foreground ? 0 : go_to_background()) ?: ev5_collect(&collecting);
	if (err && detached)
		say_or_log(ev5_error());
	free(collecting.recording.target.ids.at);
	return err;
}
