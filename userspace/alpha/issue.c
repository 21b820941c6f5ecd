// SPDX-License-Identifier: LGPL-2.1-or-later
/* What happens seldom at the point of issue, and the instructions that have a unit or a rule of their own. */
#include "alpha/issue.h"

void alpha_core_init(struct alpha_core *core)
{
	core->front.itb.size = ALPHA_ITB_ENTRIES;
	core->data.dtb.size = ALPHA_DTB_ENTRIES;
	core->front.is_redirected = true;
	memset(core->front.predictors, ALPHA_FIRST_PREDICTION, sizeof(core->front.predictors));
}

void alpha_core_free(struct alpha_core *core)
{
	ev5_map_free(&core->waits);
}

void alpha_core_file_wait(struct alpha_core *core, const struct alpha_site *site, struct alpha_wait *wait)
{
	if (wait->cycles)
		*ev5_map_at(&core->waits, site->pc, wait->reason) += wait->cycles;
	wait->cycles = 0;
}

/* A write may not overtake an earlier one, and some cycles are barred to some instructions. */
static void await_turn(struct alpha_core *core, struct alpha_site *site, struct alpha_try *try)
{
	u8 written = site->instruction.c;
	u64 earlier = core->results.ready[written];

	if (earlier >= try->cycle + site->latency)
		try->cycle = alpha_await(core, site, ALPHA_ISSUING, try->cycle, (struct alpha_hold){
			earlier - site->latency + 1, alpha_reason(ALPHA_WRITE_ORDER, written, core->results.writer[written]->pc)
		});
	for (; alpha_is_barred(core, try->cycle, try->needs); try->cycle++)
		alpha_charge(core, site, ALPHA_ISSUING, core->bar_reasons[try->cycle % ALPHA_CALENDAR_CYCLES], 1);
}

static void await_fills(struct alpha_core *core, struct alpha_site *site, struct alpha_try *try)
{
	struct alpha_hold last = {};

	for (u64 left = core->missed & site->uses; left; left &= left - 1) {
		unsigned int number = __builtin_ctzll(left);
		struct alpha_hold fill = core->results.late[number];

		core->results.ready[number] = fill.until;
		if (number != site->instruction.a && number != site->instruction.b)
			fill.until -= ev5_min(site->latency - 1, fill.until);
		last = fill.until > last.until ? fill : last;
	}
	core->missed &= ~site->uses;
	try->cycle = alpha_await(core, site, ALPHA_ISSUING, try->cycle, last);
}

u8 alpha_await_rarities(struct alpha_core *core, struct alpha_site *site, struct alpha_try *try)
{
	const u8 sources[] = { site->instruction.a, site->instruction.b };

	try->cycle = alpha_await(core, site, ALPHA_ISSUING, try->cycle, core->trap_barrier);
	await_turn(core, site, try);
	if (!(core->missed & site->uses))
		return ALPHA_ZERO;
	/* The core learns of a miss too late to hold back an instruction that issues just when a hit would be there. */
	for (size_t i = 0; i < COUNT_OF(sources); i++)
		if (core->missed >> sources[i] & 1 && core->results.ready[sources[i]] == try->cycle)
			return sources[i];
	await_fills(core, site, try);
	await_turn(core, site, try);
	return ALPHA_ZERO;
}

/* The pipeline is empty while PALcode or the kernel runs, and the instruction issues when they are done. */
static u64 await_handler(struct alpha_core *core, struct alpha_site *site, u64 cycle, u64 end, enum alpha_cause cause)
{
	u64 dry = end - ev5_max(cycle, alpha_now(core) + 1);

	core->events[EV5PROF_EV_PIPE_DRY_CYCLES] += dry;
	core->events[EV5PROF_EV_NONISSUE_CYCLES] -= dry;
	return alpha_await(core, site, ALPHA_FETCHING, cycle, (struct alpha_hold){ end, alpha_reason(cause, 0, 0) });
}

u64 alpha_await_address(struct alpha_core *core, struct alpha_site *site, u64 cycle, u64 address)
{
	if (!alpha_tb_hits(&core->data.dtb, address)) {
		core->events[EV5PROF_EV_DTB_MISSES]++;
		cycle = await_handler(core, site, cycle, alpha_tb_fill(core, &core->data.dtb, address, cycle), ALPHA_DTB_MISS);
	}
	/* A prefetch may have any address. */
	if (address & (site->instruction.bytes - 1) && !(alpha_is_load(site->instruction.class) && site->instruction.c == ALPHA_DISCARD))
		cycle = await_handler(core, site, cycle, cycle + ALPHA_UNALIGNED_CYCLES, ALPHA_UNALIGNED);
	return cycle;
}

