/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* perf.data, after Linux's tools/perf/Documentation/perf.data-file-format.txt. It is read here, and exported. */
#ifndef EV5_PERF_FORMAT_H
#define EV5_PERF_FORMAT_H

#include <linux/perf_event.h>

#include "base/util.h"

#define EV5_PERF_MAGIC			"PERFILE2"
#define EV5_PERF_BUILD_ID_BYTES		20
#define EV5_PERF_HOST_MACHINE		(-1)
#define EV5_PERF_MISC_HAS_ID_SIZE	(1 << 15)
#define EV5_PERF_KERNEL			"[kernel.kallsyms]"
/* What an export of ours has in the place of perf's path. */
#define EV5_PERF_OWN_COMMAND		"ev5prof record --"
/* PERF_FORMAT_LOST, which is new in Linux 6.0. */
#define EV5_PERF_FORMAT_LOST		(1U << 4)

/* The records that perf writes itself, and one of the kernel's that older headers lack. */
enum {
	EV5_PERF_DEFERRED_CHAIN = 22,
	EV5_PERF_ATTR = 64,
	EV5_PERF_TRACING_DATA = 66,
	EV5_PERF_BUILD_ID,
	EV5_PERF_FINISHED_ROUND,
	EV5_PERF_AUXTRACE_INFO = 70,
	EV5_PERF_AUXTRACE,
	EV5_PERF_STAT_CONFIG = 75,
	EV5_PERF_EVENT_UPDATE = 78,
	EV5_PERF_FEATURE = 80,
	EV5_PERF_COMPRESSED,
	EV5_PERF_COMPRESSED2 = 83,
};

/* In a file these are sections after the data, and in a pipe records before it. */
enum ev5_perf_feature {
	EV5_PERF_BUILD_IDS = 2,
	EV5_PERF_HOSTNAME,
	EV5_PERF_OSRELEASE,
	EV5_PERF_VERSION,
	EV5_PERF_ARCH,
	EV5_PERF_NRCPUS,
	EV5_PERF_CMDLINE = 11,
	EV5_PERF_EVENT_DESC,
	EV5_PERF_HAS_AUXTRACE = 18,
	EV5_PERF_HAS_STAT,
	EV5_PERF_SAMPLE_TIME = 21,
	EV5_PERF_DIR_FORMAT = 24,
	EV5_PERF_CLOCK_DATA = 29,
};

struct ev5_perf_section {
	u64 offset;
	u64 size;
};

/* A pipe's header ends after @size. */
struct ev5_perf_header {
	char magic[8];
	u64 size;
	u64 attr_size;
	struct ev5_perf_section attrs;
	struct ev5_perf_section data;
	struct ev5_perf_section unused;
	u64 features[4];
};

#endif
