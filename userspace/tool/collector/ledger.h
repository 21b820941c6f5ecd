/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The list of a machine's files in the folder of a series, in the order in which they were written. Their
 * names cannot tell that, since the clock may be set back, the host renamed, and the folder shared.
 */
#ifndef EV5_LEDGER_H
#define EV5_LEDGER_H

#include "base/map.h"

/* These letters stand in the file. */
enum ev5_standing { EV5_WAITING = 'w', EV5_DONE_WITH = 'd', EV5_FOUND_THERE = 'f', EV5_REMOVED = 0 };

struct ev5_entry {
	const char *name;
	enum ev5_standing standing;
	/* On the disk, as last seen. */
	u64 bytes;
};

struct ev5_ledger {
	int folder;
	int fd;
	bool is_new;
	struct ev5_strings names;
	/* Oldest first; each has the place of its name among @names. */
	DECLARE_ARRAY(struct ev5_entry) entries;
};

/* Waits until no other has it. If this fails, there is nothing to close. */
int ev5_ledger_open(struct ev5_ledger *ledger, const char *folder);
/* Writes it, without the entries that are removed. */
int ev5_ledger_close(struct ev5_ledger *ledger);
/* The entry of that name, which is added as the newest with @standing if there is none. */
struct ev5_entry *ev5_ledger_entry(struct ev5_ledger *ledger, const char *name, enum ev5_standing standing);

#endif
