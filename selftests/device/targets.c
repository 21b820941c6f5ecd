// SPDX-License-Identifier: GPL-2.0-only
/* Who is a member of a target, when ids change hands. */
#include <linux/sched.h>

#include "device.h"
#include "sinks.h"
#include "users.h"

#define SAMPLES		20

static int follow(int fd, pid_t pid)
{
	return TRY(fd, TARGET, target, EV5PROF_TARGET_PROCESS, .id = pid);
}

/* A child that stops, and works once it is continued. It gets the id @wanted, unless that is 0. */
static pid_t stopped_worker(pid_t wanted)
{
	struct clone_args args = {
		.exit_signal = SIGCHLD,
		.set_tid = wanted ? ADDRESS(&wanted) : 0,
		.set_tid_size = !!wanted,
	};
	pid_t pid = syscall(SYS_clone3, &args, sizeof(args));

	if (!pid) {
		kill(getpid(), SIGSTOP);
		for (;;)
			burn();
	}
	MUST(pid > 0 && waitpid(pid, NULL, WUNTRACED) == pid);
	return pid;
}

/* Lets it work until another client has had some of its samples, and returns how many @fd had. */
static __u64 samples_of(pid_t pid, int fd)
{
	int witness = open_device();
	struct records records;
	__u64 seen = 0;

	collect(fd);
	MUST(!target_process(witness, pid) && !start(witness, EV5PROF_TIME));
	kill(pid, SIGCONT);
	wait_for(witness, SAMPLES);
	end_process(pid);
	close(witness);
	records = collect(fd);
	each_sample(sample, records)
		seen += sample->pid == pid;
	return seen;
}

TEST(the_heir_of_a_members_id_is_no_member)
{
	int fd = load_and_open("");
	pid_t member = stopped_worker(0);

	ASSERT_EQ(0, follow(fd, member));
	ASSERT_EQ(0, start(fd, EV5PROF_TIME));
	EXPECT_GE(samples_of(member, fd), SAMPLES);
	EXPECT_EQ(0, samples_of(stopped_worker(member), fd));
}

TEST(a_members_child_is_one_under_a_strangers_id)
{
	int fd = load_and_open("");
	pid_t stranger = stopped_worker(0);

	ASSERT_EQ(0, follow(fd, getpid()));
	ASSERT_EQ(0, start(fd, EV5PROF_TIME));
	EXPECT_EQ(0, samples_of(stranger, fd));
	EXPECT_GE(samples_of(stopped_worker(stranger), fd), SAMPLES);
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv);
}
