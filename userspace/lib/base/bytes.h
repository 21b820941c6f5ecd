/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Bytes that are written, with the variable-length numbers of profiles and protocol buffers, and bytes that are read. */
#ifndef EV5_BYTES_H
#define EV5_BYTES_H

#include "base/util.h"

#define EV5_MAX_VARINT_BYTES	10

struct ev5_bytes {
	u8 *at;
	size_t count;
	size_t capacity;
};

/* Where the next @size bytes can be put. The caller then adds to the count. */
static inline void *ev5_bytes_room(struct ev5_bytes *bytes, size_t size)
{
	ev5_reserve_unset(bytes, bytes->count + size);
	return bytes->at + bytes->count;
}

static inline void ev5_bytes_add(struct ev5_bytes *bytes, const void *data, size_t size)
{
	if (size)
		memcpy(ev5_bytes_room(bytes, size), data, size);
	bytes->count += size;
}

/* Returns the byte after the number. */
static inline u8 *ev5_varint(u8 *next, u64 number)
{
	for (; number >= 0x80; number >>= 7)
		*next++ = number | 0x80;
	*next++ = number;
	return next;
}

static inline void ev5_bytes_number(struct ev5_bytes *bytes, u64 number)
{
	u8 *end = ev5_varint(ev5_bytes_room(bytes, EV5_MAX_VARINT_BYTES), number);

	bytes->count = end - bytes->at;
}

/* Adds the size, and then the data. */
static inline void ev5_bytes_counted(struct ev5_bytes *bytes, const void *data, size_t size)
{
	ev5_bytes_number(bytes, size);
	ev5_bytes_add(bytes, data, size);
}

/* Once it has run off its end it yields zeroes, and @bad stays set. */
struct ev5_cursor {
	const u8 *next;
	const u8 *end;
	bool bad;
};

static inline size_t ev5_left(struct ev5_cursor cursor)
{
	return cursor.end - cursor.next;
}

/* The next @count items of @size bytes, or else none. */
static inline struct ev5_cursor ev5_take(struct ev5_cursor *cursor, u64 count, size_t size)
{
	const u8 *start = cursor->next;

	if (count > ev5_left(*cursor) / size)
		cursor->bad = true;
	else if (count)
		cursor->next += count * size;
	return (struct ev5_cursor){ start, cursor->next, cursor->bad };
}

/* A little-endian number of up to 8 bytes. */
static inline u64 ev5_take_fixed(struct ev5_cursor *cursor, size_t size)
{
	u64 number = 0;

	if (ev5_left(*cursor) < size) {
		cursor->bad = true;
		return 0;
	}
	memcpy(&number, cursor->next, size);
	cursor->next += size;
	return number;
}

static inline u64 ev5_take_word(struct ev5_cursor *cursor)
{
	return ev5_take_fixed(cursor, sizeof(u64));
}

static inline u64 ev5_take_number(struct ev5_cursor *cursor)
{
	u64 number = 0;

	for (unsigned int shift = 0; shift < 64 && cursor->next < cursor->end; shift += 7) {
		u8 byte = *cursor->next++;

		number |= (u64)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return number;
	}
	cursor->bad = true;
	return 0;
}

static inline u64 ev5_take_signed(struct ev5_cursor *cursor)
{
	const u8 *start = cursor->next;
	u64 number = ev5_take_number(cursor), bits = 7 * (cursor->next - start);

	return bits && bits < 64 && number >> (bits - 1) ? number - (1ULL << bits) : number;
}

/* What follows the first @offset bytes. */
static inline struct ev5_cursor ev5_from(struct ev5_cursor cursor, u64 offset)
{
	ev5_take(&cursor, offset, 1);
	return cursor.bad ? (struct ev5_cursor){ .bad = true } : cursor;
}

/* The number of @size bytes at that offset, or zero. */
static inline u64 ev5_fixed_at(struct ev5_cursor cursor, u64 offset, size_t size)
{
	cursor = ev5_from(cursor, offset);
	return ev5_take_fixed(&cursor, size);
}

/* A text that ends in a zero; or else an empty one. */
static inline const char *ev5_take_text(struct ev5_cursor *cursor)
{
	const u8 *start = cursor->next, *zero = ev5_left(*cursor) ? memchr(start, 0, ev5_left(*cursor)) : NULL;

	cursor->bad |= !zero;
	cursor->next = zero ? zero + 1 : start;
	return zero ? (const char *)start : "";
}

#endif
