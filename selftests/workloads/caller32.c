// SPDX-License-Identifier: GPL-2.0-only
/*
 * An i386 client of feed=manual, with no C library. It uses each kind of pointer in the ABI.
 * Its status is zero, or the number of the step that failed.
 */
#include "ev5prof.h"

enum { EXIT = 1, OPEN = 5, IOCTL = 54, MMAP2 = 192, READ_WRITE = 2, SHARED = 1, PAGE = 4096 };

#define ADDRESS(pointer)	((unsigned long)(pointer))
#define SOURCE			EV5PROF_LOAD_INSTRUCTIONS

static long call(long number, long a, long b, long c, long d, long e, long f)
{
	asm volatile("push %6; push %%ebp; mov 4(%%esp), %%ebp; int $0x80; pop %%ebp; add $4, %%esp"
		     : "+a"(number) : "b"(a), "c"(b), "d"(c), "S"(d), "D"(e), "g"(f) : "memory");
	return number;
}

static void expect(int holds)
{
	static int step;

	step++;
	if (!holds)
		call(EXIT, step, 0, 0, 0, 0, 0);
}

static void control(int fd, unsigned int number, void *argument)
{
	expect(!call(IOCTL, fd, number, ADDRESS(argument), 0, 0, 0));
}

static __u8 first_cpu = 1;
static __u64 drained[32];
static struct ev5prof_emu_batch batches[] = {
	{ 0x100000001, 3 * 256, EV5PROF_EV_LOADS, EV5PROF_MODE_USER },
	{ 0x200000000, 5 * 256, EV5PROF_EV_LOADS, EV5PROF_MODE_USER },
};

static struct ev5prof_config config = { EV5PROF_CONFIG_TABLE };
static struct ev5prof_range range = { 0x100000000, 0x100000002, 0, SOURCE };
static struct ev5prof_ranges ranges = { .length = 1 };
static struct ev5prof_start start = { SOURCE, EV5PROF_START_INTERVAL, .interval = 256 };
static struct ev5prof_emu_feed feed = { .length = 2 };
static struct ev5prof_drain drain = { .bytes = sizeof(drained) };

void _start(void)
{
	int fd = call(OPEN, ADDRESS(EV5PROF_DEVICE), READ_WRITE, 0, 0, 0, 0);
	const struct ev5prof_entry *entry = (void *)drained;
	const __u64 *counters;

	ranges.ranges = ADDRESS(&range);
	start.cpus = (struct ev5prof_cpus){ ADDRESS(&first_cpu), sizeof(first_cpu) };
	feed.batches = ADDRESS(batches);
	drain.buffer = ADDRESS(drained);
	control(fd, EV5PROF_IOC_CONFIGURE, &config);
	control(fd, EV5PROF_IOC_RANGES, &ranges);
	control(fd, EV5PROF_IOC_START, &start);
	control(fd, EV5PROF_IOC_EMU_FEED, &feed);
	control(fd, EV5PROF_IOC_DRAIN, &drain);
	expect(drain.bytes == entry->header.size && entry->count == 5);
	counters = (void *)call(MMAP2, 0, PAGE, 1, SHARED, fd, EV5PROF_COUNTERS_OFFSET / PAGE);
	expect(ADDRESS(counters) % PAGE == 0 && counters[1] == 3);
	call(EXIT, 0, 0, 0, 0, 0, 0);
}
