/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What is known of one operand of one instruction: its values and its strides. */
#ifndef EV5_VALUE_TABLE_H
#define EV5_VALUE_TABLE_H

#include "profile/profile.h"
#include "profile/value_summary.h"

#define EV5_TOP_VALUES	10

/* Valid with the name, type and bits of @operand set. Its unlisted counts are not kept up. */
struct ev5_value_table {
	struct ev5_operand operand;
	struct ev5_summary values;
	struct ev5_summary strides;
};

/* @previous is the same thread's value in its sample before, or NULL. */
void ev5_value_table_add(struct ev5_value_table *table, u64 value, const u64 *previous);
void ev5_value_table_merge(struct ev5_value_table *sum, const struct ev5_value_table *other);
/* Appends it to the profile's rows, as an operand of @site. */
void ev5_value_table_write(struct ev5_value_table *table, struct ev5_profile *profile, u64 site);
void ev5_value_table_free(struct ev5_value_table *table);

bool ev5_is_invariant(const struct ev5_value_table *table);
bool ev5_is_strided(const struct ev5_value_table *table);

static inline u64 ev5_stride_count(const struct ev5_operand *operand)
{
	return operand->zero_strides + operand->rising_strides + operand->falling_strides;
}

#endif
