// SPDX-License-Identifier: LGPL-2.1-or-later
/* The point of issue: each instruction waits here for its operands and units, and the cycles are counted. */
#include "alpha/units.h"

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

static __always_inline u64 fetch_block(struct alpha_core *core, struct alpha_site *site)
{
	struct alpha_front *front = &core->front;
	u64 tag = alpha_line_tag(site->pc), arrival = front->next.until;
	u64 floor = alpha_await(core, site, alpha_now(core) + 1, front->next);

	if (front->icache[tag % ALPHA_ICACHE_LINES] != tag)
		floor = alpha_miss_icache(core, site, &arrival, floor);
	front->next.until = ev5_max(arrival + ALPHA_FETCH_LEAD, floor) - ALPHA_FETCH_LEAD + 1;
	front->is_redirected = false;
	core->events[EV5PROF_EV_ICACHE_ACCESSES]++;
	core->events[EV5PROF_EV_PIPE_DRY_CYCLES] += floor - alpha_now(core) - 1;
	return floor;
}

/* Returns the cycle in which the group reaches the point of issue. */
static __always_inline u64 begin_group(struct alpha_core *core, struct alpha_site *site)
{
	const struct alpha_site *before = core->leader;

	core->leader = site;
	core->group = site->group;
	if (core->front.is_redirected || site->pc % ALPHA_BLOCK_BYTES == 0)
		return fetch_block(core, site);
	alpha_charge(core, site, alpha_reason(before->split, 0, before[before->splitter].pc), 1);
	return alpha_now(core) + 1;
}

/* A comparison or a logical result can be tested in the cycle that makes it. */
static __always_inline u64 await_operands(struct alpha_core *core, struct alpha_site *site, u64 cycle)
{
	const struct alpha_instruction *instruction = &site->instruction;
	const struct alpha_result *a = &core->results[instruction->a], *b = &core->results[instruction->b];
	bool is_bypassed = (instruction->class == ALPHA_IS_BRANCH || instruction->class == ALPHA_IS_CMOV) && a->class == ALPHA_IS_LOGIC;
	u64 ready = a->ready - is_bypassed;
	u8 last = ready >= b->ready ? instruction->a : instruction->b;

	return alpha_await(core, site, cycle, (struct alpha_hold){
		ev5_max(ready, b->ready), alpha_reason(ALPHA_OPERAND, last, core->results[last].pc)
	});
}

static __always_inline u64 await_earlier_write(struct alpha_core *core, struct alpha_site *site, u64 cycle)
{
	const struct alpha_result *earlier = &core->results[site->instruction.c];

	if (earlier->ready < cycle + site->latency)
		return cycle;
	return alpha_await(core, site, cycle, (struct alpha_hold){
		earlier->ready - site->latency + 1, alpha_reason(ALPHA_WRITE_ORDER, site->instruction.c, earlier->pc)
	});
}

static __always_inline u64 await_open_cycle(struct alpha_core *core, struct alpha_site *site, u64 cycle, u8 needs)
{
	for (;; cycle++) {
		u64 bar = core->bars[cycle % ALPHA_CALENDAR_CYCLES];

		if (!((bar >> 8 == cycle) & !!(bar & needs)))
			return cycle;
		alpha_charge(core, site, core->bar_reasons[cycle % ALPHA_CALENDAR_CYCLES], 1);
	}
}

/* The core learns of a miss too late to hold back an instruction that issues just when a hit would be there. */
static const struct alpha_result *find_false_hope(const struct alpha_core *core, const struct alpha_site *site, u64 cycle)
{
	const u8 sources[] = { site->instruction.a, site->instruction.b };

	for (size_t i = 0; i < COUNT_OF(sources); i++)
		if (core->missed >> sources[i] & 1 && core->results[sources[i]].ready == cycle)
			return &core->results[sources[i]];
	return NULL;
}

