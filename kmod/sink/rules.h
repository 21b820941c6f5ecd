/* SPDX-License-Identifier: GPL-2.0-only */
/* A client's uploaded unwind rules and maps of code. They serve its own samples alone. */
#ifndef EV5_RULES_H
#define EV5_RULES_H

#include <linux/mutex.h>
#include <linux/sched.h>

#include "arch/stack.h"
#include "sink/ranges.h"

#define EV5_MAX_RULE_BYTES	(64U << 20)
#define EV5_RULE_CACHE_BITS	12

struct ev5_rule_block {
	size_t count;
	struct ev5prof_rule rules[];
};

/* No other map of its client has had its @serial. */
struct ev5_code_map {
	u64 layout;
	u64 serial;
	size_t count;
	struct ev5prof_area areas[];
};

/* It holds for good, since neither a map nor a block ever changes. */
struct ev5_cached_rule {
	u64 address;
	u64 serial;
	struct ev5prof_rule rule;
};

/**
 * struct ev5_rules - what a client has uploaded
 * @caches: each present CPU's own, which only its sample path touches
 * @is_closed: the sample path must keep out, as all is being freed
 * @maps: by the remainder of their layouts
 * @blocks: by number
 * @mutex: serialises uploads, and guards the rest
 * @budget: is charged for all of it
 * @fixed_bytes: of this and the caches
 * @bytes: of the blocks and the maps
 * @serial: the last map's
 */
struct ev5_rules {
	struct ev5_cached_rule * __percpu *caches;
	bool is_closed;
	struct ev5_code_map __rcu *maps[EV5PROF_MAP_SLOTS];
	struct ev5_rule_block __rcu *blocks[EV5PROF_MAX_BLOCKS];
	struct mutex mutex;
	struct ev5_budget *budget;
	s64 fixed_bytes;
	u64 bytes;
	u64 serial;
};

struct ev5_rules *ev5_rules_create(struct ev5_budget *budget);
/* No sample may be on its way. It takes NULL too. */
void ev5_rules_destroy(struct ev5_rules *rules);
int ev5_rules_upload(struct ev5_rules *rules, const struct ev5prof_rules *request);
/* Of all clients. */
u64 ev5_rules_total_bytes(void);

/* The task must have memory. */
static __always_inline u64 ev5_layout(const struct task_struct *task)
{
	const u64 factor = 0x9e3779b97f4a7c15ULL;
	const struct mm_struct *mm = task->mm;
	u64 hash = (((mm->start_stack * factor + mm->end_code) * factor + task->self_exec_id) * factor +
		    READ_ONCE(mm->exec_vm)) * factor;

	return hash ^ hash >> 32;
}

/* Returns the flags that the sample gets; without EV5PROF_SAMPLE_UNWOUND it has added no frames. */
u16 ev5_unwind_user_stack(const struct ev5_rules *rules, u64 layout, struct ev5_frames *frames, struct pt_regs *regs);

#endif
