// SPDX-License-Identifier: LGPL-2.1-or-later
#include <fnmatch.h>

#include "arch/decode.h"
#include "base/quantity.h"

bool ev5_mnemonic_is(const struct ev5_decoding *decoding, const char *patterns)
{
	const char *mnemonic = decoding->instruction->mnemonic;
	const char *space = strrchr(mnemonic, ' ');

	while (*patterns) {
		size_t length = strcspn(patterns, " ");
		char pattern[CS_MNEMONIC_SIZE] = "";

		memcpy(pattern, patterns, ev5_min(length, sizeof(pattern) - 1));
		if (!fnmatch(pattern, space ? space + 1 : mnemonic, 0))
			return true;
		patterns += length + !!patterns[length];
	}
	return false;
}

void ev5_add_input(struct ev5_inputs *inputs, struct ev5_input input, const char *name)
{
	ev5_each(other, inputs)
		if (!strcmp(other->name, name))
			return;
	snprintf(input.name, sizeof(input.name), "%.*s", (int)sizeof(input.name) - 1, name);
	if (inputs->count < EV5_MAX_INPUTS)
		inputs->at[inputs->count++] = input;
}

const char *ev5_register_name(const struct ev5_decoding *decoding, unsigned int id)
{
	const char *name = cs_reg_name(decoding->handle, id);

	/* Capstone 5 has other names for these two than its own listings do. */
	return !name ? NULL : !strcmp(name, "fp") ? "x29" : !strcmp(name, "lr") ? "x30" : name;
}

void ev5_add_register(const struct ev5_decoding *decoding, unsigned int id, struct ev5_field field,
		      enum ev5_operand_type type)
{
	if (field.bits)
		ev5_add_input(decoding->inputs,
			      (struct ev5_input){ .type = type, .bits = field.bits, .base = field },
			      ev5_register_name(decoding, id));
}

void ev5_add_address(const struct ev5_decoding *decoding, struct ev5_input address,
		     const char *base, const char *index)
{
	bool below = (base || index) && (s64)address.displacement < 0;
	struct ev5_words sum = ev5_words("%s", base ?: "");

	if (index)
		sum = ev5_words("%s%s%s%s", sum.text, base ? "+" : "", index,
				address.scale ? ev5_words("*%u", 1U << address.scale).text : "");
	if (!base && !index)
		address.displacement = ev5_low_bits(address.displacement, address.bits);
	if (address.displacement || !*sum.text)
		sum = ev5_words("%s%s0x%llx", sum.text, below ? "-" : *sum.text ? "+" : "",
				below ? -address.displacement : address.displacement);
	address.type = EV5_ADDRESS;
	ev5_add_input(decoding->inputs, address, ev5_words("[%s]", sum.text).text);
}

void ev5_decoder_free(struct ev5_decoder *decoder)
{
	if (decoder->handle)
		cs_close(&decoder->handle);
	*decoder = (struct ev5_decoder){};
}

/* Not the disassembler's handle: capstone tells what is read reliably only in Intel's syntax. */
static bool prepare(struct ev5_decoder *decoder, u64 machine)
{
	if (machine == decoder->machine)
		return decoder->handle;
	ev5_decoder_free(decoder);
	decoder->machine = machine;
	decoder->handle = ev5_capstone_open(machine);
	return decoder->handle && !cs_option(decoder->handle, CS_OPT_DETAIL, CS_OPT_ON);
}

bool ev5_decode_inputs(struct ev5_decoder *decoder, const struct ev5_code *code,
		       struct ev5_inputs *inputs)
{
	struct ev5_decoding decoding;
	cs_insn *instruction;

	inputs->count = 0;
	if (code->machine == EM_ALPHA)
		return ev5_alpha_inputs(code, inputs);
	instruction = prepare(decoder, code->machine) ? ev5_capstone_decode(decoder->handle, code, 0) : NULL;
	if (!instruction)
		return false;
	decoding = (struct ev5_decoding){ decoder->handle, instruction, inputs };
	if (code->machine == EM_AARCH64)
		ev5_arm64_inputs(&decoding);
	else
		ev5_x86_inputs(&decoding);
	cs_free(instruction, 1);
	return true;
}

static bool read_field(struct ev5_field field, const struct ev5_registers *registers, u64 *value)
{
	const struct ev5prof_part *part = field.is_fp ? registers->fp : registers->general;

	*value = 0;
	if (!field.bits)
		return true;
	if (!part || field.word >= part->length)
		return false;
	*value = ev5_low_bits(part->words[field.word] >> field.shift, field.bits);
	return true;
}

bool ev5_input_value(const struct ev5_input *input, const struct ev5_registers *registers,
		     u64 *value)
{
	u64 base, index;

	if (!read_field(input->base, registers, &base) || !read_field(input->index, registers, &index))
		return false;
	if (input->index_is_signed)
		index = ev5_signed_value(index, input->index.bits);
	*value = ev5_low_bits(base + (index << input->scale) + input->displacement, input->bits);
	return true;
}
