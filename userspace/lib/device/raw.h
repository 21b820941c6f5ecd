/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The device's stream of records, as text. */
#ifndef EV5_RAW_H
#define EV5_RAW_H

#include "util/util.h"

/* Prints a line for each record. @cut gets the bytes of an incomplete last one. */
int ev5_raw_dump(int fd, const char *name, FILE *out, size_t *cut);

#endif
