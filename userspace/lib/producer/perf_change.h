/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernel's records of forks, execs and mappings, which are the same in perf's rings and in its files. */
#ifndef EV5_PERF_CHANGE_H
#define EV5_PERF_CHANGE_H

#include <limits.h>

#include "producer/perf_format.h"
#include "sources/event.h"
#include "symbols/binary.h"

/* The layouts are those of linux/perf_event.h. */
union ev5_perf_record {
	struct perf_event_header header;
	struct {
		struct perf_event_header header;
		u32 pid, ppid, tid, ptid;
	} task;
	struct {
		struct perf_event_header header;
		u32 pid, tid;
		char name[64];
	} comm;
	struct {
		struct perf_event_header header;
		u32 pid, tid;
		u64 start, size, offset;
		union {
			struct { u32 major, minor; u64 inode, generation; };
			struct { u8 id_size, reserved[3], id[EV5_PERF_BUILD_ID_BYTES]; };
		};
		u32 protection, flags;
		char path[PATH_MAX + 64];
	} map;
	struct {
		struct perf_event_header header;
		u64 id, count;
	} lost;
	struct {
		struct perf_event_header header;
		u64 id;
		char path[PATH_MAX];
	} cgroup;
};

/* Returns whether the record is a change. That gets no time, and its texts lie in @record and @build_id. */
bool ev5_perf_change(union ev5_perf_record *record, struct ev5_change *change, char build_id[EV5_BUILD_ID_TEXT]);

#endif
