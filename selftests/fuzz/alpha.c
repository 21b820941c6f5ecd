// SPDX-License-Identifier: GPL-2.0-only
/* The loader of Alpha programs, and then the interpreter and the core on whatever it has loaded. */
#include <elf.h>

#include "alpha/machine.h"
#include "fuzz.h"

#define START	0x120000000

static const char *input;

/* A made-up program must not reach the machine's files, so it is its own dynamic linker, and its system calls do nothing. */
char *__wrap_alpha_host_path(const struct alpha_process *process, const char *path)
{
	return ev5_copy(input);
}

void __wrap_alpha_system_call(struct alpha_process *process)
{
	process->cpu.pc += ALPHA_WORD;
}

void fuzz_make_seeds(void)
{
	struct program {
		Elf64_Ehdr header;
		Elf64_Phdr segments[2];
		u32 code[6];
	} program = {
		{ ELFMAG "\2\1\1", ET_EXEC, EM_ALPHA, 1, START + offsetof(struct program, code), sizeof(Elf64_Ehdr),
		  .e_phentsize = sizeof(Elf64_Phdr), 2 },
		{ { PT_LOAD, PF_R | PF_W | PF_X, 0, START, 0, sizeof(program), 2 * sizeof(program) }, { PT_NOTE, .p_offset = 1, .p_filesz = 3 } },
		/* ldq, addq, stq, addt/su, callsys, and a branch back. */
		{ 0xa43e0000, 0x40210402, 0xb45efff8, 0x5821b402, 0x83, 0xc3fffffa },
	};

	fuzz_seed(&program, sizeof(program));
	program.header.e_type = ET_DYN;
	program.segments[1].p_type = PT_INTERP;
	fuzz_seed(&program, sizeof(program));
}

void fuzz_one(const u8 *data, size_t size)
{
	char **arguments = (char *[]){ "program", NULL };
	struct alpha_machine *machine;
	const u64 *events;

	input = fuzz_file(0, data, size);
	if (!alpha_machine_load(&machine, &(struct alpha_program){ input, arguments, arguments, "" })) {
		for (int turn = 0; turn < 20 && !machine->process.has_ended; turn++)
			alpha_run(machine, 100);
		events = machine->core.events;
		assert(events[EV5PROF_EV_CYCLES] == events[EV5PROF_EV_PIPE_DRY_CYCLES] + events[EV5PROF_EV_NONISSUE_CYCLES] +
		       events[EV5PROF_EV_SINGLE_ISSUE_CYCLES] + events[EV5PROF_EV_DUAL_ISSUE_CYCLES] +
		       events[EV5PROF_EV_TRIPLE_ISSUE_CYCLES] + events[EV5PROF_EV_QUAD_ISSUE_CYCLES]);
	}
	alpha_machine_free(machine);
}
