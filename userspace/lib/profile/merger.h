/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A merge in progress, for its three parts: the files, the facts and the tables. */
#ifndef EV5_MERGER_H
#define EV5_MERGER_H

#include "profile/buckets.h"
#include "profile/merge.h"

/* What makes a row the same as another. */
struct ev5_key {
	u64 words[6];
};

/* Each row's key, and one word that is known of it. */
struct ev5_keys {
	DECLARE_ARRAY(struct ev5_keyed { struct ev5_key key; u64 known; }) rows;
	struct ev5_index index;
};

/* One fact, over all files so far. */
struct ev5_fact_sum {
	u64 key;
	size_t files;
	u64 first;
	u64 least;
	u64 most;
	u64 sum;
	u64 in_any;
	u64 in_all;
	DECLARE_ARRAY(u64) texts;
};

/* Until it is finished, the profile's times are nanoseconds since 1970. */
struct ev5_merger {
	struct ev5_profile *profile;
	struct ev5_merged *merged;
	const struct ev5_inputs *inputs;
	struct ev5_bucketer bucketer;
	struct ev5_keys keys[EV5_TABLES];
	/* Whatever is to be done or listed once; the first word is an enum ev5_once. */
	struct ev5_map seen;
	DECLARE_ARRAY(struct ev5_fact_sum) facts;
	u64 cycle_ps;
	size_t files_without_stacks;
	/* Whether the files so far are of elapsed time. */
	bool is_wall;
	/* The earliest start, and that file's monotonic clock then. */
	u64 start_ns;
	u64 clock_start;
	u64 end_ns;
};

enum ev5_once {
	EV5_ONCE_FACT,
	EV5_ONCE_TEXT,
	EV5_ONCE_HOST,
	EV5_ONCE_START,
	EV5_ONCE_EVENT,
	EV5_ONCE_ALIAS,
	EV5_ONCE_NOTE,
};

/* The file that is being added. */
struct ev5_part {
	struct ev5_profile profile;
	const char *path;
	u64 start_ns;
	/* These are texts and rows of the merged profile; a row that is left out is zero. */
	u64 host;
	u32 *texts;
	u32 *rows[EV5_TABLES];
};

/* Whether this is the first call with these arguments. */
static inline bool ev5_is_first(struct ev5_merger *merger, enum ev5_once what, u64 row, u64 word)
{
	return !(*ev5_map_at(&merger->seen, row << 8 | what, word))++;
}

static inline u64 ev5_part_number(const struct ev5_part *part, enum ev5_fact_key key)
{
	return ev5_profile_fact(&part->profile, key)->number;
}

u64 ev5_part_text(struct ev5_merger *merger, struct ev5_part *part, u64 text);
/* Time is counted in cycles, and so is put into those of the merged profile. */
u64 ev5_part_events(const struct ev5_merger *merger, u64 cycle_ps, const struct ev5_source *source,
		    u64 events);

/* The facts and sources come before the other tables. */
void ev5_merge_facts(struct ev5_merger *merger, struct ev5_part *part);
void ev5_merge_tables(struct ev5_merger *merger, struct ev5_part *part);
void ev5_finish_facts(struct ev5_merger *merger);
void ev5_finish_tables(struct ev5_merger *merger);

#endif
