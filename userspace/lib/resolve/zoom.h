/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A histogram of one object, counted by the module's ranges.
 *
 * A process gets its ranges only once the recorder has heard of its mapping. Until
 * then its samples go through the table, and are put into the same buckets here.
 */
#ifndef EV5_ZOOM_H
#define EV5_ZOOM_H

#include "resolve/resolver.h"

/* Gives the resolver its zoom. Due before the sources start. */
int ev5_zoom_start(struct ev5_resolver *resolver);
/* @zoom may be NULL. */
void ev5_zoom_free(struct ev5_zoom *zoom);
/* Removes the ranges that a change ends. @object is a new mapping's. */
void ev5_zoom_preview(struct ev5_zoom *zoom, const struct ev5_change *change,
		      const struct ev5_mapped *object);
/* Counts samples that came through the table. */
void ev5_zoom_count(struct ev5_zoom *zoom, struct ev5_lane *lane, const struct ev5prof_sample *first,
		    u64 samples);
/* Empties the counters into the profile, and adds ranges for new mappings. */
void ev5_zoom_update(struct ev5_zoom *zoom);
void ev5_zoom_mark_objects(struct ev5_zoom *zoom);
/* Says so at the end, if the object was never seen. */
void ev5_zoom_remark(struct ev5_zoom *zoom);

#endif
