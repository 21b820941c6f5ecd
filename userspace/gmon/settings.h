/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What to profile and where to write it, from the caller's options and the environment. */
#ifndef EV5_GMON_SETTINGS_H
#define EV5_GMON_SETTINGS_H

#include <limits.h>

#include "bins.h"
#include "ev5prof-gmon.h"
#include "sources/names.h"

struct source_choice {
	struct ev5_spec spec;
	/* Why it could not be parsed, if so. */
	char error[256];
};

struct settings {
	struct source_choice source;
	bool plain_counts;
	bool per_thread;
	u64 max_arcs;
	char directory[PATH_MAX];
	char prefix[PATH_MAX];
	/* None for the whole program. */
	size_t range_count;
	struct bins ranges[EV5PROF_GMON_MAX_RANGES];
};

/* Zero, or -EINVAL. */
int settings_check(const struct ev5prof_gmon_options *options);
void settings_read(struct settings *settings, const struct ev5prof_gmon_options *options);
/* Without @text, it is the environment's. */
void settings_read_source(struct source_choice *source, const char *text);

#endif
