// SPDX-License-Identifier: LGPL-2.1-or-later
#include <dwarf.h>

#include "symbols/cfi.h"
#include "symbols/go.h"
#include "symbols/sections.h"

#define MAX_OPERANDS		16
#define PROLOGUE_INSTRUCTIONS	8
#define A64_CLASS_MASK		0x1c000000U
#define A64_BRANCH		0x14000000U
#define A64_IMMEDIATE		0x003ffc00U
#define A64_ADD_X29_SP		0x910003fdU

struct machine {
	const struct ev5_frame *frame;
	u64 cfa;
	u64 operands[MAX_OPERANDS];
	size_t count;
	bool is_value;
};

static Dwarf_CFI *read_debug_frame(struct ev5_binary *owner, const struct ev5_binary *file)
{
	struct ev5_dwarf_parts parts = ev5_dwarf_parts_of(owner, file, EV5_DEBUG_FRAME, EV5_DEBUG_FRAME, "");

	return ev5_left(parts.at[EV5_DEBUG_FRAME]) ? dwarf_getcfi(ev5_dwarf_of(owner, &parts)) : NULL;
}

/* Go's own table tells more than the .debug_frame that its linker makes of it. */
static Dwarf_Frame *find_frame(struct ev5_binary *binary, u64 address)
{
	Dwarf_Frame *frame;

	if (!binary->cfi_sought)
		binary->cfi = ev5_unless_starved(dwarf_getcfi_elf(binary->elf));
	binary->cfi_sought = true;
	if (binary->cfi && ev5_unless_starved(!dwarf_cfi_addrframe(binary->cfi, address, &frame)))
		return frame;
	if (ev5_go_frame(ev5_go_table_of(binary), address, &(struct ev5_go_frame){}))
		return NULL;
	if (!binary->debug_frame_sought)
		binary->debug_frame = read_debug_frame(binary, binary) ?:
				      ev5_binary_debug(binary, "") ? read_debug_frame(binary, binary->debug) : NULL;
	binary->debug_frame_sought = true;
	return binary->debug_frame && ev5_unless_starved(!dwarf_cfi_addrframe(binary->debug_frame, address, &frame)) ? frame : NULL;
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

/* Frees @frame, which may be NULL. */
static struct ev5_rule *rule_of(Dwarf_Frame *frame, const struct ev5_abi *abi)
{
	struct ev5_rule *rule = ev5_alloc(1, sizeof(*rule));
	size_t count;
	Dwarf_Op *ops;

	if (frame && dwarf_frame_info(frame, NULL, NULL, &rule->signal_frame) == abi->return_address &&
	    !dwarf_frame_cfa(frame, &ops, &count) && count) {
		rule->known = true;
		rule->cfa = copy_expression(ops, count, abi->sp);
		for (u8 number = 0; number < abi->registers; number++)
			read_register_rule(rule, frame, number, abi);
	}
	free(frame);
	return rule;
}

/* Some versions of arm64's vdso have tables for the return from a signal, which leave out the interrupted function. */
static Dwarf_Frame *find_true_frame(struct ev5_binary *binary, u64 address)
{
	return !binary || (*binary->path == '[' && ev5_is_sigreturn(binary, address)) ? NULL : find_frame(binary, address);
}

struct ev5_rule *ev5_rule_create(struct ev5_binary *binary, u64 address, const struct ev5_abi *abi)
{
	struct ev5_rule *rule = rule_of(find_true_frame(binary, address), abi);

	if (binary && !rule->known)
		ev5_rule_without_tables(rule, binary, address, abi);
	return rule;
}

/* libdw reads only ELF files, so the bytes become the one section of one. */
struct ev5_rule *ev5_rule_of_jit(struct ev5_cursor frames, u64 frames_address, u64 address, const struct ev5_arch *arch)
{
	struct head { Elf64_Ehdr file; Elf64_Shdr sections[3]; char names[16]; };
	const struct head head = {
		{ { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT }, ET_DYN, arch->machine, EV_CURRENT,
		  .e_shoff = offsetof(struct head, sections), .e_shentsize = sizeof(Elf64_Shdr), .e_shnum = 3, .e_shstrndx = 2 },
		{ {}, { 1, SHT_PROGBITS, SHF_ALLOC, frames_address, sizeof(head), ev5_left(frames) },
		  { 0, SHT_STRTAB, .sh_offset = offsetof(struct head, names), sizeof(head.names) } },
		"\0.eh_frame"
	};
	struct ev5_bytes image = {};
	Dwarf_Frame *frame = NULL;
	struct ev5_rule *rule;
	Dwarf_CFI *cfi;
	Elf *elf;

	ev5_bytes_add(&image, &head, sizeof(head));
	ev5_bytes_add(&image, frames.next, ev5_left(frames));
	elf_version(EV_CURRENT);
	elf = elf_memory((char *)image.at, image.count);
	cfi = dwarf_getcfi_elf(elf);
	rule = rule_of(cfi && !dwarf_cfi_addrframe(cfi, address, &frame) ? frame : NULL, &arch->abi);
	rule->is_guess = true;
	if (cfi)
		dwarf_cfi_end(cfi);
	elf_end(elf);
	free(image.at);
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

/* Go's functions all keep a frame pointer once they have moved the stack pointer past it. */
static struct ev5_framing framing_of_go(const struct ev5_go_frame *go)
{
	if (go->is_outermost)
		return (struct ev5_framing){ EV5_CHAIN_ENDS };
	return go->bytes || go->is_irregular ? (struct ev5_framing){ EV5_CHAIN_WHOLE } : (struct ev5_framing){ EV5_CHAIN_SKIPS, 1 };
}

struct ev5_framing ev5_framing_at(struct ev5_binary *binary, u64 address, const struct ev5_abi *abi)
{
	Dwarf_Frame *frame = find_true_frame(binary, address);
	struct ev5_framing framing = { EV5_CHAIN_WHOLE };
	struct ev5_go_frame go;

	if (frame)
		framing = framing_of(binary, address, frame, abi);
	else if (ev5_is_sigreturn(binary, address))
		framing.chain = EV5_CHAIN_SKIPS;
	else if (ev5_go_frame(ev5_go_table_of(binary), address, &go))
		framing = framing_of_go(&go);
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
bool ev5_rule_apply(const struct ev5_rule *rule, struct ev5_frame *frame)
{
	const struct ev5_abi *abi = frame->abi;
	u64 caller[EV5_MAX_REGISTERS];
	struct machine machine;

	if (rule->sigreturn)
		return ev5_leave_signal_frame(frame);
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
