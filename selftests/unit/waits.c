// SPDX-License-Identifier: GPL-2.0-only
/* Reports on profiles of elapsed time, and on commands that should have had one. */
#include "analysis/diff.h"
#include "server.h"
#include "tool.h"

#define PLAIN	SHAPE(.wakers = 5)

static void the_header_is_of_elapsed_time(void **state)
{
	make_server("a");
	report_shaped(PLAIN, FILES("a"));
	assert_says("of elapsed time, running or not: 1.8 s in all threads together");
	assert_says("1.7% running, 98.3% asleep");
	assert_says("CPU time  30 ms by the samples");
	assert_says("50.0% is of 3 threads that only waited");
	assert_at("/wall", "true");
	assert_at("/states/asleep/samples", "1770");
}

static void every_grouping_tells_running_from_waiting(void **state)
{
	make_server("a");
	for (enum ev5_grouping by = 0; by < EV5_GROUPINGS; by++) {
		u64 running = 0, waiting = 0;

		if (by == EV5_BY_CGROUP)
			continue;
		report_shaped(SHAPE(by), FILES("a"));
		for (size_t row = 0; row < row_count(); row++) {
			running += strtoull(at(ev5_words("/rows/%zu/running_samples", row).text), NULL, 10);
			waiting += strtoull(at(ev5_words("/rows/%zu/waiting_samples", row).text), NULL, 10);
		}
		assert_int_equal(running, 30);
		assert_int_equal(waiting, 1770);
	}
	report_shaped(SHAPE(EV5_BY_THREAD), FILES("a"));
	assert_int_equal(row_count(), 6);
	report_shaped(SHAPE(EV5_BY_STATE), FILES("a"));
	assert_rows("state", "asleep=1770 running=30");
	report_shaped(SHAPE(EV5_BY_WAKER, .limit = 2), FILES("a"));
	assert_rows("waker", "[unknown]=870 worker-0=500");
	report_shaped(SHAPE(.calls = true, .symbol = "handle"), FILES("a"));
	assert_at("/rows/0/total_waiting_samples", "870");
	assert_at("/rows/0/callers/0/running_samples", "30");
}

static void the_sleep_comes_first_and_its_holders_are_named(void **state)
{
	make_server("a");
	report_shaped(PLAIN, FILES("a"));
	assert_says(" and 2 more, asleep in usleep < handle; waiting for that is 45.0% of the time\n");
	assert_true(strstr(text, "usleep") < strstr(text, "lock_wait"));
	assert_at("/held_up/symbol", "usleep");
	assert_at("/wakers/0/waker", "worker-0");
	assert_at("/wakers/0/waker_tid", "10");
	assert_at("/wakers/0/wait/symbol", "join");
	assert_at("/wakers/1/samples", "200");
	assert_at("/wakers/1/wait/symbol", "mutex_lock");
	assert_at("/wakers/1/cause/symbol", "usleep");
	assert_near("/wakers/1/cause/percent", 90);
	assert_at("/wakers/3/waker", "[unknown]");
	report_shaped(SHAPE(.wakers = 1), FILES("a", "a"));
	assert_says("22.22%  [2 more]\n");
}

/* The holder idles for far longer than it holds anything, and a second thread only passes the wait on. */
static void make_chain(bool is_aggregated)
{
	u64 *workers = server.workers;

	begin_wall("a");
	set_fact(EV5_FACT_AGGREGATED, is_aggregated);
	spend(workers[0], EV5PROF_ASLEEP, 0, server.pool, 0, 200);
	spend(workers[0], EV5PROF_RUNNING, 0, server.parse, 200, 50);
	spend(workers[1], EV5PROF_ASLEEP, workers[0], server.lock, 200, 50);
	spend(workers[2], EV5PROF_ASLEEP, workers[1], server.join, 200, 50);
	make_close(&maker);
}

static void a_wait_is_put_down_to_what_was_done_meanwhile(void **state)
{
	make_chain(false);
	report_shaped(PLAIN, FILES("a"));
	assert_says("by worker-0 (10), running in parse < handle");
	assert_at("/held_up/samples", "100");
	*ev5_push(&options.threads) = "worker-2";
	report_shaped(PLAIN, FILES("a"));
	assert_says("worker-1 (11)  100% asleep in join < main  100% waiting for worker-0 (10), running in parse < handle\n");
	make_chain(true);
	report_shaped(PLAIN, FILES("a"));
	assert_at("/wakers/0/wait/symbol", "mutex_lock");
	assert_at("/wakers/0/cause", "null");
	assert_says("without times, it is not known");
}

