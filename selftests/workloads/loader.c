// SPDX-License-Identifier: GPL-2.0-only
/* loader LIBRARY MS...: loads, runs and unloads each in turn, and prints where it was. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "spin.h"

int main(int argc, char **argv)
{
	for (int i = 1; i + 1 < argc; i += 2) {
		void *library = dlopen(argv[i], RTLD_NOW);
		void (*run)(unsigned long amount) = dlsym(library, "run");

		printf("%p\n", run);
		run(atol(argv[i + 1]) * MS);
		dlclose(library);
	}
	return 0;
}
