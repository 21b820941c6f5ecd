// SPDX-License-Identifier: LGPL-2.1-or-later
#include "alpha/process.h"

/* More than the stack has room for, so only calls that never return reach it. */
#define MAX_CALLS	(1U << 20)

void alpha_forget_calls(struct alpha_calls *calls)
{
	calls->count = 0;
	calls->is_cut = true;
}

void alpha_call(struct alpha_calls *calls, u64 return_address, u64 sp)
{
	if (calls->count == MAX_CALLS)
		alpha_forget_calls(calls);
	*ev5_push(calls) = (struct alpha_call){ return_address, sp };
}

static bool is_on_main_stack(u64 sp)
{
	return ALPHA_STACK_END - sp <= ALPHA_STACK_BYTES;
}

/* After longjmp() or an exception, the calls are over that were made from @sp or below, or from a signal's own stack. */
static bool is_over(const struct alpha_call *call, u64 sp)
{
	return is_on_main_stack(call->sp) == is_on_main_stack(sp) ? call->sp <= sp : is_on_main_stack(sp);
}

void alpha_return(struct alpha_calls *calls, u64 target, u64 sp)
{
	if (calls->count && calls->at[calls->count - 1].return_address == target && calls->at[calls->count - 1].sp == sp) {
		calls->count--;
		return;
	}
	while (calls->count && is_over(&calls->at[calls->count - 1], sp))
		calls->count--;
	/* So this is a switch to a stack of the program's own making. */
	if (calls->count && is_on_main_stack(calls->at[calls->count - 1].sp) != is_on_main_stack(sp))
		alpha_forget_calls(calls);
}
