// SPDX-License-Identifier: LGPL-2.1-or-later
#include "arch/decode.h"

#define RIP_WORD	16
#define FP_WORDS	16

#define LETTERED(x)	{ X86_REG_R##x##X, X86_REG_E##x##X, X86_REG_##x##X, X86_REG_##x##L, \
			  X86_REG_##x##H }
#define POINTER(x)	{ X86_REG_R##x, X86_REG_E##x, X86_REG_##x, X86_REG_##x##L }
#define NUMBERED(n)	{ X86_REG_R##n, X86_REG_R##n##D, X86_REG_R##n##W, X86_REG_R##n##B }

static struct ev5_field general_field(unsigned int id)
{
	static const struct ev5_field parts[] = {
		{ .bits = 64 }, { .bits = 32 }, { .bits = 16 }, { .bits = 8 },
		{ .bits = 8, .shift = 8 },
	};
	static const u16 words[RIP_WORD][COUNT_OF(parts)] = {
		LETTERED(A), LETTERED(D), LETTERED(C), LETTERED(B),
		POINTER(SI), POINTER(DI), POINTER(BP), POINTER(SP),
		NUMBERED(8), NUMBERED(9), NUMBERED(10), NUMBERED(11),
		NUMBERED(12), NUMBERED(13), NUMBERED(14), NUMBERED(15),
	};

	for (u8 word = 0; id && word < RIP_WORD; word++)
		for (size_t part = 0; part < COUNT_OF(parts); part++)
			if (words[word][part] == id)
				return (struct ev5_field){
					false, word, parts[part].shift, parts[part].bits
				};
	return (struct ev5_field){};
}

/* Zero unless it reads floating-point numbers. Compilers move and mask anything as "ps". */
static u8 float_bits(const struct ev5_decoding *decoding)
{
	if (ev5_mnemonic_is(decoding, "*cvt*"))
		return ev5_mnemonic_is(decoding, "*[sp]d2*") ? 64 :
		       ev5_mnemonic_is(decoding, "*[sp]s2*") ? 32 : 0;
	if (ev5_mnemonic_is(decoding, "p* vp* *mov*ps *andps *andnps *orps *shufps *blend*ps"))
		return 0;
	if (ev5_mnemonic_is(decoding, "*[sp]d *movddup"))
		return 64;
	return ev5_mnemonic_is(decoding, "*[sp]s") ? 32 : 0;
}

static void add_register(const struct ev5_decoding *decoding, unsigned int id)
{
	static const unsigned int vectors[] = { X86_REG_XMM0, X86_REG_YMM0, X86_REG_ZMM0 };

	ev5_add_register(decoding, id, general_field(id), EV5_INTEGER);
	for (size_t i = 0; i < COUNT_OF(vectors); i++) {
		if (id - vectors[i] < FP_WORDS) {
			u8 bits = float_bits(decoding);

			ev5_add_register(decoding, id,
					 (struct ev5_field){ true, id - vectors[i], 0, bits ?: 64 },
					 bits ? EV5_FLOAT : EV5_BITS);
		}
	}
}

static void add_memory(const struct ev5_decoding *decoding, const x86_op_mem *memory)
{
	const cs_insn *instruction = decoding->instruction;
	struct ev5_input address = {
		.bits = 8 * instruction->detail->x86.addr_size,
		.base = general_field(memory->base),
		.index = general_field(memory->index),
		.scale = __builtin_ctz(memory->scale ?: 1),
		.displacement = memory->disp,
	};
	const char *base = address.base.bits ? cs_reg_name(decoding->handle, memory->base) : NULL;
	bool no_index = !memory->index || memory->index == X86_REG_RIZ || memory->index == X86_REG_EIZ;

	add_register(decoding, memory->base);
	if (address.index.bits)
		add_register(decoding, memory->index);
	/* Samples have neither the bases of these segments nor all of a gather's indices. */
	if (instruction->id == X86_INS_LEA || memory->segment == X86_REG_FS ||
	    memory->segment == X86_REG_GS || (!no_index && !address.index.bits) ||
	    ev5_mnemonic_is(decoding, "*gather* *scatter*"))
		return;
	if (memory->base == X86_REG_RIP || memory->base == X86_REG_EIP) {
		address.base = (struct ev5_field){ .word = RIP_WORD, .bits = 64 };
		address.displacement += instruction->size;
		base = "pc";
	}
	ev5_add_address(decoding, address, base,
			no_index ? NULL : cs_reg_name(decoding->handle, memory->index));
}

/* As in "xor %eax, %eax", whose result does not depend on the register. */
static bool is_constant_idiom(const struct ev5_decoding *decoding)
{
	const cs_x86 *x86 = &decoding->instruction->detail->x86;
	const cs_x86_op *last;

	if (x86->op_count < 2)
		return false;
	last = &x86->operands[x86->op_count - 1];
	return last[0].type == X86_OP_REG && last[-1].type == X86_OP_REG &&
	       last[0].reg == last[-1].reg &&
	       ev5_mnemonic_is(decoding, "*xor* sub sbb *psub* *pcmpeq* *pcmpgt*");
}

static bool is_read(const struct ev5_decoding *decoding, size_t position)
{
	const cs_x86 *x86 = &decoding->instruction->detail->x86;

	/* These take only the upper lanes from their destination, or from the one after it. */
	if (ev5_mnemonic_is(decoding, "*cvt*2s[sd] *sqrts[sd] *rounds[sd] *rcpss *movs[sd]"))
		return position > (*decoding->instruction->mnemonic == 'v' && x86->op_count > 2);
	/* Capstone leaves out some sources, and the destinations that may keep their value. */
	return position || x86->operands[0].access & CS_AC_READ ||
	       ev5_mnemonic_is(decoding, "cmov* cmpxchg ad[co]x test vf*m*[123][123][123]*");
}

void ev5_x86_inputs(const struct ev5_decoding *decoding)
{
	const cs_detail *detail = decoding->instruction->detail;

	if (ev5_mnemonic_is(decoding, "nop endbr*") || is_constant_idiom(decoding))
		return;
	for (size_t i = 0; i < detail->x86.op_count; i++) {
		const cs_x86_op *operand = &detail->x86.operands[i];

		if (operand->type == X86_OP_MEM)
			add_memory(decoding, &operand->mem);
		else if (operand->type == X86_OP_REG && is_read(decoding, i))
			add_register(decoding, operand->reg);
	}
	for (size_t i = 0; i < detail->regs_read_count; i++)
		add_register(decoding, detail->regs_read[i]);
}
