// SPDX-License-Identifier: GPL-2.0-only
/*
 * Both back ends in real time on two CPUs. A busy host can make an interrupt late,
 * so these check the sum of taken, missed and throttled intervals, which it cannot move.
 */
#include <poll.h>

#include "device.h"

#define TIME_2MS	20000

FIXTURE(live) {
	int fd;
};

FIXTURE_VARIANT(live) {
	const char *parameters;
	/* What counters 1 and 2 count: each is the clock, at that many ns per event. */
	struct ev5prof_event events[2];
	double ns_per_event[2];
};

FIXTURE_VARIANT_ADD(live, emu) { "backend=emu", { EV5(LOADS), EV5(DCACHE_MISSES) }, { 10, 100 } };
FIXTURE_VARIANT_ADD(live, pmu) {
	"backend=pmu",
	{ PERF(SOFTWARE, PERF_COUNT_SW_CPU_CLOCK), { EV5PROF_EVENT_SOURCE, 0, EV5PROF_TIME } },
	{ 1, 100 },
};

FIXTURE_SETUP(live)
{
	if (!set_online(true))
		SKIP(return, "needs a second CPU that can be unplugged");
	self->fd = load_and_open(variant->parameters);
	ASSERT_GE(self->fd, 0);
	ASSERT_EQ(0, TRY(self->fd, CONFIGURE, config, .ring_bytes = 4 << 20));
}

FIXTURE_TEARDOWN(live)
{
	set_online(true);
}

static void await_state(int fd, __u32 cpu, __u32 state)
{
	while (account(fd, EV5PROF_TIME, cpu).state != state)
		usleep(1000);
}

/* Busy, since reference cycles stop in idle. Returns at a fresh sample, and its time. */
static __u64 await_sample(int fd, __u32 source, __u32 cpu, __u64 *intervals)
{
	pin(cpu);
	for (;;) {
		__u64 time = now();
		__u64 before = account(fd, source, cpu).counts.taken;
		struct ev5prof_counts counts = account(fd, source, cpu).counts;

		*intervals = intervals_in(counts);
		/* If the look itself was held up, its time says little. */
		if (counts.taken != before && now() - time < 5 * MS)
			return time;
	}
}

/* How many intervals passed on a CPU, over how many the clock says should have. */
static double pace(int fd, __u32 source, __u32 cpu, double interval_ns)
{
	__u64 first, last, from = await_sample(fd, source, cpu, &first);

	while (now() < from + 500 * MS)
		;
	return interval_ns / (await_sample(fd, source, cpu, &last) - from) * (last - first);
}

TEST_F(live, three_sources_keep_their_own_intervals_on_two_cpus)
{
	struct ev5prof_start starts[] = {
		{ EV5PROF_TIME, EV5PROF_START_INTERVAL, .interval = TIME_2MS },
		{ EV5PROF_RAW1, EV5PROF_START_INTERVAL, variant->events[0],
		  3 * MS / variant->ns_per_event[0] },
		{ EV5PROF_RAW2, EV5PROF_START_INTERVAL, variant->events[1],
		  5 * MS / variant->ns_per_event[1] },
	};
	const double units[] = { 100, variant->ns_per_event[0], variant->ns_per_event[1] };
	__u64 seen[3][2] = {};
	struct records records;

	for (int i = 0; i < 3; i++)
		ASSERT_EQ(0, CALL(self->fd, START, &starts[i]));
	for (int i = 0; i < 6; i++) {
		double ratio = pace(self->fd, starts[i / 2].source, i % 2,
				    starts[i / 2].granted.interval * units[i / 2]);

		TH_LOG("counter %d on CPU %d: %.3f of its pace", i / 2, i % 2, ratio);
		EXPECT_TRUE(ratio > 0.95 && ratio < 1.05);
	}
	for (int i = 0; i < 3; i++)
		ASSERT_EQ(0, stop(self->fd, starts[i].source));
	records = read_records(self->fd, 65536);
	each_sample(sample, records) {
		int counter = sample->source ? sample->source - EV5PROF_RAW0 : 0;

		ASSERT_EQ(starts[counter].granted.events, sample->events);
		if (sample->header.cpu < 2)
			seen[counter][sample->header.cpu]++;
	}
	for (int i = 0; i < 6; i++)
		EXPECT_EQ(account(self->fd, starts[i / 2].source, i % 2).counts.kept,
			  seen[i / 2][i % 2]);
}

