/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Instructions: what a word means, and how it is written. */
#ifndef ALPHA_ISA_H
#define ALPHA_ISA_H

#include "alpha/opcodes.h"
#include "base/quantity.h"

#define ALPHA_WORD	4

/* The integer and the floating-point registers are numbered in one row. */
enum alpha_register {
	ALPHA_V0 = 0,
	ALPHA_A0 = 16,
	ALPHA_A3 = 19,
	ALPHA_A4 = 20,
	ALPHA_RA = 26,
	ALPHA_PV = 27,
	ALPHA_SP = 30,
	ALPHA_ZERO = 31,
	ALPHA_F0 = 32,
	ALPHA_F31 = 63,
	/* Takes what is written to either register that is always zero. */
	ALPHA_DISCARD,
	ALPHA_REGISTERS
};

#define ALPHA_ENUMERATOR(op, ...)	ALPHA_##op,

enum alpha_op { ALPHA_OPCODES(ALPHA_ENUMERATOR) ALPHA_UNDEFINED };

/* Instructions of one class have the same pipes and latency. The predicates below rely on the order. */
enum alpha_class {
	ALPHA_IS_ADD,
	ALPHA_IS_LOGIC,
	ALPHA_IS_SHIFT,
	ALPHA_IS_CMOV,
	ALPHA_IS_MEDIA,
	ALPHA_IS_UNOP,
	ALPHA_IS_HINT,
	ALPHA_IS_RPCC,
	ALPHA_IS_TRANSFER,
	ALPHA_IS_LOAD,
	ALPHA_IS_LOAD_LOCKED,
	ALPHA_IS_STORE,
	ALPHA_IS_STORE_LOCKED,
	ALPHA_IS_BRANCH,
	ALPHA_IS_FP_BRANCH,
	ALPHA_IS_GOTO,
	ALPHA_IS_JUMP,
	ALPHA_IS_FADD,
	ALPHA_IS_FMUL,
	ALPHA_IS_CPYS,
	ALPHA_IS_DIVS,
	ALPHA_IS_DIVT,
	ALPHA_IS_SQRTS,
	ALPHA_IS_SQRTT,
	ALPHA_IS_MULL,
	ALPHA_IS_MULQ,
	ALPHA_IS_UMULH,
	ALPHA_IS_MB,
	ALPHA_IS_WMB,
	ALPHA_IS_TRAPB,
	ALPHA_IS_PAL,
	/* VAX arithmetic, what is privileged, and words that are no instruction. */
	ALPHA_IS_REFUSED,
	ALPHA_CLASSES
};

/* A floating-point instruction's qualifiers: a rounding mode in the low bits, and these. */
enum alpha_qualifier {
	ALPHA_ROUNDING = 3,
	ALPHA_WITH_UNDERFLOW = 4,
	ALPHA_WITH_INEXACT = 8,
	ALPHA_WITH_COMPLETION = 16,
};

/* In the FPCR, the last code rounds upwards. */
enum alpha_rounding { ALPHA_CHOPPED, ALPHA_DOWNWARDS, ALPHA_NEAREST, ALPHA_DYNAMIC };

/**
 * struct alpha_instruction - a decoded word
 * @word: as in memory
 * @immediate: a literal, or a displacement in bytes. The second operand is always @b plus this
 * @op: an &enum alpha_op
 * @class: an &enum alpha_class
 * @a: the register that is its first operand; a store's data. ALPHA_ZERO for none
 * @b: the second; the base of an address
 * @c: the register that it writes
 * @bytes: the size of what it loads or stores
 */
struct alpha_instruction {
	u32 word;
	s32 immediate;
	u8 op;
	u8 class;
	u8 a;
	u8 b;
	u8 c;
	u8 bytes;
};

/* Where an instruction's fields go. Each letter is explained in print_operand(); capitals are floating-point. */
struct alpha_form {
	const char *operands;
	char a;
	char b;
	char c;
	/* The place of the function code, and the bits that must be set. */
	u8 function_shift;
	u32 function_mask;
	u32 ones;
};

struct alpha_opcode {
	const char *name;
	const struct alpha_form *form;
	/* A bit for each value of the qualifier field that is valid; zero if it has no such field. */
	u32 qualifiers;
	u16 function;
	u8 opcode;
	u8 class;
};

extern const struct alpha_opcode alpha_opcodes[ALPHA_UNDEFINED + 1];

struct alpha_instruction alpha_decode(u32 word);
/* As GNU objdump writes it, but with a space after the name, and 0x before an address. */
struct ev5_words alpha_disassemble(u32 word, u64 address);
const char *alpha_register_name(unsigned int number);

static inline unsigned int alpha_qualifiers(u32 word)
{
	return word >> 11 & 31;
}

static inline bool alpha_is_load(enum alpha_class class)
{
	return class == ALPHA_IS_LOAD || class == ALPHA_IS_LOAD_LOCKED;
}

static inline bool alpha_is_memory(enum alpha_class class)
{
	return class >= ALPHA_IS_LOAD && class <= ALPHA_IS_STORE_LOCKED;
}

static inline bool alpha_is_flow(enum alpha_class class)
{
	return class >= ALPHA_IS_BRANCH && class <= ALPHA_IS_JUMP;
}

/* Where a branch leads if it is taken. */
static inline u64 alpha_branch_target(const struct alpha_instruction *instruction, u64 pc)
{
	return pc + ALPHA_WORD + instruction->immediate;
}

/* Where a JMP or JSR says that it leads. Only the low 16 bits mean anything. */
static inline u64 alpha_hinted_target(u32 word, u64 pc)
{
	return pc + ALPHA_WORD + (int16_t)(word << 2);
}

#endif
