// SPDX-License-Identifier: GPL-2.0-only
/* Spends time below the C library, in a signal's handler, after a longjmp, and in a coroutine. */
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <ucontext.h>

#define NOINLINE	__attribute__((noipa, optimize("no-optimize-sibling-calls")))

static jmp_buf back;

static NOINLINE void spins(void)
{
	for (volatile int i = 0; i < 20000; i++)
		;
}

static NOINLINE int compares(const void *a, const void *b)
{
	return *(const char *)a - *(const char *)b;
}

static NOINLINE void sorts(void)
{
	static char bytes[1000];

	qsort_r(bytes, sizeof(bytes), 1, (void *)compares, NULL);
}

static NOINLINE void divides(void)
{
	for (volatile long i = 1, quotient = 0; i < 3000; i++)
		quotient = (quotient + 1000000) / i;
}

static NOINLINE void handles(int number)
{
	spins();
}

static NOINLINE void signals(void)
{
	signal(SIGUSR1, handles);
	raise(SIGUSR1);
}

static NOINLINE void descends(int depth)
{
	if (!depth)
		longjmp(back, 1);
	if (depth > 0)
		descends(depth - 1);
}

static NOINLINE void after_the_jump(void)
{
	spins();
}

NOINLINE int main(void)
{
	static char stack[1 << 16];
	ucontext_t outer, inner;

	sorts();
	divides();
	signals();
	if (!setjmp(back))
		descends(5);
	after_the_jump();
	getcontext(&inner);
	inner.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	inner.uc_link = &outer;
	makecontext(&inner, spins, 0);
	return swapcontext(&outer, &inner);
}
