/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A PMCTR with its counts and reloads, whose events are fed: one of our own, or the module's emulator. */
#ifndef EV5_FED_CHIP_H
#define EV5_FED_CHIP_H

#include "device/rings.h"
#include "model/countdown.h"
#include "model/pmctr.h"
#include "producer/module.h"

struct ev5_fed_chip {
	/* With the module, these two are as they were last read from it. */
	struct pmctr pmctr;
	struct ev5_countdown periods[EV5PROF_COUNTERS];
	/* The sources, each on its counter, and what they were granted. */
	struct ev5_spec specs[EV5PROF_COUNTERS];
	size_t spec_count;
	struct ev5prof_interval granted[EV5PROF_COUNTERS];
	bool has_jitter[EV5PROF_COUNTERS];
	u64 samples[EV5PROF_COUNTERS];
	/* Gets each sample, with the index of its source and its weight. */
	void (*take)(struct ev5_fed_chip *chip, size_t index, u64 events);

	bool is_module;
	struct ev5_device device;
	struct ev5_rings rings;
	u32 cpu;
};

/* Starts the sources, for a chip that is zeroed but for @take, @is_module and a closed @device. Whether it fails or not, that must be closed. */
int ev5_fed_chip_start(struct ev5_fed_chip *chip, const struct ev5_sampling *sampling, u32 cycle_ps);
void ev5_fed_chip_close(struct ev5_fed_chip *chip);
int ev5_fed_chip_feed(struct ev5_fed_chip *chip, enum ev5prof_ev5_event event, u64 count, u64 pc);
int ev5_fed_chip_account(struct ev5_fed_chip *chip, size_t index, struct ev5_account *account);

/* The events that a counter can take until its next sample. */
static inline u64 ev5_fed_chip_headroom(const struct ev5_fed_chip *chip, unsigned int counter)
{
	return chip->periods[counter].reload ? pmctr_events_until(&chip->pmctr, counter, chip->periods[counter].count) : UINT32_MAX;
}

#endif
