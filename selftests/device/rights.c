// SPDX-License-Identifier: GPL-2.0-only
/* What an unprivileged client may do. privacy.c has what it may see. */
#include "device.h"
#include "sinks.h"
#include "users.h"

#define KERNEL_TEXT	0xffffffff80000000ULL

/* All calls are made by root, so each refusal also shows that rights stay with the file. */
FIXTURE(user) {
	int root;
	int alice;
};

FIXTURE_SETUP(user)
{
	ASSERT_EQ(0, load_for_group("feed=manual"));
	self->root = open_device();
	self->alice = open_as(ALICE);
	ASSERT_GE(self->alice, 0);
}

FIXTURE_TEARDOWN(user)
{
}

static bool is_unprivileged(int fd)
{
	return module_info(fd).flags & EV5PROF_INFO_UNPRIVILEGED;
}

static void become_monitor(uid_t user)
{
	MUST(!prctl(PR_SET_KEEPCAPS, 1));
	become(user);
	keep_capabilities(1ULL << CAP_PERFMON);
}

static void become_powerless(uid_t user)
{
	become(user);
	keep_capabilities(0);
}

TEST(the_node_is_roots_alone_at_first)
{
	ASSERT_EQ(0, load(""));
	EXPECT_EQ(-EACCES, open_as(ALICE));
}

TEST_F(user, privilege_is_cap_perfmon_in_the_initial_namespace)
{
	EXPECT_FALSE(is_unprivileged(self->root));
	EXPECT_FALSE(is_unprivileged(open_after(become_monitor, ALICE)));
	EXPECT_TRUE(is_unprivileged(self->alice));
	EXPECT_TRUE(is_unprivileged(open_after(become_powerless, 0)));
	EXPECT_TRUE(is_unprivileged(open_after(become_root_of_a_namespace, ALICE)));
}

TEST_F(user, a_privileged_file_stays_so_in_a_users_hands)
{
	become(ALICE);
	EXPECT_EQ(0, TRY(self->root, SET, set, LOADS, .interval = 256));
	EXPECT_EQ(0, target_process(self->root, 1));
}

TEST_F(user, changes_nothing_that_is_shared)
{
	int fd = self->alice;

	EXPECT_EQ(EPERM, TRY(fd, SET, set, LOADS, .interval = 256));
	EXPECT_EQ(EPERM, TRY(fd, START, start, LOADS, EV5PROF_START_PERSISTENT));
	EXPECT_EQ(EPERM, TRY(fd, EMU_READ, emu_state));
	EXPECT_EQ(EPERM, TRY(fd, EMU_WRITE, emu_state, .pmctr = 1));
	EXPECT_EQ(EPERM, TRY(fd, EMU_RATE, emu_rate, EV5PROF_EV_LOADS));
	EXPECT_EQ(EPERM, feed(fd, 0, EV5PROF_EV_LOADS, 1));
	EXPECT_EQ(0, chip(self->root).pmctr);
	EXPECT_EQ(0, start_at(fd, LOADS, 256));
	EXPECT_EQ(655360, query(self->root, LOADS).stored.events);
}

TEST_F(user, ends_no_hold_but_its_own)
{
	ASSERT_EQ(0, TRY(self->root, START, start, LOADS, EV5PROF_START_PERSISTENT));
	ASSERT_EQ(0, start(self->root, EV5PROF_TIME));
	EXPECT_EQ(EPERM, stop(self->alice, LOADS));
	EXPECT_EQ(EPERM, TRY(self->alice, STOP, stop, EV5PROF_TIME, EV5PROF_STOP_FORCE));
	EXPECT_EQ(EBUSY, stop(self->alice, EV5PROF_TIME));
	EXPECT_EQ(EBUSY, start(self->alice, EV5PROF_STORE_INSTRUCTIONS));
	EXPECT_EQ(EBUSY, start_at(self->alice, EV5PROF_TIME, 50000));
	ASSERT_EQ(0, start(self->alice, LOADS));
	EXPECT_EQ(0, stop(self->alice, LOADS));
	EXPECT_TRUE(runs(self->root, LOADS) && runs(self->root, EV5PROF_TIME));

	ASSERT_EQ(0, start(open_as(BOB), EV5PROF_DCACHE_MISSES));
	EXPECT_EQ(EBUSY, start_at(self->alice, EV5PROF_DCACHE_MISSES, 256));
}

