// SPDX-License-Identifier: GPL-2.0-only
/* perf.data, as far as it can be made up. tool/perf_data.sh has the files of real perfs. */
#include <dlfcn.h>

#include "base/quantity.h"
#include "perf_maker.h"
#include "session/load.h"
#include "told.h"

#define CODE		0x10000
#define KERNEL		0xffffffff81000000
#define USER_MARK	((u64)PERF_CONTEXT_USER)
#define KERNEL_MARK	((u64)PERF_CONTEXT_KERNEL)
#define DEFERRED_MARK	((u64)-640)
#define KERNEL_ID	"00112233445566778899aabbccddeeff00112233"

static struct perf_maker maker;
static struct ev5_profile profile;
static const char *wanted;

static int load_part(size_t bytes)
{
	ev5_profile_free(&profile);
	return ev5_profile_load(&profile, scratch_file(maker.made.at, bytes),
				&(struct ev5_loading){ .apart = true, .source = wanted });
}

static int load(void)
{
	perf_file(&maker);
	return load_part(maker.made.count);
}

#define assert_samples(samples)					\
	do {							\
		assert_int_equal(load(), 0);			\
		assert_string_equal(told(&profile), samples);	\
	} while (0)

/* A program runs under a clock. */
static struct perf_event_attr *begin(void)
{
	perf_reset(&maker);
	wanted = NULL;
	perf_event(&maker, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, 1000);
	perf_exec(&maker, "/none/app", CODE, CODE);
	return maker.events.at;
}

static void end_round(void)
{
	perf_own_record(&maker, EV5_PERF_FINISHED_ROUND, NULL, 0);
}

static struct ev5_account account_of(u64 source)
{
	struct ev5_account sum = {};

	for (size_t id = 1; id < ev5_rows(&profile, EV5_ACCOUNTS); id++)
		if (ev5_account_at(&profile, id)->source == source)
			ev5_account_add(&sum, ev5_account_at(&profile, id));
	return sum;
}

static const char *source_name(u64 row)
{
	return ev5_text(&profile, ev5_source_at(&profile, row)->name);
}

static bool is_complete(void)
{
	return ev5_profile_fact(&profile, EV5_FACT_COMPLETE)->number;
}

static void an_exec_counts_from_its_time_even_if_a_later_round_has_it(void **state)
{
	begin();
	perf_sample(&maker, CODE + 1);
	end_round();
	maker.time = 200;
	perf_sample(&maker, CODE + 2);
	end_round();
	maker.time = 100;
	perf_exec(&maker, "/none/next", CODE, CODE);
	maker.time = 50;
	perf_sample(&maker, CODE + 3);
	assert_samples("app:app+1 app:app+3 next:next+2");
	assert_true(is_complete());
}

static void each_container_gives_the_same_samples(void **state)
{
	for (size_t how = 0; how < 6; how++) {
		begin();
		for (u64 i = 1; i <= 3; i++)
			perf_sample(&maker, CODE + i);
		if (how % 3)
			perf_compress(&maker, how % 3 == 1 ? EV5_PERF_COMPRESSED : EV5_PERF_COMPRESSED2, 13);
		if (how / 3)
			perf_pipe(&maker);
		else
			perf_file(&maker);
		assert_int_equal(load_part(maker.made.count), 0);
		assert_string_equal(told(&profile), "app:app+1 app:app+2 app:app+3");
		assert_true(is_complete());
	}
}

static void a_frequency_gives_each_sample_its_own_weight(void **state)
{
	*begin() = (struct perf_event_attr){ PERF_TYPE_HARDWARE, .sample_freq = 99, PERF_FIELDS, .freq = 1, .sample_id_all = 1 };
	perf_long_sample(&maker, CODE, 1, NULL, 0);
	perf_long_sample(&maker, CODE, 5000, NULL, 0);
	assert_int_equal(load(), 0);
	assert_string_equal(source_name(1), "total-cycles");
	assert_true(ev5_source_at(&profile, 1)->flags & EV5_SOURCE_UNEVEN);
	assert_int_equal(profile.buckets.at[0].events, 1);
	assert_int_equal(profile.buckets.at[1].events, 5000);
}

