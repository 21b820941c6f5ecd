/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One instruction, as bytes and text. */
#ifndef EV5_DISASSEMBLE_H
#define EV5_DISASSEMBLE_H

#include <elf.h>

#include "base/util.h"

#define EV5_MAX_INSTRUCTION	15

struct cs_insn;

/* The bytes at a link-time address. */
struct ev5_code {
	u64 machine;
	u64 address;
	size_t available;
	u8 bytes[EV5_MAX_INSTRUCTION];
};

/* @length is zero if the code is not at hand; @text is empty if it cannot be decoded. */
struct ev5_instruction {
	size_t length;
	char bytes[3 * EV5_MAX_INSTRUCTION + 1];
	char text[200];
	/* Only its first byte is known, so nothing tells where the next instruction begins. */
	bool may_be_longer;
	/* Where a call or branch leads, or with @is_indirect the word that says so; zero if that is not known. */
	u64 target;
	bool is_indirect;
};

/* Valid when zeroed. */
struct ev5_disassembler {
	size_t handle;
	u64 machine;
};

/* A capstone handle for an ELF machine, or zero. */
size_t ev5_capstone_open(u64 machine);
/* The instruction as if it were at @address, for cs_free(); or NULL if capstone cannot be trusted with it. */
struct cs_insn *ev5_capstone_decode(size_t handle, const struct ev5_code *code, u64 address);
void ev5_disassemble_code(struct ev5_disassembler *disassembler, const struct ev5_code *code,
			  struct ev5_instruction *instruction);
void ev5_disassembler_free(struct ev5_disassembler *disassembler);

#endif
