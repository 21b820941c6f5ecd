/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parts of the page's data, which page/profile.js reads. */
#ifndef EV5_HTML_H
#define EV5_HTML_H

#include "analysis/view.h"
#include "base/text.h"

/* A function that was reached by one path, and its line that ran or made the call. */
struct ev5_page_node {
	u32 parent;
	u32 function;
	u64 line;
};

/* Where a thread was, in which state, and which thread ended that wait; the waker counts from 1. */
struct ev5_page_spot {
	u32 node;
	u32 waker;
	u64 state;
};

/* The samples that agree in thread, spot and time. */
struct ev5_page_entry {
	u32 thread;
	u32 spot;
	u64 tick;
	u64 samples;
	u64 events;
};

/* The samples of one source, or of one side of a comparison. Valid with @tick_ns set. */
struct ev5_page_samples {
	/* The unit of time, which grows where the entries would be too many. */
	u64 tick_ns;
	u64 last_ns;
	DECLARE_ARRAY(struct ev5_page_entry) entries;
	struct ev5_index index;
};

/* A tick that is longer than any recording. */
#define EV5_PAGE_TIMELESS	UINT64_MAX

void ev5_page_samples_add(struct ev5_page_samples *samples, u32 thread, u32 spot, const struct ev5_bucket *bucket);
/* Prints them as a JSON object, and frees them. */
void ev5_page_samples_print(struct ev5_page_samples *samples, const struct ev5_view *view, u32 source, FILE *out);
/* Adds a number to a JSON string: base64's digits hold five bits each, the lowest first, and 32 if more follow. */
void ev5_page_pack(u64 number, FILE *out);

/* Of a location: the innermost function there, and its line, which counts from 1. */
struct ev5_page_line {
	u32 function;
	u32 line;
};

/*
 * Adds to @json the "files" and "lines" of the locations that have the most samples.
 * Returns an element for each location; to be freed.
 */
struct ev5_page_line *ev5_page_lines(struct ev5_view *view, struct json_object *json);

#endif
