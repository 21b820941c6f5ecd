/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the session's own files share. */
#ifndef EV5_SESSION_STATE_H
#define EV5_SESSION_STATE_H

#include "resolve/resolver.h"
#include "session/session.h"

struct ev5_session {
	struct ev5_producer *producer;
	struct ev5_profile profile;
	struct ev5_resolver resolver;
	struct ev5_polled polled;
	/* How many rows of the producer's head the profile has. */
	size_t copied[EV5_NOTES + 1];
	/* The changes that the producer had lost when the profile began. */
	u64 changes_lost_before;
	/* The profile's earlier pauses together, and when the present one began. */
	u64 paused_ns;
	u64 paused_since;
	u64 max_bytes;
	u64 next_retirement_ns;
	/* When accounts, counts, a sketch of the counts, and values are next written, from the profile's start. */
	u64 next_accounts_ns;
	u64 next_counts_ns;
	u64 next_sketch_ns;
	u64 next_values_ns;
};

/* Copies the producer's new facts, sources and notes into the profile. */
void ev5_session_copy_head(struct ev5_session *session);
int ev5_session_update_accounts(struct ev5_session *session);
void ev5_session_store_duration(struct ev5_session *session);
/* Updates the accounts, and writes what is due. */
int ev5_session_flush(struct ev5_session *session);

#endif
