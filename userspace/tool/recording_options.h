/* SPDX-License-Identifier: GPL-2.0-only */
/* The options that record, collector start and top have in common. */
#ifndef EV5_RECORDING_OPTIONS_H
#define EV5_RECORDING_OPTIONS_H

#include "tool.h"

enum {
	OPTION_STACKS = OPTION_FIRST_OWN,
	OPTION_STACK_SIZE,
	OPTION_MAX_DEPTH,
	OPTION_ALL_CGROUPS,
	OPTION_CALL_GRAPH,
	OPTION_PRECISE,
	OPTION_NO_JITTER,
	OPTION_VALUES,
	OPTION_AGGREGATE,
	OPTION_TABLE,
	OPTION_RING,
	OPTION_ZOOM,
	OPTION_BUCKET,
	OPTION_FIRST_AFTER_RECORDING,
};

/* Where samples are kept; a replay takes these too. */
#define SINK_OPTIONS						\
	{ "aggregate", no_argument, NULL, OPTION_AGGREGATE },	\
	{ "table", required_argument, NULL, OPTION_TABLE },	\
	{ "ring", required_argument, NULL, OPTION_RING },	\
	{ "zoom", required_argument, NULL, OPTION_ZOOM },	\
	{ "bucket", required_argument, NULL, OPTION_BUCKET }

#define RECORDING_LETTERS	"s:o:ap:t:C:d:ge:F:c:"
#define RECORDING_OPTIONS						\
	SAMPLING_OPTIONS,						\
	SINK_OPTIONS,							\
	{ "all", no_argument, NULL, 'a' },				\
	{ "pid", required_argument, NULL, 'p' },			\
	{ "tid", required_argument, NULL, 't' },			\
	{ "cgroup", required_argument, NULL, OPTION_CGROUP },		\
	{ "all-cgroups", no_argument, NULL, OPTION_ALL_CGROUPS },	\
	{ "cpu", required_argument, NULL, 'C' },			\
	{ "duration", required_argument, NULL, 'd' },			\
	{ "stacks", required_argument, NULL, OPTION_STACKS },		\
	{ "stack-size", required_argument, NULL, OPTION_STACK_SIZE },	\
	{ "max-depth", required_argument, NULL, OPTION_MAX_DEPTH },	\
	{ "event", required_argument, NULL, 'e' },			\
	{ "freq", required_argument, NULL, 'F' },			\
	{ "call-graph", required_argument, NULL, OPTION_CALL_GRAPH },	\
	{ "all-cpus", no_argument, NULL, 'a' },				\
	{ "all-user", no_argument, NULL, OPTION_USER },			\
	{ "all-kernel", no_argument, NULL, OPTION_KERNEL },		\
	{ "precise", no_argument, NULL, OPTION_PRECISE },		\
	{ "no-jitter", no_argument, NULL, OPTION_NO_JITTER },		\
	{ "values", no_argument, NULL, OPTION_VALUES }

#define SAMPLES_USAGE										\
	"  -s SOURCE[@INTERVAL]  what to sample; up to three (default: time)\n"			\
	"  -e SOURCE             the same, as perf spells it\n"					\
	"  -F HZ                 samples of time each second: -F 99 is -s time@99Hz\n"		\
	"  -c COUNT              events between samples, for sources with no @INTERVAL\n"	\
	"  --precise             the PMU records the exact instruction (x86's PEBS or IBS)\n"	\
	"  -g                    whole stacks; the same as --stacks auto\n"			\
	"  --stacks auto|fp|dwarf  fp is cheaper, if all code has frame pointers\n"		\
	"  --call-graph fp|dwarf  the same, as perf spells it\n"				\
	"  --stack-size SIZE     the most stack to copy, unless by fp (default: 64k)\n"	\
	"  --max-depth N         the most frames (default: 127)\n"				\
	"  -a                    all processes\n"						\
	"  -p PID[,PID]...       these processes, with all their threads and descendants\n"	\
	"  -t TID[,TID]...       these threads, and those that they start\n"			\
	"  --cgroup DIR          a cgroup and those below it\n"					\
	"  -C CPUS               only on these CPUs, such as 0,2-5\n"				\
	"  -d DURATION           end after this long\n"						\
	"  --user, --kernel      only that mode\n"						\
	"  --zoom OBJECT         only a histogram of this file, 'kernel' or 0xSTART-0xEND\n"	\
	"  --bucket BYTES        the size of its buckets, a power of two\n"			\
	"  --no-jitter           equal periods, at the risk of lockstep with the program\n"	\
	"  --ring SIZE           the buffer for each CPU, a power of two\n"			\
	"  --table SIZE          likewise the table that counts (default: 2M)\n"
#define RECORDING_USAGE \
	SAMPLES_USAGE "  --values              the commonest values of each instruction's operands\n"

int take_sink_option(struct ev5_recording *recording, int option);
int take_recording_option(struct ev5_recording *recording, int option);
/* Refuses '-g dwarf', where the first argument is hardly meant as a command. */
int check_stack_method(char **argv);
/* Refuses the options that exclude each other. */
int check_sinks(const struct ev5_sampling *sampling);
/* For a command that takes no other, and keeps its profile in memory. */
int complete_watched_recording(struct ev5_recording *recording, int argc, char **argv);

#endif
