// SPDX-License-Identifier: GPL-2.0-only
/*
 * probe disassemble    reads lines of an address and a word, and prints the instructions
 * probe step PROGRAM   prints the PC and all registers before each instruction; and to standard error, what it never ran
 */
#include <unistd.h>

#include "alpha/machine.h"

static int disassemble(void)
{
	unsigned long long address;
	unsigned int word;

	while (scanf("%llx %x", &address, &word) == 2)
		printf("%llx %08x %s\n", address, word, alpha_disassemble(word, address).text);
	return 0;
}

static void print_registers(const struct alpha_cpu *cpu)
{
	printf("%016llx", cpu->pc);
	for (size_t i = 0; i < ALPHA_F31; i++)
		if (i != ALPHA_ZERO)
			printf(" %016llx", cpu->registers[i]);
	putchar('\n');
}

static int step(char **argv)
{
	bool has_run[ALPHA_UNDEFINED + 1] = {};
	struct alpha_machine *machine;
	enum alpha_stop stop;

	if (alpha_machine_load(&machine, &(struct alpha_program){ argv[0], argv, environ, "" }))
		return fprintf(stderr, "%s\n", ev5_error()), 1;
	alpha_run(machine, 0);
	do {
		print_registers(&machine->process.cpu);
		stop = alpha_run(machine, 1);
		has_run[machine->site->instruction.op] = true;
	} while (stop != ALPHA_ENDED);
	if (machine->process.failure)
		return fprintf(stderr, "%s\n", machine->process.failure), 1;
	for (size_t op = 0; op < ALPHA_UNDEFINED; op++)
		if (!has_run[op] && alpha_opcodes[op].class != ALPHA_IS_REFUSED)
			fprintf(stderr, "%s\n", alpha_opcodes[op].name);
	return 0;
}

int main(int argc, char **argv)
{
	return argc > 2 ? step(argv + 2) : disassemble();
}
