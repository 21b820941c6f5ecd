/* SPDX-License-Identifier: GPL-2.0-only */
/* Work of a known size. Under --icount an instruction is a nanosecond. */
#ifndef SPIN_H
#define SPIN_H

#ifdef __clang__
#define NOINLINE	__attribute__((noinline))
#else
#define NOINLINE	__attribute__((noipa))
#endif
#define MS		1000000UL
/* In one round of the loop below. Odd, or an emulated timer that ticks every 16 would favour some. */
#define SPIN_INSTRUCTIONS	101

static inline __attribute__((always_inline)) void spin(unsigned long instructions)
{
	unsigned long rounds = (instructions + SPIN_INSTRUCTIONS / 2) / SPIN_INSTRUCTIONS ?: 1;

#ifdef __aarch64__
	asm volatile("1: .rept 99; nop; .endr; subs %0, %0, 1; b.ne 1b" : "+r"(rounds) : : "cc");
#else
	asm volatile("1: .rept 99; nop; .endr; dec %0; jnz 1b" : "+r"(rounds) : : "cc");
#endif
}

/* After a call, keeps it from becoming a jump. */
static inline __attribute__((always_inline)) void stay(void)
{
	asm volatile("");
}

#define SPINNER(name)					\
	static NOINLINE void name(unsigned long amount)	\
	{						\
		spin(amount);				\
	}

#endif
