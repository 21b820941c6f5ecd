// SPDX-License-Identifier: LGPL-2.1-or-later
#include "profile/value_table.h"

/* With these, random values are called strided less than once in 10,000 tables. */
#define LEAST_EVIDENCE		16
#define ONE_SIGN_PERCENT	80
#define INVARIANT_PERCENT	95

static void add_stride(struct ev5_value_table *table, s64 stride)
{
	struct ev5_operand *operand = &table->operand;

	operand->zero_strides += !stride;
	operand->rising_strides += stride > 0;
	operand->falling_strides += stride < 0;
	if (!stride)
		return;
	operand->spacing = ev5_gcd(stride < 0 ? -(u64)stride : (u64)stride, operand->spacing);
	ev5_summary_add(&table->strides, stride);
}

void ev5_value_table_add(struct ev5_value_table *table, u64 value, const u64 *previous)
{
	table->operand.samples++;
	ev5_summary_add(&table->values, value);
	if (previous && table->operand.type != EV5_FLOAT)
		add_stride(table, ev5_signed_value(value - *previous, table->operand.bits));
}

void ev5_value_table_merge(struct ev5_value_table *sum, const struct ev5_value_table *other)
{
	sum->operand.samples += other->operand.samples;
	sum->operand.zero_strides += other->operand.zero_strides;
	sum->operand.rising_strides += other->operand.rising_strides;
	sum->operand.falling_strides += other->operand.falling_strides;
	sum->operand.spacing = ev5_gcd(sum->operand.spacing, other->operand.spacing);
	ev5_summary_merge(&sum->values, &other->values);
	ev5_summary_merge(&sum->strides, &other->strides);
}

/* Beyond the top ten, a value is worth its row if it was seen again: rows may be combined. */
static void drop_noise(struct ev5_summary *summary)
{
	size_t kept = EV5_TOP_VALUES;

	ev5_summary_rank(summary);
	while (kept < summary->count && summary->at[kept].least > 1)
		kept++;
	ev5_summary_cut(summary, kept);
}

static void write_summary(const struct ev5_summary *summary, struct ev5_profile *profile,
			  u64 operand, bool is_stride)
{
	ev5_each(tally, summary)
		ev5_profile_add(profile, EV5_VALUES, &(struct ev5_value){
			operand, is_stride, tally->value, tally->least, tally->most - tally->least
		});
}

void ev5_value_table_write(struct ev5_value_table *table, struct ev5_profile *profile, u64 site)
{
	u64 operand;

	drop_noise(&table->values);
	drop_noise(&table->strides);
	table->operand.site = site;
	table->operand.unlisted_value = table->values.unlisted;
	table->operand.unlisted_stride = table->strides.unlisted;
	operand = ev5_profile_add(profile, EV5_OPERANDS, &table->operand);
	write_summary(&table->values, profile, operand, false);
	write_summary(&table->strides, profile, operand, true);
}

void ev5_value_table_free(struct ev5_value_table *table)
{
	free(table->values.at);
	free(table->strides.at);
}

static bool reaches(u64 part, u64 whole, unsigned int percent)
{
	return whole >= LEAST_EVIDENCE && 100 * part >= percent * whole;
}

bool ev5_is_invariant(const struct ev5_value_table *table)
{
	ev5_each(tally, &table->values)
		if (reaches(tally->least, table->operand.samples, INVARIANT_PERCENT))
			return true;
	return false;
}

bool ev5_is_strided(const struct ev5_value_table *table)
{
	const struct ev5_operand *operand = &table->operand;
	u64 moves = operand->rising_strides + operand->falling_strides;

	return moves >= operand->zero_strides &&
	       reaches(ev5_max(operand->rising_strides, operand->falling_strides), moves,
		       ONE_SIGN_PERCENT);
}
