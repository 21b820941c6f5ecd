/* SPDX-License-Identifier: GPL-2.0-only */
/* For the commands that have commands of their own. */
#ifndef EV5_TOOL_PART_H
#define EV5_TOOL_PART_H

#include <stddef.h>

/* The index of the one that is named, or -1. The arguments then begin with it. */
int parse_part(int *argc, char ***argv, const char *const *names, size_t count);

#endif
