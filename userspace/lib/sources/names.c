// SPDX-License-Identifier: LGPL-2.1-or-later
#include <ctype.h>
#include <linux/perf_event.h>

#include "base/text.h"
#include "sources/names.h"

/* The shortest interval of time at the default clock. A bare number below it was hardly meant as one. */
#define LEAST_BARE_INTERVAL	1310
#define NAME_IN(names, index)	((index) < COUNT_OF(names) && (names)[index] ? (names)[index] : "?")

static const struct {
	const char *name;
	const char *perf_names[2];
	const char *alternatives;
} sources[EV5_SOURCE_SLOTS] = {
	[EV5PROF_TIME] = { "time", { "cpu-clock", "ref-cycles" } },
	[EV5PROF_ALIGNMENT_FIXUP] = { "alignment-fixup", {}, "perf:alignment-faults" },
	[EV5PROF_TOTAL_ISSUES] = { "total-issues", { "instructions" } },
	[EV5PROF_PIPELINE_DRY] = { "pipeline-dry",
				   { "stalled-cycles-frontend", "idle-cycles-frontend" } },
	[EV5PROF_LOAD_INSTRUCTIONS] = { "load-instructions", { "L1-dcache-loads" } },
	[EV5PROF_PIPELINE_FROZEN] = { "pipeline-frozen", {}, "total-nonissues or pipeline-dry" },
	[EV5PROF_BRANCH_INSTRUCTIONS] = { "branch-instructions", { "branches" } },
	[EV5PROF_TOTAL_NONISSUES] = { "total-nonissues",
				      { "stalled-cycles-backend", "idle-cycles-backend" } },
	[EV5PROF_DCACHE_MISSES] = { "dcache-misses", { "L1-dcache-load-misses" } },
	[EV5PROF_ICACHE_MISSES] = { "icache-misses", { "L1-icache-load-misses" } },
	[EV5PROF_CACHE_MISSES] = { "cache-misses", {},
				   "dcache-misses, perf:cache-misses or ev5:scache-misses" },
	[EV5PROF_BRANCH_MISPREDICTIONS] = { "branch-mispredictions", { "branch-misses" } },
	[EV5PROF_STORE_INSTRUCTIONS] = { "store-instructions", { "L1-dcache-stores" } },
	[EV5PROF_FP_INSTRUCTIONS] = { "fp-instructions" },
	[EV5PROF_INTEGER_INSTRUCTIONS] = { "integer-instructions" },
	[EV5PROF_2ISSUE] = { "2issue" },
	[EV5PROF_3ISSUE] = { "3issue" },
	[EV5PROF_4ISSUE] = { "4issue" },
	[EV5PROF_SPECIAL_INSTRUCTIONS] = { "special-instructions", {},
					   "load-linked-issues or memory-barrier-cycles" },
	[EV5PROF_TOTAL_CYCLES] = { "total-cycles", { "cycles", "cpu-cycles" } },
	[EV5PROF_ICACHE_ISSUES] = { "icache-issues", { "L1-icache-loads" } },
	[EV5PROF_DCACHE_ACCESSES] = { "dcache-accesses" },
	[EV5PROF_MEMORY_BARRIER_CYCLES] = { "memory-barrier-cycles" },
	[EV5PROF_LOAD_LINKED_ISSUES] = { "load-linked-issues" },
	[EV5PROF_RAW0] = { "raw0" },
	[EV5PROF_RAW1] = { "raw1" },
	[EV5PROF_RAW2] = { "raw2" },
};

/* In the order of enum ev5prof_ev5_event. */
static const char *const ev5_events[] = {
	"nothing", "cycles", "instructions", "nonissue-cycles", "split-issue-cycles",
	"pipe-dry-cycles", "replay-traps", "single-issue-cycles", "dual-issue-cycles",
	"triple-issue-cycles", "quad-issue-cycles", "flow-changes", "jsr-ret",
	"conditional-branches", "integer-operates", "fp-operates", "loads", "stores",
	"icache-accesses", "dcache-accesses", "long-stalls", "pc-mispredicts",
	"branch-mispredicts", "icache-misses", "itb-misses", "dcache-misses", "dtb-misses",
	"loads-merged", "ldu-replay-traps", "wb-maf-replay-traps", "mb-stall-cycles",
	"load-locked", "scache-accesses", "scache-reads", "scache-writes", "scache-victims",
	"bcache-hits", "bcache-victims", "system-requests", "scache-misses",
	"scache-read-misses", "scache-write-misses", "scache-shared-writes", "bcache-misses",
	"system-invalidates", "system-read-requests",
};

_Static_assert(COUNT_OF(ev5_events) == EV5PROF_EV5_EVENTS, "an event lacks its name");

