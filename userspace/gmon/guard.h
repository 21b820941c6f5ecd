/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps the runtime's work from disturbing the program that it lives in. */
#ifndef EV5_GMON_GUARD_H
#define EV5_GMON_GUARD_H

#include <signal.h>

#include "base/util.h"

/* What a thread had when it entered. */
struct guard {
	sigset_t signals;
	int cancel_state;
	int error;
};

/*
 * All state but the threads' tables of calls is under this one lock. Its holder
 * takes no signals, so a handler can always get it.
 */
void guard_enter(struct guard *guard);
bool guard_try_enter(struct guard *guard);
/* With a negative @result errno is set to its opposite and -1 returned; else errno is restored. */
int guard_leave(const struct guard *guard, int result);

/* These two need the guard. The first returns a negative error, and raises no signal. */
int write_all(int fd, const void *bytes, size_t size);
__printf(1, 2) void say(const char *format, ...);

#endif
