// SPDX-License-Identifier: GPL-2.0-only
/* Query, set, start and stop: the HAL's rules, and the errno of every refusal. */
#include <limits.h>

#include "device.h"
#include "intervals.h"

#define CONTROLS	0x00000000c000ffffULL

TEST(parameters_are_checked)
{
	EXPECT_EQ(EINVAL, load("clock_mhz=0"));
	EXPECT_EQ(EINVAL, load("clock_mhz=2000001"));
	EXPECT_EQ(EINVAL, load("backend=alpha"));
	EXPECT_EQ(EINVAL, load("feed=spoon"));
	EXPECT_EQ(EINVAL, load("backend=pmu feed=manual"));
	EXPECT_EQ(0, load("clock_mhz=2000000"));
}

TEST(info_tells_the_parameters_and_limits)
{
	int fd = load_and_open("clock_mhz=266 fold=0 feed=manual");
	struct ev5prof_info info;

	ASSERT_EQ(0, CALL(fd, INFO, &info));
	EXPECT_EQ(EV5PROF_ABI_VERSION, info.abi_version);
	EXPECT_EQ(EV5PROF_BACKEND_EMU, info.backend);
	EXPECT_EQ(EV5PROF_INFO_MANUAL_FEED, info.flags);
	EXPECT_EQ(3759, info.cycle_ps);
	EXPECT_EQ(1ULL << 40, info.max_events);
	EXPECT_EQ(1, info.clients);
}

TEST(sources_begin_at_ten_slow_ticks)
{
	int fd = load_and_open("backend=emu");

	EXPECT_EQ(655360, query(fd, EV5PROF_TIME).stored.events);
	EXPECT_EQ(13107, query(fd, EV5PROF_TIME).stored.interval);
	EXPECT_EQ(655360, query(fd, EV5PROF_LOAD_INSTRUCTIONS).stored.interval);
	EXPECT_EQ(16384, query(fd, EV5PROF_DCACHE_MISSES).stored.event_count);
	EXPECT_EQ(10, query(fd, EV5PROF_DCACHE_MISSES).stored.ticks);
}

/* Every row, with the register that its start leaves. */
TEST(intervals_and_registers_match_the_table)
{
	static const unsigned int clocks[] = { 500, 3000, 300, 266, 2048 };
	unsigned int rows = 0;

	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		FILE *file = open_intervals();
		struct interval_row row;
		struct ev5prof_info info;
		char parameters[64];
		int fd;

		sprintf(parameters, "feed=manual clock_mhz=%u", clocks[i]);
		fd = load_and_open(parameters);
		ASSERT_EQ(0, CALL(fd, INFO, &info));
		while (next_interval(file, &row)) {
			struct ev5prof_set set = { row.source, .interval = row.request };

			if (row.cycle_ps != info.cycle_ps)
				continue;
			rows++;
			ASSERT_EQ(0, CALL(fd, SET, &set));
			EXPECT_EQ(row.event_count, set.granted.event_count);
			EXPECT_EQ(row.ticks, set.granted.ticks);
			EXPECT_EQ(row.granted, query(fd, row.source).stored.interval);
			ASSERT_EQ(0, start(fd, row.source));
			EXPECT_EQ(row.pmctr, chip(fd).pmctr & CONTROLS);
			EXPECT_EQ(row.ticks, chip(fd).reload[row.counter]);
			ASSERT_EQ(0, stop(fd, row.source));
			EXPECT_EQ(0, chip(fd).pmctr & CONTROLS);
		}
		close(fd);
	}
	EXPECT_EQ(INTERVAL_ROWS, rows);
}

TEST(a_32_bit_program_is_a_client_like_any_other)
{
	char path[PATH_MAX] = {};
	int status;

	ASSERT_GT(readlink("/proc/self/exe", path, sizeof(path) - sizeof("caller32")), 0);
	memcpy(strrchr(path, '/') + 1, "caller32", sizeof("caller32"));
	if (access(path, X_OK))
		SKIP(return, "is built only for x86-64");
	ASSERT_EQ(0, load("feed=manual"));
	if (!fork())
		_exit(execl(path, path, NULL));
	ASSERT_GT(wait(&status), 0);
	EXPECT_EQ(0, status);
}

FIXTURE(emu) {
	int fd;
	int other;
};

FIXTURE_SETUP(emu)
{
	self->fd = load_and_open("feed=manual");
	self->other = open_device();
	ASSERT_GE(self->other, 0);
}

FIXTURE_TEARDOWN(emu)
{
}

