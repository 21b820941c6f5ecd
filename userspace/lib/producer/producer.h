/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where events come from: the module, a trace that is fed through it, a file of perf's, or an Alpha program. */
#ifndef EV5_PRODUCER_H
#define EV5_PRODUCER_H

#include <poll.h>

#include "arch/arch.h"
#include "naming/images.h"
#include "sources/event.h"
#include "sources/names.h"

struct ev5_producer;

/* Takes events. Samples between two changes may come in any order. */
struct ev5_consumer {
	void (*records)(struct ev5_consumer *consumer, struct ev5_batch *batch);
	void (*change)(struct ev5_consumer *consumer, const struct ev5_change *change);
	/* The counts since the start, and the state now, of one source on one CPU. */
	void (*account)(struct ev5_consumer *consumer, const struct ev5_account *account);
	void (*exact)(struct ev5_consumer *consumer, const struct ev5_exact *exact);
	/* Hears early of a change that is held back. Returns whether it maps new code over known code. */
	bool (*preview)(struct ev5_consumer *consumer, const struct ev5_change *change);
	/* Where no changes are told: what is looked up from now on is as of this time. */
	void (*begin_round)(struct ev5_consumer *consumer, u64 time);
	/* All before this time has been given; UINT64_MAX at the end. */
	void (*caught_up)(struct ev5_consumer *consumer, u64 time);
};

/* For each source in turn, @buckets counters from @first on, over @size bytes of a process's memory. */
struct ev5_counted_range {
	u32 pid;
	u64 start;
	u64 size;
	u64 first;
	u64 buckets;
	u32 shift;
};

/* What the resolver may ask. A producer leaves out what it cannot tell. */
struct ev5_lookups {
	/* Tells a running process, or for a @pid of zero each, as the changes that would have made it. */
	void (*describe)(u32 pid, ev5_change_handler *handler, void *context);
	/* Tells the mappings alone, and only if the process still runs @program. */
	void (*describe_program)(u32 pid, u32 tid, const struct ev5prof_program *program,
				 ev5_change_handler *handler, void *context);
	/* The very file or vdso that was mapped, or NULL. @relative is a process that may share its root. */
	struct ev5_binary *(*open_mapped)(struct ev5_producer *producer, const struct ev5_change *map,
					  const char *path, u32 relative);
	void (*describe_cgroups)(ev5_change_handler *handler, void *context);
	bool (*is_gone)(u32 pid, u32 tid);
	/* Opens the folder of a process's JIT map; AT_FDCWD is our own /tmp. @pid becomes the id in the map's name. */
	int (*open_jit_folder)(struct ev5_producer *producer, u32 *pid);
	int (*open_jitdump)(struct ev5_producer *producer, const struct ev5_change *map);
	/* Whether a running process has @size bytes of @binary, from @offset on, at @start. */
	bool (*has_code)(u32 pid, u64 start, u64 size, const struct ev5_binary *binary, u64 offset);
	/* The date of a time of the events, by the clock as it was set when a file got its @stamp; up to @date_doubt_ns late. */
	u64 (*date_of)(const struct ev5_producer *producer, u64 time, u64 stamp);
	/* Adds or removes a zoom's ranges. Returns all counters, which may have moved, or NULL. */
	u64 *(*set_ranges)(struct ev5_producer *producer, const struct ev5_counted_range *range, u32 flags);
	/* Gives the module unwind rules. It leaves only errno if it fails. */
	int (*upload)(struct ev5_producer *producer, const struct ev5prof_rules *rules);
	/* Previews the changes so far. */
	void (*drain_changes)(struct ev5_producer *producer);
	/* Whether a change of the process, or for zero of any, has been previewed and not yet given. */
	bool (*holds_change)(const struct ev5_producer *producer, u32 pid);
};

struct ev5_polled {
	struct pollfd *at;
	size_t count;
	size_t capacity;
	/* How many of the first tell of files that must be opened before they go. */
	size_t urgent;
};

enum ev5_supply { EV5_CAUGHT_UP, EV5_MORE_SOON, EV5_EXHAUSTED };

/* What the session calls. Only give() and close() must be there. Those that return an int may fail. */
struct ev5_producer_ops {
	/* Tells the processes that are there already. */
	int (*attach)(struct ev5_producer *producer);
	int (*start)(struct ev5_producer *producer);
	/* Gives some events, or with @all each that has happened. Returns an enum ev5_supply. */
	int (*give)(struct ev5_producer *producer, bool all);
	int (*give_accounts)(struct ev5_producer *producer);
	/* For events that have yet to happen: adds descriptors to wait for, and returns the longest wait. */
	u64 (*watch)(struct ev5_producer *producer, struct ev5_polled *polled);
	/* Any thread may call it, to change between EV5PROF_SAMPLING and EV5PROF_MUTED. */
	int (*pause)(struct ev5_producer *producer, enum ev5prof_pause_state state);
	void (*stop)(struct ev5_producer *producer);
	/* In a forked child, gives up the share in the sampling. */
	void (*disown)(struct ev5_producer *producer);
	void (*close)(struct ev5_producer *producer);
};

/* A histogram of one object: a file that processes map, or else the addresses from @start to @end. */
struct ev5_zooming {
	const char *name;
	u64 start;
	u64 end;
	/* Zero leaves the choice. */
	u64 bucket_bytes;
};

struct ev5_producer {
	const struct ev5_producer_ops *ops;
	const struct ev5_lookups *lookups;
	struct ev5_consumer *consumer;
	/* Its facts, sources and notes, with which each of its profiles begins. */
	struct ev5_profile head;
	/* Optional; gets what the user should hear at once. */
	void (*say)(const char *text);

	/* What its events are like. These do not change once it is open. */
	const struct ev5_arch *arch;
	struct ev5prof_config config;
	struct ev5_zooming zoom;
	size_t source_count;
	bool is_precise;
	/* Equal samples are to be counted, and may come as entries. */
	bool aggregates;
	/* Its chains of callers were not found by frame pointers, and so lack none. */
	bool has_true_chains;
	/* It tells no changes, and each sample tells its program. */
	bool polls;
	/* Processes are followed even if they descend from none that is known. */
	bool follows_all;
	/* Samples come from a trace, and have no tasks. */
	bool is_fed;
	/* They were recorded earlier, so it sets its own times, dates and kernel. */
	bool is_past;
	/* Its times are not those of CLOCK_MONOTONIC. */
	bool has_other_clock;
	u64 date_doubt_ns;
	u64 buffer_bytes;

	struct ev5_kernel kernel;
	/* A source's row in the profile, less one; and by that each one's interval in force. */
	u8 index_of[EV5_SOURCE_SLOTS];
	u64 events[EV5PROF_COUNTERS];
	/* A bit for each source that can still give samples. */
	unsigned int running;
	bool is_paused;
	/* When the profile began, on the clock of the events. */
	u64 start_ns;
	u64 changes_lost;
};

/* Takes NULL too. */
void ev5_producer_close(struct ev5_producer *producer);
/* Says it at once, and in every report. */
__printf(3, 4) void ev5_producer_note_as(struct ev5_producer *producer, enum ev5_cause cause, const char *format, ...);
#define ev5_producer_note(producer, ...)	ev5_producer_note_as(producer, EV5_SELF_EVIDENT, __VA_ARGS__)

#endif
