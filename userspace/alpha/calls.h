/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The calls that are under way, as the instructions that made them show. It needs no tables, and holds at every instruction. */
#ifndef ALPHA_CALLS_H
#define ALPHA_CALLS_H

#include "base/util.h"

struct alpha_call {
	u64 return_address;
	/* The caller's. */
	u64 sp;
};

/* Valid when zeroed. */
struct alpha_calls {
	/* The outermost first. */
	struct alpha_call *at;
	size_t count;
	size_t capacity;
	/* Some that are further out are not known. */
	bool is_cut;
};

void alpha_call(struct alpha_calls *calls, u64 return_address, u64 sp);
/* @sp is as the return leaves it. */
void alpha_return(struct alpha_calls *calls, u64 target, u64 sp);
/* The program has gone over to other calls, such as a coroutine's. */
void alpha_forget_calls(struct alpha_calls *calls);

#endif
