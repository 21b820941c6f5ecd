/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * libev5prof-gmon: the Unix monitor interface, on ev5prof's samples. Link with
 * -lev5prof-gmon. gmon.rst in ev5prof's documentation has the whole story.
 *
 * monstartup() and _mcleanup() are declared in <sys/gmon.h>, and profil() in <unistd.h>.
 */
#ifndef EV5PROF_GMON_H
#define EV5PROF_GMON_H

#include <stddef.h>
#include <stdint.h>
#include <sys/gmon.h>

#ifdef __cplusplus
extern "C" {
#endif

#define EV5PROF_GMON_MAX_RANGES	256
#define EV5PROF_GMON_MAX_ARCS	(1U << 24)

/**
 * struct ev5prof_gmon_range - code to profile
 * @start: its first address
 * @end: the one after its last
 * @bin_bytes: how many bytes of code share one of @counts; any number above zero
 * @counts: NULL, or a counter for each bin, the last partial one included. A start
 *          clears them, and a flush or a stop adds to them.
 */
struct ev5prof_gmon_range {
	uintptr_t start;
	uintptr_t end;
	size_t bin_bytes;
	uint64_t *counts;
};

/* Count each function's calls, whoever made them (-p), and not each arc's (-pg). */
#define EV5PROF_GMON_PLAIN_COUNTS	(1U << 0)
/* Write files for each thread too. */
#define EV5PROF_GMON_PER_THREAD		(1U << 1)
/* Count nothing until a resume. */
#define EV5PROF_GMON_PAUSED		(1U << 2)

/**
 * struct ev5prof_gmon_options - what to profile; the environment decides what is left zero
 * @flags: EV5PROF_GMON_PLAIN_COUNTS, EV5PROF_GMON_PER_THREAD and EV5PROF_GMON_PAUSED
 * @max_arcs: the most distinct arcs for a thread
 * @ranges: disjoint ranges; with none, the program and all its libraries are profiled
 * @range_count: their number
 * @source: SOURCE or SOURCE@INTERVAL, as for 'ev5prof record -s'
 * @directory: where to write the files
 * @reserved: zero
 */
struct ev5prof_gmon_options {
	uint32_t flags;
	uint32_t max_arcs;
	const struct ev5prof_gmon_range *ranges;
	size_t range_count;
	const char *source;
	const char *directory;
	uint64_t reserved[4];
};

/* No samples could be had, as without the module. */
#define EV5PROF_GMON_NO_HISTOGRAM	(1U << 0)
/* The period is in nanoseconds, not events. */
#define EV5PROF_GMON_TIME		(1U << 1)
/* The emulator made the events up. */
#define EV5PROF_GMON_SYNTHETIC		(1U << 2)
/* Sampling ended early, because someone else took the source. */
#define EV5PROF_GMON_PARTIAL		(1U << 3)

/**
 * struct ev5prof_gmon_result - a profile's totals so far
 * @flags: EV5PROF_GMON_NO_HISTOGRAM, _TIME, _SYNTHETIC and _PARTIAL
 * @period: what a sample stands for; zero if there were none, or if it changed
 * @samples: those that were counted
 * @outside: the program's samples in none of the ranges, or in no file's code
 * @lost: samples that found no room
 * @dropped_calls: calls that were not counted, because of the limit on arcs
 * @reserved: zero
 */
struct ev5prof_gmon_result {
	uint64_t flags;
	uint64_t period;
	uint64_t samples;
	uint64_t outside;
	uint64_t lost;
	uint64_t dropped_calls;
	uint64_t reserved[4];
};

/*
 * These return -1 and set errno if they fail: EINVAL for bad options, and ESRCH
 * if no profile is being taken. Pointers may be NULL.
 */

/* Discards a running profile, such as the one that -pg starts. Succeeds without the module. */
int ev5prof_gmon_start(const struct ev5prof_gmon_options *options);
/* Fills the buffers, profil()'s too, and looks for new libraries. Profiling goes on. */
int ev5prof_gmon_flush(struct ev5prof_gmon_result *result);
/* Fills the buffers and writes the files. */
int ev5prof_gmon_stop(struct ev5prof_gmon_result *result);
/* Both return the previous state: 1 for profiling, 0 for paused. */
int ev5prof_gmon_pause(void);
int ev5prof_gmon_resume(void);

/* Pauses for zero, and else resumes. */
void moncontrol(int mode) __THROW;

/*
 * Starts to profile from @lowpc to below @highpc, with at most @nfunc arcs unless
 * that is zero. The range is spread evenly over the @bufsize counters of @buffer,
 * which may be NULL. monitor(0) stops, fills the buffer and writes the files.
 */
int monitor(uintptr_t lowpc, uintptr_t highpc, unsigned short *buffer, size_t bufsize,
	    size_t nfunc);

/* Callers pass addresses of any type, and leave out the arguments of a stop. */
#define monitor(...)	EV5PROF_GMON_MONITOR(__VA_ARGS__, 0, 0, 0, 0, 0)
#define EV5PROF_GMON_MONITOR(lowpc, highpc, buffer, bufsize, nfunc, ...) \
	(monitor)((uintptr_t)(lowpc), (uintptr_t)(highpc), (unsigned short *)(buffer), bufsize, nfunc)

#ifdef __cplusplus
}
#endif

#endif