TEST_F(user, asks_for_nothing_of_the_kernel)
{
	struct ev5prof_config config = { EV5PROF_CONFIG_KERNEL_STACK | EV5PROF_CONFIG_KERNEL_VALUES |
					 EV5PROF_CONFIG_USER_FRAMES };

	EXPECT_EQ(EPERM, TRY(self->alice, CONFIGURE, config, EV5PROF_CONFIG_NO_USER));
	ASSERT_EQ(0, CALL(self->alice, CONFIGURE, &config));
	EXPECT_EQ(EV5PROF_CONFIG_NO_KERNEL | EV5PROF_CONFIG_USER_FRAMES, config.flags);
	EXPECT_EQ(EPERM, ADD_RANGE(self->alice, KERNEL_TEXT, KERNEL_TEXT + 1));
	EXPECT_EQ(EPERM, ADD_RANGE(self->alice, 0, KERNEL_TEXT + 1, .bucket_shift = 63));
	EXPECT_EQ(0, ADD_RANGE(self->root, KERNEL_TEXT, KERNEL_TEXT + 1));
}

TEST_F(user, learns_nothing_from_others_samples)
{
	struct ev5prof_query seen;

	ASSERT_EQ(0, start_at(self->root, LOADS, 256));
	ASSERT_EQ(0, start(self->alice, LOADS));
	make_samples(self->root, 1, 10);
	EXPECT_EQ(10, query(self->root, LOADS).samples);
	seen = query(self->alice, LOADS);
	EXPECT_EQ(0, seen.interrupts | seen.samples | seen.strays);
	EXPECT_EQ(0, seen.holder_pid);
	EXPECT_STREQ("", seen.holder_name);
	EXPECT_EQ(0, totals(self->alice, LOADS).taken);
	EXPECT_EQ(0, sum_counts(collect(self->alice)));

	ASSERT_EQ(0, start(open_as(BOB), EV5PROF_TIME));
	EXPECT_EQ(0, query(self->alice, EV5PROF_TIME).holder_pid);
	EXPECT_EQ(getpid(), query(open_as(BOB), EV5PROF_TIME).holder_pid);
	EXPECT_EQ(getpid(), query(self->root, EV5PROF_TIME).holder_pid);
}

static bool was_revoked(int fd)
{
	struct records records = read_records(fd, 4096);

	each_record(notice, source_record, SOURCE, records)
		if (notice->change == EV5PROF_CHANGE_REVOKED)
			return true;
	return false;
}

TEST_F(user, loses_a_counter_that_root_wants)
{
	int bob = open_as(BOB);

	ASSERT_EQ(0, start(self->alice, LOADS));
	ASSERT_EQ(0, start(bob, LOADS));
	ASSERT_EQ(0, TRY(bob, PAUSE, pause, EV5PROF_PAUSED));
	EXPECT_EQ(EV5PROF_NONE, query(self->root, EV5PROF_STORE_INSTRUCTIONS).blocker);
	EXPECT_EQ(LOADS, query(bob, EV5PROF_STORE_INSTRUCTIONS).blocker);
	EXPECT_EQ(0, start(self->root, EV5PROF_STORE_INSTRUCTIONS));
	EXPECT_FALSE(runs(self->root, LOADS));
	EXPECT_TRUE(was_revoked(self->alice));
	EXPECT_TRUE(was_revoked(bob));
}

TEST_F(user, loses_an_interval_only_if_root_insists_on_another)
{
	ASSERT_EQ(0, start_at(self->alice, LOADS, 1024));
	ASSERT_EQ(0, start_at(self->root, LOADS, 1024));
	ASSERT_EQ(0, stop(self->root, LOADS));
	EXPECT_FALSE(was_revoked(self->alice));
	EXPECT_EQ(0, TRY(self->root, START, start, LOADS,
			 EV5PROF_START_INTERVAL | EV5PROF_START_PERSISTENT, .interval = 256));
	EXPECT_EQ(256, query(self->root, LOADS).in_force.events);
	EXPECT_TRUE(was_revoked(self->alice));
}

TEST_F(user, cannot_starve_root_with_a_long_interval)
{
	ASSERT_EQ(0, start_at(self->alice, LOADS, 1ULL << 40));
	EXPECT_EQ(0, start(self->root, LOADS));
	EXPECT_EQ(655360, query(self->root, LOADS).in_force.events);
	EXPECT_TRUE(was_revoked(self->alice));
}

