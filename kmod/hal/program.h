/* SPDX-License-Identifier: GPL-2.0-only */
/* Private to the HAL, whose mutex the callers hold. */
#ifndef EV5_PROGRAM_H
#define EV5_PROGRAM_H

#include "hal/counter.h"

void ev5_programs_init(void);
int ev5_program_store_interval(struct ev5prof_set *set);
void ev5_program_take_interval(struct ev5_program *program);
int ev5_program_make(struct ev5_program *program, u32 source,
		     const struct ev5prof_event *raw_event, struct cpumask *uncovered);
int ev5_program_for_start(struct ev5_program *program, const struct ev5prof_start *start);
int ev5_source_check(u32 source);
u32 ev5_program_flags(const struct ev5_program *program);
unsigned long ev5_program_blockers(const struct ev5_program *program);

#endif
