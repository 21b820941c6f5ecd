// SPDX-License-Identifier: GPL-2.0-only
/*
 * Fails each allocation and each copy of a call in turn. The guest's runner has kmemleak look
 * for what was left behind.
 */
#include <sys/sysinfo.h>

#include "device.h"
#include "sinks.h"
#include "users.h"

#define DEBUGFS		"/sys/kernel/debug/"
#define PRINTK		"/proc/sys/kernel/printk"
#define SMALL		.max_depth = 8, .ring_bytes = 4096
#define TABLE		EV5PROF_CONFIG_TABLE

FIXTURE(failing) {
	char console_level[2];
	int countdown;
	int log;
};

static bool allow_all_failures(void)
{
	return write_file(DEBUGFS "failslab/ignore-gfp-wait", "0") &&
	       write_file(DEBUGFS "failslab/verbose", "0") &&
	       write_file(DEBUGFS "fail_page_alloc/ignore-gfp-wait", "0") &&
	       write_file(DEBUGFS "fail_page_alloc/ignore-gfp-highmem", "0") &&
	       write_file(DEBUGFS "fail_page_alloc/min-order", "0") &&
	       write_file(DEBUGFS "fail_page_alloc/verbose", "0") &&
	       write_file(DEBUGFS "fail_usercopy/verbose", "0");
}

/* A failed vmalloc prints a call trace, so the log is kept off the console and read here. */
FIXTURE_SETUP(failing)
{
	self->countdown = open("/proc/thread-self/fail-nth", O_RDWR);
	if (self->countdown < 0 || !allow_all_failures())
		SKIP(return, "needs a kernel with fault injection, such as --kernel debug");
	self->log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK);
	ASSERT_EQ(0, lseek(self->log, 0, SEEK_END));
	ASSERT_EQ(1, read(open(PRINTK, O_RDONLY), self->console_level, 1));
	ASSERT_TRUE(write_file(PRINTK, "4"));
}

static bool log_is_clean(int log)
{
	bool clean = true;
	char line[8192];
	ssize_t got;

	while ((got = read(log, line, sizeof(line) - 1)) > 0 || errno == EPIPE) {
		line[got > 0 ? got : 0] = 0;
		if (got < 0 || strstr(line, "WARNING:") || strstr(line, "BUG:") ||
		    strstr(line, "UBSAN:")) {
			printf("# %s", got < 0 ? "a part of the log is lost\n" : line);
			clean = false;
		}
	}
	return clean;
}

FIXTURE_TEARDOWN(failing)
{
	if (self->console_level[0])
		write_file(PRINTK, self->console_level);
}

static void arm(int countdown, int nth)
{
	char text[16];

	MUST(pwrite(countdown, text, sprintf(text, "%d", nth), 0) > 0);
}

/* Returns how many more steps would have led to the failure: none if it came. */
static int disarm(int countdown)
{
	char text[16] = {};
	/* The read's own copy may be the one that fails. */
	int left = pread(countdown, text, sizeof(text) - 1, 0) > 0 ? atoi(text) : 1;

	while (pwrite(countdown, "0", 1, 0) != 1)
		;
	return left;
}

static int make_table(int fd)
{
	return TRY(fd, CONFIGURE, config, TABLE, SMALL, .table_bytes = 4096);
}

static int start_time(int fd)
{
	__u64 cpus = ~0ULL;

	return TRY(fd, START, start, .cpus = { ADDRESS(&cpus), sizeof(cpus) });
}

static int start_cycles(int fd)
{
	return start(fd, EV5PROF_TOTAL_CYCLES);
}

static int query_cpus(int fd)
{
	__u64 cpus;

	return TRY(fd, QUERY, query, .uncovered = { ADDRESS(&cpus), sizeof(cpus) });
}

static int follow_self(int fd)
{
	return TRY(fd, TARGET, target, EV5PROF_TARGET_PROCESS, EV5PROF_TARGET_AT_EXEC, getpid());
}

