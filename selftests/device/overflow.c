// SPDX-License-Identifier: GPL-2.0-only
/* The overflow handler and the emulated chip, exactly, through the manual feed. */
#include "device.h"
#include "random.h"

#define CTR1(pmctr)	((pmctr) >> 32 & 0xffff)
#define SEL2(pmctr)	((pmctr) & 0xf)
#define REQUEST1	(1U << 28)

FIXTURE(fed) {
	int fd;
};

FIXTURE_VARIANT(fed) {
	const char *parameters;
	bool folds;
};

FIXTURE_VARIANT_ADD(fed, folded) { "feed=manual", true };
FIXTURE_VARIANT_ADD(fed, unfolded) { "feed=manual fold=0", false };

FIXTURE_SETUP(fed)
{
	self->fd = load_and_open(variant->parameters);
	ASSERT_GE(self->fd, 0);
}

FIXTURE_TEARDOWN(fed)
{
}

static __u64 taken(int fd, __u32 source)
{
	return account(fd, source, 0).counts.taken;
}

TEST_F(fed, the_first_interval_is_whole_and_a_sample_has_no_skid)
{
	const struct ev5prof_sample *sample;
	struct records records;

	ASSERT_EQ(0, TRY(self->fd, EMU_WRITE, emu_state, .pmctr = 0x000000ff00000300));
	ASSERT_EQ(0, start_at(self->fd, LOADS, 1024));
	feed(self->fd, 0x100, EV5PROF_EV_LOADS, 1023);
	EXPECT_EQ(1, chip(self->fd).count[1]);
	feed(self->fd, 0x200, EV5PROF_EV_LOADS, 1);
	feed(self->fd, 0x300, EV5PROF_EV_LOADS, 1023);
	records = read_records(self->fd, 4096);
	ASSERT_EQ(1, count_samples(records));
	sample = next_record(records, NULL, EV5PROF_RECORD_SAMPLE);
	EXPECT_EQ(0x200, sample->pc);
	EXPECT_EQ(1024, sample->events);
	EXPECT_EQ(LOADS, sample->source);
	EXPECT_EQ(EV5PROF_SAMPLE_SYNTHETIC | EV5PROF_SAMPLE_FED, sample->flags);
	EXPECT_EQ(variant->folds ? 1 : 7, query(self->fd, LOADS).interrupts);
}

TEST_F(fed, a_set_applies_at_once_and_changes_the_weight)
{
	__u64 weights[3] = {}, *next = weights;
	struct records records;

	ASSERT_EQ(0, start_at(self->fd, LOADS, 2560));
	feed(self->fd, 0, EV5PROF_EV_LOADS, 2560);
	ASSERT_EQ(0, TRY(self->fd, SET, set, LOADS, .interval = 512));
	feed(self->fd, 0, EV5PROF_EV_LOADS, 1024);
	records = read_records(self->fd, 4096);
	ASSERT_EQ(3, count_samples(records));
	each_sample(sample, records)
		*next++ = sample->events;
	EXPECT_EQ(2560, weights[0]);
	EXPECT_EQ(512, weights[1]);
	EXPECT_EQ(512, weights[2]);
}

TEST_F(fed, an_overflow_in_flight_at_a_stop_gives_no_sample)
{
	struct ev5prof_emu_batch batch = { 0, 256, EV5PROF_EV_LOADS, EV5PROF_MODE_USER };

	ASSERT_EQ(0, start_at(self->fd, LOADS, 256));
	ASSERT_EQ(0, feed_with(self->fd, EV5PROF_FEED_MASKED, batch));
	EXPECT_EQ(REQUEST1, chip(self->fd).requests);
	ASSERT_EQ(0, stop(self->fd, LOADS));
	EXPECT_EQ(1, query(self->fd, LOADS).strays);
	EXPECT_EQ(0, taken(self->fd, LOADS));
	EXPECT_EQ(0, chip(self->fd).requests);
	EXPECT_EQ(0, chip(self->fd).reload[1]);
	EXPECT_EQ(1, chip(self->fd).count[1]);
}

