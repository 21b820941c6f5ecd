/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The paths of the cgroups whose ids samples have. */
#ifndef EV5_CGROUPS_H
#define EV5_CGROUPS_H

#include "producer/producer.h"

/* Valid with @lookups set. */
struct ev5_cgroups {
	const struct ev5_lookups *lookups;
	/* From an id to a text among @paths. */
	struct ev5_map by_id;
	struct ev5_strings paths;
	/* How many there were, and the time, when all were last looked up. */
	size_t found;
	u64 found_ns;
};

void ev5_cgroups_free(struct ev5_cgroups *cgroups);
void ev5_cgroups_learn(void *cgroups, const struct ev5_change *change);
/* Looks all up, and forgets those that are gone if they have come to be many. */
void ev5_cgroups_find(struct ev5_cgroups *cgroups);
/* Empty if it is not known. It lasts until the next call. */
const char *ev5_cgroup_path(struct ev5_cgroups *cgroups, u64 id, u64 time);

#endif
