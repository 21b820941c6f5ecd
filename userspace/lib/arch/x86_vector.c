// SPDX-License-Identifier: LGPL-2.1-or-later
#include "arch/x86_vector.h"

#define VEX2		0xc5
#define VEX3		0xc4
#define EVEX		0x62
#define VZERO		0x77
/* The segment prefixes. The one that changes an address's size is not followed. */
#define PREFIXES	"\x26\x2e\x36\x3e\x64\x65"
/* The opcodes of map 1 that take an immediate byte. All of map 3 do. */
#define MAP1_IMMEDIATES	"\x70\x71\x72\x73\xc2\xc4\xc5\xc6"

enum { MAP_0F = 1, MAP_0F38, MAP_0F3A, MAP_FP16 = 5, MAP_FP16_MORE };

/* A ModRM byte, and the SIB byte and the displacement that it calls for. */
static size_t operand_length(u8 modrm, u8 sib)
{
	unsigned int mod = modrm >> 6, rm = modrm & 7;
	bool has_sib = rm == 4;

	if (mod == 3)
		return 1;
	if (mod == 0)
		return 1 + has_sib + ((has_sib ? sib & 7 : rm) == 5 ? 4 : 0);
	return 1 + has_sib + (mod == 1 ? 1 : 4);
}

static bool has_sib_byte(u8 modrm)
{
	return modrm >> 6 != 3 && (modrm & 7) == 4;
}

struct ev5_vector_form ev5_x86_vector_form(const u8 *bytes, size_t available, bool is_64bit)
{
	u8 padded[32] = {};
	const u8 *at = memcpy(padded, bytes, ev5_min(available, sizeof(padded) / 2)), *opcode;
	size_t map, length;

	at += strspn((const char *)at, PREFIXES);
	/* In 32-bit code these bytes are other instructions, unless the next has its top two bits. */
	if ((*at != VEX2 && *at != VEX3 && *at != EVEX) || (!is_64bit && at[1] >> 6 != 3))
		return (struct ev5_vector_form){};
	map = *at == VEX2 ? MAP_0F : at[1] & (*at == VEX3 ? 0x1f : 0x07);
	opcode = at + (*at == VEX2 ? 2 : *at == VEX3 ? 3 : 4);
	if ((map < MAP_0F || map > MAP_0F3A) && (*at != EVEX || (map != MAP_FP16 && map != MAP_FP16_MORE)))
		return (struct ev5_vector_form){ 0, *at == EVEX };
	length = opcode + 1 - padded;
	if (map != MAP_0F || *opcode != VZERO)
		length += operand_length(opcode[1], opcode[2]);
	length += map == MAP_0F3A || (map == MAP_0F && *opcode && strchr(MAP1_IMMEDIATES, *opcode));
	return (struct ev5_vector_form){ length <= available ? length : 0, *at == EVEX && has_sib_byte(opcode[1]) };
}
