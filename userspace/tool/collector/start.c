// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "collector/collector.h"
#include "collector/notify.h"
#include "recording_options.h"
#include "terminal.h"

#define SHORTEST_PERIOD_NS	(100 * NS_PER_MS)
#define LEAST_MEMORY_BYTES	(64U << 10)

enum {
	OPTION_FOREGROUND = OPTION_FIRST_AFTER_RECORDING,
	OPTION_EVERY,
	OPTION_DIR,
	OPTION_KEEP,
	OPTION_FORMAT,
	OPTION_EXEC,
	OPTION_EXEC_TIMEOUT,
	OPTION_MEMORY,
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
	{ "exec-timeout", required_argument, NULL, OPTION_EXEC_TIMEOUT },
	{ "memory", required_argument, NULL, OPTION_MEMORY },
	{ "socket", required_argument, NULL, OPTION_SOCKET },
	{ "discard", no_argument, NULL, OPTION_DISCARD },
	{}
};

static bool foreground, detached, discards;
/* Where the counts go in the end, or NULL. */
static const char *destination;
/* In the background: gets one byte once all is well. */
static int to_starter = -1;

static int take_duration(const char *option, u64 *ns)
{
	if (ev5_parse_duration(optarg, ns))
		return -1;
	return *ns < SHORTEST_PERIOD_NS ? ev5_misuse("%s must be 100ms or more, not '%s'", option, optarg) : 0;
}

static int take_size(const char *option, u64 least, u64 *bytes)
{
	if (ev5_parse_size(optarg, bytes))
		return -1;
	return *bytes < least ? ev5_misuse("%s must be more than '%s'", option, optarg) : 0;
}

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
		return take_duration("--every", &series->every_ns);
	case OPTION_EXEC_TIMEOUT:
		return take_duration("--exec-timeout", &series->command_ns);
	case OPTION_DIR:
		series->folder = optarg;
		return 0;
	case OPTION_KEEP:
		series->keep_is_chosen = true;
		series->keep_bytes = UINT64_MAX;
		return strcasecmp(optarg, "all") ? take_size("--keep", 1, &series->keep_bytes) : 0;
	case OPTION_MEMORY:
		return take_size("--memory", LEAST_MEMORY_BYTES, &collecting->memory_bytes);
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
	if (series->command_ns && !series->command)
		return ev5_misuse("--exec-timeout goes with --exec");
	if (!series->folder && (series->every_ns || series->keep_bytes || series->as_pprof || series->command))
		return ev5_misuse("--every, --keep, --format and --exec go with --dir");
	series->every_ns = series->every_ns ?: series->folder ? 60 * NS_PER_S : 0;
	series->keep_bytes = series->keep_bytes ?: EV5_DEFAULT_KEEP;
	series->command_ns = series->command_ns ?: 60 * NS_PER_S;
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

/* What a stalled reader misses is still in the status. */
static void say_or_log(const char *text)
{
	if (detached)
		ev5_syslog(text);
	else if (poll(&(struct pollfd){ STDERR_FILENO, POLLOUT }, 1, 0) > 0)
		say(text);
}

/* An --exec command may be relative, and then the folder is kept. */
static bool keeps_folder;

static void announce(void)
{
	char *words = ev5_format("the collector runs as process %d%s%s", getpid(),
				 destination ? ", and when it stops its samples are in " : "", destination ?: "");
	int null;

	say_or_log(words);
	free(words);
	if (foreground)
		return;
	null = open("/dev/null", O_RDWR | O_CLOEXEC);
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	close(null);
	if (!keeps_folder && chdir("/"))
		say_or_log("cannot leave the folder in which it was started");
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
	struct ev5_collecting collecting = {
		.recording.sampling.start_flags = EV5PROF_START_JITTER, .memory_bytes = EV5_DEFAULT_PROFILE_BYTES,
	};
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
	collecting.recording.sampling.config.flags |= collecting.recording.sampling.zoom.name ? 0 : EV5PROF_CONFIG_CGROUP;
	collecting.recording.sampling.say = say_or_log;
	collecting.say = say_or_log;
	collecting.ready = announce;
	keeps_folder = collecting.series.command;
	disable_progress();
	err = (foreground ? 0 : go_to_background()) ?: ev5_collect(&collecting);
	ev5_draft_end_patience();
	if (err && detached)
		say_or_log(ev5_error());
	free(collecting.recording.target.ids.at);
	return err;
}
