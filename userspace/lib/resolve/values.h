/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reduces samples' registers to a table for each operand, in bounded memory. */
#ifndef EV5_VALUES_RECORDER_H
#define EV5_VALUES_RECORDER_H

#include "resolve/stacks.h"

/* Beyond this many instructions, the colder half is given up. */
#define EV5_MAX_SITES	8192

struct ev5_values;

struct ev5_values *ev5_values_create(struct ev5_stacks *stacks);
/* Call it straight after ev5_stacks_add(), which gave @node. */
void ev5_values_add(struct ev5_values *values, const struct ev5prof_sample *sample, u32 source_row,
		    u32 node);
/*
 * Appends the tables to the profile's rows, and starts afresh. Those rows stay in
 * memory, so a long recording should call it ever more rarely.
 */
void ev5_values_write(struct ev5_values *values);
/* @values may be NULL. */
void ev5_values_free(struct ev5_values *values);

#endif
