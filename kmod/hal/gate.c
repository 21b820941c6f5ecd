// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cpu.h>
#include <linux/smp.h>

#include "hal/gate.h"
#include "hal/hal.h"
#include "hal/overflow.h"

DEFINE_PER_CPU(struct ev5_gates, ev5_gates);

void ev5_gates_pass(u64 wanting)
{
	const struct ev5_tally *tallies = this_cpu_ptr(&ev5_tallies[0]);
	struct ev5_gates *gates = this_cpu_ptr(&ev5_gates);
	unsigned int counter, closed = 0, changed;

	for (counter = 0; counter < EV5PROF_COUNTERS; counter++)
		closed |= !(READ_ONCE(tallies[counter].listeners) & wanting) << counter;
	closed &= gates->fitted;
	changed = closed ^ gates->closed;
	gates->closed = closed;
	if (changed)
		ev5_machine.backend->hold(closed, changed);
}

static void review(void *unused)
{
	ev5_gates_pass(ev5_machine.clients->wanting(current));
}

void ev5_gates_review_here(void)
{
	unsigned long flags;

	local_irq_save(flags);
	if (ev5_gates_are_in_use())
		review(NULL);
	local_irq_restore(flags);
}

/* Of every CPU, since one may be fitting a gate by what it saw just before the change. */
void ev5_gates_review(void)
{
	on_each_cpu(review, NULL, true);
}

static void fit(void *fitted)
{
	__this_cpu_write(ev5_gates.fitted, *(unsigned int *)fitted);
	review(NULL);
}

void ev5_gate_fit(unsigned int cpu, unsigned int counter, bool fitted)
{
	struct ev5_gates *gates = per_cpu_ptr(&ev5_gates, cpu);
	unsigned int all = fitted ? gates->fitted | BIT(counter) : gates->fitted & ~BIT(counter);

	/* One that stays is reviewed too, as its listeners may have changed. */
	if (!((gates->fitted | all) & BIT(counter)))
		return;
	cpus_read_lock();
	if (smp_call_function_single(cpu, fit, &all, true)) {
		gates->fitted = all;
		gates->closed &= all;
	}
	cpus_read_unlock();
}
