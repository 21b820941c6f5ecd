// SPDX-License-Identifier: LGPL-2.1-or-later
#include <limits.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "producer/sideband.h"

#define ROOT_RING_BYTES	(512UL << 10)
/* A user may lock 516 KiB for each CPU, and needs most of that for perf itself. */
#define USER_RING_BYTES	(128UL << 10)

/* What a read of an event gives. */
struct reading {
	u64 count;
	u64 enabled_ns;
	u64 lost;
};

static size_t ring_bytes(void)
{
	return ev5_max(geteuid() ? USER_RING_BYTES : ROOT_RING_BYTES, getpagesize());
}

/* It asks for no build ids: on many kernels that corrupts the records of other people's events. */
static int open_dummy(const struct ev5_sideband *sideband, u32 cpu)
{
	pid_t pid = sideband->pid;
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | EV5_PERF_FORMAT_LOST,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
		.task = 1,
		.comm = 1,
		.comm_exec = 1,
		.mmap = !sideband->is_sparing,
		.mmap2 = !sideband->is_sparing,
		.cgroup = sideband->tells_cgroups,
		.exclude_kernel = 1,
		.inherit = pid >= 0,
		.disabled = pid >= 0,
		.enable_on_exec = pid >= 0,
		/* At once, so that a short-lived process's files can still be opened. */
		.watermark = !sideband->is_sparing,
		.wakeup_watermark = !sideband->is_sparing,
	};
	long fd = syscall(SYS_perf_event_open, &attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd >= 0 || errno != EINVAL)
		return (int)fd;
	attr.read_format &= ~EV5_PERF_FORMAT_LOST;
	return (int)syscall(SYS_perf_event_open, &attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

bool ev5_sideband_sees_all(void)
{
	int fd = open_dummy(&(struct ev5_sideband){ -1 }, sched_getcpu());

	return fd >= 0 && !close(fd);
}

static int open_event(struct ev5_sideband_cpu *cpu, const struct ev5_sideband *sideband)
{
	void *page;

	*cpu = (struct ev5_sideband_cpu){ cpu->cpu, open_dummy(sideband, cpu->cpu) };
	if (cpu->fd < 0)
		return -1;
	page = mmap(NULL, getpagesize() + ring_bytes(), PROT_READ | PROT_WRITE, MAP_SHARED, cpu->fd, 0);
	cpu->page = page == MAP_FAILED ? NULL : page;
	return cpu->page ? 0 : -1;
}

static void close_event(struct ev5_sideband_cpu *cpu)
{
	if (cpu->page)
		munmap(cpu->page, cpu->page->data_offset + cpu->page->data_size);
	if (cpu->fd >= 0)
		close(cpu->fd);
	cpu->page = NULL;
	cpu->fd = -1;
}

int ev5_sideband_add_cpu(struct ev5_sideband *sideband, u32 number)
{
	struct ev5_sideband_cpu *cpu = ev5_push(&sideband->cpus);

	*cpu = (struct ev5_sideband_cpu){ .cpu = number };
	return open_event(cpu, sideband) && errno != ENODEV ? -1 : 0;
}

const char *ev5_sideband_refusal(const struct ev5_sideband *sideband)
{
	if (sideband->cpus.at[sideband->cpus.count - 1].fd < 0)
		return "perf_event_open is refused (see kernel.perf_event_paranoid)";
	return "perf's buffers pass the limit of locked memory (see kernel.perf_event_mlock_kb)";
}

void ev5_sideband_close(struct ev5_sideband *sideband)
{
	ev5_each(cpu, &sideband->cpus)
		close_event(cpu);
	free(sideband->cpus.at);
	*sideband = (struct ev5_sideband){};
}

static void copy_out(void *to, const struct perf_event_mmap_page *page, u64 position, size_t size)
{
	const char *data = (const char *)page + page->data_offset;
	size_t at = position % page->data_size, first = ev5_min(size, page->data_size - at);

	memcpy(mempcpy(to, data + at, first), data, size - first);
}

/* @total is a CPU's losses so far, the first new one of which came after @time. */
static void note_losses(struct ev5_sideband *sideband, struct ev5_sideband_cpu *cpu, u64 total, u64 time)
{
	if (total <= cpu->lost)
		return;
	sideband->lost += total - cpu->lost;
	cpu->lost = total;
	sideband->handler(sideband->context, &(struct ev5_change){ time, .kind = EV5_CHANGE_GAP });
}

static struct reading read_event(const struct ev5_sideband_cpu *cpu)
{
	struct reading reading = {};

	return read(cpu->fd, &reading, sizeof(reading)) > 0 ? reading : (struct reading){};
}

static void read_cpu(struct ev5_sideband *sideband, struct ev5_sideband_cpu *cpu)
{
	struct perf_event_mmap_page *page = cpu->page;
	u64 head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE), first = page->data_tail, time = 0;
	char build_id[EV5_BUILD_ID_TEXT];
	union ev5_perf_record record;

	for (u64 tail = first; tail < head; tail += record.header.size) {
		struct ev5_change change = {};

		copy_out(&record, page, tail, sizeof(record.header));
		copy_out(&record, page, tail, ev5_min(record.header.size, sizeof(record)));
		/* Each record ends with its time. */
		copy_out(&time, page, tail + record.header.size - sizeof(time), sizeof(time));
		if (record.header.type == PERF_RECORD_LOST)
			note_losses(sideband, cpu, cpu->told_lost += record.lost.count, time);
		if (!ev5_perf_change(&record, &change, build_id))
			continue;
		change.time = time;
		sideband->handler(sideband->context, &change);
	}
	__atomic_store_n(&page->data_tail, head, __ATOMIC_RELEASE);
	/* perf tells of a loss only before its next record, which may never come. */
	if (__atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE) - first + sizeof(record) > page->data_size)
		note_losses(sideband, cpu, read_event(cpu).lost, time);
}

void ev5_sideband_read(struct ev5_sideband *sideband)
{
	ev5_each(cpu, &sideband->cpus)
		if (cpu->page)
			read_cpu(sideband, cpu);
}

/* Nothing announces a detachment, but the event's time stops. */
static bool is_attached(const struct ev5_sideband_cpu *cpu)
{
	u64 before = cpu->page ? read_event(cpu).enabled_ns : 0;

	return cpu->page && read_event(cpu).enabled_ns != before;
}

bool ev5_sideband_revive(struct ev5_sideband *sideband)
{
	bool revived = false;

	/* Events that follow a task outlast an unplug. */
	if (sideband->pid >= 0)
		return false;
	ev5_each(cpu, &sideband->cpus) {
		if (is_attached(cpu))
			continue;
		ev5_sideband_read(sideband);
		close_event(cpu);
		revived |= !open_event(cpu, sideband);
	}
	return revived;
}
