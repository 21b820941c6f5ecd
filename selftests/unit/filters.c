// SPDX-License-Identifier: GPL-2.0-only
/* The filters by state, by idleness and by function, and what exports make of waiting threads. */
#include "export/export.h"
#include "export/pprof_samples.h"
#include "server.h"

static void states_are_chosen_and_the_rest_is_counted(void **state)
{
	make_server("a");
	options.states = EV5_RUNNING_STATES;
	options.loading.ignore_threads = true;
	report(EV5_BY_OBJECT, FILES("a"));
	assert_rows("object", "app=30");
	assert_at("/filtered", "1770");
	options.states = EV5_WAITING_STATES;
	report(EV5_BY_SYMBOL, FILES("a"));
	assert_at("/samples", "1770");
	options.states = 1U << EV5PROF_BLOCKED;
	report(EV5_BY_SYMBOL, FILES("a"));
	assert_at("/filtered", "1800");
}

static void a_profile_of_cpu_time_has_only_running_threads(void **state)
{
	begin("a", "one", 1);
	hit(program("/no/app", "aa"), 16, "main", 3);
	make_close(&maker);
	options.states = EV5_RUNNING_STATES;
	options.busy = true;
	report(EV5_BY_SYMBOL, FILES("a"));
	assert_rows("symbol", "main=3");
	assert_at("/wall", "false");
	options.states = EV5_WAITING_STATES;
	assert_fails(try_report(EV5_BY_SYMBOL, FILES("a")), "no samples of waiting threads");
}

static void threads_that_only_wait_in_one_place_are_not_busy(void **state)
{
	make_server("a");
	options.busy = true;
	options.loading.ignore_threads = true;
	report(EV5_BY_THREAD, FILES("a"));
	assert_rows("samples", "300=300 300=300 300=300");
	assert_silent("pool");
	assert_at("/filtered", "900");
	assert_says("3 threads are left out");
}

static void a_start_is_no_work_but_a_wait_for_a_disk_is(void **state)
{
	begin_wall("a");
	for (u64 i = 0; i < 2; i++) {
		spend(server.workers[i], EV5PROF_RUNNING, 0, server.parse, 0, 1 + i);
		spend(server.workers[i], EV5PROF_ASLEEP, 0, server.pool, 2, 99);
	}
	spend(server.workers[2], EV5PROF_BLOCKED, 0, server.sleep, 0, 100);
	make_close(&maker);
	options.busy = true;
	report(EV5_BY_THREAD, FILES("a"));
	assert_rows("thread", "worker-1=101 worker-2=100");
}

static void a_function_anywhere_in_the_stack_leaves_a_sample_out(void **state)
{
	make_server("a");
	*ev5_push(&options.without) = "handle";
	*ev5_push(&options.without) = "cond_wait";
	*ev5_push(&options.without) = "jion";
	report(EV5_BY_SYMBOL, FILES("a"));
	assert_rows("symbol", "join=300 main=0");
	assert_at("/filtered", "1500");
	assert_at("/notes/0", "no sample has a function 'jion' to be left out; nearest: join");
	assert_at("/notes/1", "absent");
}

static void elapsed_time_and_cpu_time_do_not_merge(void **state)
{
	make_server("a");
	begin("b", "one", 2);
	hit(program("/no/app", "aa"), 16, "main", 3);
	make_close(&maker);
	assert_fails(try_report(EV5_BY_SYMBOL, FILES("a", "b")), "a is of elapsed time and b of CPU time");
	assert_fails(try_report(EV5_BY_SYMBOL, FILES("b", "b", "a")), "a is of elapsed time and b of CPU time");
	report(EV5_BY_SYMBOL, FILES("a", "a"));
	assert_at("/states/running/samples", "60");
}

static void export_server(struct ev5_view *view)
{
	make_server("a");
	assert_int_equal(open_view(view, FILES("a")), 0);
}

static void folded_stacks_end_in_the_state(void **state)
{
	struct ev5_view view;
	FILE *out;

	export_server(&view);
	out = open_text();
	ev5_export_folded(&view, out);
	fclose(out);
	assert_string_equal(text, "app;main;join;[asleep] 300\n"
				  "app;pool;cond_wait;[asleep] 600\n"
				  "app;worker;handle;mutex_lock;lock_wait;[asleep] 600\n"
				  "app;worker;handle;parse 30\n"
				  "app;worker;handle;usleep;nanosleep;[asleep] 270\n");
	ev5_view_close(&view);
}

static void pprof_joins_a_threads_rows_but_never_its_states(void **state)
{
	struct ev5_pprof_samples samples = {};
	struct ev5_view view;

	export_server(&view);
	ev5_pprof_gather(&samples, &view, true);
	assert_int_equal(samples.count, 3 * WORKERS + 3);
	ev5_pprof_coarsen(&samples, &view, 0);
	assert_int_equal(samples.count, 2);
	ev5_each(sample, &samples)
		assert_int_equal(sample->samples, ev5_view_state(&view, sample->bucket) ? 1770 : 30);
	free(samples.at);
	ev5_view_close(&view);
}

static void perf_data_has_the_running_samples_alone(void **state)
{
	FILE *out = fopen("perf.data", "we");
	struct ev5_view view;

	export_server(&view);
	assert_int_equal(ev5_export_perf(&view, out, NULL), 0);
	fclose(out);
	print_report(&view, EV5_BY_SYMBOL);
	assert_at("/filtered", "1770");
	assert_says("perf.data can only mean CPU time");
	ev5_view_close(&view);
	report(EV5_BY_SYMBOL, FILES("perf.data"));
	assert_at("/samples", "30");
}

RUN_TESTS(IN_FOLDER(states_are_chosen_and_the_rest_is_counted), IN_FOLDER(a_profile_of_cpu_time_has_only_running_threads),
	  IN_FOLDER(threads_that_only_wait_in_one_place_are_not_busy), IN_FOLDER(a_start_is_no_work_but_a_wait_for_a_disk_is),
	  IN_FOLDER(a_function_anywhere_in_the_stack_leaves_a_sample_out), IN_FOLDER(elapsed_time_and_cpu_time_do_not_merge),
	  IN_FOLDER(folded_stacks_end_in_the_state), IN_FOLDER(pprof_joins_a_threads_rows_but_never_its_states),
	  IN_FOLDER(perf_data_has_the_running_samples_alone))
