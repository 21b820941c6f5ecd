/* SPDX-License-Identifier: GPL-2.0-only OR LGPL-2.1-or-later */
/* What an unwind rule means, for the module and for the recorder alike. */
#ifndef EV5_RULE_H
#define EV5_RULE_H

#include "model/portable.h"

#define EV5_BLOCK_BYTES	(1U << EV5PROF_BLOCK_SHIFT)

/* Of a block's rules, of which there is at least one. */
static __always_inline struct ev5prof_rule ev5_rule_for(const struct ev5prof_rule *rules, size_t count, u16 offset)
{
	while (count > 1) {
		size_t half = count / 2;

		if (rules[half].offset <= offset)
			rules += half;
		count -= half;
	}
	return *rules;
}

/* The caller's stack pointer, by a rule that has a caller. */
static __always_inline u64 ev5_rule_caller_sp(const struct ev5prof_rule *rule, u64 sp, u64 fp)
{
	return (rule->kind == EV5PROF_RULE_FROM_SP ? sp : fp) + rule->frame_words * sizeof(u64);
}

static __always_inline u64 ev5_rule_return_slot(const struct ev5prof_rule *rule, u64 caller_sp)
{
	return caller_sp - rule->return_slot * sizeof(u64);
}

static __always_inline u64 ev5_rule_fp_slot(const struct ev5prof_rule *rule, u64 caller_sp)
{
	return ev5_rule_return_slot(rule, caller_sp) - rule->fp_slot * sizeof(u64);
}

#endif
