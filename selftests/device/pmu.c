// SPDX-License-Identifier: GPL-2.0-only
/* What only the PMU back end does: finding events, and sharing the hardware with perf. */
#include "device.h"
#include "sinks.h"
#include "users.h"

static int open_pinned(__u64 config, int cpu)
{
	struct perf_event_attr attr = {
		PERF_TYPE_HARDWARE, sizeof(attr), config, .sample_period = 1ULL << 30, .pinned = 1,
	};

	return syscall(SYS_perf_event_open, &attr, -1, cpu, -1, 0);
}

static bool has_cycles(void)
{
	int fd = open_pinned(PERF_COUNT_HW_CPU_CYCLES, 0);

	close(fd);
	return fd >= 0;
}

/* Returns the last one. A pinned event that got no counter reads as the end of a file. */
static int take_all_counters(int cpu)
{
	__u64 count;

	for (int last = -1, fd;; last = fd) {
		fd = open_pinned(PERF_COUNT_HW_CPU_CYCLES, cpu);
		if (read(fd, &count, sizeof(count)) <= 0)
			return last;
	}
}

TEST(auto_takes_the_pmu_where_cycles_can_be_sampled)
{
	struct ev5prof_info info;

	ASSERT_EQ(0, CALL(load_and_open(""), INFO, &info));
	EXPECT_EQ(has_cycles() ? EV5PROF_BACKEND_PMU : EV5PROF_BACKEND_EMU, info.backend);
}

TEST(every_source_is_available_or_says_why_not)
{
	int fd = load_and_open("backend=pmu");
	__u64 uncovered = 0;
	struct ev5prof_query cycles = {
		EV5PROF_TOTAL_CYCLES, .uncovered = { (unsigned long)&uncovered, sizeof(uncovered) },
	};

	for (__u32 source = 0; source < EV5PROF_TABLE_SOURCES; source++) {
		struct ev5prof_query state = query(fd, source);

		EXPECT_EQ(state.reason ? EOPNOTSUPP : 0, start(fd, source));
		EXPECT_EQ(state.reason ? EOPNOTSUPP : 0, stop(fd, source));
		EXPECT_FALSE(state.flags & EV5PROF_SOURCE_SYNTHETIC);
	}
	EXPECT_EQ(EV5PROF_AVAILABLE, query(fd, EV5PROF_TIME).reason);
	EXPECT_EQ(EV5PROF_NO_EQUIVALENT, query(fd, EV5PROF_4ISSUE).reason);
	ASSERT_EQ(0, CALL(fd, QUERY, &cycles));
	EXPECT_EQ(has_cycles() ? EV5PROF_AVAILABLE : EV5PROF_PMU_REFUSES, cycles.reason);
	EXPECT_EQ(!has_cycles(), uncovered & 1);
	EXPECT_EQ(EOPNOTSUPP, TRY(fd, START, start, EV5PROF_RAW1, .event = PERF(TRACEPOINT, 1)));
	EXPECT_EQ(EOPNOTSUPP, TRY(fd, START, start, EV5PROF_RAW1, .event = PERF(SOFTWARE, 999)));
	EXPECT_EQ(EOPNOTSUPP, TRY(fd, EMU_READ, emu_state));
}

TEST(a_counter_without_hardware_is_reported_as_that)
{
	int fd = load_and_open("backend=pmu"), cpus = sysconf(_SC_NPROCESSORS_ONLN);

	if (!has_cycles() || cpus < 2)
		SKIP(return, "needs hardware counters and two CPUs");
	take_all_counters(0);
	ASSERT_EQ(0, start(fd, EV5PROF_TOTAL_CYCLES));
	EXPECT_EQ(EV5PROF_CPU_STARVED, account(fd, EV5PROF_TOTAL_CYCLES, 0).state);
	EXPECT_EQ(EV5PROF_CPU_RUNNING, account(fd, EV5PROF_TOTAL_CYCLES, 1).state);
	EXPECT_NE(NULL, next_record(read_records(fd, 4096), NULL, EV5PROF_RECORD_CPU));
	ASSERT_EQ(0, stop(fd, EV5PROF_TOTAL_CYCLES));
	for (int cpu = 1; cpu < cpus; cpu++)
		take_all_counters(cpu);
	EXPECT_EQ(ENOSPC, start(fd, EV5PROF_TOTAL_CYCLES));
	EXPECT_FALSE(runs(fd, EV5PROF_TOTAL_CYCLES));
}

