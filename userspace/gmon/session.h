/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The profile that ends in gmon.out. Callers hold the guard. What can fail returns
 * a negative error.
 */
#ifndef EV5_GMON_SESSION_H
#define EV5_GMON_SESSION_H

#include "settings.h"

/* Needs no guard, but may then be out of date. */
bool session_is_running(void);
/* @narrow, if given, replaces the first range with one that has 16-bit counters. */
int session_start(const struct ev5prof_gmon_options *options, const struct bins *narrow);
/* Returns the previous state. */
int session_switch(bool on);
/* Catches up with the libraries that have been loaded or unloaded. */
void session_follow_loader(void);
int session_flush(struct ev5prof_gmon_result *result);
/* At the program's exit its buffers may be gone, and must not be filled. */
int session_stop(struct ev5prof_gmon_result *result, bool fill_buffers);
void session_restart_in_child(void);

#endif
