/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef EV5_EXPORT_GMON_H
#define EV5_EXPORT_GMON_H

#include "view/view.h"

/* One object's histogram: the one that the view is filtered to, or else the main executable. */
int ev5_export_gmon(struct ev5_view *view, FILE *out);

#endif
