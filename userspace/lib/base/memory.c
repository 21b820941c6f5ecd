// SPDX-License-Identifier: LGPL-2.1-or-later
#include <setjmp.h>

#include "base/util.h"

/* The innermost attempt of this thread. */
static __thread struct attempt {
	jmp_buf start;
} *way_out;

static int fail_for_memory(void)
{
	errno = ENOMEM;
	return ev5_fail("out of memory");
}

void *ev5_try_alloc(size_t size)
{
	void *memory = calloc(1, size);

	if (!memory)
		fail_for_memory();
	return memory;
}

int ev5_attempt(int (*work)(void *context), void *context)
{
	struct attempt here, *outer = way_out;
	int result;

	way_out = &here;
	if (setjmp(here.start))
		result = fail_for_memory();
	else
		result = work(context);
	way_out = outer;
	return result;
}

void ev5_out_of_memory(void)
{
	if (way_out)
		longjmp(way_out->start, 1);
	if (ev5_front.out_of_memory)
		ev5_front.out_of_memory();
	__builtin_trap();
}

void *ev5_allocated(void *memory)
{
	if (!memory)
		ev5_out_of_memory();
	return memory;
}

void *ev5_alloc(size_t count, size_t size)
{
	return ev5_allocated(calloc(count ?: 1, size));
}

void *ev5_grow_unset(void *items, size_t *capacity, size_t wanted, size_t size)
{
	wanted = ev5_max(ev5_max(wanted, *capacity + *capacity / 2), *capacity ? 4 : 8);
	items = ev5_allocated(reallocarray(items, wanted, size));
	*capacity = wanted;
	return items;
}

void *ev5_grow(void *items, size_t *capacity, size_t wanted, size_t size)
{
	size_t old = *capacity;

	items = ev5_grow_unset(items, capacity, wanted, size);
	memset((char *)items + old * size, 0, (*capacity - old) * size);
	return items;
}

void *ev5_alloc_resident(size_t count, size_t size)
{
	return ev5_grow(NULL, &(size_t){ 0 }, count, size);
}

char *ev5_copy(const char *text)
{
	return ev5_allocated(strdup(text));
}

char *ev5_format_list(const char *format, va_list args)
{
	char *text;

	return ev5_allocated(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *ev5_format(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = ev5_format_list(format, args);
	va_end(args);
	return text;
}
