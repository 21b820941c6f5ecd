// SPDX-License-Identifier: GPL-2.0-only
/* A 32-bit x86 program that needs no 32-bit C library. */
#include "spin.h"

SPINNER(leaf32)

static NOINLINE void middle32(void)
{
	leaf32(100 * MS);
	stay();
}

void begin32(void)
{
	middle32();
	asm volatile("int $0x80" : : "a"(1), "b"(0));
}

asm(".text; .globl _start; .type _start, @function; _start: .cfi_startproc; .cfi_undefined eip;"
	"xor %ebp, %ebp; call begin32; .cfi_endproc; .size _start, . - _start");
