/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef EV5_EXPORT_GMON_H
#define EV5_EXPORT_GMON_H

#include "analysis/view.h"

/* One object's histogram: the one that the view is filtered to, or else the main executable. */
/* The functions for 'gprof -S', and one that gprof leaves out without them. @text is NULL, or to be freed. */
struct ev5_gmon_list {
	char *text;
	struct ev5_words example;
};

int ev5_export_gmon(struct ev5_view *view, FILE *out, struct ev5_gmon_list *list);

#endif
