// SPDX-License-Identifier: LGPL-2.1-or-later
/* How to leave code that has no call frame information: a signal's return, Go's functions, and what can be read. */
#include <dwarf.h>

#include "symbols/cfi.h"
#include "symbols/code_walk.h"
#include "symbols/go.h"

/* "mov x8, #__NR_rt_sigreturn; svc #0", and "mov $__NR_rt_sigreturn, %rax; syscall". */
#define A64_SIGRETURN		"\x68\x11\x80\xd2\x01\x00\x00\xd4"
#define X86_SIGRETURN		"\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05"
/* Where the kernel's signal frame has the registers: after the head of a ucontext_t, and on arm64 a siginfo_t. */
#define A64_SIGNAL_REGISTERS	312
#define X86_SIGNAL_REGISTERS	40
#define A64_BRANCH_AND_LINK	0x94000000U

/* Neither arm64's vDSO nor musl has tables for the code that a handler returns to. @address may be 1 below it. */
bool ev5_is_sigreturn(const struct ev5_binary *binary, u64 address)
{
	char code[sizeof(X86_SIGRETURN)] = "";

	if (binary->machine == EM_AARCH64)
		return ev5_binary_read(binary, (address + 1) & ~3ULL, code, sizeof(code)) && !memcmp(code, A64_SIGRETURN, 8);
	return binary->machine == EM_X86_64 && ev5_binary_read(binary, address, code, sizeof(code)) &&
	       (!memcmp(code, X86_SIGRETURN, 9) || !memcmp(code + 1, X86_SIGRETURN, 9));
}

bool ev5_leave_signal_frame(struct ev5_frame *frame)
{
	/* The place of each of DWARF's registers in struct sigcontext. */
	static const u8 x86_places[] = { 13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7, 16 };
	bool is_arm64 = frame->abi->has_link_register;
	u64 saved = frame->registers[frame->abi->sp] + (is_arm64 ? A64_SIGNAL_REGISTERS : X86_SIGNAL_REGISTERS);

	if (!ev5_frame_read(frame, saved + (frame->abi->registers - !is_arm64) * sizeof(u64), &frame->pc))
		return false;
	for (size_t i = 0; i < frame->abi->registers; i++)
		ev5_frame_read(frame, saved + (is_arm64 ? i : x86_places[i]) * sizeof(u64), &frame->registers[i]);
	return true;
}

bool ev5_follows_call(const struct ev5_binary *binary, u64 address)
{
	u8 code[8] = {};
	u32 word;

	ev5_binary_read(binary, address - sizeof(code), code, sizeof(code));
	memcpy(&word, code + sizeof(word), sizeof(word));
	if (binary->machine == EM_AARCH64)
		return (word & 0xfc000000) == A64_BRANCH_AND_LINK || (word & 0xfe3f0000) == 0xd63f0000;
	for (size_t length = 2; length < sizeof(code); length++)
		if (code[sizeof(code) - length] == 0xff && (code[sizeof(code) - length + 1] & 0x38) == 0x10)
			return true;
	return code[sizeof(code) - 5] == 0xe8;
}

static struct ev5_expression expression_of(u8 target, Dwarf_Op first, Dwarf_Op second)
{
	struct ev5_expression expression = { ev5_alloc(2, sizeof(Dwarf_Op)), 1 + !!second.atom, target };

	expression.ops[0] = first;
	expression.ops[1] = second;
	return expression;
}

static void set_base(struct ev5_rule *rule, const struct ev5_abi *abi, u8 number, u64 offset)
{
	rule->known = true;
	rule->cfa = expression_of(abi->sp, (Dwarf_Op){ DW_OP_bregx, number, offset }, (Dwarf_Op){});
}

static void set_saved(struct ev5_rule *rule, u8 number, u64 below)
{
	struct ev5_expression place = expression_of(number, (Dwarf_Op){ DW_OP_call_frame_cfa }, (Dwarf_Op){ DW_OP_plus_uconst, -below });

	*ev5_push(&rule->saved) = place;
}

static void describe_go(struct ev5_rule *rule, const struct ev5_go_frame *go, const struct ev5_abi *abi)
{
	u64 return_bytes = abi->has_link_register ? 0 : abi->word_bytes;

	rule->outermost = go->is_outermost;
	if (go->is_irregular)
		return;
	set_base(rule, abi, abi->sp, go->bytes + return_bytes);
	if (go->bytes || return_bytes)
		set_saved(rule, abi->return_address, return_bytes ?: go->bytes);
	if (go->bytes)
		set_saved(rule, abi->fp, (return_bytes ?: go->bytes) + abi->word_bytes);
}

static const struct ev5_range *function_around(struct ev5_binary *binary, u64 address)
{
	if (!binary->functions) {
		binary->functions = ev5_alloc(1, sizeof(*binary->functions));
		ev5_symtab_load_elf(binary->functions, binary);
	}
	return ev5_symtab_find(binary->functions, address);
}

static bool is_entry_point(const struct ev5_binary *binary, const struct ev5_range *function)
{
	GElf_Ehdr header;

	return (gelf_getehdr(binary->elf, &header) && header.e_entry == function->start) ||
	       !strcmp(function->name ?: "", "_dl_start_user");
}

static void read_instructions(struct ev5_rule *rule, struct ev5_binary *binary, u64 address, const struct ev5_abi *abi)
{
	const struct ev5_range *function = function_around(binary, address);
	struct ev5_walked_frame frame;

	rule->outermost = function && is_entry_point(binary, function);
	/* A part that the compiler has moved away begins with its function's frame. */
	if (!function || rule->outermost || strstr(function->name ?: "", ".cold") ||
	    !ev5_walk_frame(binary, function->start, function->end, address, &frame))
		return;
	rule->is_guess = true;
	set_base(rule, abi, frame.has_frame_pointer ? abi->fp : abi->sp, frame.depth);
	set_saved(rule, abi->return_address, abi->word_bytes);
	for (size_t number = 0; number < EV5_WALK_REGISTERS; number++)
		if (frame.saved[number])
			set_saved(rule, number, frame.saved[number]);
}

void ev5_rule_without_tables(struct ev5_rule *rule, struct ev5_binary *binary, u64 address, const struct ev5_abi *abi)
{
	struct ev5_go_frame go;

	if (ev5_is_sigreturn(binary, address))
		*rule = (struct ev5_rule){ .known = true, .signal_frame = true, .sigreturn = true };
	else if (ev5_go_frame(ev5_go_table_of(binary), address, &go))
		describe_go(rule, &go, abi);
	else if (binary->machine == EM_X86_64 && abi->word_bytes == sizeof(u64))
		read_instructions(rule, binary, address, abi);
}
