/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The thread that keeps the rings empty, while every sample goes through them. */
#ifndef EV5_GMON_READER_H
#define EV5_GMON_READER_H

#include "base/util.h"

/* Callers hold the guard, and so does the thread while it calls @work. Zero, or an error. */
int reader_start(void (*work)(void));
void reader_stop(void);
/* Whether that thread is the reader. */
bool reader_is(u32 thread);

#endif
