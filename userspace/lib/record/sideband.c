// SPDX-License-Identifier: LGPL-2.1-or-later
#include <limits.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "record/sideband.h"

#define RING_BYTES	(512UL << 10)

/* The layouts are those of linux/perf_event.h. Each record ends with its time. */
union record {
	struct perf_event_header header;
	struct {
		struct perf_event_header header;
		u32 pid, ppid, tid, ptid;
	} task;
	struct {
		struct perf_event_header header;
		u32 pid, tid;
		char name[16];
	} comm;
	struct {
		struct perf_event_header header;
		u32 pid, tid;
		u64 start, size, offset;
		union {
			struct {
				u32 major, minor;
				u64 inode, generation;
			};
			struct {
				u8 build_id_size, reserved[3], build_id[20];
			};
		};
		u32 protection, flags;
		char path[PATH_MAX + 64];
	} map;
};

static int open_event(struct ev5_sideband_cpu *cpu, pid_t pid)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
		.task = 1,
		.comm = 1,
		.comm_exec = 1,
		.mmap = 1,
		.mmap2 = 1,
		.build_id = 1,
		.exclude_kernel = 1,
		.inherit = pid >= 0,
		.disabled = pid >= 0,
		.enable_on_exec = pid >= 0,
		/* At once, so that a short-lived process's files can still be opened. */
		.watermark = 1,
		.wakeup_watermark = 1,
	};
	void *page;

	cpu->fd = (int)syscall(SYS_perf_event_open, &attr, pid, cpu->cpu, -1, PERF_FLAG_FD_CLOEXEC);
	if (cpu->fd < 0)
		return -1;
	page = mmap(NULL, getpagesize() + RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, cpu->fd, 0);
	cpu->page = page == MAP_FAILED ? NULL : page;
	return cpu->page ? 0 : -1;
}

static void close_event(struct ev5_sideband_cpu *cpu)
{
	if (cpu->page)
		munmap(cpu->page, getpagesize() + RING_BYTES);
	if (cpu->fd >= 0)
		close(cpu->fd);
	cpu->page = NULL;
	cpu->fd = -1;
}

int ev5_sideband_add_cpu(struct ev5_sideband *sideband, u32 number)
{
	struct ev5_sideband_cpu *cpu = ev5_push(&sideband->cpus);

	*cpu = (struct ev5_sideband_cpu){ .cpu = number };
	return open_event(cpu, sideband->pid) && errno != ENODEV ? -1 : 0;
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
	ev5_each(change, &sideband->changes)
		free(change->name);
	free(sideband->cpus.at);
	free(sideband->changes.at);
	*sideband = (struct ev5_sideband){};
}

static void decode_map(const union record *record, struct ev5_change *change)
{
	change->kind = EV5_CHANGE_MAP;
	change->pid = record->map.pid;
	change->tid = record->map.tid;
	change->start = record->map.start;
	change->size = record->map.size;
	change->offset = record->map.offset;
	change->name = ev5_format("%.*s", PATH_MAX, record->map.path);
	if (record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
		ev5_hex(change->build_id, record->map.build_id,
			ev5_min(record->map.build_id_size, sizeof(record->map.build_id)));
	else
		change->inode = record->map.inode;
}

static bool decode(const union record *record, struct ev5_change *change)
{
	switch (record->header.type) {
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		change->kind = record->header.type == PERF_RECORD_FORK ? EV5_CHANGE_FORK :
									 EV5_CHANGE_EXIT;
		change->pid = record->task.pid;
		change->tid = record->task.tid;
		change->parent_pid = record->task.ppid;
		change->parent_tid = record->task.ptid;
		return true;
	case PERF_RECORD_COMM:
		change->kind = record->header.misc & PERF_RECORD_MISC_COMM_EXEC ? EV5_CHANGE_EXEC :
										  EV5_CHANGE_RENAME;
		change->pid = record->comm.pid;
		change->tid = record->comm.tid;
		change->name = ev5_format("%.16s", record->comm.name);
		return true;
	case PERF_RECORD_MMAP2:
		decode_map(record, change);
		return true;
	default:
		change->kind = EV5_CHANGE_GAP;
		return record->header.type == PERF_RECORD_LOST;
	}
}

static void copy_out(void *to, const struct perf_event_mmap_page *page, u64 position, size_t size)
{
	const char *data = (const char *)page + page->data_offset;
	size_t at = position % RING_BYTES, first = ev5_min(size, RING_BYTES - at);

	memcpy(mempcpy(to, data + at, first), data, size - first);
}

static void read_cpu(struct ev5_sideband *sideband, struct perf_event_mmap_page *page)
{
	u64 head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
	union record record;

	for (u64 tail = page->data_tail; tail < head; tail += record.header.size) {
		struct ev5_change change = { .serial = sideband->serial++ };

		copy_out(&record, page, tail, sizeof(record.header));
		copy_out(&record, page, tail, ev5_min(record.header.size, sizeof(record)));
		copy_out(&change.time, page, tail + record.header.size - sizeof(u64), sizeof(u64));
		if (!decode(&record, &change))
			continue;
		if (sideband->preview)
			sideband->preview(sideband->previewer, &change);
		*ev5_push(&sideband->changes) = change;
	}
	__atomic_store_n(&page->data_tail, head, __ATOMIC_RELEASE);
}

static int compare_changes(const void *left, const void *right)
{
	const struct ev5_change *a = left, *b = right;

	return ev5_compare(a->time, b->time) ?: ev5_compare(a->serial, b->serial);
}

void ev5_sideband_read(struct ev5_sideband *sideband)
{
	struct ev5_change *changes = sideband->changes.at;
	u64 serial = sideband->serial;

	for (size_t i = 0; i < sideband->taken; i++)
		free(changes[i].name);
	sideband->changes.count -= sideband->taken;
	if (sideband->taken)
		memmove(changes, changes + sideband->taken, sideband->changes.count * sizeof(*changes));
	sideband->taken = 0;
	ev5_each(cpu, &sideband->cpus)
		if (cpu->page)
			read_cpu(sideband, cpu->page);
	if (sideband->serial != serial)
		ev5_sort(&sideband->changes, compare_changes);
}

const struct ev5_change *ev5_sideband_next(struct ev5_sideband *sideband, u64 horizon)
{
	if (sideband->taken == sideband->changes.count ||
	    sideband->changes.at[sideband->taken].time > horizon)
		return NULL;
	return &sideband->changes.at[sideband->taken++];
}

/* Nothing announces a detachment, but the event's time stops. */
static bool is_attached(const struct ev5_sideband_cpu *cpu)
{
	u64 before[2], after[2];

	return cpu->page && read(cpu->fd, before, sizeof(before)) == sizeof(before) &&
	       read(cpu->fd, after, sizeof(after)) == sizeof(after) && before[1] != after[1];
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
		revived |= !open_event(cpu, sideband->pid);
	}
	return revived;
}
