/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns a sample's addresses into a node of the profile's tree of stacks. */
#ifndef EV5_STACKS_H
#define EV5_STACKS_H

#include "resolve/cgroups.h"
#include "resolve/unwind.h"

#define EV5_STEP_BITS	15

/* A cached step from a node to a callee: one lookup for what otherwise takes three. */
struct ev5_step {
	u64 address;
	union {
		struct {
			u32 caller;
			u32 epoch;
		};
		/* Both at once, for comparing. */
		u64 origin;
	};
	u32 kind;
	u32 node;
};

struct ev5_hop {
	u64 address;
	u32 node;
};

/* A cached stack, known by 96 bits of hash. */
struct ev5_known_stack {
	u64 hash;
	u32 check;
	u32 node;
};

/* A cached answer of ev5_unwind_framing(). */
struct ev5_skip {
	u64 pc;
	u32 epoch;
	struct ev5_framing framing;
};

struct ev5_stacks {
	struct ev5_profile *profile;
	struct ev5_tasks *tasks;
	/* NULL unless samples tell theirs. */
	struct ev5_cgroups *cgroups;
	struct ev5_unwinder unwinder;
	/* The flags of the configuration by which user stacks come, or zero. */
	u32 user_stacks;
	bool precise;
	/* Whether the sample that is being read is of a 32-bit task. */
	bool narrow;
	/* The one that is being read; and if it stands for an entry, the time of the last, and else zero. */
	const struct ev5prof_sample *sample;
	u64 last_ns;
	struct ev5_step *steps;
	struct ev5_skip *skips;
	/* NULL unless a file gives chains of frames. */
	struct ev5_known_stack *known;
	/* The last chain of return addresses, outermost first, and where it began. */
	DECLARE_ARRAY(struct ev5_hop) path;
	u32 path_epoch;
	u32 path_root;
	u64 copies;
	u32 cut_root;
	u32 idle_thread;
	u32 trace_thread;
};

void ev5_stacks_init(struct ev5_stacks *stacks, struct ev5_tasks *tasks, struct ev5_cgroups *cgroups);
void ev5_stacks_free(struct ev5_stacks *stacks);
/* Returns the sample's node, and gives its row among the threads. */
u32 ev5_stacks_add(struct ev5_stacks *stacks, const struct ev5prof_sample *sample, u32 *thread);
/* The same for an entry's sample, with the tasks as they stood at its last one or later. */
u32 ev5_stacks_add_entry(struct ev5_stacks *stacks, const struct ev5prof_sample *first, u32 *thread);
u32 ev5_stacks_node(struct ev5_stacks *stacks, u32 caller, const struct ev5_location *location);
/* The row of an instruction in user mode. */
u64 ev5_stacks_location(struct ev5_stacks *stacks, struct ev5_process *process, u64 pc);
/* The row of the one object of a kind. */
u64 ev5_stacks_special(struct ev5_stacks *stacks, enum ev5_object_kind kind);

static inline struct ev5_step *ev5_step_for(struct ev5_step *steps, u32 epoch, u32 caller, u64 address)
{
	u64 key = address + ((u64)caller << 24) + ((u64)epoch << 44);

	return &steps[key * 0x9e3779b97f4a7c15ULL >> (64 - EV5_STEP_BITS)];
}

static inline bool ev5_step_is(const struct ev5_step *step, u32 epoch, u32 caller, u64 address,
			       enum ev5_location_kind kind)
{
	return step->address == address && step->origin == ((u64)epoch << 32 | caller) &&
	       step->kind == kind;
}

#endif
