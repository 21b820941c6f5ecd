// SPDX-License-Identifier: GPL-2.0-only
/* loads LIBRARY...: calls work() of each, and unloads it, so that the next takes its place. */
#include <dlfcn.h>

int main(int argc, char **argv)
{
	while (*++argv) {
		void *library = dlopen(*argv, RTLD_NOW);

		((void (*)(void))dlsym(library, "work"))();
		dlclose(library);
	}
	return 0;
}
