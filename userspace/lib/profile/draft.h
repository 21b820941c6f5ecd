/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A file that is written under another name, until it is fit to take its own. */
#ifndef EV5_DRAFT_H
#define EV5_DRAFT_H

#include "util/util.h"

struct ev5_draft {
	char *path;
	/* NULL once it is published, and for a device or a pipe, which is written as it is. */
	char *name;
	int fd;
};

/* Leaves an existing file alone. If this fails, there is nothing to close. */
int ev5_draft_open(struct ev5_draft *draft, const char *path);
/* Keeps an existing file as .old. At no moment is there no file of that name. */
int ev5_draft_publish(struct ev5_draft *draft);
/* The same, once all that was written is on the disk. */
int ev5_draft_publish_durably(struct ev5_draft *draft);
/* For one that could not be published, and is the only copy. Adds its name to the error. */
void ev5_draft_keep(struct ev5_draft *draft);
/* Removes one that was never published. */
int ev5_draft_close(struct ev5_draft *draft);
/* Gives an existing file the further name .old, before another takes its place. */
int ev5_keep_old(const char *path);
int ev5_fail_to_write(const char *path, int cause);

#endif
