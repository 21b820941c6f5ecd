/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns the programs of .eh_frame into the ABI's rules. What those cannot hold becomes EV5PROF_RULE_UNKNOWN. */
#ifndef EV5_RULE_COMPILER_H
#define EV5_RULE_COMPILER_H

#include "arch/arch.h"
#include "model/rule.h"
#include "symbols/eh_frame.h"

/* It begins with @base set, and one rule that is zeroed. */
struct ev5_rule_block {
	/* The link-time address of its first byte. */
	u64 base;
	DECLARE_ARRAY(struct ev5prof_rule) rules;
	/* For whoever uploads it. */
	u64 uploaded;
};

/* Entries must come in order of address. */
void ev5_rule_block_add(struct ev5_rule_block *block, const struct ev5_frame_entry *entry, const struct ev5_abi *abi);

#endif
