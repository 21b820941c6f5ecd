/* SPDX-License-Identifier: GPL-2.0-only */
/* Stands in for malloc() in a whole program, and fails once at each place that asks for memory. */
#ifndef STARVE_H
#define STARVE_H

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* A place is known by this many callers. */
#define STARVE_DEPTH	6
#define STARVE_PLACES	(1 << 16)

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);

/* While this is set, the first request from a new place fails and clears it. */
static volatile bool starving;

/* These two crash when some of their own requests fail, which no caller can prevent. */
static bool is_spared(const void *caller)
{
	Dl_info where;

	return dladdr(caller, &where) && (strstr(where.dli_fname, "/libdw.") || strstr(where.dli_fname, "/libcapstone."));
}

static __thread bool is_tracing;

static bool is_starved(const void *caller)
{
	static bool was_seen[STARVE_PLACES];
	void *callers[STARVE_DEPTH + 2];
	uint64_t place = 0;

	if (!starving || is_tracing)
		return false;
	is_tracing = true;
	for (int i = backtrace(callers, STARVE_DEPTH + 2); i--;)
		place = (place + (uintptr_t)callers[i]) * 0x9e3779b97f4a7c15;
	is_tracing = false;
	if (was_seen[place >> 48])
		return false;
	was_seen[place >> 48] = true;
	if (is_spared(caller))
		return false;
	starving = false;
	errno = ENOMEM;
	return true;
}

void *malloc(size_t size)
{
	return is_starved(__builtin_return_address(0)) ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
	return is_starved(__builtin_return_address(0)) ? NULL : __libc_calloc(count, size);
}

void *realloc(void *memory, size_t size)
{
	return is_starved(__builtin_return_address(0)) ? NULL : __libc_realloc(memory, size);
}

#endif
