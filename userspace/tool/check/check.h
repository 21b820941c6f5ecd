/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs work whose answer is known through a source, and judges what came back. */
#ifndef EV5_CHECK_H
#define EV5_CHECK_H

#include "check/workload.h"
#include "device/device.h"

/* A source is unproven if the work gave too few of its events, or if someone else holds its counter. */
enum ev5_check_verdict { EV5_CHECK_OK, EV5_CHECK_UNPROVEN, EV5_CHECK_FAILED };

/* What a run has seen. A figure that it could not find is not a number. */
struct ev5_measurement {
	u64 samples;
	u64 in_major;
	u64 in_minor;
	/* Events or nanoseconds. */
	double expected;
	double seen;
	/* Instructions from the event to the sample's PC. */
	double skid;
	double cost_ns;
};

struct ev5_check {
	struct ev5_spec spec;
	struct ev5prof_query query;
	bool precise;
	struct ev5_measurement measurement;
	enum ev5_check_verdict verdict;
	/* Why, unless it is EV5_CHECK_OK. */
	char remark[256];
};

struct ev5_checks {
	struct ev5_check *at;
	size_t count;
	size_t capacity;
};

/* Fills in a check that has its source, its query and its precision. errno is the start's if that failed. */
int ev5_check_measure(struct ev5_check *check, struct ev5_workload *workload);
void ev5_check_judge(struct ev5_check *check);
/* Checks each source that @device offers. The caller's thread is moved between CPUs. */
int ev5_check_all(struct ev5_device *device, struct ev5_checks *checks);

/* In percent. Not a number if no sample was in either loop. */
static inline double ev5_major_share(const struct ev5_measurement *measurement)
{
	return 100.0 * (double)measurement->in_major / (double)(measurement->in_major + measurement->in_minor);
}

#endif
