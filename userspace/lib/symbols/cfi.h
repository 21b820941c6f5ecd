/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Steps from a frame to its caller's, by a binary's call frame information. */
#ifndef EV5_CFI_H
#define EV5_CFI_H

#include "arch/arch.h"
#include "symbols/binary.h"

/* A frame's registers, and the copy of the stack that they point into. */
struct ev5_frame {
	const struct ev5_abi *abi;
	u64 pc;
	u64 registers[EV5_MAX_REGISTERS];
	const u8 *stack;
	u64 stack_start;
	u64 stack_bytes;
	/* What lies just below @stack_start; leaf functions may keep registers there. */
	const u8 *red_zone;
	u64 red_zone_bytes;
};

struct ev5_expression {
	Dwarf_Op *ops;
	size_t count;
	u8 target;
};

/* How to leave the code at one address: libdw's answer, kept so that it is asked once. */
struct ev5_rule {
	bool known;
	bool outermost;
	bool signal_frame;
	/* All registers are in the kernel's signal frame, and there are no expressions. */
	bool sigreturn;
	/* It is read from the instructions, so it holds only if it leads to a return address. */
	bool is_guess;
	struct ev5_expression cfa;
	DECLARE_ARRAY(struct ev5_expression) saved;
};

/* What a chain of frame pointers does at some code. */
enum ev5_chain {
	/* It goes on with the code's caller, or there are no tables to say otherwise. */
	EV5_CHAIN_WHOLE,
	/* It passes over the caller. */
	EV5_CHAIN_SKIPS,
	/* The frame pointer's register is put to other uses, so the rest is no chain. */
	EV5_CHAIN_BROKEN,
	/* There is no caller. */
	EV5_CHAIN_ENDS,
};

/*
 * @word is where a caller that the chain lacks can be found instead: 1 for the link register, or
 * without one the word on the stack, from 1. It is zero if there is no such place.
 */
struct ev5_framing {
	u16 chain;
	u16 word;
};

/* Never NULL; @binary may be. */
struct ev5_rule *ev5_rule_create(struct ev5_binary *binary, u64 address, const struct ev5_abi *abi);
/* For code that a JIT has made, by its .eh_frame, which lies at @frames_address. Never NULL. */
struct ev5_rule *ev5_rule_of_jit(struct ev5_cursor frames, u64 frames_address, u64 address, const struct ev5_arch *arch);
void ev5_rule_free(struct ev5_rule *rule);
bool ev5_rule_apply(const struct ev5_rule *rule, struct ev5_frame *frame);
struct ev5_framing ev5_framing_at(struct ev5_binary *binary, u64 address, const struct ev5_abi *abi);
/* Whether the instruction before @address is a call. */
bool ev5_follows_call(const struct ev5_binary *binary, u64 address);
bool ev5_frame_read(const struct ev5_frame *frame, u64 address, u64 *word);

/* rules_without_tables.c. The first fills a rule that is zeroed, if it can. */
void ev5_rule_without_tables(struct ev5_rule *rule, struct ev5_binary *binary, u64 address, const struct ev5_abi *abi);
bool ev5_is_sigreturn(const struct ev5_binary *binary, u64 address);
bool ev5_leave_signal_frame(struct ev5_frame *frame);

#endif
