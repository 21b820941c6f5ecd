// SPDX-License-Identifier: GPL-2.0-only
/* The batched model against one that takes an event at a time, and shares no table with it. */
#include "model/pmctr_driver.h"
#include "sources/names.h"
#include "unit.h"

#define STEPS	1200000

static const char *const sel1_names[16] = {
	"nonissue-cycles", "split-issue-cycles", "pipe-dry-cycles", "replay-traps",
	"single-issue-cycles", "dual-issue-cycles", "triple-issue-cycles", "quad-issue-cycles",
	"", "integer-operates", "fp-operates", "loads", "stores", "icache-accesses",
	"dcache-accesses",
};

static const char *const sel2_names[16] = {
	"long-stalls", "", "pc-mispredicts", "branch-mispredicts", "icache-misses", "itb-misses",
	"dcache-misses", "dtb-misses", "loads-merged", "ldu-replay-traps", "wb-maf-replay-traps",
	"", "cycles", "mb-stall-cycles", "load-locked",
};

static const char *const mux1_names[8] = {
	"scache-accesses", "scache-reads", "scache-writes", "scache-victims", "", "bcache-hits",
	"bcache-victims", "system-requests",
};

static const char *const mux2_names[8] = {
	"scache-misses", "scache-read-misses", "scache-write-misses", "scache-shared-writes",
	"scache-writes", "bcache-misses", "system-invalidates", "system-read-requests",
};

static const char *const mode_letters[8] = { "KESUP", "UP", "KESU", "U", "KESP", "P", "KES", "ES" };

struct reference {
	union {
		u64 value;
		struct {
			u64 sel2 : 4, sel1 : 4, kk : 1, kp : 1, ctl2 : 2, ctl1 : 2, ctl0 : 2;
			u64 ctr2 : 14, ku : 1, sel0 : 1, ctr1 : 16, ctr0 : 16;
		};
	};
	unsigned int mux1, mux2, isr;
};

static bool counter1_takes(const struct reference *chip, const char *event)
{
	bool jump = !strcmp(event, "jsr-ret"), branch = !strcmp(event, "conditional-branches");

	if (chip->sel1 != 8)
		return !strcmp(event, chip->sel1 == 15 ? mux1_names[chip->mux1] : sel1_names[chip->sel1]);
	if (chip->sel2 == 2 || chip->sel2 == 3)
		return chip->sel2 == 2 ? jump : branch;
	return jump || branch || !strcmp(event, "flow-changes");
}

static bool interrupts(unsigned int ctl, unsigned int ctr)
{
	return (ctl == 2 && ctr == 0) || (ctl == 3 && ctr % 256 == 0);
}

/* Returns whether any counter took them. */
static bool reference_count(struct reference *chip, const char *event, char mode, u64 count)
{
	bool on = strchr(mode_letters[chip->ku << 2 | chip->kp << 1 | chip->kk], mode);
	bool first = on && chip->ctl0 && !strcmp(event, chip->sel0 ? "instructions" : "cycles");
	bool second = on && chip->ctl1 && counter1_takes(chip, event);
	bool third = on && chip->ctl2 &&
		     !strcmp(event, chip->sel2 == 15 ? mux2_names[chip->mux2] : sel2_names[chip->sel2]);

	while ((first || second || third) && count--) {
		if (first && interrupts(chip->ctl0, ++chip->ctr0))
			chip->isr |= 1 << 27;
		if (second && interrupts(chip->ctl1, ++chip->ctr1))
			chip->isr |= 1 << 28;
		if (third && interrupts(chip->ctl2, ++chip->ctr2))
			chip->isr |= 1 << 29;
	}
	return first || second || third;
}

static void write_both(struct pmctr *chip, struct reference *plain, unsigned long long *seed)
{
	/* Every other write leaves the counters near their wrap. */
	plain->value = random_bits(seed) | (random_below(seed, 2) ? 0xff00ff003f000000 : 0);
	plain->mux1 = random_below(seed, 8);
	plain->mux2 = random_below(seed, 8);
	pmctr_write(chip, plain->value, plain->mux1, plain->mux2);
}

