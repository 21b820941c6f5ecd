/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A tar file whose members are each compressed with zstd. They are unpacked only into memory. */
#ifndef EV5_ARCHIVE_H
#define EV5_ARCHIVE_H

#include "base/map.h"

/* How the first member's name, and so the file, begins. */
#define EV5_ARCHIVE_MAGIC	"ev5prof-"
#define EV5_ARCHIVED_PROFILE	"profile"

struct ev5_member {
	u64 offset;
	u64 size;
	u64 modified;
};

struct ev5_archive {
	int fd;
	struct ev5_strings names;
	/* Each has the place of its name among @names. */
	DECLARE_ARRAY(struct ev5_member) members;
};

/* Takes over @fd, and must be closed whether it fails or not. Of one that is cut, the whole members count. */
int ev5_archive_open(struct ev5_archive *archive, int fd, const char *path);
void ev5_archive_close(struct ev5_archive *archive);
/* A file in memory with the member's content and date. Fails with ENOENT if there is none. */
int ev5_archive_unpack(struct ev5_archive *archive, const char *name);

/* Adds all of the file @fd. An error shows in @out. */
void ev5_archive_add(FILE *out, const char *name, int fd);
void ev5_archive_end(FILE *out);

#endif
