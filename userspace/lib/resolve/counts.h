/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Adds up a model's exact counts, which come again whenever code is replaced. */
#ifndef EV5_COUNTS_H
#define EV5_COUNTS_H

#include "resolve/stacks.h"

/* Valid when zeroed. */
struct ev5_counts {
	DECLARE_ARRAY(struct ev5_count) rows;
	struct ev5_index index;
};

void ev5_counts_add(struct ev5_counts *counts, struct ev5_stacks *stacks, const struct ev5_exact *exact);
/* Moves them into the profile. */
void ev5_counts_write(struct ev5_counts *counts, struct ev5_profile *profile);
void ev5_counts_free(struct ev5_counts *counts);

#endif
