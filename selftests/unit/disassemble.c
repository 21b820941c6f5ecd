// SPDX-License-Identifier: GPL-2.0-only
/* No instruction is shown that is not there. objdump is the witness, on this machine's C library. */
#include <dlfcn.h>

#include "arch/disassemble.h"
#include "base/quantity.h"
#include "unit.h"

static struct ev5_disassembler disassembler;

/* No-ops follow the bytes, so that a length that is too long shows. Returns how many there were. */
static size_t decode(const char *hex, u64 machine, struct ev5_instruction *instruction)
{
	struct ev5_code code = { machine, .available = EV5_MAX_INSTRUCTION };
	size_t length = 0;

	memset(code.bytes, 0x90, sizeof(code.bytes));
	for (char *end; length < sizeof(code.bytes) && *hex > ' '; hex = end + (*end == ' '))
		code.bytes[length++] = strtoul(hex, &end, 16);
	ev5_disassemble_code(&disassembler, &code, instruction);
	return length;
}

static void vector_instructions_have_their_true_lengths(void **state)
{
	static const char *const samples[] = {
		"62 f3 7d 20 3f 07 00",			/* vpcmpeqb (%rdi),%ymm16,%k0 */
		"62 e1 fe 28 6f 4c 16 ff",		/* vmovdqu64 -0x20(%rsi,%rdx,1),%ymm17 */
		"62 f1 7c 48 10 05 00 01 00 00",	/* vmovups 0x100(%rip),%zmm0 */
		"c5 fb 93 c0",				/* kmovd %k0,%eax */
		"c4 e1 f9 98 c8",			/* kortestd %k0,%k1 */
		"c5 f8 77",				/* vzeroupper */
	};
	struct ev5_instruction instruction;

	for (size_t i = 0; i < COUNT_OF(samples); i++) {
		decode(samples[i], EM_X86_64, &instruction);
		assert_string_equal(instruction.bytes, samples[i]);
		assert_false(instruction.may_be_longer);
	}
	assert_string_equal(instruction.text, "vzeroupper");
	decode("62 f3 75 20 1f 4c 97 fe 04", EM_X86_64, &instruction);
	assert_null(strstr(instruction.text, "xmm2"));
	decode("62 07", EM_386, &instruction);
	assert_non_null(strstr(instruction.text, "bound"));
	decode("0f 04", EM_X86_64, &instruction);
	assert_true(instruction.may_be_longer);
}

static void targets_of_calls_and_branches_are_found(void **state)
{
	static const struct {
		u64 machine;
		const char *hex;
		u64 target;
		bool is_indirect;
	} samples[] = {
		{ EM_X86_64, "e8 fb 0f 00 00", 0x1000 }, { EM_X86_64, "75 02", 4 }, { EM_X86_64, "f2 e9 fa 00 00 00", 0x100 },
		{ EM_X86_64, "ff 15 fa 01 00 00", 0x200, true }, { EM_X86_64, "ff 50 10", 0, true }, { EM_X86_64, "68 00 10 00 00" },
		{ EM_AARCH64, "00 04 00 94", 0x1000 }, { EM_AARCH64, "01 02 00 54", 0x40 }, { EM_AARCH64, "00 02 18 36", 0x40 },
		{ EM_AARCH64, "00 02 00 b5", 0x40 }, { EM_AARCH64, "00 7d 20 d4" }, { EM_AARCH64, "00 00 3f d6" },
		{ EM_ALPHA, "0f 00 40 d3", 0x40 }, { EM_ALPHA, "0f 00 20 f4", 0x40 }, { EM_ALPHA, "0f 40 5b 6b" },
	};
	struct ev5_instruction instruction;

	for (size_t i = 0; i < COUNT_OF(samples); i++) {
		decode(samples[i].hex, samples[i].machine, &instruction);
		assert_int_equal(instruction.target, samples[i].target);
		assert_int_equal(instruction.is_indirect, samples[i].is_indirect);
	}
}

static FILE *list_c_library(void)
{
	Dl_info library;

	assert_true(dladdr(dlsym(RTLD_NEXT, "qsort"), &library));
	return popen(ev5_words("objdump -d -j .text --insn-width=15 '%s'", library.dli_fname).text, "r");
}

static void every_length_in_the_c_library_is_true_or_known_to_be_unknown(void **state)
{
	size_t instructions = 0, unknown = 0;
	struct ev5_instruction instruction;
	char line[512];
	FILE *listing;

#ifndef __x86_64__
	print_message("# needs x86, whose instructions differ in length\n");
	skip();
#endif
	listing = list_c_library();
	while (fgets(line, sizeof(line), listing)) {
		const char *bytes = strstr(line, ":\t");
		size_t length = bytes ? decode(bytes + 2, EM_X86_64, &instruction) : 0;

		/* objdump joins a wait with the instruction after it. */
		if (!length || !strncmp(bytes + 2, "9b ", 3))
			continue;
		instructions++;
		unknown += instruction.may_be_longer;
		if (!instruction.may_be_longer && instruction.length != length)
			fail_msg("%s is read as '%s', of %zu bytes", line, instruction.text, instruction.length);
	}
	assert_int_equal(pclose(listing), 0);
	assert_true(instructions > 100000 && unknown < instructions / 1000);
}

RUN_TESTS(T(vector_instructions_have_their_true_lengths),
	  T(targets_of_calls_and_branches_are_found),
	  T(every_length_in_the_c_library_is_true_or_known_to_be_unknown))