/* The same events in the words of the register's documentation. */
static const struct {
	const char *name;
	u32 event;
} ev5_event_aliases[] = {
	{ "instructions-issued", EV5PROF_EV_INSTRUCTIONS },
	{ "all-flow-changes", EV5PROF_EV_FLOW_CHANGES },
	{ "icache-rfb-misses", EV5PROF_EV_ICACHE_MISSES },
	{ "dcache-load-misses", EV5PROF_EV_DCACHE_MISSES },
	{ "wb-maf-full-replay-traps", EV5PROF_EV_WB_MAF_REPLAY_TRAPS },
	{ "ldx-l-issued", EV5PROF_EV_LOAD_LOCKED },
};

static const char *const modes[] = { "kernel", "executive", "supervisor", "user", "pal" };

const char *ev5_ev5_event_name(u32 event)
{
	return NAME_IN(ev5_events, event);
}

const char *ev5_mode_name(u64 mode)
{
	return NAME_IN(modes, mode);
}

const char *ev5_backend_name(u64 backend)
{
	static const char *const names[] = {
		[EV5PROF_BACKEND_EMU] = "emu",
		[EV5PROF_BACKEND_PMU] = "pmu",
	};

	return NAME_IN(names, backend);
}

const char *ev5_cpu_state_name(u32 state)
{
	static const char *const names[] = {
		"unused", "running", "offline", "refused", "starved", "silent",
	};

	return NAME_IN(names, state);
}

const char *ev5_reason_words(u32 reason)
{
	static const char *const words[] = {
		[EV5PROF_AVAILABLE] = "available",
		[EV5PROF_NOT_ON_EV5] = "the EV5 does not support it",
		[EV5PROF_NO_EVENT_GIVEN] = "a raw source needs an event, such as ev5:loads",
		[EV5PROF_WRONG_COUNTER] = "the 21164 cannot count it on that counter",
		[EV5PROF_NEEDS_PMU] = "perf events need the module loaded with backend=pmu",
		[EV5PROF_NO_EQUIVALENT] = "this architecture has no event that means the same",
		[EV5PROF_PMU_REFUSES] = "no CPU of this machine can sample its event",
		[EV5PROF_ONLY_SYNTHETIC] =
			"this machine has no counter for it, and made-up events need the module loaded with backend=emu",
	};

	return NAME_IN(words, reason);
}

/* What to use instead of an unsupported source; NULL for the others. */
const char *ev5_source_alternatives(u32 source)
{
	return source < EV5_SOURCE_SLOTS ? sources[source].alternatives : NULL;
}

static struct ev5_words numbered_source_name(u64 source)
{
	if (source < EV5_SOURCE_SLOTS && sources[source].name)
		return ev5_words("%s", sources[source].name);
	return ev5_words("source%llu", source);
}

struct ev5_words ev5_event_name(const struct ev5prof_event *event)
{
	switch (event->kind) {
	case EV5PROF_EVENT_EV5:
		return ev5_words("ev5:%s", ev5_ev5_event_name(event->config));
	case EV5PROF_EVENT_PERF:
		return ev5_words("perf:%s", ev5_perf_event_name(event).text);
	case EV5PROF_EVENT_SOURCE:
		return numbered_source_name(event->config);
	default:
		return ev5_words("%s", "");
	}
}

struct ev5_words ev5_source_name(u32 source, const struct ev5prof_event *event)
{
	return event && event->kind ? ev5_event_name(event) : numbered_source_name(source);
}

static bool names_source(const char *text, u32 source)
{
	const char *name = sources[source].name;

	if (!name)
		return false;
	if (!strncasecmp(text, "Profile", strlen("Profile")))
		return ev5_same_name(text + strlen("Profile"), name);
	for (size_t i = 0; i < COUNT_OF(sources[source].perf_names); i++)
		if (sources[source].perf_names[i] &&
		    ev5_same_name(text, sources[source].perf_names[i]))
			return true;
	return ev5_same_name(text, name);
}

static u32 find_source(const char *text)
{
	bool numeric = *text && !text[strspn(text, "0123456789")];
	unsigned long number = numeric ? strtoul(text, NULL, 10) : EV5PROF_NONE;

	for (u32 source = 0; source < EV5_SOURCE_SLOTS; source++)
		if (numeric ? number == source && sources[source].name : names_source(text, source))
			return source;
	return EV5PROF_NONE;
}

static u32 find_ev5_event(const char *text)
{
	for (u32 event = 1; event < EV5PROF_EV5_EVENTS; event++)
		if (ev5_same_name(text, ev5_events[event]))
			return event;
	for (size_t i = 0; i < COUNT_OF(ev5_event_aliases); i++)
		if (ev5_same_name(text, ev5_event_aliases[i].name))
			return ev5_event_aliases[i].event;
	return EV5PROF_EV_NOTHING;
}

/* A table source's name stands for its event. */
int ev5_parse_ev5_event(const char *text, u32 *event)
{
	struct ev5_nearest nearest = { .typed = text };

	if (!strncasecmp(text, "ev5:", strlen("ev5:")))
		text += strlen("ev5:");
	*event = find_ev5_event(text);
	if (!*event && text[strspn(text, "0123456789")])
		*event = ev5_source_event(find_source(text));
	if (*event)
		return 0;
	nearest.typed = text;
	for (u32 other = 1; other < EV5PROF_EV5_EVENTS; other++)
		ev5_nearest_try(&nearest, ev5_events[other]);
	return ev5_misuse("no 21164 event '%s'; nearest: %s ('ev5prof emu rates' lists all)", text,
			  nearest.names);
}

