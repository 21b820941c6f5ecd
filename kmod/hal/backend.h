/* SPDX-License-Identifier: GPL-2.0-only */
/* What the HAL asks of a back end. Overflows come back through hal/overflow.h. */
#ifndef EV5_BACKEND_H
#define EV5_BACKEND_H

#include <linux/cpumask.h>

#include "model/portable.h"

/* How a back end would count an event. */
struct ev5_offer {
	/* If not zero, the back end could not find out. */
	int error;
	enum ev5prof_reason reason;
	struct ev5prof_event counted;
	/* As in perf. The HAL sets it for a precise start. */
	u32 precise_ip;
	bool synthetic;
	/* The counted event is a clock that stands in for the model's cycles. */
	bool keeps_time;
	/* The event goes on while the CPU runs a virtual machine. */
	bool counts_in_guests;
};

/**
 * struct ev5_chip_ops - the calls that drive and inspect an emulated register
 * @read: gets one CPU's register and counts
 * @write: sets the register of one CPU or of all. No source may run.
 * @rate: gets an event's rate, or sets it while no source runs
 * @feed: makes events happen. A signal ends it early, and @feed then says how far it came.
 */
struct ev5_chip_ops {
	int (*read)(struct ev5prof_emu_state *state);
	int (*write)(const struct ev5prof_emu_state *state);
	int (*rate)(struct ev5prof_emu_rate *rate);
	int (*feed)(struct ev5prof_emu_feed *feed, const struct ev5prof_emu_batch *batches);
};

/**
 * struct ev5_backend - the operations of a back end
 * @id: for the ABI
 * @chip: NULL unless the back end emulates the register
 * @offer: says whether and how a counter can count an event. @uncovered may be
 *         NULL, or receives the online CPUs that cannot.
 * @compatible: optional; whether counters 1 and 2 can count these at once
 * @try_out: sees before a start that an offer gives samples: -EIO if it is silent,
 *           -EOPNOTSUPP if it cannot have its precision
 * @start: starts a counter on a CPU, as that CPU's tally says. Returns an
 *         &enum ev5prof_cpu_state, or an error if the attempt itself failed.
 * @stop: undoes a @start that returned EV5PROF_CPU_RUNNING, even if the CPU has
 *        gone offline since. When it returns, no overflow is being served.
 * @state: optional; whether a started counter still runs, or is starved or silent
 * @hold: on this CPU, with interrupts off and perhaps in the scheduler: of the @changed
 *        counters, those in @held stand still, and the others go on. It may leave one running.
 * @cpu_changed: optional; runs on a CPU that has come online or is about to go.
 *               These last two run without the HAL's mutex.
 */
struct ev5_backend {
	enum ev5prof_backend id;
	const struct ev5_chip_ops *chip;
	void (*offer)(unsigned int counter, const struct ev5prof_event *event,
		      struct ev5_offer *offer, struct cpumask *uncovered);
	bool (*compatible)(const struct ev5prof_event *on_counter1,
			   const struct ev5prof_event *on_counter2);
	int (*try_out)(const struct ev5_offer *offer);
	int (*start)(unsigned int cpu, unsigned int counter, const struct ev5_offer *offer);
	void (*stop)(unsigned int cpu, unsigned int counter);
	enum ev5prof_cpu_state (*state)(unsigned int cpu, unsigned int counter);
	void (*hold)(unsigned int held, unsigned int changed);
	void (*cpu_changed)(unsigned int cpu, bool online);
};

#endif
