// SPDX-License-Identifier: LGPL-2.1-or-later
/* Loads and stores: the Dcache, the miss address file, the write buffer, and the traps that they raise. */
#include "alpha/units.h"

/* Bits 12 to 2, by which a load is matched with the store before it. */
#define STORE_MATCH	0x1ffc

static u64 *dcache_line(struct alpha_data *data, u64 tag)
{
	return &data->dcache[tag % ALPHA_DCACHE_LINES];
}

static u64 fill_cycle(const struct alpha_miss *miss)
{
	return miss->ready - ALPHA_FILL_TO_USE_CYCLES;
}

static void finish_fills(struct alpha_core *core)
{
	struct alpha_data *data = &core->data;
	size_t kept = 0;

	for (size_t i = 0; i < data->misses.count; i++) {
		const struct alpha_miss *miss = &data->misses.at[i];

		if (fill_cycle(miss) > alpha_now(core))
			data->misses.at[kept++] = *miss;
		else if (!miss->was_stored_to)
			*dcache_line(data, miss->tag) = miss->tag;
	}
	data->misses.count = kept;
}

static u8 quadword_bit(u64 address)
{
	return 1U << address % ALPHA_LINE_BYTES / sizeof(u64);
}

/* These traps come even if the load would hit. */
static bool passes_maf(struct alpha_core *core, u64 address, bool is_in_e0)
{
	struct alpha_data *data = &core->data;

	finish_fills(core);
	if (data->misses.count + !is_in_e0 >= ALPHA_MAF_ENTRIES)
		return alpha_replay(core, ALPHA_MAF_FULL, data->misses.at[0].pc, ALPHA_REPLAY_CYCLES, EV5PROF_EV_WB_MAF_REPLAY_TRAPS);
	for (size_t i = 0; i < data->misses.count; i++)
		if (data->misses.at[i].tag == alpha_line_tag(address) && data->misses.at[i].quadwords & quadword_bit(address))
			return alpha_replay(core, ALPHA_LOAD_ORDER, data->misses.at[i].pc, ALPHA_REPLAY_CYCLES, EV5PROF_EV_NOTHING);
	return true;
}

static void send_waiting(struct alpha_core *core, u64 cycle)
{
	struct alpha_data *data = &core->data;
	struct alpha_write *last = &data->writes.at[data->writes.count - 1];

	last->sent = ev5_max(ev5_min(last->sent, cycle), core->caches.scache_free);
	last->done = alpha_serve(core, data->waiting, last->sent) - ALPHA_LOAD_CYCLES;
	data->waiting.line = NULL;
}

void alpha_send_writes(struct alpha_core *core)
{
	if (core->data.waiting.line)
		send_waiting(core, alpha_now(core));
}

static struct alpha_miss *open_miss(struct alpha_core *core, const struct alpha_site *site, u64 address, u8 kind)
{
	struct alpha_data *data = &core->data;
	struct alpha_miss *miss = &data->misses.at[data->misses.count++];
	struct alpha_lookup lookup = alpha_look_up(core, address, false);

	/* A load must see the stores before it. */
	if (lookup.line == data->waiting.line)
		alpha_send_writes(core);
	*miss = (struct alpha_miss){ alpha_line_tag(address), alpha_serve(core, lookup, alpha_now(core)), site->pc, lookup.cause, .kind = kind };
	if (site->instruction.op != ALPHA_LDS && site->instruction.op != ALPHA_LDT) {
		alpha_bar(core, fill_cycle(miss) - 2, ALPHA_INTEGER_RESULT, ALPHA_FILL, site->pc);
		alpha_bar(core, fill_cycle(miss) - 1, ALPHA_DCACHE, ALPHA_FILL, site->pc);
	}
	return miss;
}

static void miss_dcache(struct alpha_core *core, const struct alpha_site *site, u64 address)
{
	u8 kind = 2 * site->instruction.bytes + (site->instruction.op == ALPHA_LDS || site->instruction.op == ALPHA_LDT);
	struct alpha_miss *miss = core->data.misses.at, *end = miss + core->data.misses.count;

	while (miss < end && (miss->tag != alpha_line_tag(address) || miss->kind != kind || miss->was_stored_to ||
			      miss->loads == ALPHA_MERGED_LOADS))
		miss++;
	core->events[EV5PROF_EV_DCACHE_MISSES]++;
	core->events[EV5PROF_EV_LOADS_MERGED] += miss < end;
	if (miss == end)
		miss = open_miss(core, site, address, kind);
	miss->loads++;
	miss->quadwords |= quadword_bit(address);
	alpha_delay_result(core, site, miss->ready, miss->cause);
}