static u64 await_fills(struct alpha_core *core, struct alpha_site *site, u64 cycle, u8 needs)
{
	struct alpha_hold last = {};

	for (u64 left = core->missed & site->uses; left; left &= left - 1) {
		unsigned int number = __builtin_ctzll(left);
		struct alpha_result *result = &core->results[number];
		bool is_read = number == site->instruction.a || number == site->instruction.b;
		u64 until = is_read ? result->late : result->late - ev5_min(site->latency - 1, result->late);

		if (until > last.until)
			last = (struct alpha_hold){ until, alpha_reason(result->cause, number, result->pc) };
		result->ready = result->late;
	}
	core->missed &= ~site->uses;
	return await_open_cycle(core, site, await_earlier_write(core, site, alpha_await(core, site, cycle, last)), needs);
}

/* The pipeline is empty while PALcode or the kernel runs, and the instruction issues when they are done. */
static u64 await_handler(struct alpha_core *core, struct alpha_site *site, u64 cycle, u64 end, enum alpha_cause cause)
{
	u64 dry = end - ev5_max(cycle, alpha_now(core) + 1);

	core->events[EV5PROF_EV_PIPE_DRY_CYCLES] += dry;
	core->events[EV5PROF_EV_NONISSUE_CYCLES] -= dry;
	return alpha_await(core, site, cycle, (struct alpha_hold){ end, alpha_reason(cause, 0, 0) });
}

static __always_inline u64 await_address(struct alpha_core *core, struct alpha_site *site, u64 cycle, u64 address)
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

static __always_inline void end_cycle(struct alpha_core *core, struct alpha_site *site, u64 next)
{
	static const u8 by_width[] = {
		EV5PROF_EV_PIPE_DRY_CYCLES, EV5PROF_EV_SINGLE_ISSUE_CYCLES, EV5PROF_EV_DUAL_ISSUE_CYCLES,
		EV5PROF_EV_TRIPLE_ISSUE_CYCLES, EV5PROF_EV_QUAD_ISSUE_CYCLES,
	};

	core->events[by_width[core->width]]++;
	site->cycles += next - alpha_now(core);
	core->events[EV5PROF_EV_CYCLES] = next;
	core->width = 0;
}

/* Its group has been at the point of issue since the cycle @floor. */
static __always_inline void count_issue(struct alpha_core *core, struct alpha_site *site, u64 floor, u64 cycle)
{
	u64 now = alpha_now(core);

	if (cycle != now) {
		core->events[EV5PROF_EV_SPLIT_ISSUE_CYCLES] += floor == now;
		core->events[EV5PROF_EV_NONISSUE_CYCLES] += cycle - floor - (floor == now);
		core->events[EV5PROF_EV_LONG_STALLS] += cycle - now - 1 > ALPHA_LONG_STALL_CYCLES;
		end_cycle(core, site, cycle);
	}
	core->width++;
	core->events[EV5PROF_EV_INSTRUCTIONS]++;
	core->events[site->event]++;
}

static __always_inline u64 await_unit(struct alpha_core *core, struct alpha_site *site, u64 cycle, const struct alpha_hold *unit)
{
	if (unit == &core->data.barrier && unit->until > cycle)
		core->events[EV5PROF_EV_MB_STALL_CYCLES] += unit->until - cycle;
	return unit ? alpha_await(core, site, cycle, *unit) : cycle;
}

/* Returns what the instruction has taken. @unit may be NULL, and so is @address unless it loads or stores. */
static __always_inline u8 issue(struct alpha_core *core, struct alpha_site *site, const struct alpha_hold *unit, const u64 *address)
{
	const struct alpha_instruction *instruction = &site->instruction;

	for (;;) {
		u64 floor = core->group ? alpha_now(core) : begin_group(core, site);
		u64 cycle = await_unit(core, site, alpha_await(core, site, floor, core->trap_barrier), unit);
		const struct alpha_result *false_hope = NULL;
		u8 needs = core->group;

		core->group >>= 8;
		if (ev5_max(core->results[instruction->a].ready, core->results[instruction->b].ready) > cycle)
			cycle = await_operands(core, site, cycle);
		cycle = await_open_cycle(core, site, await_earlier_write(core, site, cycle), needs);
		if (core->missed & site->uses) {
			false_hope = find_false_hope(core, site, cycle);
			cycle = false_hope ? cycle : await_fills(core, site, cycle, needs);
		}
		if (address && !false_hope)
			cycle = await_address(core, site, cycle, *address);
		count_issue(core, site, floor, cycle);
		core->events[EV5PROF_EV_DCACHE_ACCESSES] += !!address;
		if (alpha_is_flow(instruction->class))
			core->events[EV5PROF_EV_FLOW_CHANGES]++;
		if (!false_hope)
			return needs;
		alpha_replay(core, ALPHA_LDU, false_hope->pc, ALPHA_LDU_REPLAY_CYCLES, EV5PROF_EV_LDU_REPLAY_TRAPS);
	}
}

