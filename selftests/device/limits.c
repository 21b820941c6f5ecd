// SPDX-License-Identifier: GPL-2.0-only
/* Each limit is told, allowed up to its edge where that is cheap, and refused past it. */
#include "device.h"
#include "sinks.h"
#include "users.h"

#define TABLE	EV5PROF_CONFIG_TABLE

FIXTURE(limits) {
	int fd;
};

FIXTURE_SETUP(limits)
{
	ASSERT_EQ(0, load_for_group("feed=manual"));
	self->fd = open_device();
}

FIXTURE_TEARDOWN(limits)
{
}

TEST_F(limits, are_told)
{
	struct ev5prof_info info = module_info(self->fd);

	EXPECT_EQ(1ULL << 40, info.max_events);
	EXPECT_EQ(25, info.max_cpu_percent);
	EXPECT_EQ(64, info.max_clients);
	EXPECT_EQ(16, info.max_user_clients);
	EXPECT_EQ(256 * MIB, info.max_ring_bytes);
	EXPECT_EQ(1024 * MIB, info.max_counter_bytes);
	EXPECT_EQ(256 * MIB, info.max_user_bytes);
	EXPECT_EQ(1024, info.max_depth);
	EXPECT_EQ(MIB, info.max_stack_bytes);
	EXPECT_EQ(1024, info.max_ranges);
}

TEST_F(limits, of_intervals_depths_rings_and_tables)
{
	struct ev5prof_config usual = {};
	int fd = self->fd;

	EXPECT_EQ(ERANGE, start_at(fd, LOADS, (1ULL << 40) + 1));
	EXPECT_EQ(ERANGE, TRY(fd, CONFIGURE, config, .max_depth = 1025));
	EXPECT_EQ(ERANGE, TRY(fd, CONFIGURE, config, .stack_bytes = MIB + 8));
	for (int shift = 29; shift < 64; shift++) {
		EXPECT_EQ(ERANGE, TRY(fd, CONFIGURE, config, .ring_bytes = 1ULL << shift));
		EXPECT_EQ(ERANGE, TRY(fd, CONFIGURE, config, TABLE, .table_bytes = 1ULL << shift));
	}
	EXPECT_EQ(0, TRY(fd, CONFIGURE, config, .max_depth = 1024, .stack_bytes = MIB));
	EXPECT_EQ(0, start_at(fd, LOADS, 1ULL << 40));
	ASSERT_EQ(0, CALL(open_device(), CONFIGURE, &usual));
	EXPECT_EQ(127, usual.max_depth);
}

TEST_F(limits, of_ranges)
{
	struct ev5prof_range ranges[1025];

	for (int i = 0; i < 1025; i++)
		ranges[i] = (struct ev5prof_range){ i, i + 1 };
	EXPECT_EQ(ERANGE, change_ranges(self->fd, 0, ranges, 1025));
	EXPECT_EQ(ERANGE, change_ranges(self->fd, 0, ranges, ~0U));
	ASSERT_EQ(0, change_ranges(self->fd, 0, ranges, 1024));
	EXPECT_EQ(ERANGE, change_ranges(self->fd, 0, &ranges[1024], 1));
	ASSERT_EQ(0, change_ranges(self->fd, EV5PROF_RANGES_REMOVE, ranges, 1));
	EXPECT_EQ(0, change_ranges(self->fd, 0, &ranges[1024], 1));
}

TEST_F(limits, of_counters_also_where_a_sum_would_wrap)
{
	const __u64 most = 1024 * MIB / sizeof(__u64);

	EXPECT_EQ(ERANGE, ADD_RANGE(self->fd, 0, most + 1));
	EXPECT_EQ(ERANGE, ADD_RANGE(self->fd, 0, 2 * most + 1, .bucket_shift = 1));
	EXPECT_EQ(ERANGE, ADD_RANGE(self->fd, 0, 1, most));
	EXPECT_EQ(ERANGE, ADD_RANGE(self->fd, 0, ~0ULL));
	EXPECT_EQ(ERANGE, ADD_RANGE(self->fd, 0, ~0ULL, 2));
	EXPECT_EQ(ERANGE, ADD_RANGE(self->fd, 0, ~0ULL, .bucket_shift = 3));
	EXPECT_EQ(ERANGE, ADD_RANGE(self->fd, 0, 2, ~0ULL));
	EXPECT_EQ(ERANGE, ADD_RANGE(self->fd, 0, 1, 1ULL << 61));
	/* At the edge, only the user's own limit is in the way. */
	EXPECT_EQ(EDQUOT, ADD_RANGE(open_as(ALICE), 0, most));
}

TEST_F(limits, of_clients)
{
	for (int clients = 1; clients < 64; clients++)
		ASSERT_GE(open_device(), 0);
	EXPECT_EQ(EUSERS, open_device() < 0 ? errno : 0);
	EXPECT_EQ(-EUSERS, open_as(ALICE));
	close(self->fd);
	EXPECT_GE(open_device(), 0);
}

TEST_F(limits, of_unprivileged_clients_leave_root_16)
{
	int last = -1;

	for (uid_t user = ALICE; user < ALICE + 3; user++) {
		for (int i = 0; i < 16; i++) {
			last = open_as(user);
			ASSERT_GE(last, 0);
		}
		EXPECT_EQ(-EUSERS, open_as(user));
		EXPECT_EQ(-EUSERS, open_after(become_root_of_a_namespace, user));
	}
	EXPECT_EQ(-EUSERS, open_as(ALICE + 3));
	for (int clients = 1; clients < 16; clients++)
		ASSERT_GE(open_device(), 0);
	close(last);
	EXPECT_GE(open_as(ALICE + 3), 0);
}

TEST_F(limits, of_a_users_stack_copies)
{
	struct ev5prof_config config = { EV5PROF_CONFIG_USER_STACK, .stack_bytes = MIB };

	ASSERT_EQ(0, CALL(open_as(ALICE), CONFIGURE, &config));
	EXPECT_EQ(65536, config.stack_bytes);
}

TEST_F(limits, of_a_users_buffers_hold_for_each_kind)
{
	int fd = open_as(ALICE);

	EXPECT_EQ(EDQUOT, TRY(fd, CONFIGURE, config, .ring_bytes = 256 * MIB));
	EXPECT_EQ(EDQUOT, TRY(fd, CONFIGURE, config, TABLE, .table_bytes = 256 * MIB));
	EXPECT_EQ(EDQUOT, ADD_RANGE(fd, 0, 256 * MIB / sizeof(__u64) + 1));
	EXPECT_EQ(0, TRY(fd, CONFIGURE, config, TABLE));
}

TEST_F(limits, of_a_users_buffers_span_its_files_until_they_are_unmapped)
{
	const __u64 most = 250 * MIB / sizeof(__u64), rest = 8 * MIB / sizeof(__u64);
	int first = open_as(ALICE), second = open_as(ALICE);
	volatile __u64 *counters;

	ASSERT_EQ(0, ADD_RANGE(open_as(BOB), 0, rest));
	ASSERT_EQ(0, ADD_RANGE(first, 0, rest));
	counters = map_counters(first, 1);
	close(first);
	EXPECT_EQ(EDQUOT, ADD_RANGE(second, 0, most));
	munmap((void *)counters, getpagesize());
	EXPECT_EQ(0, ADD_RANGE(second, 0, most));
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv);
}
