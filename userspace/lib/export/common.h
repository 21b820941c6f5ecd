/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the exports share: their choice of sources, and the header's text. */
#ifndef EV5_EXPORT_COMMON_H
#define EV5_EXPORT_COMMON_H

#include "analysis/facts.h"
#include "base/bytes.h"

/* Lists the chosen source, and after it the others unless it was asked for by name. */
size_t ev5_exported_sources(const struct ev5_view *view, u32 sources[EV5PROF_COUNTERS]);
/* The report's header, a line for each fact; to be freed. */
char *ev5_header_text(struct ev5_view *view);

#endif
