/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Loads a profile file. */
#ifndef EV5_READER_H
#define EV5_READER_H

#include "profile/profile.h"

/* Valid when zeroed, and then loads everything. */
struct ev5_loading {
	/* From the start of the recording; an @until_ns of zero is its end. */
	u64 from_ns;
	u64 until_ns;
	/* Gives each row of samples a bucket of its own, which keeps its time. */
	bool apart;
};

/* A file that is cut or damaged loads up to its last whole chunk, with a note that says so. */
int ev5_profile_load(struct ev5_profile *profile, const char *path,
		     const struct ev5_loading *loading);

#endif
