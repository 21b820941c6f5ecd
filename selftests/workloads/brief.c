// SPDX-License-Identifier: GPL-2.0-only
/*
 * A program with no C library, whose every sample has a name. It works for 0.3 ms; with an argument, half of
 * that in anonymous memory, which it names in a JIT map at the path that the argument gives.
 */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "spin.h"

#define CODE	0x20000000
#define MAP	"20000000 1000 jitted\n"

SPINNER(briefly)

static long call(long number, long a, long b, long c, long d)
{
	register long r10 asm("r10") = d;
	register long r8 asm("r8") = -1;
	register long r9 asm("r9") = 0;

	asm volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9) : "rcx", "r11", "memory");
	return number;
}

static void run_jitted(const char *map)
{
	volatile char *code = (char *)call(SYS_mmap, CODE, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS);

	for (int i = 0; i < 256; i++)
		code[i] = ((const char *)briefly)[i];
	call(SYS_write, call(SYS_open, (long)map, O_WRONLY | O_CREAT | O_TRUNC, 0600, 0), (long)MAP, sizeof(MAP) - 1, 0);
	((void (*)(unsigned long))code)(3 * MS / 20);
}

__attribute__((used)) static void begin(long *stack)
{
	if (*stack > 1)
		run_jitted((const char *)stack[2]);
	briefly(3 * MS / 10 / *stack);
	call(SYS_exit, 0, 0, 0, 0);
}

asm(".globl _start; .type _start, @function; _start: mov %rsp, %rdi; call begin; .size _start, . - _start");
