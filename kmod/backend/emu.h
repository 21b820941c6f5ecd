/* SPDX-License-Identifier: GPL-2.0-only */
/* The emulator back end, and the calls that drive and inspect it. */
#ifndef EV5_EMU_H
#define EV5_EMU_H

#include "backend/backend.h"

extern const struct ev5_backend ev5_emu_backend;

void ev5_emu_init(void);
int ev5_emu_read(struct ev5prof_emu_state *state);
int ev5_emu_feed(struct ev5prof_emu_feed *feed, const struct ev5prof_emu_batch *batches);

/* No source may run during a write, or while a rate is set. */
int ev5_emu_write(const struct ev5prof_emu_state *state);
int ev5_emu_rate(struct ev5prof_emu_rate *rate);

#endif