bool alpha_load(struct alpha_core *core, const struct alpha_site *site, u64 address, bool is_in_e0)
{
	struct alpha_data *data = &core->data;

	if (data->misses.count && !passes_maf(core, address, is_in_e0))
		return false;
	if (data->store_cycle + 1 == alpha_now(core) && !((data->store_address ^ address) & STORE_MATCH))
		return alpha_replay(core, ALPHA_LOAD_AFTER_STORE, data->store_pc, ALPHA_STORE_REPLAY_CYCLES, EV5PROF_EV_NOTHING);
	if (*dcache_line(data, alpha_line_tag(address)) != alpha_line_tag(address))
		miss_dcache(core, site, address);
	return true;
}

/* Frees the entries that are done. Returns whether one that stays can take a store to @tag. */
static bool finish_writes(struct alpha_core *core, u64 tag)
{
	struct alpha_data *data = &core->data;
	bool merges = false;
	size_t kept = 0;

	if (data->waiting.line && data->writes.at[data->writes.count - 1].sent <= alpha_now(core))
		alpha_send_writes(core);
	for (size_t i = 0; i < data->writes.count; i++) {
		struct alpha_write write = data->writes.at[i];

		merges |= write.tag == tag && write.sent > alpha_now(core);
		data->writes.at[kept] = write;
		kept += write.done > alpha_now(core);
	}
	data->writes.count = kept;
	return merges;
}

/* An entry waits until there is a second, or else for the timer. */
static void open_write(struct alpha_core *core, const struct alpha_site *site, u64 address)
{
	struct alpha_data *data = &core->data;

	alpha_send_writes(core);
	data->writes.at[data->writes.count++] = (struct alpha_write){
		alpha_line_tag(address), (alpha_now(core) / ALPHA_DRAIN_CYCLES + 1) * ALPHA_DRAIN_CYCLES, UINT64_MAX, site->pc
	};
	data->waiting = alpha_look_up(core, address, true);
}

bool alpha_store(struct alpha_core *core, const struct alpha_site *site, u64 address)
{
	struct alpha_data *data = &core->data;
	u64 tag = alpha_line_tag(address);
	bool merges = finish_writes(core, tag);

	alpha_bar(core, alpha_now(core) + ALPHA_STORE_SHADOW, ALPHA_DCACHE_READ, ALPHA_STORE_IN_DCACHE, site->pc);
	if (data->writes.count == ALPHA_WRITE_ENTRIES)
		return alpha_replay(core, ALPHA_WRITE_BUFFER_FULL, data->writes.at[0].pc, ALPHA_REPLAY_CYCLES, EV5PROF_EV_WB_MAF_REPLAY_TRAPS);
	if (data->misses.count)
		finish_fills(core);
	for (size_t i = 0; i < data->misses.count; i++)
		data->misses.at[i].was_stored_to |= data->misses.at[i].tag == tag;
	if (*dcache_line(data, tag) == tag) {
		data->store_cycle = alpha_now(core);
		data->store_address = address;
		data->store_pc = site->pc;
	}
	if (!merges)
		open_write(core, site, address);
	return true;
}

u64 alpha_raise_barrier(struct alpha_core *core, const struct alpha_site *site)
{
	struct alpha_data *data = &core->data;
	u64 end = alpha_now(core);

	alpha_send_writes(core);
	for (size_t i = 0; i < data->writes.count; i++)
		end = ev5_max(end, data->writes.at[i].done);
	for (size_t i = 0; i < data->misses.count; i++)
		end = ev5_max(end, data->misses.at[i].ready);
	end += site->instruction.class == ALPHA_IS_MB ? ALPHA_MB_CYCLES : 0;
	data->barrier = (struct alpha_hold){ end, alpha_reason(ALPHA_MEMORY_BARRIER, 0, site->pc) };
	return end;
}
