/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The length of a VEX or EVEX instruction, which is known even where its meaning is not. */
#ifndef EV5_X86_VECTOR_H
#define EV5_X86_VECTOR_H

#include "base/util.h"

/* @length is zero for any other instruction, and for one that is cut short. */
struct ev5_vector_form {
	size_t length;
	/* It is EVEX, with a SIB byte or from an unknown opcode map. */
	bool is_hard;
};

struct ev5_vector_form ev5_x86_vector_form(const u8 *bytes, size_t available, bool is_64bit);

#endif
