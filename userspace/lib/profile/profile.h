/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A profile: strings, and tables whose rows are all 64-bit words and refer to
 * each other by index. Rows are only ever appended. Row 0 of every table is
 * zero, and stands for "none". Documentation/format.rst has the meanings.
 */
#ifndef EV5_PROFILE_H
#define EV5_PROFILE_H

#include "arch/operand.h"
#include "base/index.h"

/* The numbers in this file are part of the file format. */
enum ev5_table {
	EV5_FACTS,
	EV5_SOURCES,
	EV5_ACCOUNTS,
	EV5_NOTES,
	EV5_OBJECTS,
	EV5_SEGMENTS,
	EV5_THREADS,
	EV5_MAPPINGS,
	EV5_LOCATIONS,
	EV5_NODES,
	EV5_SYMBOLS,
	EV5_NAMES,
	EV5_SITES,
	EV5_OPERANDS,
	EV5_VALUES,
	EV5_VALUE_GAPS,
	EV5_LINES,
	EV5_COUNTS,
	EV5_TABLES
};

enum ev5_fact_key {
	EV5_FACT_DATE = 1,
	EV5_FACT_CLOCK_START,
	EV5_FACT_DURATION,
	EV5_FACT_CPU_TIME,
	EV5_FACT_COMPLETE,
	EV5_FACT_BACKEND,
	EV5_FACT_MODULE_FLAGS,
	EV5_FACT_CYCLE_PS,
	EV5_FACT_CONFIG_FLAGS,
	EV5_FACT_COMMAND,
	EV5_FACT_TARGET,
	EV5_FACT_HOST,
	EV5_FACT_KERNEL,
	EV5_FACT_EMULATED_CPU,
	/* Samples were counted, and have only the time at which their counts were written. */
	EV5_FACT_AGGREGATED,
	/* A zoom's bucket size. */
	EV5_FACT_BUCKET_BYTES,
	/* An enum ev5_ending, for a recording whose target is its command. */
	EV5_FACT_ENDING,
	/* With EV5_ENDED_ITSELF: the command's exit status, or 128 plus its signal. */
	EV5_FACT_EXIT_STATUS,
	/* The samples that were unwound from a copy of their stack. */
	EV5_FACT_COPIED_STACKS,
};

/* A merge keeps the highest. */
enum ev5_ending {
	EV5_ENDING_UNKNOWN,
	/* The recording covers all of the command, which we did not end. */
	EV5_ENDED_ITSELF,
	/* The same, but processes that it started were still running. */
	EV5_ENDED_LEAVING_CHILDREN,
	/* The recording ended first: its time was up, or a signal came, or its source was stopped. */
	EV5_ENDED_EARLY,
};

/* A later row replaces an earlier one with its key. */
struct ev5_fact {
	u64 key;
	u64 number;
	u64 text;
};

/* The back end of a profile that was read from perf.data. The fact's text is perf's version. */
#define EV5_BACKEND_PERF	256
/* A source's flag: it has no interval, and each sample weighs its own. Its @request is a frequency, or zero. */
#define EV5_SOURCE_UNEVEN	(1U << 16)
/* Another: its events are those of a model of the 21164's core. */
#define EV5_SOURCE_MODELLED	(1U << 17)

struct ev5_source {
	u64 name;
	u64 counted;
	u64 number;
	u64 flags;
	u64 precise_ip;
	u64 has_request;
	u64 request;
	u64 event_count;
	u64 ticks;
	u64 interval;
};

/* A later row replaces an earlier one with its source and CPU. */
struct ev5_account {
	u64 source;
	u64 cpu;
	/* A bit for each enum ev5prof_cpu_state that was seen. */
	u64 states;
	u64 taken;
	u64 kept;
	u64 outside;
	u64 lost_full;
	u64 lost_nested;
	u64 missed;
	u64 throttled;
	u64 perf_throttles;
};

struct ev5_note {
	u64 text;
};

/* In files and the vdso an offset counts from the start. Elsewhere it is the address. */
enum ev5_object_kind {
	EV5_OBJECT_UNKNOWN,
	EV5_OBJECT_FILE,
	EV5_OBJECT_VDSO,
	EV5_OBJECT_ANONYMOUS,
	EV5_OBJECT_KERNEL,
	EV5_OBJECT_TRACE,
	/* Stands where frames are missing. */
	EV5_OBJECT_CUT,
	/* Stands for code that was replaced while its samples were being counted. */
	EV5_OBJECT_AMBIGUOUS,
};

struct ev5_object {
	u64 kind;
	u64 path;
	/* For the kernel it is the boot id, since addresses change at each boot. */
	u64 build_id;
	/* These two tell files apart that have no build id. */
	u64 size;
	u64 modified;
	u64 machine;
};

struct ev5_segment {
	u64 object;
	u64 offset;
	u64 address;
	u64 size;
};

#define EV5_THREAD_IDLE	1

