/* SPDX-License-Identifier: GPL-2.0-only */
/* The PMU back end: a pinned perf kernel counter for each counter and CPU. */
#ifndef EV5_PMU_H
#define EV5_PMU_H

#include <linux/perf_event.h>

#include "backend/backend.h"

extern const struct ev5_backend ev5_pmu_backend;

int ev5_pmu_init(void);
void ev5_pmu_exit(void);
int ev5_pmu_has_cycles(void);

/* Between the back end's two files. */
void ev5_pmu_offer(unsigned int counter, const struct ev5prof_event *event,
		   struct ev5_offer *offer, struct cpumask *uncovered);
u64 ev5_pmu_units_per_ms(const struct ev5prof_event *counted);
struct perf_event *ev5_pmu_create(const struct ev5_offer *offer, unsigned int cpu, u64 period,
				  perf_overflow_handler_t handler, void *context);

#endif
