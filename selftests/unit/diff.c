// SPDX-License-Identifier: GPL-2.0-only
/* The statistics of a comparison, and how it matches functions. */
#include <math.h>
#include <unistd.h>

#include "analysis/diff.h"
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
	/* The functions' names begin with this, and not with "f". */
	const char *prefix;
	const char *host;
	enum ev5_ending ending;
	u64 status;
	u64 cpu_ns;
};

static struct ev5_view views[EV5_SIDES];
static struct ev5_diff diff;

static void open_side(struct ev5_view *view, const struct side *side)
{
	struct ev5_words path = ev5_words("/tmp/ev5prof-diff.%d", getpid());
	struct ev5_view_options options = {};
	struct maker maker;
	u64 object;

	make_open(&maker, path.text, side->host ?: "host", 0);
	ev5_profile_set_number(&maker.profile, EV5_FACT_ENDING, side->ending);
	ev5_profile_set_number(&maker.profile, EV5_FACT_EXIT_STATUS, side->status);
	ev5_profile_set_number(&maker.profile, EV5_FACT_CPU_TIME, side->cpu_ns);
	ev5_profile_set_text(&maker.profile, EV5_FACT_COMMAND, side->command ?: "");
	make_source(&maker, "time", EV5PROF_SOURCE_TIME_UNIT, side->interval ?: 1000);
	object = make_object(&maker, EV5_OBJECT_FILE, side->program ?: "/nowhere/app",
			     ev5_words("%02llx", side->shift).text);
	for (u64 i = 0; i < FUNCTIONS; i++)
		make_samples(&maker, make_node(&maker, 0, object, 16 * (i + side->shift),
					       side->nameless ? NULL : ev5_words("%s%llu", side->prefix ?: "f", i).text),
			     side->counts[i]);
	make_close(&maker);
	*ev5_push(&options.inputs) = path.text;
	assert_int_equal(ev5_view_open(view, &options), 0);
	unlink(path.text);
}

static const struct ev5_diff_row *compare(struct side before, struct side after, enum ev5_basis basis)
{
	if (diff.views[EV5_BEFORE]) {
		ev5_diff_free(&diff);
		ev5_view_close(&views[EV5_BEFORE]);
		ev5_view_close(&views[EV5_AFTER]);
	}
	open_side(&views[EV5_BEFORE], &before);
	open_side(&views[EV5_AFTER], &after);
	assert_int_equal(ev5_diff_build(&diff, views, basis), 0);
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

		alarms += compare(before, after, EV5_BY_SHARES)->verdict != EV5_NOISE;
	}
	assert_in_range(alarms, 0, TRIALS / 20);
	/* The normal quantile of 1 - 0.025 / 40. */
	assert_float_equal(diff.deviations, 3.2272, 0.001);
}

static void a_change_under_one_point_is_noise_however_certain(void **state)
{
	const struct ev5_diff_row *row =
		compare((struct side){ { 99900, 100 } }, (struct side){ { 99000, 1000 } }, EV5_BY_SHARES);

	assert_true(row->change > 2 * row->margin);
	assert_int_equal(row->verdict, EV5_NOISE);
	row = compare((struct side){ { 99900, 100 } }, (struct side){ { 98800, 1200 } }, EV5_BY_SHARES);
	assert_int_equal(row->verdict, EV5_GREW);
}

static void growth_does_not_depend_on_length_or_interval(void **state)
{
	struct side before = { { 5000, 5000 } }, after = { { 10000, 12000 }, .interval = 500 };

	for (int absolute = 0; absolute < 2; absolute++) {
		const struct ev5_diff_row *row = compare(before, after, absolute ? EV5_BY_COST : EV5_BY_SHARES);

		assert_string_equal(row->symbol, "f1");
		assert_float_equal(row->growth, 20, 1e-4);
		assert_float_equal(row->change, absolute ? 10 : 100.0 / 22, 1e-4);
		assert_ptr_equal(ev5_diff_gate(&diff, 19).row, absolute ? row : NULL);
		assert_null(ev5_diff_gate(&diff, 21).row);
	}
}

static void only_an_absolute_comparison_sees_everything_slow_down(void **state)
{
	struct side before = { { 6000, 4000 } }, after = { { 9000, 6000 } };

	assert_int_equal(compare(before, after, EV5_BY_SHARES)->verdict, EV5_NOISE);
	assert_int_equal(compare(before, after, EV5_BY_COST)->verdict, EV5_GREW);
}

static void a_faster_neighbour_is_no_regression(void **state)
{
	struct side before = { { 50000, 50000 }, .ending = EV5_ENDED_ITSELF }, after = before;

	after.counts[0] = 10000;
	assert_int_equal(compare(before, after, EV5_BY_SHARES)->verdict, EV5_GREW);
	assert_int_equal(ev5_diff_gate(&diff, 5).outcome, EV5_GATE_PASSED);
	after.counts[2] = 5000;
	compare(before, after, EV5_BY_SHARES);
	assert_string_equal(ev5_diff_gate(&diff, 5).row->symbol, "f2");
}

/* A whole run of a command, of about a second for each 1000 samples. */
static struct side run_of(u64 first, u64 second)
{
	return (struct side){
		{ first, second }, .interval = NS_PER_MS, .ending = EV5_ENDED_ITSELF,
		.cpu_ns = (first + second) * NS_PER_MS
	};
}