TEST_F(emu, numbers_that_are_no_source_are_invalid)
{
	static const __u32 numbers[] = { 24, 31, 35, 256, 1U << 31, EV5PROF_NONE };

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		EXPECT_EQ(EINVAL, TRY(self->fd, QUERY, query, .source = numbers[i]));
		EXPECT_EQ(EINVAL, TRY(self->fd, SET, set, .source = numbers[i]));
		EXPECT_EQ(EINVAL, TRY(self->fd, ACCOUNT, account, .source = numbers[i]));
		EXPECT_EQ(EINVAL, start(self->fd, numbers[i]));
		EXPECT_EQ(EINVAL, stop(self->fd, numbers[i]));
	}
}

TEST_F(emu, unsupported_sources_answer_only_queries)
{
	for (__u32 source = 0; source < EV5PROF_TABLE_SOURCES; source++) {
		bool lacking = source == 1 || source == 5 || source == 10 || source == 18;

		EXPECT_EQ(!lacking, query(self->fd, source).flags & EV5PROF_SOURCE_SUPPORTED);
		if (!lacking)
			continue;
		EXPECT_EQ(EV5PROF_NOT_ON_EV5, query(self->fd, source).reason);
		EXPECT_EQ(EOPNOTSUPP, TRY(self->fd, SET, set, source, .interval = 1000));
		EXPECT_EQ(EOPNOTSUPP, start(self->fd, source));
		EXPECT_EQ(EOPNOTSUPP, stop(self->fd, source));
	}
}

TEST_F(emu, intervals_have_64_bits_and_a_limit)
{
	EXPECT_EQ(0, TRY(self->fd, SET, set, EV5PROF_TOTAL_CYCLES, .interval = 1ULL << 40));
	EXPECT_EQ(ERANGE, TRY(self->fd, SET, set, EV5PROF_TOTAL_CYCLES, .interval = (1ULL << 40) + 1));
	EXPECT_EQ(1ULL << 40, query(self->fd, EV5PROF_TOTAL_CYCLES).stored.interval);
	EXPECT_EQ(0, TRY(self->fd, SET, set, EV5PROF_TIME, .interval = 100000000));
	EXPECT_EQ(ERANGE, TRY(self->fd, SET, set, EV5PROF_TIME, .interval = ~0ULL));
	EXPECT_EQ(ERANGE, start_at(self->fd, EV5PROF_TIME, ~0ULL / 100000 + 1));
	EXPECT_EQ(5000003584, query(self->fd, EV5PROF_TIME).stored.events);
	EXPECT_FALSE(runs(self->fd, EV5PROF_TIME));
}

TEST_F(emu, flags_and_reserved_words_must_be_zero)
{
	int fd = self->fd;

	EXPECT_EQ(EINVAL, TRY(fd, QUERY, query, .reserved[4] = 1));
	EXPECT_EQ(EINVAL, TRY(fd, SET, set, .flags = 1));
	EXPECT_EQ(EINVAL, TRY(fd, SET, set, .reserved[1] = 1));
	EXPECT_EQ(EINVAL, TRY(fd, START, start, .flags = 32));
	EXPECT_EQ(EINVAL, TRY(fd, START, start, .interval = 1));
	EXPECT_EQ(EINVAL, TRY(fd, START, start, .reserved[4] = 1));
	EXPECT_EQ(EINVAL, TRY(fd, STOP, stop, .flags = 2));
	EXPECT_EQ(EINVAL, TRY(fd, STOP, stop, .reserved[2] = 1));
	EXPECT_EQ(EINVAL, TRY(fd, CONFIGURE, config, .flags = 1U << 31));
	EXPECT_EQ(EINVAL, TRY(fd, CONFIGURE, config, .reserved[5] = 1));
	EXPECT_EQ(EINVAL, TRY(fd, TARGET, target, EV5PROF_TARGET_PROCESS, 4, 1));
	EXPECT_EQ(EINVAL, TRY(fd, ACCOUNT, account, .flags = 1));
	EXPECT_EQ(EINVAL, TRY(fd, PAUSE, pause, .reserved[2] = 1));
	EXPECT_EQ(EINVAL, TRY(fd, DRAIN, drain, .flags = 1));
	EXPECT_EQ(EINVAL, TRY(fd, DRAIN, drain, .reserved[2] = 1));
	EXPECT_EQ(EINVAL, TRY(fd, RANGES, ranges, .flags = 2));
	EXPECT_EQ(EINVAL, TRY(fd, RANGES, ranges, .reserved[2] = 1));
	EXPECT_EQ(EINVAL, TRY(fd, EMU_READ, emu_state, .pad = 1));
	EXPECT_EQ(EINVAL, TRY(fd, EMU_WRITE, emu_state, .pmctr = 1, .reserved[1] = 1));
	EXPECT_EQ(EINVAL, TRY(fd, EMU_RATE, emu_rate, EV5PROF_EV_LOADS, 2));
	EXPECT_EQ(EINVAL, TRY(fd, EMU_FEED, emu_feed, .flags = 1U << 31));
	EXPECT_FALSE(runs(fd, EV5PROF_TIME));
	EXPECT_EQ(10, query(fd, EV5PROF_TIME).stored.ticks);
	EXPECT_EQ(0, chip(fd).pmctr);
	EXPECT_EQ(0, TRY(fd, CONFIGURE, config));
}

