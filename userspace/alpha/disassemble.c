// SPDX-License-Identifier: LGPL-2.1-or-later
#include "alpha/isa.h"

#define RA		(31U << 21)
#define RB		(31U << 16)
#define RC		31U
#define LITERAL		(1U << 12)
#define HINT		0x3fffU
#define ROUNDING	(ALPHA_ROUNDING << 11)
#define UNDERFLOW	(ALPHA_WITH_UNDERFLOW << 11)
#define TRAPS		(7U << 13)

/* A shorter name for an instruction whose bits under @mask are @match. With @is_twice, Ra must also be Rb. */
static const struct alias {
	const char *name;
	const char *operands;
	enum alpha_op op;
	u32 mask;
	u32 match;
	bool is_twice;
} aliases[] = {
	{ "nop", "", ALPHA_OR, RA | RB | RC | LITERAL, RA | RB | RC },
	{ "clr", "c", ALPHA_OR, RA | RB | LITERAL, RA | RB },
	{ "mov", "l,c", ALPHA_OR, RA, RA },
	{ "mov", "a,c", ALPHA_OR, LITERAL, 0, true },
	{ "not", "l,c", ALPHA_ORNOT, RA, RA },
	{ "sextl", "l,c", ALPHA_ADDL, RA, RA },
	{ "negl", "l,c", ALPHA_SUBL, RA, RA },
	{ "negq", "l,c", ALPHA_SUBQ, RA, RA },
	{ "negl/v", "l,c", ALPHA_SUBL_V, RA, RA },
	{ "negq/v", "l,c", ALPHA_SUBQ_V, RA, RA },
	{ "lda", "a,d", ALPHA_LDA, RB, RB },
	{ "ldah", "a,d", ALPHA_LDAH, RB, RB },
	{ "br", "t", ALPHA_BR, RA, RA },
	{ "jmp", "r", ALPHA_JMP, RA | HINT, RA },
	{ "ret", "", ALPHA_RET, RA | RB | HINT, RA | ALPHA_RA << 16 | 1 },
	{ "rpcc", "a", ALPHA_RPCC, RB, RB },
	{ "fnop", "", ALPHA_CPYS, RA | RB | RC, RA | RB | RC },
	{ "fclr", "C", ALPHA_CPYS, RA | RB, RA | RB },
	{ "fabs", "B,C", ALPHA_CPYS, RA, RA },
	{ "fmov", "A,C", ALPHA_CPYS, 0, 0, true },
	{ "fneg", "A,C", ALPHA_CPYSN, 0, 0, true },
	{ "negs", "B,C", ALPHA_SUBS, RA | ROUNDING, RA | ALPHA_NEAREST << 11 },
	{ "negt", "B,C", ALPHA_SUBT, RA | ROUNDING, RA | ALPHA_NEAREST << 11 },
	{ "negf", "B,C", ALPHA_SUBF, RA | ROUNDING | UNDERFLOW, RA | ALPHA_NEAREST << 11 },
	{ "negg", "B,C", ALPHA_SUBG, RA | ROUNDING | UNDERFLOW, RA | ALPHA_NEAREST << 11 },
};

const char *alpha_register_name(unsigned int number)
{
	static const char names[ALPHA_DISCARD][5] = {
		"v0", "t0", "t1", "t2", "t3", "t4", "t5", "t6", "t7", "s0", "s1", "s2", "s3", "s4", "s5", "fp",
		"a0", "a1", "a2", "a3", "a4", "a5", "t8", "t9", "t10", "t11", "ra", "t12", "at", "gp", "sp", "zero",
		"$f0", "$f1", "$f2", "$f3", "$f4", "$f5", "$f6", "$f7", "$f8", "$f9", "$f10", "$f11", "$f12", "$f13", "$f14", "$f15",
		"$f16", "$f17", "$f18", "$f19", "$f20", "$f21", "$f22", "$f23", "$f24", "$f25", "$f26", "$f27", "$f28", "$f29", "$f30", "$f31",
	};

	return names[number < ALPHA_DISCARD ? number : ALPHA_ZERO];
}

