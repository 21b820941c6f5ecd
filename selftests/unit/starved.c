// SPDX-License-Identifier: GPL-2.0-only
/* The public library's reports, when an allocation fails. tool/programs.sh does the same to its recorder. */
#include <unistd.h>

#include "api/libev5prof.h"
#include "base/quantity.h"
#include "perf_maker.h"
#include "starve.h"
#include "symbols/symtab.h"
#include "unit.h"

#define CODE	0x10000

/* Adds the labels of each row to @text. False if it could not. */
static bool read_rows(struct ev5prof_report *report, const char *label, char *text, size_t size)
{
	struct ev5prof_row *row;

	for (size_t i = 0; (row = ev5prof_report_get_row(report, i)); i++) {
		const char *own = ev5prof_row_get_label(row, label), *symbol = own ? ev5prof_row_get_label(row, "symbol") : NULL;

		if (!own)
			return false;
		snprintf(text + strlen(text), size - strlen(text), "%s %s %lu;", own, symbol ?: "", ev5prof_row_get_samples(row));
	}
	return true;
}

static bool read_report(const char *path, const char *by, const char *label, char *text, size_t size)
{
	struct ev5prof_report *report = ev5prof_report_open(path, NULL, by);
	bool is_whole;
	int cause;

	*text = '\0';
	is_whole = report && read_rows(report, label, text, size);
	cause = errno;
	ev5prof_report_close(report);
	errno = cause;
	return is_whole;
}

/* Each failure is an error, or else does no harm to the result. That has @words in it. */
static void starve_report(const char *path, const char *by, const char *label, const char *words)
{
	static char wanted[1 << 14], got[1 << 14];
	size_t errors = 0;

	assert_true(read_report(path, by, label, wanted, sizeof(wanted)));
	assert_non_null(strstr(wanted, words));
	while (!starving) {
		bool is_whole;

		starving = true;
		is_whole = read_report(path, by, label, got, sizeof(got));
		if (is_whole) {
			assert_string_equal(got, wanted);
			continue;
		}
		assert_int_equal(errno, ENOMEM);
		assert_non_null(strstr(ev5prof_error(), "memory"));
		errors++;
	}
	starving = false;
	assert_true(errors);
}

static void a_stored_profile_gives_its_rows_or_an_error(void **state)
{
	starve_report(SELFTESTS "/data/format-1/stacks.data", "symbol", "object", "shares");
	starve_report(SELFTESTS "/data/format-1/values.data", "thread", "tid", ";");
}

/* A sample in each function of a small program with lines. */
static const char *make_perf_data(void)
{
	static struct perf_maker maker;
	struct ev5_symtab symtab = {};
	char own[4096] = "";
	struct ev5_binary *binary;

	assert_true(readlink("/proc/self/exe", own, sizeof(own) - 1) > 0);
	binary = ev5_binary_open(ev5_format("%.*s../selftests/lines", (int)(basename(own) - own), own));
	assert_non_null(binary);
	ev5_symtab_load_elf(&symtab, binary);
	perf_reset(&maker);
	perf_event(&maker, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, 1000)->sample_type |= PERF_SAMPLE_CALLCHAIN;
	perf_build_id(&maker, binary->path, binary->build_id);
	perf_exec(&maker, binary->path, CODE, CODE);
	perf_record(&maker, PERF_RECORD_FORK, 0, NULL, WORDS(7ULL << 32 | 8, 7ULL << 32 | 8, 0));
	ev5_each(range, &symtab.ranges)
		for (u64 pc = CODE + range->start; pc < CODE + range->end; pc += 32)
			perf_long_sample(&maker, pc, 1000, WORDS(3, PERF_CONTEXT_USER, pc, pc + 1));
	perf_compress(&maker, EV5_PERF_COMPRESSED, 4096);
	perf_file(&maker);
	return scratch_file(maker.made.at, maker.made.count);
}

static void names_lines_and_instructions_are_right_or_an_error(void **state)
{
	const char *path = make_perf_data();

	starve_report(path, "symbol", "object", "lines main");
	starve_report(path, "line", "line", "lines.c:");
	starve_report(path, "address", "instruction", "main");
}

RUN_TESTS(T(a_stored_profile_gives_its_rows_or_an_error), T(names_lines_and_instructions_are_right_or_an_error))
