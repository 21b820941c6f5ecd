/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A recording that stays in memory, obeys commands, and may write a series of profiles. */
#ifndef EV5_COLLECTOR_H
#define EV5_COLLECTOR_H

#include "collect/control.h"
#include "collect/series.h"
#include "record/record.h"

struct ev5_collecting {
	struct ev5_recording recording;
	struct ev5_series series;
	/* Optional; gets the profile in the end. */
	const char *output;
	/* NULL for the user's own. */
	const char *socket;
	/* Called once it samples and listens. */
	void (*ready)(void);
	/* Gets what goes wrong while it goes on, also in its children. */
	void (*say)(const char *text);
};

/* Ends at a stop, or as ev5_record() does. */
int ev5_collect(const struct ev5_collecting *collecting);

#endif
