// SPDX-License-Identifier: GPL-2.0-only
/* Rings by read, poll and mmap, and the account of every sample. */
#include <poll.h>

#include "device.h"

#define SMALL_RING	65536

FIXTURE(ring) {
	struct ev5prof_config config;
	int fd;
};

FIXTURE_SETUP(ring)
{
	self->fd = load_and_open("feed=manual");
	self->config = (struct ev5prof_config){ EV5PROF_CONFIG_NO_KERNEL, .ring_bytes = SMALL_RING };
	ASSERT_EQ(0, CALL(self->fd, CONFIGURE, &self->config));
	ASSERT_EQ(0, start_at(self->fd, LOADS, 256));
}

FIXTURE_TEARDOWN(ring)
{
}

TEST_F(ring, records_may_span_reads_and_begin_with_the_stream)
{
	const struct ev5prof_stream_record *stream;
	struct records records;

	make_samples(self->fd, 1, 100);
	records = read_records(self->fd, 7);
	EXPECT_EQ(EAGAIN, errno);
	stream = (void *)records.bytes;
	EXPECT_EQ(EV5PROF_RECORD_STREAM, stream->header.type);
	EXPECT_STREQ(EV5PROF_STREAM_MAGIC, stream->magic);
	EXPECT_EQ(2000, stream->cycle_ps);
	EXPECT_EQ(100, count_samples(records));
}

TEST_F(ring, a_bad_buffer_loses_nothing)
{
	make_samples(self->fd, 1, 10);
	EXPECT_EQ(-1, syscall(SYS_read, self->fd, 8, 4096));
	EXPECT_EQ(EFAULT, errno);
	EXPECT_EQ(10, count_samples(read_records(self->fd, 4096)));
}

TEST_F(ring, a_stalled_reader_loses_samples_and_is_told_exactly)
{
	struct ev5prof_emu_batch in_kernel = { 0, 256 * 300, EV5PROF_EV_LOADS, EV5PROF_MODE_KERNEL };
	const struct ev5prof_counts_record *told;
	struct ev5prof_counts counts;

	make_samples(self->fd, 1, 5000);
	feed_with(self->fd, 0, in_kernel);
	counts = account(self->fd, LOADS, 0).counts;
	EXPECT_EQ(5300, counts.taken);
	EXPECT_EQ(300, counts.outside);
	EXPECT_EQ(counts.kept, count_samples(read_records(self->fd, 4096)));
	EXPECT_EQ(5000 - counts.kept, counts.lost_full);
	EXPECT_GT(counts.kept, (SMALL_RING - 256) / sizeof(struct ev5prof_sample));

	make_samples(self->fd, 2, 1);
	told = next_record(read_records(self->fd, 4096), NULL, EV5PROF_RECORD_COUNTS);
	ASSERT_NE(NULL, told);
	EXPECT_EQ(counts.lost_full, told->counts.lost_full);
	EXPECT_TRUE(balances(told->counts));
}

TEST_F(ring, the_last_losses_are_told_at_the_stop)
{
	const struct ev5prof_counts_record *told;

	make_samples(self->fd, 1, 5000);
	ASSERT_EQ(0, stop(self->fd, LOADS));
	told = next_record(read_records(self->fd, 4096), NULL, EV5PROF_RECORD_COUNTS);
	ASSERT_NE(NULL, told);
	EXPECT_EQ(5000, told->counts.kept + told->counts.lost_full);
}

TEST_F(ring, a_listener_is_told_when_the_holder_closes)
{
	const struct ev5prof_source_record *notice;
	int passive = open_device();

	read_records(passive, 4096);
	close(self->fd);
	notice = next_record(read_records(passive, 4096), NULL, EV5PROF_RECORD_SOURCE);
	ASSERT_NE(NULL, notice);
	EXPECT_EQ(EV5PROF_CHANGE_STOPPED, notice->change);
}

TEST_F(ring, a_full_notice_ring_counts_what_it_drops)
{
	const struct ev5prof_notices_lost_record *lost;
	struct records records;
	int notices = 0;

	for (int i = 0; i < 1000; i++)
		ASSERT_EQ(0, TRY(self->fd, SET, set, LOADS));
	records = read_records(self->fd, 4096);
	each_record(notice, source_record, SOURCE, records)
		notices++;
	ASSERT_EQ(0, stop(self->fd, LOADS));
	lost = next_record(read_records(self->fd, 4096), NULL, EV5PROF_RECORD_NOTICES_LOST);
	ASSERT_NE(NULL, lost);
	EXPECT_EQ(1001, notices + lost->count);
}

