// SPDX-License-Identifier: GPL-2.0-only
/* The table sink: it counts what the ring would have listed, whatever its size. */
#include <pthread.h>
#include <sys/prctl.h>

#include "device.h"
#include "random.h"
#include "sinks.h"

#define TABLE		EV5PROF_CONFIG_TABLE
#define STACKS		(EV5PROF_CONFIG_KERNEL_STACK | EV5PROF_CONFIG_USER_FRAMES)
#define PLACES		1000
#define FED_ENTRY	(sizeof(struct ev5prof_entry) + sizeof(struct ev5prof_sample))

static int open_listener(struct ev5prof_config config)
{
	int fd = open_device();

	if (CALL(fd, CONFIGURE, &config))
		abort();
	listen_to_all(fd);
	return fd;
}

#define LISTENER(...)	open_listener((struct ev5prof_config){ __VA_ARGS__ })
#define TINY_TABLE	.max_depth = 4, .table_bytes = getpagesize()

FIXTURE(fed) {
	int fd;
};

FIXTURE_SETUP(fed)
{
	self->fd = load_and_open("feed=manual");
	ASSERT_EQ(0, TRY(self->fd, CONFIGURE, config, TABLE));
	ASSERT_EQ(0, start_at(self->fd, LOADS, 256));
}

FIXTURE_TEARDOWN(fed)
{
}

TEST_F(fed, equal_samples_become_one_entry)
{
	__u64 before = now(), between;
	const struct ev5prof_entry *entry;
	struct records records;

	make_samples(self->fd, 0x40, 1);
	between = now();
	make_samples(self->fd, 0x40, 299);
	records = read_records(self->fd, 4096);
	EXPECT_EQ(0, sum_counts(records));
	ASSERT_EQ(0, drain(self->fd, &records, 4096));
	entry = next_record(records, NULL, EV5PROF_RECORD_ENTRY);
	ASSERT_NE(NULL, entry);
	EXPECT_EQ(300, entry->count);
	EXPECT_EQ(sizeof(*entry) + sample_of(entry)->header.size, entry->header.size);
	EXPECT_EQ(EV5PROF_RECORD_SAMPLE, sample_of(entry)->header.type);
	EXPECT_EQ(0x40, sample_of(entry)->pc);
	EXPECT_EQ(256, sample_of(entry)->events);
	EXPECT_LE(before, sample_of(entry)->header.time);
	EXPECT_LE(sample_of(entry)->header.time, between);
	EXPECT_LE(between, entry->header.time);
	EXPECT_EQ(NULL, next_record(records, entry, EV5PROF_RECORD_ENTRY));
	EXPECT_EQ(300, totals(self->fd, LOADS).kept);
	EXPECT_EQ(0, sum_counts(collect(self->fd)));
}

TEST_F(fed, any_difference_makes_another_entry)
{
	struct ev5prof_emu_batch in_kernel = { 1, 4 * 256, EV5PROF_EV_LOADS, EV5PROF_MODE_KERNEL };
	struct records records;
	__u64 seen = 0;

	ASSERT_EQ(0, start_at(self->fd, EV5PROF_DCACHE_MISSES, 256));
	make_samples(self->fd, 1, 1);
	make_samples(self->fd, 1 | 1ULL << 63, 2);
	feed_with(self->fd, 0, in_kernel);
	feed(self->fd, 1, EV5PROF_EV_DCACHE_MISSES, 8 * 256);
	ASSERT_EQ(0, TRY(self->fd, SET, set, LOADS, .interval = 512));
	feed(self->fd, 1, EV5PROF_EV_LOADS, 16 * 512);
	records = collect(self->fd);
	each_entry(entry, records) {
		const struct ev5prof_sample *sample = sample_of(entry);

		EXPECT_EQ(entry->count == 2, sample->pc != 1);
		EXPECT_EQ(entry->count == 4, sample->mode == EV5PROF_MODE_KERNEL);
		EXPECT_EQ(entry->count == 8, sample->source == EV5PROF_DCACHE_MISSES);
		EXPECT_EQ(entry->count == 16, sample->events == 512);
		seen |= 1ULL << entry->count;
	}
	EXPECT_EQ(1 << 1 | 1 << 2 | 1 << 4 | 1 << 8 | 1 << 16, seen);
}

