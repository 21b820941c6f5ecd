/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parts of the perf.data export. */
#ifndef EV5_PERF_H
#define EV5_PERF_H

#include "export/common.h"
#include "producer/perf_format.h"

/* What ends each record that is not a sample. @event is a row of the sources. */
struct ev5_perf_moment {
	u32 pid;
	u32 tid;
	u64 time;
	u64 cpu;
	u64 event;
};

#define EV5_PERF_SAMPLE_TYPE	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | \
				 PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)
/* The page below perf's marks of a mode, where no sample is put. */
#define EV5_PERF_NO_KERNEL	(-8192ULL)

struct ev5_window {
	u64 start;
	u64 size;
};

struct ev5_perf_file {
	struct ev5_view *view;
	FILE *out;
	/* It cannot seek, and so gets perf's format for pipes. */
	bool is_pipe;
	u32 sources[EV5PROF_COUNTERS];
	size_t source_count;
	struct ev5_perf_moment now;
	struct ev5_bytes records;
	size_t record_start;
	struct ev5_bytes build_ids;
};

void ev5_perf_open(struct ev5_perf_file *file, struct ev5_view *view, FILE *out);
void ev5_perf_close(struct ev5_perf_file *file);
/* Between these two, the record's body is added to @file->records. */
void ev5_perf_begin(struct ev5_perf_file *file, u32 type, u16 misc);
void ev5_perf_end(struct ev5_perf_file *file);
/* A record of @header.size bytes of @body, then @name unless that is NULL, and then @file->now. */
void ev5_perf_record(struct ev5_perf_file *file, struct perf_event_header header, const void *body,
		     const char *name);
void ev5_perf_mapping(struct ev5_perf_file *file, struct ev5_window window, u64 offset,
		      const char *path, const char *build_id);
/* Gives perf the kernel that it insists on: an empty one, which no real one matches. */
void ev5_perf_disown_kernel(struct ev5_perf_file *file);
void ev5_perf_kernel_symbol(struct ev5_perf_file *file, struct ev5_window window, const char *name);
void ev5_perf_list_build_id(struct ev5_perf_file *file, const char *path, const char *hex);

/* A file that has only the names of an object's functions, for when perf has no other. */
struct ev5_stand_ins {
	struct ev5_view *view;
	/* NULL if there is no place for them. */
	const char *folder;
	/* For each object its last symbol, and for each symbol the one before. */
	u32 *last;
	u32 *before;
	/* For each symbol, its offset in its file. */
	u64 *offsets;
	/* Numbers the functions of all files, since perf may compare their offsets alone. */
	struct ev5_map slots;
	/* The first error, which ends the export. */
	int err;
};

void ev5_stand_ins_init(struct ev5_stand_ins *stand_ins, struct ev5_view *view, const char *folder);
void ev5_stand_ins_free(struct ev5_stand_ins *stand_ins);
/* Returns the file's path, to be freed, or NULL. */
char *ev5_stand_in_write(struct ev5_stand_ins *stand_ins, u64 object);

/* Where code lies in the address spaces that perf is told of. */
struct ev5_perf_layout;

struct ev5_perf_layout *ev5_perf_layout_open(struct ev5_perf_file *file, const char *folder);
int ev5_perf_layout_close(struct ev5_perf_layout *layout);
/* In the process of the file's present moment. Writes the records that perf needs first. */
u64 ev5_perf_address(struct ev5_perf_layout *layout, const struct ev5_thread *thread,
		     struct ev5_view_frame frame);

#define EV5_PERF_KERNEL_HALF	(1ULL << 63)

static inline bool ev5_perf_is_kernel(u64 address)
{
	return address >= EV5_PERF_KERNEL_HALF;
}

#endif