TEST_F(emu, bad_pointers_and_numbers_change_nothing)
{
	void *read_only = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct ev5prof_set set = {};

	EXPECT_EQ(EFAULT, CALL(self->fd, INFO, NULL));
	EXPECT_EQ(EFAULT, CALL(self->fd, QUERY, (void *)-4096L));
	EXPECT_EQ(EFAULT, CALL(self->fd, STOP, NULL));
	/* Zeroes are a valid request for time, but the answer cannot be written. */
	EXPECT_EQ(EFAULT, CALL(self->fd, SET, read_only));
	EXPECT_EQ(EFAULT, CALL(self->fd, START, read_only));
	EXPECT_EQ(EFAULT, TRY(self->fd, START, start, .cpus = { 8, 8 }));
	EXPECT_EQ(EFAULT, TRY(self->fd, QUERY, query, .uncovered = { 8, 8 }));
	EXPECT_EQ(EFAULT, TRY(self->fd, EMU_FEED, emu_feed, .batches = 8, .length = 1));
	EXPECT_EQ(-1, ioctl(self->fd, _IOWR(EV5PROF_IOC_TYPE, 200, set), &set));
	EXPECT_EQ(ENOTTY, errno);
	EXPECT_EQ(-1, ioctl(self->fd, _IOWR(EV5PROF_IOC_TYPE, 2, __u64), &set));
	EXPECT_EQ(ENOTTY, errno);
	EXPECT_FALSE(runs(self->fd, EV5PROF_TIME));
	EXPECT_EQ(10, query(self->fd, EV5PROF_TIME).stored.ticks);
}

TEST_F(emu, events_and_cpus_are_checked)
{
	__u64 none = 0;

	EXPECT_EQ(EINVAL, start(self->fd, EV5PROF_RAW1));
	EXPECT_EQ(EINVAL, TRY(self->fd, START, start, EV5PROF_TIME, .event = EV5(CYCLES)));
	EXPECT_EQ(EINVAL, TRY(self->fd, START, start, EV5PROF_RAW1, .event = { 1, 0, 46 }));
	EXPECT_EQ(EINVAL, TRY(self->fd, START, start, EV5PROF_RAW1, .event = { 4 }));
	EXPECT_EQ(EOPNOTSUPP, TRY(self->fd, START, start, EV5PROF_RAW0, .event = EV5(LOADS)));
	EXPECT_EQ(EOPNOTSUPP, TRY(self->fd, START, start, EV5PROF_RAW0, .event = { 2 }));
	EXPECT_EQ(EINVAL, TRY(self->fd, START, start, .cpus = { (unsigned long)&none, 8 }));
	EXPECT_EQ(EINVAL, TRY(self->fd, START, start, .cpus = { 0, 8 }));
	EXPECT_EQ(EINVAL, TRY(self->fd, ACCOUNT, account, .cpu = 1 << 20));
	EXPECT_EQ(0, chip(self->fd).pmctr);
}

TEST_F(emu, rings_and_targets_are_checked)
{
	int fd = self->fd;

	EXPECT_EQ(ERANGE, TRY(fd, CONFIGURE, config, .ring_bytes = 512 << 20));
	EXPECT_EQ(ERANGE, TRY(fd, CONFIGURE, config, .max_depth = 1025));
	EXPECT_EQ(ERANGE, TRY(fd, CONFIGURE, config, .stack_bytes = 2 << 20));
	EXPECT_EQ(EINVAL, TRY(fd, CONFIGURE, config, .ring_bytes = 3 << 12));
	EXPECT_EQ(EINVAL, TRY(fd, CONFIGURE, config, .watermark = ~0ULL));
	EXPECT_EQ(EINVAL, TRY(fd, CONFIGURE, config, EV5PROF_CONFIG_USER_STACK, .ring_bytes = 65536));
	EXPECT_EQ(EINVAL, TRY(fd, CONFIGURE, config, EV5PROF_CONFIG_NO_USER | EV5PROF_CONFIG_NO_KERNEL));
	EXPECT_EQ(0, TRY(fd, CONFIGURE, config));
	EXPECT_EQ(EBUSY, TRY(fd, CONFIGURE, config));

	EXPECT_EQ(EINVAL, TRY(fd, TARGET, target, 4, 0, 1));
	EXPECT_EQ(ESRCH, TRY(fd, TARGET, target, EV5PROF_TARGET_PROCESS, 0, 1 << 30));
	EXPECT_EQ(EBADF, TRY(fd, TARGET, target, EV5PROF_TARGET_CGROUP, 0, fd));
	EXPECT_EQ(0, TRY(fd, TARGET, target, EV5PROF_TARGET_THREAD, 0, getpid()));
	EXPECT_EQ(EBUSY, TRY(fd, TARGET, target, EV5PROF_TARGET_PROCESS, 0, getpid()));
}

