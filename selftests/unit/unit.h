/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef UNIT_H
#define UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/util.h"
#include "random.h"

#define T	cmocka_unit_test

#define RUN_TESTS(...)							\
	int main(void)							\
	{								\
		const struct CMUnitTest tests[] = { __VA_ARGS__ };	\
									\
		exit(!!cmocka_run_group_tests(tests, NULL, NULL));	\
	}

/* The call fails, and its message has @words in it. */
#define assert_fails(call, words)					\
	do {								\
		assert_int_equal(call, -1);				\
		if (!strstr(ev5_error(), words))			\
			fail_msg("'%s' lacks '%s'", ev5_error(), words); \
	} while (0)

/* The name of a file with these bytes, until the next call. */
static inline const char *scratch_file(const void *bytes, size_t size)
{
	static char path[32];
	static FILE *file;

	if (file)
		fclose(file);
	file = tmpfile();
	assert_int_equal(fwrite(bytes, 1, size, file), size);
	fflush(file);
	sprintf(path, "/proc/self/fd/%d", fileno(file));
	return path;
}

#endif
