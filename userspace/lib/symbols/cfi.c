// SPDX-License-Identifier: LGPL-2.1-or-later
#include <dwarf.h>

#include "symbols/cfi.h"

#define MAX_OPERANDS		16
#define PROLOGUE_INSTRUCTIONS	8
#define A64_CLASS_MASK		0x1c000000U
#define A64_BRANCH		0x14000000U
#define A64_IMMEDIATE		0x003ffc00U
#define A64_ADD_X29_SP		0x910003fdU
/* "mov x8, #__NR_rt_sigreturn; svc #0" */
#define A64_SIGRETURN		0xd4000001d2801168ULL
/* The kernel's signal frame has x0 to x30, sp and pc after a siginfo_t and the head of a ucontext_t. */
#define A64_SIGNAL_REGISTERS	312

struct machine {
	const struct ev5_frame *frame;
	u64 cfa;
	u64 operands[MAX_OPERANDS];
	size_t count;
	bool is_value;
};

static Dwarf_Frame *find_frame(struct ev5_binary *binary, u64 address)
{
	Dwarf_Frame *frame;
	GElf_Shdr header;
	Dwarf_CFI *cfi;

	if (!binary->cfi_sought)
		binary->cfi = ev5_unless_starved(dwarf_getcfi_elf(binary->elf));
	binary->cfi_sought = true;
	if (binary->cfi && ev5_unless_starved(!dwarf_cfi_addrframe(binary->cfi, address, &frame)))
		return frame;
	/* Not the debug file's .debug_frame: unpacking one would stall the recording. */
	if (!ev5_elf_section(binary->elf, ".debug_frame", &header))
		return NULL;
	cfi = dwarf_getcfi(ev5_binary_dwarf(binary));
	return cfi && ev5_unless_starved(!dwarf_cfi_addrframe(cfi, address, &frame)) ? frame : NULL;
}

static struct ev5_expression copy_expression(const Dwarf_Op *ops, size_t count, u8 target)
{
	return (struct ev5_expression){
		memcpy(ev5_alloc(count, sizeof(*ops)), ops, count * sizeof(*ops)), count, target
	};
}

/* Without a rule, a register is taken to be unchanged: only the return address can be absent. */
static void read_register_rule(struct ev5_rule *rule, Dwarf_Frame *frame, u8 number,
			       const struct ev5_abi *abi)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, number, room, &ops, &count))
		return;
	if (count)
		*ev5_push(&rule->saved) = copy_expression(ops, count, number);
	if (number == abi->return_address)
		rule->outermost = !count && ops;
}

/* The vDSO of arm64 has no tables for the code that a handler returns to. @address may be 1 below it. */
static bool is_sigreturn(const struct ev5_binary *binary, u64 address)
{
	u64 code = 0;

	if (binary && binary->machine == EM_AARCH64)
		ev5_binary_read(binary, (address + 1) & ~3ULL, &code, sizeof(code));
	return code == A64_SIGRETURN;
}

struct ev5_rule *ev5_rule_create(struct ev5_binary *binary, u64 address, const struct ev5_abi *abi)
{
	Dwarf_Frame *frame = binary ? find_frame(binary, address) : NULL;
	struct ev5_rule *rule = ev5_alloc(1, sizeof(*rule));
	size_t count;
	Dwarf_Op *ops;

	if (is_sigreturn(binary, address)) {
		*rule = (struct ev5_rule){ .known = true, .signal_frame = true, .sigreturn = true };
	} else if (frame && dwarf_frame_info(frame, NULL, NULL, &rule->signal_frame) == abi->return_address &&
		   !dwarf_frame_cfa(frame, &ops, &count) && count) {
		rule->known = true;
		rule->cfa = copy_expression(ops, count, abi->sp);
		for (u8 number = 0; number < abi->registers; number++)
			read_register_rule(rule, frame, number, abi);
	}
	free(frame);
	return rule;
}

void ev5_rule_free(struct ev5_rule *rule)
{
	ev5_each(expression, &rule->saved)
		free(expression->ops);
	free(rule->saved.at);
	free(rule->cfa.ops);
	free(rule);
}

