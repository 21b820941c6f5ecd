/* SPDX-License-Identifier: GPL-2.0-only */
/* Loading the module and calling the device, through the ABI alone and not the library. */
#ifndef CLIENT_H
#define CLIENT_H

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "ev5prof.h"

#define MS		1000000ULL
#define MIB		(1ULL << 20)
#define LOADS		EV5PROF_LOAD_INSTRUCTIONS
#define MAX_SAMPLE_RATE	"/proc/sys/kernel/perf_event_max_sample_rate"
#define ADDRESS(pointer) ((unsigned long)(pointer))

/* The errno of an ioctl, or zero. */
#define CALL(fd, name, argument)	(ioctl(fd, EV5PROF_IOC_##name, argument) ? errno : 0)
/* The same with the argument's fields in place. */
#define TRY(fd, name, type, ...)	CALL(fd, name, (&(struct ev5prof_##type){ __VA_ARGS__ }))

#define EV5(name)	{ EV5PROF_EVENT_EV5, 0, EV5PROF_EV_##name }
#define PERF(type, config) { EV5PROF_EVENT_PERF, PERF_TYPE_##type, config }

static inline int unload(void)
{
	int err = syscall(SYS_delete_module, "ev5prof", O_NONBLOCK) ? errno : 0;

	syscall(SYS_delete_module, "test_pmu", O_NONBLOCK);
	return err;
}

static inline int load_file(const char *path, const char *parameters)
{
	int fd = open(path, O_RDONLY), err = syscall(SYS_finit_module, fd, parameters, 0) ? errno : 0;

	close(fd);
	return err;
}

/* Each test gets a module that is fresh. */
static inline int load(const char *parameters)
{
	unload();
	return load_file(getenv("EV5PROF_KO"), parameters);
}

static inline int open_device(void)
{
	return open(EV5PROF_DEVICE, O_RDWR | O_NONBLOCK);
}

static inline int load_and_open(const char *parameters)
{
	return load(parameters) ? -1 : open_device();
}

static inline struct ev5prof_info module_info(int fd)
{
	struct ev5prof_info result;

	if (CALL(fd, INFO, &result))
		abort();
	return result;
}

static inline struct ev5prof_query query(int fd, __u32 source)
{
	struct ev5prof_query result = { .source = source };

	if (CALL(fd, QUERY, &result))
		abort();
	return result;
}

static inline bool runs(int fd, __u32 source)
{
	return query(fd, source).flags & EV5PROF_SOURCE_RUNNING;
}

static inline int start(int fd, __u32 source)
{
	return TRY(fd, START, start, .source = source);
}

static inline int start_at(int fd, __u32 source, __u64 interval)
{
	return TRY(fd, START, start, source, EV5PROF_START_INTERVAL, .interval = interval);
}

static inline int stop(int fd, __u32 source)
{
	return TRY(fd, STOP, stop, .source = source);
}

static inline struct ev5prof_account account(int fd, __u32 source, __u32 cpu)
{
	struct ev5prof_account result = { source, cpu };

	if (CALL(fd, ACCOUNT, &result))
		abort();
	return result;
}

/* The sum over all CPUs. */
static inline struct ev5prof_counts totals(int fd, __u32 source)
{
	union {
		struct ev5prof_counts counts;
		__u64 words[sizeof(struct ev5prof_counts) / sizeof(__u64)];
	} sum = {}, one;

	for (__u32 cpu = module_info(fd).cpus; cpu--;) {
		one.counts = account(fd, source, cpu).counts;
		for (size_t i = 0; i < sizeof(sum) / sizeof(__u64); i++)
			sum.words[i] += one.words[i];
	}
	return sum.counts;
}

static inline __u64 intervals_in(struct ev5prof_counts counts)
{
	return counts.taken + counts.missed + counts.throttled;
}

static inline bool balances(struct ev5prof_counts counts)
{
	return counts.taken == counts.kept + counts.outside + counts.lost_full + counts.lost_nested;
}

static inline struct ev5prof_emu_state chip(int fd)
{
	struct ev5prof_emu_state state = {};

	if (CALL(fd, EMU_READ, &state))
		abort();
	return state;
}

static inline int feed_with(int fd, __u32 flags, struct ev5prof_emu_batch batch)
{
	return TRY(fd, EMU_FEED, emu_feed, .flags = flags, .batches = (unsigned long)&batch,
		   .length = 1);
}

/* In user mode, to CPU 0. */
static inline int feed(int fd, __u64 pc, __u32 event, __u64 count)
{
	return feed_with(fd, 0, (struct ev5prof_emu_batch){ pc, count, event, EV5PROF_MODE_USER });
}

/* For load-instructions, started at an interval of 256. */
static inline void make_samples(int fd, __u64 pc, __u64 count)
{
	if (feed(fd, pc, EV5PROF_EV_LOADS, 256 * count))
		abort();
}

static inline void *map(int fd, size_t length, off_t offset)
{
	return mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset);
}

static inline int map_error(int fd, size_t length, off_t offset)
{
	void *base = map(fd, length, offset);

	if (base == MAP_FAILED)
		return errno;
	/* An injected failure can hit this too. */
	return munmap(base, length) && munmap(base, length);
}

static inline bool write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);
	bool done = write(fd, text, strlen(text)) > 0;

	close(fd);
	return done;
}

/* Sets the rate past which perf throttles an event. Returns the one before, or 0 if it fails. */
static inline int swap_sample_rate(int rate)
{
	int fd = open(MAX_SAMPLE_RATE, O_RDWR);
	char before[16] = {}, text[16];
	bool done = read(fd, before, sizeof(before) - 1) > 0 && pwrite(fd, text, sprintf(text, "%d", rate), 0) > 0;

	close(fd);
	return done ? atoi(before) : 0;
}

/* Plugs or unplugs the second CPU. */
static inline bool set_online(bool online)
{
	return write_file("/sys/devices/system/cpu/cpu1/online", online ? "1" : "0");
}

static inline __u64 now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000 * MS + time.tv_nsec;
}

static inline int pin(unsigned int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	return sched_setaffinity(0, sizeof(set), &set);
}

static inline bool counts_instructions(void)
{
	return !strcmp(getenv("EV5PROF_ICOUNT") ?: "", "1");
}

static inline int keep_other_tasks_out(void)
{
	return sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 99 });
}

#define RECORDS_BYTES	(32 * MIB)

/* All that could be read, as whole records. */
struct records {
	char *bytes;
	size_t size;
};

static inline struct records read_records(int fd, size_t step)
{
	struct records records = { malloc(RECORDS_BYTES) };
	ssize_t got;

	while (records.size + step < RECORDS_BYTES &&
	       (got = read(fd, records.bytes + records.size, step)) > 0)
		records.size += got;
	return records;
}

/* The first record of @type after @last, which may be NULL. */
static inline void *next_record(struct records records, const void *last, __u16 type)
{
	const struct ev5prof_record *record = last;
	size_t at = record ? (char *)record - records.bytes + record->size : 0;

	for (; at < records.size; at += record->size) {
		record = (void *)(records.bytes + at);
		if (record->size < sizeof(*record) || at + record->size > records.size)
			abort();
		if (record->type == type)
			return (void *)record;
	}
	return NULL;
}

#define each_record(name, kind, type, records)					\
	for (const struct ev5prof_##kind *name = NULL;				\
	     (name = next_record(records, name, EV5PROF_RECORD_##type));)
#define each_sample(name, records)	each_record(name, sample, SAMPLE, records)

static inline size_t count_samples(struct records records)
{
	size_t count = 0;

	each_sample(sample, records)
		count++;
	return count;
}

#endif
