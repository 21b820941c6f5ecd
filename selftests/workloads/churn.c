// SPDX-License-Identifier: GPL-2.0-only
/*
 * churn TEMPLATE PROGRAMS RUNS: makes that many distinct programs of brief, one after another in ./N/brief, and
 * runs each that often. Every third is deleted at once after its last run, and every fourth has a JIT map.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define BUILD_ID	"ev5prof-template"

static void run(const char *path, int has_jit)
{
	char map[32];
	int status;

	if (!vfork()) {
		sprintf(map, "/tmp/perf-%d.map", getpid());
		execl(path, "brief", has_jit ? map : NULL, NULL);
		_exit(127);
	}
	if (wait(&status) < 0 || status)
		errx(1, "%s has failed", path);
}

int main(int argc, char **argv)
{
	static char image[1 << 16];
	ssize_t size = read(open(argv[1], O_RDONLY | O_CLOEXEC), image, sizeof(image));
	char *id = memmem(image, size, BUILD_ID, strlen(BUILD_ID)), path[32];

	for (int number = 0; number < atoi(argv[2]); number++) {
		int fd;

		sprintf(path, "%d", number);
		mkdir(path, 0755);
		strcat(path, "/brief");
		memcpy(id, &number, sizeof(number));
		fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0755);
		if (write(fd, image, size) != size || close(fd))
			err(1, "%s", path);
		for (int left = atoi(argv[3]); left; left--)
			run(path, number % 4 == 0);
		if (number % 3 == 0)
			unlink(path);
	}
	return 0;
}
