// SPDX-License-Identifier: LGPL-2.1-or-later
#include <dwarf.h>

#include "symbols/eh_frame.h"

static struct ev5_cursor body_at(const struct ev5_eh_frame *frames, u64 offset)
{
	struct ev5_cursor rest = ev5_from(frames->bytes, offset);

	return ev5_take(&rest, ev5_take_fixed(&rest, sizeof(u32)), 1);
}

/* The letters say what the data has. Returns whether addresses are relative, and of 4 bytes. */
static bool take_augmentation(struct ev5_frame_class *class, const char *letters, struct ev5_cursor data)
{
	bool is_relative = false;

	for (; *letters; letters++) {
		u8 encoding = strchr("RLP", *letters) ? ev5_take_fixed(&data, 1) : 0;

		if (*letters == 'P')
			ev5_take(&data, (encoding & 7) == DW_EH_PE_udata4 ? sizeof(u32) : sizeof(u64), 1);
		is_relative |= *letters == 'R' && encoding == (DW_EH_PE_pcrel | DW_EH_PE_sdata4);
		class->is_signal_frame |= *letters == 'S';
	}
	return is_relative && !data.bad;
}

static void read_class(struct ev5_frame_class *class, struct ev5_cursor body)
{
	const u8 *at = body.next;
	u64 id = ev5_take_fixed(&body, sizeof(u32)), version = ev5_take_fixed(&body, 1);
	const char *letters = ev5_take_text(&body);

	*class = (struct ev5_frame_class){ at };
	class->code_unit = ev5_take_number(&body);
	class->data_unit = (s64)ev5_take_signed(&body);
	class->return_column = version == 1 ? ev5_take_fixed(&body, 1) : ev5_take_number(&body);
	class->is_usual = !id && *letters == 'z' && take_augmentation(class, letters + 1, ev5_take(&body, ev5_take_number(&body), 1));
	class->program = body;
}

bool ev5_frame_entry_read(const struct ev5_eh_frame *frames, size_t *offset, struct ev5_frame_entry *entry)
{
	struct ev5_cursor body = body_at(frames, *offset), class;
	u64 at = *offset + sizeof(u32), back = ev5_take_fixed(&body, sizeof(u32));

	*offset = body.bad ? SIZE_MAX : (size_t)(body.end - frames->bytes.next);
	if (!back)
		return false;
	class = body_at(frames, at - back);
	if (class.next != entry->class.at || !class.next)
		read_class(&entry->class, class);
	entry->start = frames->address + at + sizeof(u32) + (s32)ev5_take_fixed(&body, sizeof(u32));
	entry->end = entry->start + ev5_take_fixed(&body, sizeof(u32));
	ev5_take(&body, ev5_take_number(&body), 1);
	entry->program = body;
	return entry->class.is_usual && !body.bad && entry->start < entry->end;
}
