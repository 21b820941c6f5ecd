// SPDX-License-Identifier: LGPL-2.1-or-later
/* Capstone 4 calls the first operand of "cmp" written, and so on, so reads go by mnemonic. */
#include "arch/decode.h"

#define SP_WORD		31
#define PC_WORD		32

static struct ev5_field field_of(unsigned int id)
{
	static const struct {
		unsigned int first;
		unsigned int count;
		struct ev5_field field;
	} banks[] = {
		{ ARM64_REG_X0, 29, { false, 0, 0, 64 } },
		{ ARM64_REG_X29, 1, { false, 29, 0, 64 } },
		{ ARM64_REG_X30, 1, { false, 30, 0, 64 } },
		{ ARM64_REG_SP, 1, { false, SP_WORD, 0, 64 } },
		{ ARM64_REG_W0, 31, { false, 0, 0, 32 } },
		{ ARM64_REG_WSP, 1, { false, SP_WORD, 0, 32 } },
		{ ARM64_REG_B0, 32, { true, 0, 0, 8 } },
		{ ARM64_REG_H0, 32, { true, 0, 0, 16 } },
		{ ARM64_REG_S0, 32, { true, 0, 0, 32 } },
		{ ARM64_REG_D0, 32, { true, 0, 0, 64 } },
		{ ARM64_REG_Q0, 32, { true, 0, 0, 64 } },
		{ ARM64_REG_V0, 32, { true, 0, 0, 64 } },
	};

	for (size_t i = 0; i < COUNT_OF(banks); i++) {
		struct ev5_field field = banks[i].field;

		field.word += id - banks[i].first;
		if (id - banks[i].first < banks[i].count)
			return field;
	}
	return (struct ev5_field){};
}

/* From the text, as in "v1.4s" or "v1.s[1]": capstone's versions differ on the fields. */
static u8 lane_bits(const struct ev5_decoding *decoding, unsigned int id)
{
	static const char sizes[] = "bhsd";
	const char *name = cs_reg_name(decoding->handle, id), *size = NULL;

	for (const char *next = decoding->instruction->op_str; (next = strstr(next, name));) {
		next += strlen(name);
		if (*next == '.')
			size = strchr(sizes, next[1 + strspn(next + 1, "0123456789")]);
	}
	return size && *size ? 8 << (size - sizes) : 64;
}

static void add_register(const struct ev5_decoding *decoding, const cs_arm64_op *operand)
{
	struct ev5_field field = field_of(operand->reg);
	unsigned int id = operand->reg;
	bool is_scalar = id - ARM64_REG_S0 < 32 || id - ARM64_REG_D0 < 32;
	bool is_float = field.is_fp &&
			ev5_mnemonic_is(decoding, is_scalar ? "f* st*" : "f*");

	if (id - ARM64_REG_V0 < 32 && (is_float || operand->vector_index >= 0)) {
		field.bits = lane_bits(decoding, id);
		if (operand->vector_index * field.bits >= 64)
			return;
		field.shift = operand->vector_index > 0 ? operand->vector_index * field.bits : 0;
	}
	ev5_add_register(decoding, id, field,
			 !field.is_fp ? EV5_INTEGER :
			 is_float && field.bits >= 32 ? EV5_FLOAT : EV5_BITS);
}

/* A post-index step is an operand of its own, and rightly no part of the address. */
static void add_memory(const struct ev5_decoding *decoding, const cs_arm64_op *operand)
{
	const arm64_op_mem *memory = &operand->mem;
	struct ev5_input address = {
		.bits = 64,
		.base = field_of(memory->base),
		.index = field_of(memory->index),
		.index_is_signed = operand->ext == ARM64_EXT_SXTW,
		.scale = operand->shift.type == ARM64_SFT_LSL ? operand->shift.value : 0,
		.displacement = memory->disp,
	};

	if (!address.base.bits || address.base.is_fp)
		return;
	ev5_add_register(decoding, memory->base, address.base, EV5_INTEGER);
	ev5_add_register(decoding, memory->index, address.index, EV5_INTEGER);
	/* Scalable vectors count their offsets in a length that samples do not have. */
	if (strchr(decoding->instruction->op_str, '{') && (memory->index || memory->disp))
		return;
	ev5_add_address(decoding, address, ev5_register_name(decoding, memory->base),
			address.index.bits ? ev5_register_name(decoding, memory->index) : NULL);
}

static void add_literal(const struct ev5_decoding *decoding, u64 distance)
{
	ev5_add_address(decoding, (struct ev5_input){
		.bits = 64,
		.base = { .word = PC_WORD, .bits = 64 },
		.displacement = distance,
	}, "pc", NULL);
}

/* For a register that comes before any memory operand. */
static bool is_read(const struct ev5_decoding *decoding, size_t position)
{
	const cs_arm64 *arm64 = &decoding->instruction->detail->arm64;

	if (ev5_mnemonic_is(decoding, "ldadd* ldclr* ldeor* ldset* ld[su]m[ai][xn]* swp*"))
		return !position;
	if (ev5_mnemonic_is(decoding, "ld*"))
		return false;
	if (position || ev5_mnemonic_is(decoding, "stx* stlx*"))
		return position;
	if (ev5_mnemonic_is(decoding, "orr bic"))
		return arm64->operands[1].type == ARM64_OP_IMM;
	return ev5_mnemonic_is(decoding, "st* cas* cm[pn] ccm[pn] fcmp* fccmp* tst cbz cbnz tbz tbnz") ||
	       ev5_mnemonic_is(decoding, "br bra* blr* ret msr dc ic at tlbi sys movk bfi bfm bfxil") ||
	       ev5_mnemonic_is(decoding, "ml[as] fml[as] *ml[as]l *ml[as]l2 bsl bi[tf] s[lr]i tbx") ||
	       ev5_mnemonic_is(decoding, "[su]sra [su]rsra [su]aba* [su]adalp aes[ed] sha1[cpms]* sha256*");
}

/* As in "eor v0.16b, v1.16b, v1.16b", whose result does not depend on the register. */
static bool is_constant_idiom(const struct ev5_decoding *decoding)
{
	const cs_arm64_op *operands = decoding->instruction->detail->arm64.operands;

	return ev5_mnemonic_is(decoding, "eor sub") && operands[2].type == ARM64_OP_REG &&
	       operands[1].reg == operands[2].reg && !operands[2].shift.type && !operands[2].ext;
}

void ev5_arm64_inputs(const struct ev5_decoding *decoding)
{
	const cs_arm64 *arm64 = &decoding->instruction->detail->arm64;
	bool after_memory = false;

	if (is_constant_idiom(decoding))
		return;
	if (!arm64->op_count && ev5_mnemonic_is(decoding, "ret*"))
		ev5_add_register(decoding, ARM64_REG_X30, field_of(ARM64_REG_X30), EV5_INTEGER);
	for (size_t i = 0; i < arm64->op_count; i++) {
		const cs_arm64_op *operand = &arm64->operands[i];

		if (operand->type == ARM64_OP_MEM) {
			add_memory(decoding, operand);
			after_memory = true;
		} else if (operand->type == ARM64_OP_REG && (after_memory || is_read(decoding, i))) {
			add_register(decoding, operand);
		} else if (operand->type == ARM64_OP_IMM && i && !after_memory &&
			   ev5_mnemonic_is(decoding, "ldr ldrsw")) {
			add_literal(decoding, operand->imm);
		}
	}
}
