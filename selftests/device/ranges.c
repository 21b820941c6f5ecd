// SPDX-License-Identifier: GPL-2.0-only
/* The range sink: which bucket gets a sample, and what is refused. */
#include "device.h"
#include "sinks.h"
#include "users.h"

FIXTURE(fed) {
	int fd;
};

FIXTURE_SETUP(fed)
{
	self->fd = load_and_open("feed=manual");
	ASSERT_EQ(0, start_at(self->fd, LOADS, 256));
}

FIXTURE_TEARDOWN(fed)
{
}

TEST_F(fed, the_start_is_inside_and_the_end_is_not)
{
	struct ev5prof_counts counts;
	volatile __u64 *counters;
	struct records records;

	ASSERT_EQ(0, ADD_RANGE(self->fd, 100, 104, 1, LOADS));
	for (int pc = 99; pc <= 104; pc++)
		make_samples(self->fd, pc, pc - 98);
	counters = map_counters(self->fd, 1);
	for (int i = 0; i < 6; i++)
		EXPECT_EQ(i >= 1 && i <= 4 ? i + 1 : 0, counters[i]);
	counts = totals(self->fd, LOADS);
	EXPECT_EQ(21, counts.kept);
	EXPECT_EQ(14, counts.in_ranges);
	EXPECT_EQ(7, counts.out_of_ranges);
	records = collect(self->fd);
	EXPECT_EQ(7, count_samples(records));
	each_sample(sample, records)
		EXPECT_TRUE(sample->pc == 99 || sample->pc == 104);
}

TEST_F(fed, buckets_are_measured_from_the_start_and_the_last_may_be_short)
{
	volatile __u64 *counters;

	ASSERT_EQ(0, ADD_RANGE(self->fd, 3, 3 + 16 + 16 + 5, 0, LOADS, 4));
	ASSERT_EQ(0, ADD_RANGE(self->fd, 1000, ~0ULL, 10, LOADS, 63));
	for (int pc = 0; pc < 50; pc++)
		make_samples(self->fd, pc, 1);
	make_samples(self->fd, 999 + (1ULL << 63), 2);
	make_samples(self->fd, ~0ULL - 1, 3);
	make_samples(self->fd, ~0ULL, 4);
	counters = map_counters(self->fd, 1);
	EXPECT_EQ(16, counters[0]);
	EXPECT_EQ(16, counters[1]);
	EXPECT_EQ(5, counters[2]);
	EXPECT_EQ(0, counters[3]);
	EXPECT_EQ(2, counters[10]);
	EXPECT_EQ(3, counters[11]);
}

TEST_F(fed, each_of_1024_unsorted_ranges_is_found)
{
	struct ev5prof_range ranges[1024];
	volatile __u64 *counters;

	for (int i = 0; i < 1024; i++) {
		__u64 place = i * 389 % 1024;

		ranges[i] = (struct ev5prof_range){ 3 * place, 3 * place + 2, place, LOADS, 1 };
	}
	ASSERT_EQ(0, change_ranges(self->fd, 0, ranges, 1000));
	ASSERT_EQ(0, change_ranges(self->fd, 0, ranges + 1000, 24));
	for (int pc = 0; pc < 3 * 1024; pc++)
		make_samples(self->fd, pc, 1);
	counters = map_counters(self->fd, 8192 / getpagesize() ?: 1);
	for (int i = 0; i < 1024; i++)
		ASSERT_EQ(2, counters[i]);
	EXPECT_EQ(1024, totals(self->fd, LOADS).out_of_ranges);
}

TEST_F(fed, a_range_counts_only_its_source_and_cpus)
{
	struct ev5prof_emu_batch batch = { 0, 5 * 256, EV5PROF_EV_LOADS, EV5PROF_MODE_USER };
	__u64 second_cpu = 2;

	if (!set_online(true))
		SKIP(return, "needs a second CPU");
	ASSERT_EQ(0, start_at(self->fd, EV5PROF_DCACHE_MISSES, 256));
	ASSERT_EQ(0, ADD_RANGE(self->fd, 0, 1, 0, LOADS, .cpus = { ADDRESS(&second_cpu), 1 }));
	ASSERT_EQ(0, ADD_RANGE(self->fd, 0, 1, 1, EV5PROF_DCACHE_MISSES));
	make_samples(self->fd, 0, 3);
	ASSERT_EQ(0, TRY(self->fd, EMU_FEED, emu_feed, 1, 0, ADDRESS(&batch), 1));
	feed(self->fd, 0, EV5PROF_EV_DCACHE_MISSES, 7 * 256);
	EXPECT_EQ(5, map_counters(self->fd, 1)[0]);
	EXPECT_EQ(7, map_counters(self->fd, 1)[1]);
	EXPECT_EQ(3, account(self->fd, LOADS, 0).counts.out_of_ranges);
}