static __always_inline void promise_result(struct alpha_core *core, const struct alpha_site *site, u64 latency)
{
	struct alpha_result *result = &core->results[site->instruction.c];

	result->ready = alpha_now(core) + latency;
	result->pc = site->pc;
	result->class = site->instruction.class;
	core->results[ALPHA_DISCARD].ready = 0;
}

static void issue_access(struct alpha_core *core, struct alpha_site *site, u64 address)
{
	const struct alpha_instruction *instruction = &site->instruction;

	for (;;) {
		u8 needs = issue(core, site, &core->data.barrier, &address);
		struct alpha_result before = core->results[instruction->c];

		promise_result(core, site, site->latency);
		if (alpha_is_load(instruction->class) ? alpha_load(core, site, address, needs & ALPHA_E0) : alpha_store(core, site, address))
			break;
		core->results[instruction->c] = before;
	}
	if (instruction->class == ALPHA_IS_STORE_LOCKED)
		promise_result(core, site, alpha_raise_barrier(core, site) - alpha_now(core));
}

/* The multiplier has no bypass, so a fresh operand reaches it late. */
static u64 multiplier_delay(const struct alpha_core *core, u8 operand)
{
	const struct alpha_result *result = &core->results[operand];
	u64 arrival = result->ready + (result->class <= ALPHA_IS_SHIFT || alpha_is_flow(result->class) ? 2 : 1);

	return operand == ALPHA_ZERO ? 0 : arrival - ev5_min(arrival, alpha_now(core));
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
	promise_result(core, site, delay + site->latency);
	if (site->instruction.op >= ALPHA_MULL_V)
		core->traps_end = ev5_max(core->traps_end, end);
}

static void start_other(struct alpha_core *core, struct alpha_site *site)
{
	enum alpha_class class = site->instruction.class;
	u64 end = alpha_now(core) + site->latency;

	promise_result(core, site, site->latency);
	if (class <= ALPHA_IS_SQRTT && class != ALPHA_IS_CPYS)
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

static void issue_other(struct alpha_core *core, struct alpha_site *site)
{
	enum alpha_class class = site->instruction.class;
	bool multiplies = class >= ALPHA_IS_MULL && class <= ALPHA_IS_UMULH;

	issue(core, site, multiplies ? &core->multiplier : class >= ALPHA_IS_DIVS && class <= ALPHA_IS_SQRTT ? &core->divider :
			  class == ALPHA_IS_MB ? &core->data.barrier : NULL, NULL);
	if (multiplies)
		start_multiply(core, site);
	else
		start_other(core, site);
}

void alpha_core_issue(struct alpha_core *core, struct alpha_site *site, u64 address)
{
	enum alpha_class class = site->instruction.class;

	site->executions++;
	if (alpha_is_memory(class))
		return issue_access(core, site, address);
	if (class > ALPHA_IS_JUMP)
		return issue_other(core, site);
	issue(core, site, NULL, NULL);
	promise_result(core, site, site->latency);
	if (class >= ALPHA_IS_BRANCH)
		alpha_predict(core, site, address);
}

void alpha_core_interrupt(struct alpha_core *core)
{
	alpha_redirect(core, alpha_now(core) + 1 + ALPHA_PAL_CYCLES, ALPHA_PALCODE, 0);
}

void alpha_core_finish(struct alpha_core *core, struct alpha_site *site)
{
	end_cycle(core, site, alpha_now(core) + 1);
}
