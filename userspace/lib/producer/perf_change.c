// SPDX-License-Identifier: LGPL-2.1-or-later
#include "producer/perf_change.h"

static void decode_map(union ev5_perf_record *record, struct ev5_change *change, char *build_id)
{
	*change = (struct ev5_change){
		.kind = EV5_CHANGE_MAP, record->map.pid, record->map.tid, .start = record->map.start,
		.size = record->map.size, .offset = record->map.offset, .name = record->map.path,
	};
	record->map.path[PATH_MAX] = '\0';
	/* The older record has its path where the newer has its file's identity. */
	if (record->header.type == PERF_RECORD_MMAP) {
		change->name = (char *)record + offsetof(union ev5_perf_record, map.major);
	} else if (record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		ev5_hex(build_id, record->map.id, ev5_min(record->map.id_size, sizeof(record->map.id)));
		change->build_id = *build_id ? build_id : NULL;
	} else {
		change->inode = record->map.inode;
	}
}

bool ev5_perf_change(union ev5_perf_record *record, struct ev5_change *change, char build_id[EV5_BUILD_ID_TEXT])
{
	switch (record->header.type) {
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		*change = (struct ev5_change){
			.kind = record->header.type == PERF_RECORD_FORK ? EV5_CHANGE_FORK : EV5_CHANGE_EXIT,
			record->task.pid, record->task.tid, record->task.ppid, record->task.ptid,
		};
		return true;
	case PERF_RECORD_COMM:
		record->comm.name[sizeof(record->comm.name) - 1] = '\0';
		*change = (struct ev5_change){
			.kind = record->header.misc & PERF_RECORD_MISC_COMM_EXEC ? EV5_CHANGE_EXEC : EV5_CHANGE_RENAME,
			record->comm.pid, record->comm.tid, .name = record->comm.name,
		};
		return true;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		decode_map(record, change, build_id);
		return true;
	case PERF_RECORD_CGROUP:
		record->cgroup.path[PATH_MAX - 1] = '\0';
		*change = (struct ev5_change){ .kind = EV5_CHANGE_CGROUP, .inode = record->cgroup.id, .name = record->cgroup.path };
		return true;
	default:
		return false;
	}
}
