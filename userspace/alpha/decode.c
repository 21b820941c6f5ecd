// SPDX-License-Identifier: LGPL-2.1-or-later
#include "alpha/isa.h"

#define RA		(31U << 21)
#define RB		(31U << 16)
#define LITERAL		(1U << 12)
#define INTEGER_CODE	5, 0x7f
#define FP_CODE		5, 0x3f
#define WHOLE_CODE	0, 0xffff
#define JUMP_CODE	14, 3

/* The qualifiers that instructions may have. A group is all four rounding modes. */
#define GROUP(traps)		(0xfU << (traps))
#define ONLY(qualifiers)	(1U << (qualifiers))
#define SU			(ALPHA_WITH_COMPLETION | ALPHA_WITH_UNDERFLOW)
#define TAKES_NONE		0
#define TAKES_PLAIN		ONLY(0)
#define TAKES_FROM_INTEGER	(GROUP(0) | GROUP(SU | ALPHA_WITH_INEXACT))
#define TAKES_IEEE		(TAKES_FROM_INTEGER | GROUP(ALPHA_WITH_UNDERFLOW) | GROUP(SU))
#define TAKES_COMPARISON	(ONLY(ALPHA_NEAREST) | ONLY(SU | ALPHA_NEAREST))
#define TAKES_WIDENING		(ONLY(0x0a) | ONLY(0x1a))
#define TAKES_NARROWING		(ONLY(0) | ONLY(ALPHA_WITH_UNDERFLOW) | ONLY(SU))
#define TAKES_VAX		0x00550055
#define TAKES_VAX_COMPARISON	(ONLY(ALPHA_NEAREST) | ONLY(ALPHA_WITH_COMPLETION | ALPHA_NEAREST))
#define TAKES_VAX_FROM_INTEGER	(ONLY(ALPHA_CHOPPED) | ONLY(ALPHA_NEAREST))

static const struct alpha_form
	ADDRESS =	{ "a,m", 0, 'm', 'a' },
	ADDRESS_HIGH =	{ "a,m", 0, 'M', 'a' },
	UNOP =		{ "", .ones = RA },
	LOAD =		{ "a,m", 0, 'm', 'a' },
	FP_LOAD =	{ "A,m", 0, 'm', 'A' },
	STORE =		{ "a,m", 'a', 'm' },
	FP_STORE =	{ "A,m", 'A', 'm' },
	SWAP =		{ "a,m", 'a', 'm', 'a' },
	BRANCH =	{ "a,t", 'a', 't' },
	FP_BRANCH =	{ "A,t", 'A', 't' },
	CALL =		{ "a,t", 0, 't', 'a' },
	JUMP =		{ "a,r,h", 0, 'b', 'a', JUMP_CODE },
	RETURN =	{ "a,r,n", 0, 'b', 'a', JUMP_CODE },
	OPERATE =	{ "a,l,c", 'a', 'l', 'c', INTEGER_CODE },
	UNARY =		{ "l,c", 0, 'l', 'c', INTEGER_CODE, RA },
	NULLARY =	{ "c", 0, 0, 'c', INTEGER_CODE, RA | LITERAL },
	FROM_FP =	{ "A,c", 'A', 0, 'c', INTEGER_CODE, RB },
	FP_OPERATE =	{ "A,B,C", 'A', 'B', 'C', FP_CODE },
	FP_UNARY =	{ "B,C", 0, 'B', 'C', FP_CODE, RA },
	TO_FP =		{ "a,C", 'a', 0, 'C', FP_CODE, RB },
	TO_FPCR =	{ "A", 'A', 0, 0, FP_CODE },
	FROM_FPCR =	{ "A", 0, 0, 'A', FP_CODE },
	BARE =		{ "", 0, 0, 0, WHOLE_CODE },
	HINT =		{ "r", 0, 'b', 0, WHOLE_CODE, RA },
	COUNTER =	{ "a,b", 0, 'b', 'a', WHOLE_CODE },
	FLAG =		{ "a", 0, 0, 'a', WHOLE_CODE },
	PAL =		{ "", 0, 0, 0, 0, 0x3ffffff },
	OTHER_PAL =	{ "p" },
	DATA =		{ "w" };

#define ROW(op, name, opcode, function, form, class, qualifiers) \
	[ALPHA_##op] = { name, &(form), TAKES_##qualifiers, function, opcode, ALPHA_IS_##class },

const struct alpha_opcode alpha_opcodes[ALPHA_UNDEFINED + 1] = {
	ALPHA_OPCODES(ROW)
	{ ".long", &DATA, .class = ALPHA_IS_REFUSED },
};

static bool fits(const struct alpha_opcode *row, u32 word)
{
	const struct alpha_form *form = row->form;

	return word >> 26 == row->opcode && (word >> form->function_shift & form->function_mask) == row->function &&
	       (word & form->ones) == form->ones && (!row->qualifiers || row->qualifiers & 1U << alpha_qualifiers(word));
}

static u8 register_in(u32 word, char field)
{
	u8 bank = field >= 'A' && field <= 'C' ? ALPHA_F0 : 0;

	switch (field) {
	case 'a':
	case 'A':
		return bank + (word >> 21 & 31);
	case 'c':
	case 'C':
		return bank + (word & 31);
	case 'l':
		return word & LITERAL ? ALPHA_ZERO : word >> 16 & 31;
	case 't':
	case 0:
		return ALPHA_ZERO;
	default:
		return bank + (word >> 16 & 31);
	}
}

static s32 immediate_in(u32 word, char field)
{
	switch (field) {
	case 'm':
		return (int16_t)word;
	case 'M':
		return (s32)(word << 16);
	case 't':
		return (s32)(word << 11) >> 9;
	case 'l':
		return word & LITERAL ? (u8)(word >> 13) : 0;
	default:
		return 0;
	}
}

static u8 bytes_moved(enum alpha_op op)
{
	switch (op) {
	case ALPHA_LDBU:
	case ALPHA_STB:
		return 1;
	case ALPHA_LDWU:
	case ALPHA_STW:
		return 2;
	case ALPHA_LDL:
	case ALPHA_LDL_L:
	case ALPHA_LDS:
	case ALPHA_STL:
	case ALPHA_STL_C:
	case ALPHA_STS:
		return 4;
	default:
		return 8;
	}
}

struct alpha_instruction alpha_decode(u32 word)
{
	const struct alpha_form *form;
	enum alpha_op op = 0;
	u8 written;

	while (op < ALPHA_UNDEFINED && !fits(&alpha_opcodes[op], word))
		op++;
	form = alpha_opcodes[op].form;
	written = register_in(word, form->c);
	return (struct alpha_instruction){
		word, immediate_in(word, form->b), op, alpha_opcodes[op].class, register_in(word, form->a),
		register_in(word, form->b), written % 32 == ALPHA_ZERO ? ALPHA_DISCARD : written, bytes_moved(op),
	};
}
