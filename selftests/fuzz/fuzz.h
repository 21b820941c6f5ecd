/* SPDX-License-Identifier: GPL-2.0-only */
/* What the libFuzzer targets share. */
#ifndef FUZZ_H
#define FUZZ_H

#include <assert.h>

#include "base/util.h"

#define FUZZ_FILES	2

/* A target has these two. The first calls fuzz_seed() for each input to start from. */
void fuzz_make_seeds(void);
void fuzz_one(const u8 *data, size_t size);

void fuzz_seed(const void *data, size_t size);
void fuzz_seed_text(const char *text);
/* The name of a file in memory that has these bytes, until the next call for that @slot. */
const char *fuzz_file(size_t slot, const void *data, size_t size);
/* Where output goes. */
FILE *fuzz_sink(void);

#endif
