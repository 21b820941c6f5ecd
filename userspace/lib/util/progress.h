/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One line on a terminal's standard error, while work goes on for over a second. */
#ifndef EV5_PROGRESS_H
#define EV5_PROGRESS_H

#include "util/util.h"

/* Until a program calls this the rest do nothing. It holds for the calling thread. */
void ev5_progress_enable(void);
void ev5_progress_disable(void);
/* Cheap enough to call for every item. A @total of zero is one that is not known. */
void ev5_progress(const char *doing, u64 done, u64 total);
/* Wipes the line; due before anything else is printed. */
void ev5_progress_end(void);

#endif
