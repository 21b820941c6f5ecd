// SPDX-License-Identifier: GPL-2.0-only
/* The commands that go to a running collector. */
#include <unistd.h>

#include "base/bytes.h"
#include "base/draft.h"
#include "collector/collector.h"
#include "part.h"
#include "recording_options.h"

#define EXIT_UNHEALTHY	3

enum { OPTION_SOCKET = OPTION_FIRST_OWN, OPTION_RESET, OPTION_DISCARD };

struct call {
	struct ev5_request request;
	const char *socket;
	const char *file;
	bool json;
};

static u64 number(struct json_object *json, const char *key)
{
	return json_object_get_uint64(json_object_object_get(json, key));
}

static const char *text(struct json_object *json, const char *key)
{
	return json_object_get_string(json_object_object_get(json, key));
}

static double mebibytes(struct json_object *json, const char *key)
{
	return (double)number(json, key) / (1 << 20);
}

static void print_source_status(struct json_object *source)
{
	ev5_print_titled(stdout, "Source", "%s%s every %s%s: %llu samples, %.0f a second, %llu lost%s%s",
			 text(source, "source"), number(source, "synthetic") ? " (synthetic)" : "",
			 text(source, "every"), number(source, "held") ? "" : " (stopped by force)",
			 number(source, "samples"),
			 json_object_get_double(json_object_object_get(source, "samples_per_second")),
			 number(source, "lost"), ev5_if_any(number(source, "missed"), "missed").text,
			 ev5_if_any(number(source, "throttled"), "throttled").text);
}

static void print_bounds(struct json_object *bounds)
{
	struct ev5_bytes line = {};

	json_object_object_foreach(bounds, name, bound) {
		bool is_size = !strcmp(name, "memory") || !strcmp(name, "disk");
		struct ev5_words used = is_size ? ev5_size_words(number(bound, "used")) : ev5_words("%llu", number(bound, "used"));
		struct ev5_words limit = is_size ? ev5_size_words(number(bound, "limit")) : ev5_words("%llu", number(bound, "limit"));
		struct ev5_words part = ev5_words("%s%s %s of %s", line.count ? ", " : "", name, used.text,
						  text(bound, "limit") ? limit.text : "any");

		ev5_bytes_add(&line, part.text, strlen(part.text));
	}
	ev5_print_titled(stdout, "Bounds", "%.*s", (int)line.count, line.at);
	free(line.at);
}

static void print_troubles(struct json_object *status)
{
	struct json_object *problems = json_object_object_get(status, "problems");

	if (number(status, "sent") || number(status, "backlog") || number(status, "never_sent"))
		ev5_print_titled(stdout, "Command", "done with %llu files; %llu wait, of %s%s", number(status, "sent"),
				 number(status, "backlog"), ev5_size_words(number(status, "backlog_bytes")).text,
				 ev5_if_any(number(status, "never_sent"), "were given up").text);
	if (text(status, "last_error"))
		ev5_print_titled(stdout, "Failures", "%llu; the last: %s", number(status, "failures"),
				 text(status, "last_error"));
	for (size_t i = 0; problems && i < json_object_array_length(problems); i++)
		ev5_print_titled(stdout, "UNHEALTHY", "%s", json_object_get_string(json_object_array_get_idx(problems, i)));
}

static void print_status(struct json_object *status)
{
	struct json_object *sources = json_object_object_get(status, "sources");

	ev5_print_titled(stdout, "State", "%s, as process %llu for %s, on the %s back end",
			 text(status, "state"), number(status, "pid"),
			 ev5_duration_words(number(status, "uptime_ns")).text, text(status, "backend"));
	ev5_print_titled(stdout, "Target", "%s", text(status, "target"));
	ev5_print_titled(stdout, "Profile", "of the last %s%s%s",
			 ev5_duration_words(number(status, "elapsed_ns")).text,
			 ev5_if_any(number(status, "handed_over"), "samples in earlier ones").text,
			 ev5_if_any(number(status, "discarded"), "discarded by resets").text);
	for (size_t i = 0; sources && i < json_object_array_length(sources); i++)
		print_source_status(json_object_array_get_idx(sources, i));
	ev5_print_titled(stdout, "Memory", "%.1f MiB for %llu stacks and %llu processes, and %.1f MiB of buffers",
			 mebibytes(status, "resident_bytes"), number(status, "stacks"),
			 number(status, "processes"), mebibytes(status, "buffer_bytes"));
	if (text(status, "dir"))
		ev5_print_titled(stdout, "Series", "%llu files written to %s, one every %s",
				 number(status, "files"), text(status, "dir"),
				 ev5_duration_words(number(status, "every_ns")).text);
	if (text(status, "output"))
		ev5_print_titled(stdout, "At a stop", "saved to %s", text(status, "output"));
	if (json_object_object_get(status, "bounds"))
		print_bounds(json_object_object_get(status, "bounds"));
	print_troubles(status);
}

static char *outcome_words(const struct call *call, struct json_object *status)
{
	u64 samples = number(status, "samples");
	const char *place = text(status, "saved_to");

	switch (call->request.kind) {
	case EV5_DO_PAUSE:
		return ev5_format("paused, with %llu samples", samples);
	case EV5_DO_RESUME:
		return ev5_format("resumed, with %llu samples", samples);
	case EV5_DO_RESET:
		return ev5_format("reset; %llu samples are discarded", samples);
	case EV5_DO_STOP:
	case EV5_DO_STOP_AND_DISCARD:
		if (place)
			return ev5_format("stopped; the samples are in %s", place);
		return samples ? ev5_format("stopped; %llu samples are discarded", samples) :
				 ev5_format("stopped, with no samples to save");
	default:
		return ev5_format("%llu samples, %llu lost; next: ev5prof report -i %s", samples,
				  number(status, "lost"), call->file);
	}
}

