// SPDX-License-Identifier: GPL-2.0-only
#include <linux/perf_event.h>
#include <math.h>
#include <sched.h>

#include "check/check.h"

#define LEAST_SAMPLES	30
#define DEVIATIONS	4
/* For what is no sampling error: skid across the loops' ends, speculation, and the interrupts' own events. */
#define SHARE_SLACK_POINTS	3
#define COUNT_SLACK		0.3

static __printf(3, 4) void give_verdict(struct ev5_check *check, enum ev5_check_verdict verdict,
					const char *format, ...)
{
	va_list args;

	check->verdict = verdict;
	va_start(args, format);
	vsnprintf(check->remark, sizeof(check->remark), format, args);
	va_end(args);
}

static bool must_occur(const struct ev5_check *check)
{
	return !isnan(check->measurement.expected) || check->spec.source == EV5PROF_TOTAL_CYCLES;
}

void ev5_check_judge(struct ev5_check *check)
{
	const struct ev5_measurement *measurement = &check->measurement;
	double samples = (double)measurement->samples, in_loops = (double)(measurement->in_major + measurement->in_minor);
	double share_margin = DEVIATIONS * sqrt(EV5_MAJOR_PERCENT * (100 - EV5_MAJOR_PERCENT) / in_loops);
	struct ev5_words name = ev5_spec_name(&check->spec);
	bool has_share = check->spec.source < EV5PROF_TABLE_SOURCES;

	if (!measurement->samples && must_occur(check))
		give_verdict(check, EV5_CHECK_FAILED, "%s gives no samples", name.text);
	else if (has_share && samples >= LEAST_SAMPLES && must_occur(check) && in_loops < samples / 4)
		give_verdict(check, EV5_CHECK_FAILED, "%s has most of its samples outside the code that ran", name.text);
	else if ((has_share ? in_loops : samples) < LEAST_SAMPLES)
		give_verdict(check, EV5_CHECK_UNPROVEN, "%s is too rare in the workload to be judged", name.text);
	else if (has_share && fabs(ev5_major_share(measurement) - EV5_MAJOR_PERCENT) > share_margin + SHARE_SLACK_POINTS)
		give_verdict(check, EV5_CHECK_FAILED, "%s gives a wrong share", name.text);
	else if (fabs(measurement->seen / measurement->expected - 1) > COUNT_SLACK + 1 / sqrt(samples))
		give_verdict(check, EV5_CHECK_FAILED, "%s gives %.0f%% of the true count", name.text,
			     100 * measurement->seen / measurement->expected);
	else
		check->verdict = EV5_CHECK_OK;
}

/* A hybrid machine counts some events on one kind of core only. */
static void move_to_covered_cpu(const cpu_set_t *allowed, const struct ev5_cpus *uncovered)
{
	cpu_set_t one;

	for (u32 cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		if (CPU_ISSET(cpu, allowed) && !ev5_cpus_has(uncovered, cpu) && !sched_setaffinity(0, sizeof(one), &one))
			return;
	}
}

/* Precision is no promise, so a source that refuses it gets no row. Returns whether the source works. */
static bool run_check(struct ev5_checks *checks, struct ev5_check check, struct ev5_workload *workload)
{
	int cause = ev5_check_measure(&check, workload) ? errno ?: EIO : 0;

	if (check.precise && (cause == EOPNOTSUPP || cause == EBUSY))
		return false;
	if (cause == EBUSY)
		give_verdict(&check, EV5_CHECK_UNPROVEN, "%s cannot be checked while its counter is busy",
			     ev5_spec_name(&check.spec).text);
	else if (cause)
		give_verdict(&check, EV5_CHECK_FAILED, "%s", ev5_error());
	else
		ev5_check_judge(&check);
	*ev5_push(checks) = check;
	return check.verdict == EV5_CHECK_OK;
}

static int check_source(struct ev5_device *device, struct ev5_checks *checks, struct ev5_spec spec,
			struct ev5_workload *workload, const cpu_set_t *allowed)
{
	struct ev5_cpus uncovered;
	struct ev5_check check;

	if (ev5_place_one(device, &spec))
		return -1;
	check = (struct ev5_check){ spec };
	if (ev5_device_query(device, &spec, &check.query, &uncovered))
		return -1;
	if (check.query.reason)
		return 0;
	move_to_covered_cpu(allowed, &uncovered);
	if (run_check(checks, check, workload)) {
		check.precise = true;
		run_check(checks, check, workload);
	}
	return 0;
}

int ev5_check_all(struct ev5_device *device, struct ev5_checks *checks)
{
	const struct ev5_spec faults = {
		EV5PROF_NONE, { EV5PROF_EVENT_PERF, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS }
	};
	struct ev5_workload workload;
	cpu_set_t allowed;
	int err = 0;

	if (device->info.flags & EV5PROF_INFO_MANUAL_FEED)
		return ev5_fail("the module has feed=manual, so no program causes events: load it without that");
	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return ev5_fail("cannot find the CPUs to run on: %s", strerror(errno));
	ev5_workload_init(&workload);
	for (u32 source = 0; source < EV5PROF_TABLE_SOURCES && !err; source++)
		err = check_source(device, checks, (struct ev5_spec){ source }, &workload, &allowed);
	err = err ?: check_source(device, checks, faults, &workload, &allowed);
	ev5_workload_free(&workload);
	return err;
}