static void of_many_events_three_are_kept_and_the_wanted_is_one(void **state)
{
	begin();
	perf_event(&maker, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, 1);
	perf_event(&maker, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 10);
	perf_event(&maker, PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, 10);
	perf_event(&maker, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 10);
	for (maker.event = 2; maker.event < 5; maker.event++)
		perf_sample(&maker, CODE + maker.event);
	assert_samples("app:app+2 app:app+3");
	assert_true(has_note(&profile, "page-faults is left out with its 1 samples"));
	wanted = "page-faults";
	assert_samples("app:app+2 app:app+4");
	assert_string_equal(source_name(profile.buckets.at[1].source), "perf:page-faults");
}

static void members_of_a_group_weigh_what_they_counted(void **state)
{
	begin();
	perf_event(&maker, PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, 0);
	ev5_each(attr, &maker.events) {
		attr->sample_type |= PERF_SAMPLE_READ;
		attr->read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID;
	}
	perf_long_sample(&maker, CODE + 1, 1000, WORDS(2, 1000, PERF_FIRST_ID, 0, PERF_FIRST_ID + 1));
	perf_long_sample(&maker, CODE + 2, 1000, WORDS(2, 2100, PERF_FIRST_ID, 70, PERF_FIRST_ID + 1));
	assert_samples("app:app+1 app:app+2 app:app+2");
	assert_int_equal(profile.buckets.at[1].events, 1100);
	assert_int_equal(profile.buckets.at[2].events, 70);
	assert_int_equal(profile.buckets.at[2].source, 2);
}

static void chains_are_split_by_mode_and_marked_at_their_limit(void **state)
{
	struct perf_event_attr *attr = begin();

	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->sample_max_stack = 5;
	perf_long_sample(&maker, KERNEL, 1000, WORDS(6, KERNEL_MARK, KERNEL, KERNEL + 9, USER_MARK, CODE + 1, CODE + 2));
	perf_long_sample(&maker, CODE + 1, 1000, WORDS(6, USER_MARK, CODE + 1, CODE + 2, CODE + 3, CODE + 4, CODE + 5));
	assert_samples("app:[kernel]+ffffffff81000000<[kernel]+ffffffff81000009<app+1<app+2 app:app+1<app+2<app+3<app+4<app+5<[cut]");
}

static void a_deferred_chain_reaches_its_samples_before_and_after_it(void **state)
{
	begin()->sample_type |= PERF_SAMPLE_CALLCHAIN;
	perf_long_sample(&maker, KERNEL, 1000, WORDS(4, KERNEL_MARK, KERNEL, DEFERRED_MARK, 55));
	perf_long_sample(&maker, KERNEL + 1, 1000, WORDS(4, KERNEL_MARK, KERNEL + 1, DEFERRED_MARK, 66));
	perf_record(&maker, EV5_PERF_DEFERRED_CHAIN, PERF_RECORD_MISC_USER, NULL, WORDS(55, 2, CODE + 1, CODE + 2));
	perf_long_sample(&maker, KERNEL + 2, 1000, WORDS(4, KERNEL_MARK, KERNEL + 2, DEFERRED_MARK, 55));
	assert_samples("app:[kernel]+ffffffff81000000<app+1<app+2 app:[kernel]+ffffffff81000002<app+1<app+2 app:[kernel]+ffffffff81000001<[cut]");
}

static void a_sample_has_the_cgroup_of_its_moment(void **state)
{
	begin()->sample_type |= PERF_SAMPLE_WEIGHT | PERF_SAMPLE_CGROUP;
	perf_record(&maker, PERF_RECORD_CGROUP, 0, "/a", WORDS(5));
	perf_record(&maker, PERF_RECORD_CGROUP, 0, "/b", WORDS(6));
	perf_long_sample(&maker, CODE, 1000, WORDS(9, 5));
	perf_long_sample(&maker, CODE, 1000, WORDS(9, 6));
	assert_int_equal(load(), 0);
	assert_string_equal(ev5_text(&profile, ev5_thread_at(&profile, profile.buckets.at[0].thread)->cgroup), "/a");
	assert_string_equal(ev5_text(&profile, ev5_thread_at(&profile, profile.buckets.at[1].thread)->cgroup), "/b");
}

