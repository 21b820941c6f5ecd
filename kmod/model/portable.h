/* SPDX-License-Identifier: GPL-2.0-only OR LGPL-2.1-or-later */
/* All that the stateless model files may use. They also compile in userspace. */
#ifndef EV5_PORTABLE_H
#define EV5_PORTABLE_H

#include <linux/errno.h>
#include <linux/types.h>

#ifdef __KERNEL__
#include <linux/stddef.h>
#else
#include <stdbool.h>
#include <stddef.h>
#include <sys/cdefs.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s8 s8;
typedef __s32 s32;
typedef __s64 s64;
#endif

#include "ev5prof.h"

#endif