static int add_ranges(int fd)
{
	__u64 cpus = 1;
	struct ev5prof_range ranges[] = {
		{ 0, 1000, .pid = getpid() },
		{ 1000, 2000, 1000, .cpus = { ADDRESS(&cpus), sizeof(cpus) } },
	};

	return change_ranges(fd, 0, ranges, ARRAY_SIZE(ranges));
}

static int grow_counters(int fd)
{
	return ADD_RANGE(fd, 2000, 2001, 3000);
}

static int remove_range(int fd)
{
	return REMOVE_RANGE(fd, 1000, 2000);
}

static int map_all_counters(int fd)
{
	return map_error(fd, 4 * 4096, EV5PROF_COUNTERS_OFFSET);
}

static int map_notices(int fd)
{
	return map_error(fd, getpagesize() + 65536, 0);
}

static int start_and_pause(int fd)
{
	return make_table(fd) ?: start_time(fd) ?: TRY(fd, PAUSE, pause, EV5PROF_PAUSED);
}

static int resume(int fd)
{
	return TRY(fd, PAUSE, pause, EV5PROF_SAMPLING);
}

static int start_loads(int fd)
{
	return make_table(fd) ?: start_at(fd, LOADS, 256);
}

static int feed_sample(int fd)
{
	return feed(fd, 1, EV5PROF_EV_LOADS, 256);
}

static int fill_table(int fd)
{
	return start_loads(fd) ?: feed_sample(fd);
}

static int drain_table(int fd)
{
	char buffer[256];

	return TRY(fd, DRAIN, drain, .buffer = ADDRESS(buffer), .bytes = sizeof(buffer));
}

static int stop_time(int fd)
{
	return stop(fd, EV5PROF_TIME);
}

static int run_time(int fd)
{
	return make_table(fd) ?: start_time(fd);
}

static int open_another(int fd)
{
	fd = open_device();
	return fd < 0 ? errno : close(fd);
}

struct step {
	const char *name;
	int (*call)(int fd);
	int (*prepare)(int fd);
	/* The answer is copied last, so after EFAULT the call may have had its effect. */
	int done_already;
};

#define STEP(call, ...)	{ #call, call, __VA_ARGS__ }

/* Returns whether the call came to its @nth step. */
static bool fail_once(struct __test_metadata *_metadata, int countdown, const struct step *step,
		      int nth, int *errors)
{
	int fd = open_device(), err, again = 0;
	bool failed;

	ASSERT_EQ(0, step->prepare ? step->prepare(fd) : 0);
	arm(countdown, nth);
	err = step->call(fd);
	failed = !disarm(countdown);
	if (err == ENOMEM && (step->call == start_time || step->call == start_cycles))
		EXPECT_FALSE(runs(fd, EV5PROF_TIME) || runs(fd, EV5PROF_TOTAL_CYCLES));
	if (err)
		again = step->call(fd);
	EXPECT_TRUE(!err || (failed && (err == ENOMEM || err == EFAULT)))
		TH_LOG("%s, failure %d: %s", step->name, nth, strerror(err));
	EXPECT_TRUE(!again || (err == EFAULT && again == step->done_already))
		TH_LOG("%s, after failure %d: %s", step->name, nth, strerror(again));
	if (step->call == start_time || step->call == resume)
		EXPECT_EQ(EV5PROF_CPU_RUNNING, account(fd, EV5PROF_TIME, 0).state)
			TH_LOG("%s, failure %d", step->name, nth);
	EXPECT_EQ(1, module_info(fd).clients);
	*errors += !!err;
	close(fd);
	return failed;
}

static void fail_each(struct __test_metadata *_metadata, int countdown, int log,
		      const char *parameters, const struct step *steps)
{
	ASSERT_EQ(0, load(parameters));
	for (const struct step *step = steps; step->name; step++) {
		int nth = 1, errors = 0;

		while (fail_once(_metadata, countdown, step, nth, &errors))
			nth++;
		printf("# %s: %d failures, %d errors\n", step->name, nth - 1, errors);
		EXPECT_GT(errors, 0);
		EXPECT_TRUE(log_is_clean(log));
	}
	EXPECT_EQ(0, unload());
}

