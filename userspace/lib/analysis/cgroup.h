/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the path of a cgroup tells. */
#ifndef EV5_CGROUP_H
#define EV5_CGROUP_H

#include "base/quantity.h"

/* Either is empty if the path shows none. Of several, each gives the innermost. */
struct ev5_words ev5_cgroup_container(const char *path);
struct ev5_words ev5_cgroup_unit(const char *path);
/* @typed is the path of this cgroup or of one above it, the name of either, or the start of a container's id. */
bool ev5_cgroup_is_in(const char *path, const char *typed);

#endif
