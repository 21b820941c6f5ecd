// SPDX-License-Identifier: GPL-2.0-only
/* Traces as people save them. */
#include "producer/trace.h"
#include "unit.h"

static const struct ev5prof_emu_batch expected[] = {
	{ 0x120001000, 3000, EV5PROF_EV_LOADS, EV5PROF_MODE_USER },
	{ 0xfffffc0000310abc, 7, EV5PROF_EV_DCACHE_MISSES, EV5PROF_MODE_PAL },
};

#define SECOND	"0xfffffc0000310abc"

/* How many batches there are, each of which must be the expected one; or -1. */
static int read_bytes(const void *bytes, size_t size)
{
	struct ev5prof_emu_batch batch;
	struct ev5_trace trace;
	int count = 0, result;

	assert_int_equal(ev5_trace_open(&trace, scratch_file(bytes, size), false), 0);
	while ((result = ev5_trace_next(&trace, &batch)) > 0)
		assert_memory_equal(&batch, &expected[count++ % 2], sizeof(batch));
	ev5_lines_close(&trace.lines);
	return result ?: count;
}

static int read_text(const char *text)
{
	return read_bytes(text, strlen(text));
}

static void all_forms_give_the_same_batches(void **state)
{
	static const char *const forms[] = {
		"0x120001000 user loads 3000\n" SECOND " pal dcache-misses 7",
		"# one\n\n  0X120001000  USER Loads 3000 # two\r\n" SECOND " P DCACHE_MISSES 7 // 3\r\n",
		"\xef\xbb\xbfPC,Mode,Event,Count\r0x120001000,user,loads,\"3,000\"\r,,,\r"
		SECOND ",pal,Dcache load misses,7,\r",
		"My trace\nsep=;\n\ncount;pc;note;event;mode\n3 000;120001000;a, b;loads;user\n"
		"7,0;FFFFFC0000310ABC;;dcache-misses;pal\n",
		"0x120001000;user;loads;3\302\240000\n" SECOND ";pal;dcache-misses;0.7E+01\n",
		"Where\tPrivilege\tWhat\tTimes\n0x120001000\t\tuser\tload-instructions\t3000.00\n"
		SECOND ", pal; ev5:dcache-misses +7\n",
	};

	for (size_t i = 0; i < COUNT_OF(forms); i++)
		if (read_text(forms[i]) != 2)
			fail_msg("form %zu: %s", i, ev5_error());
}

static void utf16_is_read(void **state)
{
	static const u16 wide[] = u"\ufeff0x120001000\tuser\tloads\t3000\r\n";

	assert_int_equal(read_bytes(wide, sizeof(wide) - sizeof(*wide)), 1);
}

static void a_bad_line_is_named_by_its_number(void **state)
{
	assert_fails(read_text("#\r\n\r\n0x1 user lodes 3\r\n"), "line 3: no 21164 event 'lodes'");
	assert_fails(read_text("0x120001000 user loads 3000\n0x1 root loads 3"), "line 2: no mode");
	assert_fails(read_text("0x1 user loads\n"), "line 1: expected PC MODE EVENT COUNT, but found 3");
	assert_fails(read_text("0x1 user loads 1 000\n"), "line 1: expected PC MODE EVENT COUNT, but found 5");
	assert_fails(read_text("0x1 user loads 1.55e1\n"), "line 1: the count");
	assert_fails(read_text("0x1 user loads -3\n"), "line 1: the count");
	assert_fails(read_text("0x1;user;loads;1.000\n"), "line 1: the count");
	assert_fails(read_text("0x1;user;loads;1,5\n"), "line 1: the count");
	assert_fails(read_text("0x1 user loads 18446744073709551616\n"), "line 1: the count");
	assert_fails(read_text("0x10000000000000000 user loads 1\n"), "line 1: '0x1");
	assert_fails(read_text("main user loads 1\n0x120001000 user loads 3000\n"), "line 1: 'main'");
}

static void only_a_comment_may_be_long(void **state)
{
	char text[3 * EV5_MAX_LINE];

	sprintf(text, "0x120001000 user loads 3000 #%*s\n", 2 * EV5_MAX_LINE, "x");
	assert_int_equal(read_text(text), 1);
	*strchr(text, '#') = ' ';
	assert_fails(read_text(text), "line 1: it is longer");
}

RUN_TESTS(T(all_forms_give_the_same_batches), T(utf16_is_read),
	  T(a_bad_line_is_named_by_its_number), T(only_a_comment_may_be_long))
