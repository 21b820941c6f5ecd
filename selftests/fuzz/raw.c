// SPDX-License-Identifier: GPL-2.0-only
/* Copies of the device's stream, as 'ev5prof dump' reads them. */
#include <fcntl.h>
#include <unistd.h>

#include "dump_records.h"
#include "fuzz.h"

#define SAMPLE_WORDS	(sizeof(struct ev5prof_sample) / sizeof(u64))
#define HEADER(record, type)	{ sizeof(record), EV5PROF_RECORD_##type, 1, 1000 }

static void seed_samples(void)
{
	/* Three frames, and a part with one word of stack. */
	static const u64 tail[] = { 1, 2, 3, 1ULL << 32 | EV5PROF_PART_USER_STACK, 4 };
	u64 sample[SAMPLE_WORDS + COUNT_OF(tail)];
	u8 entry[sizeof(struct ev5prof_entry) + sizeof(sample)];

	memcpy(sample, &(struct ev5prof_sample){
		HEADER(sample, SAMPLE), .flags = EV5PROF_SAMPLE_IDLE, .kernel_depth = 1,
		.user_depth = 2,
	}, sizeof(struct ev5prof_sample));
	memcpy(sample + SAMPLE_WORDS, tail, sizeof(tail));
	fuzz_seed(sample, sizeof(sample));
	memcpy(entry, &(struct ev5prof_entry){ HEADER(entry, ENTRY), 9 }, sizeof(struct ev5prof_entry));
	memcpy(entry + sizeof(struct ev5prof_entry), sample, sizeof(sample));
	fuzz_seed(entry, sizeof(entry));
}

void fuzz_make_seeds(void)
{
	const struct {
		struct ev5prof_stream_record stream;
		struct ev5prof_source_record source;
		struct ev5prof_counts_record counts;
		struct ev5prof_cpu_record cpu;
		struct ev5prof_notices_lost_record lost;
	} notices = {
		{ HEADER(notices.stream, STREAM), EV5PROF_STREAM_MAGIC, 1, EV5PROF_BACKEND_EMU },
		{ HEADER(notices.source, SOURCE), EV5PROF_RAW0, .event.kind = EV5PROF_EVENT_PERF },
		{ HEADER(notices.counts, COUNTS), EV5PROF_RAW0 },
		{ HEADER(notices.cpu, CPU), EV5PROF_TIME, EV5PROF_CPU_OFFLINE },
		{ HEADER(notices.lost, NOTICES_LOST), 3 },
	};

	fuzz_seed(&notices, sizeof(notices));
	seed_samples();
}

void fuzz_one(const u8 *data, size_t size)
{
	int fd = open(fuzz_file(0, data, size), O_RDONLY);
	size_t cut;

	if (!ev5_raw_dump(fd, "it", fuzz_sink(), &cut))
		assert(cut <= size);
	close(fd);
}
