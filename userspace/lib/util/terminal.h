/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a stream can show. */
#ifndef EV5_TERMINAL_H
#define EV5_TERMINAL_H

#include "util/util.h"

/* Whether it is a terminal that understands escape sequences. */
bool ev5_terminal_is_capable(FILE *out);
/* The same, unless NO_COLOR is set. */
bool ev5_terminal_has_colour(FILE *out);
/* SIZE_MAX for what is no terminal, so that a file or a pipe gets everything. */
size_t ev5_terminal_width(FILE *out);
/* A line of a header: escaped, and on a terminal wrapped beside its title. */
__printf(3, 4) void ev5_print_titled(FILE *out, const char *title, const char *format, ...);

#endif
