/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A counter that only following clients hear has a gate, which holds it still while none of their targets
 * runs. The rest of its period waits on that CPU for whichever of their tasks comes next.
 */
#ifndef EV5_GATE_H
#define EV5_GATE_H

#include <linux/percpu.h>

/* Each has a bit for each counter. Only its own CPU changes them, with interrupts off, unless that is offline. */
struct ev5_gates {
	unsigned int fitted;
	unsigned int closed;
};

DECLARE_PER_CPU(struct ev5_gates, ev5_gates);

static inline bool ev5_gates_are_in_use(void)
{
	return __this_cpu_read(ev5_gates.fitted);
}

/* With interrupts off: these clients want the task that runs here from now on. */
void ev5_gates_pass(u64 wanting);
/* For a running task that may have joined a target: the current one, or any. The second may sleep. */
void ev5_gates_review_here(void);
void ev5_gates_review(void);
/* For the HAL, under its mutex. A gate that is taken away is opened first. */
void ev5_gate_fit(unsigned int cpu, unsigned int counter, bool fitted);

#endif
