// SPDX-License-Identifier: GPL-2.0-only
/* Value tables against exact counts, through the profile's rows and back. */
#include "analysis/value_describe.h"
#include "unit.h"

#define UNIVERSE	500
#define SEEDS		300

static const struct ev5_operand wide = { .type = EV5_INTEGER, .bits = 64 };

/* Skewed towards a hot spot that moves, so values turn hot late and cool again. */
static u64 draw(u64 *state, u64 position, u64 skew)
{
	u64 range = UNIVERSE;

	for (u64 i = 0; i < skew; i++)
		range = 1 + random_below(state, range);
	return (position / 700 * 97 + random_below(state, range)) % UNIVERSE;
}

static void check_bounds(const struct ev5_summary *summary, const u64 *exact)
{
	bool listed[UNIVERSE] = {};

	assert_in_range(summary->count, 0, EV5_SUMMARY_SLOTS);
	ev5_each(tally, summary) {
		assert_false(listed[tally->value]);
		listed[tally->value] = true;
		assert_in_range(exact[tally->value], tally->least, tally->most);
	}
	for (size_t value = 0; value < UNIVERSE; value++)
		if (!listed[value])
			assert_in_range(exact[value], 0, summary->unlisted);
}

static void bounds_hold_and_are_as_tight_as_promised(void **unused)
{
	for (u64 seed = 1; seed <= SEEDS; seed++) {
		u64 state = seed, exact[UNIVERSE] = {}, length = 13 * seed;
		struct ev5_summary summary = {};

		for (u64 i = 0; i < length; i++) {
			u64 value = draw(&state, i, seed % 7);

			exact[value]++;
			ev5_summary_add(&summary, value);
		}
		check_bounds(&summary, exact);
		assert_in_range(summary.unlisted, 0, length / EV5_SUMMARY_SLOTS);
		ev5_each(tally, &summary)
			assert_in_range(tally->most - tally->least, 0, length / EV5_SUMMARY_SLOTS);
		free(summary.at);
	}
}

static void open_view(struct ev5_view *view)
{
	*view = (struct ev5_view){ .source = 1, .images.profile = &view->profile };
	ev5_profile_init(&view->profile);
}

static void write_table(struct ev5_view *view, struct ev5_value_table *table, u64 source)
{
	struct ev5_site site = { source, .samples = table->operand.samples };

	ev5_value_table_write(table, &view->profile, ev5_profile_add(&view->profile, EV5_SITES, &site));
	ev5_value_table_free(table);
}

static void check_rows_of_one_seed(u64 seed)
{
	u64 state = seed, exact[UNIVERSE] = {}, total = 0;
	const struct ev5_site_values *site;
	struct ev5_value_profile values;
	struct ev5_view view;

	open_view(&view);
	for (u64 row = 0; row < 1 + seed % 12; row++) {
		struct ev5_value_table table = { wide };
		bool other_source = row % 5 == 4;

		for (u64 left = 1 + random_below(&state, 900); left; left--) {
			u64 value = draw(&state, total, seed % 7);

			exact[value] += !other_source;
			total += !other_source;
			ev5_value_table_add(&table, value, NULL);
		}
		write_table(&view, &table, 1 + other_source);
	}
	ev5_values_load(&values, &view);
	site = ev5_values_at(&values, 0, 0);
	assert_int_equal(site->tables.count, 1);
	assert_int_equal(site->site.samples, total);
	assert_int_equal(site->tables.at->operand.samples, total);
	check_bounds(&site->tables.at->values, exact);
	assert_in_range(site->tables.at->values.unlisted, 0, 12 + total / EV5_TOP_VALUES);
	ev5_value_profile_free(&values);
	ev5_view_close(&view);
}

static void bounds_hold_when_rows_are_combined(void **unused)
{
	for (u64 seed = 1; seed <= SEEDS; seed++)
		check_rows_of_one_seed(seed);
}

static void a_value_that_turns_hot_late_is_found(void **unused)
{
	struct ev5_summary summary = {};
	u64 state = 1;

	for (u64 i = 0; i < 10000; i++)
		ev5_summary_add(&summary, i < 8000 ? i % 100 : i % 2 ? 7777 : random_bits(&state));
	ev5_summary_rank(&summary);
	assert_int_equal(summary.at->value, 7777);
	assert_int_equal(summary.at->least, 1000);
	free(summary.at);
}

