/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What an instruction reads, and how to get that from a sample's registers. */
#ifndef EV5_INPUTS_H
#define EV5_INPUTS_H

#include "arch/disassemble.h"
#include "arch/operand.h"

#define EV5_MAX_INPUTS	6

/* Some bits of a word of EV5PROF_PART_REGISTERS or EV5PROF_PART_FP_REGISTERS. */
struct ev5_field {
	bool is_fp;
	u8 word;
	u8 shift;
	/* Zero for no register. */
	u8 bits;
};

/* Its value is the low @bits of @base + (@index << @scale) + @displacement. */
struct ev5_input {
	char name[40];
	enum ev5_operand_type type;
	u8 bits;
	struct ev5_field base;
	struct ev5_field index;
	bool index_is_signed;
	u8 scale;
	u64 displacement;
};

struct ev5_inputs {
	size_t count;
	struct ev5_input at[EV5_MAX_INPUTS];
};

struct ev5_registers {
	const struct ev5prof_part *general;
	/* May be NULL. */
	const struct ev5prof_part *fp;
};

/* Valid when zeroed. */
struct ev5_decoder {
	size_t handle;
	u64 machine;
};

/* False if the instruction is not understood. */
bool ev5_decode_inputs(struct ev5_decoder *decoder, const struct ev5_code *code,
		       struct ev5_inputs *inputs);
void ev5_decoder_free(struct ev5_decoder *decoder);
/* False if the registers lack it. */
bool ev5_input_value(const struct ev5_input *input, const struct ev5_registers *registers,
		     u64 *value);

#endif
