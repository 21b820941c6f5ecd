/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Loads any number of files as one profile, as Documentation/merging.rst describes it. */
#ifndef EV5_MERGE_H
#define EV5_MERGE_H

#include "profile/reader.h"

struct ev5_inputs {
	/* Files, and folders that hold a collector's series. */
	const char *const *paths;
	size_t count;
	struct ev5_loading loading;
	ev5_loader *load;
	/* The number of the source that the loading names. */
	u64 source_number;
};

struct ev5_merged_file {
	u64 path;
	u64 host;
	u64 date;
	u64 elapsed_ns;
	bool complete;
};

struct ev5_merged_source {
	size_t files;
	u64 shortest_interval;
	u64 longest_interval;
};

/* A further path under which an object's build ran. */
struct ev5_alias {
	u64 object;
	u64 path;
};

/* What the profile's tables cannot tell. All zero for one file. Texts are the profile's. */
struct ev5_merged {
	DECLARE_ARRAY(struct ev5_merged_file) files;
	DECLARE_ARRAY(u64) hosts;
	DECLARE_ARRAY(struct ev5_alias) aliases;
	struct ev5_merged_source sources[1 + EV5PROF_COUNTERS];
	/* From the earliest start to the latest end. */
	u64 span_ns;
	bool backends_differ;
	bool cycles_differ;
};

/* Stands between the events of a source that was not counted alike in all files. */
#define EV5_MERGED_EVENTS_SEPARATOR	" or "

/* Whether it fails or not, both must be freed. */
int ev5_profile_merge(struct ev5_profile *profile, struct ev5_merged *merged,
		      const struct ev5_inputs *inputs);
void ev5_merged_free(struct ev5_merged *merged);

static inline bool ev5_intervals_differ(const struct ev5_merged_source *source)
{
	return source->shortest_interval != source->longest_interval;
}

#endif