TEST_F(live, a_counter_runs_only_where_a_hold_wants_it)
{
	__u64 second_cpu = 2, intervals;

	ASSERT_EQ(0, TRY(self->fd, START, start, .cpus = { (unsigned long)&second_cpu, 8 }));
	await_sample(self->fd, EV5PROF_TIME, 1, &intervals);
	EXPECT_EQ(EV5PROF_CPU_UNUSED, account(self->fd, EV5PROF_TIME, 0).state);
	ASSERT_EQ(0, stop(self->fd, EV5PROF_TIME));
	EXPECT_EQ(account(self->fd, EV5PROF_TIME, 1).counts.taken,
		  query(self->fd, EV5PROF_TIME).interrupts - query(self->fd, EV5PROF_TIME).strays);
}

TEST_F(live, sampling_goes_on_through_20_replugs)
{
	int offline = 0, back = 0;
	struct records records;
	__u64 intervals;

	ASSERT_TRUE(set_online(false));
	ASSERT_EQ(0, start_at(self->fd, EV5PROF_TIME, TIME_2MS));
	for (int round = 0; round < 20; round++) {
		await_state(self->fd, 1, EV5PROF_CPU_OFFLINE);
		intervals = account(self->fd, EV5PROF_TIME, 1).counts.taken;
		usleep(10000);
		ASSERT_EQ(intervals, account(self->fd, EV5PROF_TIME, 1).counts.taken);
		ASSERT_TRUE(set_online(true));
		await_state(self->fd, 1, EV5PROF_CPU_RUNNING);
		await_sample(self->fd, EV5PROF_TIME, 1, &intervals);
		ASSERT_EQ(0, pin(0));
		ASSERT_TRUE(round == 19 || set_online(false));
	}
	for (int cpu = 0; cpu < 2; cpu++) {
		double ratio = pace(self->fd, EV5PROF_TIME, cpu, 2097152);

		EXPECT_TRUE(ratio > 0.95 && ratio < 1.05) TH_LOG("CPU %d: %.3f", cpu, ratio);
		EXPECT_TRUE(balances(account(self->fd, EV5PROF_TIME, cpu).counts));
	}
	records = read_records(self->fd, 65536);
	each_record(notice, cpu_record, CPU, records)
		++*(notice->state == EV5PROF_CPU_OFFLINE ? &offline : &back);
	EXPECT_EQ(20, offline);
	EXPECT_EQ(20, back);
}

TEST_F(live, a_cpu_that_was_offline_at_the_load_is_followed)
{
	struct ev5prof_emu_rate rate = { EV5PROF_EV_LOADS, EV5PROF_RATE_SET, 1000 };
	__u64 intervals;

	close(self->fd);
	ASSERT_TRUE(set_online(false));
	self->fd = load_and_open(variant->parameters);
	/* This reaches every chip, also one that has never run. */
	EXPECT_EQ(variant->events[0].kind == EV5PROF_EVENT_EV5 ? 0 : EOPNOTSUPP,
		  CALL(self->fd, EMU_RATE, &rate));
	ASSERT_EQ(0, start(self->fd, EV5PROF_TIME));
	EXPECT_EQ(EV5PROF_CPU_OFFLINE, account(self->fd, EV5PROF_TIME, 1).state);
	ASSERT_TRUE(set_online(true));
	await_state(self->fd, 1, EV5PROF_CPU_RUNNING);
	await_sample(self->fd, EV5PROF_TIME, 1, &intervals);
	EXPECT_GT(account(self->fd, EV5PROF_TIME, 1).counts.kept, 0);
}

TEST_F(live, the_shortest_intervals_are_throttled_and_the_machine_goes_on)
{
	for (int i = 0; i < 2; i++)
		ASSERT_EQ(0, TRY(self->fd, START, start, EV5PROF_RAW1 + i, EV5PROF_START_INTERVAL,
				 variant->events[i]));
	ASSERT_EQ(0, start_at(self->fd, EV5PROF_TIME, 0));
	pin(0);
	while (account(self->fd, EV5PROF_RAW1, 0).counts.throttled < 100000)
		ASSERT_TRUE(balances(account(self->fd, EV5PROF_RAW1, 0).counts));
	EXPECT_EQ(0, stop(self->fd, EV5PROF_RAW1));
}

TEST_F(live, unloading_with_persistent_holds_is_clean)
{
	__u64 intervals;

	ASSERT_EQ(0, TRY(self->fd, START, start, EV5PROF_TIME, EV5PROF_START_PERSISTENT));
	ASSERT_EQ(0, TRY(self->fd, START, start, EV5PROF_RAW1, EV5PROF_START_PERSISTENT,
			 variant->events[0]));
	poll(&(struct pollfd){ self->fd, POLLIN }, 1, 0);
	await_sample(self->fd, EV5PROF_TIME, 1, &intervals);
	EXPECT_EQ(EWOULDBLOCK, unload());
	close(self->fd);
	EXPECT_EQ(0, unload());
	/* A timer that was left behind would fire into the freed module by now. */
	usleep(200000);
	EXPECT_EQ(-1, open_device());
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv);
}
