/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Numbers with units, and lists of CPUs, as people type and read them. */
#ifndef EV5_QUANTITY_H
#define EV5_QUANTITY_H

#include "base/util.h"

#define EV5_MAX_CPUS	8192
/* The unit of the time source. */
#define EV5_TIME_UNIT_NS	100
/* What stands between the numbers of a list, as people type it and as pgrep and pidof print it. */
#define EV5_LIST_SEPARATORS	", \t\r\n"

struct ev5_cpus {
	u8 bits[EV5_MAX_CPUS / 8];
};

/* Returned by value, so that several can stand in one printf. */
struct ev5_words {
	char text[120];
};

/* Decimal, or hexadecimal behind 0x. @what names it in an error. */
int ev5_parse_number(const char *text, const char *what, u64 max, u64 *number);
/* The same, or in a short form such as 10k or 1e6, which no id or address would have. */
int ev5_parse_count(const char *text, const char *what, u64 max, u64 *count);
int ev5_parse_interval(const char *text, bool is_time, u64 *interval);
/* The interval of time that a frequency stands for, with or without its Hz. */
int ev5_parse_hertz(const char *text, u64 *interval);
/* A bare number is seconds. It may have parts: 1h30m. */
int ev5_parse_duration(const char *text, u64 *ns);
int ev5_parse_size(const char *text, u64 *bytes);
int ev5_parse_cpus(const char *text, struct ev5_cpus *cpus);
int ev5_cpus_check(const struct ev5_cpus *wanted, const struct ev5_cpus *present);

__printf(1, 2) struct ev5_words ev5_words(const char *format, ...);
struct ev5_words ev5_duration_words(u64 ns);
struct ev5_words ev5_size_words(u64 bytes);
struct ev5_words ev5_interval_words(u64 interval, bool is_time);
/* ", COUNT MEANING", or nothing for zero. */
struct ev5_words ev5_if_any(u64 count, const char *meaning);
struct ev5_words ev5_cpus_words(const struct ev5_cpus *cpus);

static inline bool ev5_cpus_has(const struct ev5_cpus *cpus, u64 cpu)
{
	return cpu < EV5_MAX_CPUS && cpus->bits[cpu / 8] & 1 << cpu % 8;
}

static inline void ev5_cpus_add(struct ev5_cpus *cpus, u64 cpu)
{
	if (cpu < EV5_MAX_CPUS)
		cpus->bits[cpu / 8] |= 1 << cpu % 8;
}

#endif
