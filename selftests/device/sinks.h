/* SPDX-License-Identifier: GPL-2.0-only */
/* Getting at what rings, tables and ranges hold. */
#ifndef SINKS_H
#define SINKS_H

#include <poll.h>

#include "client.h"

#define DRAIN_STEP	65536

/* A range with its fields in place. */
#define ADD_RANGE(fd, ...)	change_ranges(fd, 0, &(struct ev5prof_range){ __VA_ARGS__ }, 1)
#define REMOVE_RANGE(fd, ...)	\
	change_ranges(fd, EV5PROF_RANGES_REMOVE, &(struct ev5prof_range){ __VA_ARGS__ }, 1)

static inline int change_ranges(int fd, __u32 flags, const struct ev5prof_range *ranges,
				__u32 length)
{
	return TRY(fd, RANGES, ranges, flags, length, ADDRESS(ranges));
}

/* One bucket, the first, for the time spent in user mode. */
static inline int count_user_time(int fd, pid_t pid)
{
	/* Nothing that runs lies above the stack. */
	return ADD_RANGE(fd, 0, ADDRESS(&fd), .bucket_shift = 63, .pid = pid);
}

static inline volatile __u64 *map_counters(int fd, size_t pages)
{
	void *counters = map(fd, pages * getpagesize(), EV5PROF_COUNTERS_OFFSET);

	if (counters == MAP_FAILED)
		abort();
	return counters;
}

/* A client that holds nothing hears every source, from now on. */
static inline void listen_to_all(int fd)
{
	if (poll(&(struct pollfd){ fd, POLLIN }, 1, 0) < 0)
		abort();
}

/* Adds the tables' entries to @records. Returns an errno. */
static inline int drain(int fd, struct records *records, size_t step)
{
	struct ev5prof_drain call;

	do {
		call = (struct ev5prof_drain){
			.buffer = ADDRESS(records->bytes + records->size), .bytes = step,
		};
		if (records->size + step > RECORDS_BYTES)
			abort();
		if (CALL(fd, DRAIN, &call))
			return errno;
		records->size += call.bytes;
	} while (call.more);
	return 0;
}

/* All that the rings hold, and then the tables if there are any. */
static inline struct records collect(int fd)
{
	struct records records = read_records(fd, DRAIN_STEP);
	int err = drain(fd, &records, DRAIN_STEP);

	if (err && err != ENODATA)
		abort();
	return records;
}

#define each_entry(name, records)	each_record(name, entry, ENTRY, records)

static inline const struct ev5prof_sample *sample_of(const struct ev5prof_entry *entry)
{
	return (const void *)entry->sample;
}

/* A sample or an entry. */
struct counted {
	const struct ev5prof_sample *sample;
	__u64 count;
	size_t next;
};

static inline bool next_counted(struct records records, struct counted *counted)
{
	while (counted->next < records.size) {
		const struct ev5prof_entry *entry = (void *)(records.bytes + counted->next);
		bool is_entry = entry->header.type == EV5PROF_RECORD_ENTRY;

		if (entry->header.size < sizeof(entry->header))
			abort();
		counted->next += entry->header.size;
		if (is_entry || entry->header.type == EV5PROF_RECORD_SAMPLE) {
			counted->sample = is_entry ? sample_of(entry) : (const void *)entry;
			counted->count = is_entry ? entry->count : 1;
			return true;
		}
	}
	return false;
}

#define each_counted(name, records) \
	for (struct counted name = {}; next_counted(records, &name);)

static inline __u64 sum_counts(struct records records)
{
	__u64 sum = 0;

	each_counted(counted, records)
		sum += counted.count;
	return sum;
}

static inline const struct ev5prof_part *find_part(const struct ev5prof_sample *sample, __u32 type)
{
	const __u64 *at = sample->frames + sample->kernel_depth + sample->user_depth;

	while ((const char *)at < (const char *)sample + sample->header.size) {
		const struct ev5prof_part *part = (const void *)at;

		if (part->type == type)
			return part;
		at = part->words + part->length;
	}
	return NULL;
}

static inline void burn(void)
{
	for (int i = 0; i < 200000; i++)
		asm volatile("");
}

static inline void work_until(__u64 time)
{
	while (now() < time)
		burn();
}

/* Works in user mode until the client has kept that many more samples of time. */
static inline void work_for(int fd, __u64 samples)
{
	samples += totals(fd, EV5PROF_TIME).kept;
	while (totals(fd, EV5PROF_TIME).kept < samples)
		burn();
}

/* The same while others do the work. */
static inline void wait_for(int fd, __u64 samples)
{
	samples += totals(fd, EV5PROF_TIME).kept;
	while (totals(fd, EV5PROF_TIME).kept < samples)
		usleep(5000);
}

static inline int target_process(int fd, pid_t pid)
{
	return TRY(fd, TARGET, target, EV5PROF_TARGET_PROCESS, EV5PROF_TARGET_ALONE, pid);
}

#define RULES_FLAGS	(EV5PROF_CONFIG_USER_STACK | EV5PROF_CONFIG_USER_RULES)

/* What EV5PROF_PART_LAYOUT is for this process and its children. It needs the source "time". */
static inline __u64 own_layout(void)
{
	int fd = open_device();
	struct ev5prof_config config = { RULES_FLAGS | EV5PROF_CONFIG_NO_KERNEL, .stack_bytes = 8 };
	__u64 layout = 0;
	struct records records;

	if (CALL(fd, CONFIGURE, &config) || target_process(fd, getpid()) || start(fd, EV5PROF_TIME))
		abort();
	work_for(fd, 1);
	stop(fd, EV5PROF_TIME);
	records = collect(fd);
	each_sample(sample, records)
		layout = find_part(sample, EV5PROF_PART_LAYOUT)->words[0];
	free(records.bytes);
	close(fd);
	return layout;
}

#endif
