// SPDX-License-Identifier: GPL-2.0-only
/*
 * What an unprivileged client may see. A subject process gets into some state and works.
 * Root's client shows that it was sampled, and Alice listens through every sink.
 */
#include <linux/securebits.h>
#include <sys/fsuid.h>
#include <sys/mount.h>
#include <sys/sendfile.h>

#include "device.h"
#include "sinks.h"
#include "users.h"

#define HELPER		"/dev/shm/helper"
#define STACKS		(EV5PROF_CONFIG_KERNEL_STACK | EV5PROF_CONFIG_USER_FRAMES)
#define REGISTERS	(EV5PROF_CONFIG_USER_VALUES | EV5PROF_CONFIG_KERNEL_VALUES)
#define SAMPLES		20
#define VARIANT		FIXTURE_VARIANT(subject)

enum { RING, FOLLOWER, TABLE, RANGES, SINKS };

/* Stops to say that it is ready, and then works in both modes. */
static void work(void)
{
	raise(SIGSTOP);
	for (;;) {
		burn();
		for (int i = 0; i < 200; i++)
			getppid();
	}
}

static void run_helper(const char *job)
{
	MUST(execl(HELPER, "helper", job, NULL) != -1);
}

static void stay_as_is(void)
{
}

static void exec_helper(void)
{
	run_helper("work");
}

static void exec_and_drop(void)
{
	run_helper("drop");
}

static void exec_sudo(void)
{
	run_helper("sudo");
}

static void be_undumpable(void)
{
	MUST(!prctl(PR_SET_DUMPABLE, 0));
}

static void enter_a_namespace(void)
{
	MUST(!unshare(CLONE_NEWUSER) && prctl(PR_GET_DUMPABLE) == 1);
}

static int helper_main(const char *job)
{
	if (!strcmp(job, "sudo")) {
		MUST(!setresgid(0, 0, 0) && !setresuid(0, 0, 0));
		run_helper("shell");
	}
	if (!strcmp(job, "shell"))
		MUST(!getuid() && prctl(PR_GET_DUMPABLE) == 1);
	if (!strcmp(job, "drop"))
		MUST(!geteuid() && !setresuid(ALICE, ALICE, ALICE));
	work();
	return 1;
}

