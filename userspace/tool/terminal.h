/* SPDX-License-Identifier: GPL-2.0-only */
/* What a stream can show, and a line of progress on it. These serve the library as its front. */
#ifndef EV5_TOOL_TERMINAL_H
#define EV5_TOOL_TERMINAL_H

#include "base/util.h"

#define WIPE_LINE	"\r\033[K"

/* Whether it is a terminal that understands escape sequences. */
bool terminal_is_capable(FILE *out);
/* Whether it is capable, and NO_COLOR is not set. */
bool terminal_has_colour(FILE *out);
/* SIZE_MAX for what is no terminal, so that a file or a pipe gets everything. */
size_t terminal_width(FILE *out);
/* From now on, work that has gone on for a second shows its progress on standard error. */
void enable_progress(void);
void disable_progress(void);

#endif