TEST(a_user_cannot_keep_the_last_hardware_counter)
{
	if (!has_cycles())
		SKIP(return, "needs hardware counters");
	ASSERT_EQ(0, load_for_group("backend=pmu"));
	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++)
		close(take_all_counters(cpu));
	ASSERT_EQ(0, TRY(open_as(ALICE), START, start, EV5PROF_RAW1,
			 .event = PERF(HARDWARE, PERF_COUNT_HW_CPU_CYCLES)));
	EXPECT_EQ(ENOSPC, start(open_as(BOB), EV5PROF_TOTAL_CYCLES));
	EXPECT_EQ(0, start(open_device(), EV5PROF_TOTAL_CYCLES));
}

TEST(throttling_by_perf_is_counted_with_what_it_swallows)
{
	int fd = load_and_open("backend=pmu"), before = swap_sample_rate(300);
	__u64 until = now() + 10000 * MS, began;
	struct ev5prof_counts counts;
	double accounted;

	ASSERT_NE(0, before);
	pin(0);
	began = now();
	EXPECT_EQ(0, start_at(fd, EV5PROF_TIME, 2000));
	do {
		counts = account(fd, EV5PROF_TIME, 0).counts;
		accounted = (double)intervals_in(counts) * 262144 / (now() - began);
	} while ((!counts.perf_throttles || now() < began + 300 * MS || accounted < 0.95) && now() < until);
	EXPECT_GT(counts.perf_throttles, 0);
	EXPECT_TRUE(accounted >= 0.95 && accounted < 1.1) TH_LOG("the accounts have %.3f of the time", accounted);
	EXPECT_NE(0, swap_sample_rate(before));
}

#define SECRET	0x5ec2e75ec2e75ec2ULL

static pid_t start_yielder(__u64 word)
{
	pid_t child = fork();
	volatile __u64 on_stack[8];

	for (size_t i = 0; !child; i++) {
		on_stack[i % 8] = word;
		sched_yield();
	}
	(void)on_stack;
	return child;
}

/* An NMI can come when the next task's memory is loaded already, and the last is still the current one. */
TEST(a_sample_in_a_switch_has_nothing_of_the_next_tasks_stack)
{
	int fd = load_and_open("backend=pmu");
	size_t in_kernel = 0, leaks = 0;
	pid_t plain, secretive;

	if (!has_cycles())
		SKIP(return, "needs a PMU");
	ASSERT_EQ(0, pin(0));
	plain = start_yielder(0);
	secretive = start_yielder(SECRET);
	ASSERT_EQ(0, TRY(fd, CONFIGURE, config, EV5PROF_CONFIG_USER_STACK, .stack_bytes = 512));
	ASSERT_EQ(0, target_process(fd, plain) ?: TRY(fd, START, start, EV5PROF_TOTAL_CYCLES,
						      EV5PROF_START_INTERVAL | EV5PROF_START_JITTER));
	for (__u64 end = now() + 2000 * MS; now() < end && in_kernel < 3000; usleep(20000)) {
		struct records records = read_records(fd, 65536);

		each_sample(sample, records) {
			const struct ev5prof_part *stack = find_part(sample, EV5PROF_PART_USER_STACK);

			in_kernel += sample->mode == EV5PROF_MODE_KERNEL;
			for (__u32 i = 0; stack && i < stack->length; i++)
				leaks += stack->words[i] == SECRET;
		}
		free(records.bytes);
	}
	end_process(plain);
	end_process(secretive);
	EXPECT_LT(0, in_kernel);
	EXPECT_EQ(0, leaks);
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv);
}
