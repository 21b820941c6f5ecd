// SPDX-License-Identifier: GPL-2.0-only
/* What instructions read. GNU as gave the bytes. */
#include "arch/inputs.h"
#include "base/quantity.h"
#include "unit.h"

/*
 * General register n holds 0x100000000 + 0x100 * n + 0x80000000 * (n == 2), and floating-point
 * register n holds 0xe0000000f00 + n. A type is a letter of "iafb" and a width.
 */
struct example {
	const char *bytes;
	const char *source;
	const char *inputs;
};

static const struct example x86_64[] = {
	{ "01c8", "add %ecx, %eax", "eax:i32=0 ecx:i32=80000200" },
	{ "4889f7", "mov %rsi, %rdi", "rsi:i64=100000400" },
	{ "88fc", "mov %bh, %ah", "bh:i8=3" },
	{ "664539cf", "cmp %r9w, %r15w", "r15w:i16=f00 r9w:i16=900" },
	{ "8b448df8", "mov -8(%rbp,%rcx,4), %eax",
	  "rbp:i64=100000600 rcx:i64=180000200 [rbp+rcx*4-0x8]:a64=700000df8" },
	{ "678b13", "mov (%ebx), %edx", "ebx:i32=300 [ebx]:a32=300" },
	{ "488b0510000000", "mov 0x10(%rip), %rax", "[pc+0x17]:a64=100001017" },
	{ "64488b4328", "mov %fs:0x28(%rbx), %rax", "rbx:i64=100000300" },
	{ "488d443708", "lea 8(%rdi,%rsi), %rax", "rdi:i64=100000500 rsi:i64=100000400" },
	{ "0f1f0400", "nopl (%rax,%rax)", "" },
	{ "31c0", "xor %eax, %eax", "" },
	{ "c5f1efc1", "vpxor %xmm1, %xmm1, %xmm0", "" },
	{ "480f44c2", "cmove %rdx, %rax", "rax:i64=100000000 rdx:i64=100000100" },
	{ "48f7f3", "div %rbx", "rbx:i64=100000300 rax:i64=100000000 rdx:i64=100000100" },
	{ "4154", "push %r12", "r12:i64=100000c00 rsp:i64=100000700" },
	{ "f20f59c1", "mulsd %xmm1, %xmm0", "xmm0:f64=e0000000f00 xmm1:f64=e0000000f01" },
	{ "f3440f59f9", "mulss %xmm1, %xmm15", "xmm15:f32=f0f xmm1:f32=f01" },
	{ "f30f5ac1", "cvtss2sd %xmm1, %xmm0", "xmm1:f32=f01" },
	{ "c5f32ac0", "vcvtsi2sd %eax, %xmm1, %xmm0", "eax:i32=0" },
	{ "0f28c1", "movaps %xmm1, %xmm0", "xmm1:b64=e0000000f01" },
	{ "660f3839c1", "pminsd %xmm1, %xmm0", "xmm0:b64=e0000000f00 xmm1:b64=e0000000f01" },
	{ "62f1f70058c1", "vaddsd %xmm1, %xmm17, %xmm0", "xmm1:f64=e0000000f01" },
	{ "c4e2e9920408", "vgatherdpd %xmm2, (%rax,%xmm1), %xmm0",
	  "rax:i64=100000000 xmm2:f64=e0000000f02" },
	{ "488b", "half an instruction", NULL },
	{}
};

static const struct example i386_code[] = {
	{ "8b4424fc", "mov -4(%esp), %eax", "esp:i32=700 [esp-0x4]:a32=6fc" },
	{ "a100100080", "mov 0x80001000, %eax", "[0x80001000]:a32=80001000" },
	{ "8b1500100080", "mov 0x80001000, %edx", "[0x80001000]:a32=80001000" },
	{}
};