static void a_loss_that_is_told_twice_counts_once(void **state)
{
	struct perf_event_attr *attr = begin();

	perf_sample(&maker, CODE);
	perf_record(&maker, PERF_RECORD_LOST, 0, NULL, WORDS(PERF_FIRST_ID, 12));
	perf_record(&maker, PERF_RECORD_THROTTLE, 0, NULL, WORDS(0, PERF_FIRST_ID, 0));
	assert_int_equal(load(), 0);
	assert_int_equal(account_of(1).taken, 13);
	assert_int_equal(account_of(1).perf_throttles, 1);
	assert_true(has_note(&profile, "may be among what was lost"));
	attr->read_format = EV5_PERF_FORMAT_LOST;
	perf_record(&maker, PERF_RECORD_LOST_SAMPLES, 0, NULL, WORDS(14));
	assert_int_equal(load(), 0);
	assert_int_equal(account_of(1).lost_full, 14);
	assert_int_equal(account_of(1).kept, 1);
}

static void another_kernel_is_named_only_from_perfs_cache(void **state)
{
	char folder[] = "/tmp/ev5prof-test.XXXXXX";

	begin();
	setenv("PERF_BUILDID_DIR", mkdtemp(folder), true);
	perf_build_id(&maker, EV5_PERF_KERNEL, KERNEL_ID);
	perf_map(&maker, PERF_RECORD_MISC_KERNEL, EV5_PERF_KERNEL "_text", KERNEL, CODE, KERNEL);
	perf_record(&maker, PERF_RECORD_KSYMBOL, 0, "bpf_prog", WORDS(KERNEL + 4 * CODE, 16));
	perf_sample(&maker, KERNEL + 0x20);
	perf_sample(&maker, KERNEL + 4 * CODE);
	assert_samples("app:[kernel]+ffffffff81000020 app:bpf_prog");
	assert_true(has_note(&profile, "perf archive"));
	/* The list is from a boot in which the kernel lay elsewhere. */
	assert_int_equal(system("cd $PERF_BUILDID_DIR; mkdir -p .build-id/00/112233445566778899aabbccddeeff00112233; cd .b*/*/*;"
				"printf 'ffffffff9000%04x T %s\\n' 0 _text 16 schedule 48 other 64 _etext >kallsyms"), 0);
	assert_samples("app:schedule app:bpf_prog");
	assert_int_equal(system("rm -r $PERF_BUILDID_DIR"), 0);
}

static void a_file_is_used_only_if_it_has_the_build_id(void **state)
{
	struct ev5_binary *self = ev5_binary_open("/proc/self/exe");
	Dl_info own;
	u64 offset;

	dladdr(end_round, &own);
	offset = (uintptr_t)end_round - (uintptr_t)own.dli_fbase;
	for (int is_same = 0; is_same < 2; is_same++) {
		begin();
		perf_build_id(&maker, self->path, is_same ? self->build_id : KERNEL_ID);
		perf_map(&maker, PERF_RECORD_MISC_USER, self->path, CODE, 1 << 24, 0);
		perf_sample(&maker, CODE + offset);
		assert_samples(is_same ? "app:end_round" : ev5_words("app:exe+%llx", offset).text);
	}
	ev5_binary_close(self);
}

static void what_is_not_supported_is_refused_by_name(void **state)
{
	begin();
	perf_sample(&maker, CODE);
	memcpy(perf_file(&maker), "2ELIFREP", 8);
	assert_fails(load_part(maker.made.count), "other byte order");
	memcpy(perf_file(&maker), "PERFFILE", 8);
	assert_fails(load_part(maker.made.count), "first format");
	perf_file(&maker)->features[0] = 1 << EV5_PERF_HAS_AUXTRACE;
	assert_fails(load_part(maker.made.count), "hardware trace");
	perf_file(&maker)->features[0] = 1 << EV5_PERF_HAS_STAT;
	assert_fails(load_part(maker.made.count), "perf stat record");
	perf_file(&maker)->features[0] = 1 << EV5_PERF_DIR_FORMAT;
	assert_fails(load_part(maker.made.count), "several threads");
	perf_own_record(&maker, EV5_PERF_AUXTRACE_INFO, WORDS(1));
	perf_pipe(&maker);
	assert_fails(load_part(maker.made.count), "hardware trace");
	begin()->sample_period = 0;
	assert_fails(load(), "no event that takes samples");
}

