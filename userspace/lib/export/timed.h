/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the exports of single samples share. Their views are loaded apart. */
#ifndef EV5_EXPORT_TIMED_H
#define EV5_EXPORT_TIMED_H

#include "analysis/facts.h"

void ev5_sort_by_time(struct ev5_view *view);
/* "NAME PID/TID" of the thread that ended a wait, escaped; to be freed. */
char *ev5_waker_words(const struct ev5_view *view, const struct ev5_thread *sleeper);

/* For a frame of the view's stack. */
static inline bool ev5_frame_is_inlined(const struct ev5_view *view, struct ev5_view_frame frame)
{
	return frame.function + 1 != view->function_of[frame.location];
}

#endif
