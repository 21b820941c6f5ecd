// SPDX-License-Identifier: GPL-2.0-only
/* The statistics of a comparison, and how it matches functions. */
#include <math.h>
#include <unistd.h>

#include "diff/diff.h"
#include "maker.h"
#include "unit.h"

#define FUNCTIONS	40
#define TRIALS		200

/* Function N has @counts[N] samples, at 16 * (N + @shift). */
struct side {
	u64 counts[FUNCTIONS];
	const char *program;
	const char *command;
	u64 interval;
	u64 shift;
	bool nameless;
};

static struct ev5_view views[EV5_SIDES];
static struct ev5_diff diff;

static void open_side(struct ev5_view *view, const struct side *side)
{
	struct ev5_words path = ev5_words("/tmp/ev5prof-diff.%d", getpid());
	struct ev5_view_options options = {};
	struct maker maker;
	u64 object;

	make_open(&maker, path.text, "host", 0);
	ev5_profile_set_text(&maker.profile, EV5_FACT_COMMAND, side->command ?: "");
	make_source(&maker, "time", EV5PROF_SOURCE_TIME_UNIT, side->interval ?: 1000);
	object = make_object(&maker, EV5_OBJECT_FILE, side->program ?: "/nowhere/app",
			     ev5_words("%02llx", side->shift).text);
	for (u64 i = 0; i < FUNCTIONS; i++)
		make_samples(&maker, make_node(&maker, 0, object, 16 * (i + side->shift),
					       side->nameless ? NULL : ev5_words("f%llu", i).text),
			     side->counts[i]);
	make_close(&maker);
	*ev5_push(&options.inputs) = path.text;
	assert_int_equal(ev5_view_open(view, &options), 0);
	unlink(path.text);
}

static const struct ev5_diff_row *compare(struct side before, struct side after, bool absolute)
{
	if (diff.views[EV5_BEFORE]) {
		ev5_diff_free(&diff);
		ev5_view_close(&views[EV5_BEFORE]);
		ev5_view_close(&views[EV5_AFTER]);
	}
	open_side(&views[EV5_BEFORE], &before);
	open_side(&views[EV5_AFTER], &after);
	assert_int_equal(ev5_diff_build(&diff, views, absolute), 0);
	return diff.ranked.at;
}

static struct side drawn(u64 samples)
{
	struct side side = {};

	while (samples--)
		side.counts[lrand48() % FUNCTIONS]++;
	return side;
}

/* Without the correction for 40 rows, most of these trials would raise one. */
static void equal_workloads_rarely_raise_an_alarm(void **state)
{
	int alarms = 0;

	srand48(1);
	for (int trial = 0; trial < TRIALS; trial++) {
		struct side before = drawn(trial % 2 ? 1000 : 50), after = drawn(1000);

		alarms += compare(before, after, false)->verdict != EV5_NOISE;
	}
	assert_in_range(alarms, 0, TRIALS / 20);
	/* The normal quantile of 1 - 0.025 / 40. */
	assert_float_equal(diff.deviations, 3.2272, 0.001);
}

static void a_change_under_one_point_is_noise_however_certain(void **state)
{
	const struct ev5_diff_row *row =
		compare((struct side){ { 99900, 100 } }, (struct side){ { 99000, 1000 } }, false);

	assert_true(row->change > 2 * row->margin);
	assert_int_equal(row->verdict, EV5_NOISE);
	row = compare((struct side){ { 99900, 100 } }, (struct side){ { 98800, 1200 } }, false);
	assert_int_equal(row->verdict, EV5_GREW);
}

static void growth_does_not_depend_on_length_or_interval(void **state)
{
	struct side before = { { 5000, 5000 } }, after = { { 10000, 12000 }, .interval = 500 };

	for (int absolute = 0; absolute < 2; absolute++) {
		const struct ev5_diff_row *row = compare(before, after, absolute);

		assert_string_equal(row->symbol, "f1");
		assert_float_equal(row->growth, 20, 1e-4);
		assert_float_equal(row->change, absolute ? 10 : 100.0 / 22, 1e-4);
		assert_ptr_equal(ev5_diff_regression(&diff, 19), row);
		assert_null(ev5_diff_regression(&diff, 21));
	}
}

static void only_an_absolute_comparison_sees_everything_slow_down(void **state)
{
	struct side before = { { 6000, 4000 } }, after = { { 9000, 6000 } };

	assert_int_equal(compare(before, after, false)->verdict, EV5_NOISE);
	assert_int_equal(compare(before, after, true)->verdict, EV5_GREW);
}

static void a_faster_neighbour_is_no_regression_of_the_same_command(void **state)
{
	struct side before = { { 5000, 5000 }, .command = "app" }, after = before;

	after.counts[0] = 1000;
	assert_int_equal(compare(before, after, false)->verdict, EV5_GREW);
	assert_null(ev5_diff_regression(&diff, 5));
	after.counts[2] = 500;
	compare(before, after, false);
	assert_string_equal(ev5_diff_regression(&diff, 5)->symbol, "f2");
}

static void functions_match_across_builds_and_file_names(void **state)
{
	struct side before = { { 6000, 4000 }, "/old/app-1" };
	struct side after = { { 6000, 4000 }, "/new/app-2", .shift = 1 };

	assert_string_equal(compare(before, after, false)->object, "app-2");
	assert_int_equal(diff.ranked.count, 2);
	assert_true(diff.ranked.at->change == 0);
	before.nameless = true;
	after.nameless = true;
	assert_string_equal(compare(before, after, false)->symbol, "[unnamed]");
	assert_int_equal(diff.ranked.count, 1);
	assert_string_equal(compare(before, before, false)->symbol, "app-1+0x0");
}

RUN_TESTS(T(equal_workloads_rarely_raise_an_alarm),
	  T(a_change_under_one_point_is_noise_however_certain),
	  T(growth_does_not_depend_on_length_or_interval),
	  T(only_an_absolute_comparison_sees_everything_slow_down),
	  T(a_faster_neighbour_is_no_regression_of_the_same_command),
	  T(functions_match_across_builds_and_file_names))
