/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of the emu command that reach into the emulator. */
#ifndef EV5_TOOL_EMU_H
#define EV5_TOOL_EMU_H

#include "producer/trace.h"

int emu_read(int argc, char **argv);
int emu_write(int argc, char **argv);
int emu_rates(int argc, char **argv);
int emu_exec(int argc, char **argv);
/* To standard error. @events has a total for each enum ev5prof_ev5_event. */
void print_model_totals(const u64 *events, bool json);

/* Runs a script on the model alone, and prints its state after each line. */
int ev5_run_script(struct ev5_trace *script, FILE *out);
/* A register's content: hexadecimal behind 0x, so that its base is never in doubt. */
int ev5_parse_bits(const char *text, const char *what, u64 *bits);
int ev5_parse_mux(const char *text, u32 *mux);

#endif