enum place { UNDEFINED, UNCHANGED, SAVED };

static enum place place_of(Dwarf_Frame *frame, u8 number)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, number, room, &ops, &count))
		return UNDEFINED;
	return count ? SAVED : ops ? UNDEFINED : UNCHANGED;
}

/* On arm64 the tables do not show the few instructions between saving x29 and setting it. */
static bool sets_frame_pointer_next(const struct ev5_binary *binary, u64 address)
{
	u32 code[PROLOGUE_INSTRUCTIONS] = {};

	ev5_binary_read(binary, address, code, sizeof(code));
	for (size_t i = 0; i < COUNT_OF(code) && (code[i] & A64_CLASS_MASK) != A64_BRANCH; i++)
		if ((code[i] & ~A64_IMMEDIATE) == A64_ADD_X29_SP)
			return true;
	return false;
}

static struct ev5_framing framing_with_link_register(const struct ev5_binary *binary, u64 address,
						     Dwarf_Frame *frame, const struct ev5_abi *abi)
{
	bool saves_fp = place_of(frame, abi->fp) == SAVED;

	if (place_of(frame, abi->return_address) == UNCHANGED ||
	    (saves_fp && sets_frame_pointer_next(binary, address)))
		return (struct ev5_framing){ EV5_CHAIN_SKIPS, 1 };
	return (struct ev5_framing){ saves_fp ? EV5_CHAIN_WHOLE : EV5_CHAIN_SKIPS };
}

static struct ev5_framing framing_of(const struct ev5_binary *binary, u64 address, Dwarf_Frame *frame,
				     const struct ev5_abi *abi)
{
	bool signal_frame;
	size_t count;
	Dwarf_Op *cfa;

	if (dwarf_frame_info(frame, NULL, NULL, &signal_frame) != abi->return_address ||
	    dwarf_frame_cfa(frame, &cfa, &count) || !count)
		return (struct ev5_framing){ EV5_CHAIN_WHOLE };
	if (signal_frame)
		return (struct ev5_framing){ EV5_CHAIN_SKIPS };
	if (place_of(frame, abi->return_address) == UNDEFINED)
		return (struct ev5_framing){ EV5_CHAIN_ENDS };
	if (abi->has_link_register)
		return framing_with_link_register(binary, address, frame, abi);
	/* A frame that is aligned anew has an expression, which begins at the frame pointer too. */
	if (cfa->atom == DW_OP_breg0 + abi->fp || (cfa->atom == DW_OP_bregx && cfa->number == abi->fp))
		return (struct ev5_framing){ EV5_CHAIN_WHOLE };
	return (struct ev5_framing){
		place_of(frame, abi->fp) == SAVED ? EV5_CHAIN_BROKEN : EV5_CHAIN_SKIPS,
		count == 1 && cfa->atom == DW_OP_bregx && cfa->number == abi->sp ?
		ev5_min(cfa->number2 / abi->word_bytes, UINT16_MAX) : 0
	};
}

struct ev5_framing ev5_framing_at(struct ev5_binary *binary, u64 address, const struct ev5_abi *abi)
{
	Dwarf_Frame *frame = find_frame(binary, address);
	struct ev5_framing framing = { EV5_CHAIN_WHOLE };

	if (is_sigreturn(binary, address))
		framing.chain = EV5_CHAIN_SKIPS;
	else if (frame)
		framing = framing_of(binary, address, frame, abi);
	free(frame);
	return framing;
}

static const u8 *find_word(const struct ev5_frame *frame, u64 address)
{
	u64 above = address - frame->stack_start, below = -above;

	if (above < frame->stack_bytes && frame->stack_bytes - above >= frame->abi->word_bytes)
		return frame->stack + above;
	if (below >= frame->abi->word_bytes && below <= frame->red_zone_bytes)
		return frame->red_zone + frame->red_zone_bytes - below;
	return NULL;
}

bool ev5_frame_read(const struct ev5_frame *frame, u64 address, u64 *word)
{
	const u8 *bytes = find_word(frame, address);
	u32 narrow;

	if (!bytes)
		return false;
	if (frame->abi->word_bytes == sizeof(*word)) {
		memcpy(word, bytes, sizeof(*word));
	} else {
		memcpy(&narrow, bytes, sizeof(narrow));
		*word = narrow;
	}
	return true;
}