TEST_F(ring, a_mapping_shows_whole_records_across_the_wrap)
{
	char *base = map(self->fd, getpagesize() + 2 * SMALL_RING, self->config.ring_stride);
	struct ev5prof_ring_control *control = (void *)base;

	ASSERT_NE(MAP_FAILED, base);
	for (__u64 pc = 0; pc < 3000; pc++) {
		const struct ev5prof_sample *sample = (void *)(base + getpagesize() +
							       control->tail % SMALL_RING);

		make_samples(self->fd, pc, 1);
		ASSERT_EQ(control->tail + sample->header.size, control->head);
		ASSERT_EQ(pc, sample->pc);
		ASSERT_EQ(LOADS, sample->source);
		control->tail = control->head;
	}
}

TEST_F(ring, bad_mappings_are_refused)
{
	size_t length = getpagesize() + SMALL_RING;
	off_t stride = self->config.ring_stride;

	EXPECT_EQ(EINVAL, map_error(self->fd, SMALL_RING, stride));
	EXPECT_EQ(EINVAL, map_error(self->fd, length, getpagesize()));
	EXPECT_EQ(ENXIO, map_error(self->fd, length, stride << 20));
	EXPECT_EQ(ENODATA, map_error(open_device(), length, 0));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, length, PROT_READ, MAP_PRIVATE, self->fd, stride));
}

TEST_F(ring, a_wild_tail_harms_only_its_own_ring)
{
	struct ev5prof_ring_control *control = map(self->fd, getpagesize() + SMALL_RING,
						   self->config.ring_stride);

	ASSERT_NE(MAP_FAILED, control);
	control->tail = 1ULL << 63;
	make_samples(self->fd, 1, 10);
	EXPECT_EQ(10, account(self->fd, LOADS, 0).counts.lost_full);
	control->tail = control->head;
	make_samples(self->fd, 1, 10);
	EXPECT_EQ(10, count_samples(read_records(self->fd, 4096)));
}

TEST_F(ring, a_wild_tail_lets_nothing_beyond_the_ring_be_read)
{
	char *base = map(self->fd, getpagesize() + SMALL_RING, self->config.ring_stride);
	static char got[4 * SMALL_RING], own[sizeof(got)];

	ASSERT_NE(MAP_FAILED, base);
	read_records(self->fd, 4096);
	memset(base + getpagesize(), 'x', SMALL_RING);
	memset(own, 'x', sizeof(own));
	((struct ev5prof_ring_control *)base)->tail = 1ULL << 63;
	ASSERT_EQ(sizeof(got), read(self->fd, got, sizeof(got)));
	EXPECT_EQ(0, memcmp(got, own, sizeof(got)));
}

TEST_F(ring, a_reader_is_woken_below_the_watermark_and_at_it)
{
	static const int amounts[] = { 1, 1000 };
	struct pollfd polled = { self->fd, POLLIN };
	char byte;

	for (size_t i = 0; i < 2 * ARRAY_SIZE(amounts); i++) {
		read_records(self->fd, 4096);
		ASSERT_EQ(0, poll(&polled, 1, 0));
		if (!fork()) {
			usleep(150000);
			make_samples(self->fd, 1, amounts[i / 2]);
			_exit(0);
		}
		fcntl(self->fd, F_SETFL, 0);
		ASSERT_EQ(1, i % 2 ? read(self->fd, &byte, 1) : poll(&polled, 1, -1));
		fcntl(self->fd, F_SETFL, O_NONBLOCK);
		wait(NULL);
	}
}

TEST_F(ring, a_lazy_reader_waits_for_the_watermark)
{
	struct pollfd polled = { open_device(), POLLIN };

	ASSERT_EQ(0, TRY(polled.fd, CONFIGURE, config, EV5PROF_CONFIG_LAZY,
			 .watermark = 10 * sizeof(struct ev5prof_sample)));
	read_records(polled.fd, 4096);
	make_samples(self->fd, 1, 9);
	EXPECT_EQ(0, poll(&polled, 1, 250));
	if (!fork()) {
		usleep(50000);
		make_samples(self->fd, 1, 1);
		_exit(0);
	}
	EXPECT_EQ(1, poll(&polled, 1, -1));
	wait(NULL);
}

TEST_F(ring, a_client_without_holds_hears_all_and_one_with_holds_its_own)
{
	int passive = open_device(), holder = open_device();

	read_records(passive, 4096);
	read_records(holder, 4096);
	ASSERT_EQ(0, start_at(holder, EV5PROF_DCACHE_MISSES, 256));
	make_samples(self->fd, 1, 5);
	feed(self->fd, 1, EV5PROF_EV_DCACHE_MISSES, 3 * 256);
	EXPECT_EQ(8, count_samples(read_records(passive, 4096)));
	EXPECT_EQ(3, count_samples(read_records(holder, 4096)));
	EXPECT_EQ(5, count_samples(read_records(self->fd, 4096)));
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv);
}
