/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Threads as a whole, where the threads table has a row for each of their states, wakers and names. */
#ifndef EV5_THREADS_H
#define EV5_THREADS_H

#include "analysis/view.h"

/* For each row of the threads table, the first row with its host, pid and tid. To be freed. */
u32 *ev5_first_thread_rows(const struct ev5_profile *profile);
/* Clears @is_wanted for the rows of threads that did next to nothing but wait in one place, and notes how many those are. */
void ev5_drop_idle_threads(struct ev5_view *view, bool *is_wanted);

#endif
