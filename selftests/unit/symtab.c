// SPDX-License-Identifier: GPL-2.0-only
#include "random.h"
#include "symbols/demangle.h"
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

static struct ev5_symtab kernel_table(char *text, const struct ev5_stretch *wanted, size_t count)
{
	FILE *kallsyms = fmemopen(text, strlen(text), "r");
	struct ev5_symtab symtab = {};

	ev5_symtab_load_kernel(&symtab, kallsyms, wanted, count, "");
	fclose(kallsyms);
	return symtab;
}

static void a_kernel_function_ends_at_the_next_symbol(void **state)
{
	char text[] = "a0 T _stext\na0 t first\nb0 t unwanted\nc0 t __pfx_next\nd0 T next\n"
		      "d8 t $x\ne0 t ends_next\nf0 T _etext\n100 t jitted\t[bpf]\n";
	char hidden[] = "0000 T first\n0000 T next\n";
	static const struct ev5_stretch wanted[] = { { 0xa5, 0xa6 }, { 0xdf, 0xe0 }, { 0x105, 0x106 } };
	struct ev5_symtab symtab = kernel_table(text, wanted, COUNT_OF(wanted));

	assert_string_equal(name_at(&symtab, 0xa5), "first");
	assert_int_equal(ev5_symtab_find(&symtab, 0xa5)->end, 0xb0);
	assert_string_equal(name_at(&symtab, 0xdf), "next");
	assert_int_equal(ev5_symtab_find(&symtab, 0xdf)->end, 0xe0);
	assert_string_equal(name_at(&symtab, 0x105), "(none)");
	ev5_symtab_free(&symtab);
	assert_int_equal(kernel_table(hidden, wanted, 1).ranges.count, 0);
}

static void assert_same_range(const struct ev5_range *some, const struct ev5_range *all)
{
	assert_int_equal(!some, !all);
	if (!some || !all)
		return;
	assert_int_equal(some->start, all->start);
	assert_int_equal(some->end, all->end);
	assert_string_equal(some->name ?: "", all->name ?: "");
}

static void some_kernel_symbols_answer_as_all_would(void **state)
{
	for (u64 seed = 1; seed <= 300; seed++) {
		u64 random = seed * 0x9e3779b97f4a7c15ULL, address = 0xffff0, size = 1 + seed % 3 * 20;
		struct ev5_stretch wanted[6];
		struct ev5_symtab some, all;
		char text[4096], *end = text;

		for (int i = 0; i < 60; i++, address += 16 * random_below(&random, 3))
			end += sprintf(end, "%llx %c f%d\n", address, "tTtd"[random_below(&random, 4)], i);
		address = 0xfffe0;
		for (size_t i = 0; i < COUNT_OF(wanted); i++, address += random_below(&random, 400))
			wanted[i] = (struct ev5_stretch){ address, address + size };
		some = kernel_table(text, wanted, COUNT_OF(wanted));
		all = kernel_table(text, &(struct ev5_stretch){ 0, UINT64_MAX }, 1);
		assert_true(some.ranges.count < all.ranges.count);
		for (size_t i = 0; i < COUNT_OF(wanted); i++)
			assert_same_range(ev5_symtab_find_only(&some, wanted[i].start, size),
					  ev5_symtab_find_only(&all, wanted[i].start, size));
		ev5_symtab_free(&some);
		ev5_symtab_free(&all);
	}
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
	assert_demangled("_Z7advanceITkSt8integrallTnDaLi7EET_S0_", "advance<long, 7>(long)");
	assert_demangled("_Z5twiceIZ4mainE3$_1Qsr3stdE9invocableIT_lEElS1_l", "twice<main::$_1>..");
	assert_demangled("_D3std5stdio4File5flushMFNeZv", "std.stdio.File.flush()");
	assert_demangled("_Z1av | _Z1bi", "a() | b(int)");
	assert_demangled("i", "i");
	assert_demangled("_Zbroken", "_Zbroken");
}

RUN_TESTS(T(a_gap_is_never_its_neighbour), T(the_plainest_alias_is_shown),
	  T(a_jit_map_names_only_what_it_is_sure_of), T(a_kernel_function_ends_at_the_next_symbol),
	  T(some_kernel_symbols_answer_as_all_would), T(names_are_demangled))
