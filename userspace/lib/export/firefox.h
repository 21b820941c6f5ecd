/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The tables that all threads of a Firefox profile share. They and their columns have the names and
 * the meanings of src/types/profile.ts, in version 60 of the Firefox Profiler's processed format.
 */
#ifndef EV5_EXPORT_FIREFOX_H
#define EV5_EXPORT_FIREFOX_H

#include "analysis/facts.h"
#include "base/text.h"

/* A cell that is written as null. */
#define EV5_FIREFOX_NULL	INT64_MIN

enum ev5_firefox_category {
	EV5_FIREFOX_OTHER,
	EV5_FIREFOX_USER,
	EV5_FIREFOX_KERNEL,
	EV5_FIREFOX_JIT,
	/* The states in which a thread waits follow, in their own order. */
	EV5_FIREFOX_CATEGORIES = EV5_FIREFOX_JIT + EV5PROF_STATES
};

/* Rows of numbers. Valid when zeroed. */
struct ev5_firefox_table {
	DECLARE_ARRAY(s64) cells;
	size_t rows;
	/* From whatever a row is known by to one more than its index. */
	struct ev5_map ids;
};

/* Valid with @view and @libs, an array, set. */
struct ev5_firefox_shared {
	struct ev5_view *view;
	struct json_object *libs;
	struct ev5_strings strings;
	struct ev5_firefox_table sources, resources, symbols, functions, frames, stacks;
	/* From a node and a state to one more than their stack. */
	struct ev5_map known_stacks;
};

/* A waiting sample's stack ends in a frame that names its state. */
u64 ev5_firefox_stack(struct ev5_firefox_shared *shared, const struct ev5_bucket *sample);
void ev5_firefox_put_shared(struct ev5_firefox_shared *shared, FILE *out);
void ev5_firefox_free_shared(struct ev5_firefox_shared *shared);

/* Returns the new row's index. */
u64 ev5_firefox_add_row(struct ev5_firefox_table *table, const s64 *cells, size_t count);
#define ev5_firefox_add(table, ...) \
	ev5_firefox_add_row(table, (const s64[]){ __VA_ARGS__ }, COUNT_OF(((const s64[]){ __VA_ARGS__ })))
/*
 * Writes "length" and the columns as members of an object. @columns names them, with spaces between.
 * NAME=VALUE has that value in every row, and no cells; the cells of NAME% are in thousandths.
 */
void ev5_firefox_put_columns(const struct ev5_firefox_table *table, const char *columns, FILE *out);
void ev5_firefox_free_table(struct ev5_firefox_table *table);
/* A JSON string, escaped as all names are. */
void ev5_firefox_put_text(const char *text, FILE *out);

static inline u64 ev5_firefox_category_of(u64 state)
{
	return state < EV5PROF_STATES ? EV5_FIREFOX_JIT + state : EV5_FIREFOX_OTHER;
}

#endif