/* A few places are hot and most are rare, and all CPUs share the work. */
static void feed_trace(int fd, __u64 *truth)
{
	struct ev5prof_emu_batch batches[2000];
	unsigned long long seed = 5;

	for (__u32 cpu = sysconf(_SC_NPROCESSORS_ONLN) > 1 ? 2 : 1; cpu--;) {
		for (size_t i = 0; i < ARRAY_SIZE(batches); i++) {
			__u64 pc = random_below(&seed, 1 + random_below(&seed, PLACES));
			__u64 samples = 1 + random_below(&seed, 2);

			truth[pc] += samples;
			batches[i] = (struct ev5prof_emu_batch){ pc, 256 * samples, EV5PROF_EV_LOADS,
								 EV5PROF_MODE_USER };
		}
		if (TRY(fd, EMU_FEED, emu_feed, cpu, 0, ADDRESS(batches), ARRAY_SIZE(batches)))
			abort();
	}
}

TEST_F(fed, ring_table_tiny_table_and_ranges_agree_on_a_trace)
{
	int tiny = LISTENER(TABLE, TINY_TABLE), ranges = LISTENER(0);
	int listers[] = { self->fd, tiny, LISTENER(0) };
	__u64 truth[PLACES] = {};

	ASSERT_EQ(0, ADD_RANGE(ranges, 0, PLACES, .source = LOADS));
	feed_trace(self->fd, truth);
	for (size_t i = 0; i < ARRAY_SIZE(listers); i++) {
		struct records records = read_records(listers[i], 4096);
		__u64 counts[PLACES] = {};

		EXPECT_EQ(listers[i] == tiny, !!next_record(records, NULL, EV5PROF_RECORD_ENTRY));
		drain(listers[i], &records, 4096);
		each_counted(counted, records)
			counts[counted.sample->pc] += counted.count;
		EXPECT_EQ(0, memcmp(truth, counts, sizeof(truth))) TH_LOG("client %zu", i);
	}
	EXPECT_EQ(0, memcmp(truth, (void *)map_counters(ranges, 1 + sizeof(truth) / getpagesize()),
			    sizeof(truth)));
}

TEST_F(fed, with_table_and_ring_full_only_new_samples_are_lost)
{
	int fd = LISTENER(TABLE, TINY_TABLE, .ring_bytes = getpagesize());
	struct ev5prof_counts counts;
	__u64 truth[PLACES] = {};

	feed_trace(self->fd, truth);
	counts = totals(fd, LOADS);
	EXPECT_GT(counts.lost_full, 0);
	EXPECT_TRUE(balances(counts));
	EXPECT_EQ(counts.kept, sum_counts(collect(fd)));
	make_samples(self->fd, 1, 10);
	EXPECT_EQ(10, sum_counts(collect(fd)));
}

TEST_F(fed, a_drain_goes_on_where_its_buffer_ended)
{
	struct records records = read_records(self->fd, 4096);
	struct ev5prof_drain first = { .buffer = ADDRESS(records.bytes), .bytes = 3 * FED_ENTRY - 8 };

	for (int pc = 0; pc < 100; pc++)
		make_samples(self->fd, pc, 2);
	EXPECT_EQ(EMSGSIZE, drain(self->fd, &records, FED_ENTRY - 8));
	EXPECT_EQ(EFAULT, TRY(self->fd, DRAIN, drain, .buffer = 8, .bytes = 4096));
	ASSERT_EQ(0, CALL(self->fd, DRAIN, &first));
	EXPECT_NE(0, first.more);
	EXPECT_EQ(2 * FED_ENTRY, first.bytes);
	records.size = first.bytes;
	make_samples(self->fd, 0, 7);
	ASSERT_EQ(0, drain(self->fd, &records, FED_ENTRY));
	EXPECT_GE(sum_counts(records), 200);
	EXPECT_EQ(207, sum_counts(records) + sum_counts(collect(self->fd)));
}

