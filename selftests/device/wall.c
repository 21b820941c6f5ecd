// SPDX-License-Identifier: GPL-2.0-only
/* Samples of threads that wait, through the ABI. */
#include <pthread.h>

#include "device.h"
#include "sinks.h"
#include "users.h"

#define WALL		(EV5PROF_CONFIG_WALL | EV5PROF_CONFIG_FOLLOW)
#define STACKS		(EV5PROF_CONFIG_KERNEL_STACK | EV5PROF_CONFIG_USER_FRAMES)
#define ANY_STATE	EV5PROF_STATES

FIXTURE(live) {
	int pipe[2];
	pid_t child;
};

FIXTURE_VARIANT(live) {
	const char *parameters;
};

FIXTURE_VARIANT_ADD(live, emu) { "backend=emu" };
FIXTURE_VARIANT_ADD(live, pmu) { "backend=pmu" };

FIXTURE_SETUP(live)
{
	ASSERT_EQ(0, load_for_group(variant->parameters));
	ASSERT_EQ(0, pipe(self->pipe));
	self->child = 0;
}

FIXTURE_TEARDOWN(live)
{
	end_process(self->child);
}

static char state_letter(pid_t pid)
{
	char path[32], letter = 0;
	FILE *file;

	sprintf(path, "/proc/%d/stat", pid);
	file = fopen(path, "r");
	MUST(file && fscanf(file, "%*d (%*[^)]) %c", &letter) == 1);
	fclose(file);
	return letter;
}

static void await_state(pid_t pid, char letter)
{
	do
		usleep(20000);
	while (state_letter(pid) != letter);
}

static void *sleep_for_good(void *unused)
{
	for (;;)
		pause();
	return NULL;
}

/* A child that reads from the pipe for ever, once it has done that. */
static pid_t start_reader(const int *pipe, void (*prepare)(void))
{
	pid_t child = fork();
	char byte;

	if (!child) {
		if (prepare)
			prepare();
		while (read(pipe[0], &byte, 1) > 0)
			;
		_exit(0);
	}
	await_state(child, 'S');
	return child;
}

static int watch(int fd, __u32 flags, pid_t pid)
{
	MUST(!TRY(fd, CONFIGURE, config, flags) && (!pid || !target_process(fd, pid)) && !start(fd, EV5PROF_TIME));
	return fd;
}

static const struct ev5prof_spell *spell_of(const struct ev5prof_sample *sample)
{
	static const struct ev5prof_spell single = { 1 };
	const struct ev5prof_part *part = find_part(sample, EV5PROF_PART_SPELL);

	return part ? (const void *)part->words : &single;
}

static struct records finish(int fd)
{
	MUST(!stop(fd, EV5PROF_TIME) && !TRY(fd, WAITS, waits));
	return read_records(fd, 65536);
}

static __u64 count_in(struct records records, pid_t pid, __u32 state)
{
	__u64 count = 0;

	each_sample(sample, records)
		if ((!pid || sample->pid == pid) && (state == ANY_STATE || spell_of(sample)->state == state))
			count += spell_of(sample)->count;
	return count;
}

static __u64 interval_ns(int fd)
{
	return query(fd, EV5PROF_TIME).stored.events * module_info(fd).cycle_ps / 1000;
}

TEST_F(live, a_thread_that_never_wakes_gives_one_for_each_interval)
{
	__u64 before, began, ended, after, count;
	struct records records;
	int fd;

	self->child = start_reader(self->pipe, NULL);
	before = now();
	fd = watch(open_device(), WALL | STACKS, self->child);
	began = now();
	usleep(300000);
	EXPECT_EQ(0, TRY(fd, WAITS, waits, .age = 1000000 * MS));
	EXPECT_EQ(0, totals(fd, EV5PROF_TIME).kept);
	ended = now();
	records = finish(fd);
	after = now();
	count = count_in(records, self->child, EV5PROF_ASLEEP);
	EXPECT_LE((ended - began) / interval_ns(fd), count);
	EXPECT_GE((after - before) / interval_ns(fd) + 1, count);
	EXPECT_EQ(1, count_samples(records));
	each_sample(sample, records) {
		EXPECT_EQ(EV5PROF_MODE_USER, sample->mode);
		EXPECT_TRUE(sample->flags & EV5PROF_SAMPLE_SYSCALL);
		EXPECT_LE(before, spell_of(sample)->from);
		EXPECT_LE(ended, spell_of(sample)->until);
	}
	usleep(20000);
	EXPECT_EQ(0, TRY(fd, WAITS, waits));
	EXPECT_EQ(count, totals(fd, EV5PROF_TIME).kept);
	EXPECT_TRUE(balances(totals(fd, EV5PROF_TIME)));
}

