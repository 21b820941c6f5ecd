/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Traces: lines of PC MODE EVENT COUNT, for the emulator. */
#ifndef EV5_TRACE_H
#define EV5_TRACE_H

#include "producer/lines.h"
#include "producer/module.h"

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

/* A producer that feeds a trace through the module. Whether this fails or not, it must be closed. */
int ev5_replay_open(struct ev5_producer **producer, const struct ev5_sampling *sampling, struct ev5_trace *trace);

#endif
