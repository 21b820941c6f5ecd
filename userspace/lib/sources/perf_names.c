// SPDX-License-Identifier: LGPL-2.1-or-later
/* perf's names for its events. */
#include <ctype.h>
#include <linux/perf_event.h>

#include "base/text.h"
#include "sources/names.h"

#define HARDWARE(name, id)	{ name, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id }
#define SOFTWARE(name, id)	{ name, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id }
#define CACHE_EVENTS		(PERF_COUNT_HW_CACHE_MAX * PERF_COUNT_HW_CACHE_OP_MAX * 2)

/* An event's first name is the one that is shown. */
static const struct {
	const char *name;
	u32 type;
	u64 config;
} generic[] = {
	HARDWARE("cycles", CPU_CYCLES),
	HARDWARE("cpu-cycles", CPU_CYCLES),
	HARDWARE("instructions", INSTRUCTIONS),
	HARDWARE("cache-references", CACHE_REFERENCES),
	HARDWARE("cache-misses", CACHE_MISSES),
	HARDWARE("branch-instructions", BRANCH_INSTRUCTIONS),
	HARDWARE("branches", BRANCH_INSTRUCTIONS),
	HARDWARE("branch-misses", BRANCH_MISSES),
	HARDWARE("bus-cycles", BUS_CYCLES),
	HARDWARE("stalled-cycles-frontend", STALLED_CYCLES_FRONTEND),
	HARDWARE("stalled-cycles-backend", STALLED_CYCLES_BACKEND),
	HARDWARE("ref-cycles", REF_CPU_CYCLES),
	SOFTWARE("cpu-clock", CPU_CLOCK),
	SOFTWARE("task-clock", TASK_CLOCK),
	SOFTWARE("page-faults", PAGE_FAULTS),
	SOFTWARE("faults", PAGE_FAULTS),
	SOFTWARE("context-switches", CONTEXT_SWITCHES),
	SOFTWARE("cs", CONTEXT_SWITCHES),
	SOFTWARE("cpu-migrations", CPU_MIGRATIONS),
	SOFTWARE("migrations", CPU_MIGRATIONS),
	SOFTWARE("minor-faults", PAGE_FAULTS_MIN),
	SOFTWARE("major-faults", PAGE_FAULTS_MAJ),
	SOFTWARE("alignment-faults", ALIGNMENT_FAULTS),
	SOFTWARE("emulation-faults", EMULATION_FAULTS),
};

/* The @index'th named event: the generic ones, then each cache's. */
static struct ev5_words named_event(size_t index, struct ev5prof_event *event)
{
	static const char *const caches[PERF_COUNT_HW_CACHE_MAX] = {
		"L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node",
	};
	static const char *const operations[2 * PERF_COUNT_HW_CACHE_OP_MAX] = {
		"loads", "load-misses", "stores", "store-misses", "prefetches", "prefetch-misses",
	};
	size_t cache, operation;

	event->kind = EV5PROF_EVENT_PERF;
	if (index < COUNT_OF(generic)) {
		event->type = generic[index].type;
		event->config = generic[index].config;
		return ev5_words("%s", generic[index].name);
	}
	cache = (index - COUNT_OF(generic)) / COUNT_OF(operations);
	operation = (index - COUNT_OF(generic)) % COUNT_OF(operations);
	event->type = PERF_TYPE_HW_CACHE;
	event->config = cache | operation / 2 << 8 | operation % 2 << 16;
	return ev5_words("%s-%s", caches[cache], operations[operation]);
}

struct ev5_words ev5_perf_event_name(const struct ev5prof_event *event)
{
	for (size_t i = 0; i < COUNT_OF(generic) + (size_t)CACHE_EVENTS; i++) {
		struct ev5prof_event named;
		struct ev5_words name = named_event(i, &named);

		if (ev5_event_equal(&named, event))
			return name;
	}
	if (event->type == PERF_TYPE_RAW)
		return ev5_words("r%llx", event->config);
	return ev5_words("%u/r%llx", event->type, event->config);
}

static bool parse_raw_code(const char *text, u64 *config)
{
	char *end;

	if (tolower((u8)*text) != 'r' || !isxdigit((u8)text[1]))
		return false;
	errno = 0;
	*config = strtoull(text + 1, &end, 16);
	return !errno && (!*end || !strcmp(end, "/"));
}

/* A raw code on a hybrid machine needs its PMU: cpu_atom/r01c2, or the type's number. */
static int parse_pmu_event(const char *text, const char *slash, struct ev5prof_event *event)
{
	struct ev5_words pmu = ev5_words("%.*s", (int)(slash - text), text);
	char type[16];
	u64 number;

	if (strstr(slash, "period=") || strstr(slash, "freq="))
		return ev5_misuse("'%s' has its interval among its terms: write cycles@1M or time@99Hz", text);
	if (!isdigit((u8)*text) &&
	    !*ev5_read_file(type, sizeof(type), "/sys/bus/event_source/devices/%s/type", pmu.text))
		return ev5_misuse("no PMU '%s' in /sys/bus/event_source/devices", pmu.text);
	if (ev5_parse_number(isdigit((u8)*text) ? pmu.text : type, "a PMU's type", INT32_MAX,
			     &number))
		return -1;
	event->type = number;
	if (!parse_raw_code(slash + 1, &event->config))
		return ev5_misuse("'%s' needs a raw code, as in %s/r01c2 for umask=0x01,event=0xc2", text, pmu.text);
	return 0;
}

int ev5_parse_perf_event(const char *text, struct ev5prof_event *event)
{
	struct ev5_nearest nearest = { .typed = text };
	const char *slash = strchr(text, '/');

	for (size_t i = 0; i < COUNT_OF(generic) + (size_t)CACHE_EVENTS; i++) {
		struct ev5_words name = named_event(i, event);

		if (ev5_same_name(text, name.text))
			return 0;
		ev5_nearest_try(&nearest, name.text);
	}
	event->type = PERF_TYPE_RAW;
	if (parse_raw_code(text, &event->config))
		return 0;
	if (slash)
		return parse_pmu_event(text, slash, event);
	return ev5_misuse("no perf event '%s'; nearest: %s (a raw code is written r01c2)", text,
			  nearest.names);
}
