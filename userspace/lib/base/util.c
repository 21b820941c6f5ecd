// SPDX-License-Identifier: LGPL-2.1-or-later
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

#include "base/util.h"

size_t ev5_rank(const void *items, size_t count, size_t size, u64 key)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = low + (count - low) / 2;

		if (*(const u64 *)((const char *)items + middle * size) <= key)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

static u64 time_namespace_ns;

static void read_time_namespace(void)
{
	long long seconds, ns;
	char offsets[128];

	if (sscanf(ev5_read_file(offsets, sizeof(offsets), "/proc/self/timens_offsets"),
		   "monotonic %lld %lld", &seconds, &ns) == 2)
		time_namespace_ns = seconds * NS_PER_S + ns;
}

u64 ev5_now(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct timespec now;

	pthread_once(&once, read_time_namespace);
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec - time_namespace_ns;
}

u64 ev5_date(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

char *ev5_read_file(char *text, size_t size, const char *path_format, ...)
{
	char path[PATH_MAX];
	size_t length = 0;
	va_list args;
	int fd;

	va_start(args, path_format);
	vsnprintf(path, sizeof(path), path_format, args);
	va_end(args);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	for (ssize_t got; fd >= 0 && (got = read(fd, text + length, size - 1 - length)) > 0;)
		length += got;
	if (fd >= 0)
		close(fd);
	text[length && text[length - 1] == '\n' ? length - 1 : length] = '\0';
	return text;
}

char *ev5_read_whole(const char *path)
{
	FILE *file = ev5_unless_starved(fopen(path, "re"));
	char *text = NULL;
	size_t size;

	if (!file || !ev5_unless_starved(getdelim(&text, &size, '\0', file) >= 0)) {
		free(text);
		text = ev5_copy("");
	}
	if (file)
		fclose(file);
	return text;
}
