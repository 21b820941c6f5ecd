/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Names for the functions that DWARF describes. */
#ifndef EV5_SCOPE_NAMES_H
#define EV5_SCOPE_NAMES_H

#include "symbols/binary.h"

/* To be freed, or NULL. It is mangled if it has such a name, and else has its scopes before it. */
char *ev5_function_name(Dwarf_Die function);
/* Replaces @die by the entry that it is an instance or the definition of, if there is one. */
bool ev5_origin_of(Dwarf_Die *die);

#endif
