// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>

#include "recording_options.h"

static int set_target(struct ev5_target *target, enum ev5_target_kind kind)
{
	if (target->cgroup || (target->kind != EV5_TARGET_COMMAND && target->kind != kind))
		return ev5_misuse("choose one target among -a, -p, -t and --cgroup");
	target->kind = kind;
	return 0;
}

static int add_ids(struct ev5_target *target, enum ev5_target_kind kind, char *list)
{
	size_t before = target->ids.count;

	for (char *id; (id = strsep(&list, EV5_LIST_SEPARATORS));) {
		u64 number;

		if (!*id)
			continue;
		if (isalpha((u8)*id))
			return ev5_misuse("'%s' is no id; for the processes of that name write -p \"$(pgrep %s)\"", id, id);
		if (ev5_parse_number(id, "a process or thread id", INT32_MAX, &number))
			return -1;
		*ev5_push(&target->ids) = number;
	}
	if (target->ids.count == before)
		return ev5_misuse("the list of process or thread ids is empty");
	return set_target(target, kind);
}

static int set_stacks(struct ev5prof_config *config, const char *method)
{
	static const char *const methods[] = { "auto", "fp", "dwarf" };
	static const u32 flags[] = { EV5_STACKS_AUTO, EV5_STACKS_FP, EV5_STACKS_DWARF };
	int choice = parse_choice(method, "--stacks", methods, COUNT_OF(methods));

	if (choice < 0)
		return -1;
	config->flags = (config->flags & ~EV5_STACK_FLAGS) | flags[choice];
	return 0;
}

/* To the module a zero means the default, so it is refused here. */
static int take_size_option(struct ev5prof_config *config, int option)
{
	u64 size;

	if (option == OPTION_MAX_DEPTH ? ev5_parse_count(optarg, "the depth", UINT32_MAX, &size) :
					 ev5_parse_size(optarg, &size))
		return -1;
	if (!size)
		return ev5_misuse("a size or a depth must be more than '%s'", optarg);
	if (option == OPTION_MAX_DEPTH)
		config->max_depth = size;
	else if (option == OPTION_RING)
		config->ring_bytes = size;
	else if (option == OPTION_TABLE)
		config->table_bytes = size;
	else
		config->stack_bytes = (ev5_min(size, INT32_MAX) + 7) & ~7U;
	return 0;
}

/* perf's METHOD[,N], where N is the most frames for fp, and the most stack for dwarf. */
static int set_call_graph(struct ev5prof_config *config)
{
	const char *method = strsep(&optarg, ",");

	if (!is_among(method, strlen(method), "auto fp dwarf"))
		return ev5_misuse("--call-graph takes fp or dwarf, not '%s'; -g gives whole stacks", method);
	if (set_stacks(config, method))
		return -1;
	return optarg ? take_size_option(config, strcmp(method, "fp") ? OPTION_STACK_SIZE : OPTION_MAX_DEPTH) : 0;
}

static int set_duration(struct ev5_recording *recording)
{
	if (ev5_parse_duration(optarg, &recording->duration_ns))
		return -1;
	return recording->duration_ns ? 0 : ev5_misuse("-d must be more than '%s'", optarg);
}

static int set_bucket(struct ev5_sampling *sampling)
{
	if (ev5_parse_size(optarg, &sampling->zoom.bucket_bytes))
		return -1;
	if (__builtin_popcountll(sampling->zoom.bucket_bytes) != 1)
		return ev5_misuse("--bucket takes a power of two, not '%s'", optarg);
	return 0;
}

/* An object's name, or 0xSTART-0xEND. */
static int set_zoom(struct ev5_zooming *zoom, const char *text)
{
	const char *dash = strchrnul(text, '-');

	if (zoom->name || !*text)
		return ev5_misuse("--zoom takes one object");
	zoom->name = text;
	if (strncmp(text, "0x", 2) != 0)
		return 0;
	if (!*dash)
		return ev5_misuse("--zoom takes an object, 'kernel' or 0xSTART-0xEND, not '%s'", text);
	if (ev5_parse_number(ev5_words("%.*s", (int)(dash - text), text).text, "the zoom's start",
			     UINT64_MAX, &zoom->start) ||
	    ev5_parse_number(dash + 1, "the zoom's end", UINT64_MAX, &zoom->end))
		return -1;
	if (zoom->end <= zoom->start)
		return ev5_misuse("--zoom %s is empty: its end is exclusive, and must lie above its start", text);
	return 0;
}