TEST_F(live, no_time_passes_in_a_pause)
{
	__u64 before, paused = 0;
	int fd;

	self->child = start_reader(self->pipe, NULL);
	before = now();
	fd = watch(open_device(), WALL, self->child);
	for (int state = EV5PROF_MUTED; state <= EV5PROF_PAUSED; state++) {
		ASSERT_EQ(0, TRY(fd, PAUSE, pause, state));
		paused -= now();
		usleep(300000);
		paused += now();
		ASSERT_EQ(0, TRY(fd, PAUSE, pause, EV5PROF_SAMPLING));
		usleep(50000);
	}
	finish(fd);
	EXPECT_GE((now() - before - paused) / interval_ns(fd) + 1, totals(fd, EV5PROF_TIME).kept);
	EXPECT_LE(100 * MS / interval_ns(fd), totals(fd, EV5PROF_TIME).kept);
}

/* Whether a wait of the child's was ended by this process, by name. */
static bool wakes(int fd, const int *pipe, pid_t child)
{
	bool named = false;

	usleep(50000);
	MUST(!prctl(PR_SET_NAME, "the waker") && write(pipe[1], "", 1) == 1);
	await_state(child, 'S');

	struct records records = finish(fd);

	MUST(count_in(records, child, EV5PROF_ASLEEP));
	each_sample(sample, records) {
		const struct ev5prof_spell *spell = spell_of(sample);

		MUST(spell->waker_tid ? spell->waker_pid == getpid() && !strcmp(spell->waker_thread_name, "the waker") :
					!*spell->waker_thread_name && !*spell->waker_process_name);
		named |= spell->waker_tid;
	}
	return named;
}

static void become_alice(void)
{
	become(ALICE);
}

TEST_F(live, a_waker_is_named_to_those_who_may_see_it)
{
	self->child = start_reader(self->pipe, become_alice);
	EXPECT_TRUE(wakes(watch(open_device(), WALL, self->child), self->pipe, self->child));
	EXPECT_FALSE(wakes(watch(open_as(ALICE), WALL, self->child), self->pipe, self->child));
}

static void hide_from_alice(void)
{
	become(ALICE);
	MUST(!prctl(PR_SET_DUMPABLE, 0));
}

/* Its files are closed after it has given up its memory. */
TEST_F(live, an_undumpable_process_is_not_named_when_its_exit_ends_a_wait)
{
	pid_t hidden = start_reader(self->pipe, hide_from_alice);
	struct records records;
	int fd;

	close(self->pipe[1]);
	self->child = start_reader(self->pipe, become_alice);
	fd = watch(open_as(ALICE), WALL, self->child);
	usleep(50000);
	end_process(hidden);
	await_state(self->child, 'Z');
	records = finish(fd);
	EXPECT_LT(10, count_in(records, self->child, EV5PROF_ASLEEP));
	each_sample(sample, records)
		EXPECT_EQ(0, spell_of(sample)->waker_pid);
}

static void become_bob(void)
{
	become(BOB);
}

TEST_F(live, a_user_sees_the_waits_of_their_own_dumpable_threads_alone)
{
	pid_t hidden = start_reader(self->pipe, hide_from_alice), foreign = start_reader(self->pipe, become_bob);
	struct records records;
	int fd;

	self->child = start_reader(self->pipe, become_alice);
	fd = watch(open_as(ALICE), WALL | STACKS, 0);
	usleep(50000);
	for (int i = 0; i < 2; i++) {
		kill(hidden, i ? SIGCONT : SIGSTOP);
		kill(foreign, i ? SIGCONT : SIGSTOP);
		usleep(50000);
	}
	records = finish(fd);
	EXPECT_LT(10, count_in(records, self->child, ANY_STATE));
	EXPECT_EQ(count_in(records, self->child, ANY_STATE), count_in(records, 0, ANY_STATE));
	EXPECT_EQ(count_in(records, 0, ANY_STATE), totals(fd, EV5PROF_TIME).taken);
	each_sample(sample, records)
		EXPECT_TRUE(sample->mode == EV5PROF_MODE_USER && !sample->kernel_depth && (__s64)sample->pc > 0);
	end_process(hidden);
	end_process(foreign);
}

