// SPDX-License-Identifier: GPL-2.0-only
/* Reports by command, by time, and by several keys. */
#include "reports.h"

#define RECORDING_MS	3300
#define STALL_MS	80

static void make_build(void)
{
	u64 app, top, lex, emit;

	begin("a", "one", 1);
	app = program("/no/cc", "aa");
	top = make_node(&maker, 0, app, 16, "main");
	lex = make_node(&maker, top, app, 32, "lex");
	emit = make_node(&maker, top, app, 48, "emit");
	make_samples(&maker, emit, 150);
	for (u64 pid = 100; pid < 200; pid++) {
		make_thread(&maker, pid, pid, "cc1");
		make_samples(&maker, lex, 2);
		make_samples(&maker, emit, 1);
	}
	make_close(&maker);
}

static void processes_of_one_name_are_one_command(void **state)
{
	make_build();
	report_shaped(SHAPE(EV5_BY_COMMAND), FILES("a"));
	assert_rows("command", "cc1=300 app=150");
	report_shaped(PAIR(COMMAND, SYMBOL), FILES("a"));
	assert_at("/by", "command,symbol");
	assert_rows("symbol", "lex=200 emit=150 emit=100 main=0 main=0");
	assert_pairs("command", "total_samples", "cc1=200 app=150 cc1=100 cc1=300 app=150");
	assert_says("Command  Object  Symbol\n");
}

static void keys_that_overlap_share_their_columns(void **state)
{
	make_build();
	report_shaped(PAIR(OBJECT, SYMBOL), FILES("a"));
	assert_rows("symbol", "emit=250 lex=200 main=0");
	assert_says("Object  Path    Symbol\n");
	report_shaped(PAIR(PROCESS, THREAD), FILES("a"));
	assert_int_equal(row_count(), 101);
	assert_says("PID  Process  TID  Thread\n");
}

/* Two functions at random, but for a stall that begins at @stall_ms. */
static void make_stall(u64 stall_ms)
{
	static const char *const names[] = { "serve", "log", "stall" };
	u64 nodes[COUNT_OF(names)];

	begin("a", "one", 1);
	program("/no/app", "aa");
	for (u64 i = 0; i < COUNT_OF(nodes); i++)
		nodes[i] = make_node(&maker, 0, 1, 16 * i, names[i]);
	srand48(1);
	for (u64 ms = 0; ms < RECORDING_MS; ms++)
		make_samples(&maker, nodes[ms - stall_ms < STALL_MS ? 2 : lrand48() % 10 == 0], 1);
	make_close(&maker);
}

static const char *of_row(size_t row, const char *member)
{
	return at(ev5_words("/rows/%zu/%s", row, member).text);
}

static void a_stall_is_plain_wherever_it_begins(void **state)
{
	for (u64 stall_ms = 1200; stall_ms < 1300; stall_ms += 10) {
		size_t led = 0;

		make_stall(stall_ms);
		report_shaped(SHAPE(EV5_BY_TIME), FILES("a"));
		assert_at("/slice_ns", "50000000");
		assert_int_equal(row_count(), RECORDING_MS / 50);
		for (size_t row = 0; row < row_count(); row++) {
			if (50 * row + 50 <= stall_ms || 50 * row >= stall_ms + STALL_MS) {
				assert_string_equal(of_row(row, "hottest/symbol"), "serve");
				assert_string_equal(of_row(row, "burst"), "null");
			} else if (strtod(of_row(row, "burst/percent"), NULL) >= 80) {
				assert_string_equal(of_row(row, "hottest/symbol"), "stall");
				led++;
			}
		}
		assert_true(led);
		assert_says("% stall\n");
	}
}

static void choose_label(const char *label)
{
	const char *dash = strchr(label, '-');

	assert_int_equal(ev5_parse_duration(ev5_words("%.*s", (int)(dash - label), label).text, &options.loading.from_ns), 0);
	assert_int_equal(ev5_parse_duration(dash + 1, &options.loading.until_ns), 0);
}

