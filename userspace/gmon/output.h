/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef EV5_GMON_OUTPUT_H
#define EV5_GMON_OUTPUT_H

#include "objects.h"

/*
 * Writes a file for the executable and for each other sheet. Returns zero, or the
 * first error, negative, which it has also said. The caller holds the guard.
 */
int output_write(const struct settings *settings, const struct sampler *sampler, bool is_child);

#endif
