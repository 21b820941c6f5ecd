// SPDX-License-Identifier: GPL-2.0-only
/* Samples the calling thread while it runs the workload, on the CPU to which it is bound. */
#include <math.h>
#include <sched.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "check/check.h"
#include "device/rings.h"

#define ENOUGH_SAMPLES		600
#define LONGEST_RUN_NS		(300 * NS_PER_MS)
#define FAULTS			1000
#define LEAST_FOR_A_MEDIAN	20
/* In units of 100 ns, and in events. Each gives some thousand samples a second on real hardware. */
#define TIME_INTERVAL		2500
#define FREQUENT_INTERVAL	(10ULL << 16)
#define RARE_INTERVAL		4096

/* How often an event occurs in a round, if that is known; and whether its first instructions cause it. */
static const struct {
	u16 per_round;
	bool is_frequent;
	bool shows_skid;
} natures[EV5PROF_TABLE_SOURCES] = {
	[EV5PROF_TIME]			= { .shows_skid = true },
	[EV5PROF_TOTAL_CYCLES]		= { .is_frequent = true, .shows_skid = true },
	[EV5PROF_TOTAL_NONISSUES]	= { .is_frequent = true, .shows_skid = true },
	[EV5PROF_TOTAL_ISSUES]		= { EV5_ROUND_INSTRUCTIONS, .is_frequent = true },
	[EV5PROF_BRANCH_INSTRUCTIONS]	= { 2 },
	[EV5PROF_LOAD_INSTRUCTIONS]	= { 1, .shows_skid = true },
	[EV5PROF_STORE_INSTRUCTIONS]	= { 1, .shows_skid = true },
	[EV5PROF_DCACHE_ACCESSES]	= { .shows_skid = true },
	[EV5PROF_DCACHE_MISSES]		= { .shows_skid = true },
	[EV5PROF_BRANCH_MISPREDICTIONS]	= { .shows_skid = true },
};

struct numbers {
	u64 *at;
	size_t count;
	size_t capacity;
};

struct run {
	struct ev5_check *check;
	struct ev5_device device;
	struct ev5_rings rings;
	struct ev5_ring *ring;
	struct ev5prof_start start;
	u64 rounds;
	struct numbers skids;
	/* How long the steps took, by whether a sample fell into them. */
	struct numbers steps[2];
};

static int compare_numbers(const void *left, const void *right)
{
	return ev5_compare(*(const u64 *)left, *(const u64 *)right);
}

static double quartile(struct numbers *numbers, size_t which)
{
	size_t index = numbers->count * which / 4;

	ev5_sort(numbers, compare_numbers);
	return numbers->count < LEAST_FOR_A_MEDIAN ? NAN : (double)numbers->at[index];
}

static u64 thread_cpu_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * NS_PER_S + time.tv_nsec;
}

static int start_source(struct run *run, u32 cpu)
{
	const struct ev5_check *check = run->check;
	u32 flags = EV5PROF_START_JITTER | (check->precise ? EV5PROF_START_PRECISE : 0);
	struct ev5_spec spec = check->spec;
	struct ev5_cpus cpus = {};

	/* A source that runs already is joined at its own interval. */
	spec.has_interval = !(check->query.flags & EV5PROF_SOURCE_RUNNING);
	if (spec.has_interval)
		spec.interval = spec.source >= EV5PROF_TABLE_SOURCES ? 1 :
				spec.source == EV5PROF_TIME ? TIME_INTERVAL :
				natures[spec.source].is_frequent ? FREQUENT_INTERVAL : RARE_INTERVAL;
	ev5_cpus_add(&cpus, cpu);
	return ev5_device_start(&run->device, &spec, flags, &cpus, &run->start);
}

static int begin(struct run *run)
{
	struct ev5prof_config config = {};
	u32 cpu = sched_getcpu();

	if (ev5_device_open(&run->device) || ev5_device_configure(&run->device, &config) ||
	    ev5_device_target(&run->device, EV5PROF_TARGET_PROCESS, EV5PROF_TARGET_ALONE, getpid()) ||
	    ev5_rings_map(&run->rings, &run->device, &config))
		return -1;
	ev5_each(ring, &run->rings.cpus)
		if (ring->cpu == cpu)
			run->ring = ring;
	return run->ring ? start_source(run, cpu) : ev5_fail("CPU %u has no ring", cpu);
}

