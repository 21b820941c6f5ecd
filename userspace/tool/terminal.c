// SPDX-License-Identifier: GPL-2.0-only
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "terminal.h"

#define REDRAW_NS	(100 * NS_PER_MS)

static u64 next_draw;
static bool is_shown;

bool terminal_is_capable(FILE *out)
{
	const char *type = getenv("TERM");

	return type && *type && strcmp(type, "dumb") != 0 && isatty(fileno(out));
}

bool terminal_has_colour(FILE *out)
{
	const char *refusal = getenv("NO_COLOR");

	return !(refusal && *refusal) && terminal_is_capable(out);
}

size_t terminal_width(FILE *out)
{
	size_t wanted = strtoul(getenv("COLUMNS") ?: "", NULL, 10);
	struct winsize size;

	if (ioctl(fileno(out), TIOCGWINSZ, &size))
		return SIZE_MAX;
	return wanted ?: size.ws_col ?: SIZE_MAX;
}

static u64 coarse_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

static void show_progress(const char *doing, u64 done, u64 total)
{
	if (!doing && is_shown)
		fputs(WIPE_LINE, stderr);
	is_shown &= !!doing;
	if (!doing || coarse_now() < next_draw)
		return;
	next_draw = coarse_now() + REDRAW_NS;
	/* A job in the background must not write over the prompt. */
	if (tcgetpgrp(STDERR_FILENO) != getpgrp())
		return;
	is_shown = true;
	if (total)
		fprintf(stderr, WIPE_LINE "%s: %.0f%%", doing, 100.0 * (double)done / (double)total);
	else
		fprintf(stderr, WIPE_LINE "%s...", doing);
}

void enable_progress(void)
{
	next_draw = coarse_now() + NS_PER_S;
	if (terminal_is_capable(stderr))
		ev5_front.progress = show_progress;
}

void disable_progress(void)
{
	ev5_progress_end();
	ev5_front.progress = NULL;
}