struct ev5_thread {
	u64 pid;
	u64 tid;
	u64 process_name;
	u64 name;
	u64 flags;
	/* None for the host among the facts. Only a merge brings others. */
	u64 host;
	/* Its path, if that was recorded and found. A move makes a new row. */
	u64 cgroup;
	/*
	 * In a profile of elapsed time, a thread has a row for each enum ev5prof_state in which it was seen,
	 * and for each thread that ended such a wait. The waker's is an earlier row, which may have no samples.
	 */
	u64 state;
	u64 waker;
};

struct ev5_mapping {
	u64 pid;
	u64 object;
	u64 start;
	u64 size;
	u64 offset;
	u64 time;
};

enum ev5_location_kind {
	EV5_AT_INSTRUCTION,
	EV5_AFTER_CALL,
	EV5_AT_SYSCALL,
	/* Somewhere in the bucket that begins there. */
	EV5_IN_BUCKET,
};

struct ev5_location {
	u64 object;
	u64 offset;
	u64 kind;
	u64 mode;
};

/* A stack is its innermost node. */
struct ev5_node {
	u64 caller;
	u64 location;
};

struct ev5_symbol {
	/* None for code that only the unwind tables show to be a function. */
	u64 name;
	u64 object;
	u64 address;
	u64 size;
	u64 kernel_module;
};

struct ev5_name {
	u64 location;
	u64 symbol;
};

/* An instruction whose operands were sampled. Rows of one source and place add up. */
struct ev5_site {
	u64 source;
	u64 location;
	u64 instruction;
	u64 samples;
};

struct ev5_operand {
	u64 site;
	u64 name;
	u64 type;
	u64 bits;
	u64 samples;
	/* No value that lacks a row was seen more often. */
	u64 unlisted_value;
	/* Differences between a thread's successive samples. */
	u64 zero_strides;
	u64 rising_strides;
	u64 falling_strides;
	u64 spacing;
	u64 unlisted_stride;
};

/* A value, or a stride, was seen between @count and @count + @error times. */
struct ev5_value {
	u64 operand;
	u64 is_stride;
	u64 value;
	u64 count;
	u64 error;
};

enum ev5_value_gap_cause {
	EV5_NO_REGISTERS,
	EV5_NO_CODE,
	EV5_NOT_DECODED,
	EV5_CROWDED_OUT,
	EV5_VALUE_GAP_CAUSES
};

/* Samples that are in no site. Rows add up. */
struct ev5_value_gap {
	u64 source;
	u64 cause;
	u64 samples;
};

/* Of code that a JIT has made, for which there is no file to ask. */
struct ev5_line {
	u64 location;
	u64 file;
	u64 line;
};

/* A struct ev5_exact, with locations for its addresses. Rows add up. */
struct ev5_count {
	u64 location;
	u64 kind;
	u64 source;
	u64 other;
	u64 cause;
	u64 operand;
	u64 count;
};

/* The samples that agree in all but time. */
struct ev5_bucket {
	u32 node;
	u32 thread;
	u32 cpu;
	u32 source;
	u64 samples;
	u64 events;
	/* Of the first of them, from the start of the recording. */
	u64 ns;
};

/* Sums over samples; the last is of their weights' squares. */
struct ev5_weights {
	double samples;
	double events;
	double squares;
};

struct ev5_profile {
	struct ev5_strings strings;
	DECLARE_ARRAY(u64) tables[EV5_TABLES];
	/* For the tables whose rows are interned. */
	struct ev5_index indexes[EV5_NODES + 1];
	/* The samples, where they are in memory. */
	DECLARE_ARRAY(struct ev5_bucket) buckets;
	u64 last_sample_ns;
	/* For each source, the samples outside the time that was asked for. */
	u64 untimely_samples[1 + EV5PROF_COUNTERS];
	/* Of each source's busy samples, in a merge and in perf's recordings, where they may differ in weight. */
	struct ev5_weights weights[1 + EV5PROF_COUNTERS];
};

#define EV5_MAX_COLUMNS	12

/* @refers says of each column which table it indexes, plus one; or that it is text. */
struct ev5_schema {
	size_t width;
	u8 refers[EV5_MAX_COLUMNS];
};

#define EV5_REFERS_TO_TEXT	0xff

extern const struct ev5_schema ev5_schemas[EV5_TABLES];

void ev5_profile_init(struct ev5_profile *profile);
/* Frees what only ev5_profile_intern() needs. */
void ev5_profile_drop_indexes(struct ev5_profile *profile);
void ev5_profile_free(struct ev5_profile *profile);
/* About how much memory it takes. */
u64 ev5_profile_bytes(const struct ev5_profile *profile);
/* Returns the new row's index. Pointers into that table become stale. */
u64 ev5_profile_add(struct ev5_profile *profile, enum ev5_table table, const void *row);
void ev5_profile_set_number(struct ev5_profile *profile, enum ev5_fact_key key, u64 number);
void ev5_profile_set_text(struct ev5_profile *profile, enum ev5_fact_key key, const char *text);
/* Row 0 if it is not known. */
const struct ev5_fact *ev5_profile_fact(const struct ev5_profile *profile, enum ev5_fact_key key);
/* Adds a remark for every report, once. */
__printf(3, 4) void ev5_profile_note_as(struct ev5_profile *profile, enum ev5_cause cause, const char *format, ...);
#define ev5_profile_note(profile, ...)	ev5_profile_note_as(profile, EV5_SELF_EVIDENT, __VA_ARGS__)
/* Returns the note if it is new, and else NULL. */
__printf(3, 0) const char *ev5_profile_note_list(struct ev5_profile *profile, enum ev5_cause cause,
						 const char *format, va_list args);

