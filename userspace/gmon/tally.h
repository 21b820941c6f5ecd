/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Memory and maps that do without malloc, which may be the program's own, or be
 * interrupted by the handler that ends the profile. Callers hold the guard.
 */
#ifndef EV5_GMON_TALLY_H
#define EV5_GMON_TALLY_H

#include "base/map.h"

/* Zeroed, and NULL if memory has run out. It all lasts until arena_free(). */
void *arena_alloc(size_t size);
void arena_free(void);
/* Whether any allocation has failed since then. */
bool arena_ran_out(void);

/* Like ev5_map_at(), in the arena. NULL if memory has run out. */
u64 *tally_at(struct ev5_map *tally, u64 a, u64 b);
void tally_add(struct ev5_map *tally, u64 a, u64 b, u64 amount);

#endif
