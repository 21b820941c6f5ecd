// SPDX-License-Identifier: LGPL-2.1-or-later
/* A sample has the 32 integer registers and the PC, and the 32 floating-point ones. */
#include "alpha/isa.h"
#include "arch/decode.h"

static struct ev5_field field_of(unsigned int number)
{
	return (struct ev5_field){ number >= ALPHA_F0, number % 32, 0, number % 32 == ALPHA_ZERO ? 0 : 64 };
}

/* A single is held as a double. What is converted from an integer is one, though in such a register. */
static enum ev5_operand_type type_of(const struct alpha_instruction *instruction, unsigned int number)
{
	enum alpha_op op = instruction->op;

	if (number < ALPHA_F0 || op == ALPHA_CVTQS || op == ALPHA_CVTQT || op == ALPHA_CVTQL)
		return EV5_INTEGER;
	return op == ALPHA_CVTLQ || op == ALPHA_MT_FPCR ? EV5_BITS : EV5_FLOAT;
}

bool ev5_alpha_inputs(const struct ev5_code *code, struct ev5_inputs *inputs)
{
	struct alpha_instruction instruction;
	u32 word;

	memcpy(&word, code->bytes, sizeof(word));
	instruction = alpha_decode(word);
	if (code->available < ALPHA_WORD || instruction.class == ALPHA_IS_REFUSED)
		return false;
	for (size_t i = 0; i < 2; i++) {
		unsigned int number = i ? instruction.b : instruction.a;

		if (field_of(number).bits)
			ev5_add_input(inputs, (struct ev5_input){ .type = type_of(&instruction, number), 64, field_of(number) },
				      alpha_register_name(number));
	}
	if (alpha_is_memory(instruction.class))
		ev5_add_address(&(struct ev5_decoding){ .inputs = inputs },
				(struct ev5_input){ .bits = 64, field_of(instruction.b), .displacement = instruction.immediate },
				instruction.b == ALPHA_ZERO ? NULL : alpha_register_name(instruction.b), NULL);
	return true;
}