TEST_F(fed, late_requests_are_served_from_counter_2_down_and_misses_are_counted)
{
	struct ev5prof_emu_batch batch = { 0, 3 * 65536, EV5PROF_EV_CYCLES, EV5PROF_MODE_PAL };
	__u8 sources[3] = {}, *next = sources;
	struct records records;

	ASSERT_EQ(0, start_at(self->fd, EV5PROF_TOTAL_CYCLES, 65536));
	ASSERT_EQ(0, start_at(self->fd, LOADS, 1024));
	ASSERT_EQ(0, TRY(self->fd, START, start, EV5PROF_RAW2, .event = EV5(CYCLES)));
	ASSERT_EQ(0, feed_with(self->fd, EV5PROF_FEED_MASKED, batch));
	batch.event = EV5PROF_EV_LOADS;
	ASSERT_EQ(0, feed_with(self->fd, EV5PROF_FEED_MASKED, batch));
	feed(self->fd, 0, EV5PROF_EV_STORES, 1);
	records = read_records(self->fd, 4096);
	ASSERT_EQ(3, count_samples(records));
	each_sample(sample, records)
		*next++ = sample->source;
	EXPECT_EQ(EV5PROF_RAW2, sources[0]);
	EXPECT_EQ(LOADS, sources[1]);
	EXPECT_EQ(EV5PROF_TOTAL_CYCLES, sources[2]);
	EXPECT_EQ(2, account(self->fd, EV5PROF_TOTAL_CYCLES, 0).counts.missed);
	EXPECT_EQ(191, account(self->fd, LOADS, 0).counts.missed);
}

TEST_F(fed, branches_and_mispredictions_exclude_each_other_in_both_orders)
{
	static const __u32 pair[] = { EV5PROF_BRANCH_INSTRUCTIONS, EV5PROF_BRANCH_MISPREDICTIONS };

	for (int first = 0; first < 2; first++) {
		__u64 before;

		ASSERT_EQ(0, start(self->fd, pair[first]));
		before = chip(self->fd).pmctr;
		EXPECT_EQ(EBUSY, start(self->fd, pair[!first]));
		EXPECT_EQ(pair[first], query(self->fd, pair[!first]).blocker);
		EXPECT_EQ(before, chip(self->fd).pmctr);
		ASSERT_EQ(0, stop(self->fd, pair[first]));
	}
}

TEST_F(fed, sel2_follows_what_counter_1_needs)
{
	ASSERT_EQ(0, TRY(self->fd, START, start, EV5PROF_RAW1, .event = EV5(CONDITIONAL_BRANCHES)));
	EXPECT_EQ(EBUSY, start(self->fd, EV5PROF_DCACHE_MISSES));
	ASSERT_EQ(0, start(self->fd, EV5PROF_BRANCH_MISPREDICTIONS));
	ASSERT_EQ(0, stop(self->fd, EV5PROF_BRANCH_MISPREDICTIONS));
	EXPECT_EQ(3, SEL2(chip(self->fd).pmctr));
	ASSERT_EQ(0, stop(self->fd, EV5PROF_RAW1));

	ASSERT_EQ(0, TRY(self->fd, EMU_WRITE, emu_state, .pmctr = 2));
	ASSERT_EQ(0, start(self->fd, EV5PROF_BRANCH_INSTRUCTIONS));
	EXPECT_EQ(0, SEL2(chip(self->fd).pmctr));
}

TEST_F(fed, each_mux_keeps_its_value)
{
	ASSERT_EQ(0, TRY(self->fd, START, start, EV5PROF_RAW1, .event = EV5(BCACHE_HITS)));
	ASSERT_EQ(0, TRY(self->fd, START, start, EV5PROF_RAW2, .event = EV5(SYSTEM_INVALIDATES)));
	ASSERT_EQ(0, start(self->fd, EV5PROF_TIME));
	EXPECT_EQ(5, chip(self->fd).mux1);
	EXPECT_EQ(6, chip(self->fd).mux2);
}

TEST_F(fed, a_register_is_written_only_while_nothing_runs)
{
	struct ev5prof_emu_state state = { .pmctr = 0x000000ff000030b0 };

	EXPECT_EQ(EINVAL, TRY(self->fd, EMU_WRITE, emu_state, .mux2 = 8));
	EXPECT_EQ(EINVAL, feed(self->fd, 0, EV5PROF_EV5_EVENTS, 1));
	EXPECT_EQ(ERANGE, TRY(self->fd, EMU_FEED, emu_feed, .length = 4097));
	ASSERT_EQ(0, CALL(self->fd, EMU_WRITE, &state));
	feed(self->fd, 0, EV5PROF_EV_LOADS, 2);
	EXPECT_EQ(0x101, CTR1(chip(self->fd).pmctr));
	EXPECT_EQ(REQUEST1, chip(self->fd).requests);
	ASSERT_EQ(0, TRY(self->fd, EMU_WRITE, emu_state, .requests = REQUEST1));
	EXPECT_EQ(0, chip(self->fd).requests);
	ASSERT_EQ(0, start(self->fd, EV5PROF_TIME));
	EXPECT_EQ(EBUSY, CALL(self->fd, EMU_WRITE, &state));
	EXPECT_EQ(EBUSY, TRY(self->fd, EMU_RATE, emu_rate, EV5PROF_EV_LOADS, EV5PROF_RATE_SET));
}

