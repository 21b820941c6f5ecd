// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <unistd.h>

#include "dump_records.h"
#include "tool.h"

static int open_input(const char *path)
{
	struct ev5prof_query running[EV5PROF_COUNTERS];
	struct ev5_device device;
	int fd;

	if (!strcmp(path, "-"))
		return STDIN_FILENO;
	if (strcmp(path, EV5PROF_DEVICE) != 0) {
		fd = open(path, O_RDONLY | O_CLOEXEC);
		return fd < 0 ? ev5_fail("cannot open %s: %s", path, strerror(errno)) : fd;
	}
	if (ev5_device_open(&device))
		return -1;
	if (!query_running(&device, running))
		say("no source is running; waiting for one ('ev5prof start time')");
	return device.fd;
}

static int run(int argc, char **argv)
{
	const char *path;
	size_t cut;
	int fd;

	if (parse_flag(argc, argv, NULL, NULL) || expect_arguments(argc, argv, 0, 1))
		return -1;
	path = argv[optind] ?: EV5PROF_DEVICE;
	fd = open_input(path);
	if (fd < 0 || ev5_raw_dump(fd, strcmp(path, "-") ? path : "standard input", stdout, &cut))
		return -1;
	if (cut)
		say(ev5_words("the last record is cut after %zu bytes, and is left out", cut).text);
	return 0;
}

const struct command dump_command = {
	"dump", "raw records as text, from the device or a copy of it",
	"dump [FILE|-]\n\n"
	"Without a file it shows the samples of whatever runs, until it is interrupted.\n\n"
	"Examples:\n"
	"  ev5prof dump | head\n"
	"  head -c 64k /dev/ev5prof >raw; ev5prof dump raw\n", run
};
