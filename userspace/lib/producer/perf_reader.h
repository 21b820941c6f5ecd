/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the parts of the reader of perf.data share. Nothing in the file is trusted. */
#ifndef EV5_PERF_READER_H
#define EV5_PERF_READER_H

#include "producer/backlog.h"
#include "producer/perf_stream.h"

struct ev5_perf_event {
	struct perf_event_attr attr;
	struct ev5_words name;
	/* Its source's row; zero if it is left out, or takes no samples. */
	u32 row;
	/* Samples, if it is left out. */
	u64 left_out;
	/* Its losses as the rings told them, and as perf counted them in the end. */
	u64 lost_in_rings;
	u64 lost_counted;
};

/* What a sample, or the end of another record, says of it. */
struct ev5_perf_moment {
	struct ev5_perf_event *event;
	u32 pid;
	u32 tid;
	u64 time;
	u16 cpu;
};

/* Samples whose user stacks the kernel has deferred, and such stacks, by their cookies. */
struct ev5_perf_deferrals {
	struct ev5_map by_cookie;
	size_t bytes;
};

struct ev5_perf_reader {
	struct ev5_producer producer;
	const char *path;
	/* A copy of a file that came through a pipe. */
	FILE *copy;
	struct ev5_perf_stream stream;
	/* Room for a section of the header, and for one that it refers to. */
	struct ev5_bytes sections[2];
	/* The first record after a pipe's description, while it is yet to be taken. */
	struct ev5_perf_item ahead;

	DECLARE_ARRAY(struct ev5_perf_event) events;
	/* From an id to one more than its event's index. */
	struct ev5_map event_ids;
	struct ev5_words host, release, machine, version;
	/* From a path to its build id; both are among @texts. */
	struct ev5_map build_ids;
	struct ev5_strings texts;
	bool lacks_features;
	bool is_unfinished;

	/* The file's date, or zero for a pipe; and if perf has noted it, what makes a date of a time. */
	u64 file_date;
	u64 date_offset;
	/* The first and last samples' times as the header has them, or zero. */
	u64 told_first;
	u64 told_last;
	bool ran_this_kernel;

	struct ev5_backlog backlog;
	/* Of the samples so far. */
	u64 first_time;
	u64 last_time;
	/* The latest time of any record so far, and at the end of the round before. */
	u64 newest;
	u64 newest_before;
	/* The time up to which events were given for lack of room, or zero. */
	u64 forced_until;
	/* As the resolver's lanes are laid out. */
	DECLARE_ARRAY(struct ev5_account) accounts;
	/* From an id and a thread to one more than its count, for events that are read with samples. */
	struct ev5_map counts;
	/* The younger and the older. */
	struct ev5_perf_deferrals deferrals[2];
	/* The modules that perf saw, in the format of /proc/modules. */
	struct ev5_bytes modules;
};

extern const struct ev5_lookups ev5_perf_lookups;

/* perf_header.c: reads all that describes the samples, and leaves the stream at the first of its records. */
int ev5_perf_read_header(struct ev5_perf_reader *reader, FILE *file);
/* For a record of perf's own, in a pipe's description or later. */
int ev5_perf_take_description(struct ev5_perf_reader *reader, struct ev5_perf_item *item);
/* NULL for an id that no event has. */
struct ev5_perf_event *ev5_perf_event_of(struct ev5_perf_reader *reader, u64 id);
/* NULL if the file's table has none for it. */
char *ev5_perf_build_id(struct ev5_perf_reader *reader, const char *path);

/* perf_sources.c: gives the producer its sources, facts and traits. */
int ev5_perf_describe(struct ev5_perf_reader *reader, const char *wanted);
/* As perf calls it. */
struct ev5_words ev5_perf_name_of(const struct ev5_perf_event *event);

/* perf_samples.c. Those that return a bool give false for a malformed record. */
bool ev5_perf_take_sample(struct ev5_perf_reader *reader, const struct ev5_perf_item *item);
bool ev5_perf_take_deferred_chain(struct ev5_perf_reader *reader, struct ev5_perf_item *item);
/* Forgets the older deferrals. With @give, their samples are given without their user stacks. */
void ev5_perf_age_deferrals(struct ev5_perf_reader *reader, bool give);
/* Cuts the moment off the end of a record that is no sample. */
struct ev5_perf_moment ev5_perf_take_moment(struct ev5_perf_reader *reader, struct ev5_cursor *body);
struct ev5_account *ev5_perf_account(struct ev5_perf_reader *reader, u16 cpu, u32 row);

/* perf_lookups.c */
void ev5_perf_take_kernel_map(struct ev5_perf_reader *reader, const struct ev5_change *map);
/* The build id in the file's table, unless that is of a later file than the one that was mapped; or NULL. */
char *ev5_perf_mapped_build_id(struct ev5_perf_reader *reader, const struct ev5_change *map);

static inline struct ev5_perf_reader *ev5_perf_reader_of(const struct ev5_producer *producer)
{
	return (struct ev5_perf_reader *)producer;
}

/* A name in a record, which need not end in a zero. */
static inline struct ev5_words ev5_perf_words(struct ev5_cursor text)
{
	return ev5_words("%.*s", (int)ev5_left(text), text.next ? (const char *)text.next : "");
}

#endif
