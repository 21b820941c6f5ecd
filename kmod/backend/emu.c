// SPDX-License-Identifier: GPL-2.0-only
/* The emulator's back-end operations, its interrupts, and access to its registers. */
#include <linux/cpu.h>
#include <linux/smp.h>

#include "backend/emu.h"
#include "backend/emu_cpu.h"
#include "hal/hal.h"

#define ALL_COUNTERS	GENMASK(EV5PROF_COUNTERS - 1, 0)

struct call {
	int (*function)(struct emu_cpu *emu, void *arg);
	struct emu_cpu *emu;
	void *arg;
	int result;
};

struct start_args {
	unsigned int counter;
	enum ev5prof_ev5_event event;
};

static DEFINE_PER_CPU(struct emu_cpu, emu_cpus);

static void make_call(void *data)
{
	struct call *call = data;

	ev5_emu_catch_up(call->emu);
	call->result = call->function(call->emu, call->arg);
}

/* Calls @function with the register up to date, and with the chip to itself. */
int ev5_emu_call(unsigned int cpu, int (*function)(struct emu_cpu *, void *), void *arg)
{
	struct call call = { .function = function, .arg = arg };

	if (cpu >= nr_cpu_ids || !cpu_possible(cpu))
		return -EINVAL;
	call.emu = per_cpu_ptr(&emu_cpus, cpu);
	cpus_read_lock();
	if (smp_call_function_single(cpu, make_call, &call, true))
		make_call(&call);
	cpus_read_unlock();
	return call.result;
}

static void emu_offer(unsigned int counter, const struct ev5prof_event *event,
		      struct ev5_offer *offer, struct cpumask *uncovered)
{
	enum ev5prof_ev5_event on_chip = ev5_event_on_chip(event);

	if (event->kind == EV5PROF_EVENT_PERF) {
		offer->reason = EV5PROF_NEEDS_PMU;
	} else if (!pmctr_can_select(counter, on_chip)) {
		offer->reason = EV5PROF_WRONG_COUNTER;
	} else if (on_chip != EV5PROF_EV_CYCLES && !ev5_machine.makes_up_events) {
		offer->reason = EV5PROF_ONLY_SYNTHETIC;
	} else {
		offer->counted.kind = EV5PROF_EVENT_EV5;
		offer->counted.config = on_chip;
		offer->synthetic = on_chip != EV5PROF_EV_CYCLES || ev5_machine.manual_feed;
	}
}

static bool emu_compatible(const struct ev5prof_event *on_counter1,
			   const struct ev5prof_event *on_counter2)
{
	return pmctr_compatible(ev5_event_on_chip(on_counter1), ev5_event_on_chip(on_counter2));
}

/* The timer's interrupt gives the PC, and no hardware records an earlier one. */
static int emu_try_out(const struct ev5_offer *offer)
{
	return offer->precise_ip ? -EOPNOTSUPP : 0;
}

static int start_counter(struct emu_cpu *emu, void *arg)
{
	const struct start_args *args = arg;
	const struct ev5_tally *tally = &emu->tallies[args->counter];

	if (!emu->online)
		return EV5PROF_CPU_OFFLINE;
	pmctr_start(&emu->chip, args->counter, args->event, 1U << tally->period.event_shift);
	emu->lines[args->counter].enabled = true;
	emu_begin_period(emu, args->counter, tally);
	ev5_emu_schedule(emu, BIT(args->counter));
	return EV5PROF_CPU_RUNNING;
}

static int emu_start(unsigned int cpu, unsigned int counter, const struct ev5_offer *offer)
{
	struct start_args args = { counter, offer->counted.config };

	return ev5_emu_call(cpu, start_counter, &args);
}

