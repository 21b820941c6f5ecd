// SPDX-License-Identifier: GPL-2.0-only
/* mover LIBRARY MS: runs the library's run(), then moves a copy of this program's code over it, and runs that. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "spin.h"

#define PAGE	4096UL

SPINNER(in_the_copy)

int main(int argc, char **argv)
{
	void (*run)(unsigned long amount) = dlsym(dlopen(argv[1], RTLD_NOW), "run");
	unsigned long offset = (unsigned long)in_the_copy - getauxval(AT_PHDR) / PAGE * PAGE;
	char *copy = mmap(NULL, 2 * PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, open(argv[0], O_RDONLY), offset / PAGE * PAGE);

	run(atol(argv[2]) * MS);
	copy = mremap(copy, 2 * PAGE, 2 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, (unsigned long)run / PAGE * PAGE);
	((void (*)(unsigned long))(copy + offset % PAGE))(atol(argv[2]) * MS);
	_Exit(0);
}
