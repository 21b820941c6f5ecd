// SPDX-License-Identifier: GPL-2.0-only
/* More binaries than descriptors. */
#include <fcntl.h>
#include <sys/resource.h>

#include "reports.h"
#include "symbols/shelf.h"

#define FILES_AT_HAND	100

static struct ev5_shelf shelf;
static struct ev5_binary *binaries[FILES_AT_HAND];

static void open_all(void)
{
	assert_int_equal(system("for i in $(seq 0 99); do cp /bin/true $i; done"), 0);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 64, 64 });
	for (size_t i = 0; i < FILES_AT_HAND; i++) {
		binaries[i] = ev5_shelf_take(&shelf, ev5_binary_open(ev5_words("%zu", i).text));
		assert_non_null(binaries[i]);
	}
}

static void close_all(void)
{
	for (size_t i = 0; i < FILES_AT_HAND; i++)
		ev5_binary_close(binaries[i]);
	assert_int_equal(shelf.awake.count, 0);
	ev5_shelf_free(&shelf);
}

static bool is_readable(struct ev5_binary *binary)
{
	GElf_Shdr header;

	return ev5_shelf_take(&shelf, binary) && ev5_elf_section(binary->elf, ".text", &header);
}

static void deleted_files_stay_within_reach_until_they_are_let_go(void **state)
{
	/* Root opens its mappings, and anyone else copies them. */
	for (int is_root = !geteuid(); is_root >= 0; is_root--) {
		open_all();
		assert_int_equal(system("rm *"), 0);
		assert_true(is_root || getuid() || !seteuid(4321));
		for (size_t i = 0; i < FILES_AT_HAND; i++)
			assert_true(is_readable(binaries[i]));
		assert_int_equal(binaries[0]->is_copy, !is_root);
		assert_int_equal(seteuid(getuid()), 0);
		for (size_t i = 0; i < FILES_AT_HAND; i++)
			ev5_binary_let_go(binaries[i]);
		assert_false(is_readable(binaries[0]));
		assert_int_equal(system("! ls -l /proc/$PPID/fd | cat - /proc/$PPID/maps | grep -q deleted"), 0);
		close_all();
	}
}

static void a_file_that_was_overwritten_at_rest_is_not_taken(void **state)
{
	open_all();
	assert_int_equal(system("cat /bin/false >0; : >1"), 0);
	assert_false(is_readable(binaries[0]));
	assert_false(is_readable(binaries[1]));
	ev5_binary_let_go(binaries[2]);
	assert_true(is_readable(binaries[2]));
	close_all();
}

RUN_TESTS(IN_FOLDER(deleted_files_stay_within_reach_until_they_are_let_go),
	  IN_FOLDER(a_file_that_was_overwritten_at_rest_is_not_taken))