TEST_F(fed, ranges_may_share_a_counter_and_it_has_64_bits)
{
	volatile __u64 *counters;

	ASSERT_EQ(0, ADD_RANGE(self->fd, 10, 11, 0, LOADS));
	ASSERT_EQ(0, ADD_RANGE(self->fd, 11, 12, 0, LOADS));
	counters = map_counters(self->fd, 1);
	counters[0] = (1ULL << 32) - 2;
	make_samples(self->fd, 10, 2);
	make_samples(self->fd, 11, 3);
	EXPECT_EQ((1ULL << 32) + 3, counters[0]);
}

TEST_F(fed, counters_grow_under_a_mapping_and_outlast_their_range)
{
	__u64 page = getpagesize(), far = 5 * page / 8;
	struct ev5prof_range range = { 20, 21, far, LOADS };
	struct ev5prof_ranges call = { 0, 1, ADDRESS(&range) };
	volatile __u64 *early, *late;

	ASSERT_EQ(0, ADD_RANGE(self->fd, 10, 11, 0, LOADS));
	early = map_counters(self->fd, 1);
	make_samples(self->fd, 10, 1);
	ASSERT_EQ(0, CALL(self->fd, RANGES, &call));
	EXPECT_EQ(6 * page, call.counter_bytes);
	late = map(self->fd, page, EV5PROF_COUNTERS_OFFSET + 5 * page);
	ASSERT_NE(MAP_FAILED, late);
	make_samples(self->fd, 10, 1);
	make_samples(self->fd, 20, 4);
	ASSERT_EQ(0, REMOVE_RANGE(self->fd, 20, .source = LOADS));
	make_samples(self->fd, 20, 8);
	EXPECT_EQ(2, early[0]);
	EXPECT_EQ(4, late[0]);
	EXPECT_EQ(8, count_samples(collect(self->fd)));
	EXPECT_NE(0, map_error(self->fd, 7 * page, EV5PROF_COUNTERS_OFFSET));
	EXPECT_NE(0, map_error(self->fd, page, EV5PROF_COUNTERS_OFFSET + 6 * page));
	EXPECT_NE(0, map_error(open_device(), page, EV5PROF_COUNTERS_OFFSET));
	EXPECT_EQ(MAP_FAILED, mremap((void *)late, page, 2 * page, MREMAP_MAYMOVE));
}

TEST_F(fed, with_ranges_only_the_rest_is_outside)
{
	struct ev5prof_counts counts;
	int fd = open_device();

	ASSERT_EQ(0, TRY(fd, CONFIGURE, config, EV5PROF_CONFIG_RANGES_ONLY));
	listen_to_all(fd);
	make_samples(self->fd, 1, 2);
	ASSERT_EQ(0, ADD_RANGE(fd, 1, 2, 0, LOADS));
	make_samples(self->fd, 1, 4);
	make_samples(self->fd, 2, 8);
	counts = totals(fd, LOADS);
	EXPECT_EQ(4, counts.kept);
	EXPECT_EQ(10, counts.outside);
	EXPECT_EQ(10, counts.out_of_ranges);
	EXPECT_EQ(0, count_samples(collect(fd)));
	EXPECT_EQ(0, totals(self->fd, LOADS).out_of_ranges);
}

TEST_F(fed, misshapen_ranges_are_refused)
{
	int fd = self->fd;
	__u64 none = 0;

	EXPECT_EQ(EINVAL, ADD_RANGE(fd, 5, 5));
	EXPECT_EQ(EINVAL, ADD_RANGE(fd, ~0ULL - 4, 4));
	EXPECT_EQ(EINVAL, ADD_RANGE(fd, 0, 1, .bucket_shift = 64));
	EXPECT_EQ(EINVAL, ADD_RANGE(fd, 0, 1, .source = 24));
	EXPECT_EQ(EINVAL, ADD_RANGE(fd, 0, 1, .flags = 1));
	EXPECT_EQ(EINVAL, ADD_RANGE(fd, 0, 1, .reserved = 1));
	EXPECT_EQ(EINVAL, ADD_RANGE(fd, 0, 1, .cpus = { ADDRESS(&none), 8 }));
	EXPECT_EQ(EFAULT, ADD_RANGE(fd, 0, 1, .cpus = { 8, 8 }));
	EXPECT_EQ(EFAULT, change_ranges(fd, 0, NULL, 1));
	EXPECT_EQ(ESRCH, ADD_RANGE(fd, 0, 1, .pid = 1 << 30));
	EXPECT_EQ(ENOENT, REMOVE_RANGE(fd, 0, 1));
}

