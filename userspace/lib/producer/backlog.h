/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Events that were read out of order, and wait until nothing earlier can come. */
#ifndef EV5_BACKLOG_H
#define EV5_BACKLOG_H

#include "base/bytes.h"
#include "producer/producer.h"

/* Valid when zeroed. */
struct ev5_backlog {
	/* The first @given are done with. */
	DECLARE_ARRAY(struct ev5_change) changes;
	size_t given;
	u64 serial;
	bool is_shuffled;
	/* Samples or entries. */
	struct ev5_bytes records;
	DECLARE_ARRAY(const struct ev5prof_record *) sorted;
};

void ev5_backlog_free(struct ev5_backlog *backlog);
/* Keeps a copy. */
void ev5_backlog_add_change(struct ev5_backlog *backlog, const struct ev5_change *change);
/* The earliest change up to @horizon, which then counts as given; or NULL. It lasts until the next call. */
const struct ev5_change *ev5_backlog_next_change(struct ev5_backlog *backlog, u64 horizon);
/*
 * Gives the records that began before @horizon, and the changes up to it. An entry stands at its
 * last sample. With @strictly, records are in order also where no change lies between them.
 */
void ev5_backlog_give(struct ev5_backlog *backlog, struct ev5_consumer *consumer, u64 horizon, bool strictly);

#endif
