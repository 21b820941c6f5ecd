/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the callers in a sample's user mode. */
#ifndef EV5_UNWIND_H
#define EV5_UNWIND_H

#include "resolve/uploads.h"
#include "symbols/cfi.h"

struct ev5_caller {
	u64 address;
	/* Where a signal came, the address is the instruction's own. */
	enum ev5_location_kind kind;
	/* Only a frame pointer has led here, from code that may keep none. */
	bool may_skip;
};

/* Valid with @objects, @arch and the limits of the configuration set. */
struct ev5_unwinder {
	struct ev5_objects *objects;
	const struct ev5_arch *arch;
	size_t max_depth;
	size_t stack_bytes;
	/* An object and an offset to the rule for leaving the code there. */
	struct ev5_map rules;
	/* The same to its struct ev5_framing, packed. */
	struct ev5_map framings;
	/* The same to one more than whether a call comes before it. */
	struct ev5_map returns;
	/* Optional; hears of each block of rules that is used. */
	struct ev5_uploads *uploads;
	/* Goes by libdw alone, which is slow. */
	bool spurns_blocks;
	/* How often it has had to. */
	size_t slow_walks;
	/* The last sample's, innermost first. */
	DECLARE_ARRAY(struct ev5_caller) callers;
};

/* What a chain of frame pointers does at @pc. A 32-bit task has @narrow words. */
struct ev5_framing ev5_unwind_framing(struct ev5_unwinder *unwinder, const struct ev5_process *process,
				      bool narrow, u64 pc);
/* Of a stack's copy. @pc is the task's in user mode. False if the outermost are missing. */
bool ev5_unwind(struct ev5_unwinder *unwinder, const struct ev5_process *process,
		const struct ev5prof_sample *sample, u64 pc);
/* Must be called when a binary has been closed. */
void ev5_unwinder_forget(struct ev5_unwinder *unwinder);
void ev5_unwinder_free(struct ev5_unwinder *unwinder);

#endif
