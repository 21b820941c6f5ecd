/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The rows that a thread has for its states and its wakers, in a profile of elapsed time. */
#ifndef EV5_SPELLS_H
#define EV5_SPELLS_H

#include "base/map.h"
#include "profile/profile.h"

/* Valid when zeroed. */
struct ev5_spells {
	struct ev5_map wakers;
	struct ev5_map rows;
};

/* @thread is the row that it has while it runs. */
u32 ev5_spells_thread(struct ev5_spells *spells, struct ev5_profile *profile, u32 thread, const struct ev5prof_spell *spell);
void ev5_spells_free(struct ev5_spells *spells);

#endif
