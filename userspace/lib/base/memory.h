/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Memory and growing arrays. An allocation never returns NULL: if it fails, the work that is
 * under ev5_attempt() is given up, and without one the program's front ends it. So an object
 * must be fit to be freed at each allocation.
 */
#ifndef EV5_MEMORY_H
#define EV5_MEMORY_H

#include "base/error.h"

#define __never_null	__attribute__((returns_nonnull))

/* Returns what @work does, or fails with ENOMEM. What only its local variables held is then lost. */
int ev5_attempt(int (*work)(void *context), void *context);
/* Zeroed. Unlike the others it needs no attempt, and fails. */
void *ev5_try_alloc(size_t size);
__attribute__((noreturn)) void ev5_out_of_memory(void);
/* Passes on the result of another library's allocation, unless that is NULL. */
__never_null void *ev5_allocated(void *memory);

/* For another library's call that gives NULL or zero both for "none" and for a lack of memory. */
#define ev5_unless_starved(call)				\
	({							\
		__auto_type result_ = (errno = 0, (call));	\
		if (!result_ && errno == ENOMEM)		\
			ev5_out_of_memory();			\
		result_;					\
	})

/* These two zero what they allocate. */
__never_null void *ev5_alloc(size_t count, size_t size);
__never_null void *ev5_grow(void *items, size_t *capacity, size_t wanted, size_t size);
/* Touches the memory at once. For a hash table, whose pages would each fault twice, on read and on write. */
__never_null void *ev5_alloc_resident(size_t count, size_t size);
/* Does not zero the room that it adds, which so costs no memory until it is used. */
__never_null void *ev5_grow_unset(void *items, size_t *capacity, size_t wanted, size_t size);
__never_null char *ev5_copy(const char *text);
__never_null __printf(1, 2) char *ev5_format(const char *format, ...);
__never_null __printf(1, 0) char *ev5_format_list(const char *format, va_list args);

#define DECLARE_ARRAY(type)	struct { typeof(type) *at; size_t count; size_t capacity; }

#define ev5_reserve_by(grow, array, wanted)						\
	((wanted) > (array)->capacity ?							\
	 (void)((array)->at = grow((array)->at, &(array)->capacity, (wanted),		\
				   sizeof(typeof(*(array)->at)[1]))) : (void)0)
#define ev5_reserve(array, wanted)		ev5_reserve_by(ev5_grow, array, wanted)
#define ev5_reserve_unset(array, wanted)	ev5_reserve_by(ev5_grow_unset, array, wanted)
/* Appends an element, whose content is for the caller to set, and points to it. */
#define ev5_push(array)	(ev5_reserve(array, (array)->count + 1), &(array)->at[(array)->count++])
#define ev5_each(item, array)								\
	for (__auto_type item = (array)->at; /* NOLINT: a declarator */			\
	     (item) && (item) < (array)->at + (array)->count; (item)++)
#define ev5_sort(array, compare)							\
	((array)->count ? qsort((array)->at, (array)->count,				\
				sizeof(typeof(*(array)->at)[1]), compare) : (void)0)

#endif