/* The parent of a vfork cannot be woken by an ordinary signal. */
TEST_F(live, each_kind_of_wait_has_its_state)
{
	bool has_kernel_stack = false;
	struct records records;
	pid_t child;
	int fd;

	child = fork();
	if (!child) {
		raise(SIGSTOP);
		if (!vfork()) {
			usleep(100000);
			_exit(0);
		}
		sleep_for_good(NULL);
	}
	self->child = child;
	await_state(child, 'T');
	fd = watch(open_device(), WALL | STACKS, self->child);
	usleep(50000);
	kill(self->child, SIGCONT);
	await_state(self->child, 'S');
	usleep(50000);
	records = finish(fd);
	for (__u32 state = EV5PROF_ASLEEP; state < EV5PROF_STATES; state++)
		EXPECT_LE(40 * MS / interval_ns(fd), count_in(records, self->child, state));
	each_sample(sample, records)
		has_kernel_stack |= spell_of(sample)->state == EV5PROF_BLOCKED && sample->mode == EV5PROF_MODE_KERNEL &&
				    sample->kernel_depth > 2 && sample->user_depth && !(sample->flags & EV5PROF_SAMPLE_KERNEL_CUT);
	EXPECT_TRUE(has_kernel_stack);
}

static void start_a_pool(void)
{
	pthread_t thread;

	for (int i = 0; i < 99; i++)
		MUST(!pthread_create(&thread, NULL, sleep_for_good, NULL));
}

TEST_F(live, a_small_ring_takes_the_waits_in_turns_and_loses_none)
{
	struct ev5prof_waits waits = {};
	size_t turns = 0, threads = 0;
	int fd = open_device();

	self->child = start_reader(self->pipe, start_a_pool);
	ASSERT_EQ(0, TRY(fd, CONFIGURE, config, WALL, .ring_bytes = getpagesize()));
	ASSERT_EQ(0, target_process(fd, self->child) ?: start(fd, EV5PROF_TIME));
	usleep(50000);
	ASSERT_EQ(0, stop(fd, EV5PROF_TIME));
	do {
		struct records records;

		ASSERT_EQ(0, CALL(fd, WAITS, &waits));
		records = read_records(fd, 65536);
		each_sample(sample, records)
			threads += spell_of(sample)->state == EV5PROF_ASLEEP;
		free(records.bytes);
		turns++;
	} while (waits.more);
	EXPECT_LE(100, threads);
	EXPECT_LT(getpagesize() == 4096, turns);
	EXPECT_EQ(0, totals(fd, EV5PROF_TIME).lost_full + waits.unsampled);
}

TEST_F(live, what_cannot_go_with_it_is_refused)
{
	int fd = open_device();

	EXPECT_EQ(ENODATA, TRY(fd, WAITS, waits));
	EXPECT_EQ(EINVAL, TRY(fd, CONFIGURE, config, WALL | EV5PROF_CONFIG_TABLE));
	EXPECT_EQ(EINVAL, TRY(fd, CONFIGURE, config, WALL | EV5PROF_CONFIG_NO_USER));
	EXPECT_EQ(EINVAL, TRY(fd, CONFIGURE, config, WALL | EV5PROF_CONFIG_RANGES_ONLY));
	ASSERT_EQ(0, TRY(fd, CONFIGURE, config, WALL));
	EXPECT_EQ(EINVAL, TRY(fd, WAITS, waits, .flags = 1));
	EXPECT_EQ(EINVAL, TRY(fd, WAITS, waits, .reserved[2] = 1));
	EXPECT_EQ(0, TRY(fd, WAITS, waits));
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv);
}
