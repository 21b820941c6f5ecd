/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A profile's value tables, with all the rows of one instruction combined. */
#ifndef EV5_VALUES_LOAD_H
#define EV5_VALUES_LOAD_H

#include "analysis/view.h"
#include "profile/value_table.h"

struct ev5_site_values {
	struct ev5_site site;
	u64 address;
	/* Their values and strides are ranked. */
	DECLARE_ARRAY(struct ev5_value_table) tables;
};

/* Valid when zeroed. */
struct ev5_value_profile {
	DECLARE_ARRAY(struct ev5_site_values) sites;
	/* An object and a link-time address to their place in @sites, plus one. */
	struct ev5_map site_at;
	/* Samples that are in no site. */
	u64 gaps[EV5_VALUE_GAP_CAUSES];
	u64 unwritten;
};

bool ev5_has_values(const struct ev5_profile *profile);
/* Loads the values of the view's source. */
void ev5_values_load(struct ev5_value_profile *values, struct ev5_view *view);
/* NULL if it has none. */
const struct ev5_site_values *ev5_values_at(const struct ev5_value_profile *values, u64 object,
					    u64 address);
void ev5_value_profile_free(struct ev5_value_profile *values);

#endif
