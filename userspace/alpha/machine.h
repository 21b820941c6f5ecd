/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A process on a core. Each instruction is first timed and then executed, and the machine can stop in between. */
#ifndef ALPHA_MACHINE_H
#define ALPHA_MACHINE_H

#include "alpha/core.h"
#include "alpha/process.h"

#define ALPHA_RECENT_BLOCKS	8192

/* An event whose share each instruction keeps. The machine stops when its total reaches @due. */
struct alpha_watch {
	enum ev5prof_ev5_event event;
	u64 due;
	u64 seen;
};

enum alpha_stop {
	/* It has done as many instructions as it was asked to, or a call to PALcode. */
	ALPHA_PAUSED,
	/* A watch is due. The instruction that has brought that about is at the PC, and is yet to be executed. */
	ALPHA_DUE,
	/* Areas of code may have come or gone. */
	ALPHA_REMAPPED,
	/* A watch may be due as well. */
	ALPHA_ENDED,
};

struct alpha_machine {
	struct alpha_watch watches[EV5PROF_COUNTERS];
	size_t watch_count;
	/* The instruction that was last timed, and whether it is yet to be executed. */
	struct alpha_site *site;
	bool is_issued;
	/* From an address to its block, for all that have run; and those that are known to be as in memory. */
	struct ev5_map blocks;
	struct alpha_block *recent[ALPHA_RECENT_BLOCKS];
	struct alpha_process process;
	struct alpha_core core;
};

/* What the instruction at @pc has done since the counts were last taken. */
struct alpha_counter {
	void (*site)(struct alpha_counter *counter, const struct alpha_site *site);
	void (*wait)(struct alpha_counter *counter, u64 pc, u64 reason, u64 cycles);
};

/* Whether it fails or not, the machine must be freed. That takes NULL too. */
int alpha_machine_load(struct alpha_machine **machine, const struct alpha_program *program);
void alpha_machine_free(struct alpha_machine *machine);
/* It must not be called again once it has ended. */
enum alpha_stop alpha_run(struct alpha_machine *machine, u64 instructions);

/* counts.c. The first tells them in order of address, and zeroes them. */
void alpha_take_counts(struct alpha_machine *machine, struct alpha_counter *counter);
bool alpha_has_run_in(const struct alpha_machine *machine, u64 start, u64 end);
const char *alpha_cause_name(enum alpha_cause cause);

#endif
