// SPDX-License-Identifier: LGPL-2.1-or-later
#include <dwarf.h>

#include "symbols/rule_compiler.h"

#define MAX_REMEMBERED	16
#define PRIMARY_MASK	0xc0
#define PLT_STUB_BYTES	16
/* A column's place is the bytes below the CFA, or one of these. */
#define UNCHANGED	0
#define UNDEFINED	1
#define ELSEWHERE	2
/* In place of the CFA's register. */
#define BY_EXPRESSION	UINT64_MAX
#define BY_PLT		(UINT64_MAX - 1)

enum column { RETURN, FP, SP, OTHER, COLUMNS };

struct state {
	u64 base;
	/* With BY_PLT, from where in each stub a word has been pushed. */
	u64 offset;
	u64 places[COLUMNS];
};

struct compiler {
	struct ev5_rule_block *block;
	const struct ev5_frame_entry *entry;
	const struct ev5_abi *abi;
	u64 address;
	struct state now;
	struct state initial;
	size_t remembered;
	struct state memory[MAX_REMEMBERED];
};

/* From @address on. It takes the place of any later ones, as where two entries overlap. */
static void put(struct ev5_rule_block *block, u64 address, struct ev5prof_rule rule)
{
	u64 offset = (s64)(address - block->base) < 0 ? 0 : address - block->base;
	struct ev5prof_rule *last;

	if (offset >= EV5_BLOCK_BYTES)
		return;
	while (block->rules.count && block->rules.at[block->rules.count - 1].offset >= offset)
		block->rules.count--;
	last = block->rules.count ? &block->rules.at[block->rules.count - 1] : NULL;
	rule.offset = last ? last->offset : 0;
	if (last && !memcmp(last, &rule, sizeof(rule)))
		return;
	rule.offset = offset;
	*ev5_push(&block->rules) = rule;
}

static bool is_words(u64 bytes, u64 most)
{
	return !(bytes % sizeof(u64)) && bytes / sizeof(u64) <= most;
}

static struct ev5prof_rule rule_of(const struct state *state, const struct ev5_abi *abi)
{
	u64 back = state->places[RETURN], fp = state->places[FP] > UNDEFINED ? state->places[FP] - back : 0;

	if (back == UNDEFINED)
		return (struct ev5prof_rule){ .kind = EV5PROF_RULE_OUTERMOST };
	if ((state->base != abi->sp && state->base != abi->fp) || state->places[SP] > UNDEFINED || (!back && !abi->has_link_register) ||
	    !is_words(state->offset, UINT16_MAX) || !is_words(back, UINT16_MAX) || !is_words(fp, UINT8_MAX) ||
	    (state->places[FP] > UNDEFINED && !fp))
		return (struct ev5prof_rule){};
	return (struct ev5prof_rule){
		0, state->offset / sizeof(u64), back / sizeof(u64), fp / sizeof(u64),
		state->base == abi->sp ? EV5PROF_RULE_FROM_SP : EV5PROF_RULE_FROM_FP
	};
}

static void put_stubs(struct compiler *compiler, u64 until)
{
	struct ev5_rule_block *block = compiler->block;
	struct ev5prof_rule rule = { .return_slot = 1, .kind = EV5PROF_RULE_FROM_SP };

	for (u64 at = ev5_max(compiler->address, block->base); at < until && at - block->base < EV5_BLOCK_BYTES; at++) {
		rule.frame_words = 1 + (at % PLT_STUB_BYTES >= compiler->now.offset);
		put(block, at, rule);
	}
}

static void advance(struct compiler *compiler, u64 units)
{
	u64 until = compiler->address + ev5_min(units * compiler->entry->class.code_unit, compiler->entry->end - compiler->address);

	if (compiler->now.base == BY_PLT)
		put_stubs(compiler, until);
	else if (until > compiler->address)
		put(compiler->block, compiler->address, rule_of(&compiler->now, compiler->abi));
	compiler->address = until;
}

static enum column column_of(const struct ev5_abi *abi, u64 number)
{
	return number == abi->return_address ? RETURN : number == abi->fp ? FP : number == abi->sp ? SP : OTHER;
}

static u64 *place_of(struct compiler *compiler, u64 number)
{
	return &compiler->now.places[column_of(compiler->abi, number)];
}

static void save(struct compiler *compiler, u64 number, u64 units)
{
	u64 below = -(units * compiler->entry->class.data_unit);

	*place_of(compiler, number) = below < sizeof(u64) ? ELSEWHERE : below;
}

