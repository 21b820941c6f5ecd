// SPDX-License-Identifier: GPL-2.0-only
/* What to tell someone who types a command or an option of perf's that ev5prof does not have. */
#include "tool.h"

#define RECORDERS	"record top collector"
#define READERS		"report annotate values diff script export"

/* The lists are of words, with a space between each two. */
static const struct {
	const char *commands;
	const char *typed;
	const char *advice;
} habits[] = {
	{ "ev5prof", "evlist", "'ev5prof report' begins with the sources" },
	{ "ev5prof", "flamegraph", "use 'ev5prof export -f html'" },
	{ RECORDERS, "-G", "write --cgroup DIR" },
	{ RECORDERS, "-m --mmap-pages", "write --ring SIZE" },
	{ RECORDERS, "-u --uid", "run 'ev5prof record -a' as that user, or give -p \"$(pgrep -u USER)\"" },
	{ RECORDERS, "-z --compression-level", "leave it out, as profiles are always compressed" },
	{ RECORDERS, "-T --timestamp -P --period --sample-cpu", "leave it out, as samples have their time, period and CPU" },
	{ RECORDERS, "-N --no-buildid-cache -B --no-buildid", "leave it out, as there is no cache of binaries" },
	{ RECORDERS, "-k --clockid", "leave it out, as the clock is CLOCK_MONOTONIC" },
	{ RECORDERS, "-i --no-inherit", "children are always followed; choose among them with 'report --process'" },
	{ RECORDERS, "-D --delay", "leave out the start afterwards, as with 'report --time 2s-'" },
	{ RECORDERS, "-I --intr-regs --user-regs", "--values keeps the values of operands" },
	{ RECORDERS, "--max-stack", "write --max-depth N" },
	{ "stat", "-G", "write --cgroup DIR" },
	{ "stat", "-x --field-separator -j --json-output", "write --json" },
	{ "stat", "--detailed", "name the sources, as in -s dcache-misses,perf:L1-dcache-loads" },
	{ "stat", "-n --null", "write -s time" },
	{ "stat", "-i --no-inherit", "children are always counted" },
	{ "stat", "-B --big-num --no-big-num --scale --no-scale", "--json has bare numbers, both as counted and as scaled" },
	{ "stat", "-I --interval-print", "there is one total for a run; 'ev5prof record' and 'report --by time' show its course" },
	{ "stat", "-A --no-aggr --per-core --per-socket --per-thread", "choose with -C or -t; 'ev5prof record' and 'report --by' divide samples" },
	{ "stat", "--timeout", "write -d DURATION" },
	{ "stat", "--append --log-fd", "write -o - and redirect standard output" },
	{ "top", "-K --hide_kernel_symbols", "write --user" },
	{ "top", "-U --hide_user_symbols", "write --kernel" },
	{ "top", "-E --entries", "write -n N" },
	{ "top", "--sort", "write --by KEY" },
	{ "report", "-g -G --call-graph --hierarchy", "--tree and --inverted show the calls as a tree, and --calls callers and callees" },
	{ "report", "-S --symbols", "write --symbol NAME" },
	{ "report", "--percent-limit", "write -n N, or for a tree --fold PERCENT" },
	{ "report", "--show-nr-samples --header --header-only", "leave it out, as the header and the counts are always shown" },
	{ "script", "-F --fields -G --hide-call-graph --max-stack", "choose fields from --json, as with jq" },
	{ "script", "--header --header-only", "'ev5prof report' begins with the header" },
	{ "script", "--ns --reltime", "times count from the start, and are kept to the microsecond" },
	{ "script", "-g --gen-script --script", "have a program read the lines of --json" },
	{ "annotate", "-S --symbol", "write 'ev5prof annotate SYMBOL'" },
	{ READERS, "-c --comm --comms -p", "write --process PID|NAME" },
	{ READERS, "-t", "write --thread TID|NAME" },
	{ READERS, "-d --dso --dsos", "write --object NAME" },
	{ READERS, "-e --event", "write -s SOURCE" },
	{ READERS, "-k --vmlinux --kallsyms --symfs", "the profile holds its names; --exe FILE names a binary that has moved" },
	{ READERS, "--tui --gtk", "'ev5prof export -f html' makes a page to browse" },
	{ READERS, "-f --force", "leave it out, as a profile may be anybody's" },
};

bool is_among(const char *word, size_t length, const char *list)
{
	for (size_t size; *list; list += size + !!list[size]) {
		size = strcspn(list, " ");
		if (size == length && !strncmp(list, word, length))
			return true;
	}
	return false;
}

const char *perf_habit(const char *command, const char *typed)
{
	for (size_t i = 0; i < COUNT_OF(habits); i++)
		if (is_among(command, strlen(command), habits[i].commands) &&
		    is_among(typed, strcspn(typed, "="), habits[i].typed))
			return habits[i].advice;
	return NULL;
}

int refuse_perf_sort_key(const char *option, const char *keys)
{
	static const struct {
		const char *keys;
		const char *grouping;
	} groupings[] = {
		{ "srcline line", "line" }, { "sym symbol", "symbol" }, { "dso object", "object" },
		{ "pid tid thread", "thread" }, { "comm", "command" }, { "process", "process" }, { "cpu", "cpu" },
		{ "cgroup", "cgroup" },
	};

	for (size_t i = 0; i < COUNT_OF(groupings); i++) {
		for (const char *key = keys; *key; key += strspn(key, ",")) {
			size_t length = strcspn(key, ",");

			if (is_among(key, length, groupings[i].keys))
				return ev5_misuse("for perf's %s %s write --by %s", option, keys,
						  groupings[i].grouping);
			key += length;
		}
	}
	return 0;
}