TEST_F(fed, a_buffer_that_ends_in_a_hole_loses_nothing)
{
	size_t page = getpagesize();
	char *buffer = mmap(NULL, 2 * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct ev5prof_drain call = { .buffer = ADDRESS(buffer + page - 3 * FED_ENTRY), .bytes = page };
	__u64 given = 0;

	for (int pc = 0; pc < 40; pc++)
		make_samples(self->fd, pc, 1);
	ASSERT_EQ(0, mprotect(buffer + page, page, PROT_NONE));
	/* Like a read, it may succeed for the part that was there. */
	if (!CALL(self->fd, DRAIN, &call))
		given = call.bytes / FED_ENTRY;
	EXPECT_EQ(40, given + sum_counts(collect(self->fd)));
}

TEST_F(fed, tables_are_checked)
{
	struct ev5prof_config config = { TABLE };
	int fd = open_device(), plain = LISTENER(0);
	__u64 page = getpagesize();

	EXPECT_EQ(ENODATA, TRY(fd, DRAIN, drain));
	EXPECT_EQ(ENODATA, TRY(plain, DRAIN, drain));
	EXPECT_EQ(EINVAL, TRY(fd, CONFIGURE, config, TABLE, .table_bytes = 48 * page));
	EXPECT_EQ(EINVAL, TRY(fd, CONFIGURE, config, TABLE, 1, .table_bytes = page / 2));
	EXPECT_EQ(EINVAL, TRY(fd, CONFIGURE, config, TABLE | STACKS, 1024, .table_bytes = 8192));
	EXPECT_EQ(EINVAL, TRY(fd, CONFIGURE, config, TABLE | EV5PROF_CONFIG_USER_STACK));
	EXPECT_EQ(EINVAL, TRY(fd, CONFIGURE, config, TABLE | EV5PROF_CONFIG_USER_VALUES));
	EXPECT_EQ(EINVAL, TRY(fd, CONFIGURE, config, TABLE | EV5PROF_CONFIG_KERNEL_VALUES));
	ASSERT_EQ(0, CALL(fd, CONFIGURE, &config));
	EXPECT_GE(config.table_bytes, page);
}

FIXTURE(live) {
	int holder;
};

FIXTURE_VARIANT(live) {
	const char *parameters;
};

FIXTURE_VARIANT_ADD(live, emu) { "backend=emu" };
FIXTURE_VARIANT_ADD(live, pmu) { "backend=pmu" };

FIXTURE_SETUP(live)
{
	self->holder = load_and_open(variant->parameters);
	ASSERT_EQ(0, TRY(self->holder, CONFIGURE, config, EV5PROF_CONFIG_NO_KERNEL));
	ASSERT_EQ(0, target_process(self->holder, getpid()));
}

FIXTURE_TEARDOWN(live)
{
}

/* Does not depend on the order, or on how the samples are grouped. */
static __u64 digest(struct records records)
{
	__u64 sum = 0;

	each_counted(counted, records) {
		const struct ev5prof_sample *sample = counted.sample;
		unsigned long long hash = sample->pc + sample->tid + sample->header.cpu + 1;

		for (int i = 0; i < sample->kernel_depth + sample->user_depth; i++)
			hash = random_bits(&hash) + sample->frames[i];
		sum += counted.count * random_bits(&hash);
	}
	return sum;
}

static void *keep_busy(void *done)
{
	while (!*(volatile bool *)done) {
		burn();
		sched_yield();
	}
	return NULL;
}

TEST_F(live, drains_during_sampling_neither_lose_nor_double_a_stack)
{
	int ring = LISTENER(STACKS, 32, 4 * MIB);
	int tables[] = { LISTENER(TABLE | STACKS, 32, 4 * MIB),
			 LISTENER(TABLE | STACKS, 32, 4 * MIB, .table_bytes = getpagesize()) };
	struct records drained[] = { collect(tables[0]), collect(tables[1]) }, listed;
	pthread_t worker;
	bool done = false;

	ASSERT_EQ(0, pthread_create(&worker, NULL, keep_busy, &done));
	ASSERT_EQ(0, start_at(self->holder, EV5PROF_TIME, 0));
	while (totals(ring, EV5PROF_TIME).kept < 1000)
		for (int i = 0; i < 2; i++)
			ASSERT_EQ(0, drain(tables[i], &drained[i], 1024));
	ASSERT_EQ(0, stop(self->holder, EV5PROF_TIME));
	done = true;
	pthread_join(worker, NULL);
	listed = collect(ring);
	for (int i = 0; i < 2; i++) {
		struct records rest = collect(tables[i]);

		EXPECT_EQ(count_samples(listed), sum_counts(drained[i]) + sum_counts(rest));
		EXPECT_EQ(digest(listed), digest(drained[i]) + digest(rest));
	}
}

TEST_F(live, no_entry_spans_a_rename)
{
	int fd = LISTENER(TABLE | EV5PROF_CONFIG_NO_KERNEL);
	__u64 renamed, most = 0;
	struct records records;

	pin(0);
	ASSERT_EQ(0, target_process(fd, getpid()));
	ASSERT_EQ(0, start_at(self->holder, EV5PROF_TIME, 0));
	work_for(fd, 50);
	ASSERT_EQ(0, TRY(fd, PAUSE, pause, EV5PROF_MUTED));
	prctl(PR_SET_NAME, "another");
	renamed = now();
	ASSERT_EQ(0, TRY(fd, PAUSE, pause, EV5PROF_SAMPLING));
	work_for(fd, 50);
	records = collect(fd);
	each_entry(entry, records) {
		EXPECT_EQ(sample_of(entry)->header.time < renamed, entry->header.time < renamed);
		most = entry->count > most ? entry->count : most;
	}
	EXPECT_GT(most, 1);
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv);
}
