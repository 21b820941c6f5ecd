/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Counts calls. Each thread has a hash table of its own, so mcount takes no lock
 * and shares no cache line. mcount_*.S finds the arcs that are there already.
 */
#ifndef EV5_GMON_CALLS_H
#define EV5_GMON_CALLS_H

/* For the assembler: the offsets in a table and in one of its slots, and the hash. */
#define TABLE_MASK	0
#define TABLE_SLOTS	64
#define SLOT_CALLEE	0
#define SLOT_CALLER	8
#define SLOT_CALLS	16
#define SLOT_BYTES	32
#define HASH_FACTOR	0x9e3779b97f4a7c15
#define HASH_SHIFT	32

#ifndef __ASSEMBLER__

#include "settings.h"

/* Both addresses are run-time return addresses. For plain counts the caller is zero. */
struct arc {
	u64 callee;
	u64 caller;
	u64 calls;
};

/* Forgets what was counted. @settings must stay. */
void calls_reset(const struct settings *settings);
void calls_switch(bool on);
/* In a forked child, whose only thread starts from nothing. */
void calls_reset_in_child(void);
/* Hands over, and clears, the counts of the arcs that have an end in that range. */
void calls_take(u64 start, u64 end, void (*take)(const struct arc *arc, u32 thread));
u64 calls_dropped(void);

/* mcount's slow path. */
void calls_add(u64 caller, u64 callee);

#endif
#endif
