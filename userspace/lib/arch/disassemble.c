// SPDX-License-Identifier: LGPL-2.1-or-later
#include <capstone/capstone.h>
#include <fnmatch.h>

#include "alpha/isa.h"
#include "arch/disassemble.h"
#include "arch/x86_vector.h"

void ev5_disassembler_free(struct ev5_disassembler *disassembler)
{
	if (disassembler->handle)
		cs_close(&disassembler->handle);
	*disassembler = (struct ev5_disassembler){};
}

static bool is_x86(u64 machine)
{
	return machine == EM_X86_64 || machine == EM_386;
}

size_t ev5_capstone_open(u64 machine)
{
	csh handle = 0;

	if (machine == EM_AARCH64)
		ev5_unless_starved(!cs_open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &handle));
	else if (is_x86(machine))
		ev5_unless_starved(!cs_open(CS_ARCH_X86, machine == EM_386 ? CS_MODE_32 : CS_MODE_64, &handle));
	return handle;
}

static bool prepare(struct ev5_disassembler *disassembler, u64 machine)
{
	if (machine == disassembler->machine)
		return disassembler->handle;
	ev5_disassembler_free(disassembler);
	*disassembler = (struct ev5_disassembler){ ev5_capstone_open(machine), machine };
	if (disassembler->handle && is_x86(machine))
		cs_option(disassembler->handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
	return disassembler->handle;
}

static struct ev5_vector_form vector_form(const struct ev5_code *code)
{
	if (!is_x86(code->machine))
		return (struct ev5_vector_form){};
	return ev5_x86_vector_form(code->bytes, code->available, code->machine == EM_X86_64);
}

/*
 * Capstone does not fail on all that it does not know. It gives some vector instructions a wrong
 * length, and takes the index register of an EVEX instruction for a vector register.
 */
cs_insn *ev5_capstone_decode(size_t handle, const struct ev5_code *code, u64 address)
{
	struct ev5_vector_form form = vector_form(code);
	cs_insn *decoded;

	if (form.is_hard || !code->available ||
	    !ev5_unless_starved(cs_disasm(handle, code->bytes, code->available, address, 1, &decoded)))
		return NULL;
	if (!form.length || decoded->size == form.length)
		return decoded;
	cs_free(decoded, 1);
	return NULL;
}

static void describe_undecoded(const struct ev5_code *code, struct ev5_instruction *instruction)
{
	struct ev5_vector_form form = vector_form(code);

	/* Most other architectures have words of four bytes. */
	instruction->length = ev5_min(code->available, is_x86(code->machine) ? form.length ?: 1 : 4);
	instruction->may_be_longer = is_x86(code->machine) && !form.length;
}

/* From the text, where a target is the last operand. */
static void find_target(const struct ev5_code *code, const cs_insn *decoded, struct ev5_instruction *instruction)
{
	const char *branches = is_x86(code->machine) ? "?(* )@(call*|j*|loop*)" : "@(b|bl|b.*|[ct]b?(n)z)";
	const char *operand = strrchr(decoded->op_str, '#') ?: decoded->op_str;
	char *end;
	u64 number;

	if (fnmatch(branches, decoded->mnemonic, FNM_EXTMATCH))
		return;
	number = strtoull(operand + (*operand == '#' || *operand == '*'), &end, 0);
	instruction->is_indirect = *operand == '*';
	if (!strcmp(end, instruction->is_indirect ? "(%rip)" : ""))
		instruction->target = number + (instruction->is_indirect ? code->address + decoded->size : 0);
}

static void describe_alpha(const struct ev5_code *code, struct ev5_instruction *instruction)
{
	struct alpha_instruction decoded;
	u32 word;

	memcpy(&word, code->bytes, sizeof(word));
	decoded = alpha_decode(word);
	instruction->length = ALPHA_WORD;
	snprintf(instruction->text, sizeof(instruction->text), "%s", alpha_disassemble(word, code->address).text);
	if (alpha_is_flow(decoded.class) && decoded.class != ALPHA_IS_JUMP)
		instruction->target = alpha_branch_target(&decoded, code->address);
}

void ev5_disassemble_code(struct ev5_disassembler *disassembler, const struct ev5_code *code,
			  struct ev5_instruction *instruction)
{
	cs_insn *decoded = prepare(disassembler, code->machine) ?
			   ev5_capstone_decode(disassembler->handle, code, code->address) : NULL;
	char *next = instruction->bytes;

	*instruction = (struct ev5_instruction){};
	if (decoded) {
		instruction->length = decoded->size;
		snprintf(instruction->text, sizeof(instruction->text), "%s%s%s", decoded->mnemonic,
			 *decoded->op_str ? " " : "", decoded->op_str);
		find_target(code, decoded, instruction);
		cs_free(decoded, 1);
	} else if (code->machine == EM_ALPHA && code->available >= ALPHA_WORD) {
		describe_alpha(code, instruction);
	} else {
		describe_undecoded(code, instruction);
	}
	for (size_t i = 0; i < instruction->length; i++)
		next += sprintf(next, "%s%02x", i ? " " : "", code->bytes[i]);
}
