/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An instruction's value tables, as text and as JSON. */
#ifndef EV5_VALUES_DESCRIBE_H
#define EV5_VALUES_DESCRIBE_H

#include "analysis/value_load.h"
#include "base/text.h"

/* A float gets the fewest digits that give it back exactly. */
struct ev5_words ev5_value_words(const struct ev5_operand *operand, u64 value);
void ev5_operands_print(const struct ev5_profile *profile, const struct ev5_site_values *site,
			FILE *out);
/* What stands out, in one line that is to be freed. It may be empty. */
char *ev5_operands_brief(const struct ev5_profile *profile, const struct ev5_site_values *site);
/* Adds the member "operands". @site may be NULL. */
void ev5_operands_json(const struct ev5_profile *profile, const struct ev5_site_values *site,
		       struct json_object *json);

#endif
