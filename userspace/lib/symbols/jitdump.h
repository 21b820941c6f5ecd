/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* jit-PID.dump, after Linux's tools/perf/Documentation/jitdump-specification.txt. It is read as it grows. */
#ifndef EV5_JITDUMP_H
#define EV5_JITDUMP_H

#include "symbols/symtab.h"

/* Where a record's body is in the file. */
struct ev5_jit_place {
	u64 offset;
	u32 size;
};

/* A function at an address, from a time on. */
struct ev5_jit_load {
	/* Zero if the file's times are not those of CLOCK_MONOTONIC. */
	u64 time;
	u64 start;
	u64 size;
	/* Its address when it was first loaded, which its lines have. */
	u64 first_start;
	u64 name;
	struct ev5_jit_place lines;
	struct ev5_jit_place unwinding;
};

/* Valid when zeroed. */
struct ev5_jitdump {
	/* Of the next record, and zero before the header has been read. */
	u64 offset;
	/* Set beforehand if the samples are not timed by CLOCK_MONOTONIC. */
	bool ignores_times;
	u8 line_shift;
	/* Nothing more is read from one that is damaged or past the limits. */
	bool is_given_up;
	DECLARE_ARRAY(struct ev5_jit_load) loads;
	struct ev5_strings names;
	/* From the runtime's number for a function to one more than its place among @loads. */
	struct ev5_map numbers;
	/* From a block of addresses to one more than the place of its newest link. */
	struct ev5_map blocks;
	DECLARE_ARRAY(struct ev5_jit_link { u32 load; u32 older; }) links;
	/* Of the last record. */
	u64 latest;
	/* For the next load. */
	struct ev5_jit_place lines;
	struct ev5_jit_place unwinding;
	struct ev5_bytes record;
};

bool ev5_is_jitdump(const char *path);
/* Reads the whole records that have been added. */
void ev5_jitdump_read(struct ev5_jitdump *dump, int fd);
void ev5_jitdump_free(struct ev5_jitdump *dump);
/* What was at @address from @first to @last, or NULL; also if that was more than one function, which sets @is_disputed. */
const struct ev5_jit_load *ev5_jitdump_find(const struct ev5_jitdump *dump, u64 address, u64 first, u64 last, bool *is_disputed);
/* What these two give lasts until the next call. The first gives the file, or NULL. */
const char *ev5_jitdump_line(struct ev5_jitdump *dump, int fd, const struct ev5_jit_load *load, u64 address, u32 *line);
/* Its .eh_frame, and the address which that is meant to have. */
struct ev5_cursor ev5_jitdump_frames(struct ev5_jitdump *dump, int fd, const struct ev5_jit_load *load, u64 *address);

#endif
