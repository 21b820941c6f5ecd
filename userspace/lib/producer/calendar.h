/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The dates of past times, on a machine whose clock may be set back or forth. */
#ifndef EV5_CALENDAR_H
#define EV5_CALENDAR_H

#include "base/util.h"

#define EV5_CLOCK_SETTINGS	64

/* Valid when zeroed. From each @since on, a date was a time plus @offset. The latest is last. */
struct ev5_calendar {
	struct { u64 since, offset; } settings[EV5_CLOCK_SETTINGS];
	size_t count;
};

/* Call it often, with both clocks. */
void ev5_calendar_note(struct ev5_calendar *calendar, u64 now, u64 date);
/* The date of @time by the setting under which the clock showed @stamp; of several, the one nearest to @time. */
u64 ev5_calendar_date(const struct ev5_calendar *calendar, u64 time, u64 stamp);

#endif
