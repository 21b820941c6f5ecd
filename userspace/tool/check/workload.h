/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Work whose profile is known for any event: two copies of one loop, of which the first gets
 * three quarters of the rounds. A round begins with a load that misses the caches, a store and
 * an unpredictable branch, and goes on with no-ops, among which a sample shows its skid.
 */
#ifndef EV5_WORKLOAD_H
#define EV5_WORKLOAD_H

#include "base/util.h"

#define EV5_MAJOR_PERCENT	75
#define EV5_STEP_ROUNDS		256
#define EV5_ROUND_NOPS		250
#define EV5_ROUND_INSTRUCTIONS	256

struct ev5_workload {
	void **nodes;
	void **next;
};

enum ev5_workload_part { EV5_ELSEWHERE, EV5_IN_MAJOR, EV5_IN_MINOR };

/* The two loops, in assembly, and the places of their no-ops and ends. */
void **ev5_major_loop(void **node, u64 rounds);
void **ev5_minor_loop(void **node, u64 rounds);
extern const char ev5_major_loop_nops[], ev5_major_loop_end[], ev5_minor_loop_nops[], ev5_minor_loop_end[];

void ev5_workload_init(struct ev5_workload *workload);
void ev5_workload_free(struct ev5_workload *workload);
/* Runs EV5_STEP_ROUNDS rounds. */
void ev5_workload_step(struct ev5_workload *workload);
/* @nops gets how many of its round's no-ops lie before @pc. */
enum ev5_workload_part ev5_workload_locate(u64 pc, unsigned int *nops);

#endif
