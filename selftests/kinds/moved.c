// SPDX-License-Identifier: GPL-2.0-only
/* moved [changed]: replaces a page of its code by an anonymous copy, or by one that differs, and runs there. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../workloads/spin.h"

#define PAGE	4096

static __attribute__((section("paged"), aligned(PAGE))) NOINLINE void in_the_copy(void)
{
	spin(30 * MS);
}

asm(".pushsection paged, \"ax\"; .subsection 1; .balign 4096; .popsection");

int main(int argc, char **argv)
{
	static char saved[PAGE];
	char *page = (char *)in_the_copy;

	memcpy(saved, page, PAGE);
	saved[PAGE - 1] ^= argc > 1;
	memcpy(mmap(page, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0), saved, PAGE);
	mprotect(page, PAGE, PROT_READ | PROT_EXEC);
	in_the_copy();
	usleep(50000);
	return 0;
}
