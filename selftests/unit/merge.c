// SPDX-License-Identifier: GPL-2.0-only
/* Many files as one profile. */
#include <sys/stat.h>

#include "reports.h"

#define SERIES(second)	"series/web-1-20231114T2213" #second ".000001Z.ev5prof"

static void simple_file(const char *path, const char *host, u64 start_ns, const char *name, u64 count)
{
	begin(path, host, start_ns);
	hit(program("/no/app", "aa"), (u64)*name * 16, name, count);
	make_close(&maker);
}

static void a_build_is_one_object_under_any_path(void **state)
{
	begin("a", "one", 1);
	hit(program("/no/app", "aa11"), 16, NULL, 1);
	hit(program("/no/lib", "cc"), 16, "old", 2);
	make_close(&maker);
	begin("b", "two", 1);
	hit(program("/no/lib", "dd"), 16, "new", 4);
	hit(program("/elsewhere/copy", "aa11"), 16, "main", 8);
	make_close(&maker);
	report(EV5_BY_SYMBOL, FILES("a", "b"));
	assert_rows("symbol", "main=9 new=4 old=2");
	report(EV5_BY_OBJECT, FILES("a", "b"));
	assert_rows("build_id", "aa11=9 dd=4 cc=2");
	assert_says("lib@dd");
	assert_silent("app@");
	*ev5_push(&options.objects) = "copy";
	report(EV5_BY_OBJECT, FILES("a", "b"));
	assert_rows("object", "app=9");
}

static void the_path_that_has_the_build_here_is_used(void **state)
{
	struct ev5_binary *self = ev5_binary_open("/proc/self/exe");

	for (int i = 0; i < 2; i++) {
		begin(i ? "b" : "a", "one", 1 + i);
		hit(program(i ? self->path : "/bin/sh", self->build_id), 16, "main", 1);
		make_close(&maker);
	}
	report(EV5_BY_OBJECT, FILES("a", "b"));
	assert_rows("path", "/proc/self/exe=2");
	ev5_binary_close(self);
}

static void many_objects_need_few_open_files(void **state)
{
	struct ev5_binary *self = ev5_binary_open("/proc/self/exe");
	struct ev5_view view;
	int lowest_free, fd;

	begin("a", "one", 1);
	for (int i = 0; i < 50; i++) {
		ev5_profile_add(&maker.profile, EV5_SEGMENTS,
				&(struct ev5_segment){ program(self->path, self->build_id), .size = 32 });
		hit(i + 1, 16, "main", 1);
	}
	make_close(&maker);
	ev5_binary_close(self);
	lowest_free = dup(STDOUT_FILENO);
	close(lowest_free);
	assert_int_equal(open_view(&view, FILES("a")), 0);
	fd = dup(STDOUT_FILENO);
	assert_int_equal(fd, lowest_free);
	close(fd);
	ev5_view_close(&view);
}

static void files_without_a_build_id_go_by_size_and_date(void **state)
{
	static const char *const paths[] = { "a", "b", "c", NULL };

	for (u64 i = 0; paths[i]; i++) {
		begin(paths[i], "one", 1 + i);
		program("/no/app", "");
		ev5_object_at(&maker.profile, 1)->size = 100;
		ev5_object_at(&maker.profile, 1)->modified = i / 2;
		hit(1, 16, i ? NULL : "main", 1);
		make_close(&maker);
	}
	report(EV5_BY_SYMBOL, paths);
	assert_rows("symbol", "main=2 app+0x10=1");
}

static void a_build_whose_code_was_moved_keeps_its_addresses(void **state)
{
	for (u64 i = 0; i < 2; i++) {
		begin(i ? "b" : "a", "one", 1 + i);
		ev5_profile_add(&maker.profile, EV5_SEGMENTS, &(struct ev5_segment){
			program("/no/app", "aa"), 0x1000 * i, 0x8000, 0x2000
		});
		hit(1, 0x1010, NULL, 1 + i);
		make_close(&maker);
	}
	report(EV5_BY_ADDRESS, FILES("a", "b"));
	assert_rows("address", "0x8010=2 0x9010=1");
}

