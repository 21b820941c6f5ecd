// SPDX-License-Identifier: LGPL-2.1-or-later
#include "producer/calendar.h"

/* Less than this is the time between two readings. */
#define LEAST_STEP_NS	(10 * NS_PER_MS)
/* A step is seen up to this long after it was made. */
#define LAG_NS		NS_PER_S

static u64 distance(u64 a, u64 b)
{
	return ev5_min(a - b, b - a);
}

void ev5_calendar_note(struct ev5_calendar *calendar, u64 now, u64 date)
{
	if (calendar->count && distance(calendar->settings[calendar->count - 1].offset, date - now) < LEAST_STEP_NS)
		return;
	/* The first stays, as it covers all that is older than the recording. */
	if (calendar->count == EV5_CLOCK_SETTINGS)
		memmove(calendar->settings + 1, calendar->settings + 2, (--calendar->count - 1) * sizeof(*calendar->settings));
	calendar->settings[calendar->count].since = calendar->count ? now : 0;
	calendar->settings[calendar->count++].offset = date - now;
}

u64 ev5_calendar_date(const struct ev5_calendar *calendar, u64 time, u64 stamp)
{
	u64 offset = calendar->settings[0].offset, best = UINT64_MAX;

	for (size_t i = 0; i < calendar->count; i++) {
		u64 then = stamp - calendar->settings[i].offset;
		u64 until = i + 1 < calendar->count ? calendar->settings[i + 1].since : ev5_now();

		if (then + LAG_NS >= calendar->settings[i].since && then <= until + LAG_NS && distance(then, time) < best) {
			best = distance(then, time);
			offset = calendar->settings[i].offset;
		}
	}
	return time + offset;
}
