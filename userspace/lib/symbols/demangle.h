/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The names of C++, Rust, D and Ada, as their programmers would write them. */
#ifndef EV5_DEMANGLE_H
#define EV5_DEMANGLE_H

#include "base/util.h"

/* Stands between the names of functions that share their code. */
#define EV5_NAME_SEPARATOR	" | "

/* These two give what is to be freed. Other names stay as they are. */
char *ev5_demangle(const char *name);
/* For a name that is known to be Ada's, as it would pass for C's. */
char *ev5_demangle_ada(const char *name);

/* A number that no program has as a template's argument. In a rewritten name, the argument after it is none. */
#define EV5_DECLARATION_MARK	"2147480001"

/*
 * Rewrites what Clang 18 added to the mangling into what an older libiberty can parse. With a @cut of n, the name ends
 * at its first such place, with n - 1 lists closed. To be freed; NULL if it has nothing new.
 */
char *ev5_rewrite_mangling(const char *name, unsigned int cut);

#endif
