/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a function's instructions show where no table tells. */
#ifndef EV5_CODE_WALK_H
#define EV5_CODE_WALK_H

#include "symbols/binary.h"

#define EV5_WALK_REGISTERS	16

/* The frame of an x86-64 function at one instruction. Places count down from its return address's end. */
struct ev5_walked_frame {
	/* How far the stack pointer is below, or with @has_frame_pointer the frame pointer. */
	u32 depth;
	bool has_frame_pointer;
	/* By DWARF's numbers; zero for a register that is not saved. */
	u32 saved[EV5_WALK_REGISTERS];
};

/* The end of the code that runs on from @start, which is @limit at most, and also if the code cannot be read. */
u64 ev5_code_end(const struct ev5_binary *binary, u64 start, u64 limit);
/* Follows the branches of the function from @start to @end until they reach the instruction that has @address. */
bool ev5_walk_frame(const struct ev5_binary *binary, u64 start, u64 end, u64 address, struct ev5_walked_frame *frame);

#endif