static const struct alias *find_alias(enum alpha_op op, u32 word)
{
	/* A negation that has /u alone keeps the subtraction's name. */
	if ((op == ALPHA_SUBS || op == ALPHA_SUBT) && (word & TRAPS) == UNDERFLOW)
		return NULL;
	for (const struct alias *alias = aliases; alias < aliases + COUNT_OF(aliases); alias++)
		if (alias->op == op && (word & alias->mask) == alias->match && (!alias->is_twice || !((word >> 5 ^ word) & RB)))
			return alias;
	return NULL;
}

static void print_qualifiers(char *text, enum alpha_op op, u32 word)
{
	static const char *const roundings[] = { "c", "m", "", "d" };
	const u32 choice_of_rounding = 1U << ALPHA_CHOPPED | 1U << ALPHA_NEAREST;
	bool gives_integer = op == ALPHA_CVTTQ || op == ALPHA_CVTQL || op == ALPHA_CVTGQ;
	bool rounds = (alpha_opcodes[op].qualifiers & choice_of_rounding) == choice_of_rounding;
	unsigned int given = alpha_opcodes[op].qualifiers ? alpha_qualifiers(word) : 0;

	if (sprintf(text, "/%s%s%s%s", given & ALPHA_WITH_COMPLETION ? "s" : "",
		    given & ALPHA_WITH_UNDERFLOW ? gives_integer ? "v" : "u" : "", rounds && given & ALPHA_WITH_INEXACT ? "i" : "",
		    rounds ? roundings[given & ALPHA_ROUNDING] : "") == 1)
		*text = '\0';
}

static int print_operand(char *text, char letter, const struct alpha_instruction *instruction, u64 address)
{
	u32 word = instruction->word, bank = letter >= 'A' && letter <= 'C' ? ALPHA_F0 : 0;
	const char *rb = alpha_register_name(bank + (word >> 16 & 31));

	switch (bank ? letter - 'A' + 'a' : letter) {
	case 'a':
		return sprintf(text, "%s", alpha_register_name(bank + (word >> 21 & 31)));
	case 'b':
		return sprintf(text, "%s", rb);
	case 'c':
		return sprintf(text, "%s", alpha_register_name(bank + (word & 31)));
	case 'l': /* Rb or a literal. */
		return word & LITERAL ? sprintf(text, "%#x", (u8)(word >> 13)) : sprintf(text, "%s", rb);
	case 'm': /* A place in memory; as M, its displacement counts in units of 65536. */
		return sprintf(text, "%d(%s)", (int16_t)word, rb);
	case 'd': /* The displacement alone. */
		return sprintf(text, "%d", (int16_t)word);
	case 'r': /* Rb as an address. */
		return sprintf(text, "(%s)", rb);
	case 't': /* A branch's target. */
		return sprintf(text, "%#llx", alpha_branch_target(instruction, address));
	case 'h': /* A jump's hint, as an address. */
		return sprintf(text, "%#llx", alpha_hinted_target(word, address));
	case 'n': /* The same as a number. */
		return sprintf(text, "%#x", word & HINT);
	case 'p': /* A PALcode function. */
	case 'w': /* The whole word. */
		return sprintf(text, "%#x", word);
	default:
		return sprintf(text, "%c", letter);
	}
}

struct ev5_words alpha_disassemble(u32 word, u64 address)
{
	struct alpha_instruction instruction = alpha_decode(word);
	const struct alias *alias = find_alias(instruction.op, word);
	const char *operands = alias ? alias->operands : alpha_opcodes[instruction.op].form->operands;
	struct ev5_words words;
	char *next = stpcpy(words.text, alias ? alias->name : alpha_opcodes[instruction.op].name);

	print_qualifiers(next, instruction.op, word);
	next = stpcpy(next + strlen(next), *operands ? " " : "");
	for (; *operands; operands++)
		next += print_operand(next, *operands, &instruction, address);
	return words;
}