/* Samples lie from 1 to 100 steps apart. Returns the counts, and whether it is strided. */
static bool walk(struct ev5_operand *operand, u64 start, s64 step, size_t samples)
{
	struct ev5_value_table table = { *operand };
	u64 state = 1, value = start;
	bool strided;

	for (size_t i = 0; i < samples; i++) {
		u64 previous = value;

		value = ev5_low_bits(value + step * (1 + random_below(&state, 100)), operand->bits);
		ev5_value_table_add(&table, value, i ? &previous : NULL);
	}
	strided = ev5_is_strided(&table);
	*operand = table.operand;
	ev5_value_table_free(&table);
	return strided;
}

static void walks_give_their_step_and_direction(void **unused)
{
	struct ev5_operand up = wide, down = wide, wraps = { .bits = 32 }, still = wide, few = wide;
	struct ev5_operand real = { .type = EV5_FLOAT, .bits = 64 };

	assert_true(walk(&up, 1000, 48, 100));
	assert_int_equal(up.spacing, 48);
	assert_int_equal(up.rising_strides, 99);
	assert_true(walk(&down, 1000, -24, 100));
	assert_int_equal(down.spacing, 24);
	assert_int_equal(down.falling_strides, 99);
	assert_true(walk(&wraps, UINT32_MAX - 5000, 3, 100));
	assert_int_equal(wraps.spacing, 3);
	assert_int_equal(wraps.falling_strides, 0);
	assert_false(walk(&still, 5, 0, 100));
	assert_int_equal(still.zero_strides, 99);
	assert_false(walk(&few, 0, 8, 5));
	assert_false(walk(&real, 0, 8, 100));
}

static void random_values_are_neither_strided_nor_invariant(void **unused)
{
	u64 state = 1, marked = 0;

	/* The fewest samples that can be marked are the likeliest to be. */
	for (int round = 0; round < 20000; round++) {
		struct ev5_value_table table = { wide };
		u64 previous = 0;

		for (int i = 0; i < 17; i++) {
			u64 value = 48 * random_below(&state, 1 << 20);

			ev5_value_table_add(&table, value, i ? &previous : NULL);
			previous = value;
		}
		assert_int_equal(table.operand.spacing % 48, 0);
		assert_false(ev5_is_invariant(&table));
		marked += ev5_is_strided(&table);
		ev5_value_table_free(&table);
	}
	assert_in_range(marked, 0, 4);
}

static void invariance_takes_95_percent_of_enough_samples(void **unused)
{
	struct ev5_value_table table = { wide };

	for (u64 i = 1; i <= 101; i++) {
		ev5_value_table_add(&table, i <= 95 ? 7 : i, NULL);
		assert_int_equal(ev5_is_invariant(&table), i >= 16 && i <= 100);
	}
	ev5_value_table_free(&table);
}

static void values_are_printed_as_their_type(void **unused)
{
	static const struct {
		u64 type, bits, value;
		const char *text;
	} cases[] = {
		{ EV5_FLOAT, 64, 0x400921f9f01b866e, "3.14159" },
		{ EV5_FLOAT, 64, 0x3fd3333333333334, "0.30000000000000004" },
		{ EV5_FLOAT, 64, 0x4059000000000000, "100" },
		{ EV5_FLOAT, 64, 0x8000000000000000, "-0" },
		{ EV5_FLOAT, 64, 0x7ff0000000000000, "inf" },
		{ EV5_FLOAT, 64, 0x7ff8000000000000, "nan" },
		{ EV5_FLOAT, 32, 0x3dcccccd, "0.1" },
		{ EV5_INTEGER, 32, 0xffffffff, "-1" },
		{ EV5_INTEGER, 64, 0xffffffff, "4294967295" },
		{ EV5_INTEGER, 8, 0xff, "255" },
		{ EV5_ADDRESS, 64, 0x1000, "0x1000" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct ev5_operand operand = { .type = cases[i].type, .bits = cases[i].bits };

		assert_string_equal(ev5_value_words(&operand, cases[i].value).text, cases[i].text);
	}
}

RUN_TESTS(T(bounds_hold_and_are_as_tight_as_promised), T(bounds_hold_when_rows_are_combined),
	  T(a_value_that_turns_hot_late_is_found), T(walks_give_their_step_and_direction),
	  T(random_values_are_neither_strided_nor_invariant),
	  T(invariance_takes_95_percent_of_enough_samples), T(values_are_printed_as_their_type))
