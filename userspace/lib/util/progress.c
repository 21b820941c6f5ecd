// SPDX-License-Identifier: LGPL-2.1-or-later
#include <time.h>
#include <unistd.h>

#include "util/progress.h"
#include "util/terminal.h"

#define REDRAW_NS	(100 * NS_PER_MS)
#define WIPE		"\r\033[K"

/* Zero while progress is not wanted. */
static __thread u64 next_draw;
static __thread bool is_shown;

static u64 coarse_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

void ev5_progress_enable(void)
{
	if (ev5_terminal_is_capable(stderr))
		next_draw = coarse_now() + NS_PER_S;
}

void ev5_progress_disable(void)
{
	ev5_progress_end();
	next_draw = 0;
}

void ev5_progress(const char *doing, u64 done, u64 total)
{
	if (!next_draw || coarse_now() < next_draw)
		return;
	next_draw = coarse_now() + REDRAW_NS;
	/* A job in the background must not write over the prompt. */
	if (tcgetpgrp(STDERR_FILENO) != getpgrp())
		return;
	is_shown = true;
	if (total)
		fprintf(stderr, WIPE "%s: %.0f%%", doing, 100.0 * (double)done / (double)total);
	else
		fprintf(stderr, WIPE "%s...", doing);
}

void ev5_progress_end(void)
{
	if (is_shown)
		fputs(WIPE, stderr);
	is_shown = false;
}
