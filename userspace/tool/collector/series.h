/* SPDX-License-Identifier: GPL-2.0-only */
/* A folder of profiles, one for each period, within a budget. */
#ifndef EV5_SERIES_H
#define EV5_SERIES_H

#include "base/draft.h"

struct ev5_series {
	/* NULL if there is no series. */
	const char *folder;
	u64 every_ns;
	/* Zero for no limit. */
	u64 keep_bytes;
	bool as_pprof;
	/* Optional; a shell command to run on each file. */
	const char *command;
};

/* Makes the folder, and fails if it cannot be written. */
int ev5_series_prepare(const struct ev5_series *series);
/* Opens the next file. While it is open, no budget removes it. */
int ev5_series_open(const struct ev5_series *series, struct ev5_draft *file);
/* Publishes the profile in @file in the series' format, keeps the budget and runs the command. */
int ev5_series_add(const struct ev5_series *series, struct ev5_draft *file);

#endif
