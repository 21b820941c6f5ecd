/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a model has counted exactly at each instruction. */
#ifndef EV5_EXACT_H
#define EV5_EXACT_H

#include "analysis/view.h"
#include "base/text.h"
#include "sources/event.h"

struct ev5_exact_site {
	u64 executions;
	u64 cycles;
	/* Of the view's source. */
	u64 events;
	/* The location to which it has most often jumped, or zero. */
	u64 target;
	/* The longest first. */
	const struct ev5_count *waits;
	size_t wait_count;
};

/* Valid when zeroed. */
struct ev5_exact_counts {
	/* Equal rows are added up, and those of one location lie together. */
	DECLARE_ARRAY(struct ev5_count) rows;
	DECLARE_ARRAY(struct ev5_exact_site) sites;
	/* From an object and an address to one more than its place in @sites. */
	struct ev5_map places;
};

/* Whether it has any that stand for just the view's samples. */
bool ev5_has_exact_counts(const struct ev5_view *view);
void ev5_exact_load(struct ev5_exact_counts *counts, struct ev5_view *view);
void ev5_exact_free(struct ev5_exact_counts *counts);
/* All zero for an instruction that never ran. */
const struct ev5_exact_site *ev5_exact_at(const struct ev5_exact_counts *counts, u64 object, u64 address);
/* The waits that matter most, to be freed. An instruction of @function is given by its address alone. */
char *ev5_waits_brief(struct ev5_view *view, const struct ev5_exact_site *site, u32 function);
void ev5_exact_json(struct ev5_view *view, const struct ev5_exact_site *site, struct json_object *json);

#endif