static const struct example arm64[] = {
	{ "2000020b", "add w0, w1, w2", "w1:i32=100 w2:i32=80000200" },
	{ "1f001ceb", "cmp x0, x28", "x0:i64=100000000 x28:i64=100001c00" },
	{ "230080f2", "movk x3, 1", "x3:i64=100000300" },
	{ "e0031faa", "mov x0, xzr", "" },
	{ "e00b40f9", "ldr x0, [sp, 16]", "sp:i64=100001f00 [sp+0x10]:a64=100001f10" },
	{ "200443f8", "ldr x0, [x1], 48", "x1:i64=100000100 [x1]:a64=100000100" },
	{ "200c5df8", "ldr x0, [x1, -48]!", "x1:i64=100000100 [x1-0x30]:a64=1000000d0" },
	{ "20d862f8", "ldr x0, [x1, w2, sxtw 3]",
	  "x1:i64=100000100 w2:i32=80000200 [x1+w2*8]:a64=fffffffd00001100" },
	{ "204862f8", "ldr x0, [x1, w2, uxtw]",
	  "x1:i64=100000100 w2:i32=80000200 [x1+w2]:a64=180000300" },
	{ "c0ffff58", "ldr x0, .-8", "[pc-0x8]:a64=100001ff8" },
	{ "400440a9", "ldp x0, x1, [x2]", "x2:i64=180000200 [x2]:a64=180000200" },
	{ "417c00c8", "stxr w0, x1, [x2]", "x1:i64=100000100 x2:i64=180000200 [x2]:a64=180000200" },
	{ "c0035fd6", "ret", "x30:i64=100001e00" },
	{ "a0031eeb", "subs x0, x29, x30", "x29:i64=100001d00 x30:i64=100001e00" },
	{ "20087f1e", "fmul d0, d1, d31", "d1:f64=e0000000f01 d31:f64=e0000000f1f" },
	{ "20c0221e", "fcvt d0, s1", "s1:f32=f01" },
	{ "2010a24f", "fmla v0.4s, v1.4s, v2.s[1]", "v0:f32=f00 v1:f32=f01 v2:f32=e00" },
	{ "2098c25f", "fmul d0, d1, v2.d[1]", "d1:f64=e0000000f01" },
	{ "20d8615e", "scvtf d0, d1", "d1:b64=e0000000f01" },
	{ "201c216e", "eor v0.16b, v1.16b, v1.16b", "" },
	{ "ffffffff", "no instruction", NULL },
	{}
};

static struct ev5prof_part *make_part(u32 length, u64 first, u64 step)
{
	struct ev5prof_part *part = ev5_alloc(1 + length, sizeof(u64));

	part->length = length;
	for (u32 i = 0; i < length; i++)
		part->words[i] = first + i * step;
	return part;
}

static struct ev5_words describe(const struct ev5_inputs *inputs, bool has_fp)
{
	struct ev5prof_part *general = make_part(33, 0x100000000, 0x100);
	struct ev5prof_part *fp = has_fp ? make_part(32, 0xe0000000f00, 1) : NULL;
	struct ev5_words all = {};
	u64 value;

	general->words[2] += 0x80000000;
	ev5_each(input, inputs)
		if (ev5_input_value(input, &(struct ev5_registers){ general, fp }, &value))
			all = ev5_words("%s%s%s:%c%u=%llx", all.text, *all.text ? " " : "",
					input->name, "iafb"[input->type], input->bits, value);
	free(general);
	free(fp);
	return all;
}

static bool decode(u64 machine, const char *hex, struct ev5_inputs *inputs)
{
	struct ev5_code code = { machine, .address = 0x1234 };
	struct ev5_decoder decoder = {};
	bool decoded;

	while (sscanf(hex + 2 * code.available, "%2hhx", &code.bytes[code.available]) == 1)
		code.available++;
	decoded = ev5_decode_inputs(&decoder, &code, inputs);
	ev5_decoder_free(&decoder);
	return decoded;
}

static void check(u64 machine, const struct example *example)
{
	struct ev5_inputs inputs;
	int wrong = 0;

	for (; example->bytes; example++) {
		bool decoded = decode(machine, example->bytes, &inputs);

		if (decoded != !!example->inputs ||
		    strcmp(describe(&inputs, true).text, example->inputs ?: "")) {
			print_error("%s reads '%s'\n", example->source, describe(&inputs, true).text);
			wrong++;
		}
	}
	assert_int_equal(wrong, 0);
}

static void x86_64_instructions(void **unused)
{
	check(EM_X86_64, x86_64);
}

static void i386_instructions(void **unused)
{
	check(EM_386, i386_code);
}

static void arm64_instructions(void **unused)
{
	check(EM_AARCH64, arm64);
}

static void what_is_missing_gives_no_value(void **unused)
{
	struct ev5_inputs inputs;

	assert_false(decode(EM_ARM, "010080e0", &inputs));
	/* addsd (%rax), %xmm0 */
	assert_true(decode(EM_X86_64, "f20f5800", &inputs));
	assert_string_equal(describe(&inputs, false).text, "rax:i64=100000000 [rax]:a64=100000000");
}

RUN_TESTS(T(x86_64_instructions), T(i386_instructions), T(arm64_instructions),
	  T(what_is_missing_gives_no_value))
