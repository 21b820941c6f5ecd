/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A running session's profile, as a screenful of text. */
#ifndef EV5_LIVE_H
#define EV5_LIVE_H

#include "record/session.h"
#include "view/report.h"

#define EV5_LIVE_HEADER_LINES	4

/* Valid when zeroed. */
struct ev5_live {
	/* The source's index in the sampling. */
	size_t source;
	enum ev5_grouping by;
	enum ev5_order order;
	struct ev5_images images;
};

/* A header, whose last line has the columns' titles, and at most @rows rows. */
int ev5_live_print(struct ev5_live *live, struct ev5_session *session, size_t rows, FILE *out);
int ev5_live_reset(struct ev5_live *live, struct ev5_session *session);
/* Before the session is closed. */
void ev5_live_free(struct ev5_live *live);

#endif
