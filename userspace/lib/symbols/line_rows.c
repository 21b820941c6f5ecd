// SPDX-License-Identifier: LGPL-2.1-or-later
/* After DWARF 5, section 6.2. A row takes a byte of the program at least, which bounds time and memory. */
#include <dwarf.h>

#include "symbols/line_rows.h"

struct sequence {
	u64 start;
	u64 end;
	size_t first;
	size_t count;
};

struct machine {
	u8 instruction_bytes;
	s8 line_base;
	u8 line_range;
	u8 first_special;
	struct ev5_cursor operand_counts;
	struct ev5_line_row now;
	u64 lowest;
	/* Where the present sequence begins among @rows. */
	size_t first;
	struct ev5_line_rows rows;
	DECLARE_ARRAY(struct sequence) sequences;
};

/* Returns the instructions. */
static struct ev5_cursor read_header(struct machine *machine, struct ev5_cursor unit)
{
	u64 length = ev5_take_fixed(&unit, sizeof(u32)), version;
	size_t offset_bytes = length == UINT32_MAX ? sizeof(u64) : sizeof(u32);
	struct ev5_cursor header;

	unit = ev5_take(&unit, length == UINT32_MAX ? ev5_take_word(&unit) : length, 1);
	version = ev5_take_fixed(&unit, sizeof(u16));
	ev5_take(&unit, version >= 5 ? 2 : 0, 1);
	header = ev5_take(&unit, ev5_take_fixed(&unit, offset_bytes), 1);
	machine->instruction_bytes = ev5_take_fixed(&header, 1);
	ev5_take(&header, version >= 4 ? 2 : 1, 1);
	machine->line_base = (s8)ev5_take_fixed(&header, 1);
	machine->line_range = ev5_take_fixed(&header, 1);
	machine->first_special = ev5_take_fixed(&header, 1);
	machine->operand_counts = header;
	unit.bad |= header.bad || version < 2 || version > 5 || !machine->line_range;
	return unit;
}

/* Of several rows for one address, the last holds. */
static void add_row(struct machine *machine)
{
	struct ev5_line_rows *rows = &machine->rows;

	rows->count -= rows->count > machine->first && rows->at[rows->count - 1].address >= machine->now.address;
	if (rows->count == machine->first || rows->at[rows->count - 1].address < machine->now.address)
		*ev5_push(rows) = machine->now;
}

static void end_sequence(struct machine *machine)
{
	struct sequence sequence = { .end = machine->now.address, .first = machine->first };

	machine->now.line = 0;
	add_row(machine);
	sequence.count = machine->rows.count - sequence.first;
	sequence.start = machine->rows.at[sequence.first].address;
	if (sequence.start >= machine->lowest && sequence.start < sequence.end)
		*ev5_push(&machine->sequences) = sequence;
	else
		machine->rows.count = sequence.first;
	machine->first = machine->rows.count;
	machine->now = (struct ev5_line_row){ 0, 1, 1 };
}

static void run_extended(struct machine *machine, struct ev5_cursor body)
{
	u8 opcode = ev5_take_fixed(&body, 1);

	if (opcode == DW_LNE_end_sequence)
		end_sequence(machine);
	else if (opcode == DW_LNE_set_address)
		machine->now.address = ev5_take_fixed(&body, ev5_min(ev5_left(body), sizeof(u64)));
}

static void run_standard(struct machine *machine, u8 opcode, struct ev5_cursor *code)
{
	switch (opcode) {
	case 0:
		return run_extended(machine, ev5_take(code, ev5_take_number(code), 1));
	case DW_LNS_copy:
		return add_row(machine);
	case DW_LNS_advance_pc:
		machine->now.address += ev5_take_number(code) * machine->instruction_bytes;
		return;
	case DW_LNS_advance_line:
		machine->now.line += ev5_take_signed(code);
		return;
	case DW_LNS_set_file:
		machine->now.file = ev5_take_number(code);
		return;
	case DW_LNS_const_add_pc:
		machine->now.address += (u64)(UINT8_MAX - machine->first_special) / machine->line_range * machine->instruction_bytes;
		return;
	case DW_LNS_fixed_advance_pc:
		machine->now.address += ev5_take_fixed(code, sizeof(u16));
		return;
	default:
		for (u8 left = ev5_fixed_at(machine->operand_counts, opcode - 1, 1); left; left--)
			ev5_take_number(code);
	}
}

static int compare_sequences(const void *left, const void *right)
{
	const struct sequence *a = left, *b = right;

	return ev5_compare(a->start, b->start) ?: ev5_compare(a->first, b->first);
}

void ev5_line_rows_read(struct ev5_line_rows *rows, struct ev5_cursor program, u64 lowest)
{
	struct machine machine = { .now = { 0, 1, 1 }, .lowest = lowest };
	u64 end = 0;

	for (struct ev5_cursor code = read_header(&machine, program); ev5_left(code) && !code.bad;) {
		u8 opcode = *code.next++, special = opcode - machine.first_special;

		if (opcode < machine.first_special) {
			run_standard(&machine, opcode, &code);
			continue;
		}
		machine.now.address += (u64)(special / machine.line_range) * machine.instruction_bytes;
		machine.now.line += machine.line_base + special % machine.line_range;
		add_row(&machine);
	}
	ev5_sort(&machine.sequences, compare_sequences);
	/* Functions that were folded have a sequence each, and the first is taken. */
	ev5_each(sequence, &machine.sequences) {
		for (size_t i = 0; sequence->start >= end && i < sequence->count; i++)
			*ev5_push(rows) = machine.rows.at[sequence->first + i];
		end = ev5_max(end, sequence->end);
	}
	free(machine.rows.at);
	free(machine.sequences.at);
}
