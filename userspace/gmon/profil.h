/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* profil(), which has a client of its own and writes no file. Callers hold the guard. */
#ifndef EV5_GMON_PROFIL_H
#define EV5_GMON_PROFIL_H

#include "base/util.h"
#include "ev5prof-gmon.h"

/* Ends the one that runs. Zero, or a negative error. */
int profil_restart(unsigned short *buffer, size_t bytes, u64 offset, u32 scale);
/* False if none runs. */
bool profil_flush(struct ev5prof_gmon_result *result);
void profil_restart_in_child(void);

#endif
