// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Sources and intervals are parsed by libev5prof's code. This stands in for the
 * helpers that it takes from util.c, which allocate and may end the program.
 * Callers hold the guard.
 */
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "util/util.h"

static char message[512];

void ev5_set_error(bool misuse, const char *format, ...)
{
	/* The old message may be among the arguments. */
	char text[sizeof(message)];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(message), format, args);
	va_end(args);
	memcpy(message, text, sizeof(message));
}

const char *ev5_error(void)
{
	return message;
}

char *ev5_read_file(char *text, size_t size, const char *path_format, ...)
{
	char path[NAME_MAX];
	va_list args;
	int fd;

	va_start(args, path_format);
	vsnprintf(path, sizeof(path), path_format, args);
	va_end(args);
	memset(text, 0, size);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return text;
	if (read(fd, text, size - 1) > 0)
		*strchrnul(text, '\n') = '\0';
	close(fd);
	return text;
}
