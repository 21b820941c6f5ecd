/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The types and widths of instructions' operands. */
#ifndef EV5_OPERAND_H
#define EV5_OPERAND_H

#include "base/util.h"

/* These numbers are part of the file format. */
enum ev5_operand_type {
	EV5_INTEGER,
	EV5_ADDRESS,
	EV5_FLOAT,
	/* The low end of a vector register, where the instruction does not show its type. */
	EV5_BITS,
	EV5_OPERAND_TYPES
};

static inline u64 ev5_low_bits(u64 value, u64 bits)
{
	return bits < 64 ? value & ((1ULL << bits) - 1) : value;
}

/* Bytes and halfwords are mostly characters and flags, so only wider ones have a sign. */
static inline s64 ev5_signed_value(u64 value, u64 bits)
{
	return bits == 32 ? (int32_t)value : (s64)value;
}

#endif
