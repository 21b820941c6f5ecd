/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A loaded profile, filtered and named: what every report and export starts from. */
#ifndef EV5_VIEW_H
#define EV5_VIEW_H

#include "base/quantity.h"
#include "naming/images.h"
#include "profile/merge.h"
#include "symbols/lines.h"

struct ev5_names {
	const char **at;
	size_t count;
	size_t capacity;
};

/* The states of this version, and one more for any that a later version may write. */
#define EV5_VIEW_STATES		(EV5PROF_STATES + 1)
#define EV5_RUNNING_STATES	(1U << EV5PROF_RUNNING)
#define EV5_WAITING_STATES	((1U << EV5_VIEW_STATES) - 1 - EV5_RUNNING_STATES)

/* An empty list lets everything through. Processes and threads go by id or by name. */
struct ev5_view_options {
	/* Files and folders, which are merged. None for the default file. */
	struct ev5_names inputs;
	const char *source;
	struct ev5_names executables;
	struct ev5_names processes;
	struct ev5_names threads;
	struct ev5_names objects;
	struct ev5_names cgroups;
	/* Functions: a sample that has one of them in its stack is left out. */
	struct ev5_names without;
	/* A bit for each enum ev5prof_state that is wanted, or zero for all. */
	u32 states;
	/* Leaves out the threads that did next to nothing but wait in one place. */
	bool busy;
	const struct ev5_cpus *cpus;
	struct ev5_loading loading;
	/* For messages, if there is such a filter: its name if it is by task, CPU or time, and words for one by time. */
	const char *dividing_filter;
	const char *partial_work;
	/* Never asks debuginfod, as befits a collector, or a program that has the library. */
	bool stays_offline;
	/* Only the samples in files of user code, without their stacks. */
	bool for_optimiser;
	bool idle;
	bool charge_syscalls;
	bool inline_functions;
};

struct ev5_function {
	/* Demangled; or object+offset where it has none. */
	char *name;
	/* Its object's, or its kernel module's; both are texts of the profile. */
	u64 object_name;
	u64 object_path;
	/* In a merge it may be that of another boot's kernel: a location's own is in @symbols. */
	u64 symbol;
};

struct ev5_view_frame {
	u32 location;
	u32 function;
};

struct ev5_share {
	u64 samples;
	u64 events;
};

/* One source's samples. */
struct ev5_sums {
	u64 samples;
	u64 events;
	struct ev5_share states[EV5_VIEW_STATES];
	/* Of running threads. */
	u64 user_events;
	u64 idle_samples;
	u64 filtered_samples;
	struct ev5_account account;
};

/* The profile's buckets are those that passed the filters. */
struct ev5_view {
	struct ev5_view_options options;
	struct ev5_profile profile;
	struct ev5_merged merged;
	struct ev5_images images;
	/* How many buckets did not pass. They lie behind the others, in the same array. */
	size_t hidden_buckets;
	/* Rows of the profile's sources, from 1 to @sources. */
	u32 source;
	u32 sources;
	bool has_stacks;
	/* Whether the profile has more than one of them. */
	bool has_boots;
	bool has_hosts;
	struct ev5_sums sums[1 + EV5PROF_COUNTERS];
	/* The stack that was last asked for, innermost first. */
	DECLARE_ARRAY(struct ev5_view_frame) stack;

	DECLARE_ARRAY(struct ev5_function) functions;
	struct ev5_map function_ids;
	u64 *symbols;
	/* For each location, its function and where those inlined there are in @chains; plus one. */
	u32 *function_of;
	u32 *chain_of;
	DECLARE_ARRAY(u32) chains;
	/* From a location in a JIT's code to its row among the lines. */
	struct ev5_map jit_lines;
	/* For each object, whether another build has its name. */
	bool *has_namesake;
	/* What a borrowed profile had. */
	struct {
		typeof(((struct ev5_profile *)0)->buckets) buckets;
		size_t strings;
		size_t note_words;
	} lent;
};

/* Takes over the options' lists. Whether it fails or not, the view must be closed. */
int ev5_view_open(struct ev5_view *view, const struct ev5_view_options *options);
void ev5_view_close(struct ev5_view *view);
/*
 * A view of a profile in memory, which has its sources, buckets and names. Of the options,
 * those about files are ignored, the lists stay the caller's, and an unknown source is the first.
 */
