/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NOW_H
#define NOW_H

#include <time.h>

/* In nanoseconds. */
static inline unsigned long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000UL + time.tv_nsec;
}

#endif