TEST_F(fed, overlaps_are_refused_and_a_call_is_all_or_nothing)
{
	struct ev5prof_range pair[] = { { 50, 60, 0, LOADS }, { 59, 70, 0, LOADS } };
	int fd = self->fd;

	ASSERT_EQ(0, ADD_RANGE(fd, 10, 20));
	EXPECT_EQ(EEXIST, ADD_RANGE(fd, 19, 30));
	EXPECT_EQ(EEXIST, ADD_RANGE(fd, 0, 11));
	EXPECT_EQ(EEXIST, ADD_RANGE(fd, 0, 40));
	EXPECT_EQ(EEXIST, ADD_RANGE(fd, 12, 13, .pid = getpid()));
	EXPECT_EQ(0, ADD_RANGE(fd, 20, 40, .pid = getpid()));
	EXPECT_EQ(0, ADD_RANGE(fd, 21, 22, .pid = getppid()));
	/* Its neighbour by address is another process's, and the one before that its own. */
	EXPECT_EQ(EEXIST, ADD_RANGE(fd, 30, 31, .pid = getpid()));
	EXPECT_EQ(EEXIST, ADD_RANGE(fd, 30, 31));

	EXPECT_EQ(EEXIST, change_ranges(fd, 0, pair, 2));
	ASSERT_EQ(0, change_ranges(fd, 0, pair, 1));
	EXPECT_EQ(ENOENT, change_ranges(fd, EV5PROF_RANGES_REMOVE, pair, 2));
	make_samples(fd, 50, 1);
	make_samples(fd, 65, 2);
	EXPECT_EQ(1, totals(fd, LOADS).in_ranges);
}

FIXTURE(live) {
	int fd;
	pid_t child;
};

FIXTURE_VARIANT(live) {
	const char *parameters;
};

FIXTURE_VARIANT_ADD(live, emu) { "backend=emu" };
FIXTURE_VARIANT_ADD(live, pmu) { "backend=pmu" };

static void work_again(int signal)
{
	execl("/proc/self/exe", "ranges", "work", NULL);
}

static void work(void)
{
	for (;;)
		burn();
}

FIXTURE_SETUP(live)
{
	ASSERT_EQ(0, load(variant->parameters));
	signal(SIGUSR1, work_again);
	self->child = fork();
	if (!self->child)
		work();
	self->fd = open_device();
	ASSERT_EQ(0, TRY(self->fd, CONFIGURE, config, EV5PROF_CONFIG_NO_KERNEL));
}

FIXTURE_TEARDOWN(live)
{
	end_process(self->child);
}

TEST_F(live, a_range_counts_only_its_process)
{
	struct records records;

	ASSERT_EQ(0, count_user_time(self->fd, self->child));
	ASSERT_EQ(0, start_at(self->fd, EV5PROF_TIME, 0));
	while (totals(self->fd, EV5PROF_TIME).in_ranges < 20 ||
	       totals(self->fd, EV5PROF_TIME).out_of_ranges < 20)
		burn();
	ASSERT_EQ(0, stop(self->fd, EV5PROF_TIME));
	EXPECT_EQ(totals(self->fd, EV5PROF_TIME).in_ranges, map_counters(self->fd, 1)[0]);
	records = collect(self->fd);
	each_sample(sample, records)
		ASSERT_NE(self->child, sample->pid);
}

TEST_F(live, an_exec_ends_a_range)
{
	__u64 counted;

	ASSERT_EQ(0, target_process(self->fd, self->child));
	ASSERT_EQ(0, ADD_RANGE(self->fd, 0, 1ULL << 63, .bucket_shift = 63, .pid = self->child));
	ASSERT_EQ(0, start_at(self->fd, EV5PROF_TIME, 0));
	wait_for(self->fd, 20);
	EXPECT_EQ(0, totals(self->fd, EV5PROF_TIME).out_of_ranges);
	kill(self->child, SIGUSR1);
	while (!totals(self->fd, EV5PROF_TIME).out_of_ranges)
		wait_for(self->fd, 1);
	counted = map_counters(self->fd, 1)[0];
	EXPECT_GE(counted, 20);
	wait_for(self->fd, 20);
	EXPECT_EQ(counted, map_counters(self->fd, 1)[0]);
}

TEST_F(live, the_range_of_a_process_that_is_gone_can_be_removed)
{
	pid_t child = self->child;

	ASSERT_EQ(0, ADD_RANGE(self->fd, 0, 1, .pid = child));
	end_process(child);
	self->child = 0;
	EXPECT_EQ(0, REMOVE_RANGE(self->fd, 0, 1, .pid = child));
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "work"))
		work();
	return run_tests(argc, argv);
}