static void boots_lend_no_names_but_share_rows(void **state)
{
	begin("a", "one", 1);
	hit(make_object(&maker, EV5_OBJECT_KERNEL, "[kernel]", "boot1"), 0x100, "schedule", 1);
	hit(1, 0x200, "vfs_read", 2);
	make_close(&maker);
	begin("b", "one", 2);
	hit(make_object(&maker, EV5_OBJECT_KERNEL, "[kernel]", "boot2"), 0x900, "schedule", 4);
	hit(1, 0x200, NULL, 8);
	make_close(&maker);
	report(EV5_BY_SYMBOL, FILES("a", "b"));
	assert_rows("symbol", "[kernel]+0x200=8 schedule=5 vfs_read=2");
	report(EV5_BY_OBJECT, FILES("a", "b"));
	assert_rows("object", "[kernel]=15");
	report(EV5_BY_ADDRESS, FILES("a", "b"));
	assert_rows("location", "[kernel]+0x200=8 schedule+0x0=4 vfs_read+0x0=2 schedule+0x0=1");
}

static void replaced_code_keeps_each_files_name(void **state)
{
	for (u64 i = 0; i < 2; i++) {
		begin(i ? "b" : "a", "one", 1 + i);
		hit(make_object(&maker, EV5_OBJECT_KERNEL, "[kernel]", "boot"), 16, i ? "xfs" : "nfs", 1 + i);
		hit(make_object(&maker, EV5_OBJECT_ANONYMOUS, "[anon]", ""), 16, i ? "hot" : "warm", 3 + i);
		make_close(&maker);
	}
	report(EV5_BY_SYMBOL, FILES("a", "b"));
	assert_rows("symbol", "hot=4 warm=3 xfs=2 nfs=1");
}

static void a_small_bucket_does_not_name_a_large_one(void **state)
{
	for (u64 i = 0; i < 2; i++) {
		begin(i ? "b" : "a", "one", 1 + i);
		set_fact(EV5_FACT_BUCKET_BYTES, i ? 4096 : 16);
		make_node(&maker, 0, program("/no/app", "aa"), 0x1000, i ? NULL : "main");
		ev5_location_at(&maker.profile, 1)->kind = EV5_IN_BUCKET;
		make_samples(&maker, 1, 1 + i);
		make_close(&maker);
	}
	report(EV5_BY_SYMBOL, FILES("a", "b"));
	assert_rows("symbol", "app+0x1000=2 main=1");
	assert_at("/bucket_bytes", "4096");
}

static void hosts_keep_their_tasks_and_cpus(void **state)
{
	simple_file("a", "one", 1, "main", 1);
	simple_file("b", "two", 1, "main", 2);
	simple_file("c", "one", 2, "main", 4);
	for (enum ev5_grouping by = EV5_BY_PROCESS; by <= EV5_BY_CPU; by++) {
		report(by, FILES("a", "b", "c"));
		assert_rows("host", "one=5 two=2");
		assert_says("Host");
	}
	assert_says("3 files from 2 hosts");
	assert_at("/merged/hosts/1", "two");
	assert_at("/merged/files/2/path", "c");
	report(EV5_BY_PROCESS, FILES("a", "c"));
	assert_rows("host", "one=5");
	assert_silent("Host");
	report(EV5_BY_PROCESS, FILES("a"));
	assert_at("/merged", "null");
}

/* 100 samples of 1 us, and 100 of 1500 cycles of 2 ns. */
static void weights_follow_intervals_and_cycles(void **state)
{
	simple_file("a", "one", 1, "short", 100);
	make_open(&maker, "b", "two", 1);
	set_fact(EV5_FACT_CYCLE_PS, 2000);
	make_source(&maker, "time", EV5PROF_SOURCE_TIME_UNIT, 1500);
	hit(program("/no/app", "aa"), 16, "long", 100);
	make_close(&maker);
	for (int order = 0; order < 2; order++) {
		report(EV5_BY_SYMBOL, order ? FILES("b", "a") : FILES("a", "b"));
		assert_rows("symbol", "long=100 short=100");
		assert_near("/rows/0/percent", 75);
		/* Of 160 effective samples; 200 would give 5.96. */
		assert_near("/rows/0/margin", 6.66);
		assert_at("/sampled_ns", "400000");
		assert_at("/interval", "null");
		assert_says("different intervals");
	}
}