static bool push(struct machine *machine, u64 value)
{
	if (machine->count == MAX_OPERANDS)
		return false;
	machine->operands[machine->count++] = value;
	return true;
}

static bool push_register(struct machine *machine, u64 number, u64 offset)
{
	return number < machine->frame->abi->registers &&
	       push(machine, machine->frame->registers[number] + offset);
}

static bool apply_binary(u8 atom, u64 *left, u64 right)
{
	switch (atom) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_mul:
		*left *= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_shl:
		*left <<= right % 64;
		return true;
	case DW_OP_ge:
		*left = (s64)*left >= (s64)right;
		return true;
	default:
		return atom == DW_OP_drop;
	}
}

static bool apply_to_operands(struct machine *machine, const Dwarf_Op *op)
{
	u64 *top = &machine->operands[machine->count - 1];

	switch (op->atom) {
	case DW_OP_plus_uconst:
		*top += op->number;
		return true;
	case DW_OP_deref:
		return ev5_frame_read(machine->frame, *top, top);
	case DW_OP_stack_value:
		machine->is_value = true;
		return true;
	default:
		return --machine->count && apply_binary(op->atom, top - 1, *top);
	}
}

/* The operations that compilers, linkers and C libraries put into unwind tables. */
static bool execute(struct machine *machine, const Dwarf_Op *op)
{
	switch (op->atom) {
	case DW_OP_call_frame_cfa:
		return push(machine, machine->cfa);
	case DW_OP_bregx:
		return push_register(machine, op->number, op->number2);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(machine, op->atom - DW_OP_breg0, op->number);
	case DW_OP_regx:
		machine->is_value = true;
		return push_register(machine, op->number, 0);
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(machine, op->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push(machine, op->number);
	default:
		return machine->count && apply_to_operands(machine, op);
	}
}

static bool evaluate(struct machine *machine, const struct ev5_expression *expression, u64 *result)
{
	machine->count = 0;
	machine->is_value = false;
	for (size_t i = 0; i < expression->count; i++)
		if (!execute(machine, &expression->ops[i]))
			return false;
	if (machine->count)
		*result = machine->operands[machine->count - 1];
	return machine->count;
}

static bool recover(struct machine *machine, const struct ev5_expression *expression, u64 *value)
{
	u64 result;

	if (!evaluate(machine, expression, &result))
		return false;
	if (!machine->is_value)
		return ev5_frame_read(machine->frame, result, value);
	*value = result;
	return true;
}

/*
 * An epilogue's rules still name the slots that it has popped, which may lie below
 * the copy. Such a register has its old value again, so it is left as it is.
 */
static bool leave_signal_frame(struct ev5_frame *frame)
{
	u64 saved = frame->registers[frame->abi->sp] + A64_SIGNAL_REGISTERS;

	if (!ev5_frame_read(frame, saved + frame->abi->registers * sizeof(u64), &frame->pc))
		return false;
	for (size_t i = 0; i < frame->abi->registers; i++)
		ev5_frame_read(frame, saved + i * sizeof(u64), &frame->registers[i]);
	return true;
}

bool ev5_rule_apply(const struct ev5_rule *rule, struct ev5_frame *frame)
{
	const struct ev5_abi *abi = frame->abi;
	u64 caller[EV5_MAX_REGISTERS];
	struct machine machine;

	if (rule->sigreturn)
		return leave_signal_frame(frame);
	machine.frame = frame;
	machine.cfa = 0;
	if (!evaluate(&machine, &rule->cfa, &machine.cfa))
		return false;
	memcpy(caller, frame->registers, sizeof(caller));
	caller[abi->sp] = machine.cfa;
	ev5_each(saved, &rule->saved)
		if (!recover(&machine, saved, &caller[saved->target]) &&
		    saved->target == abi->return_address)
			return false;
	memcpy(frame->registers, caller, sizeof(caller));
	frame->pc = caller[abi->return_address];
	return true;
}
