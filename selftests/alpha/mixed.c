// SPDX-License-Identifier: GPL-2.0-only
/* Has some of every event, each in more than one function. */
#include <stdlib.h>

#define NOINLINE	__attribute__((noipa))
#define WORDS		(1 << 18)

static long table[WORDS], counter;
static double reals[512];

static NOINLINE long wander(long steps, long stride)
{
	long sum = 0;

	for (long i = 0, at = 0; i < steps; i++, at = (at + stride) % (WORDS - 1))
		sum += table[at] ^ table[at + 1];
	return sum;
}

static NOINLINE void scatter(long steps)
{
	while (steps--)
		table[random() % WORDS] += steps & 1 ? 3 : table[steps];
}

static NOINLINE void calculate(long rounds)
{
	while (rounds--)
		for (int i = 0; i < 512; i++)
			reals[i] = reals[i] * 0.5 + 1;
	asm volatile(".align 4; .rept 300; addq $31, 1, $31; addq $31, 1, $31; fnop; fnop; addq $31, 1, $31; fnop; unop; .align 4; .endr");
}

static NOINLINE void lock(long times)
{
	while (times--)
		__atomic_fetch_add(&counter, 1, __ATOMIC_SEQ_CST);
}

static NOINLINE void lock_too(long times)
{
	while (times--)
		__atomic_exchange_n(&counter, times, __ATOMIC_SEQ_CST);
}

static NOINLINE void hop(void)
{
	asm volatile(".rept 60; br 1f; .align 13; 1: ; .endr");
}

static NOINLINE void hop_too(void)
{
	asm volatile(".rept 30; br 1f; .align 13; 1: ; .endr");
}

static int compare(const void *a, const void *b)
{
	return (*(const long *)a > *(const long *)b) - (*(const long *)a < *(const long *)b);
}

int main(void)
{
	void (*volatile hops[])(void) = { hop, hop_too };

	for (long round = 0; round < 400; round++) {
		wander(200, 1031);
		scatter(100);
		calculate(1);
		lock(70);
		lock_too(30);
		hops[0]();
		hops[1]();
		for (int i = 0; i < 20; i++)
			table[i] = random();
		qsort(table, 20, sizeof(*table), compare);
	}
	return 0;
}
