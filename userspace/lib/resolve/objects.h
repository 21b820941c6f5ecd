/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What processes have mapped. A file is opened when it is mapped and stays open,
 * so it can be read later even if it was deleted or lies in a container.
 */
#ifndef EV5_OBJECTS_H
#define EV5_OBJECTS_H

#include "producer/producer.h"

/* For anonymous memory: where its program's map of names will be, and when that ran. Zero is not known. */
struct ev5_jit {
	u32 pid;
	int directory;
	u64 began;
	u64 ended;
	/* When another program got the same id, and so the same map. */
	u64 successor_began;
};

struct ev5_mapped {
	enum ev5_object_kind kind;
	/* Its row in the profile, from its first sample on. */
	u64 row;
	/* It was mapped, or found mapped, since the last sweep. */
	bool in_use;
	char *path;
	char *build_id;
	struct ev5_binary *binary;
	struct ev5_jit jit;
};

/* Valid with @profile and @producer set. */
struct ev5_objects {
	struct ev5_profile *profile;
	struct ev5_producer *producer;
	DECLARE_ARRAY(struct ev5_mapped *) all;
	struct ev5_strings keys;
	struct ev5_map by_key;
	struct ev5_mapped *special[EV5_OBJECT_AMBIGUOUS + 1];
};

void ev5_objects_free(struct ev5_objects *objects);
/* Closes those that are neither in use nor in the profile. */
void ev5_objects_sweep(struct ev5_objects *objects);
/* NULL for anonymous memory. @relative is a process that may share its root. */
struct ev5_mapped *ev5_objects_mapped(struct ev5_objects *objects, const struct ev5_change *map,
				      u32 relative);
/* @began is the program's start on the records' clock, or zero. */
struct ev5_mapped *ev5_objects_anonymous(struct ev5_objects *objects, u32 pid, u64 began);
/* The one object of a kind that no process maps. */
struct ev5_mapped *ev5_objects_special(struct ev5_objects *objects, enum ev5_object_kind kind);
u64 ev5_objects_row(struct ev5_objects *objects, struct ev5_mapped *mapped);
/* Lends the files of the objects that were hit, for naming. */
void ev5_objects_lend(struct ev5_objects *objects, struct ev5_images *images);

#endif
