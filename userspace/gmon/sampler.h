/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A client of /dev/ev5prof that samples this process in user mode. Callers hold the guard. */
#ifndef EV5_GMON_SAMPLER_H
#define EV5_GMON_SAMPLER_H

#include <sys/types.h>

#include "device/rings.h"
#include "settings.h"

/* Addresses that the kernel counts in buckets. Valid once laid out. */
struct window {
	u64 start;
	u64 end;
	/* The mapped counters, while it is open. */
	u64 *buckets;
	/* Where they are among the client's, and which client that was. */
	u64 first;
	u32 client;
	u32 shift;
};

/* What becomes of the samples that are in no window. */
enum strays { STRAYS_IGNORED, STRAYS_FEW, STRAYS_MANY };

struct sampler {
	const struct source_choice *choice;
	enum strays strays;
	/* Counts the opens. */
	u32 client;
	bool is_open;
	struct ev5_device device;
	dev_t file_system;
	ino_t inode;
	pid_t process;
	u32 source;
	/* The interval that this client was granted. */
	u64 events;
	u64 counters;
	struct ev5_ring notices;
	/* One for each CPU, or NULL. */
	struct ev5_ring *rings;
	/* The rest is of all its clients. @earlier is the part of @counts that those before the latest had. */
	bool was_started;
	u64 flags;
	u64 period;
	struct ev5prof_counts counts;
	struct ev5prof_counts earlier;
};

typedef void take_samples(u64 pc, u32 thread, u64 samples);

/* Starts muted. If it fails it says why, once for the process, and the rest do nothing. */
void sampler_open(struct sampler *sampler);
void sampler_close(struct sampler *sampler);
/* Whether the program has closed its descriptor. Counting goes on, but cannot be controlled. */
bool sampler_is_cut_off(const struct sampler *sampler);
void sampler_mute(struct sampler *sampler, bool muted);
/* Empties the rings, and takes in the notices. */
void sampler_drain(struct sampler *sampler, take_samples *take);
void sampler_read_counts(struct sampler *sampler);
/* Says whatever makes the counts less than the whole truth. */
void sampler_say_gaps(const struct sampler *sampler);

/* Buckets are of 2^@shift bytes, or wider if those were too many. */
void window_lay_out(struct window *window, u64 start, u64 end, u32 shift);
/* Zero, or a negative error. */
int window_open(struct window *window, struct sampler *sampler);
void window_drain(struct window *window, take_samples *take);
void window_close(struct window *window, struct sampler *sampler);

#endif