/* Returns the exit status. */
static int show(const struct call *call, const struct ev5_reply *reply)
{
	struct json_object *status = json_tokener_parse(reply->text);
	bool is_unhealthy = call->request.kind == EV5_DO_STATUS && text(status, "healthy") && !number(status, "healthy");
	char *words;

	if (call->json) {
		ev5_json_print(stdout, json_object_get(status));
	} else if (call->request.kind == EV5_DO_STATUS) {
		print_status(status);
	} else {
		words = outcome_words(call, status);
		say(words);
		free(words);
	}
	json_object_put(status);
	return is_unhealthy ? EXIT_UNHEALTHY : 0;
}

static int ask(const struct call *call, int file, struct ev5_reply *reply)
{
	int err, connection = ev5_control_connect(call->socket);

	if (connection < 0)
		return -1;
	err = ev5_control_ask(connection, &call->request, file, reply);
	close(connection);
	return err;
}

static int save(struct call *call, struct ev5_reply *reply)
{
	bool resets = call->request.kind == EV5_DO_SAVE_AND_RESET;
	struct ev5_draft draft;
	int err;

	/* First, as a pipe may take long to get its reader. */
	if (ev5_draft_open(&draft, call->file))
		return -1;
	snprintf(call->request.file_name, sizeof(call->request.file_name), "%s", call->file);
	err = ask(call, draft.fd, reply);
	if (!err || (resets && reply->verdict == EV5_DONE_IN_PART))
		err = ev5_draft_publish_durably(&draft) ?: err;
	/* Unless the collector has said that it keeps them, these may be the only copy. */
	if (resets && reply->verdict != EV5_FAILED && lseek(draft.fd, 0, SEEK_END) > 0)
		ev5_draft_keep(&draft);
	return ev5_draft_close(&draft) ?: err;
}

static int parse(struct call *call, int argc, char **argv)
{
	bool saves = call->request.kind == EV5_DO_SAVE, stops = call->request.kind == EV5_DO_STOP;
	const struct option options[] = {
		JSON_OPTION,
		{ "socket", required_argument, NULL, OPTION_SOCKET },
		{ saves ? "reset" : stops ? "discard" : NULL, no_argument, NULL,
		  saves ? OPTION_RESET : OPTION_DISCARD },
		{}
	};
	int option;

	while ((option = next_option(argc, argv, "", options)) != OPTION_END) {
		if (option == OPTION_JSON)
			call->json = true;
		else if (option == OPTION_SOCKET)
			call->socket = optarg;
		else if (option == OPTION_RESET)
			call->request.kind = EV5_DO_SAVE_AND_RESET;
		else if (option == OPTION_DISCARD)
			call->request.kind = EV5_DO_STOP_AND_DISCARD;
		else
			return -1;
	}
	if (saves)
		call->file = optind < argc ? argv[optind] : EV5_DEFAULT_FILE;
	return expect_arguments(argc, argv, 0, saves);
}

static int command(enum ev5_order_kind kind, int argc, char **argv)
{
	struct call call = { { EV5_CONTROL_VERSION, kind } };
	struct ev5_reply reply = {};

	if (parse(&call, argc, argv) || (call.file ? save(&call, &reply) : ask(&call, -1, &reply)))
		return -1;
	return show(&call, &reply);
}

static int run(int argc, char **argv)
{
	static const char *const names[] = { "start", "status", "pause", "resume", "reset", "save", "stop" };
	static const enum ev5_order_kind kinds[] = {
		EV5_DO_STATUS, EV5_DO_PAUSE, EV5_DO_RESUME, EV5_DO_RESET, EV5_DO_SAVE, EV5_DO_STOP,
	};
	int part = parse_part(&argc, &argv, names, COUNT_OF(names));

	if (part < 0)
		return -1;
	return part ? command(kinds[part - 1], argc, argv) : collector_start(argc, argv);
}

const struct command collector_command = {
	"collector", "profile all the time, in the background",
	"collector start|status|pause|resume|reset|save|stop [OPTION]... [FILE]\n\n"
	"  start     begin to count, by default in all processes\n"
	"  status    rates, losses and bounds; exits with 3 if it is unhealthy\n"
	"  pause     stop the interrupts, and keep the counts\n"
	"  resume    go on\n"
	"  reset     discard the counts\n"
	"  save      write the counts to FILE (default: ev5prof.data), and go on\n"
	"  stop      save the counts, and end; a signal or 'stop --force' saves them too\n\n"
	"  --socket PATH         for any of them: another collector than the user's own\n"
	"  --json                for all but start: the status, as the command found it\n"
	"  --reset               for save: begin anew, with no sample in between\n"
	"  --discard             for stop, or for start and so any end: do not save\n\n"
	"For start:\n"
	"  --foreground          stay in the foreground, as systemd wants\n"
	"  --dir DIR             write a series of profiles there\n"
	"  --every DURATION      the time in each (default: 1m)\n"
	"  --keep SIZE           remove the oldest beyond this size (default: 1G), or 'all'\n"
	"  --format ev5prof|pprof  their format\n"
	"  --exec COMMAND        run this on each finished file, which is its $1, until\n"
	"                        it succeeds; its status 65 gives the file up\n"
	"  --exec-timeout DURATION  kill it after this long (default: 1m)\n"
	"  --memory SIZE         the most for one profile (default: 256M)\n"
	"  -o FILE               without --dir: where the end saves (default: ev5prof-DATE.data)\n"
	RECORDING_USAGE "\n"
	"Examples:\n"
	"  ev5prof collector start -g\n"
	"  ev5prof collector save --reset morning.data\n"
	"  ev5prof collector start -g --every 1m --dir /var/lib/ev5prof --keep 1G\n", run
};