static void a_label_chooses_the_samples_of_its_slice(void **state)
{
	make_stall(1250);
	report_shaped(SHAPE(EV5_BY_TIME), FILES("a"));
	assert_at("/rows/25/time", "1.25s-1.30s");
	assert_at("/rows/25/from_ns", "1250000000");
	choose_label(at("/rows/25/time"));
	report(EV5_BY_SYMBOL, FILES("a"));
	assert_rows("symbol", "stall=50");
	choose_label("995ms-2.5s");
	report_shaped(SHAPE(EV5_BY_TIME, .slice_ns = NS_PER_S), FILES("a"));
	assert_rows("time", "0.995s-1.000s=5 1.000s-2.000s=1000 2.000s-2.500s=500");
	choose_label("1h-2h");
	report_shaped(SHAPE(EV5_BY_TIME), FILES("a"));
	assert_says("no samples to show");
}

static void empty_slices_are_shown_up_to_the_end(void **state)
{
	begin("a", "one", 1);
	hit(program("/no/app", "aa"), 16, "early", 3);
	maker.ns = 7200 * NS_PER_S;
	hit(1, 32, "late", 2);
	hit(1, 48, "later", 1);
	maker.ns += 3600 * NS_PER_S;
	make_close(&maker);
	report_shaped(SHAPE(EV5_BY_TIME, .slice_ns = 3600 * NS_PER_S), FILES("a"));
	assert_rows("time", "0h00m-1h00m=3 1h00m-2h00m=0 2h00m-3h00m=3 3h00m-4h00m=0");
	assert_at("/rows/1/hottest", "null");
	choose_label(at("/rows/2/time"));
	report(EV5_BY_SYMBOL, FILES("a"));
	assert_rows("symbol", "late=2 later=1");
	report_shaped(PAIR(TIME, SYMBOL), FILES("a"));
	assert_at("/slice_ns", "120000000000");
	assert_rows("symbol", "early=3 late=2 later=1");
	report_shaped(PAIR(TIME, SYMBOL, .limit = 1), FILES("a"));
	assert_rows("symbol", "early=3 late=2");
	assert_fails(try_shaped(SHAPE(EV5_BY_TIME, .slice_ns = NS_PER_MS), FILES("a")), "100000 at most");
}

static void samples_that_share_buckets_stay_in_their_slices(void **state)
{
	const struct ev5_report_options shapes[] = { { EV5_BY_TIME }, { EV5_BY_TIME, .slice_ns = 333 * NS_PER_MS } };
	struct ev5_view view;

	begin("a", "one", 1);
	hit(program("/no/app", "aa"), 16, "main", 333 * 500ULL);
	make_close(&maker);
	for (size_t i = 0; i < COUNT_OF(shapes); i++) {
		ev5_report_fit_view(&shapes[i], &options);
		assert_int_equal(open_view(&view, FILES("a")) ?: print_shaped(&view, &shapes[i]), 0);
		assert_true(view.profile.buckets.count < 10000);
		ev5_view_close(&view);
		assert_int_equal(row_count(), i ? 500 : 84);
		for (size_t row = 0; row < row_count() - 1; row++)
			assert_string_equal(of_row(row, "samples"), i ? "333" : "2000");
	}
}

static void merged_files_lie_on_one_time_line(void **state)
{
	for (u64 i = 0; i < 2; i++) {
		begin(i ? "b" : "a", "one", (1 + 2 * i) * NS_PER_S);
		hit(program("/no/app", "aa"), 16, "main", 1 + i);
		make_close(&maker);
	}
	report_shaped(SHAPE(EV5_BY_TIME, .slice_ns = NS_PER_S), FILES("b", "a"));
	assert_rows("time", "0s-1s=1 1s-2s=0 2s-3s=2");
}

RUN_TESTS(IN_FOLDER(processes_of_one_name_are_one_command), IN_FOLDER(keys_that_overlap_share_their_columns),
	  IN_FOLDER(a_stall_is_plain_wherever_it_begins), IN_FOLDER(a_label_chooses_the_samples_of_its_slice),
	  IN_FOLDER(empty_slices_are_shown_up_to_the_end), IN_FOLDER(merged_files_lie_on_one_time_line),
	  IN_FOLDER(samples_that_share_buckets_stay_in_their_slices))