int take_sink_option(struct ev5_recording *recording, int option)
{
	struct ev5_sampling *sampling = &recording->sampling;

	switch (option) {
	case OPTION_AGGREGATE:
		sampling->aggregate = true;
		return 0;
	case OPTION_ZOOM:
		return set_zoom(&sampling->zoom, optarg);
	case OPTION_BUCKET:
		return set_bucket(sampling);
	case OPTION_TABLE:
	case OPTION_RING:
		return take_size_option(&sampling->config, option);
	default:
		return take_sampling_option(recording, option);
	}
}

int take_recording_option(struct ev5_recording *recording, int option)
{
	struct ev5_sampling *sampling = &recording->sampling;
	struct ev5_target *target = &recording->target;
	static struct ev5_cpus cpus;

	switch (option) {
	case 'a':
		return set_target(target, EV5_TARGET_ALL);
	case 'p':
		return add_ids(target, EV5_TARGET_PROCESSES, optarg);
	case 't':
		return add_ids(target, EV5_TARGET_THREADS, optarg);
	case OPTION_CGROUP:
		if (set_target(target, EV5_TARGET_CGROUP))
			return -1;
		target->cgroup = optarg;
		return 0;
	case OPTION_ALL_CGROUPS:
		sampling->config.flags |= EV5PROF_CONFIG_CGROUP;
		return 0;
	case 'C':
		sampling->cpus = &cpus;
		return ev5_parse_cpus(optarg, &cpus);
	case 'd':
		return set_duration(recording);
	case 'g':
	case OPTION_STACKS:
		return set_stacks(&sampling->config, option == 'g' ? "auto" : optarg);
	case OPTION_CALL_GRAPH:
		return set_call_graph(&sampling->config);
	case OPTION_PRECISE:
		sampling->start_flags |= EV5PROF_START_PRECISE;
		return 0;
	case OPTION_NO_JITTER:
		sampling->start_flags &= ~EV5PROF_START_JITTER;
		sampling->start_flags |= EV5PROF_START_INSIST_JITTER;
		return 0;
	case OPTION_VALUES:
		sampling->config.flags |= EV5_VALUES_FLAGS;
		return 0;
	case OPTION_STACK_SIZE:
	case OPTION_MAX_DEPTH:
		return take_size_option(&sampling->config, option);
	default:
		return take_sink_option(recording, option);
	}
}

int check_stack_method(char **argv)
{
	const char *word = argv[optind], *before = argv[optind - 1];

	if (!word || *before != '-' || before[strlen(before) - 1] != 'g' ||
	    !is_among(word, strcspn(word, ","), "auto fp dwarf lbr"))
		return 0;
	return ev5_misuse("'-g %s' is ambiguous, as -g takes no value: write -g alone or --call-graph %s, or put -- before a program of that name",
			  word, word);
}

int check_sinks(const struct ev5_sampling *sampling)
{
	if (sampling->zoom.bucket_bytes && !sampling->zoom.name)
		return ev5_misuse("--bucket goes with --zoom");
	if (sampling->zoom.name && sampling->config.flags & (EV5_STACK_FLAGS | EV5_VALUES_FLAGS))
		return ev5_misuse("--zoom counts addresses alone, without stacks or values");
	return 0;
}

int complete_watched_recording(struct ev5_recording *recording, int argc, char **argv)
{
	if (check_stack_method(argv))
		return -1;
	if (optind < argc)
		return ev5_misuse("'%s' is one argument too many: this runs no command; for a program, give its -p PID",
				  argv[optind]);
	if (recording->target.kind == EV5_TARGET_COMMAND)
		recording->target.kind = EV5_TARGET_ALL;
	if (complete_sampling(recording))
		return -1;
	recording->output = NULL;
	recording->sampling.aggregate = true;
	return check_sinks(&recording->sampling);
}
