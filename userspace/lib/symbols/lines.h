/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Source lines and inlined functions, from DWARF or Go's table. The strings last as long as the binary. */
#ifndef EV5_LINES_H
#define EV5_LINES_H

#include "symbols/binary.h"

#define EV5_MAX_INLINED	128

struct ev5_source_line {
	/* NULL if it is not known. */
	const char *file;
	/* What a relative @file is relative to. */
	const char *directory;
	u32 line;
	/* No other line begins before this address; zero if that is not known. */
	u64 until;
	/* A file that would tell more, and was not found; or NULL. */
	const char *missing;
	size_t inlined_count;
	/* The functions inlined at the address, innermost first; names may be mangled. */
	const char *inlined[EV5_MAX_INLINED];
};

void ev5_binary_line(struct ev5_binary *binary, u64 address, struct ev5_source_line *line);
/* Its file, as absolute as is known; to be freed. */
char *ev5_source_path(const struct ev5_source_line *line);
/* A descriptor for that file, or -1. */
int ev5_source_open(struct ev5_binary *binary, const char *path);
void ev5_line_index_free(struct ev5_line_index *index);

#endif
