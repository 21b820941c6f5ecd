// SPDX-License-Identifier: LGPL-2.1-or-later
/* Decides which counter each wanted source gets. */
#include "device/device.h"
#include "model/pmctr_driver.h"

#define MAX_CHOICES	(1 + EV5PROF_COUNTERS)

/* One way to run a source. Lower @cost is better. */
struct choice {
	struct ev5_spec spec;
	unsigned int counter;
	unsigned int cost;
	u32 blocker;
};

struct choices {
	struct choice at[MAX_CHOICES];
	size_t count;
	u32 reason;
};

/* Joining what runs beats any free counter, and a table source moves last of all. */
enum { COST_JOIN, COST_FIRST_FREE, COST_MOVE = 100 };

static const unsigned int raw_order[EV5PROF_COUNTERS] = { 1, 2, 0 };

/* What an emulator would answer on which nothing runs. */
static struct ev5prof_query ask_idle_chip(const struct ev5_spec *spec)
{
	enum ev5prof_ev5_event event = ev5_spec_on_chip(spec);
	u32 counter = ev5_source_counter(spec->source);

	return (struct ev5prof_query){
		.counter = counter, .blocker = EV5PROF_NONE,
		.reason = !event ? ev5_source_is_raw(spec->source) ? EV5PROF_NO_EVENT_GIVEN : EV5PROF_NOT_ON_EV5 :
			  pmctr_can_select(counter, event) ? EV5PROF_AVAILABLE : EV5PROF_WRONG_COUNTER,
	};
}

static int consider(struct ev5_device *device, struct choices *choices, const struct ev5_spec *spec,
		    unsigned int cost)
{
	struct ev5prof_query query;

	if (!device)
		query = ask_idle_chip(spec);
	else if (ev5_device_query(device, spec, &query, NULL))
		return -1;
	if (query.reason) {
		choices->reason = choices->reason ?: query.reason;
		return 0;
	}
	if (query.flags & EV5PROF_SOURCE_RUNNING && cost < COST_MOVE)
		cost = COST_JOIN;
	choices->at[choices->count++] = (struct choice){ *spec, query.counter, cost, query.blocker };
	return 0;
}

static int consider_raw(struct ev5_device *device, struct choices *choices, struct ev5_spec spec,
			unsigned int cost)
{
	for (unsigned int i = 0; i < EV5PROF_COUNTERS; i++) {
		spec.source = EV5PROF_RAW0 + raw_order[i];
		if (consider(device, choices, &spec, cost + i))
			return -1;
	}
	return 0;
}

int ev5_place_one(struct ev5_device *device, struct ev5_spec *spec)
{
	const struct choice *best = NULL;
	struct choices choices = {};

	if (spec->source != EV5PROF_NONE)
		return 0;
	if (consider_raw(device, &choices, *spec, COST_FIRST_FREE))
		return -1;
	for (size_t i = 0; i < choices.count; i++) {
		struct choice *choice = &choices.at[i];

		choice->cost += choice->blocker == EV5PROF_NONE ? 0 : COST_MOVE;
		if (!best || choice->cost < best->cost)
			best = choice;
	}
	spec->source = best ? best->spec.source : EV5PROF_RAW0 + raw_order[0];
	return 0;
}

static bool shares_counter(const struct ev5_spec *specs, size_t count, size_t index)
{
	for (size_t i = 0; i < count; i++)
		if (i != index &&
		    ev5_source_counter(specs[i].source) == ev5_source_counter(specs[index].source))
			return true;
	return false;
}

/* Leaves only choices that can start now, or says why there is none. */
static int list_choices(struct ev5_device *device, struct choices *choices,
			const struct ev5_spec *spec, unsigned int cost_of_moving)
{
	struct ev5_spec moved = *spec;
	size_t usable = 0;

	if (spec->source == EV5PROF_NONE ? consider_raw(device, choices, *spec, COST_FIRST_FREE) :
					   consider(device, choices, spec, COST_JOIN))
		return -1;
	if (!choices->count)
		return ev5_fail_unavailable(spec, choices->reason);
	moved.event = (struct ev5prof_event){ EV5PROF_EVENT_SOURCE, 0, spec->source };
	if (cost_of_moving && spec->source < EV5PROF_TABLE_SOURCES &&
	    consider_raw(device, choices, moved, cost_of_moving))
		return -1;
	for (size_t i = 0; i < choices->count; i++)
		if (choices->at[i].blocker == EV5PROF_NONE)
			choices->at[usable++] = choices->at[i];
	if (!usable)
		return ev5_fail_busy(device, &choices->at[0].spec, choices->at[0].blocker);
	choices->count = usable;
	return 0;
}

/* The cost of the combination numbered @number, or -1 if two share a counter. */
static long try_combination(const struct choices *choices, size_t count, size_t number,
			    struct ev5_spec *specs)
{
	unsigned int taken = 0;
	long cost = 0;

	for (size_t i = 0; i < count; i++) {
		const struct choice *choice = &choices[i].at[number % MAX_CHOICES];

		if (number % MAX_CHOICES >= choices[i].count || taken & 1U << choice->counter)
			return -1;
		taken |= 1U << choice->counter;
		/* Earlier sources weigh more, so they keep their first choice. */
		cost += (long)choice->cost * (long)(2 * count - i);
		specs[i] = choice->spec;
		number /= MAX_CHOICES;
	}
	return cost;
}

static int fail_to_fit(const struct choices *choices, size_t count)
{
	for (size_t i = 1; i < count; i++)
		for (size_t j = 0; j < i; j++)
			if (choices[i].at[0].counter == choices[j].at[0].counter)
				return ev5_fail("%s and %s both need counter %u, and no free counter can stand in: take them one at a time",
						ev5_spec_name(&choices[j].at[0].spec).text,
						ev5_spec_name(&choices[i].at[0].spec).text,
						choices[i].at[0].counter);
	return ev5_fail("these sources do not fit on the counters: take them one at a time");
}

static int check_list(const struct ev5_spec *specs, size_t count)
{
	if (count > EV5PROF_COUNTERS)
		return ev5_misuse("there are %d counters, so at most %d sources run at once",
				  EV5PROF_COUNTERS, EV5PROF_COUNTERS);
	for (size_t i = 1; i < count; i++)
		for (size_t j = 0; j < i; j++)
			if (specs[i].source == specs[j].source &&
			    ev5_event_equal(&specs[i].event, &specs[j].event))
				return ev5_misuse("%s is named twice", ev5_spec_name(&specs[i]).text);
	return 0;
}

int ev5_place(struct ev5_device *device, struct ev5_spec *specs, size_t count, bool may_move)
{
	struct choices choices[EV5PROF_COUNTERS] = {};
	struct ev5_spec trial[EV5PROF_COUNTERS];
	size_t combinations = 1;
	long best = -1;

	if (check_list(specs, count))
		return -1;
	for (size_t i = 0; i < count; i++) {
		bool moves = may_move && shares_counter(specs, count, i);

		if (list_choices(device, &choices[i], &specs[i], moves ? COST_MOVE : 0))
			return -1;
		combinations *= MAX_CHOICES;
	}
	for (size_t number = 0; number < combinations; number++) {
		long cost = try_combination(choices, count, number, trial);

		if (cost >= 0 && (best < 0 || cost < best)) {
			best = cost;
			memcpy(specs, trial, count * sizeof(*specs));
		}
	}
	return best < 0 ? fail_to_fit(choices, count) : 0;
}
