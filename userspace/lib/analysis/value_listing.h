/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The hot instructions, with their operands' values. */
#ifndef EV5_VALUES_LISTING_H
#define EV5_VALUES_LISTING_H

#include "analysis/view.h"

struct ev5_values_options {
	/* NULL for every function. */
	const char *symbol;
	/* Of instructions; zero for none. */
	size_t limit;
	/* Tells the reader how to lift the limit. */
	const char *way_to_all;
	bool json;
};

int ev5_values_list(struct ev5_view *view, const struct ev5_values_options *options, FILE *out);

#endif
