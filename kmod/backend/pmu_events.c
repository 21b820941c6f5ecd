// SPDX-License-Identifier: GPL-2.0-only
/* Which perf event stands for a source, and whether this machine can sample it. */
#include <linux/cred.h>
#include <linux/sched/task.h>

#ifdef CONFIG_ARM64
#include <linux/perf/arm_pmu.h>
#else
#include <asm/tsc.h>
#endif

#include "backend/pmu.h"
#include "hal/sources.h"

#define MAX_PRECISE_IP	3
#define PROBE_PERIOD	1000000

#define PERF_EVENT(type, config) { EV5PROF_EVENT_PERF, PERF_TYPE_##type, config }
#define HARDWARE(name)	PERF_EVENT(HARDWARE, PERF_COUNT_HW_##name)
#define CACHE(cache, op, result)						\
	PERF_EVENT(HW_CACHE, PERF_COUNT_HW_CACHE_##cache |			\
			     PERF_COUNT_HW_CACHE_OP_##op << 8 |			\
			     PERF_COUNT_HW_CACHE_RESULT_##result << 16)

#define ARM_LD_RETIRED	0x06
#define ARM_ST_RETIRED	0x07
#define ARM_L1D_CACHE	0x04

static const struct ev5prof_event equivalents[EV5PROF_EV5_EVENTS] = {
	[EV5PROF_EV_CYCLES]		= HARDWARE(CPU_CYCLES),
	[EV5PROF_EV_INSTRUCTIONS]	= HARDWARE(INSTRUCTIONS),
	[EV5PROF_EV_PIPE_DRY_CYCLES]	= HARDWARE(STALLED_CYCLES_FRONTEND),
	[EV5PROF_EV_NONISSUE_CYCLES]	= HARDWARE(STALLED_CYCLES_BACKEND),
	[EV5PROF_EV_FLOW_CHANGES]	= HARDWARE(BRANCH_INSTRUCTIONS),
	[EV5PROF_EV_BRANCH_MISPREDICTS]	= HARDWARE(BRANCH_MISSES),
	[EV5PROF_EV_DCACHE_MISSES]	= CACHE(L1D, READ, MISS),
	[EV5PROF_EV_ICACHE_MISSES]	= CACHE(L1I, READ, MISS),
	[EV5PROF_EV_ICACHE_ACCESSES]	= CACHE(L1I, READ, ACCESS),
#ifdef CONFIG_ARM64
	/* The generic "loads" is L1D_CACHE here, which counts stores too. */
	[EV5PROF_EV_LOADS]		= PERF_EVENT(RAW, ARM_LD_RETIRED),
	[EV5PROF_EV_STORES]		= PERF_EVENT(RAW, ARM_ST_RETIRED),
	[EV5PROF_EV_DCACHE_ACCESSES]	= PERF_EVENT(RAW, ARM_L1D_CACHE),
#else
	[EV5PROF_EV_LOADS]		= CACHE(L1D, READ, ACCESS),
	[EV5PROF_EV_STORES]		= CACHE(L1D, WRITE, ACCESS),
#endif
};

static const struct ev5prof_event ref_cycles = HARDWARE(REF_CPU_CYCLES);
static const struct ev5prof_event cpu_clock = PERF_EVENT(SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);

/* Reference cycles keep time only where their frequency is known. */
static u64 ref_cycles_per_ms(void)
{
#ifdef CONFIG_X86_64
	if (boot_cpu_data.x86_vendor == X86_VENDOR_INTEL && boot_cpu_has(X86_FEATURE_NONSTOP_TSC))
		return tsc_khz;
#endif
	return 0;
}

/* For the events that can stand for time. */
u64 ev5_pmu_units_per_ms(const struct ev5prof_event *counted)
{
	return ev5_event_equal(counted, &ref_cycles) ? ref_cycles_per_ms() : NSEC_PER_MSEC;
}

/* Arm's driver accepts any raw code, and one that is not implemented counts nothing. */
static bool is_implemented(const struct perf_event *event)
{
#if defined(CONFIG_ARM64) && defined(CONFIG_ARM_PMU)
	if (event->attr.type == PERF_TYPE_RAW && event->attr.config < ARMV8_PMUV3_MAX_COMMON_EVENTS)
		return test_bit(event->attr.config, to_arm_pmu(event->pmu)->pmceid_bitmap);
#endif
	return true;
}

/* A package's counter is moved to another CPU, and only the system call asks for interrupts. */
static bool can_sample(const struct perf_event *event, unsigned int cpu)
{
	return event->cpu == cpu && !(event->pmu->capabilities & PERF_PMU_CAP_NO_INTERRUPT) &&
	       is_implemented(event);
}

/* perf judges whoever happens to call, but the counters are the module's, and serve many. */
static const struct cred *own_creds;

int ev5_pmu_init(void)
{
	own_creds = prepare_kernel_cred(&init_task);
	return own_creds ? 0 : -ENOMEM;
}

void ev5_pmu_exit(void)
{
	put_cred(own_creds);
}

/* Disabled, and as precise as this CPU allows, up to the offer's precision. */
struct perf_event *ev5_pmu_create(const struct ev5_offer *offer, unsigned int cpu, u64 period,
				  perf_overflow_handler_t handler, void *context)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = offer->counted.type,
		.config = offer->counted.config,
		.sample_period = period,
		.pinned = 1,
		.disabled = 1,
		/* Keeps PEBS from batching samples and from reloading the old period. */
		.wakeup_events = 1,
	};
	struct perf_event *event;
	int precise_ip = offer->precise_ip;
	const struct cred *callers = override_creds(own_creds);

	do {
		attr.precise_ip = precise_ip;
		event = perf_event_create_kernel_counter(&attr, cpu, NULL, handler, context);
	} while (IS_ERR(event) && PTR_ERR(event) != -ENOMEM && precise_ip--);
	revert_creds(callers);
	if (IS_ERR(event))
		return event;
	if (!can_sample(event, cpu)) {
		perf_event_release_kernel(event);
		return ERR_PTR(-ENOENT);
	}
	return event;
}