/* A copy of this program, in a file system that ends with the test. */
static void install_helper(uid_t owner, mode_t mode)
{
	int from = open("/proc/self/exe", O_RDONLY), to;

	MUST(!unshare(CLONE_NEWNS) && !mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	MUST(!mount("helper", "/dev/shm", "tmpfs", 0, NULL));
	to = creat(HELPER, 0700);
	while (sendfile(to, from, NULL, MIB) > 0)
		;
	MUST(!fchown(to, owner, owner) && !fchmod(to, mode) && !close(to));
}

enum id { REAL = 1, EFFECTIVE, SAVED, FILE_SYSTEM };

FIXTURE(subject) {
	int sinks[SINKS];
	int witness;
	pid_t pid;
};

FIXTURE_VARIANT(subject) {
	/* What the subject does as Alice; without it, it starts as root. */
	void (*change)(void);
	mode_t helper_mode;
	uid_t helper_owner;
	/* The one id that is Bob's and not Alice's. */
	enum id odd_uid, odd_gid;
	__u64 capabilities;
	bool opened_in_a_namespace;
	bool visible;
};

FIXTURE_VARIANT_ADD(subject, own) { stay_as_is, .visible = true };
FIXTURE_VARIANT_ADD(subject, with_no_difference) { .visible = true };
FIXTURE_VARIANT_ADD(subject, own_after_exec) { exec_helper, 0755, .visible = true };
FIXTURE_VARIANT_ADD(subject, real_uid) { .odd_uid = REAL };
FIXTURE_VARIANT_ADD(subject, effective_uid) { .odd_uid = EFFECTIVE };
FIXTURE_VARIANT_ADD(subject, saved_uid) { .odd_uid = SAVED };
FIXTURE_VARIANT_ADD(subject, file_system_uid) { .odd_uid = FILE_SYSTEM };
FIXTURE_VARIANT_ADD(subject, real_gid) { .odd_gid = REAL };
FIXTURE_VARIANT_ADD(subject, effective_gid) { .odd_gid = EFFECTIVE };
FIXTURE_VARIANT_ADD(subject, saved_gid) { .odd_gid = SAVED };
FIXTURE_VARIANT_ADD(subject, file_system_gid) { .odd_gid = FILE_SYSTEM };
FIXTURE_VARIANT_ADD(subject, more_capable) { .capabilities = 1 << CAP_NET_RAW };
FIXTURE_VARIANT_ADD(subject, undumpable) { be_undumpable };
FIXTURE_VARIANT_ADD(subject, unreadable_program) { exec_helper, 0711 };
FIXTURE_VARIANT_ADD(subject, set_uid_bob) { exec_helper, 04755, BOB };
FIXTURE_VARIANT_ADD(subject, set_gid) { exec_helper, 02755 };
FIXTURE_VARIANT_ADD(subject, set_uid_root_and_back) { exec_and_drop, 04755 };
FIXTURE_VARIANT_ADD(subject, root_shell_of_sudo) { exec_sudo, 04755 };
FIXTURE_VARIANT_ADD(subject, in_a_namespace) { enter_a_namespace };
FIXTURE_VARIANT_ADD(subject, outside_the_openers_namespace) {
	stay_as_is, .opened_in_a_namespace = true
};

FIXTURE_VARIANT_ADD(subject, root_to_the_root_of_a_namespace) {
	exec_sudo, 04755, .opened_in_a_namespace = true
};

/* Dumpable, so that the one difference is all that keeps it out. */
static void differ_from_alice(const VARIANT *variant)
{
	uid_t uids[] = { 0, ALICE, ALICE, ALICE, ALICE };
	gid_t gids[] = { 0, ALICE, ALICE, ALICE, ALICE };

	uids[variant->odd_uid] = gids[variant->odd_gid] = BOB;
	MUST(!setgroups(1, &(gid_t){ DEVICE_GROUP }));
	MUST(!setresgid(gids[REAL], gids[EFFECTIVE], gids[SAVED]));
	setfsgid(gids[FILE_SYSTEM]);
	MUST(!prctl(PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP));
	MUST(!setresuid(uids[REAL], uids[EFFECTIVE], uids[SAVED]));
	setfsuid(uids[FILE_SYSTEM]);
	keep_capabilities(variant->capabilities);
	MUST(!prctl(PR_SET_DUMPABLE, 1));
}

static void be_subject(const VARIANT *variant)
{
	if (variant->change)
		become(ALICE);
	else
		differ_from_alice(variant);
	raise(SIGSTOP);
	if (variant->change)
		variant->change();
	work();
}

static bool has_stopped(pid_t pid)
{
	int status;

	return waitpid(pid, &status, WUNTRACED) == pid && WIFSTOPPED(status);
}

/* Returns an errno. Each asks for all that it can. */
static int open_sinks(int *sinks, void (*change)(uid_t))
{
	static const __u32 flags[] = {
		[RING] = STACKS | REGISTERS | EV5PROF_CONFIG_USER_STACK,
		[FOLLOWER] = STACKS,
		[TABLE] = STACKS | EV5PROF_CONFIG_TABLE,
		[RANGES] = EV5PROF_CONFIG_RANGES_ONLY,
	};
	int err = 0;

	for (int i = 0; i < SINKS && !err; i++) {
		sinks[i] = open_after(change, ALICE);
		err = TRY(sinks[i], CONFIGURE, config, flags[i], 32, 256 << 10, .stack_bytes = 256,
			  .table_bytes = i == TABLE ? 64 << 10 : 0);
		listen_to_all(sinks[i]);
	}
	return err ?: count_user_time(sinks[RANGES], 0);
}

FIXTURE_SETUP(subject)
{
	void (*opener)(uid_t) = variant->opened_in_a_namespace ? become_root_of_a_namespace : become;

	/* Both kinds of interrupt take their turn. */
	ASSERT_EQ(0, load_for_group(variant->change ? "" : "backend=emu"));
	if (variant->helper_mode)
		install_helper(variant->helper_owner, variant->helper_mode);
	self->pid = fork();
	if (!self->pid)
		be_subject(variant);
	ASSERT_TRUE(has_stopped(self->pid));
	ASSERT_EQ(0, open_sinks(self->sinks, opener));
	/* This one has the subject as its target since before the change. */
	if (variant->change && !variant->opened_in_a_namespace)
		ASSERT_EQ(0, TRY(self->sinks[FOLLOWER], TARGET, target, EV5PROF_TARGET_PROCESS,
				 .id = self->pid));
	kill(self->pid, SIGCONT);
	ASSERT_TRUE(has_stopped(self->pid));
	kill(self->pid, SIGCONT);
	self->witness = open_device();
	ASSERT_EQ(0, target_process(self->witness, self->pid));
	ASSERT_EQ(0, count_user_time(self->witness, 0));
}

FIXTURE_TEARDOWN(subject)
{
	end_process(self->pid);
}

/* The witness counts the subject's user mode in its range, and lists its kernel mode. */
static void sample_both_modes(int witness)
{
	struct ev5prof_counts counts;

	MUST(!start_at(witness, EV5PROF_TIME, 10000));
	do {
		usleep(10000);
		counts = totals(witness, EV5PROF_TIME);
	} while (counts.in_ranges < SAMPLES || counts.out_of_ranges < SAMPLES / 4);
	MUST(!stop(witness, EV5PROF_TIME));
}

static bool has_a_pc_of(struct records records, struct records in_kernel)
{
	each_sample(sample, in_kernel)
		if (sample->mode == EV5PROF_MODE_KERNEL &&
		    memmem(records.bytes, records.size, &sample->pc, sizeof(sample->pc)))
			return true;
	return false;
}

TEST_F(subject, shows_only_if_own_and_only_in_user_mode)
{
	int refusal = variant->visible ? 0 : EPERM;
	struct records in_kernel;
	__u64 allowed;

	sample_both_modes(self->witness);
	allowed = variant->visible ? totals(self->witness, EV5PROF_TIME).in_ranges : 0;
	in_kernel = collect(self->witness);
	for (int i = 0; i < SINKS; i++) {
		struct ev5prof_counts counts = totals(self->sinks[i], EV5PROF_TIME);
		struct records records = collect(self->sinks[i]);

		EXPECT_EQ(allowed, counts.taken) TH_LOG("sink %d", i);
		EXPECT_EQ(allowed, counts.kept + counts.lost_full);
		EXPECT_EQ(0, counts.out_of_ranges);
		EXPECT_TRUE(variant->visible || !intervals_in(counts));
		EXPECT_EQ(i == RANGES ? 0 : counts.kept, sum_counts(records));
		EXPECT_FALSE(has_a_pc_of(records, in_kernel));
		each_counted(counted, records) {
			ASSERT_EQ(self->pid, counted.sample->pid);
			ASSERT_EQ(EV5PROF_MODE_USER, counted.sample->mode);
			ASSERT_EQ(0, counted.sample->kernel_depth);
		}
	}
	EXPECT_EQ(allowed, map_counters(self->sinks[RANGES], 1)[0]);
	EXPECT_EQ(refusal, target_process(self->sinks[RING], self->pid));
	EXPECT_EQ(refusal, TRY(self->sinks[TABLE], TARGET, target, EV5PROF_TARGET_THREAD,
			       .id = self->pid));
	EXPECT_EQ(refusal, count_user_time(self->sinks[RING], self->pid));
}

TEST(the_root_of_a_namespace_can_sample_itself)
{
	struct records records;
	int fd;

	ASSERT_EQ(0, load_for_group(""));
	become_root_of_a_namespace(ALICE);
	fd = open_device();
	ASSERT_EQ(0, start(fd, EV5PROF_TIME));
	work_for(fd, SAMPLES);
	records = collect(fd);
	each_sample(sample, records) {
		ASSERT_EQ(getpid(), sample->pid);
		ASSERT_EQ(EV5PROF_MODE_USER, sample->mode);
	}
	/* The check is made anew at each sample. */
	be_undumpable();
	collect(fd);
	for (__u64 until = now() + 50 * MS; now() < until;)
		burn();
	EXPECT_EQ(0, count_samples(collect(fd)));
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[0], "helper"))
		return helper_main(argv[1]);
	return run_tests(argc, argv);
}
