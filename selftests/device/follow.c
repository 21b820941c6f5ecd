// SPDX-License-Identifier: GPL-2.0-only
/* Counters that stand still while their clients' targets do not run. */
#include "device.h"
#include "sinks.h"
#include "users.h"

FIXTURE(live) {
	int fd;
	pid_t sleeper;
	int sample_rate;
};

FIXTURE_VARIANT(live) {
	const char *parameters;
};

FIXTURE_VARIANT_ADD(live, emu) { "backend=emu" };
FIXTURE_VARIANT_ADD(live, pmu) { "backend=pmu" };

static int follow(__u32 kind, __u64 id)
{
	int fd = open_device();

	if (TRY(fd, CONFIGURE, config, EV5PROF_CONFIG_FOLLOW) || TRY(fd, TARGET, target, kind, 0, id) || start(fd, EV5PROF_TIME))
		abort();
	return fd;
}

/* The samples that the client is offered while this process works. */
static __u64 taken_in_a_while(int fd)
{
	__u64 before = totals(fd, EV5PROF_TIME).taken;

	work_until(now() + 100 * MS);
	return totals(fd, EV5PROF_TIME).taken - before;
}

FIXTURE_SETUP(live)
{
	ASSERT_EQ(0, load(variant->parameters));
	/* A slow host makes the kernel lower this, and a counter that perf has throttled cannot be held. */
	self->sample_rate = swap_sample_rate(100000);
	self->sleeper = fork();
	while (!self->sleeper)
		pause();
	usleep(50000);
	self->fd = follow(EV5PROF_TARGET_PROCESS, self->sleeper);
}

FIXTURE_TEARDOWN(live)
{
	end_process(self->sleeper);
	close(self->fd);
	swap_sample_rate(self->sample_rate);
}

TEST_F(live, a_bystander_takes_no_interrupt_until_it_joins)
{
	EXPECT_EQ(0, taken_in_a_while(self->fd));
	ASSERT_EQ(0, TRY(self->fd, TARGET, target, EV5PROF_TARGET_PROCESS, 0, getpid()));
	EXPECT_LT(5, taken_in_a_while(self->fd));
	EXPECT_LT(5, totals(self->fd, EV5PROF_TIME).kept);
}

TEST_F(live, whoever_else_hears_the_counter_keeps_it_running)
{
	int holder = open_device(), listener = open_device();

	ASSERT_EQ(0, start(holder, EV5PROF_TIME));
	EXPECT_LT(5, taken_in_a_while(holder));
	close(holder);
	EXPECT_EQ(0, taken_in_a_while(self->fd));
	listen_to_all(listener);
	EXPECT_LT(5, taken_in_a_while(listener));
	close(listener);
	ASSERT_EQ(0, TRY(self->fd, START, start, EV5PROF_TIME, EV5PROF_START_PERSISTENT));
	EXPECT_LT(5, taken_in_a_while(self->fd));
	EXPECT_EQ(0, TRY(self->fd, STOP, stop, EV5PROF_TIME, EV5PROF_STOP_FORCE));
}

/* The task that is moved never leaves its CPU. */
TEST_F(live, a_running_task_is_sampled_once_it_is_in_the_cgroup)
{
	int fd, folder;
	char pid[16];
	pid_t busy;

	if (mkdir("/sys/fs/cgroup/followed", 0755))
		SKIP(return, "needs cgroup v2");
	folder = open("/sys/fs/cgroup/followed", O_RDONLY);
	fd = follow(EV5PROF_TARGET_CGROUP, folder);
	busy = fork();
	if (!busy && !pin(module_info(fd).cpus - 1))
		work_until(-1);
	sprintf(pid, "%d", busy);
	usleep(50000);
	EXPECT_EQ(0, totals(fd, EV5PROF_TIME).kept);
	EXPECT_TRUE(write_file("/sys/fs/cgroup/followed/cgroup.procs", pid));
	usleep(100000);
	EXPECT_LT(5, totals(fd, EV5PROF_TIME).kept);
	end_process(busy);
	close(fd);
	close(folder);
	EXPECT_EQ(0, rmdir("/sys/fs/cgroup/followed"));
}

TEST_F(live, it_goes_on_after_a_replug)
{
	if (!set_online(false))
		SKIP(return, "needs a second CPU that can be unplugged");
	ASSERT_TRUE(set_online(true));
	ASSERT_EQ(0, pin(1));
	while (account(self->fd, EV5PROF_TIME, 1).state != EV5PROF_CPU_RUNNING)
		usleep(1000);
	usleep(100000);
	EXPECT_EQ(0, taken_in_a_while(self->fd));
	ASSERT_EQ(0, TRY(self->fd, TARGET, target, EV5PROF_TARGET_PROCESS, 0, getpid()));
	EXPECT_LT(5, taken_in_a_while(self->fd));
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv);
}
