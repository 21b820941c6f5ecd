/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows processes where perf tells of no changes: by their samples, and by reading /proc. */
#ifndef EV5_POLLING_H
#define EV5_POLLING_H

#include "resolve/tasks.h"

/* Brings the sample's task and process up to date, before the sample is read. */
void ev5_poll_for(struct ev5_tasks *tasks, const struct ev5prof_sample *sample);

#endif
