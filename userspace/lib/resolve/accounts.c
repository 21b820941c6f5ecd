// SPDX-License-Identifier: LGPL-2.1-or-later
/* The accounts of a profile, which may have begun later than its producer. */
#include "resolve/resolver.h"

void ev5_resolver_add_lanes(struct ev5_resolver *resolver, size_t count)
{
	for (size_t i = resolver->lanes.count; i < count; i++)
		*ev5_push(&resolver->lanes) = (struct ev5_lane){
			{ .source = 1 + i % EV5PROF_COUNTERS, .cpu = (u16)(i / EV5PROF_COUNTERS - 1) }
		};
}

void ev5_resolver_take_account(struct ev5_consumer *consumer, const struct ev5_account *account)
{
	struct ev5_resolver *resolver = (struct ev5_resolver *)consumer;
	struct ev5_lane *lane = ev5_lane_of(resolver, account->cpu, account->source - 1);
	u64 states = lane->latest.states | account->states;

	/* An interrupt that is merely late looks like silence until it comes. */
	if (account->states & 1U << EV5PROF_CPU_RUNNING)
		states &= ~(1U << EV5PROF_CPU_SILENT);
	if (resolver->producer->aggregates)
		resolver->in_transit += (s64)(account->kept - lane->latest.kept);
	lane->latest = *account;
	lane->latest.states = states;
}

static struct ev5_account account_of(const struct ev5_lane *lane, bool aggregates)
{
	const struct ev5_account *now = &lane->latest, *then = &lane->baseline;
	struct ev5_account account = {
		lane->run.source, lane->run.cpu, now->states, now->taken - then->taken,
		now->kept - then->kept, now->outside - then->outside,
		now->lost_full - then->lost_full, now->lost_nested - then->lost_nested,
		now->missed - then->missed, now->throttled - then->throttled,
		now->perf_throttles - then->perf_throttles,
	};

	/* Samples that are still in the table belong to whichever profile gets them. */
	if (aggregates) {
		account.kept = lane->received;
		account.outside += lane->dismissed;
		account.lost_full += lane->refused;
		account.taken = account.kept + account.outside + ev5_account_lost(&account);
	}
	return account;
}

void ev5_resolver_balance(struct ev5_resolver *resolver)
{
	ev5_each(lane, &resolver->lanes)
		lane->account = account_of(lane, resolver->producer->aggregates);
}

struct ev5_account ev5_resolver_account(const struct ev5_resolver *resolver, u64 source)
{
	struct ev5_account sum = {};

	ev5_each(lane, &resolver->lanes)
		if (!source || lane->run.source == source)
			ev5_account_add(&sum, &lane->account);
	return sum;
}

void ev5_resolver_store_accounts(struct ev5_resolver *resolver)
{
	ev5_each(lane, &resolver->lanes) {
		if ((lane->account.taken || lane->account.states) &&
		    memcmp(&lane->account, &lane->stored, sizeof(lane->account)) != 0)
			ev5_profile_add(resolver->profile, EV5_ACCOUNTS, &lane->account);
		lane->stored = lane->account;
	}
}
