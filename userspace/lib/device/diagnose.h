/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Why the device cannot be used, and the way out. */
#ifndef EV5_DIAGNOSE_H
#define EV5_DIAGNOSE_H

#include "base/util.h"

/* Both fail. They look at the system below @root, which is "" for the real one. */

/* Opening the node gave @cause, which errno keeps. */
int ev5_diagnose_open(const char *root, int cause);
/* The module has @abi_version, or zero if it did not answer. errno is EPROTO. */
int ev5_diagnose_abi(const char *root, u32 abi_version);

#endif
