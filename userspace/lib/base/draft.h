/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The one way in which files are written: privately and under another name, until they are
 * fit to take their own. Links are followed and stay. A device, a pipe, an open descriptor
 * such as /dev/stdout, and "-" for standard output are streams, which are written as they are.
 */
#ifndef EV5_DRAFT_H
#define EV5_DRAFT_H

#include "base/path.h"

/* In a draft's name, six hexadecimal digits follow this. */
#define EV5_DRAFT_MARK	".part-"

struct ev5_draft {
	/* As it was given, for messages. */
	char *path;
	/* The draft's own path. NULL once it is published, and for a stream. */
	char *name;
	int fd;
	/* Where it is to go; a stream has no @end.path. */
	struct ev5_path_end end;
	/* For a writer that wants stdio. Publishing fails if anything that was written to it was lost. */
	FILE *file;
};

/* Leaves an existing file alone. If this fails, there is nothing to close. */
int ev5_draft_open(struct ev5_draft *draft, const char *path);
/* Fails as ev5_draft_open() would, but leaves a stream unopened, whose reader would see an end. */
int ev5_draft_try(const char *path);
/* Gives it its @file. */
int ev5_draft_buffer(struct ev5_draft *draft);
/* Returns 0 or -errno. Once a signal asks the program to end, it gives up on a reader that has stalled. */
int ev5_draft_write(const struct ev5_draft *draft, const void *data, size_t count);
/* For whoever has taken such a signal, which is then no longer pending. */
void ev5_draft_end_patience(void);
/* Takes the place of an existing file. At no moment is there no file of that name. */
int ev5_draft_replace(struct ev5_draft *draft);
/* The same, but keeps that file as .old. */
int ev5_draft_publish(struct ev5_draft *draft);
/* The same, once all that was written is on the disk. */
int ev5_draft_publish_durably(struct ev5_draft *draft);
/* For one that could not be published, and is the only copy. Adds its name to the error. */
void ev5_draft_keep(struct ev5_draft *draft);
/* Removes one that was never published. */
int ev5_draft_close(struct ev5_draft *draft);

/* Whether what is written to @path would be mixed with what is written to @fd. */
bool ev5_path_is_descriptor(const char *path, int fd);
/* Takes from an empty file that a shell has made for our output all rights beyond @mode. */
void ev5_restrict_new_file(int fd, mode_t mode);

#endif
