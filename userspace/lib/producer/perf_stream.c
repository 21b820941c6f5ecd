// SPDX-License-Identifier: LGPL-2.1-or-later
#include <zstd_errors.h>

#include "producer/perf_stream.h"

/* A record has less than 64 KiB. */
#define WINDOW_BYTES	(256U << 10)
#define FREE_BYTES	(32U << 20)

static bool take(struct ev5_perf_stream *stream, struct ev5_perf_window *window, struct ev5_perf_item *item)
{
	size_t left = window->end - window->next;
	const u8 *record;

	if (left < sizeof(item->header))
		return false;
	record = window->at + window->next;
	memcpy(&item->header, record, sizeof(item->header));
	if (item->header.size < sizeof(item->header))
		stream->ending = EV5_PERF_DAMAGED;
	if (stream->ending || item->header.size > left)
		return false;
	item->body = (struct ev5_cursor){ record + sizeof(item->header), record + item->header.size };
	window->next += item->header.size;
	return true;
}

/* Returns the room that is left behind what has not been taken. */
static size_t make_room(struct ev5_perf_window *window)
{
	window->at = window->at ?: ev5_alloc(WINDOW_BYTES, 1);
	window->end -= window->next;
	memmove(window->at, window->at + window->next, window->end);
	window->next = 0;
	return WINDOW_BYTES - window->end;
}

static void read_more(struct ev5_perf_stream *stream)
{
	struct ev5_perf_window *window = &stream->stored;
	size_t room = make_room(window);
	size_t got = fread(window->at + window->end, 1, ev5_min(room, stream->left), stream->file);
	bool has_rest = window->end || stream->unpacked.next < stream->unpacked.end;

	window->end += got;
	stream->left -= stream->left == UINT64_MAX ? 0 : got;
	if (!got)
		stream->ending = has_rest || (stream->left && stream->left != UINT64_MAX) ? EV5_PERF_CUT : EV5_PERF_WHOLE;
}

/* All compressed records are parts of one zstd stream, and a record may span two of them. */
static void unpack_more(struct ev5_perf_stream *stream)
{
	struct ev5_perf_window *window = &stream->unpacked;
	size_t room = make_room(window), result;
	ZSTD_outBuffer out = { window->at + window->end, room };

	stream->zstd = stream->zstd ?: ev5_allocated(ZSTD_createDStream());
	result = ZSTD_decompressStream(stream->zstd, &out, &stream->packed);
	if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
		ev5_out_of_memory();
	window->end += out.pos;
	stream->unpacked_bytes += out.pos;
	stream->is_unpacking = out.pos == room || stream->packed.pos < stream->packed.size;
	if (ZSTD_isError(result))
		stream->ending = EV5_PERF_DAMAGED;
	else if (stream->unpacked_bytes > FREE_BYTES + EV5_PERF_MAX_EXPANSION * stream->offset)
		stream->ending = EV5_PERF_TOO_LARGE;
}

static void begin_to_unpack(struct ev5_perf_stream *stream, struct ev5_perf_item *item)
{
	struct ev5_cursor packed = item->body;

	if (item->header.type == EV5_PERF_COMPRESSED2)
		packed = ev5_take(&item->body, ev5_take_word(&item->body), 1);
	stream->packed = (struct ZSTD_inBuffer_s){ packed.next, ev5_left(packed) };
	stream->is_unpacking = true;
	if (packed.bad)
		stream->ending = EV5_PERF_DAMAGED;
}

bool ev5_perf_next(struct ev5_perf_stream *stream, struct ev5_perf_item *item)
{
	while (!stream->ending) {
		if (take(stream, &stream->unpacked, item))
			return true;
		if (stream->is_unpacking && !stream->ending) {
			unpack_more(stream);
		} else if (take(stream, &stream->stored, item)) {
			stream->offset += item->header.size;
			if (item->header.type != EV5_PERF_COMPRESSED && item->header.type != EV5_PERF_COMPRESSED2)
				return true;
			begin_to_unpack(stream, item);
		} else if (!stream->ending) {
			read_more(stream);
		}
	}
	return false;
}

void ev5_perf_skip(struct ev5_perf_stream *stream, u64 bytes)
{
	struct ev5_perf_window *window = &stream->stored;

	/* The window has the compressed record that is being unpacked. */
	if (stream->is_unpacking)
		stream->ending = EV5_PERF_DAMAGED;
	while (bytes && !stream->ending) {
		size_t part = ev5_min(bytes, window->end - window->next);

		window->next += part;
		stream->offset += part;
		bytes -= part;
		if (bytes)
			read_more(stream);
	}
	if (bytes && stream->ending == EV5_PERF_WHOLE)
		stream->ending = EV5_PERF_CUT;
}

void ev5_perf_stream_free(struct ev5_perf_stream *stream)
{
	ZSTD_freeDStream(stream->zstd);
	free(stream->stored.at);
	free(stream->unpacked.at);
}
