// SPDX-License-Identifier: GPL-2.0-only
/* What the mapping events ask of perf, with this file standing in for the system call. */
#include <unistd.h>

#include "producer/sideband.h"
#include "unit.h"

#define FORMAT_LOST	(1U << 4)

static struct perf_event_attr asked[2];
static size_t calls;

/* A kernel from before PERF_FORMAT_LOST, whose CPU is offline. */
long syscall(long number, ...)
{
	va_list args;

	va_start(args, number);
	asked[calls] = *va_arg(args, struct perf_event_attr *);
	va_end(args);
	errno = asked[calls++].read_format & FORMAT_LOST ? EINVAL : ENODEV;
	return -1;
}

static void they_ask_for_the_count_of_losses_if_there_is_one_and_never_for_build_ids(void **state)
{
	struct ev5_sideband sideband = {};

	assert_int_equal(ev5_sideband_add_cpu(&sideband, 0), 0);
	assert_int_equal(calls, 2);
	assert_true(asked[0].mmap2 && asked[0].read_format & FORMAT_LOST);
	assert_false(asked[0].build_id || asked[1].build_id);
	ev5_sideband_close(&sideband);
}

RUN_TESTS(T(they_ask_for_the_count_of_losses_if_there_is_one_and_never_for_build_ids))
