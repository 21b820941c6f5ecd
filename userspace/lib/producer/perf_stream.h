/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The records of perf.data one after another, unpacked, in constant memory. */
#ifndef EV5_PERF_STREAM_H
#define EV5_PERF_STREAM_H

#include <zstd.h>

#include "base/bytes.h"
#include "producer/perf_format.h"

/* Compressed records may expand this many times. Copies of stacks that are mostly empty come nearest. */
#define EV5_PERF_MAX_EXPANSION	4096

enum ev5_perf_ending { EV5_PERF_GOES_ON, EV5_PERF_WHOLE, EV5_PERF_CUT, EV5_PERF_DAMAGED, EV5_PERF_TOO_LARGE };

/* The bytes from @next to @end are yet to be taken. */
struct ev5_perf_window {
	u8 *at;
	size_t next;
	size_t end;
};

/* Valid with @file, @offset and @left set. */
struct ev5_perf_stream {
	FILE *file;
	/* Of the next record in the file; and how much is still to be read, or UINT64_MAX if that is not known. */
	u64 offset;
	u64 left;
	enum ev5_perf_ending ending;
	struct ev5_perf_window stored;
	struct ev5_perf_window unpacked;
	ZSTD_DStream *zstd;
	ZSTD_inBuffer packed;
	bool is_unpacking;
	u64 unpacked_bytes;
};

struct ev5_perf_item {
	struct perf_event_header header;
	/* What follows the header. It lasts until the next call, and need not be aligned. */
	struct ev5_cursor body;
};

/* False at the end, which @stream->ending then describes. */
bool ev5_perf_next(struct ev5_perf_stream *stream, struct ev5_perf_item *item);
/* Passes over bytes that follow a record, and are no records. */
void ev5_perf_skip(struct ev5_perf_stream *stream, u64 bytes);
void ev5_perf_stream_free(struct ev5_perf_stream *stream);

#endif
