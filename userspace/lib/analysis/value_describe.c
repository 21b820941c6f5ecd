// SPDX-License-Identifier: LGPL-2.1-or-later
#include <float.h>
#include <math.h>

#include "analysis/value_describe.h"
#include "base/grid.h"

/* Integers beyond this are mostly pointers, masks and hashes. */
#define LARGEST_DECIMAL		100000000
#define STRIDES_IN_TEXT		3
#define BRIEF_LEAST_PERCENT	25
#define BRIEF_LEAST_COUNT	4

static const char *const type_names[EV5_OPERAND_TYPES] = {
	[EV5_INTEGER] = "integer",
	[EV5_ADDRESS] = "address",
	[EV5_FLOAT] = "float",
	[EV5_BITS] = "bits",
};

static struct ev5_words float_words(u64 value, bool is_single)
{
	union { u32 bits; float real; } single = { value };
	union { u64 bits; double real; } full = { value };
	double real = is_single ? single.real : full.real;
	/* Fewer digits than a whole part has would bring an exponent: 1e+02. */
	int digits = fabs(real) >= 1 && fabs(real) < 1e6 ? (int)log10(fabs(real)) + 1 : 1;

	for (;; digits++) {
		struct ev5_words words = ev5_words("%.*g", digits, real);

		if (digits == DBL_DECIMAL_DIG ||
		    (is_single ? strtof(words.text, NULL) : strtod(words.text, NULL)) == real)
			return words;
	}
}

struct ev5_words ev5_value_words(const struct ev5_operand *operand, u64 value)
{
	if (operand->type == EV5_FLOAT)
		return float_words(value, operand->bits == 32);
	if (operand->type == EV5_INTEGER)
		return ev5_words("%lld", (long long)ev5_signed_value(value, operand->bits));
	return ev5_words("0x%llx", value);
}

static struct ev5_words readable_value(const struct ev5_operand *operand, u64 value)
{
	s64 number = ev5_signed_value(value, operand->bits);

	if (operand->type == EV5_INTEGER && (number > LARGEST_DECIMAL || number < -LARGEST_DECIMAL))
		return ev5_words("0x%llx", value);
	return ev5_value_words(operand, value);
}

