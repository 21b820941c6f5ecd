// SPDX-License-Identifier: GPL-2.0-only
/* Drives the module's own model of the register, with no module. */
#include "emu.h"
#include "model/pmctr.h"

int ev5_parse_bits(const char *text, const char *what, u64 *bits)
{
	if (strncasecmp(text, "0x", 2) != 0 && strlen(text) > 1)
		return ev5_misuse("write %s in hexadecimal behind 0x, not '%s'", what, text);
	return ev5_parse_number(text, what, UINT64_MAX, bits);
}

int ev5_parse_mux(const char *text, u32 *mux)
{
	u64 code;

	if (ev5_parse_number(text, "a mux", PMCTR_MUX_CODES - 1, &code))
		return -1;
	*mux = code;
	return 0;
}

static int run_write(struct pmctr *chip, char *const *fields, size_t count)
{
	u32 mux1 = chip->mux1, mux2 = chip->mux2;
	u64 value;

	if (count != 2 && count != 4)
		return ev5_fail("a write is: write PMCTR [MUX1 MUX2]");
	if (ev5_parse_bits(fields[1], "PMCTR", &value) ||
	    (count == 4 && (ev5_parse_mux(fields[2], &mux1) || ev5_parse_mux(fields[3], &mux2))))
		return -1;
	pmctr_write(chip, value, mux1, mux2);
	return 0;
}

static int run_clear(struct pmctr *chip, char *const *fields, size_t count)
{
	u64 bits;

	if (count != 2)
		return ev5_fail("a clear is: clear BITS, such as 0x08000000 for counter 0");
	if (ev5_parse_bits(fields[1], "the bits", &bits))
		return -1;
	pmctr_clear(chip, bits);
	return 0;
}

static bool begins_with(const struct ev5_lines *lines, const char *word)
{
	const char *first = lines->fields[0];

	return strcspn(first, " ,;|") == strlen(word) && !strncasecmp(first, word, strlen(word));
}

/* As ev5_trace_parse(). */
static int run_line(struct pmctr *chip, struct ev5_trace *script)
{
	struct ev5_lines *lines = &script->lines;
	bool writes = begins_with(lines, "write");
	struct ev5prof_emu_batch batch;
	int result;

	if (writes || begins_with(lines, "clear")) {
		script->begun = true;
		ev5_lines_split_at_spaces(lines);
		result = (writes ? run_write : run_clear)(chip, lines->fields, lines->count);
		return result ? ev5_lines_fail(lines) : 1;
	}
	result = ev5_trace_parse(script, &batch);
	if (result > 0)
		pmctr_count(chip, batch.event, batch.mode, batch.count);
	return result;
}

int ev5_run_script(struct ev5_trace *script, FILE *out)
{
	struct pmctr chip = {};
	int result;

	while ((result = ev5_lines_next(&script->lines)) > 0) {
		int next;

		result = run_line(&chip, script);
		if (result < 0)
			break;
		next = pmctr_next_request(&chip);
		if (result)
			fprintf(out, "pmctr=0x%016llx mux1=%u mux2=%u requests=0x%08x next=%c\n",
				chip.value, chip.mux1, chip.mux2, chip.requests,
				next < 0 ? '-' : '0' + next);
	}
	return result;
}