static int stop_counter(struct emu_cpu *emu, void *arg)
{
	unsigned int counter = *(unsigned int *)arg;

	pmctr_stop(&emu->chip, counter);
	/* A latched request is still delivered, and finds the reload zero. */
	if (emu->online && emu->chip.requests & PMCTR_REQUEST(counter))
		emu_serve(emu, counter, &(struct ev5_hit){});
	emu->lines[counter].enabled = false;
	emu->lines[counter].held = false;
	ev5_emu_schedule(emu, BIT(counter));
	return 0;
}

static void emu_stop(unsigned int cpu, unsigned int counter)
{
	ev5_emu_call(cpu, stop_counter, &counter);
}

static void emu_hold(unsigned int held, unsigned int changed)
{
	struct emu_cpu *emu = this_cpu_ptr(&emu_cpus);
	unsigned int counter;

	ev5_emu_catch_up(emu);
	for (counter = 0; counter < EV5PROF_COUNTERS; counter++)
		emu->lines[counter].held = held & BIT(counter);
	ev5_emu_schedule(emu, 0);
}

/* An offline CPU has no cycles, and its timer must not move to another CPU. */
static void emu_cpu_changed(unsigned int cpu, bool online)
{
	struct emu_cpu *emu = per_cpu_ptr(&emu_cpus, cpu);

	local_irq_disable();
	ev5_emu_catch_up(emu);
	emu->online = online;
	ev5_emu_schedule(emu, ALL_COUNTERS);
	local_irq_enable();
}

static int read_chip(struct emu_cpu *emu, void *arg)
{
	struct ev5prof_emu_state *state = arg;
	unsigned int counter;

	state->pmctr = emu->chip.value;
	state->mux1 = emu->chip.mux1;
	state->mux2 = emu->chip.mux2;
	state->requests = emu->chip.requests;
	for (counter = 0; counter < EV5PROF_COUNTERS; counter++) {
		const struct ev5_tally *tally = &emu->tallies[counter];
		u64 count = READ_ONCE(tally->period.count);

		/* As it would stand had each folded overflow been an interrupt. */
		if (count)
			count -= min(emu->lines[counter].folded, count - 1);
		state->count[counter] = count;
		state->reload[counter] = READ_ONCE(tally->period.reload);
	}
	return 0;
}

static int emu_read(struct ev5prof_emu_state *state)
{
	return ev5_emu_call(state->cpu, read_chip, state);
}

static int write_chip(struct emu_cpu *emu, void *arg)
{
	const struct ev5prof_emu_state *state = arg;

	pmctr_write(&emu->chip, state->pmctr, state->mux1, state->mux2);
	pmctr_clear(&emu->chip, state->requests);
	ev5_emu_schedule(emu, ALL_COUNTERS);
	return 0;
}

static int emu_write(const struct ev5prof_emu_state *state)
{
	unsigned int cpu;

	if (state->mux1 >= PMCTR_MUX_CODES || state->mux2 >= PMCTR_MUX_CODES ||
	    state->requests & ~PMCTR_REQUESTS)
		return -EINVAL;
	if (state->cpu != EV5PROF_NONE)
		return ev5_emu_call(state->cpu, write_chip, (void *)state);
	for_each_possible_cpu(cpu)
		ev5_emu_call(cpu, write_chip, (void *)state);
	return 0;
}

static const struct ev5_chip_ops emu_chip = {
	.read = emu_read,
	.write = emu_write,
	.rate = ev5_emu_rate,
	.feed = ev5_emu_feed,
};

const struct ev5_backend ev5_emu_backend = {
	.id = EV5PROF_BACKEND_EMU,
	.chip = &emu_chip,
	.offer = emu_offer,
	.compatible = emu_compatible,
	.try_out = emu_try_out,
	.start = emu_start,
	.stop = emu_stop,
	.hold = emu_hold,
	.cpu_changed = emu_cpu_changed,
};

void ev5_emu_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct emu_cpu *emu = per_cpu_ptr(&emu_cpus, cpu);

		emu->tallies = per_cpu_ptr(&ev5_tallies[0], cpu);
		ev5_emu_clock_init(emu);
	}
}