void ev5_account_add(struct ev5_account *sum, const struct ev5_account *account);

static inline bool ev5_is_from_perf(const struct ev5_profile *profile)
{
	return ev5_profile_fact(profile, EV5_FACT_BACKEND)->number == EV5_BACKEND_PERF;
}

/* Whether threads gave samples while they waited too, so that shares are of elapsed time. */
static inline bool ev5_is_wall(const struct ev5_profile *profile)
{
	return ev5_profile_fact(profile, EV5_FACT_CONFIG_FLAGS)->number & EV5PROF_CONFIG_WALL;
}

static inline const char *ev5_state_name(u64 state)
{
	static const char *const names[EV5PROF_STATES] = { "running", "runnable", "asleep", "blocked", "stopped" };

	return state < EV5PROF_STATES ? names[state] : "waiting";
}

/* What is said of a source whose events are not a real CPU's; else NULL. */
static inline const char *ev5_origin_word(u64 source_flags)
{
	return source_flags & EV5PROF_SOURCE_SYNTHETIC ? "synthetic" : source_flags & EV5_SOURCE_MODELLED ? "modelled" : NULL;
}

static inline void ev5_weights_add(struct ev5_weights *sum, struct ev5_weights more)
{
	*sum = (struct ev5_weights){ sum->samples + more.samples, sum->events + more.events, sum->squares + more.squares };
}

static inline u64 ev5_account_lost(const struct ev5_account *account)
{
	return account->lost_full + account->lost_nested;
}

static inline size_t ev5_rows(const struct ev5_profile *profile, enum ev5_table table)
{
	return profile->tables[table].count / ev5_schemas[table].width;
}

static inline const char *ev5_text(const struct ev5_profile *profile, u64 id)
{
	return ev5_string(&profile->strings, id);
}

static inline u64 ev5_text_id(struct ev5_profile *profile, const char *text)
{
	return ev5_intern(&profile->strings, text);
}

/* The location or node that equals @row, which is added if there is none. This is how stacks are shared. */
static inline u64 ev5_profile_intern(struct ev5_profile *profile, enum ev5_table table, const void *row)
{
	size_t bytes = table == EV5_NODES ? sizeof(struct ev5_node) : sizeof(struct ev5_location);
	size_t words = bytes / sizeof(u64), count = profile->tables[table].count / words;
	u64 id = ev5_index_find(&profile->indexes[table],
				(struct ev5_indexed){ profile->tables[table].at, count, bytes, words }, row);

	return id < count ? id : ev5_profile_add(profile, table, row);
}

#define EV5_ROW(type, table, profile, id)	((struct type *)(profile)->tables[table].at + (id))
#define ev5_fact_at(profile, id)	EV5_ROW(ev5_fact, EV5_FACTS, profile, id)
#define ev5_source_at(profile, id)	EV5_ROW(ev5_source, EV5_SOURCES, profile, id)
#define ev5_account_at(profile, id)	EV5_ROW(ev5_account, EV5_ACCOUNTS, profile, id)
#define ev5_note_at(profile, id)	EV5_ROW(ev5_note, EV5_NOTES, profile, id)
#define ev5_object_at(profile, id)	EV5_ROW(ev5_object, EV5_OBJECTS, profile, id)
#define ev5_segment_at(profile, id)	EV5_ROW(ev5_segment, EV5_SEGMENTS, profile, id)
#define ev5_thread_at(profile, id)	EV5_ROW(ev5_thread, EV5_THREADS, profile, id)
#define ev5_mapping_at(profile, id)	EV5_ROW(ev5_mapping, EV5_MAPPINGS, profile, id)
#define ev5_location_at(profile, id)	EV5_ROW(ev5_location, EV5_LOCATIONS, profile, id)
#define ev5_node_at(profile, id)	EV5_ROW(ev5_node, EV5_NODES, profile, id)
#define ev5_symbol_at(profile, id)	EV5_ROW(ev5_symbol, EV5_SYMBOLS, profile, id)
#define ev5_name_at(profile, id)	EV5_ROW(ev5_name, EV5_NAMES, profile, id)
#define ev5_site_at(profile, id)	EV5_ROW(ev5_site, EV5_SITES, profile, id)
#define ev5_operand_at(profile, id)	EV5_ROW(ev5_operand, EV5_OPERANDS, profile, id)
#define ev5_value_at(profile, id)	EV5_ROW(ev5_value, EV5_VALUES, profile, id)
#define ev5_value_gap_at(profile, id)	EV5_ROW(ev5_value_gap, EV5_VALUE_GAPS, profile, id)
#define ev5_line_at(profile, id)	EV5_ROW(ev5_line, EV5_LINES, profile, id)
#define ev5_count_at(profile, id)	EV5_ROW(ev5_count, EV5_COUNTS, profile, id)

#endif