/* The one expression that is common: rsp + 8 + (((rip & 15) >= N) << 3). */
static void take_expression(struct state *state, struct ev5_cursor code)
{
	static const u8 head[] = { DW_OP_breg7, 8, DW_OP_breg16, 0, DW_OP_lit15, DW_OP_and };
	static const u8 tail[] = { DW_OP_ge, DW_OP_lit3, DW_OP_shl, DW_OP_plus };
	bool is_plt = ev5_left(code) == sizeof(head) + 1 + sizeof(tail) && !memcmp(code.next, head, sizeof(head)) &&
		      !memcmp(code.end - sizeof(tail), tail, sizeof(tail));

	state->base = is_plt ? BY_PLT : BY_EXPRESSION;
	state->offset = is_plt ? (u8)(code.next[sizeof(head)] - DW_OP_lit0) : 0;
}

/* Those whose first operand is a register. Returns whether it is one of them. */
static bool run_on_register(struct compiler *compiler, u8 code, u64 number, struct ev5_cursor *program)
{
	switch (code) {
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		save(compiler, number, code == DW_CFA_offset_extended ? ev5_take_number(program) : ev5_take_signed(program));
		return true;
	case DW_CFA_restore_extended:
		*place_of(compiler, number) = compiler->initial.places[column_of(compiler->abi, number)];
		return true;
	case DW_CFA_undefined:
	case DW_CFA_same_value:
		*place_of(compiler, number) = code == DW_CFA_undefined ? UNDEFINED : UNCHANGED;
		return true;
	case DW_CFA_expression:
	case DW_CFA_val_expression:
		ev5_take(program, ev5_take_number(program), 1);
		*place_of(compiler, number) = ELSEWHERE;
		return true;
	case DW_CFA_register:
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		ev5_take_number(program);
		*place_of(compiler, number) = ELSEWHERE;
		return true;
	case DW_CFA_def_cfa:
	case DW_CFA_def_cfa_register:
		compiler->now.offset = code == DW_CFA_def_cfa ? ev5_take_number(program) : compiler->now.offset;
		compiler->now.base = code == DW_CFA_def_cfa || compiler->now.base < BY_PLT ? number : BY_EXPRESSION;
		return true;
	default:
		return code == DW_CFA_GNU_args_size;
	}
}

static bool run_extended(struct compiler *compiler, u8 code, struct ev5_cursor *program)
{
	switch (code) {
	case DW_CFA_nop:
	case DW_CFA_AARCH64_negate_ra_state:
		return true;
	case DW_CFA_advance_loc1 ... DW_CFA_advance_loc4:
		advance(compiler, ev5_take_fixed(program, 1U << (code - DW_CFA_advance_loc1)));
		return true;
	case DW_CFA_def_cfa_offset:
		compiler->now.offset = ev5_take_number(program);
		return compiler->now.base < BY_PLT;
	case DW_CFA_def_cfa_expression:
		take_expression(&compiler->now, ev5_take(program, ev5_take_number(program), 1));
		return true;
	case DW_CFA_remember_state:
		compiler->memory[compiler->remembered % MAX_REMEMBERED] = compiler->now;
		return ++compiler->remembered <= MAX_REMEMBERED;
	case DW_CFA_restore_state:
		if (!compiler->remembered)
			return false;
		compiler->now = compiler->memory[--compiler->remembered];
		return true;
	default:
		return run_on_register(compiler, code, ev5_take_number(program), program);
	}
}

/* Returns whether all of it was understood. */
static bool run(struct compiler *compiler, struct ev5_cursor program)
{
	while (program.next < program.end) {
		u8 code = *program.next++, operand = code & ~PRIMARY_MASK;

		if ((code & PRIMARY_MASK) == DW_CFA_advance_loc)
			advance(compiler, operand);
		else if ((code & PRIMARY_MASK) == DW_CFA_offset)
			save(compiler, operand, ev5_take_number(&program));
		else if ((code & PRIMARY_MASK) == DW_CFA_restore)
			run_on_register(compiler, DW_CFA_restore_extended, operand, &program);
		else if (!run_extended(compiler, code, &program))
			return false;
	}
	return !program.bad;
}

void ev5_rule_block_add(struct ev5_rule_block *block, const struct ev5_frame_entry *entry, const struct ev5_abi *abi)
{
	const struct ev5_frame_class *class = &entry->class;
	struct compiler compiler;
	bool is_understood;

	memcpy(&compiler, &(struct compiler){ block, entry, abi, entry->start, { BY_EXPRESSION } }, offsetof(struct compiler, memory));
	is_understood = !class->is_signal_frame && class->return_column == abi->return_address && run(&compiler, class->program);
	compiler.initial = compiler.now;
	if (is_understood && run(&compiler, entry->program))
		advance(&compiler, entry->end - entry->start);
	put(block, compiler.address, (struct ev5prof_rule){});
}
