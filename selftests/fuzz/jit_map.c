// SPDX-License-Identifier: GPL-2.0-only
/* The maps that JIT compilers write. */
#include "fuzz.h"
#include "symbols/symtab.h"

void fuzz_make_seeds(void)
{
	fuzz_seed_text("7f0000001000 40 py::main:/a b.py\n7f0000001040 10 next\n");
	fuzz_seed_text("\ufeff0x1000\t0x20\tfirst \r\n1010 40 second\n1010 40 second\n");
	fuzz_seed_text("10 100 outer\n20 10 outer\n40 8 inner\nffffffffffffffff 2 wraps\n");
}

/* No address is left with two names. */
void fuzz_one(const u8 *data, size_t size)
{
	FILE *map = fmemopen((void *)data, size, "r");
	struct ev5_symtab symtab = {};

	if (!map)
		return;
	ev5_symtab_load_jit(&symtab, map);
	ev5_each(range, &symtab.ranges) {
		assert(range->start < range->end && *range->name);
		assert(!strcmp(ev5_symtab_find(&symtab, range->start)->name, range->name));
		assert(!strcmp(ev5_symtab_find(&symtab, range->end - 1)->name, range->name));
		for (const struct ev5_range *next = range + 1;
		     next < symtab.ranges.at + symtab.ranges.count && next->start < range->end; next++)
			assert(!strcmp(next->name, range->name));
	}
	ev5_symtab_free(&symtab);
	fclose(map);
}
