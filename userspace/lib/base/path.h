/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the place that a path leads to, without following a link that another user planted. */
#ifndef EV5_PATH_H
#define EV5_PATH_H

#include <sys/stat.h>

#include "base/util.h"

/* The folder is held open, so that no later change to the path can lead elsewhere. */
struct ev5_path_end {
	int folder;
	/* Absolute. The last part is the name in @folder. */
	char *path;
	/* Of what has that name now; zeroed if nothing has. */
	struct stat status;
	/* The name is a link in /proc, such as that of an open file, which only the kernel can follow. */
	bool is_proc_link;
};

/* The last part of @path need not exist. If this fails, there is nothing to close. */
int ev5_path_follow(struct ev5_path_end *end, const char *path);
void ev5_path_close(struct ev5_path_end *end);
/* Whether @file is another user's, in a folder where anybody or a group could have put it. */
bool ev5_is_planted(int folder, const struct stat *file);
/* Makes a folder unless it exists, and returns a descriptor of it. */
int ev5_make_folder(const char *path, mode_t mode);
/* @path as seen from the current folder, to be freed; NULL for NULL. */
char *ev5_absolute_path(const char *path);
int ev5_fail_to_write(const char *path, int cause);

#endif
