// SPDX-License-Identifier: GPL-2.0-only
/* Which of a collector's files are kept, and in which order the command gets them. */
#include <fcntl.h>
#include <sys/utsname.h>

#include "collector/series.h"
#include "producer/calendar.h"
#include "reports.h"

#define BLOCK	4096

static struct ev5_series series;
static struct ev5_stock stock;

/* A NULL @host is this one. */
static const char *name_of(const char *host, int day, const char *ending)
{
	static struct ev5_words names[8];
	struct ev5_draft probe;
	static size_t next;

	assert_int_equal(ev5_series_open(&(struct ev5_series){ "." }, &probe), 0);
	*strrchr(probe.path, '-') = '\0';
	names[++next % 8] = ev5_words("%s-202601%02dT000000.000000Z.ev5prof%s", host ?: basename(probe.path), day, ending);
	ev5_draft_close(&probe);
	return names[next % 8].text;
}

static const char *make(const char *name)
{
	int fd = creat(name, 0600);

	assert_int_equal(write(fd, "x", 1), 1);
	close(fd);
	return name;
}

static void add(const char *host, int day)
{
	assert_int_equal(ev5_series_keep(&series, make(name_of(host, day, "")), &stock), 0);
}

static bool is_there(const char *host, int day)
{
	return !access(name_of(host, day, ""), F_OK);
}

static void start(u64 blocks, bool is_chosen)
{
	series = (struct ev5_series){ ".", .keep_bytes = blocks * BLOCK, is_chosen, .command = "true" };
	stock = (struct ev5_stock){};
	assert_int_equal(ev5_series_prepare(&series), 0);
}

static void the_first_written_go_first_whatever_the_clock_said_and_blocks_count(void **state)
{
	start(2, true);
	for (int day = 20; day > 16; day--)
		add(NULL, day);
	assert_true(!is_there(NULL, 20) && !is_there(NULL, 19) && is_there(NULL, 18) && is_there(NULL, 17));
	assert_int_equal(stock.bytes, 2 * BLOCK);
	assert_int_equal(stock.dropped, 2);
}

static void files_from_before_a_rename_go_and_those_of_others_stay(void **state)
{
	make(name_of("neighbour", 1, ""));
	make(name_of(NULL, 1, ".incident"));
	make(name_of(NULL, 1, ".202601"));
	make(name_of(NULL, 1, EV5_DRAFT_MARK "00c0de"));
	start(1, true);
	add("old-name", 2);
	add(NULL, 3);
	assert_true(is_there("neighbour", 1) && !is_there("old-name", 2) && is_there(NULL, 3));
	assert_false(access(name_of(NULL, 1, ".incident"), F_OK) || access(name_of(NULL, 1, ".202601"), F_OK));
	assert_true(access(name_of(NULL, 1, EV5_DRAFT_MARK "00c0de"), F_OK));
}

static void the_default_budget_spares_what_was_there_and_no_command_gets_that(void **state)
{
	make(name_of(NULL, 1, ""));
	start(1, false);
	add(NULL, 2);
	add(NULL, 3);
	assert_true(is_there(NULL, 1) && !is_there(NULL, 2));
	assert_int_equal(stock.waiting, 1);
	start(1, true);
	add(NULL, 4);
	assert_false(is_there(NULL, 1));
}

static void files_wait_in_order_also_over_a_restart(void **state)
{
	char next[NAME_MAX + 1];

	start(9, true);
	add(NULL, 3);
	add(NULL, 1);
	add(NULL, 2);
	start(9, true);
	assert_int_equal(ev5_series_next(&series, "", next, &stock), 0);
	assert_string_equal(next, name_of(NULL, 3, ""));
	assert_int_equal(stock.waiting, 3);
	unlink(name_of(NULL, 1, ""));
	assert_int_equal(ev5_series_next(&series, name_of(NULL, 3, ""), next, &stock), 0);
	assert_string_equal(next, name_of(NULL, 2, ""));
	assert_int_equal(stock.waiting, 1);
}

static void a_list_that_was_tampered_with_removes_no_other_file(void **state)
{
	make("precious");
	start(1, true);
	assert_int_equal(system("echo 'd 9 precious' >>$(echo .ev5prof-*)"), 0);
	add(NULL, 1);
	assert_false(access("precious", F_OK));
	assert_int_equal(system("ln -f precious .ev5prof-*"), 0);
	assert_fails(ev5_series_keep(&series, NULL, &stock), "cannot keep the list");
}

static void a_pipe_with_a_name_of_the_series_is_left_out(void **state)
{
	assert_false(mkfifo(name_of("a", 1, ""), 0600));
	assert_fails(try_report(EV5_BY_SYMBOL, FILES(".")), "no plain file");
	begin(name_of("a", 2, ""), "a", 1);
	hit(program("/a", "01"), 16, "f", 2);
	make_close(&maker);
	for (u64 until = 0; until < 2; until++) {
		options.loading.until_ns = until * NS_PER_S;
		report(EV5_BY_SYMBOL, FILES("."));
		assert_rows("symbol", "f=2");
		assert_says("is no plain file");
	}
}

static void a_files_date_is_read_by_the_clock_that_wrote_it(void **state)
{
	const u64 hour = 3600 * NS_PER_S, base = 1000 * hour, step = ev5_now() / 2;
	struct ev5_calendar calendar = {};

	ev5_calendar_note(&calendar, 1, base + 1);
	ev5_calendar_note(&calendar, 2, base + 9);
	ev5_calendar_note(&calendar, step, base - 500 * hour + step);
	assert_int_equal(calendar.count, 2);
	assert_int_equal(ev5_calendar_date(&calendar, 5, base + 7), base + 5);
	assert_int_equal(ev5_calendar_date(&calendar, 5, base - 500 * hour + step + 7), base - 500 * hour + 5);
}

RUN_TESTS(IN_FOLDER(the_first_written_go_first_whatever_the_clock_said_and_blocks_count),
	  IN_FOLDER(files_from_before_a_rename_go_and_those_of_others_stay),
	  IN_FOLDER(the_default_budget_spares_what_was_there_and_no_command_gets_that),
	  IN_FOLDER(files_wait_in_order_also_over_a_restart), IN_FOLDER(a_list_that_was_tampered_with_removes_no_other_file),
	  IN_FOLDER(a_pipe_with_a_name_of_the_series_is_left_out), T(a_files_date_is_read_by_the_clock_that_wrote_it))
