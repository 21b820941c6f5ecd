/* SPDX-License-Identifier: GPL-2.0-only */
/* What the commands share. Each returns its exit status, or -1 having set an error. */
#ifndef EV5_TOOL_H
#define EV5_TOOL_H

#include <getopt.h>

#include "analysis/view.h"
#include "base/draft.h"
#include "base/grid.h"
#include "base/text.h"
#include "device/device.h"
#include "profile/file.h"
#include "recording/recording.h"

struct command {
	const char *name;
	const char *summary;
	const char *usage;
	int (*run)(int argc, char **argv);
};

extern const struct command list_command, query_command, set_command, start_command, stop_command,
	status_command, dump_command, record_command, report_command, annotate_command,
	export_command, emu_command, values_command, diff_command, top_command, collector_command,
	check_command, archive_command, stat_command, script_command;

/* Options that have no letter, and that several commands take. */
enum {
	OPTION_END = -1,
	OPTION_BAD = '?',
	OPTION_JSON = 256,
	OPTION_EXE,
	OPTION_PROCESS,
	OPTION_THREAD,
	OPTION_OBJECT,
	OPTION_CGROUP,
	OPTION_TIME,
	OPTION_STATE,
	OPTION_BUSY,
	OPTION_WITHOUT,
	OPTION_IDLE,
	OPTION_CHARGE_SYSCALLS,
	OPTION_INLINE,
	OPTION_USER,
	OPTION_KERNEL,
	OPTION_STDIO,
	OPTION_FIRST_OWN,
};

#define JSON_OPTION	{ "json", no_argument, NULL, OPTION_JSON }
/* perf's. Text is what the commands print anyway. */
#define STDIO_OPTION	{ "stdio", no_argument, NULL, OPTION_STDIO }

/* getopt_long() that serves --help, and sets an error where it returns OPTION_BAD. */
int next_option(int argc, char **argv, const char *letters, const struct option *options);
/* For a command whose only option is the flag @name, if that is not NULL. */
int parse_flag(int argc, char **argv, const char *name, bool *flag);
int expect_arguments(int argc, char **argv, int least, int most);
int parse_choice(const char *text, const char *what, const char *const *choices, size_t count);
/* One escaped line on standard error. */
void say(const char *text);
/* The tool's part of the library's errors and notes; see struct ev5_front. */
void add_way_out(enum ev5_cause cause, const char *subject, char *text, size_t size);

/* What to do instead of one of perf's options, or for "ev5prof" one of its commands; or NULL. */
const char *perf_habit(const char *command, const char *typed);
/* Fails, naming the equivalent, if one of @keys is a key that perf sorts by. */
int refuse_perf_sort_key(const char *option, const char *keys);
/* Whether the first @length bytes of @word are one of the words in @list. */
bool is_among(const char *word, size_t length, const char *list);

void json_source(struct json_object *json, const struct ev5prof_query *query);
int print_source(struct ev5_device *device, const struct ev5_spec *spec, bool json);
struct ev5_words interval_words(const struct ev5prof_query *query,
				const struct ev5prof_interval *interval);
struct ev5_words query_name(const struct ev5prof_query *query);
/* The sources that run. Returns how many, or -1. */
int query_running(struct ev5_device *device, struct ev5prof_query running[EV5PROF_COUNTERS]);

/* The options of the commands that make a profile. */
#define SAMPLING_OPTIONS					\
	{ "source", required_argument, NULL, 's' },		\
	{ "output", required_argument, NULL, 'o' },		\
	{ "user", no_argument, NULL, OPTION_USER },		\
	{ "kernel", no_argument, NULL, OPTION_KERNEL }

int take_sampling_option(struct ev5_recording *recording, int option);
/* Once all options are taken. */
int complete_sampling(struct ev5_recording *recording);
/* "; next: ev5prof report ..." for a profile that can be read from @output, and else empty. To be freed. */
char *next_step_words(const char *output);
void say_totals(const struct ev5_account *totals, const char *output);

