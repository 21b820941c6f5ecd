// SPDX-License-Identifier: GPL-2.0-only
/* Pausing and muting a client. */
#include "device.h"
#include "sinks.h"

/* Returns the state until now. */
static __u32 enter(int fd, __u32 state)
{
	struct ev5prof_pause call = { state };

	if (CALL(fd, PAUSE, &call))
		abort();
	return call.previous;
}

FIXTURE(fed) {
	int fd;
	int other;
};

FIXTURE_SETUP(fed)
{
	self->fd = load_and_open("feed=manual");
	self->other = open_device();
	ASSERT_EQ(0, start_at(self->fd, LOADS, 256));
}

FIXTURE_TEARDOWN(fed)
{
}

TEST_F(fed, each_change_tells_the_state_before)
{
	EXPECT_EQ(EV5PROF_SAMPLING, enter(self->fd, EV5PROF_PAUSED));
	EXPECT_EQ(EV5PROF_PAUSED, enter(self->fd, EV5PROF_PAUSED));
	EXPECT_EQ(EINVAL, TRY(self->fd, PAUSE, pause, 3));
	EXPECT_EQ(EV5PROF_PAUSED, enter(self->fd, EV5PROF_MUTED));
	EXPECT_EQ(EV5PROF_MUTED, enter(self->fd, EV5PROF_SAMPLING));
}

TEST_F(fed, a_muted_client_keeps_its_phase_and_counts_its_samples_as_outside)
{
	struct ev5prof_counts counts;

	ASSERT_EQ(0, ADD_RANGE(self->fd, 1, 2, 0, LOADS));
	enter(self->fd, EV5PROF_MUTED);
	make_samples(self->fd, 2, 2);
	feed(self->fd, 1, EV5PROF_EV_LOADS, 3 * 256 + 255);
	enter(self->fd, EV5PROF_SAMPLING);
	feed(self->fd, 1, EV5PROF_EV_LOADS, 1);
	counts = totals(self->fd, LOADS);
	EXPECT_EQ(5, counts.outside);
	EXPECT_EQ(1, counts.kept);
	EXPECT_EQ(1, map_counters(self->fd, 1)[0]);
	EXPECT_EQ(0, count_samples(collect(self->fd)));
}

TEST_F(fed, a_paused_client_keeps_its_counter_its_interval_and_its_samples)
{
	make_samples(self->fd, 1, 3);
	enter(self->fd, EV5PROF_PAUSED);
	make_samples(self->fd, 1, 50);
	EXPECT_EQ(3, query(self->fd, LOADS).interrupts);
	EXPECT_EQ(EBUSY, start(self->other, EV5PROF_STORE_INSTRUCTIONS));
	enter(self->fd, EV5PROF_SAMPLING);
	make_samples(self->fd, 1, 4);
	EXPECT_EQ(7, totals(self->fd, LOADS).taken);
	EXPECT_EQ(7, count_samples(collect(self->fd)));
}

TEST_F(fed, a_pause_leaves_other_clients_alone)
{
	int passive = open_device();

	listen_to_all(passive);
	ASSERT_EQ(0, start(self->other, LOADS));
	enter(self->fd, EV5PROF_PAUSED);
	enter(passive, EV5PROF_PAUSED);
	make_samples(self->fd, 1, 5);
	EXPECT_EQ(5, totals(self->other, LOADS).kept);
	EXPECT_EQ(0, totals(self->fd, LOADS).taken);
	EXPECT_EQ(0, totals(passive, LOADS).taken);
}

TEST_F(fed, a_start_while_paused_waits_for_the_resumption)
{
	enter(self->other, EV5PROF_PAUSED);
	ASSERT_EQ(0, start_at(self->other, EV5PROF_DCACHE_MISSES, 256));
	feed(self->fd, 1, EV5PROF_EV_DCACHE_MISSES, 9 * 256);
	EXPECT_EQ(0, query(self->fd, EV5PROF_DCACHE_MISSES).interrupts);
	enter(self->other, EV5PROF_SAMPLING);
	feed(self->fd, 1, EV5PROF_EV_DCACHE_MISSES, 2 * 256);
	EXPECT_EQ(2, totals(self->other, EV5PROF_DCACHE_MISSES).kept);
}

TEST_F(fed, the_next_client_in_a_slot_does_not_inherit_a_pause)
{
	enter(self->fd, EV5PROF_PAUSED);
	close(self->fd);
	EXPECT_FALSE(runs(self->other, LOADS));
	self->fd = open_device();
	ASSERT_EQ(0, start_at(self->fd, LOADS, 256));
	make_samples(self->fd, 1, 2);
	EXPECT_EQ(2, totals(self->fd, LOADS).kept);
}

FIXTURE(live) {
	int fd;
};

FIXTURE_VARIANT(live) {
	const char *parameters;
};

FIXTURE_VARIANT_ADD(live, emu) { "backend=emu" };
FIXTURE_VARIANT_ADD(live, pmu) { "backend=pmu" };

FIXTURE_SETUP(live)
{
	self->fd = load_and_open(variant->parameters);
	ASSERT_EQ(0, start_at(self->fd, EV5PROF_TIME, 20000));
}

FIXTURE_TEARDOWN(live)
{
}

TEST_F(live, a_pause_has_no_interrupts)
{
	__u64 interrupts, taken, until;

	work_for(self->fd, 10);
	enter(self->fd, EV5PROF_PAUSED);
	interrupts = query(self->fd, EV5PROF_TIME).interrupts;
	taken = totals(self->fd, EV5PROF_TIME).taken;
	for (until = now() + 100 * MS; now() < until;)
		burn();
	EXPECT_EQ(interrupts, query(self->fd, EV5PROF_TIME).interrupts);
	EXPECT_EQ(taken, totals(self->fd, EV5PROF_TIME).taken);
	enter(self->fd, EV5PROF_SAMPLING);
	work_for(self->fd, 10);
}

TEST_F(live, a_pause_is_not_booked_as_missed_time)
{
	__u64 before, resumed, after, interval = query(self->fd, EV5PROF_TIME).in_force.interval;

	pin(0);
	enter(self->fd, EV5PROF_PAUSED);
	before = intervals_in(account(self->fd, EV5PROF_TIME, 0).counts);
	usleep(200000);
	resumed = now();
	enter(self->fd, EV5PROF_SAMPLING);
	work_for(self->fd, 10);
	after = intervals_in(account(self->fd, EV5PROF_TIME, 0).counts);
	EXPECT_LE(after - before, (now() - resumed) / (100 * interval) + 10);
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv);
}