int ev5_parse_mode(const char *text, u32 *mode)
{
	for (*mode = 0; *mode < EV5PROF_MODES; ++*mode)
		if (!strcasecmp(text, modes[*mode]) ||
		    (tolower((u8)*text) == *modes[*mode] && !text[1]))
			return 0;
	return ev5_misuse("no mode '%s': write kernel, executive, supervisor, user or pal", text);
}

static int unknown_source(const char *text)
{
	struct ev5_nearest nearest = { .typed = text };

	if (!text[strspn(text, "0123456789")])
		return ev5_misuse("no source '%s': the numbers are 0 to 23 and 32 to 34 (see 'ev5prof list')",
				  text);
	if (strchr(text, ','))
		return ev5_misuse("'%s' is a list, and one source is wanted here", text);
	if (strchr(text, ':'))
		return ev5_misuse("no source '%s': tracepoints are not sampled, and :u, :k and :p are only for making a recording",
				  text);
	ev5_nearest_try(&nearest, "page-faults");
	ev5_nearest_try(&nearest, "context-switches");
	for (u32 source = 0; source < EV5PROF_TABLE_SOURCES; source++) {
		ev5_nearest_try(&nearest, sources[source].name);
		if (sources[source].perf_names[0])
			ev5_nearest_try(&nearest, sources[source].perf_names[0]);
	}
	return ev5_misuse("no source '%s'; nearest: %s ('ev5prof list' lists all)", text,
			  nearest.names);
}

static int parse_ev5_source(const char *text, struct ev5_spec *spec)
{
	u32 event;

	if (ev5_parse_ev5_event(text, &event))
		return -1;
	spec->event = (struct ev5prof_event){ .kind = EV5PROF_EVENT_EV5, .config = event };
	return 0;
}

/* Without a prefix, the list's names come first, then perf's, and then the 21164's. */
int ev5_parse_source(const char *text, struct ev5_spec *spec)
{
	*spec = (struct ev5_spec){ .source = EV5PROF_NONE };
	if (!strncasecmp(text, "perf:", strlen("perf:")))
		return ev5_parse_perf_event(text + strlen("perf:"), &spec->event);
	if (!strncasecmp(text, "ev5:", strlen("ev5:")))
		return parse_ev5_source(text, spec);
	spec->source = find_source(text);
	if (spec->source != EV5PROF_NONE || !ev5_parse_perf_event(text, &spec->event))
		return 0;
	if (strchr(text, '/'))
		return -1;
	return find_ev5_event(text) ? parse_ev5_source(text, spec) : unknown_source(text);
}

bool ev5_spec_is_clock(const struct ev5_spec *spec)
{
	const struct ev5prof_event *event = &spec->event;

	return ev5_spec_is_time(spec) ||
	       (event->kind == EV5PROF_EVENT_PERF && event->type == PERF_TYPE_SOFTWARE &&
		(event->config == PERF_COUNT_SW_CPU_CLOCK || event->config == PERF_COUNT_SW_TASK_CLOCK));
}

static void request_time(struct ev5_spec *spec, u64 units)
{
	spec->has_interval = true;
	spec->interval = ev5_spec_is_time(spec) ? units :
			 ev5_min(units, UINT64_MAX / EV5_TIME_UNIT_NS) * EV5_TIME_UNIT_NS;
}

int ev5_parse_frequency(const char *text, struct ev5_spec *spec)
{
	u64 units = 0;

	if (strcasecmp(text, "max") != 0 && ev5_parse_hertz(text, &units))
		return -1;
	request_time(spec, units);
	return 0;
}

int ev5_parse_request(const char *text, struct ev5_spec *spec)
{
	u64 units;

	if (!ev5_parse_interval(text, false, &spec->interval)) {
		spec->has_interval = true;
		spec->lacks_unit = spec->interval;
		return 0;
	}
	if (!ev5_spec_is_clock(spec) || ev5_parse_interval(text, true, &units))
		return -1;
	request_time(spec, units);
	return 0;
}

int ev5_parse_spec(const char *text, struct ev5_spec *spec)
{
	const char *at = strchrnul(text, '@');
	struct ev5_words name = ev5_words("%.*s", (int)(at - text), text);

	if (ev5_parse_source(name.text, spec) || (*at && ev5_parse_request(at + 1, spec)))
		return -1;
	if (ev5_spec_is_clock(spec) && spec->lacks_unit && spec->interval < LEAST_BARE_INTERVAL)
		return ev5_misuse("%s is ambiguous: write %s@%lluHz for a frequency, or a time such as %s@%lluus",
				  text, name.text, spec->interval, name.text, spec->interval);
	return 0;
}
