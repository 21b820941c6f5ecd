/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What processes have mapped. A file is opened when it is mapped, so that it can be read even if it is
 * deleted or lies in a container. Once nothing runs it, its locations are named and it is let go.
 */
#ifndef EV5_OBJECTS_H
#define EV5_OBJECTS_H

#include "resolve/jit.h"

struct ev5_mapped {
	enum ev5_object_kind kind;
	/* Its row in the profile, from its first sample on. */
	u64 row;
	/* It was mapped, or found mapped, since the last sweep. */
	bool in_use;
	/* When it was last mapped, or found in a living process; zero once it has been let go. */
	u64 needed_ns;
	char *path;
	char *build_id;
	/* It may be at rest; see ev5_objects_binary(). */
	struct ev5_binary *binary;
	struct ev5_jit jit;
	/* No other has had it. */
	u64 serial;
	/* Its blocks among the module's rules, as of that generation of the uploads. */
	u64 placed;
	u64 first_block;
	u64 blocks;
};

/* Valid with @profile, @producer and @images.profile set. */
struct ev5_objects {
	struct ev5_profile *profile;
	struct ev5_producer *producer;
	DECLARE_ARRAY(struct ev5_mapped *) all;
	struct ev5_strings keys;
	struct ev5_map by_key;
	struct ev5_images images;
	struct ev5_shelf shelf;
	size_t jit_descriptors;
	u64 serials;
	/* The time of the last marks. */
	u64 now;
	struct ev5_mapped *special[EV5_OBJECT_AMBIGUOUS + 1];
};

void ev5_objects_free(struct ev5_objects *objects);
/* Forgets those that are neither in use nor in the profile. */
void ev5_objects_sweep(struct ev5_objects *objects);
/* NULL for anonymous memory. @relative is a process that may share its root. */
struct ev5_mapped *ev5_objects_mapped(struct ev5_objects *objects, const struct ev5_change *map,
				      u32 relative);
/* @began is the program's start on the records' clock, or zero. */
struct ev5_mapped *ev5_objects_anonymous(struct ev5_objects *objects, u32 pid, u64 began);
/* A runtime maps its jitdump as code, to tell where that is. */
void ev5_objects_take_jitdump(struct ev5_objects *objects, struct ev5_mapped *anonymous, const struct ev5_change *map);
/* The one object of a kind that no process maps. */
struct ev5_mapped *ev5_objects_special(struct ev5_objects *objects, enum ev5_object_kind kind);
u64 ev5_objects_row(struct ev5_objects *objects, struct ev5_mapped *mapped);
/* For a profile that begins anew. */
void ev5_objects_forget_rows(struct ev5_objects *objects);
/* NULL if there is none, or no longer. It lasts as on a shelf. */
struct ev5_binary *ev5_objects_binary(struct ev5_objects *objects, const struct ev5_mapped *mapped);
/* Names the locations that have not been tried. */
void ev5_objects_name(struct ev5_objects *objects);
/* Names and lets go of those that nothing has needed for a while. */
void ev5_objects_retire(struct ev5_objects *objects);

#endif