TEST_F(emu, a_busy_counter_stays_with_its_owner)
{
	ASSERT_EQ(0, start(self->fd, EV5PROF_LOAD_INSTRUCTIONS));
	EXPECT_EQ(EBUSY, start(self->other, EV5PROF_STORE_INSTRUCTIONS));
	EXPECT_EQ(EV5PROF_LOAD_INSTRUCTIONS, query(self->other, EV5PROF_STORE_INSTRUCTIONS).blocker);
	EXPECT_EQ(getpid(), query(self->other, EV5PROF_LOAD_INSTRUCTIONS).holder_pid);
	EXPECT_EQ(ESRCH, stop(self->fd, EV5PROF_STORE_INSTRUCTIONS));
	EXPECT_EQ(EBUSY, stop(self->other, EV5PROF_LOAD_INSTRUCTIONS));
	EXPECT_EQ(0x20b0, chip(self->fd).pmctr);
}

TEST_F(emu, a_start_joins_unless_it_insists)
{
	struct ev5prof_start join = { .flags = EV5PROF_START_JITTER };

	ASSERT_EQ(0, start_at(self->fd, EV5PROF_TIME, 10000));
	EXPECT_EQ(10, query(self->fd, EV5PROF_TIME).stored.ticks);
	EXPECT_EQ(EBUSY, start_at(self->other, EV5PROF_TIME, 20000));
	ASSERT_EQ(0, CALL(self->other, START, &join));
	EXPECT_EQ(8, join.granted.ticks);
	EXPECT_TRUE(join.source_flags & EV5PROF_SOURCE_JITTER);
	EXPECT_EQ(EBUSY, TRY(self->other, START, start, .flags = EV5PROF_START_INSIST_JITTER));
	EXPECT_EQ(0, start_at(self->other, EV5PROF_TIME, 10000));
	EXPECT_EQ(2, query(self->fd, EV5PROF_TIME).holds);
	EXPECT_EQ(0, stop(self->fd, EV5PROF_TIME));
	EXPECT_TRUE(runs(self->fd, EV5PROF_TIME));
}

TEST_F(emu, a_start_that_asks_for_jitter_never_goes_without)
{
	ASSERT_EQ(0, TRY(self->fd, START, start, .flags = EV5PROF_START_INSIST_JITTER));
	EXPECT_EQ(EBUSY, TRY(self->other, START, start, .flags = EV5PROF_START_JITTER));
	EXPECT_FALSE(query(self->fd, EV5PROF_TIME).flags & EV5PROF_SOURCE_JITTER);
	EXPECT_EQ(0, start(self->other, EV5PROF_TIME));
}

TEST_F(emu, only_a_persistent_hold_outlasts_its_file)
{
	ASSERT_EQ(0, start(self->other, EV5PROF_TIME));
	ASSERT_EQ(0, TRY(self->other, START, start, EV5PROF_DCACHE_MISSES, EV5PROF_START_PERSISTENT));
	close(self->other);
	EXPECT_FALSE(runs(self->fd, EV5PROF_TIME));
	EXPECT_TRUE(query(self->fd, EV5PROF_DCACHE_MISSES).flags & EV5PROF_SOURCE_PERSISTENT);
	EXPECT_EQ(0, stop(self->fd, EV5PROF_DCACHE_MISSES));
	EXPECT_EQ(0, chip(self->fd).pmctr);
}

TEST_F(emu, a_forced_stop_is_told_in_band)
{
	__u32 last = 0;
	struct records records;

	ASSERT_EQ(0, start(self->fd, EV5PROF_TIME));
	ASSERT_EQ(0, TRY(self->other, STOP, stop, .flags = EV5PROF_STOP_FORCE));
	EXPECT_FALSE(runs(self->fd, EV5PROF_TIME));
	records = read_records(self->fd, 4096);
	each_record(notice, source_record, SOURCE, records)
		last = notice->change;
	EXPECT_EQ(EV5PROF_CHANGE_REVOKED, last);
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv);
}