TEST_F_TIMEOUT(failing, clients_and_sinks, 300)
{
	static const struct step steps[] = {
		STEP(open_another),
		STEP(make_table, NULL, EBUSY),
		STEP(map_notices, make_table),
		STEP(follow_self),
		STEP(add_ranges, NULL, EEXIST),
		STEP(grow_counters, add_ranges, EEXIST),
		STEP(remove_range, add_ranges, ENOENT),
		STEP(map_all_counters, add_ranges),
		STEP(start_time, make_table),
		STEP(feed_sample, start_loads),
		STEP(drain_table, fill_table),
		{},
	};

	fail_each(_metadata, self->countdown, self->log, "feed=manual", steps);
}

TEST_F_TIMEOUT(failing, counters, 300)
{
	struct step steps[] = {
		STEP(query_cpus),
		STEP(start_time, make_table),
		STEP(resume, start_and_pause),
		STEP(stop_time, run_time),
		STEP(start_cycles, make_table),
		{},
	};
	int fd = load_and_open("backend=pmu");

	if (query(fd, EV5PROF_TOTAL_CYCLES).reason)
		steps[ARRAY_SIZE(steps) - 2].name = NULL;
	close(fd);
	fail_each(_metadata, self->countdown, self->log, "backend=pmu", steps);
}

static __s64 free_bytes(void)
{
	struct sysinfo info;

	sysinfo(&info);
	return (__s64)info.freeram * info.mem_unit;
}

/* kmemleak follows no pages. Each failure here comes after 8 MiB of them. */
TEST_F_TIMEOUT(failing, large_buffers_give_back_their_pages_and_their_quota, 300)
{
	int nth = 8 * MIB / getpagesize(), fd;
	__s64 before;

	ASSERT_EQ(0, load_for_group("feed=manual"));
	fd = open_as(ALICE);
	before = free_bytes();
	for (int round = 0; round < 8; round++) {
		arm(self->countdown, nth);
		ASSERT_EQ(ENOMEM, TRY(fd, CONFIGURE, config, .ring_bytes = 16 * MIB));
		arm(self->countdown, nth);
		ASSERT_EQ(ENOMEM, ADD_RANGE(fd, 0, 100 * MIB / sizeof(__u64)));
	}
	EXPECT_LT(before - free_bytes(), (__s64)(40 * MIB));
	EXPECT_EQ(0, TRY(fd, CONFIGURE, config));
	EXPECT_TRUE(log_is_clean(self->log));
}

/* From memory, since 9p takes a failed lookup for a missing file, and remembers that. */
static int load_failing(int countdown, int nth)
{
	static char image[16 * MIB];
	static ssize_t size;

	if (!size)
		size = read(open(getenv("EV5PROF_KO"), O_RDONLY), image, sizeof(image));
	MUST(size > 0 && !unload());
	arm(countdown, nth);
	return syscall(SYS_init_module, image, size, "") ? errno : 0;
}

/* The module's own code runs last. What comes before is the kernel's loader. */
TEST_F_TIMEOUT(failing, loading, 300)
{
	const int plenty = 1000000, own_steps = 60;
	int steps, errors = 0;

	ASSERT_EQ(0, load(""));
	ASSERT_EQ(0, load_failing(self->countdown, plenty));
	steps = plenty - disarm(self->countdown);
	for (int nth = steps - own_steps; nth <= steps; nth++) {
		int err = load_failing(self->countdown, nth);

		disarm(self->countdown);
		EXPECT_TRUE(!err || err == ENOMEM) TH_LOG("failure %d: %s", nth, strerror(err));
		if (err)
			ASSERT_EQ(0, load(""));
		ASSERT_EQ(0, open_another(-1));
		errors += !!err;
	}
	printf("# the last %d of %d steps: %d errors\n", own_steps, steps, errors);
	EXPECT_GT(errors, 0);
	EXPECT_TRUE(log_is_clean(self->log));
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv);
}
