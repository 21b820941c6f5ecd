/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The integer operations that cannot trap. They are for execute.h alone. */
#ifndef ALPHA_INTEGER_H
#define ALPHA_INTEGER_H

#include "alpha/cpu.h"

#define BYTE		0xffULL
#define WORD		0xffffULL
#define LONG		0xffffffffULL
#define QUAD		(~0ULL)
#define EACH_BYTE	0x0101010101010101ULL
#define IMPLVER_EV5	1

static inline u64 longword(u64 value)
{
	return (s32)value;
}

/* A byte of ones for each of the low eight bits. */
static inline u64 byte_mask(u64 bits)
{
	u64 spread = (bits & 0xff) * EACH_BYTE & 0x8040201008040201ULL;

	return ((spread + 0x7f * EACH_BYTE) >> 7 & EACH_BYTE) * 0xff;
}

/* The part of a value at that byte address that lies in the first quadword, and that in the second. */
static inline u64 low_part(u64 value, u64 address)
{
	return value << address % 8 * 8;
}

static inline u64 high_part(u64 value, u64 address)
{
	return value >> 1 >> (63 - address % 8 * 8);
}

static inline u64 compare_bytes(u64 a, u64 b)
{
	u64 result = 0;

	for (unsigned int i = 0; i < 8; i++)
		result |= (u64)((u8)(a >> 8 * i) >= (u8)(b >> 8 * i)) << i;
	return result;
}

static inline u64 sum_differences(u64 a, u64 b)
{
	u64 sum = 0;

	for (unsigned int shift = 0; shift < 64; shift += 8)
		sum += abs((u8)(a >> shift) - (u8)(b >> shift));
	return sum;
}

/* The smaller in each lane. @flip is the lane's sign bit for signed ones, and is inverted to get the larger. */
static inline u64 least_lanes(u64 a, u64 b, u64 lane, u64 flip)
{
	u64 result = 0;

	for (unsigned int shift = 0; shift < 64; shift += lane == BYTE ? 8 : 16)
		result |= ((ev5_min((a >> shift ^ flip) & lane, (b >> shift ^ flip) & lane) ^ flip) & lane) << shift;
	return result;
}

/* Moves @count bytes, which lie @from bits apart, to lie @to bits apart. */
static inline u64 repack(u64 value, unsigned int count, unsigned int from, unsigned int to)
{
	u64 result = 0;

	for (unsigned int i = 0; i < count; i++)
		result |= (value >> i * from & BYTE) << i * to;
	return result;
}

