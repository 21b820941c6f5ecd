/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The entries of .eh_frame, in the forms that compilers use. Nothing in them is trusted. */
#ifndef EV5_EH_FRAME_H
#define EV5_EH_FRAME_H

#include "base/bytes.h"

struct ev5_eh_frame {
	struct ev5_cursor bytes;
	u64 address;
};

/* What a CIE says. */
struct ev5_frame_class {
	const u8 *at;
	bool is_usual;
	bool is_signal_frame;
	u64 code_unit;
	s64 data_unit;
	u64 return_column;
	struct ev5_cursor program;
};

/* What an FDE says. Valid when zeroed, and best used again, which spares it the class. */
struct ev5_frame_entry {
	u64 start;
	u64 end;
	struct ev5_cursor program;
	struct ev5_frame_class class;
};

/* Moves *@offset past one entry, or to SIZE_MAX at the end. Returns whether that was an FDE that can be read. */
bool ev5_frame_entry_read(const struct ev5_eh_frame *frames, size_t *offset, struct ev5_frame_entry *entry);

#endif