static void never_called(struct perf_event *event, struct perf_sample_data *data,
			 struct pt_regs *regs)
{
}

/* Only x86 PMUs honour precise_ip. The others accept any value and ignore it. */
static u32 precision_to_ask(const struct ev5prof_event *counted)
{
	return IS_ENABLED(CONFIG_X86) && counted->type != PERF_TYPE_SOFTWARE ? MAX_PRECISE_IP : 0;
}

/* With no @uncovered to fill, the first CPU that takes the event settles it. */
static void probe(const struct ev5prof_event *counted, struct ev5_offer *offer,
		  struct cpumask *uncovered)
{
	struct ev5_offer trial = { .counted = *counted, .precise_ip = precision_to_ask(counted) };
	unsigned int cpu;

	*offer = (struct ev5_offer){ .reason = EV5PROF_PMU_REFUSES, .counted = *counted };
	for_each_online_cpu(cpu) {
		struct perf_event *event = ev5_pmu_create(&trial, cpu, PROBE_PERIOD,
							  never_called, NULL);

		if (event == ERR_PTR(-ENOMEM)) {
			offer->error = -ENOMEM;
			return;
		}
		if (uncovered)
			assign_bit(cpu, cpumask_bits(uncovered), IS_ERR(event));
		if (IS_ERR(event))
			continue;
		offer->reason = EV5PROF_AVAILABLE;
		offer->precise_ip = max_t(u32, offer->precise_ip, event->attr.precise_ip);
		perf_event_release_kernel(event);
		if (!uncovered)
			return;
	}
}

/* A disabled event is accepted even when the watchdog has its only counter. */
static bool gets_hardware(const struct ev5_offer *offer)
{
	struct perf_event *event = ev5_pmu_create(offer, raw_smp_processor_id(), BIT_ULL(30),
						  never_called, NULL);
	bool active;

	if (IS_ERR(event))
		return false;
	perf_event_enable(event);
	active = READ_ONCE(event->state) == PERF_EVENT_STATE_ACTIVE;
	perf_event_release_kernel(event);
	return active;
}

static void offer_time(struct ev5_offer *offer, struct cpumask *uncovered)
{
	bool counts_ref_cycles = false;

	if (ref_cycles_per_ms()) {
		probe(&ref_cycles, offer, uncovered);
		counts_ref_cycles = !offer->reason && gets_hardware(offer);
	}
	if (!counts_ref_cycles && !offer->error)
		probe(&cpu_clock, offer, uncovered);
	offer->keeps_time = true;
}

/* Probes and breakpoints could fire inside the sample path itself. */
static bool is_a_counter(const struct ev5prof_event *event)
{
	return event->type != PERF_TYPE_TRACEPOINT && event->type != PERF_TYPE_BREAKPOINT;
}

void ev5_pmu_offer(unsigned int counter, const struct ev5prof_event *event,
		   struct ev5_offer *offer, struct cpumask *uncovered)
{
	if (ev5_event_is_time(event))
		return offer_time(offer, uncovered);
	if (event->kind != EV5PROF_EVENT_PERF)
		event = &equivalents[ev5_event_on_chip(event)];
	if (event->kind == EV5PROF_EVENT_NONE)
		offer->reason = EV5PROF_NO_EQUIVALENT;
	else if (!is_a_counter(event))
		offer->reason = EV5PROF_PMU_REFUSES;
	else
		probe(event, offer, uncovered);
}

/* Or an error. */
int ev5_pmu_has_cycles(void)
{
	struct ev5_offer offer;

	probe(&equivalents[EV5PROF_EV_CYCLES], &offer, NULL);
	return offer.error ?: !offer.reason;
}