static void sources_go_by_name(void **state)
{
	static const char *const names[] = { "time", "one", "two", "three", "time" };

	for (u64 i = 0; i < COUNT_OF(names); i++) {
		if (i == 0 || i == 3)
			make_open(&maker, i ? "b" : "a", "one", 1 + i);
		make_source(&maker, names[i], i == 3 ? EV5PROF_SOURCE_SYNTHETIC : 0, 10);
		hit(program("/no/app", "aa"), 16, "main", 1 << i);
		if (i == 2 || i == 4)
			make_close(&maker);
	}
	report(EV5_BY_SYMBOL, FILES("a", "b"));
	assert_rows("symbol", "main=17");
	assert_at("/rows/0/sources/2/samples", "4");
	assert_says("three is left out");
	assert_says("two is in only 1 of the 2 files");
	options.source = "three";
	report(EV5_BY_SYMBOL, FILES("a", "b"));
	assert_rows("symbol", "main=8");
	assert_at("/synthetic", "true");
	assert_says("two is left out");
}

static void synthetic_events_mark_the_sum(void **state)
{
	simple_file("a", "one", 1, "main", 1);
	make_open(&maker, "b", "one", 2);
	make_source(&maker, "time", EV5PROF_SOURCE_TIME_UNIT | EV5PROF_SOURCE_SYNTHETIC, 1000);
	set_fact(EV5_FACT_BACKEND, EV5PROF_BACKEND_PMU);
	make_close(&maker);
	report(EV5_BY_SYMBOL, FILES("a", "b"));
	assert_at("/synthetic", "true");
	assert_at("/backend", "mixed");
	assert_says("adds real events to synthetic ones");
}

static void accounts_times_and_values_add_up(void **state)
{
	struct ev5_view view;

	for (u64 i = 1; i <= 2; i++) {
		begin(i == 1 ? "a" : "b", "one", i * NS_PER_S);
		hit(program(i == 1 ? "/no/a" : "/no/b", i == 1 ? "aa" : "bb"), 16, "main", 10 * i);
		for (u64 flush = 1; flush <= 3; flush++)
			ev5_profile_add(&maker.profile, EV5_ACCOUNTS, &(struct ev5_account){
				1, .taken = flush * i * 5, .lost_full = flush * i
			});
		ev5_profile_add(&maker.profile, EV5_SITES, &(struct ev5_site){ 1, 1, .samples = i });
		set_fact(EV5_FACT_CPU_TIME, 100 * i);
		make_close(&maker);
	}
	assert_int_equal(open_view(&view, FILES("a", "b")), 0);
	print_report(&view, EV5_BY_SYMBOL);
	assert_at("/taken", "45");
	assert_at("/lost", "9");
	assert_at("/cpu_time_ns", "300");
	assert_at("/elapsed_ns", "30000000");
	assert_at("/merged/span_ns", "1020000000");
	assert_at("/complete", "true");
	assert_int_equal(ev5_site_at(&view.profile, 2)->samples, 2);
	assert_int_equal(ev5_site_at(&view.profile, 2)->location, 2);
	ev5_view_close(&view);
}

static void time_counts_from_the_earliest_start(void **state)
{
	struct ev5_view view;

	simple_file("a", "one", 1400 * NS_PER_MS, "first", 300);
	simple_file("b", "one", 1700 * NS_PER_MS, "second", 400);
	simple_file("c", "one", 2100 * NS_PER_MS, "third", 100);
	options.loading = (struct ev5_loading){ 250 * NS_PER_MS, 400 * NS_PER_MS };
	report(EV5_BY_SYMBOL, FILES("c", "a", "b"));
	assert_rows("symbol", "second=100 first=50");
	assert_at("/filtered", "650");
	options.loading.apart = true;
	assert_int_equal(open_view(&view, FILES("c", "a")), 0);
	assert_int_equal(view.profile.buckets.count, 400);
	assert_int_equal(view.profile.buckets.at[0].ns, 700 * NS_PER_MS);
	assert_int_equal(view.profile.buckets.at[100].ns, 0);
	ev5_view_close(&view);
	options.loading.from_ns = 1;
	assert_fails(try_report(EV5_BY_SYMBOL, FILES("a", "/dev/null")), "no plain file");
}

