/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The two wire types of protocol buffers that pprof's format uses. */
#ifndef EV5_PROTOBUF_H
#define EV5_PROTOBUF_H

#include "export/common.h"

enum { EV5_WIRE_NUMBER = 0, EV5_WIRE_BYTES = 2, EV5_WIRE_BITS = 3 };

/* Zero is every field's default, and is left out. */
static inline void ev5_pb_number(struct ev5_bytes *message, u32 field, u64 number)
{
	if (!number)
		return;
	ev5_bytes_number(message, field << EV5_WIRE_BITS | EV5_WIRE_NUMBER);
	ev5_bytes_number(message, number);
}

static inline void ev5_pb_bytes(struct ev5_bytes *message, u32 field, const void *data, size_t size)
{
	ev5_bytes_number(message, field << EV5_WIRE_BITS | EV5_WIRE_BYTES);
	ev5_bytes_counted(message, data, size);
}

/* Moves @inner, a message or packed numbers, into @message. */
static inline void ev5_pb_nest(struct ev5_bytes *message, u32 field, struct ev5_bytes *inner)
{
	ev5_pb_bytes(message, field, inner->at, inner->count);
	inner->count = 0;
}

#endif