/* The multiplier has no bypass, so a fresh operand reaches it late. */
static u64 multiplier_delay(const struct alpha_core *core, u8 operand)
{
	const struct alpha_site *writer = core->results.writer[operand];
	u64 arrival = writer ? core->results.ready[operand] + (writer->latency == 1 ? 2 : 1) : 0;

	return arrival - ev5_min(arrival, alpha_now(core));
}

static void start_multiply(struct alpha_core *core, struct alpha_site *site)
{
	static const u8 busy_cycles[] = { [ALPHA_IS_MULL] = 4, [ALPHA_IS_MULQ] = 8, [ALPHA_IS_UMULH] = 10 };
	u64 delay = ev5_max(multiplier_delay(core, site->instruction.a), multiplier_delay(core, site->instruction.b));
	u64 end = alpha_now(core) + delay + site->latency;

	core->multiplier = (struct alpha_hold){
		alpha_now(core) + delay + busy_cycles[site->instruction.class], alpha_reason(ALPHA_MULTIPLIER_BUSY, 0, site->pc)
	};
	alpha_bar(core, end - ALPHA_MULTIPLY_WRITE_CYCLES, ALPHA_E0, ALPHA_MULTIPLY_RESULT, site->pc);
	alpha_promise_result(core, site, delay + site->latency);
	if (site->instruction.op >= ALPHA_MULL_V)
		core->traps_end = ev5_max(core->traps_end, end);
}

static void start_other(struct alpha_core *core, struct alpha_site *site)
{
	enum alpha_class class = site->instruction.class;
	u64 end = alpha_now(core) + site->latency;

	alpha_promise_result(core, site, site->latency);
	if (class >= ALPHA_IS_FADD && class <= ALPHA_IS_SQRTT && class != ALPHA_IS_CPYS)
		core->traps_end = ev5_max(core->traps_end, end);
	if (class >= ALPHA_IS_DIVS && class <= ALPHA_IS_SQRTT) {
		core->divider = (struct alpha_hold){ end, alpha_reason(ALPHA_DIVIDER_BUSY, 0, site->pc) };
		alpha_bar(core, end - ALPHA_DIVIDE_WRITE_CYCLES, ALPHA_FA, ALPHA_DIVIDE_RESULT, site->pc);
	} else if (class == ALPHA_IS_MB) {
		alpha_raise_barrier(core, site);
	} else if (class == ALPHA_IS_WMB) {
		alpha_send_writes(core);
	} else if (class == ALPHA_IS_TRAPB) {
		core->trap_barrier = (struct alpha_hold){ core->traps_end, alpha_reason(ALPHA_TRAP_BARRIER, 0, site->pc) };
	} else if (class >= ALPHA_IS_PAL) {
		alpha_redirect(core, end + ALPHA_PAL_CYCLES, ALPHA_PALCODE, site->pc);
	}
}

void alpha_issue_other(struct alpha_core *core, struct alpha_site *site, u64 address)
{
	enum alpha_class class = site->instruction.class;
	bool multiplies = class >= ALPHA_IS_MULL && class <= ALPHA_IS_UMULH, divides = class >= ALPHA_IS_DIVS && class <= ALPHA_IS_SQRTT;

	if (alpha_is_memory(class)) {
		alpha_issue_access(core, site, address);
		if (class == ALPHA_IS_STORE_LOCKED)
			alpha_promise_result(core, site, alpha_raise_barrier(core, site) - alpha_now(core));
		return;
	}
	alpha_issue_once(core, site, multiplies ? &core->multiplier : divides ? &core->divider : class == ALPHA_IS_MB ? &core->data.barrier : NULL,
			 NULL, EV5PROF_EV_NOTHING);
	if (multiplies)
		start_multiply(core, site);
	else
		start_other(core, site);
}

void alpha_core_interrupt(struct alpha_core *core)
{
	alpha_redirect(core, alpha_now(core) + 1 + ALPHA_PAL_CYCLES, ALPHA_PALCODE, 0);
}

void alpha_core_finish(struct alpha_core *core, struct alpha_site *site)
{
	alpha_end_cycle(core, site, alpha_now(core) + 1);
}
