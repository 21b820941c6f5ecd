/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Threads as a whole, where the threads table has a row for each of their states, wakers and names. */
#ifndef EV5_THREADS_H
#define EV5_THREADS_H

#include "analysis/view.h"

/* The part of its time that an idle thread waits in one place. Even one that gets no work has to start and to end. */
#define EV5_IDLE_PERCENT	99

struct ev5_idlers {
	size_t threads;
	u64 samples;
};

/* For each row of the threads table, the first row with its host, pid and tid. To be freed. */
u32 *ev5_first_thread_rows(const struct ev5_profile *profile);
/* Those that did next to nothing but wait in one place. Their rows are cleared in @is_wanted, unless that is NULL. */
struct ev5_idlers ev5_find_idle_threads(const struct ev5_view *view, bool *is_wanted);

#endif