/* Returns how many samples there were. */
static u64 take_samples(struct run *run)
{
	struct ev5_measurement *measurement = &run->check->measurement;
	const struct ev5prof_record *record;
	u64 before = measurement->samples;

	for (; (record = ev5_ring_peek(run->ring)); run->ring->tail += record->size) {
		enum ev5_workload_part part;
		unsigned int nops;

		if (record->type != EV5PROF_RECORD_SAMPLE)
			continue;
		part = ev5_workload_locate(((const struct ev5prof_sample *)record)->pc, &nops);
		measurement->samples++;
		measurement->in_major += part == EV5_IN_MAJOR;
		measurement->in_minor += part == EV5_IN_MINOR;
		if (part != EV5_ELSEWHERE)
			*ev5_push(&run->skids) = nops;
	}
	ev5_ring_release(run->ring);
	return measurement->samples - before;
}

/* A sample costs what a step that has one takes longer than a step that has none. */
static void work(struct run *run, struct ev5_workload *workload)
{
	u64 end = ev5_now() + LONGEST_RUN_NS, began, ended, samples;

	do {
		began = ev5_now();
		ev5_workload_step(workload);
		ended = ev5_now();
		ev5_ring_refresh(run->ring);
		samples = take_samples(run);
		if (samples < COUNT_OF(run->steps))
			*ev5_push(&run->steps[samples]) = ended - began;
		run->rounds += EV5_STEP_ROUNDS;
	} while (ended < end && run->check->measurement.samples < ENOUGH_SAMPLES);
}

static int fault(struct run *run)
{
	size_t page = getpagesize();
	volatile char *pages = mmap(NULL, FAULTS * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED)
		return ev5_fail("out of memory");
	madvise((void *)pages, FAULTS * page, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < FAULTS; i++)
		pages[i * page] = 1;
	ev5_ring_refresh(run->ring);
	take_samples(run);
	munmap((void *)pages, FAULTS * page);
	run->check->measurement.expected = FAULTS;
	return 0;
}

/* The events that one sample stands for, with its part of the intervals that gave none. */
static double events_per_sample(const struct run *run, const struct ev5prof_counts *counts)
{
	u64 intervals = counts->taken + counts->missed + counts->throttled;

	return (double)run->start.granted.events * (double)intervals / (double)ev5_max(counts->taken, 1);
}

static void conclude(struct run *run, const struct ev5prof_counts *counts, u64 cpu_ns)
{
	struct ev5_check *check = run->check;
	struct ev5_measurement *measurement = &check->measurement;
	bool is_real = !(check->query.flags & EV5PROF_SOURCE_SYNTHETIC);
	u32 source = check->spec.source;

	measurement->seen = (double)measurement->samples * events_per_sample(run, counts);
	if (source >= EV5PROF_TABLE_SOURCES)
		return;
	measurement->cost_ns = quartile(&run->steps[1], 2) - quartile(&run->steps[0], 2);
	/* Where all instructions take equally long, as under emulation, samples spread and show no skid. */
	if (is_real && natures[source].shows_skid &&
	    quartile(&run->skids, 3) - quartile(&run->skids, 1) < EV5_ROUND_NOPS / 4.0)
		measurement->skid = quartile(&run->skids, 2);
	if (source == EV5PROF_TIME) {
		measurement->expected = (double)cpu_ns;
		measurement->seen *= (double)run->device.info.cycle_ps / PS_PER_NS;
	} else if (is_real && natures[source].per_round) {
		measurement->expected = (double)(run->rounds * natures[source].per_round);
		measurement->seen = (double)run->skids.count * events_per_sample(run, counts);
	}
}

static int sample(struct run *run, struct ev5_workload *workload)
{
	const struct ev5_spec *spec = &run->check->spec;
	struct ev5prof_account account;
	u64 cpu_ns = thread_cpu_ns();

	if (spec->source < EV5PROF_TABLE_SOURCES)
		work(run, workload);
	else if (fault(run))
		return -1;
	cpu_ns = thread_cpu_ns() - cpu_ns;
	if (ev5_device_account(&run->device, spec->source, run->ring->cpu, &account))
		return -1;
	errno = EIO;
	if (account.state == EV5PROF_CPU_SILENT)
		return ev5_fail_silent(ev5_spec_name(spec).text);
	if (account.state == EV5PROF_CPU_STARVED)
		return ev5_fail_starved(ev5_spec_name(spec).text);
	conclude(run, &account.counts, cpu_ns);
	return 0;
}

int ev5_check_measure(struct ev5_check *check, struct ev5_workload *workload)
{
	struct run run = { check };
	int err, cause;

	check->measurement = (struct ev5_measurement){ .expected = NAN, .seen = NAN, .skid = NAN, .cost_ns = NAN };
	err = begin(&run) ?: sample(&run, workload);
	cause = errno;
	ev5_rings_unmap(&run.rings);
	ev5_device_close(&run.device);
	free(run.skids.at);
	free(run.steps[0].at);
	free(run.steps[1].at);
	errno = cause;
	return err;
}
