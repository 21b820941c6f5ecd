/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A growing buffer, and the variable-length numbers (LEB128) of profiles and protocol buffers. */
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

#endif
