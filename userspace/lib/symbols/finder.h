/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where files are to be had beyond this machine's folders: in archives, and from debuginfod. */
#ifndef EV5_FINDER_H
#define EV5_FINDER_H

#include "symbols/archive.h"

enum ev5_file_kind { EV5_FILE_CODE, EV5_FILE_DEBUG, EV5_FILE_SPLIT, EV5_FILE_SOURCE };

/* Valid when zeroed. Each function takes NULL too, which finds nothing. */
struct ev5_finder {
	DECLARE_ARRAY(struct ev5_archive) archives;
	/* Whether DEBUGINFOD_URLS is heeded. */
	bool may_fetch;
	/* While an archive is being made: where the files that are used go, and their names. */
	FILE *keeper;
	struct ev5_strings kept;
	/* The first thing that went wrong, for a note. */
	char trouble[256];
};

void ev5_finder_free(struct ev5_finder *finder);
/* Does nothing for a file that is no archive. */
int ev5_finder_add(struct ev5_finder *finder, const char *path);
/* These two give a descriptor, or -1. @key is a build id, or else whatever tells the file from others. */
int ev5_finder_unpack(struct ev5_finder *finder, enum ev5_file_kind kind, const char *key);
/* @path is that of a source file. */
int ev5_finder_fetch(struct ev5_finder *finder, enum ev5_file_kind kind, const char *build_id, const char *path);
/* Tells that this file is used. */
void ev5_finder_keep(struct ev5_finder *finder, enum ev5_file_kind kind, const char *key, int fd);

#endif
