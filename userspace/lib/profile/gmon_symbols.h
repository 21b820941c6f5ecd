/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * gprof leaves out local functions with a dot in their name, such as OpenMP's and GCC's clones,
 * and charges their time to the function before. 'gprof -S FILE' takes a list that has them.
 * This also runs inside profiled programs, so it allocates nothing and calls no stdio.
 */
#ifndef EV5_GMON_SYMBOLS_H
#define EV5_GMON_SYMBOLS_H

#include <elf.h>

#include "profile/gmon_file.h"

/* A mapped 64-bit ELF file's symbol table. It is empty for any other file. */
struct ev5_gmon_symbols {
	void *image;
	size_t image_bytes;
	const Elf64_Sym *at;
	size_t count;
	const char *names;
	size_t name_bytes;
};

void ev5_gmon_symbols_open(struct ev5_gmon_symbols *symbols, int fd);
void ev5_gmon_symbols_close(struct ev5_gmon_symbols *symbols);
/* The name of a function that has samples and that gprof may leave out, or NULL. */
const char *ev5_gmon_dropped_name(const struct ev5_gmon_symbols *symbols,
				  const struct ev5_gmon_histogram *histogram);
void ev5_gmon_put_symbols(const struct ev5_gmon_file *file, const struct ev5_gmon_symbols *symbols);

#endif
