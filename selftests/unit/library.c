// SPDX-License-Identifier: GPL-2.0-only
/* The public library, as far as it needs no module. tool/library.sh has the rest. */
#include <math.h>
#include <unistd.h>

#include "api/libev5prof.h"
#include "profile/file.h"
#include "sources/names.h"
#include "unit.h"

#define assert_refused(call, words)	assert_fails((call) ? 0 : -1, words)

static char path[32] = "/tmp/ev5prof-test.XXXXXX";

static void add_samples(struct ev5_writer *writer, u64 source, u64 thread, u64 count)
{
	struct ev5_run run = { .source = source };

	for (u64 i = 0; i < count; i++)
		ev5_run_add(writer, &run, 1, thread, 100, i * NS_PER_MS);
	ev5_writer_take(writer, &run);
	free(run.samples);
}

static void add_tables(struct ev5_profile *profile)
{
	ev5_profile_add(profile, EV5_SOURCES, &(struct ev5_source){ ev5_text_id(profile, "time") });
	ev5_profile_add(profile, EV5_SOURCES, &(struct ev5_source){
		ev5_text_id(profile, "dcache-misses"), .number = EV5PROF_DCACHE_MISSES,
		.flags = EV5PROF_SOURCE_SYNTHETIC });
	ev5_profile_add(profile, EV5_ACCOUNTS, &(struct ev5_account){
		.source = 1, .taken = 107, .kept = 100, .lost_full = 7 });
	ev5_profile_add(profile, EV5_THREADS, &(struct ev5_thread){ 7, 7, ev5_text_id(profile, "minor") });
	ev5_profile_add(profile, EV5_THREADS, &(struct ev5_thread){ 9, 9, ev5_text_id(profile, "major") });
	ev5_profile_add(profile, EV5_LOCATIONS, &(struct ev5_location){ 0, 0x1000 });
	ev5_profile_add(profile, EV5_NODES, &(struct ev5_node){ 0, 1 });
	ev5_profile_note(profile, "a remark");
	ev5_profile_set_number(profile, EV5_FACT_COMPLETE, true);
}

static int write_profile(void **state)
{
	struct ev5_profile profile;
	struct ev5_writer *writer;
	int err;

	close(mkstemp(path));
	unlink(path);
	ev5_profile_init(&profile);
	writer = ev5_writer_open(path, &profile);
	add_tables(&profile);
	add_samples(writer, 1, 1, 25);
	add_samples(writer, 1, 2, 75);
	add_samples(writer, 2, 1, 10);
	err = ev5_writer_publish(writer) ?: ev5_writer_close(writer);
	ev5_profile_free(&profile);
	return err;
}

static int remove_profile(void **state)
{
	return unlink(path);
}

static void rows_come_largest_first(void **state)
{
	struct ev5prof_report *report = ev5prof_report_open(path, NULL, "process");
	struct ev5prof_row *row = ev5prof_report_get_row(report, 0);

	assert_string_equal(ev5prof_row_get_label(row, "process"), "major");
	assert_string_equal(ev5prof_row_get_label(row, "pid"), "9");
	assert_null(ev5prof_row_get_label(row, "symbol"));
	assert_int_equal(ev5prof_row_get_samples(row), 75);
	assert_float_equal(ev5prof_row_get_percent(row), 75, 1e-6);
	assert_float_equal(ev5prof_row_get_margin(row), 8.38, 0.01);
	assert_true(isnan(ev5prof_row_get_total_percent(row)));
	assert_int_equal(ev5prof_row_get_samples(ev5prof_report_get_row(report, 1)), 25);
	assert_null(ev5prof_report_get_row(report, 2));
	ev5prof_report_close(report);
}

static void a_report_tells_its_totals_and_notes(void **state)
{
	struct ev5prof_report *report = ev5prof_report_open(path, NULL, NULL);

	assert_int_equal(ev5prof_report_get_samples(report), 100);
	assert_int_equal(ev5prof_report_get_lost(report), 7);
	assert_false(ev5prof_report_is_synthetic(report));
	assert_string_equal(ev5prof_report_get_note(report, 0), "a remark");
	assert_null(ev5prof_report_get_note(report, 99));
	assert_string_equal(ev5prof_report_get_recorded_source(report, 1), "dcache-misses");
	assert_null(ev5prof_report_get_recorded_source(report, 2));
	ev5prof_report_close(report);
}

static void sources_stay_apart(void **state)
{
	struct ev5prof_report *report = ev5prof_report_open(path, "dcache-misses", "process");

	assert_int_equal(ev5prof_report_get_samples(report), 10);
	assert_true(ev5prof_report_is_synthetic(report));
	assert_string_equal(ev5prof_row_get_label(ev5prof_report_get_row(report, 0), "process"), "minor");
	ev5prof_report_close(report);
}

static void a_bad_report_is_refused_in_words(void **state)
{
	assert_refused(ev5prof_report_open("/nonexistent", NULL, NULL), "/nonexistent");
	assert_refused(ev5prof_report_open(path, "total-cycles", NULL), "time, dcache-misses");
	assert_refused(ev5prof_report_open(path, NULL, "colour"), "symbol, object");
	assert_ptr_equal(ev5prof_error(), ev5_error());
	ev5prof_report_close(NULL);
}

static void a_recorder_checks_its_settings(void **state)
{
	struct ev5prof_recorder *recorder = ev5prof_recorder_new("unused");

	assert_refused(ev5prof_recorder_new(""), "name of a file");
	assert_fails(ev5prof_recorder_add_source(recorder, "tmie"), "time");
	for (int i = 0; i < EV5PROF_COUNTERS; i++)
		assert_int_equal(ev5prof_recorder_add_source(recorder, "time@1ms"), 0);
	assert_fails(ev5prof_recorder_add_source(recorder, "time"), "three sources at most");
	assert_fails(ev5prof_recorder_set_stacks(recorder, 4), "no method");
	assert_fails(ev5prof_recorder_stop(recorder), "has not been started");
	ev5prof_recorder_free(recorder);
	ev5prof_recorder_free(NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		T(rows_come_largest_first), T(a_report_tells_its_totals_and_notes),
		T(sources_stay_apart), T(a_bad_report_is_refused_in_words),
		T(a_recorder_checks_its_settings),
	};

	return !!cmocka_run_group_tests(tests, write_profile, remove_profile);
}
