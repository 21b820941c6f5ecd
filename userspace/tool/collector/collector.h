/* SPDX-License-Identifier: GPL-2.0-only */
/* A recording that stays in memory, obeys commands, and may write a series of profiles. */
#ifndef EV5_COLLECTOR_H
#define EV5_COLLECTOR_H

#include "collector/control.h"
#include "collector/series.h"
#include "recording/recording.h"

struct ev5_collecting {
	struct ev5_recording recording;
	struct ev5_series series;
	/* Gets the profile in the end. With neither this nor a series, the counts are discarded. */
	const char *output;
	/* Whether the user chose it. If not, it is neither tried at the start nor written empty. */
	bool output_is_chosen;
	/* The most that a profile may take. */
	u64 memory_bytes;
	/* NULL for the user's own. */
	const char *socket;
	/* Called once it samples and listens. */
	void (*ready)(void);
	/* Gets what goes wrong while it goes on, also in its children. */
	void (*say)(const char *text);
};

/* Ends at a stop, or as ev5_record() does. */
int ev5_collect(const struct ev5_collecting *collecting);
/* 'ev5prof collector start'. */
int collector_start(int argc, char **argv);

#endif
