// SPDX-License-Identifier: LGPL-2.1-or-later
#include <sys/ioctl.h>
#include <unistd.h>

#include "util/terminal.h"
#include "util/text.h"

#define TITLE_WIDTH	10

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

/* How many bytes of @text go on a line, which ends at a space if it can. */
static size_t line_length(const char *text, size_t room)
{
	size_t width, length = ev5_text_fit(text, room, &width);
	const char *space = text[length] ? memrchr(text, ' ', length + 1) : NULL;

	return space && space > text ? (size_t)(space - text) : length;
}

void ev5_print_titled(FILE *out, const char *title, const char *format, ...)
{
	size_t room = ev5_max(ev5_terminal_width(out), 2 * (size_t)TITLE_WIDTH) - TITLE_WIDTH;
	char *text, *escaped, *next;
	va_list args;

	va_start(args, format);
	text = ev5_format_list(format, args);
	va_end(args);
	escaped = ev5_escape(text, "");
	next = escaped;
	do {
		size_t length = line_length(next, room);

		fprintf(out, "%-*s%.*s\n", TITLE_WIDTH, next == escaped ? title : "", (int)length, next);
		next += length + (next[length] == ' ');
	} while (*next);
	free(escaped);
	free(text);
}
