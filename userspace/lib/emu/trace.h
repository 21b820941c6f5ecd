/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Traces: lines of PC MODE EVENT COUNT, for the emulator. */
#ifndef EV5_TRACE_H
#define EV5_TRACE_H

#include "emu/lines.h"
#include "record/session.h"

enum ev5_trace_column { EV5_TRACE_PC, EV5_TRACE_MODE, EV5_TRACE_EVENT, EV5_TRACE_COUNT,
			EV5_TRACE_COLUMNS };

struct ev5_trace {
	struct ev5_lines lines;
	/* How a PC without 0x is read, and whether one could have been read the other way. */
	bool decimal;
	bool ambiguous;
	/* Which field each column is, and how many a line may have. */
	size_t places[EV5_TRACE_COLUMNS];
	size_t width;
	bool begun;
};

int ev5_trace_open(struct ev5_trace *trace, const char *path, bool decimal);
/* 1 for a batch, 0 at the end, -1 for an error. */
int ev5_trace_next(struct ev5_trace *trace, struct ev5prof_emu_batch *batch);
/* The same for the line that has been read, where 0 means that it is a header. */
int ev5_trace_parse(struct ev5_trace *trace, struct ev5prof_emu_batch *batch);

/* Feeds a trace through the module into a profile. An error leaves no file. */
int ev5_replay(struct ev5_trace *trace, const struct ev5_sampling *sampling,
	       struct ev5_account *totals);
/* Runs a script on the model alone, and prints its state after each line. */
int ev5_run_script(struct ev5_trace *script, FILE *out);
/* A register's content: hexadecimal behind 0x, so that its base is never in doubt. */
int ev5_parse_bits(const char *text, const char *what, u64 *bits);
int ev5_parse_mux(const char *text, u32 *mux);

#endif
