/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The code of no file: what a process says of it in its perf map, or in its jitdump. */
#ifndef EV5_JIT_H
#define EV5_JIT_H

#include "producer/producer.h"
#include "symbols/cfi.h"
#include "symbols/jitdump.h"

/* A location, and the times between which it was sampled. */
struct ev5_jit_span {
	u64 location;
	u64 first;
	u64 last;
	/* Its symbol so far. */
	u64 symbol;
};

/* Runtimes hold their records back, often until they end. So samples keep their times, and are named late. */
struct ev5_jit_log {
	/* -1 once its process has ended. */
	int fd;
	struct ev5_jitdump dump;
	u64 read_ns;
	u64 first_sample;
	DECLARE_ARRAY(struct ev5_jit_span) spans;
	struct ev5_map span_ids;
	/* From a load to its symbol, and from a load and an address to its rule. */
	struct ev5_map symbols;
	struct ev5_map rules;
};

/* Where its program's map of names will be, and when that ran. Zero is not known. */
struct ev5_jit {
	u32 pid;
	/* An open folder, AT_FDCWD for this process's own /tmp, or -1. */
	int directory;
	u64 began;
	u64 ended;
	/* When another program got the same id, and so the same map. */
	u64 successor_began;
	/* NULL unless it writes a jitdump. */
	struct ev5_jit_log *log;
};

/* NULL if there is none that is sure to be this program's. */
FILE *ev5_jit_open_map(const struct ev5_jit *jit, const struct ev5_producer *producer, struct ev5_profile *profile);

/* Takes over @fd. */
struct ev5_jit_log *ev5_jit_log_open(int fd, const struct ev5_producer *producer);
/* Gives up the file and all that it has told. */
void ev5_jit_log_shut(struct ev5_jit_log *log);
void ev5_jit_log_forget_rows(struct ev5_jit_log *log);
/* The row for @location as sampled from @first to @last. Other code at its address has another. */
u64 ev5_jit_log_location(struct ev5_jit_log *log, struct ev5_profile *profile, const struct ev5_location *location, u64 first, u64 last);
/* NULL unless the runtime has told one by now. */
const struct ev5_rule *ev5_jit_log_rule(struct ev5_jit_log *log, u64 address, u64 time, const struct ev5_arch *arch);
void ev5_jit_log_name(struct ev5_jit_log *log, struct ev5_profile *profile);

#endif
