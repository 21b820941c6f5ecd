/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the exports say alike of sources and tasks, and a buffer for the binary ones. */
#ifndef EV5_EXPORT_COMMON_H
#define EV5_EXPORT_COMMON_H

#include "view/view.h"

struct ev5_bytes {
	u8 *at;
	size_t count;
	size_t capacity;
};

static inline void ev5_bytes_add(struct ev5_bytes *bytes, const void *data, size_t size)
{
	if (!size)
		return;
	ev5_reserve(bytes, bytes->count + size);
	memcpy(bytes->at + bytes->count, data, size);
	bytes->count += size;
}

/* Lists the chosen source, and after it the others unless it was asked for by name. */
size_t ev5_exported_sources(const struct ev5_view *view, u32 sources[EV5PROF_COUNTERS]);
bool ev5_source_is_time(const struct ev5_view *view, u32 source);
bool ev5_source_is_synthetic(const struct ev5_view *view, u32 source);
/* Its name, which also says if it is synthetic. */
struct ev5_words ev5_source_label(const struct ev5_view *view, u32 source);
/* Nanoseconds for time, and for any other source the events themselves. */
u64 ev5_source_weight(const struct ev5_view *view, u32 source, u64 events);
/* The weight of one sample at the granted interval. */
u64 ev5_source_period(const struct ev5_view *view, u32 source);

/* The name of a process or thread, from a text of the profile. */
const char *ev5_task_name(const struct ev5_view *view, u64 text);
const char *ev5_fact_text(const struct ev5_view *view, enum ev5_fact_key key);
/* The report's header, a line for each fact; to be freed. */
char *ev5_header_text(struct ev5_view *view);

#endif
