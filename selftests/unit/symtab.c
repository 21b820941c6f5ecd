// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/symtab.h"
#include "unit.h"

static const char *name_at(const struct ev5_symtab *symtab, u64 address)
{
	const struct ev5_range *range = ev5_symtab_find(symtab, address);

	return range ? range->name ?: "(unnamed)" : "(none)";
}

static void a_gap_is_never_its_neighbour(void **state)
{
	struct ev5_symtab symtab = {};

	ev5_symtab_add(&symtab, 100, 200, "outer");
	ev5_symtab_add(&symtab, 120, 130, "inner");
	ev5_symtab_add(&symtab, 150, 900, "label")->sized = false;
	ev5_symtab_add(&symtab, 300, 900, "unsized")->sized = false;
	ev5_symtab_add(&symtab, 400, 450, NULL);
	ev5_symtab_seal(&symtab);
	assert_string_equal(name_at(&symtab, 99), "(none)");
	assert_string_equal(name_at(&symtab, 129), "inner");
	assert_string_equal(name_at(&symtab, 199), "outer");
	assert_string_equal(name_at(&symtab, 200), "(none)");
	assert_string_equal(name_at(&symtab, 399), "unsized");
	assert_string_equal(name_at(&symtab, 400), "(unnamed)");
	assert_string_equal(name_at(&symtab, 450), "(none)");
	ev5_symtab_free(&symtab);
}

static void the_plainest_alias_is_shown(void **state)
{
	static const char *const aliases[] = { NULL, "__libc_malloc", "malloc", "__GI___libc_malloc" };
	struct ev5_symtab symtab = {};

	for (size_t i = 0; i < COUNT_OF(aliases); i++)
		ev5_symtab_add(&symtab, 16, 32, aliases[i]);
	ev5_symtab_seal(&symtab);
	assert_string_equal(name_at(&symtab, 20), "malloc");
	ev5_symtab_free(&symtab);
}

static void a_jit_map_names_only_what_it_is_sure_of(void **state)
{
	char text[] = "\357\273\2771000 10 first one\r\n0x2000 0x20 twice\n2000 20 twice\n"
		      "3000 40 old\n3020 40 new\nnonsense\n4000 ffffffffffffffff wraps\n5000 10 last";
	FILE *map = fmemopen(text, strlen(text), "r");
	struct ev5_symtab symtab = {};

	assert_int_equal(ev5_symtab_load_jit(&symtab, map), 2);
	assert_string_equal(name_at(&symtab, 0x100f), "first one");
	assert_string_equal(name_at(&symtab, 0x1010), "(none)");
	assert_string_equal(name_at(&symtab, 0x2000), "twice");
	assert_string_equal(name_at(&symtab, 0x3030), "(none)");
	assert_string_equal(name_at(&symtab, 0x4000), "(none)");
	assert_string_equal(name_at(&symtab, 0x5000), "last");
	ev5_symtab_free(&symtab);
	fclose(map);
}

static void assert_demangled(const char *name, const char *expected)
{
	char *plain = ev5_demangle(name);

	assert_string_equal(plain, expected);
	free(plain);
}

static void names_are_demangled(void **state)
{
	assert_demangled("_Znwm@plt", "operator new(unsigned long)@plt");
	assert_demangled("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write");
	assert_demangled("i", "i");
	assert_demangled("_Zbroken", "_Zbroken");
}

RUN_TESTS(T(a_gap_is_never_its_neighbour), T(the_plainest_alias_is_shown),
	  T(a_jit_map_names_only_what_it_is_sure_of), T(names_are_demangled))
