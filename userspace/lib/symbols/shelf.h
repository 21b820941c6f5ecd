/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Lets any number of binaries be at hand within the limit on descriptors. The one that was used
 * longest ago is put to rest: it is closed, and pinned by a mapping in case it is deleted.
 */
#ifndef EV5_SHELF_H
#define EV5_SHELF_H

#include "symbols/binary.h"

/* Valid when zeroed. It must not move while it has binaries. */
struct ev5_shelf {
	DECLARE_ARRAY(struct ev5_binary *) awake;
	size_t limit;
	u64 uses;
};

/* Returns @binary awake, as it stays until several others have been taken; or NULL, also for NULL. */
struct ev5_binary *ev5_shelf_take(struct ev5_shelf *shelf, struct ev5_binary *binary);
/* How many may be awake. As many other descriptors may be kept beside them. */
size_t ev5_shelf_limit(struct ev5_shelf *shelf);
/* Its binaries must have been closed. */
void ev5_shelf_free(struct ev5_shelf *shelf);
/* Holds nothing of its file any more. It can be taken again for as long as that is at its path. */
void ev5_binary_let_go(struct ev5_binary *binary);

#endif