static void work_in_many_functions_outweighs_one_short_sleep(void **state)
{
	u64 *workers = server.workers, sleep;

	begin_wall("a");
	for (u64 i = 0; i < 8; i++)
		spend(workers[0], EV5PROF_RUNNING, 0, make_node(&maker, 0, server.app, 0x100 + 16 * i, ev5_words("f%llu", i).text), 10 * i, 10);
	/* As in a static program. */
	sleep = make_node(&maker, make_node(&maker, server.worker, server.app, 0x200, "usleep"), server.app, 0x210, "clock_nanosleep");
	spend(workers[0], EV5PROF_ASLEEP, 0, sleep, 80, 20);
	spend(workers[1], EV5PROF_ASLEEP, workers[0], server.lock, 0, 100);
	make_close(&maker);
	report_shaped(PLAIN, FILES("a"));
	assert_says("80% running, most often in f");
	assert_says("100% asleep in usleep < worker\n");
	assert_near("/wakers/0/cause/percent", 10);
	assert_near("/held_up/state_percent", 40);
}

static void long_waits_take_little_room_and_are_still_explained(void **state)
{
	struct ev5_view view;

	begin_wall("a");
	for (u64 tid = 100; tid < 600; tid++)
		spend(named_thread(tid, "pool"), EV5PROF_ASLEEP, server.workers[0], server.pool, 0, 4000);
	for (u64 ms = 0; ms < 4000; ms += 8) {
		spend(server.workers[0], EV5PROF_RUNNING, 0, server.parse, ms, 2);
		spend(server.workers[0], EV5PROF_ASLEEP, 0, server.sleep, ms + 2, 6);
	}
	make_close(&maker);
	ev5_report_fit_view(&PLAIN, &options);
	options.loading.from_ns = 100 * NS_PER_MS;
	options.loading.until_ns = 3900 * NS_PER_MS;
	assert_int_equal(open_view(&view, FILES("a")) ?: print_shaped(&view, &PLAIN), 0);
	assert_true(view.profile.buckets.count < 400000);
	ev5_view_close(&view);
	assert_at("/wakers/0/samples", "1900000");
	assert_at("/wakers/0/cause/symbol", "usleep");
	assert_float_equal(strtod(at("/wakers/0/cause/percent"), NULL), 75, 1);
	assert_float_equal(strtod(at("/wakers/0/cause/samples"), NULL), 0.75 * 1900000, 19000);
}

static void rings_and_strangers_explain_nothing(void **state)
{
	u64 *workers = server.workers;

	begin_wall("a");
	spend(workers[0], EV5PROF_ASLEEP, workers[1], server.lock, 0, 20);
	spend(workers[1], EV5PROF_ASLEEP, workers[0], server.lock, 0, 20);
	spend(workers[2], EV5PROF_ASLEEP, named_thread(99, "stranger"), server.pool, 0, 30);
	make_close(&maker);
	report_shaped(PLAIN, FILES("a"));
	assert_at("/held_up", "null");
	assert_at("/wakers/0/waker", "stranger");
	assert_at("/wakers/0/cause", "null");
	assert_at("/wakers/1/cause", "null");
	assert_says("not known");
}

static void report_on_command(enum ev5_ending ending, u64 cpu_ms, u64 samples)
{
	make_open(&maker, "a", "one", 1);
	make_source(&maker, "time", EV5PROF_SOURCE_TIME_UNIT, NS_PER_MS);
	set_fact(EV5_FACT_ENDING, ending);
	set_fact(EV5_FACT_CPU_TIME, cpu_ms * NS_PER_MS);
	hit(program("/no/app", "aa"), 16, "parse", samples);
	maker.ns = 2450 * NS_PER_MS;
	make_close(&maker);
	report_shaped(PLAIN, FILES("a"));
}

