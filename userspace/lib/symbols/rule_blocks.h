/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A binary's compiled unwind rules. Each block of its file is compiled when it is first needed. */
#ifndef EV5_RULE_BLOCKS_H
#define EV5_RULE_BLOCKS_H

#include "symbols/binary.h"
#include "symbols/rule_compiler.h"

/* Empty if it has none. */
struct ev5_eh_frame ev5_binary_eh_frame(const struct ev5_binary *binary);

/* The block of the file's byte at @offset, or NULL if that has yet to be compiled. The binary may be at rest. */
static inline struct ev5_rule_block *ev5_binary_block(const struct ev5_binary *binary, u64 offset)
{
	return offset / EV5_BLOCK_BYTES < binary->blocks.count ? binary->blocks.at[offset / EV5_BLOCK_BYTES] : NULL;
}

/* NULL if that byte is not loaded, or lies beyond all that rules can be had for. */
struct ev5_rule_block *ev5_binary_compile(struct ev5_binary *binary, u64 offset, const struct ev5_arch *arch);
void ev5_binary_free_blocks(struct ev5_binary *binary);

#endif
