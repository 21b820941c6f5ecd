/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Loads a file of either kind: a profile, or perf's. */
#ifndef EV5_LOAD_H
#define EV5_LOAD_H

#include "profile/reader.h"

/* "-" is standard input. */
ev5_loader ev5_profile_load;

#endif
