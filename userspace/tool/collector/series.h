/* SPDX-License-Identifier: GPL-2.0-only */
/* A folder of profiles, one for each period, within a budget. All but the first of these may block, and are for children. */
#ifndef EV5_SERIES_H
#define EV5_SERIES_H

#include <limits.h>

#include "base/draft.h"

#define EV5_PPROF_SUFFIX	".pb.gz"
#define EV5_DEFAULT_KEEP	(1ULL << 30)

struct ev5_series {
	/* NULL if there is no series. */
	const char *folder;
	u64 every_ns;
	/* UINT64_MAX for no limit. Unless the user chose it, it spares the files that were there before. */
	u64 keep_bytes;
	bool keep_is_chosen;
	bool as_pprof;
	/* Optional; a shell command to run on each file, and how long it may take. */
	const char *command;
	u64 command_ns;
};

/* The folder as it was last seen. */
struct ev5_stock {
	u64 bytes;
	/* Files on which the command has yet to succeed, and those that the budget removed before it did. */
	u64 waiting;
	u64 waiting_bytes;
	u64 dropped;
};

/* Makes the folder, and fails if it cannot be written. */
int ev5_series_prepare(const struct ev5_series *series);
/* Opens the next file, making the folder if it has gone. While it is open, no budget removes it. */
int ev5_series_open(const struct ev5_series *series, struct ev5_draft *file);
/* The same for another name. */
int ev5_series_open_as(struct ev5_draft *file, const char *path);
/* Enters the file of that name as the newest, unless it is NULL, and removes the oldest beyond the budget. */
int ev5_series_keep(const struct ev5_series *series, const char *newest, struct ev5_stock *stock);
/* Enters that @done, if not empty, needs no command any more. Gives the oldest that does, or an empty name. */
int ev5_series_next(const struct ev5_series *series, const char *done, char next[NAME_MAX + 1], struct ev5_stock *stock);

#endif
