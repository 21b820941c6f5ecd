// SPDX-License-Identifier: GPL-2.0-only
/* Views of counted samples, and of a profile in memory. */
#include "reports.h"
#include "session/load.h"
#include "tool.h"

static void aggregation_and_ambiguity_are_told(void **state)
{
	begin("a", "one", 1);
	set_fact(EV5_FACT_AGGREGATED, true);
	set_fact(EV5_FACT_CONFIG_FLAGS, EV5PROF_CONFIG_TABLE);
	hit(make_object(&maker, EV5_OBJECT_AMBIGUOUS, "[ambiguous]", ""), 16, NULL, 1);
	hit(1, 32, NULL, 2);
	make_close(&maker);
	report(EV5_BY_SYMBOL, FILES("a"));
	assert_rows("symbol", "[ambiguous]=3");
	assert_at("/aggregated", "true");
	assert_at("/bucket_bytes", "null");
	assert_says("aggregated in the kernel");
	assert_says("[ambiguous] is code that was replaced");
	assert_silent("--time");
	options.loading.until_ns = NS_PER_S;
	report(EV5_BY_ADDRESS, FILES("a"));
	assert_at("/rows/0/location", "[ambiguous]");
	assert_says("only the time at which their counts were written");
	assert_silent("--time");
	ev5_front.word = add_way_out;
	options.loading.until_ns = NS_PER_S;
	report(EV5_BY_ADDRESS, FILES("a"));
	assert_says("--time is coarse in an aggregated profile: its samples");
}

static void margins_are_those_of_the_shared_table(void **state)
{
	FILE *table = fopen(SELFTESTS "/data/margins.tsv", "re");
	struct ev5_view view = {};
	size_t rows = 0;
	char line[256];
	double wanted;
	u64 some;

	ev5_profile_init(&view.profile);
	ev5_profile_add(&view.profile, EV5_SOURCES, &(struct ev5_source){});
	while (fgets(line, sizeof(line), table)) {
		if (sscanf(line, "%llu %llu %lf", &view.sums[1].samples, &some, &wanted) != 3)
			continue;
		view.sums[1].events = view.sums[1].samples;
		assert_float_equal(ev5_margin(&view, 1, (struct ev5_share){ some, some }), wanted, 1e-4);
		rows++;
	}
	assert_true(rows);
	ev5_view_close(&view);
	fclose(table);
}

static void a_bucket_shows_no_instruction(void **state)
{
	struct ev5_binary *self = ev5_binary_open("/proc/self/exe");

	begin("a", "one", 1);
	set_fact(EV5_FACT_BUCKET_BYTES, 16);
	program(self->path, self->build_id);
	make_node(&maker, 0, 1, 16, NULL);
	ev5_location_at(&maker.profile, 1)->kind = EV5_IN_BUCKET;
	make_samples(&maker, 1, 2);
	hit(1, 16, NULL, 1);
	ev5_binary_close(self);
	make_close(&maker);
	report(EV5_BY_ADDRESS, FILES("a"));
	assert_rows("bucket", "true=2 false=1");
	assert_at("/rows/0/bytes", "");
	assert_string_not_equal(at("/rows/1/bytes"), "");
	assert_at("/bucket_bytes", "16");
	assert_says("a zoom, aggregated in the kernel in buckets of 16 bytes");
}

static void a_zoom_knows_no_cpus(void **state)
{
	begin("a", "one", 1);
	set_fact(EV5_FACT_BUCKET_BYTES, 16);
	maker.run.cpu = EV5PROF_NO_CPU;
	hit(program("/no/app", "aa"), 16, "main", 1);
	make_close(&maker);
	report(EV5_BY_CPU, FILES("a"));
	assert_rows("cpu", "null=1");
	options.cpus = &(struct ev5_cpus){ { 1 } };
	report(EV5_BY_SYMBOL, FILES("a"));
	assert_says("have no process, thread or CPU");
}

static void ignoring_threads_still_filters_them(void **state)
{
	begin("a", "one", 1);
	hit(program("/no/app", "aa"), 16, "main", 1);
	make_thread(&maker, 8, 8, "other");
	make_samples(&maker, 1, 2);
	make_thread(&maker, 0, 0, "idle");
	ev5_thread_at(&maker.profile, maker.thread)->flags = EV5_THREAD_IDLE;
	make_samples(&maker, 1, 4);
	make_close(&maker);
	options.loading.ignore_threads = true;
	report(EV5_BY_SYMBOL, FILES("a"));
	assert_rows("symbol", "main=3");
	assert_at("/idle", "4");
	options.loading.ignore_threads = true;
	*ev5_push(&options.processes) = "other";
	report(EV5_BY_SYMBOL, FILES("a"));
	assert_rows("symbol", "main=2");
}

static void a_borrowed_profile_comes_back_as_it_was(void **state)
{
	struct ev5_view_options wanted = { .objects = { (const char *[]){ "lib" }, 1 } };
	struct ev5_profile profile;
	struct ev5_view view;
	size_t strings;

	begin("a", "one", 1);
	hit(program("/no/app", "aa"), 16, "main", 1);
	hit(program("/no/lib", "bb"), 16, "work", 2);
	make_close(&maker);
	assert_int_equal(ev5_profile_load(&profile, "a", &wanted.loading), 0);
	strings = profile.strings.texts.count;
	for (u64 lost = 1; lost <= 2; lost++) {
		ev5_profile_add(&profile, EV5_ACCOUNTS,
				&(struct ev5_account){ 1, .taken = 9, .lost_full = lost });
		ev5_view_borrow(&view, &profile, &wanted);
		print_report(&view, EV5_BY_SYMBOL);
		ev5_view_return(&view, &profile);
		assert_rows("symbol", lost == 1 ? "work=2" : "work=2 main=1");
		assert_says("lost to a full ring");
		assert_at("/notes/1", "absent");
		assert_int_equal(profile.strings.texts.count, strings);
		assert_int_equal(profile.strings.index.count, strings);
		wanted.objects.count = 0;
	}
	ev5_profile_free(&profile);
}

RUN_TESTS(T(margins_are_those_of_the_shared_table),
	  IN_FOLDER(aggregation_and_ambiguity_are_told), IN_FOLDER(a_bucket_shows_no_instruction),
	  IN_FOLDER(a_zoom_knows_no_cpus), IN_FOLDER(ignoring_threads_still_filters_them),
	  IN_FOLDER(a_borrowed_profile_comes_back_as_it_was))
