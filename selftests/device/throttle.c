// SPDX-License-Identifier: GPL-2.0-only
/* What the shortest interval on all three counters leaves of a CPU. */
#include "device.h"
#include "sinks.h"
#include "users.h"

#define CLIENTS		4

FIXTURE(flood) {
};

FIXTURE_VARIANT(flood) {
	const char *parameters;
	struct ev5prof_event events[EV5PROF_COUNTERS];
	__u32 flags;
};

#define CLOCK	PERF(SOFTWARE, PERF_COUNT_SW_CPU_CLOCK)
#define EMU	"backend=emu clock_mhz=2000000", { EV5(CYCLES), EV5(LOADS), EV5(DCACHE_MISSES) }
#define PMU	"backend=pmu clock_mhz=2000000", { { EV5PROF_EVENT_SOURCE }, CLOCK, CLOCK }
#define COSTLY	(EV5PROF_CONFIG_KERNEL_STACK | EV5PROF_CONFIG_USER_FRAMES | EV5PROF_CONFIG_TABLE)

FIXTURE_VARIANT_ADD(flood, emu) { EMU };
FIXTURE_VARIANT_ADD(flood, emu_with_stacks) { EMU, COSTLY };
FIXTURE_VARIANT_ADD(flood, pmu) { PMU };
FIXTURE_VARIANT_ADD(flood, pmu_with_stacks) { PMU, COSTLY };

FIXTURE_SETUP(flood)
{
	if (strcmp(getenv("EV5PROF_ICOUNT") ?: "", "1"))
		SKIP(return, "shares are exact only under --icount");
	ASSERT_EQ(0, load_for_group(variant->parameters));
}

FIXTURE_TEARDOWN(flood)
{
}

static __u64 time_of_work(void)
{
	__u64 began = now();

	for (int i = 0; i < 100; i++)
		burn();
	return now() - began;
}

/* The limit is on the handlers. Entering an interrupt comes on top, and is not measured. */
TEST_F(flood, by_a_user_leaves_most_of_the_cpu)
{
	__u64 alone = time_of_work();
	double left;
	int fd = -1;

	become(ALICE);
	for (int client = 0; client < CLIENTS; client++) {
		fd = open_device();
		ASSERT_EQ(0, TRY(fd, CONFIGURE, config, variant->flags));
		for (int i = 0; i < EV5PROF_COUNTERS; i++)
			ASSERT_EQ(0, TRY(fd, START, start, EV5PROF_RAW0 + i, EV5PROF_START_INTERVAL,
					 variant->events[i]));
	}
	left = (double)alone / time_of_work();
	TH_LOG("the work has %.0f%% of the CPU", 100 * left);
	EXPECT_TRUE(left > 0.6);
	for (int i = 0; i < EV5PROF_COUNTERS; i++) {
		struct ev5prof_counts counts = totals(fd, EV5PROF_RAW0 + i);

		EXPECT_GT(counts.kept, 0);
		EXPECT_GT(counts.throttled + counts.perf_throttles, 0);
	}
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv);
}
