/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the architectures' decoders share. Instructions are decoded at address zero. */
#ifndef EV5_DECODE_H
#define EV5_DECODE_H

#include <capstone/capstone.h>

#include "arch/inputs.h"

struct ev5_decoding {
	csh handle;
	const cs_insn *instruction;
	struct ev5_inputs *inputs;
};

void ev5_x86_inputs(const struct ev5_decoding *decoding);
void ev5_arm64_inputs(const struct ev5_decoding *decoding);
bool ev5_alpha_inputs(const struct ev5_code *code, struct ev5_inputs *inputs);

/* Whether the mnemonic, without a prefix such as "lock", matches one of the fnmatch(3) patterns. */
bool ev5_mnemonic_is(const struct ev5_decoding *decoding, const char *patterns);
const char *ev5_register_name(const struct ev5_decoding *decoding, unsigned int id);
/* These ignore what is already there, and registers that samples do not have. */
void ev5_add_input(struct ev5_inputs *inputs, struct ev5_input input, const char *name);
void ev5_add_register(const struct ev5_decoding *decoding, unsigned int id, struct ev5_field field,
		      enum ev5_operand_type type);
void ev5_add_address(const struct ev5_decoding *decoding, struct ev5_input address,
		     const char *base, const char *index);

#endif
