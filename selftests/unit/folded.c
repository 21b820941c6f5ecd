// SPDX-License-Identifier: GPL-2.0-only
/* Folded stacks are in proportion to cost, also where samples differ in weight. */
#include "export/export.h"
#include "reports.h"

static void fold(const char *const *paths)
{
	struct ev5_view view;
	size_t size;
	FILE *out;

	assert_int_equal(open_view(&view, paths), 0);
	free(text);
	out = open_memstream(&text, &size);
	assert_int_equal(ev5_export_folded(&view, out), 0);
	fclose(out);
	ev5_view_close(&view);
}

/* The interval is 1000 for 10 samples of "short", and then as given for 20 of "long". */
static void record(const char *path, u64 later_interval)
{
	begin(path, "host", 0);
	hit(program("/app", "aa"), 0, "short", 10);
	ev5_writer_take(maker.writer, &maker.run);
	maker.events = later_interval;
	hit(1, 16, "long", 20);
	make_close(&maker);
}

static void counts_are_samples_if_all_weigh_the_same(void **state)
{
	record("even", 1000);
	fold(FILES("even"));
	assert_string_equal(text, "app;long 20\napp;short 10\n");
}

static void a_sample_at_a_longer_interval_counts_for_more(void **state)
{
	record("uneven", 1500);
	fold(FILES("uneven"));
	assert_string_equal(text, "app;long 3\napp;short 1\n");
}

static void no_name_passes_for_a_count_a_separator_or_a_colour(void **state)
{
	begin("odd", "host", 0);
	hit(program("/app", "aa"), 0, "retry 3", 1);
	hit(1, 16, "a;b", 2);
	hit(1, 32, "table_[k]", 3);
	hit(1, 48, "f(int, long) const", 4);
	make_close(&maker);
	fold(FILES("odd"));
	assert_string_equal(text, "app;a\\x3bb 2\napp;f(int, long) const 4\napp;retry\\x203 1\napp;table\\x5f[k] 3\n");
}

RUN_TESTS(IN_FOLDER(no_name_passes_for_a_count_a_separator_or_a_colour),
	  IN_FOLDER(counts_are_samples_if_all_weigh_the_same), IN_FOLDER(a_sample_at_a_longer_interval_counts_for_more))