/* The options of the commands that read one. */
#define VIEW_LETTERS	"i:s:C:"
#define VIEW_OPTIONS							\
	{ "input", required_argument, NULL, 'i' },			\
	{ "source", required_argument, NULL, 's' },			\
	{ "cpu", required_argument, NULL, 'C' },			\
	{ "exe", required_argument, NULL, OPTION_EXE },			\
	{ "process", required_argument, NULL, OPTION_PROCESS },		\
	{ "pid", required_argument, NULL, OPTION_PROCESS },		\
	{ "thread", required_argument, NULL, OPTION_THREAD },		\
	{ "tid", required_argument, NULL, OPTION_THREAD },		\
	{ "object", required_argument, NULL, OPTION_OBJECT },		\
	{ "cgroup", required_argument, NULL, OPTION_CGROUP },		\
	{ "time", required_argument, NULL, OPTION_TIME },		\
	{ "state", required_argument, NULL, OPTION_STATE },		\
	{ "busy", no_argument, NULL, OPTION_BUSY },			\
	{ "without", required_argument, NULL, OPTION_WITHOUT },		\
	{ "idle", no_argument, NULL, OPTION_IDLE },			\
	STDIO_OPTION,							\
	{ "charge-syscalls", no_argument, NULL, OPTION_CHARGE_SYSCALLS }
#define INLINE_OPTION	{ "inline", no_argument, NULL, OPTION_INLINE }
#define VIEW_USAGE									\
	"  -i FILE|DIR         the profile (default: ev5prof.data) or a perf.data, also\n" \
	"                      without -i; several, or a collector's folder, are merged\n" \
	VIEW_FILTER_USAGE
#define VIEW_FILTER_USAGE								\
	"  -s SOURCE           the source (default: the first recorded)\n"		\
	"  --process PID|NAME  only this process; like the next three, it may be repeated\n" \
	"  --thread TID|NAME   only this thread\n"					\
	"  --object NAME|PATH  only samples in this object\n"				\
	"  --cgroup PATH|NAME  only this cgroup, unit or container, and those below it\n" \
	"  -C CPUS             only these CPUs\n"					\
	"  --time FROM-TO      only this part, from the start: 1.5s-3s, 10s-, -500ms\n"	\
	"  --state STATE       running, waiting, runnable, asleep, blocked or stopped; only\n" \
	"                      samples in these states, after 'record --wall'\n"	\
	"  --busy              leave out threads that only waited, in one place\n"	\
	"  --without FUNCTION  leave out samples with it in their stack; may be repeated\n" \
	"  --idle              include the idle task\n"					\
	"  --charge-syscalls   charge the kernel's time to the system-call instruction\n" \
	"  --exe FILE          names for a trace, or a copy of a file that has moved\n"

/* parse_choice() for the next word of a list, which it takes off @list. The list is done when it is empty. */
int take_choice(const char **list, const char *what, const char *const *choices, size_t count);
int parse_percent(const char *text, const char *what, double *percent);
int take_view_option(struct ev5_view_options *options, int option);
/* The remaining arguments are profiles, as if each had an -i. */
void take_inputs(struct ev5_view_options *options, int argc, char **argv);
/* The same, but for the one that names a function, which it returns. NULL if none does. */
const char *take_symbol_and_inputs(struct ev5_view_options *options, int argc, char **argv);

/* A file that takes its name only once it is whole, or standard output. */
struct output {
	/* NULL for standard output. */
	const char *path;
	FILE *file;
	struct ev5_draft draft;
	/* Keeps a file of that name as .old. */
	bool keep_old;
};

enum profile_kind { NO_PROFILE, OWN_PROFILE, ARCHIVED_PROFILE, PERFS_PROFILE };

/* By its content, which also covers links and the files of a collector's folder. */
enum profile_kind kind_of_profile(const char *path);
/*
 * Refuses to replace a profile or one of the @inputs, and grants no more than those do. "-" is standard
 * output, and so is NULL, which is for text that may go to a log and leaves the mode of that alone.
 */
int output_open(struct output *output, const char *path, const struct ev5_names *inputs, bool is_secret);
/* Publishes the file unless @err is set, and returns that or an error of its own. */
int output_close(struct output *output, int err);
/* Refuses a place where a profile would be lost, such as a terminal. */
int check_profile_output(const char *path);

#endif