static void input_past_the_limits_is_refused(void **state)
{
	begin();
	while (maker.events.count <= 4096)
		perf_event(&maker, PERF_TYPE_RAW, maker.events.count, 1);
	assert_fails(load(), "limit of 4096 events");
	begin();
	memset(ev5_bytes_room(&maker.data, 96 << 20), 'x', 96 << 20);
	maker.data.count += 96 << 20;
	perf_compress(&maker, EV5_PERF_COMPRESSED, 4096);
	assert_fails(load(), "expand more than 4096 times");
}

static void make_five_samples(void)
{
	begin();
	perf_feature_text(&maker, EV5_PERF_HOSTNAME, "elsewhere");
	for (u64 i = 1; i <= 5; i++)
		perf_sample(&maker, CODE + i);
}

static void a_cut_file_gives_its_whole_samples_and_says_so(void **state)
{
	const char *all = "app:app+1 app:app+2 app:app+3 app:app+4 app:app+5";
	struct ev5_perf_section data;

	make_five_samples();
	data = perf_file(&maker)->data;
	for (size_t bytes = strlen(EV5_PERF_MAGIC); bytes < maker.made.count; bytes++) {
		size_t end = data.offset + data.size, whole = 5 - ev5_min(5, (end - ev5_min(end, bytes) + 47) / 48);

		if (bytes < data.offset) {
			assert_fails(load_part(bytes), "cut or damaged in its header");
			continue;
		}
		assert_int_equal(load_part(bytes), 0);
		assert_int_equal(profile.buckets.count, whole);
		assert_memory_equal(told(&profile), all, whole * 10 - !!whole);
		assert_true(has_note(&profile, bytes < end ? "is cut near" : "has all its samples"));
	}
}

static void the_file_of_a_killed_perf_has_its_samples(void **state)
{
	struct ev5_perf_header *header;
	size_t end;

	make_five_samples();
	header = perf_file(&maker);
	end = header->data.offset + header->data.size;
	header->data.size = 0;
	assert_int_equal(load_part(end), 0);
	assert_int_equal(profile.buckets.count, 5);
	assert_true(has_note(&profile, "was killed"));
	assert_false(is_complete());
}

/* The format has no checksums, so a changed address cannot be noticed; but no sample may appear. */
static void any_damaged_byte_gives_samples_or_an_error(void **state)
{
	size_t refused = 0, noted = 0;

	make_five_samples();
	perf_file(&maker);
	for (size_t at = 0; at < maker.made.count; at++) {
		maker.made.at[at] ^= 0xff;
		if (load_part(maker.made.count)) {
			assert_non_null(strstr(ev5_error(), "/proc/self/fd"));
			refused++;
		} else {
			assert_in_range(profile.buckets.count, 0, 5);
			noted += !is_complete();
		}
		maker.made.at[at] ^= 0xff;
	}
	assert_true(refused && noted);
}

RUN_TESTS(T(an_exec_counts_from_its_time_even_if_a_later_round_has_it), T(each_container_gives_the_same_samples),
	  T(a_frequency_gives_each_sample_its_own_weight), T(of_many_events_three_are_kept_and_the_wanted_is_one),
	  T(members_of_a_group_weigh_what_they_counted), T(chains_are_split_by_mode_and_marked_at_their_limit),
	  T(a_deferred_chain_reaches_its_samples_before_and_after_it), T(a_loss_that_is_told_twice_counts_once),
	  T(another_kernel_is_named_only_from_perfs_cache), T(a_file_is_used_only_if_it_has_the_build_id),
	  T(what_is_not_supported_is_refused_by_name), T(input_past_the_limits_is_refused),
	  T(a_cut_file_gives_its_whole_samples_and_says_so), T(the_file_of_a_killed_perf_has_its_samples),
	  T(a_sample_has_the_cgroup_of_its_moment), T(any_damaged_byte_gives_samples_or_an_error))
