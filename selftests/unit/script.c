// SPDX-License-Identifier: GPL-2.0-only
/* Single samples, of a profile of elapsed time whose names are out to do harm. */
#include "export/export.h"
#include "server.h"

/* The file has them out of order. */
static void make_three_samples(u64 config_flags)
{
	u64 holder;

	begin_wall("a");
	set_fact(EV5_FACT_CONFIG_FLAGS, EV5PROF_CONFIG_WALL | config_flags);
	holder = named_thread(9, "a\"\n\\");
	maker.run.cpu = EV5PROF_NO_CPU;
	spend(server.workers[0], EV5PROF_ASLEEP, holder, server.join, 1500, 1);
	spend(server.workers[0], EV5PROF_BLOCKED, 0, server.worker, 1501, 1);
	ev5_writer_take(maker.writer, &maker.run);
	maker.run.cpu = 3;
	spend(holder, EV5PROF_RUNNING, 0, make_node(&maker, 0, server.app, 0x90, "\033[31m\xff"), 2, 1);
	make_close(&maker);
}

static void assert_script(bool as_json, const char *wanted)
{
	struct ev5_view view;
	char *printed;
	size_t size;
	FILE *out = open_memstream(&printed, &size);

	options.loading.apart = true;
	assert_int_equal(open_view(&view, FILES("a")), 0);
	assert_int_equal(ev5_export_script(&view, out, as_json), 0);
	ev5_view_close(&view);
	fclose(out);
	assert_string_equal(printed, wanted);
	free(printed);
}

static void the_state_and_the_waker_end_a_samples_first_line(void **state)
{
	make_three_samples(EV5PROF_CONFIG_USER_FRAMES);
	options.states = EV5_WAITING_STATES;
	assert_script(false, "worker-0      7/10               1.500000:    1000000 time: asleep, woken by a\"\\x0a\\ 7/9\n"
			     "\t              50 join+0x0 (/no/libc.so.6)\n"
			     "\t              40 main+0x0 (/no/app)\n\n"
			     "worker-0      7/10               1.501000:    1000000 time: blocked\n"
			     "\t              10 worker+0x0 (/no/app)\n\n");
}

static void without_stacks_a_sample_is_one_line(void **state)
{
	make_three_samples(0);
	options.states = EV5_RUNNING_STATES;
	assert_script(false, "            a\"\\x0a\\      7/9      [003]     0.002000:    1000000 time:               90 \\x1b[31m\\xff+0x0 (/no/app) running\n");
}

static void lines_of_json_come_in_order_of_time(void **state)
{
	make_three_samples(0);
	assert_script(true,
		      "{\"time_ns\":2000000,\"command\":\"app\",\"thread\":\"a\\\"\\\\x0a\\\\\",\"pid\":7,\"tid\":9,\"state\":\"running\",\"waker\":null,\"cpu\":3,\"source\":\"time\",\"weight\":1000000,\"stack\":[{\"symbol\":\"\\\\x1b[31m\\\\xff\",\"object\":\"app\",\"address\":\"0x90\"}]}\n"
		      "{\"time_ns\":1500000000,\"command\":\"app\",\"thread\":\"worker-0\",\"pid\":7,\"tid\":10,\"state\":\"asleep\",\"waker\":{\"command\":\"app\",\"thread\":\"a\\\"\\\\x0a\\\\\",\"pid\":7,\"tid\":9},\"cpu\":null,\"source\":\"time\",\"weight\":1000000,\"stack\":[{\"symbol\":\"join\",\"object\":\"libc.so.6\",\"address\":\"0x50\"}]}\n"
		      "{\"time_ns\":1501000000,\"command\":\"app\",\"thread\":\"worker-0\",\"pid\":7,\"tid\":10,\"state\":\"blocked\",\"waker\":null,\"cpu\":null,\"source\":\"time\",\"weight\":1000000,\"stack\":[{\"symbol\":\"worker\",\"object\":\"app\",\"address\":\"0x10\"}]}\n");
}

RUN_TESTS(IN_FOLDER(the_state_and_the_waker_end_a_samples_first_line), IN_FOLDER(without_stacks_a_sample_is_one_line),
	  IN_FOLDER(lines_of_json_come_in_order_of_time))
