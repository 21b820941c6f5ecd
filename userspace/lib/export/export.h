/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A view in other tools' formats, as Documentation/export.rst describes them.
 * Whoever opened @out flushes it and checks it for errors.
 */
#ifndef EV5_EXPORT_H
#define EV5_EXPORT_H

#include "analysis/view.h"

int ev5_export_folded(struct ev5_view *view, FILE *out);
int ev5_export_html(struct ev5_view *view, FILE *out);
int ev5_export_pprof(struct ev5_view *view, FILE *out);
/* Within the default limits of Pyroscope and Parca, and so coarser if need be. */
int ev5_export_pprof_for_store(struct ev5_view *view, FILE *out);
/*
 * The view is best loaded apart, and must not show inlined functions. Names that
 * no file at hand has go into @folder, an absolute path, unless that is NULL.
 */
int ev5_export_perf(struct ev5_view *view, FILE *out, const char *folder);
/* For these three the view must be loaded apart. They put its samples in order of time. */
int ev5_export_script(struct ev5_view *view, FILE *out, bool json);
int ev5_export_firefox(struct ev5_view *view, FILE *out);
int ev5_export_firefox_gzipped(struct ev5_view *view, FILE *out);
/* The view must be loaded apart, with its idle samples and no filter. It has no samples afterwards. */
int ev5_export_archive(struct ev5_view *view, FILE *out, bool with_sources);

#endif