TEST_F(user, cannot_flood_root_with_a_short_interval)
{
	ASSERT_EQ(0, start_at(self->alice, LOADS, 655360 / 16));
	ASSERT_EQ(0, start(self->root, LOADS) ?: stop(self->root, LOADS));
	EXPECT_FALSE(was_revoked(self->alice));
	ASSERT_EQ(0, stop(self->alice, LOADS) ?: start_at(self->alice, LOADS, 655360 / 32));
	EXPECT_EQ(0, start(self->root, LOADS));
	EXPECT_EQ(655360, query(self->root, LOADS).in_force.events);
	EXPECT_TRUE(was_revoked(self->alice));
}

/* On the 21164 these two go together, and both rule out branch-mispredictions. */
static int start_calls(int fd)
{
	return TRY(fd, START, start, EV5PROF_RAW1, .event = EV5(JSR_RET));
}

static int start_pc_mispredicts(int fd)
{
	return TRY(fd, START, start, EV5PROF_RAW2, .event = EV5(PC_MISPREDICTS));
}

TEST_F(user, loses_both_counters_that_are_in_roots_way)
{
	ASSERT_EQ(0, start_calls(self->alice) ?: start_pc_mispredicts(self->alice));
	EXPECT_EQ(0, start(self->root, EV5PROF_BRANCH_MISPREDICTIONS));
	EXPECT_FALSE(runs(self->root, EV5PROF_RAW1) || runs(self->root, EV5PROF_RAW2));
}

TEST_F(user, keeps_a_counter_if_root_is_blocked_anyway)
{
	ASSERT_EQ(0, start_calls(open_device()) ?: start_pc_mispredicts(self->alice));
	EXPECT_EQ(EV5PROF_RAW1, query(self->root, EV5PROF_BRANCH_MISPREDICTIONS).blocker);
	EXPECT_EQ(EBUSY, start(self->root, EV5PROF_BRANCH_MISPREDICTIONS));
	EXPECT_FALSE(was_revoked(self->alice));
}

TEST_F(user, is_not_displaced_in_vain)
{
	int second_root = open_device();

	ASSERT_EQ(0, start(self->alice, LOADS));
	EXPECT_EQ(ERANGE, start_at(self->root, EV5PROF_STORE_INSTRUCTIONS, ~0ULL));
	ASSERT_EQ(0, start(second_root, LOADS));
	EXPECT_EQ(EBUSY, start(self->root, EV5PROF_STORE_INSTRUCTIONS));
	EXPECT_EQ(LOADS, query(self->root, EV5PROF_STORE_INSTRUCTIONS).blocker);
	EXPECT_FALSE(was_revoked(self->alice));
}

/* perf checks the calling task too, even for a counter that the kernel makes. */
TEST(a_user_can_itself_start_perfs_counters)
{
	int fd;

	ASSERT_EQ(0, load_for_group("backend=pmu"));
	become(ALICE);
	fd = open_device();
	EXPECT_EQ(EV5PROF_AVAILABLE, query(fd, EV5PROF_TIME).reason);
	ASSERT_EQ(0, start(fd, EV5PROF_TIME));
	ASSERT_EQ(0, TRY(fd, PAUSE, pause, EV5PROF_PAUSED));
	ASSERT_EQ(0, TRY(fd, PAUSE, pause, EV5PROF_SAMPLING));
	ASSERT_EQ(EV5PROF_CPU_RUNNING, account(fd, EV5PROF_TIME, 0).state);
	work_for(fd, 5);
}

TEST(only_generic_perf_events_are_open_to_a_user)
{
	static const __u32 types[] = {
		PERF_TYPE_TRACEPOINT, PERF_TYPE_RAW, PERF_TYPE_BREAKPOINT, PERF_TYPE_MAX, 8,
	};
	int fd;

	ASSERT_EQ(0, load_for_group("backend=pmu"));
	fd = open_as(ALICE);
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		EXPECT_EQ(EPERM, TRY(fd, START, start, EV5PROF_RAW1,
				     .event = { EV5PROF_EVENT_PERF, types[i], 0x11 }));
	EXPECT_EQ(0, TRY(fd, START, start, EV5PROF_RAW1,
			 .event = PERF(SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS)));
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv);
}
