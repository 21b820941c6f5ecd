/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A file or a pipe of perf's as a producer. Documentation/perf-data.rst says what is read. */
#ifndef EV5_PERF_DATA_H
#define EV5_PERF_DATA_H

#include "producer/producer.h"

/* Whether the first eight bytes of a file are perf's, even of a kind that cannot be read. */
bool ev5_is_perf_magic(const char *magic);
/*
 * @file has been read as far as its @magic, and stays the caller's. If there are too many events, that
 * named @source is among those kept. Whether this fails or not, @producer must be closed.
 */
int ev5_perf_data_open(struct ev5_producer **producer, FILE *file, const char *magic, const char *path,
		       const char *source);

#endif
