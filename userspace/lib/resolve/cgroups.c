// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resolve/cgroups.h"

#define MAX_GONE	8192
#define SEARCH_GAP_NS	NS_PER_S

void ev5_cgroups_free(struct ev5_cgroups *cgroups)
{
	ev5_map_free(&cgroups->by_id);
	ev5_strings_free(&cgroups->paths);
	*cgroups = (struct ev5_cgroups){ cgroups->lookups };
}

void ev5_cgroups_learn(void *context, const struct ev5_change *change)
{
	struct ev5_cgroups *cgroups = context;
	u64 path = ev5_intern(&cgroups->paths, change->name);

	if (path)
		*ev5_map_at(&cgroups->by_id, change->inode, 0) = path;
}

static bool has_many_gone(const struct ev5_cgroups *cgroups)
{
	return cgroups->by_id.count > cgroups->found + MAX_GONE;
}

static void count_and_learn(void *context, const struct ev5_change *change)
{
	((struct ev5_cgroups *)context)->found++;
	ev5_cgroups_learn(context, change);
}

void ev5_cgroups_find(struct ev5_cgroups *cgroups)
{
	if (!cgroups->lookups->describe_cgroups)
		return;
	if (has_many_gone(cgroups))
		ev5_cgroups_free(cgroups);
	cgroups->found = 0;
	cgroups->lookups->describe_cgroups(count_and_learn, cgroups);
}

const char *ev5_cgroup_path(struct ev5_cgroups *cgroups, u64 id, u64 time)
{
	if ((!ev5_map_get(&cgroups->by_id, id, 0) || has_many_gone(cgroups)) && time > cgroups->found_ns + SEARCH_GAP_NS) {
		ev5_cgroups_find(cgroups);
		cgroups->found_ns = time;
	}
	return ev5_string(&cgroups->paths, ev5_map_get(&cgroups->by_id, id, 0));
}