static double percent(u64 part, u64 whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

static struct ev5_words stride_words(const struct ev5_operand *operand)
{
	return ev5_words("strided by %s%llu",
			 operand->falling_strides > operand->rising_strides ? "-" : "", operand->spacing);
}

static struct ev5_words count_words(const struct ev5_candidate *candidate)
{
	return candidate->least == candidate->most ? ev5_words("%llu", candidate->least) :
					     ev5_words("%llu..%llu", candidate->least, candidate->most);
}

/* Among many values, one whose count is mostly doubt is only the latest to have come by. */
static bool stands_out(const struct ev5_candidate *candidate)
{
	return candidate->least > 1 && candidate->least > candidate->most - candidate->least;
}

static size_t worth_showing(const struct ev5_summary *summary, size_t limit)
{
	size_t count = 0;

	while (count < ev5_min(summary->count, limit) &&
	       (stands_out(&summary->at[count]) || !summary->unlisted))
		count++;
	return count;
}

/* The first row of an operand names it. */
static void put_row(struct ev5_grid *grid, const char *share, const char *count, const char *text)
{
	while (grid->column < 3)
		ev5_grid_cell(grid, "%s", "");
	ev5_grid_cell(grid, ">%s", share);
	ev5_grid_cell(grid, ">%s", count);
	ev5_grid_cell(grid, "%s", text);
	ev5_grid_end_row(grid);
}

static void put_values(struct ev5_grid *grid, const struct ev5_value_table *table)
{
	const struct ev5_operand *operand = &table->operand;
	struct ev5_summary shown = table->values;

	ev5_summary_cut(&shown, worth_showing(&shown, EV5_TOP_VALUES));
	ev5_each(candidate, &shown)
		put_row(grid, ev5_words("%.1f%%", percent(candidate->least, operand->samples)).text,
			count_words(candidate).text, readable_value(operand, candidate->value).text);
	if (shown.unlisted)
		put_row(grid, "", ev5_words("0..%llu", shown.unlisted).text,
			shown.count ? "any other value" : "any one value");
}

static void put_strides(struct ev5_grid *grid, const struct ev5_value_table *table)
{
	const struct ev5_operand *operand = &table->operand;
	size_t count = worth_showing(&table->strides, STRIDES_IN_TEXT);

	put_row(grid, "", "",
		ev5_words("strides: spacing %llu; %llu up, %llu down, %llu zero", operand->spacing,
			  operand->rising_strides, operand->falling_strides, operand->zero_strides).text);
	for (const struct ev5_candidate *candidate = table->strides.at; count--; candidate++)
		put_row(grid,
			ev5_words("%.1f%%", percent(candidate->least, ev5_stride_count(operand))).text,
			count_words(candidate).text, ev5_words("stride %+lld", (long long)candidate->value).text);
}

void ev5_operands_print(const struct ev5_profile *profile, const struct ev5_site_values *site,
			FILE *out)
{
	struct ev5_grid grid = {};

	ev5_grid_titles(&grid, "  Operand,Type,Pattern,>Share,>Count,Value");
	ev5_each(table, &site->tables) {
		const struct ev5_operand *operand = &table->operand;

		ev5_grid_cell(&grid, "  %s", ev5_text(profile, operand->name));
		ev5_grid_cell(&grid, "%s %llu", type_names[operand->type], operand->bits);
		ev5_grid_cell(&grid, "%s", ev5_is_invariant(table) ? "invariant" :
					   ev5_is_strided(table) ? stride_words(operand).text : "");
		put_values(&grid, table);
		if (operand->spacing)
			put_strides(&grid, table);
		ev5_grid_end_row(&grid);
	}
	ev5_grid_print(&grid, out);
}

static struct ev5_words brief_words(const struct ev5_value_table *table)
{
	const struct ev5_operand *operand = &table->operand;
	struct ev5_candidate top = table->values.count ? table->values.at[0] : (struct ev5_candidate){};
	double share = percent(top.least, operand->samples);

	if (ev5_is_strided(table))
		return stride_words(operand);
	if (share < BRIEF_LEAST_PERCENT || top.least < BRIEF_LEAST_COUNT)
		return (struct ev5_words){};
	return ev5_words("= %s (%.0f%%%s)", readable_value(operand, top.value).text, share,
			 ev5_is_invariant(table) ? ", invariant" : "");
}

char *ev5_operands_brief(const struct ev5_profile *profile, const struct ev5_site_values *site)
{
	char *line = ev5_copy("");

	ev5_each(table, &site->tables) {
		struct ev5_words words = brief_words(table);
		char *start = line;

		if (!*words.text)
			continue;
		line = ev5_format("%s%s%s %s", start, *start ? ", " : "",
				  ev5_text(profile, table->operand.name), words.text);
		free(start);
	}
	return line;
}

static void json_tallies(struct json_object *json, const char *key, const struct ev5_operand *operand,
			 struct ev5_summary summary, u64 total)
{
	struct json_object *array = ev5_json_array(json, key);

	ev5_summary_cut(&summary, EV5_TOP_VALUES);
	ev5_each(candidate, &summary) {
		struct json_object *item = ev5_json_item(array);

		ev5_json_text(item, "value", ev5_value_words(operand, candidate->value).text);
		ev5_json_address(item, "hex", candidate->value);
		ev5_json_count(item, "count", candidate->least);
		ev5_json_count(item, "max_count", candidate->most);
		ev5_json_real(item, "percent", percent(candidate->least, total));
	}
	ev5_json_count(json, ev5_words("other_%s_max_count", key).text, summary.unlisted);
}

static void json_table(const struct ev5_profile *profile, const struct ev5_value_table *table,
		       struct json_object *json)
{
	static const struct ev5_operand difference = { .type = EV5_INTEGER, .bits = 64 };
	const struct ev5_operand *operand = &table->operand;

	ev5_json_text(json, "operand", ev5_text(profile, operand->name));
	ev5_json_text(json, "type", type_names[operand->type]);
	ev5_json_count(json, "bits", operand->bits);
	ev5_json_count(json, "samples", operand->samples);
	ev5_json_flag(json, "invariant", ev5_is_invariant(table));
	ev5_json_flag(json, "strided", ev5_is_strided(table));
	json_tallies(json, "values", operand, table->values, operand->samples);
	ev5_json_count(json, "spacing", operand->spacing);
	ev5_json_count(json, "zero_strides", operand->zero_strides);
	ev5_json_count(json, "rising_strides", operand->rising_strides);
	ev5_json_count(json, "falling_strides", operand->falling_strides);
	json_tallies(json, "strides", &difference, table->strides, ev5_stride_count(operand));
}

void ev5_operands_json(const struct ev5_profile *profile, const struct ev5_site_values *site,
		       struct json_object *json)
{
	struct json_object *operands = ev5_json_array(json, "operands");

	if (!site)
		return;
	ev5_each(table, &site->tables)
		json_table(profile, table, ev5_json_item(operands));
}
