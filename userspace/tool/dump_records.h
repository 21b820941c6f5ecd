/* SPDX-License-Identifier: GPL-2.0-only */
/* The device's stream of records, as text. */
#ifndef EV5_RAW_H
#define EV5_RAW_H

#include "base/util.h"

/* Prints a line for each record. @cut gets the bytes of an incomplete last one. */
int ev5_raw_dump(int fd, const char *name, FILE *out, size_t *cut);

#endif