static enum ev5_gate_outcome gate(struct side before, struct side after)
{
	compare(before, after, EV5_BY_DEFAULT);
	return ev5_diff_gate(&diff, 10).outcome;
}

static void the_gate_judges_whole_runs_by_their_cost(void **state)
{
	struct side renamed = run_of(300, 160);

	assert_int_equal(gate(run_of(360, 240), run_of(468, 312)), EV5_GATE_FAILED);
	assert_true(diff.absolute);
	assert_int_equal(gate(run_of(360, 240), run_of(355, 250)), EV5_GATE_PASSED);
	renamed.program = "/new/tool";
	renamed.command = "tool";
	assert_int_equal(gate(run_of(360, 240), renamed), EV5_GATE_PASSED);
	renamed.prefix = "g";
	assert_int_equal(gate(run_of(360, 240), renamed), EV5_GATE_PASSED);
	assert_int_equal(gate(run_of(9000, 1000), run_of(9000, 1500)), EV5_GATE_FAILED);
	assert_string_equal(ev5_diff_gate(&diff, 10).row->symbol, "f1");
}

static void the_gate_cannot_judge_few_samples(void **state)
{
	assert_int_equal(gate(run_of(1, 0), run_of(1, 0)), EV5_GATE_UNDECIDED);
	assert_int_equal(gate(run_of(360, 240), run_of(1, 0)), EV5_GATE_UNDECIDED);
	assert_int_equal(gate(run_of(30, 20), run_of(30, 20)), EV5_GATE_UNDECIDED);
	assert_int_equal(gate((struct side){ { 1 } }, (struct side){ { 1 } }), EV5_GATE_UNDECIDED);
}

static void the_gate_says_when_the_work_may_differ(void **state)
{
	struct side before = run_of(30000, 20000), after = run_of(60000, 40000);

	after.host = "other";
	assert_int_equal(gate(before, after), EV5_GATE_UNDECIDED);
	assert_non_null(strstr(diff.doubt, "different machines"));
	after = run_of(10000, 5000);
	after.status = 1;
	assert_int_equal(gate(before, after), EV5_GATE_UNDECIDED);
	after = before;
	after.ending = EV5_ENDED_EARLY;
	assert_int_equal(gate(before, after), EV5_GATE_PASSED);
	assert_false(diff.absolute);
}

/* Even a program that runs in bursts, whose counts vary most, with no CPU time to go by. */
static struct side poisson_run(void)
{
	u64 samples = 0;
	struct side side;

	for (double time = -log(drand48()); time < 5000; time -= log(drand48()))
		samples++;
	side = drawn(samples);
	side.ending = EV5_ENDED_ITSELF;
	return side;
}

static void at_most_5_of_100_pairs_of_equal_runs_fail(void **state)
{
	int others = 0;

	srand48(2);
	for (int pair = 0; pair < 100; pair++)
		others += gate(poisson_run(), poisson_run()) != EV5_GATE_PASSED;
	print_message("# %d of 100 pairs do not pass\n", others);
	assert_in_range(others, 0, 5);
}

static void a_function_whose_cost_rose_never_shrank(void **state)
{
	compare(run_of(5000, 5000), run_of(6000, 14000), EV5_BY_SHARES);
	assert_string_equal(diff.ranked.at[1].symbol, "f0");
	assert_int_equal(diff.ranked.at[1].verdict, EV5_DILUTED);
}

static void unrelated_files_are_not_one(void **state)
{
	struct side before = { { 6000, 4000 }, "/bin/gzip", .nameless = true };
	struct side after = { { 6000, 4000 }, "/bin/xz", .shift = 1, .nameless = true };

	compare(before, after, EV5_BY_COST);
	assert_int_equal(diff.ranked.count, 2);
	before.program = "/lib/libz.so.1.2";
	after.program = "/lib/libz.so.1.3";
	compare(before, after, EV5_BY_COST);
	assert_int_equal(diff.ranked.count, 1);
}

static void functions_match_across_builds_and_file_names(void **state)
{
	struct side before = { { 6000, 4000 }, "/old/app-1" };
	struct side after = { { 6000, 4000 }, "/new/app-2", .shift = 1 };

	assert_string_equal(compare(before, after, EV5_BY_SHARES)->object, "app-2");
	assert_int_equal(diff.ranked.count, 2);
	assert_true(diff.ranked.at->change == 0);
	before.nameless = true;
	after.nameless = true;
	assert_string_equal(compare(before, after, EV5_BY_SHARES)->symbol, "[unnamed]");
	assert_int_equal(diff.ranked.count, 1);
	assert_string_equal(compare(before, before, EV5_BY_SHARES)->symbol, "app-1+0x0");
}

RUN_TESTS(T(equal_workloads_rarely_raise_an_alarm),
	  T(a_change_under_one_point_is_noise_however_certain),
	  T(growth_does_not_depend_on_length_or_interval),
	  T(only_an_absolute_comparison_sees_everything_slow_down),
	  T(a_faster_neighbour_is_no_regression), T(the_gate_judges_whole_runs_by_their_cost),
	  T(the_gate_cannot_judge_few_samples), T(the_gate_says_when_the_work_may_differ),
	  T(at_most_5_of_100_pairs_of_equal_runs_fail), T(a_function_whose_cost_rose_never_shrank),
	  T(unrelated_files_are_not_one),
	  T(functions_match_across_builds_and_file_names))