static void a_command_that_mostly_waited_is_pointed_to_wall(void **state)
{
	ev5_front.word = add_way_out;
	report_on_command(EV5_ENDED_ITSELF, 40, 40);
	assert_says("spent most of its time waiting, at least 98% of 2.45 s");
	assert_says("record --wall");
	assert_at("/wakers", "absent");
	report_on_command(EV5_ENDED_ITSELF, 1300, 1300);
	assert_silent("waiting");
	report_on_command(EV5_ENDED_LEAVING_CHILDREN, 40, 2000);
	assert_silent("waiting");
	report_on_command(EV5_ENDING_UNKNOWN, 40, 40);
	assert_silent("waiting");
}

/* One function, whose 2 s are all that the command takes; and a thread that sleeps beside it. */
static void make_side(const char *path, u64 running_ms, u64 cpu_ms)
{
	begin_wall(path);
	set_fact(EV5_FACT_ENDING, EV5_ENDED_ITSELF);
	set_fact(EV5_FACT_CPU_TIME, cpu_ms * NS_PER_MS);
	spend(1, EV5PROF_RUNNING, 0, server.parse, 0, running_ms);
	spend(1, EV5PROF_BLOCKED, 0, server.parse, running_ms, 2000 - running_ms);
	spend(server.workers[0], EV5PROF_ASLEEP, 0, server.pool, 0, 2000);
	make_close(&maker);
}

/* Returns -1, or the outcome of a gate at 10%, whose reason follows the text. */
static int compare(const char *before, const char *after)
{
	struct ev5_view views[EV5_SIDES];
	struct ev5_diff diff;
	int result;

	assert_int_equal(open_view(&views[EV5_BEFORE], FILES(before)) ?: open_view(&views[EV5_AFTER], FILES(after)), 0);
	result = ev5_diff_build(&diff, views, EV5_BY_DEFAULT);
	if (!result) {
		struct ev5_gate gate = ev5_diff_gate(&diff, 10);
		FILE *out = open_text();

		json_object_put(json);
		json = ev5_diff_json(&diff, 0);
		ev5_diff_print(&diff, 0, out);
		fputs(gate.reason, out);
		fclose(out);
		result = gate.outcome;
	}
	ev5_diff_free(&diff);
	ev5_view_close(&views[EV5_BEFORE]);
	ev5_view_close(&views[EV5_AFTER]);
	return result;
}

static void a_comparison_tells_running_from_waiting(void **state)
{
	make_side("a", 1500, 1500);
	make_side("b", 500, 500);
	assert_int_equal(compare("a", "b"), EV5_GATE_FAILED);
	assert_pairs("symbol", "state", "parse=waiting parse=running cond_wait=waiting");
	assert_pairs("verdict", "after/samples", "grew=1500 shrank=500 noise=2000");
	assert_says("Running   from 1.5 s to 500 ms\nWaiting   from 2.5 s to 3.5 s\n");
	assert_says("grew    waiting  app");
	assert_says("(waiting) grew by more than 10%");
}

static void elapsed_time_is_not_judged_by_cpu_time(void **state)
{
	make_side("a", 10, 10);
	make_side("b", 15, 15);
	assert_int_equal(compare("a", "b"), EV5_GATE_PASSED);
	begin("c", "one", 1);
	hit(program("/no/app", "aa"), 16, "parse", 10);
	make_close(&maker);
	assert_fails(compare("a", "c"), "a is of elapsed time and c of CPU time");
	assert_fails(compare("c", "a"), "a is of elapsed time and c of CPU time");
}

RUN_TESTS(IN_FOLDER(a_comparison_tells_running_from_waiting), IN_FOLDER(elapsed_time_is_not_judged_by_cpu_time),
	  IN_FOLDER(the_header_is_of_elapsed_time), IN_FOLDER(every_grouping_tells_running_from_waiting),
	  IN_FOLDER(the_sleep_comes_first_and_its_holders_are_named), IN_FOLDER(a_wait_is_put_down_to_what_was_done_meanwhile),
	  IN_FOLDER(work_in_many_functions_outweighs_one_short_sleep), IN_FOLDER(long_waits_take_little_room_and_are_still_explained),
	  IN_FOLDER(rings_and_strangers_explain_nothing), IN_FOLDER(a_command_that_mostly_waited_is_pointed_to_wall))