static void missing_stacks_are_shown_as_cut(void **state)
{
	for (u64 i = 0; i < 2; i++) {
		begin(i ? "flat" : "deep", "one", 1 + i);
		set_fact(EV5_FACT_CONFIG_FLAGS, i ? 0 : EV5PROF_CONFIG_USER_FRAMES);
		program("/no/app", "aa");
		make_samples(&maker, make_node(&maker, i ? 0 : make_node(&maker, 0, 1, 16, "outer"), 1,
					       32, "leaf"), 3 - 2 * i);
		make_close(&maker);
	}
	report(EV5_BY_SYMBOL, FILES("flat", "deep"));
	assert_rows("symbol", "leaf=4 outer=0 [cut]=0");
	assert_at("/rows/2/total_samples", "1");
	assert_says("1 of the 2 files lack stacks");
	report(EV5_BY_SYMBOL, FILES("flat", "flat"));
	assert_rows("symbol", "leaf=2");
	assert_says("count twice");
}

static void a_folder_is_its_series(void **state)
{
	mkdir("series", 0700);
	simple_file("series/saved.ev5prof", "one", 5, "saved", 1);
	simple_file(SERIES(22) ".Ab12Cd", "one", 4, "draft", 1);
	assert_fails(try_report(EV5_BY_SYMBOL, FILES("series")), "the folder series has no files");
	simple_file(SERIES(20), "one", 1, "main", 1);
	simple_file(SERIES(21), "one", 2, "main", 2);
	simple_file(SERIES(23), "one", 3, "main", 4);
	assert_int_equal(truncate(SERIES(23), 20), 0);
	report(EV5_BY_SYMBOL, FILES("series/"));
	assert_rows("symbol", "main=3");
	assert_says("left out of the merge: " SERIES(23) " is cut");
	assert_fails(try_report(EV5_BY_SYMBOL, FILES(SERIES(20), SERIES(23))), "is cut at its start");
	assert_int_equal(truncate(SERIES(20), 20) | truncate(SERIES(21), 20), 0);
	assert_fails(try_report(EV5_BY_SYMBOL, FILES("series")), "is cut at its start");
}

static void rows_follow_stacks_and_not_files(void **state)
{
	size_t words[2] = {}, buckets[2];

	mkdir("series", 0700);
	for (u64 i = 0; i < 40; i++) {
		struct ev5_view view;
		u64 node = 0;

		begin(ev5_words("series/a-20231114T2213%02llu.000000Z.ev5prof", i).text, "a",
		      (i + 1) * 700 * NS_PER_MS);
		program("/no/app", "aa");
		ev5_profile_add(&maker.profile, EV5_MAPPINGS, &(struct ev5_mapping){
			7, make_object(&maker, EV5_OBJECT_ANONYMOUS, "[anon]", ""), .time = 5
		});
		for (u64 depth = 0; depth < 20; depth++)
			make_samples(&maker, node = make_node(&maker, node, 1 + depth % 2, 16 * depth, "f"), 1);
		make_close(&maker);
		if (i != 1 && i != 39)
			continue;
		assert_int_equal(open_view(&view, FILES("series")), 0);
		assert_int_equal(view.sums[1].samples, 20 * (i + 1));
		for (enum ev5_table table = 0; table < EV5_TABLES; table++)
			words[i > 1] += view.profile.tables[table].count;
		buckets[i > 1] = view.profile.buckets.count;
		ev5_view_close(&view);
	}
	assert_int_equal(words[0], words[1]);
	assert_int_equal(buckets[0], buckets[1]);
}

RUN_TESTS(IN_FOLDER(a_build_is_one_object_under_any_path),
	  IN_FOLDER(the_path_that_has_the_build_here_is_used),
	  IN_FOLDER(many_objects_need_few_open_files),
	  IN_FOLDER(files_without_a_build_id_go_by_size_and_date),
	  IN_FOLDER(a_build_whose_code_was_moved_keeps_its_addresses),
	  IN_FOLDER(boots_lend_no_names_but_share_rows),
	  IN_FOLDER(replaced_code_keeps_each_files_name),
	  IN_FOLDER(a_small_bucket_does_not_name_a_large_one),
	  IN_FOLDER(hosts_keep_their_tasks_and_cpus),
	  IN_FOLDER(weights_follow_intervals_and_cycles),
	  IN_FOLDER(sources_go_by_name),
	  IN_FOLDER(synthetic_events_mark_the_sum),
	  IN_FOLDER(accounts_times_and_values_add_up),
	  IN_FOLDER(time_counts_from_the_earliest_start),
	  IN_FOLDER(missing_stacks_are_shown_as_cut),
	  IN_FOLDER(a_folder_is_its_series),
	  IN_FOLDER(rows_follow_stacks_and_not_files))
