// SPDX-License-Identifier: GPL-2.0-only
/* The arithmetic of stat, also for the events and the machines that no guest has. */
#include "stat/stat.h"
#include "unit.h"

static struct total *add(struct counting *counting, const char *name, u32 modes, struct ev5_reading reading)
{
	struct total *total = ev5_push(&counting->totals);

	*total = (struct total){ { EV5PROF_NONE }, .meter.modes = modes };
	assert_int_equal(ev5_parse_perf_event(name, &total->spec.event), 0);
	total->meter.event = total->spec.event;
	total_add(total, &reading, 0);
	return total;
}

static void assert_ratio(const struct counting *counting, size_t row, const char *wanted)
{
	struct ratio ratio = ratio_of(counting, &counting->totals.at[row]);

	assert_string_equal(ev5_words("%s%g %s", ratio.is_exact ? "" : "~", ratio.value, ratio.unit).text, wanted);
}

static void each_event_is_set_against_its_usual_one_of_the_same_mode(void **state)
{
	struct counting counting = {};

	series_add(&counting.elapsed, NS_PER_S);
	add(&counting, "task-clock", 0, (struct ev5_reading){ 2 * NS_PER_S });
	add(&counting, "cycles", 0, (struct ev5_reading){ 6 * NS_PER_S });
	add(&counting, "instructions", 0, (struct ev5_reading){ 9 * NS_PER_S });
	add(&counting, "instructions", EV5_USER_ONLY, (struct ev5_reading){ 800 });
	add(&counting, "branches", 0, (struct ev5_reading){ 100, .wanted_ns = 10, .counted_ns = 5 });
	add(&counting, "branch-misses", 0, (struct ev5_reading){ 10 });
	add(&counting, "LLC-loads", 0, (struct ev5_reading){ 50 });
	add(&counting, "LLC-load-misses", 0, (struct ev5_reading){ 10 });
	assert_ratio(&counting, 0, "2 CPUs");
	assert_ratio(&counting, 1, "3 GHz");
	assert_ratio(&counting, 2, "1.5 a cycle");
	assert_ratio(&counting, 3, "400 a CPU second");
	assert_ratio(&counting, 5, "~5 % of branches");
	assert_ratio(&counting, 7, "20 % of accesses");
	free(counting.totals.at);
}

static void a_total_that_never_had_a_counter_is_not_zero(void **state)
{
	struct counting counting = {};
	struct total *total = add(&counting, "cycles", 0, (struct ev5_reading){ .wanted_ns = 10 });

	assert_true(was_never_counted(total));
	assert_null(ratio_of(&counting, total).unit);
	total_add(total, &(struct ev5_reading){ 1ULL << 60, 1000, 500 }, 0);
	assert_false(was_never_counted(total) || is_exact(total));
	assert_int_equal(total->events.count, 1);
	assert_int_equal(total->events.sum, 1ULL << 61);
	free(counting.totals.at);
}

static void times_from_several_kinds_of_core_need_not_add_up_exactly(void **state)
{
	struct total total = {};

	total_add(&total, &(struct ev5_reading){ 70, 1000, 995 }, 5);
	assert_true(is_exact(&total));
	total_add(&total, &(struct ev5_reading){ 70, 1000, 700 }, 5);
	assert_false(is_exact(&total));
	assert_int_equal(total.events.sum, 170);
}

static void the_spread_of_large_totals_keeps_its_precision(void **state)
{
	struct series series = {};

	for (u64 i = 0; i < 3; i++)
		series_add(&series, 1000 * NS_PER_S + 10 * i);
	assert_float_equal(series_spread(&series), 10, 1e-3);
	assert_int_equal(series.most - series.least, 20);
}

RUN_TESTS(T(each_event_is_set_against_its_usual_one_of_the_same_mode), T(a_total_that_never_had_a_counter_is_not_zero),
	  T(times_from_several_kinds_of_core_need_not_add_up_exactly), T(the_spread_of_large_totals_keeps_its_precision))
