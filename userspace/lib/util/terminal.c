// SPDX-License-Identifier: LGPL-2.1-or-later
#include <sys/ioctl.h>
#include <unistd.h>

#include "util/terminal.h"

bool ev5_terminal_is_capable(FILE *out)
{
	const char *type = getenv("TERM");

	return type && *type && strcmp(type, "dumb") != 0 && isatty(fileno(out));
}

bool ev5_terminal_has_colour(FILE *out)
{
	const char *refusal = getenv("NO_COLOR");

	return !(refusal && *refusal) && ev5_terminal_is_capable(out);
}

size_t ev5_terminal_width(FILE *out)
{
	size_t wanted = strtoul(getenv("COLUMNS") ?: "", NULL, 10);
	struct winsize size;

	if (ioctl(fileno(out), TIOCGWINSZ, &size))
		return SIZE_MAX;
	return wanted ?: size.ws_col ?: SIZE_MAX;
}
