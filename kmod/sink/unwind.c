// SPDX-License-Identifier: GPL-2.0-only
/*
 * Unwinds the current task's stack by its client's rules. Both may hold anything: a walk reads only the
 * task's own memory, and climbs at each step. All is inline, since nothing can be called while user access is open.
 */
#include <linux/uaccess.h>

#include "model/rule.h"
#include "sink/rules.h"

#define UNKNOWN	0
#define WHOLE	EV5PROF_SAMPLE_UNWOUND
#define CUT	(EV5PROF_SAMPLE_UNWOUND | EV5PROF_SAMPLE_USER_CUT)

struct walk {
	const struct ev5_rules *rules;
	const struct ev5_code_map *map;
	struct ev5_cached_rule *cache;
	u64 serial;
	/* The bits that an aligned user address may have. */
	unsigned long valid;
	u64 pc;
	u64 sp;
	u64 fp;
};

static __always_inline const struct ev5prof_area *area_for(const struct ev5_code_map *map, u64 address)
{
	const struct ev5prof_area *area = map->areas;
	size_t count;

	for (count = map->count; count > 1; count -= count / 2)
		if (area[count / 2].start <= address)
			area += count / 2;
	return address - area->start < area->end - area->start ? area : NULL;
}

/* NULL where there is no block yet, which must not be remembered. */
static __always_inline const struct ev5prof_rule *rule_at(const struct walk *walk, u64 address)
{
	struct ev5_cached_rule *cached = &walk->cache[address % BIT(EV5_RULE_CACHE_BITS)];
	const struct ev5_rule_block *block;
	const struct ev5prof_area *area;
	u64 code;

	if (likely(cached->address == address && cached->serial == walk->serial))
		return &cached->rule;
	area = area_for(walk->map, address);
	if (!area)
		return NULL;
	code = area->code + address - area->start;
	/* The remainder changes nothing, unless the test above is being run past. */
	block = rcu_dereference_raw(walk->rules->blocks[(code >> EV5PROF_BLOCK_SHIFT) % EV5PROF_MAX_BLOCKS]);
	if (!block)
		return NULL;
	cached->address = address;
	cached->serial = walk->serial;
	cached->rule = ev5_rule_for(block->rules, block->count, code);
	return &cached->rule;
}

/* Only a frame that was @interrupted can have its return address in a register, or take no room. */
static __always_inline bool step_out(struct walk *walk, const struct ev5prof_rule *rule, bool interrupted)
{
	u64 sp = ev5_rule_caller_sp(rule, walk->sp, walk->fp);

	if (interrupted ? sp < walk->sp : sp <= walk->sp)
		return false;
	walk->sp = sp;
	if (rule->fp_slot)
		unsafe_get_user(walk->fp, (u64 __user *)(ev5_rule_fp_slot(rule, sp) & walk->valid), fault);
	if (EV5_HAS_LINK_REGISTER && !rule->return_slot)
		return interrupted;
	unsafe_get_user(walk->pc, (u64 __user *)(ev5_rule_return_slot(rule, sp) & walk->valid), fault);
	walk->pc = ev5_code_address(walk->pc);
	return true;
fault:
	return false;
}

static __always_inline u16 climb(struct walk *walk, struct ev5_frames *frames, u64 pc)
{
	const struct ev5prof_rule *rule = rule_at(walk, pc);

	if (!rule || rule->kind < EV5PROF_RULE_FROM_SP || !step_out(walk, rule, true))
		return rule && rule->kind == EV5PROF_RULE_OUTERMOST ? WHOLE : UNKNOWN;
	do {
		rule = rule_at(walk, walk->pc - 1);
		if (unlikely(!rule))
			return walk->pc ? UNKNOWN : WHOLE;
		if (unlikely(!ev5_frames_push(frames, walk->pc)))
			return CUT;
		if (unlikely(rule->kind < EV5PROF_RULE_FROM_SP))
			return rule->kind == EV5PROF_RULE_OUTERMOST ? WHOLE : UNKNOWN;
	} while (step_out(walk, rule, false));
	return UNKNOWN;
}

/* The task's own page tables must be loaded. */
u16 ev5_unwind_user_stack(const struct ev5_rules *rules, u64 layout, struct ev5_frames *frames, struct pt_regs *regs)
{
	struct walk walk = {
		rules, .cache = *this_cpu_ptr(rules->caches), .valid = (BIT(EV5_USER_ADDRESS_BITS) - 1) & -sizeof(u64),
		.pc = ev5_link_register(regs), .sp = user_stack_pointer(regs), .fp = frame_pointer(regs),
	};
	struct ev5_frames found = *frames;
	u16 flags = UNKNOWN;

	/* Pairs with the release in clear(). */
	walk.map = smp_load_acquire(&rules->is_closed) ? NULL : rcu_dereference_sched(rules->maps[layout % EV5PROF_MAP_SLOTS]);
	if (!walk.map || walk.map->layout != layout || !walk.cache || walk.sp & ~walk.valid || ev5_is_32bit(regs))
		return UNKNOWN;
	walk.serial = walk.map->serial;
	OPTIMIZER_HIDE_VAR(walk.valid);
	pagefault_disable();
	if (user_access_begin((void __user *)walk.sp, 1)) {
		flags = climb(&walk, &found, instruction_pointer(regs));
		user_access_end();
	}
	pagefault_enable();
	if (flags)
		frames->next = found.next;
	return flags;
}