void ev5_view_borrow(struct ev5_view *view, struct ev5_profile *profile,
		     const struct ev5_view_options *options);
/* Instead of closing it. @profile, which is not to be used in between, is again as it was. */
void ev5_view_return(struct ev5_view *view, struct ev5_profile *profile);
/* Two steps of opening a view. The first fails if a filter asks for what was not recorded. */
int ev5_view_check_filters(const struct ev5_view *view);
void ev5_view_filter(struct ev5_view *view);
/* For a format that can only mean CPU time: filters out the samples of waiting threads, with a note. */
void ev5_view_keep_running(struct ev5_view *view, const char *format_name);
/* Whether the filter by object lets a frame through. */
bool ev5_view_admits(const struct ev5_view *view, struct ev5_view_frame frame);
/* Each fails if none were recorded. */
int ev5_view_require_cgroups(const struct ev5_view *view);
int ev5_view_require_stacks(const struct ev5_view *view);
int ev5_view_require_waits(const struct ev5_view *view);
/* The row of the recorded source of that name, or -1. */
int ev5_view_find_source(const struct ev5_view *view, const char *name);

/* Fills @view->stack with up to @limit frames, and always with one. */
void ev5_view_stack(struct ev5_view *view, const struct ev5_bucket *bucket, size_t limit);
/* The innermost function at a location. It too overwrites @view->stack. */
u32 ev5_view_function_at(struct ev5_view *view, u64 location);
u64 ev5_view_address(struct ev5_view *view, u64 location);
/* A location as its function, or else its object, plus an offset. To be freed. */
char *ev5_view_place(struct ev5_view *view, u64 location);
/* The name of where an instruction leads, or NULL; to be freed. */
char *ev5_view_target(struct ev5_view *view, u64 object, const struct ev5_instruction *instruction);
void ev5_view_line(struct ev5_view *view, u64 location, struct ev5_source_line *line);
/* The machine on which a thread ran. */
const char *ev5_view_host(const struct ev5_view *view, u64 thread);
/* Whether @name, as a user would type it, is that of the function. */
bool ev5_view_function_is(const struct ev5_view *view, u32 function, const char *name);

/* Whether the chosen source's shares are of elapsed time. */
static inline bool ev5_view_is_wall(const struct ev5_view *view)
{
	return ev5_is_wall(&view->profile) && ev5_source_at(&view->profile, view->source)->flags & EV5PROF_SOURCE_TIME_UNIT;
}

/* Below EV5_VIEW_STATES. */
static inline u32 ev5_known_state(u64 state)
{
	return ev5_min(state, EV5PROF_STATES);
}

static inline u32 ev5_view_state(const struct ev5_view *view, const struct ev5_bucket *bucket)
{
	return ev5_known_state(ev5_thread_at(&view->profile, bucket->thread)->state);
}

static inline const struct ev5_location *ev5_location_of(const struct ev5_profile *profile, u64 node)
{
	return ev5_location_at(profile, ev5_node_at(profile, node)->location);
}

static inline void ev5_share_add(struct ev5_share *share, const struct ev5_bucket *bucket)
{
	share->samples += bucket->samples;
	share->events += bucket->events;
}

static inline struct ev5_share ev5_share_sum(struct ev5_share a, struct ev5_share b)
{
	return (struct ev5_share){ a.samples + b.samples, a.events + b.events };
}

static inline struct ev5_share ev5_share_less(struct ev5_share whole, struct ev5_share part)
{
	return (struct ev5_share){ whole.samples - part.samples, whole.events - part.events };
}

static inline bool ev5_view_has_one_interval(const struct ev5_view *view, u32 source)
{
	return !ev5_intervals_differ(&view->merged.sources[source]) &&
	       !(ev5_source_at(&view->profile, source)->flags & EV5_SOURCE_UNEVEN);
}

/* Whether an object only stands for code that is not known, and so has no addresses. */
static inline bool ev5_object_is_mark(const struct ev5_object *object)
{
	return object->kind == EV5_OBJECT_CUT || object->kind == EV5_OBJECT_AMBIGUOUS;
}

#endif