static bool count_both(struct pmctr *chip, struct reference *plain, unsigned long long *seed)
{
	u32 event = random_below(seed, 2) ? pmctr_selected(chip, random_below(seed, 3)) : 0;
	u64 count = random_below(seed, random_below(seed, 500) ? 600 : 140000);
	u32 mode = random_below(seed, EV5PROF_MODES);

	event = event ?: 1 + random_below(seed, EV5PROF_EV5_EVENTS - 1);
	pmctr_count(chip, event, mode, count);
	return reference_count(plain, ev5_ev5_event_name(event), "KESUP"[mode], count);
}

static void batches_equal_single_events(void **state)
{
	unsigned long long seed = 21164;
	struct reference plain = {};
	struct pmctr chip = {};
	int counted = 0;

	for (int step = 0; step < STEPS; step++) {
		u64 kind = random_below(&seed, 10), bits = random_bits(&seed);

		if (kind < 2) {
			write_both(&chip, &plain, &seed);
		} else if (kind < 4) {
			pmctr_clear(&chip, bits);
			plain.isr &= ~bits;
		} else {
			counted += count_both(&chip, &plain, &seed);
		}
		assert_int_equal(chip.value, plain.value);
		assert_int_equal(chip.requests, plain.isr);
		assert_int_equal(pmctr_next_request(&chip), plain.isr ? 4 - __builtin_clz(plain.isr) : -1);
	}
	assert_true(counted > STEPS / 10);
}

static void the_distance_to_an_overflow_is_exact(void **state)
{
	unsigned long long seed = 2;

	for (int i = 0; i < 100000; i++) {
		unsigned int counter = i % 3;
		struct pmctr chip = { pmctr_with(random_bits(&seed), PMCTR_CTL, counter, 2 + i % 2) };
		u64 overflows = 1 + random_below(&seed, 1 << 24);
		u64 events = pmctr_events_until(&chip, counter, overflows);

		assert_int_equal(pmctr_advance(&chip, counter, events - 1), overflows - 1);
		assert_int_equal(pmctr_advance(&chip, counter, 1), 1);
	}
}

static void the_largest_batch_does_not_wrap(void **state)
{
	struct pmctr chip = { 0x0002000000008000 };

	assert_int_equal(pmctr_advance(&chip, 0, UINT64_MAX), 1ULL << 48);
	assert_int_equal(chip.value, 0x0001000000008000);
}

static bool may_start(const u32 *running, unsigned int counter, u32 event)
{
	if (!pmctr_can_select(counter, event))
		return false;
	if (counter == 1 && running[2])
		return pmctr_compatible(event, running[2]);
	return counter != 2 || !running[1] || pmctr_compatible(running[1], event);
}

static void starts_and_stops_leave_the_other_counters_alone(void **state)
{
	unsigned long long seed = 3;
	struct pmctr chip = {};
	u32 running[3] = {};

	for (int step = 0; step < 100000; step++) {
		unsigned int counter = random_below(&seed, 3);
		u32 event = 1 + random_below(&seed, EV5PROF_EV5_EVENTS - 1);
		struct pmctr before = chip;

		if (running[counter] && !random_below(&seed, 8)) {
			pmctr_stop(&chip, counter);
			running[counter] = 0;
		} else if (!running[counter] && may_start(running, counter, event)) {
			pmctr_start(&chip, counter, event, 256);
			running[counter] = event;
		}
		for (unsigned int other = 0; other < 3; other++) {
			if (running[other])
				assert_int_equal(pmctr_selected(&chip, other), running[other]);
			if (other != counter)
				assert_int_equal(pmctr_get(chip.value, PMCTR_CTR, other),
						 pmctr_get(before.value, PMCTR_CTR, other));
			assert_int_equal(!pmctr_get(chip.value, PMCTR_CTL, other), !running[other]);
		}
		pmctr_count(&chip, event, EV5PROF_MODE_USER, step);
	}
}

static void every_event_has_a_counter(void **state)
{
	for (u32 event = 1; event < EV5PROF_EV5_EVENTS; event++)
		assert_true(pmctr_can_select(0, event) || pmctr_can_select(1, event) ||
			    pmctr_can_select(2, event));
	assert_false(pmctr_can_select(2, EV5PROF_EV_NOTHING));
}

RUN_TESTS(T(batches_equal_single_events), T(the_distance_to_an_overflow_is_exact),
	  T(the_largest_batch_does_not_wrap), T(starts_and_stops_leave_the_other_counters_alone),
	  T(every_event_has_a_counter))
