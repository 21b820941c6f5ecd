/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The profile file, as Documentation/format.rst describes it. */
#ifndef EV5_FILE_H
#define EV5_FILE_H

#include "profile/profile.h"

#define EV5_DEFAULT_FILE	"ev5prof.data"
/* A file of a series is named HOST-TIME.ev5prof. These are the time's strftime(3) format, and patterns. */
#define EV5_SERIES_SECONDS	"%Y%m%dT%H%M%S"
#define EV5_SIX_DIGITS		"[0-9][0-9][0-9][0-9][0-9][0-9]"
#define EV5_SERIES_TIME		"-[0-9][0-9]" EV5_SIX_DIGITS "T" EV5_SIX_DIGITS "." EV5_SIX_DIGITS "Z"
#define EV5_SERIES_SUFFIX	".ev5prof"
#define EV5_FILE_MAGIC		"EV5PROF\n"
#define EV5_FILE_VERSION	1
#define EV5_MAX_CHUNK_BYTES	(16U << 20)

struct ev5_file_header {
	char magic[8];
	u64 version;
};

/* The checksum covers the two sizes and the stored bytes. */
struct ev5_chunk_header {
	u32 stored_bytes;
	u32 plain_bytes;
	u32 checksum;
};

enum ev5_entry_tag {
	EV5_ENTRY_STRINGS = 1,
	EV5_ENTRY_SAMPLES = 2,
	/* Plus an enum ev5_table. */
	EV5_ENTRY_ROWS = 16,
};

enum ev5_sample_column {
	EV5_SAMPLE_NODE,
	EV5_SAMPLE_THREAD,
	/* Microseconds since the sample before. */
	EV5_SAMPLE_DELAY,
	/* How many more samples the row stands for. Only counted samples have this column. */
	EV5_SAMPLE_REPEATS,
	EV5_SAMPLE_COLUMNS
};

/* Samples of one source, CPU and weight. Valid with @source and @cpu set. */
struct ev5_run {
	u64 source;
	u64 cpu;
	u64 events;
	u64 first_us;
	u64 last_us;
	size_t count;
	u32 (*samples)[EV5_SAMPLE_REPEATS];
};

#define EV5_RUN_SAMPLES	4096

struct ev5_writer;

/* Fails early if @path cannot be written, but leaves an existing file alone. */
struct ev5_writer *ev5_writer_open(const char *path, struct ev5_profile *profile);
/* Writes to a file that stays the caller's. @name is for errors. */
struct ev5_writer *ev5_writer_open_fd(int fd, const char *name, struct ev5_profile *profile);
/* Puts the file in its place, keeping an existing one as .old. */
int ev5_writer_publish(struct ev5_writer *writer);
/* Takes the run's samples, and empties it. An error shows at the next flush. */
void ev5_writer_take(struct ev5_writer *writer, struct ev5_run *run);
/* Likewise the profile's buckets, in each of which all samples weigh the same. They get the time @ns. */
#define EV5_OWN_TIMES	UINT64_MAX
void ev5_writer_take_buckets(struct ev5_writer *writer, u64 ns);
/* Writes all that has been added to the profile or taken since the last flush. */
int ev5_writer_flush(struct ev5_writer *writer);
/* Whether it writes a file of its own, in which it can go back. */
bool ev5_writer_can_sketch(const struct ev5_writer *writer);
/* Flushes, and adds the buckets without taking them. Whatever is written next takes their place. */
int ev5_writer_sketch(struct ev5_writer *writer, u64 ns);
/* Removes a file that was never published. */
int ev5_writer_close(struct ev5_writer *writer);

static inline void ev5_run_add(struct ev5_writer *writer, struct ev5_run *run, u32 node, u32 thread,
			       u64 events, u64 ns)
{
	u64 us = ns / NS_PER_US;
	u32 *sample;

	if (!run->count || run->count == EV5_RUN_SAMPLES || events != run->events ||
	    us - run->last_us > UINT32_MAX) {
		ev5_writer_take(writer, run);
		run->samples = run->samples ?: ev5_alloc(EV5_RUN_SAMPLES, sizeof(*run->samples));
		run->events = events;
		run->first_us = us;
		run->last_us = us;
	}
	sample = run->samples[run->count++];
	sample[EV5_SAMPLE_NODE] = node;
	sample[EV5_SAMPLE_THREAD] = thread;
	sample[EV5_SAMPLE_DELAY] = us - run->last_us;
	run->last_us = us;
}

u32 ev5_chunk_checksum(const struct ev5_chunk_header *header, const void *stored);

#endif