/* @c is what the result's register holds. NOLINTNEXTLINE(readability-function-size): a line for each operation */
static __always_inline u64 operate(enum alpha_op op, u64 a, u64 b, u64 c)
{
	switch (op) {
	case ALPHA_ADDL:	return longword(a + b);
	case ALPHA_S4ADDL:	return longword(4 * a + b);
	case ALPHA_S8ADDL:	return longword(8 * a + b);
	case ALPHA_SUBL:	return longword(a - b);
	case ALPHA_S4SUBL:	return longword(4 * a - b);
	case ALPHA_S8SUBL:	return longword(8 * a - b);
	case ALPHA_S4ADDQ:	return 4 * a + b;
	case ALPHA_S8ADDQ:	return 8 * a + b;
	case ALPHA_SUBQ:	return a - b;
	case ALPHA_S4SUBQ:	return 4 * a - b;
	case ALPHA_S8SUBQ:	return 8 * a - b;
	case ALPHA_CMPBGE:	return compare_bytes(a, b);
	case ALPHA_CMPULT:	return a < b;
	case ALPHA_CMPEQ:	return a == b;
	case ALPHA_CMPULE:	return a <= b;
	case ALPHA_CMPLT:	return (s64)a < (s64)b;
	case ALPHA_CMPLE:	return (s64)a <= (s64)b;
	case ALPHA_AND:		return a & b;
	case ALPHA_ANDNOT:	return a & ~b;
	case ALPHA_OR:		return a | b;
	case ALPHA_ORNOT:	return a | ~b;
	case ALPHA_XOR:		return a ^ b;
	case ALPHA_EQV:		return a ^ ~b;
	case ALPHA_AMASK:	return b & ~ALPHA_FEATURES;
	case ALPHA_IMPLVER:	return IMPLVER_EV5;
	case ALPHA_CMOVLBS:
		return a & 1 ? b : c;
	case ALPHA_CMOVLBC:
		return a & 1 ? c : b;
	case ALPHA_CMOVEQ:
		return a ? c : b;
	case ALPHA_CMOVNE:
		return a ? b : c;
	case ALPHA_CMOVLT:
		return (s64)a < 0 ? b : c;
	case ALPHA_CMOVGE:
		return (s64)a >= 0 ? b : c;
	case ALPHA_CMOVLE:
		return (s64)a <= 0 ? b : c;
	case ALPHA_CMOVGT:
		return (s64)a > 0 ? b : c;
	case ALPHA_SLL:		return a << b % 64;
	case ALPHA_SRL:		return a >> b % 64;
	case ALPHA_SRA:		return (s64)a >> b % 64;
	case ALPHA_ZAP:		return a & ~byte_mask(b);
	case ALPHA_ZAPNOT:	return a & byte_mask(b);
	case ALPHA_EXTBL:	return a >> b % 8 * 8 & BYTE;
	case ALPHA_EXTWL:	return a >> b % 8 * 8 & WORD;
	case ALPHA_EXTLL:	return a >> b % 8 * 8 & LONG;
	case ALPHA_EXTQL:	return a >> b % 8 * 8;
	case ALPHA_EXTWH:	return low_part(a, -b) & WORD;
	case ALPHA_EXTLH:	return low_part(a, -b) & LONG;
	case ALPHA_EXTQH:	return low_part(a, -b);
	case ALPHA_INSBL:	return low_part(a & BYTE, b);
	case ALPHA_INSWL:	return low_part(a & WORD, b);
	case ALPHA_INSLL:	return low_part(a & LONG, b);
	case ALPHA_INSQL:	return low_part(a, b);
	case ALPHA_INSWH:	return high_part(a & WORD, b);
	case ALPHA_INSLH:	return high_part(a & LONG, b);
	case ALPHA_INSQH:	return high_part(a, b);
	case ALPHA_MSKBL:	return a & ~low_part(BYTE, b);
	case ALPHA_MSKWL:	return a & ~low_part(WORD, b);
	case ALPHA_MSKLL:	return a & ~low_part(LONG, b);
	case ALPHA_MSKQL:	return a & ~low_part(QUAD, b);
	case ALPHA_MSKWH:	return a & ~high_part(WORD, b);
	case ALPHA_MSKLH:	return a & ~high_part(LONG, b);
	case ALPHA_MSKQH:	return a & ~high_part(QUAD, b);
	case ALPHA_MULL:	return longword(a * b);
	case ALPHA_MULQ:	return a * b;
	case ALPHA_UMULH:	return (__uint128_t)a * b >> 64;
	case ALPHA_SEXTB:	return (s8)b;
	case ALPHA_SEXTW:	return (int16_t)b;
	case ALPHA_CTPOP:	return __builtin_popcountll(b);
	case ALPHA_CTLZ:
		return b ? __builtin_clzll(b) : 64;
	case ALPHA_CTTZ:
		return b ? __builtin_ctzll(b) : 64;
	case ALPHA_UNPKBW:	return repack(b, 4, 8, 16);
	case ALPHA_UNPKBL:	return repack(b, 2, 8, 32);
	case ALPHA_PKWB:	return repack(b, 4, 16, 8);
	case ALPHA_PKLB:	return repack(b, 2, 32, 8);
	case ALPHA_PERR:	return sum_differences(a, b);
	case ALPHA_MINSB8:	return least_lanes(a, b, BYTE, 0x80);
	case ALPHA_MINSW4:	return least_lanes(a, b, WORD, 0x8000);
	case ALPHA_MINUB8:	return least_lanes(a, b, BYTE, 0);
	case ALPHA_MINUW4:	return least_lanes(a, b, WORD, 0);
	case ALPHA_MAXUB8:	return least_lanes(a, b, BYTE, BYTE);
	case ALPHA_MAXUW4:	return least_lanes(a, b, WORD, WORD);
	case ALPHA_MAXSB8:	return least_lanes(a, b, BYTE, 0x7f);
	case ALPHA_MAXSW4:	return least_lanes(a, b, WORD, 0x7fff);
	default:		return a + b;
	}
}

#endif