TEST_F(fed, starts_and_stops_never_change_another_counter)
{
	static const __u32 others[] = { EV5PROF_TIME, EV5PROF_DCACHE_MISSES };
	unsigned long long seed = 21164, loads = 0;

	ASSERT_EQ(0, start_at(self->fd, LOADS, 1792));
	for (int round = 0; round < 500; round++) {
		__u32 other = others[random_below(&seed, 2)];
		__u64 count = random_below(&seed, 3000);

		feed(self->fd, 0, EV5PROF_EV_LOADS, count);
		loads += count;
		ASSERT_EQ(0, (runs(self->fd, other) ? stop : start)(self->fd, other));
		ASSERT_EQ(loads & 0xffff, CTR1(chip(self->fd).pmctr));
		ASSERT_EQ(7 - loads / 256 % 7, chip(self->fd).count[1]);
		ASSERT_EQ(loads / 1792, taken(self->fd, LOADS));
	}
}

/* Both variants meet the same arithmetic, and so each other. */
TEST_F(fed, samples_fall_on_every_nth_event_of_a_random_trace)
{
	static const __u32 sources[] = { EV5PROF_TOTAL_ISSUES, LOADS, EV5PROF_DCACHE_MISSES };
	static const __u32 events[] = { EV5PROF_EV_INSTRUCTIONS, EV5PROF_EV_LOADS,
					EV5PROF_EV_DCACHE_MISSES };
	static const __u64 intervals[] = { 196608, 9984, 49152 };
	static struct ev5prof_emu_batch batches[EV5PROF_FEED_MAX_BATCHES];
	const struct ev5prof_sample *sample = NULL;
	unsigned long long seed = 5, totals[3] = {};
	struct records records;

	for (int i = 0; i < 3; i++)
		ASSERT_EQ(0, start_at(self->fd, sources[i], intervals[i]));
	for (size_t pc = 0; pc < ARRAY_SIZE(batches); pc++)
		batches[pc] = (struct ev5prof_emu_batch){
			pc, random_below(&seed, 40000), events[pc % 3], random_below(&seed, 5)
		};
	ASSERT_EQ(0, TRY(self->fd, EMU_FEED, emu_feed, .batches = (unsigned long)batches,
			 .length = ARRAY_SIZE(batches)));
	records = read_records(self->fd, 65536);
	for (size_t pc = 0; pc < ARRAY_SIZE(batches); pc++) {
		for (totals[pc % 3] += batches[pc].count; totals[pc % 3] >= intervals[pc % 3];
		     totals[pc % 3] -= intervals[pc % 3]) {
			sample = next_record(records, sample, EV5PROF_RECORD_SAMPLE);
			ASSERT_NE(NULL, sample);
			ASSERT_EQ(pc, sample->pc);
			ASSERT_EQ(sources[pc % 3], sample->source);
			ASSERT_EQ(batches[pc].mode, sample->mode);
		}
	}
	EXPECT_EQ(NULL, next_record(records, sample, EV5PROF_RECORD_SAMPLE));
}

/* Each event has its own PC, so the gaps between samples are the periods. */
TEST_F(fed, jitter_draws_single_events_from_half_to_one_and_a_half_intervals)
{
	struct ev5prof_start request = { LOADS, EV5PROF_START_JITTER | EV5PROF_START_INTERVAL,
					 .interval = 512 };
	static struct ev5prof_emu_batch batches[EV5PROF_FEED_MAX_BATCHES];
	unsigned int quarters[4] = {}, odd = 0, periods = 0;
	__u64 pc = 0, last = 0;
	struct records records;

	ASSERT_EQ(0, CALL(self->fd, START, &request));
	ASSERT_EQ(variant->folds, !!(request.source_flags & EV5PROF_SOURCE_JITTER));
	while (pc < 1 << 20) {
		for (size_t i = 0; i < ARRAY_SIZE(batches); i++)
			batches[i] = (struct ev5prof_emu_batch){ ++pc, 1, EV5PROF_EV_LOADS };
		ASSERT_EQ(0, TRY(self->fd, EMU_FEED, emu_feed, .batches = (unsigned long)batches,
				 .length = ARRAY_SIZE(batches)));
	}
	EXPECT_EQ(2, chip(self->fd).reload[1]);
	records = read_records(self->fd, 65536);
	each_sample(sample, records) {
		__u64 period = sample->pc - last;

		ASSERT_EQ(512, sample->events);
		ASSERT_TRUE(variant->folds ? period >= 256 && period <= 768 : period == 512);
		quarters[(period - 256) * 4 / 513]++;
		odd += period & 1;
		periods++;
		last = sample->pc;
	}
	/* These margins are six standard deviations: 13, 20 and 23. */
	EXPECT_LT(abs((int)periods - 2048), 80);
	for (int i = 0; i < 4 && variant->folds; i++)
		EXPECT_LT(abs((int)quarters[i] - 512), 120);
	EXPECT_LT(abs((int)odd - (variant->folds ? 1024 : 0)), 140);
}

int main(int argc, char **argv)
{
	return run_tests(argc, argv);
}
