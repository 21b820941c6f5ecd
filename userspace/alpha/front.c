// SPDX-License-Identifier: LGPL-2.1-or-later
/* What brings instructions to the core: the Icache with its refill buffer, and the prediction of branches and jumps. */
#include "alpha/units.h"

#define ICACHE_BYTES	((u64)ALPHA_ICACHE_LINES * ALPHA_LINE_BYTES)
#define LINES_IN_PAGE	(ALPHA_PAGE / ALPHA_LINE_BYTES)
#define WEAKLY_TAKEN	2
#define SURELY_TAKEN	3

static u64 read_line(struct alpha_core *core, u64 tag, u64 cycle)
{
	return alpha_serve(core, alpha_look_up(core, (tag - 1) * ALPHA_LINE_BYTES, false), cycle);
}

/* The buffer keeps the lines after the one of @tag, as far as its page goes. */
static void prefetch_after(struct alpha_core *core, u64 tag, u64 cycle)
{
	struct alpha_front *front = &core->front;
	u64 wanted = ev5_min(ALPHA_REFILL_LINES, -tag % LINES_IN_PAGE);

	front->refills = tag - front->refill_tag < front->refills ? front->refill_tag + front->refills - tag - 1 : 0;
	front->refill_tag = tag + 1;
	for (; front->refills < wanted; front->refills++)
		front->refill_ready[(front->refill_tag + front->refills) % ALPHA_REFILL_LINES] =
			read_line(core, front->refill_tag + front->refills, cycle);
}

u64 alpha_miss_icache(struct alpha_core *core, struct alpha_site *site, u64 floor)
{
	struct alpha_front *front = &core->front;
	u64 tag = alpha_line_tag(site->pc), *arrival = &front->next.until, asked;
	bool is_refill = tag - front->refill_tag < front->refills;

	/* The Icache is virtual, so only a miss is translated. */
	if (!alpha_tb_hits(&front->itb, site->pc)) {
		core->events[EV5PROF_EV_ITB_MISSES]++;
		*arrival = alpha_tb_fill(core, &front->itb, site->pc, floor);
		floor = alpha_await(core, site, ALPHA_FETCHING, floor, (struct alpha_hold){ *arrival, alpha_reason(ALPHA_ITB_MISS, 0, 0) });
	}
	asked = *arrival;
	*arrival = is_refill ? ev5_max(asked + ALPHA_REFILL_CYCLES, front->refill_ready[tag % ALPHA_REFILL_LINES]) :
			       read_line(core, tag, asked);
	core->events[EV5PROF_EV_ICACHE_MISSES] += !is_refill;
	front->icache[tag % ALPHA_ICACHE_LINES] = tag;
	prefetch_after(core, tag, asked);
	return alpha_await(core, site, ALPHA_FETCHING, floor,
			   (struct alpha_hold){ *arrival, alpha_reason(is_refill ? ALPHA_REFILL : ALPHA_ICACHE_MISS, 0, 0) });
}

static bool foresees_direction(struct alpha_front *front, u64 pc, bool is_taken)
{
	u8 *counter = &front->predictors[pc / ALPHA_WORD % ALPHA_PREDICTORS];
	bool is_right = (*counter >= WEAKLY_TAKEN) == is_taken;

	*counter += is_taken ? *counter < SURELY_TAKEN : -(*counter > 0);
	return is_right;
}

/* Only the place in the Icache is predicted. If other code is there, that is a miss like any other. */
static bool foresees_target(struct alpha_front *front, const struct alpha_site *site, u64 target)
{
	enum alpha_op op = site->instruction.op;
	u64 predicted = op == ALPHA_JMP || op == ALPHA_JSR ? alpha_hinted_target(site->instruction.word, site->pc) : target;

	if (op == ALPHA_RET || op == ALPHA_JCR) {
		predicted = front->returns[front->top_return];
		front->top_return = (front->top_return + ALPHA_RETURN_ENTRIES - 1) % ALPHA_RETURN_ENTRIES;
	}
	if (op == ALPHA_BSR || op == ALPHA_JSR || op == ALPHA_JCR) {
		front->top_return = (front->top_return + 1) % ALPHA_RETURN_ENTRIES;
		front->returns[front->top_return] = site->pc + ALPHA_WORD;
	}
	return predicted % ICACHE_BYTES == target % ICACHE_BYTES;
}

void alpha_predict(struct alpha_core *core, struct alpha_site *site, u64 address)
{
	bool is_taken = address & 1, is_conditional = site->instruction.class < ALPHA_IS_GOTO;
	u64 target = address - is_taken;

	if (site->instruction.op == ALPHA_JMP || site->instruction.op == ALPHA_JSR)
		alpha_charge(core, site, ALPHA_SLOTTING, alpha_reason(ALPHA_TARGET, 0, target), 1);
	if (is_conditional ? !foresees_direction(&core->front, site->pc, is_taken) : !foresees_target(&core->front, site, target)) {
		core->events[is_conditional ? EV5PROF_EV_BRANCH_MISPREDICTS : EV5PROF_EV_PC_MISPREDICTS]++;
		alpha_redirect(core, alpha_now(core) + 1 + ALPHA_MISPREDICT_CYCLES,
			       is_conditional ? ALPHA_BRANCH_MISPREDICT : ALPHA_PC_MISPREDICT, site->pc);
	} else if (is_taken) {
		/* It costs a slot of the fetch, which is felt only if that has no lead. */
		alpha_redirect(core, core->front.next.until + 1, ALPHA_TAKEN_BRANCH, site->pc);
	}
}
