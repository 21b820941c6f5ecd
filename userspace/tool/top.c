// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include "analysis/report.h"
#include "recording_options.h"
#include "screen.h"
#include "terminal.h"

#define PLAIN_ROWS	20
/* The last of them has the columns' titles. */
#define HEADER_LINES	4
#define KEYS		"s source   g grouping   t self/total   p pause   r reset   q quit"

enum { OPTION_BY = OPTION_FIRST_AFTER_RECORDING, OPTION_EVERY, OPTION_COUNT };

struct top {
	struct watcher watcher;
	/* The source's row, less one. */
	size_t source;
	enum ev5_grouping by;
	enum ev5_order order;
	u64 every_ns;
	u64 rows;
	/* Refreshes until the end, or zero. */
	u64 count;
	bool plain;
};

static const enum ev5_grouping groupings[] = {
	EV5_BY_SYMBOL, EV5_BY_OBJECT, EV5_BY_PROCESS, EV5_BY_THREAD, EV5_BY_CPU,
};

static bool on_screen;
/* The last note, escaped. It stays on the screen, where standard error would not. */
static char *note;

static void keep_note(const char *text)
{
	free(note);
	note = ev5_escape(text, "");
}

static void say_or_keep(const char *text)
{
	(on_screen ? keep_note : say)(text);
}

static void print_header(const struct top *top, const struct ev5_session *session,
			 const struct ev5_view *view, FILE *out)
{
	const struct ev5_profile *profile = &view->profile;
	const struct ev5_source *source = ev5_source_at(profile, view->source);
	const struct ev5_sums *sums = &view->sums[view->source];
	struct ev5_account account = ev5_session_account(session, view->source);
	struct ev5_status status = ev5_session_status(session);

	fprintf(out, "%s%s every %s, by %s; %s back end; ", ev5_text(profile, source->name),
		source->flags & EV5PROF_SOURCE_SYNTHETIC ? " (synthetic)" : "",
		ev5_interval_words(source->interval, source->flags & EV5PROF_SOURCE_TIME_UNIT).text,
		ev5_grouping_names[top->by],
		ev5_backend_name(ev5_profile_fact(profile, EV5_FACT_BACKEND)->number));
	ev5_print_escaped(out, ev5_text(profile, ev5_profile_fact(profile, EV5_FACT_TARGET)->text));
	fprintf(out, "\n%s%llu samples in %.0f s%s, %llu lost%s%s\n\n",
		status.is_paused ? "PAUSED: " : "", sums->samples,
		(double)status.sampling_ns / NS_PER_S,
		ev5_if_any(sums->idle_samples, "idle").text, ev5_account_lost(&account),
		ev5_if_any(account.missed, "missed").text, ev5_if_any(account.throttled, "throttled").text);
}

static int print_page(const struct top *top, struct ev5_session *session, size_t rows, FILE *out)
{
	struct ev5_profile *profile = ev5_session_profile(session);
	struct ev5_report_options options = { top->by, .limit = rows };
	struct ev5_report report;
	struct ev5_view view;
	int err;

	if (ev5_session_settle(session))
		return -1;
	ev5_session_name(session, true);
	ev5_view_borrow(&view, profile, &(struct ev5_view_options){
		.source = ev5_text(profile, ev5_source_at(profile, 1 + top->source)->name)
	});
	if (view.has_stacks && top->by <= EV5_BY_OBJECT)
		options.order = top->order;
	err = ev5_report_build(&report, &view, &options);
	if (!err) {
		print_header(top, session, &view, out);
		ev5_report_print_briefly(&report, out);
	}
	ev5_report_free(&report);
	ev5_view_return(&view, profile);
	return err;
}

static int show_on_screen(struct top *top, struct ev5_session *session)
{
	size_t rows = screen_lines() - ev5_min(screen_lines() - 1, HEADER_LINES), length;
	char *page = NULL;
	FILE *out = open_memstream(&page, &length);
	int err;

	if (!out)
		return ev5_fail("out of memory");
	err = print_page(top, session, top->rows ?: rows, out);
	fclose(out);
	if (!err)
		screen_show(page, HEADER_LINES - 1, note ?: "", KEYS);
	free(page);
	return err;
}

/* Returns 1 if the reader has gone. */
static int show(struct top *top, struct ev5_session *session)
{
	if (on_screen)
		return show_on_screen(top, session);
	if (print_page(top, session, top->rows ?: PLAIN_ROWS, stdout))
		return -1;
	putchar('\n');
	if (!fflush(stdout))
		return 0;
	if (errno != EPIPE)
		return ev5_fail("cannot write the output: %s", strerror(errno));
	clearerr(stdout);
	return 1;
}

static enum ev5_grouping next_grouping(enum ev5_grouping by)
{
	for (size_t i = 1; i < COUNT_OF(groupings); i++)
		if (groupings[i - 1] == by)
			return groupings[i];
	return groupings[0];
}

static int take_key(struct top *top, struct ev5_session *session, int key)
{
	struct ev5_status status = ev5_session_status(session);

	switch (key) {
	case 's':
		top->source = (top->source + 1) % status.sources;
		if (status.sources == 1)
			keep_note("there is one source; start with -s two or three times for more");
		return 0;
	case 'g':
		top->by = next_grouping(top->by);
		return 0;
	case 't':
		top->order = top->order == EV5_ORDER_TOTAL ? EV5_ORDER_SAMPLES : EV5_ORDER_TOTAL;
		if (!ev5_profile_has_stacks(ev5_session_profile(session)))
			keep_note("totals need stacks; start with -g");
		return 0;
	case 'p':
	case ' ':
		return ev5_session_pause(session, !status.is_paused);
	case 'r':
		if (ev5_session_settle(session))
			return -1;
		ev5_session_renew(session);
		return 0;
	default:
		return key == 'q';
	}
}

static int begin(struct watcher *watcher, struct ev5_session *session)
{
	struct top *top = (struct top *)watcher;

	disable_progress();
	watcher->due_ns = ev5_now() + top->every_ns;
	on_screen = !top->plain && screen_open();
	if (!on_screen)
		return 0;
	watcher->fd = isatty(STDIN_FILENO) ? STDIN_FILENO : -1;
	return show(top, session);
}

static int step(struct watcher *watcher, struct ev5_session *session, bool readable)
{
	struct top *top = (struct top *)watcher;
	bool due = ev5_now() >= watcher->due_ns, changed = false;
	int verdict = 0, key;

	while (!verdict && (key = screen_key()) != SCREEN_NO_KEY) {
		verdict = take_key(top, session, key);
		changed = true;
	}
	if (verdict || (!due && !changed))
		return verdict;
	verdict = show(top, session);
	if (due)
		watcher->due_ns = ev5_now() + top->every_ns;
	return verdict ?: due && top->count && !--top->count;
}

static int take_option(struct top *top, struct ev5_recording *recording, int option)
{
	const char *names[COUNT_OF(groupings)];
	int choice;

	switch (option) {
	case OPTION_BY:
		for (size_t i = 0; i < COUNT_OF(groupings); i++)
			names[i] = ev5_grouping_names[groupings[i]];
		choice = parse_choice(optarg, "--by", names, COUNT_OF(names));
		top->by = groupings[choice < 0 ? 0 : choice];
		return choice < 0 ? -1 : 0;
	case OPTION_EVERY:
		if (ev5_parse_duration(optarg, &top->every_ns))
			return -1;
		return top->every_ns ? 0 : ev5_misuse("--every must be more than '%s'", optarg);
	case OPTION_COUNT:
		return ev5_parse_count(optarg, "the number of refreshes", UINT64_MAX, &top->count);
	case 'n':
		return ev5_parse_count(optarg, "the number of rows", SIZE_MAX, &top->rows);
	case OPTION_STDIO:
		top->plain = true;
		return 0;
	case 'o':
	case OPTION_VALUES:
		return ev5_misuse("top keeps no profile, so it takes neither -o nor --values: use record");
	default:
		return take_recording_option(recording, option);
	}
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		RECORDING_OPTIONS,
		STDIO_OPTION,
		{ "by", required_argument, NULL, OPTION_BY },
		{ "every", required_argument, NULL, OPTION_EVERY },
		{ "count", required_argument, NULL, OPTION_COUNT },
		{ "limit", required_argument, NULL, 'n' },
		{}
	};
	struct top top = { { -1, 0, begin, step }, .every_ns = NS_PER_S };
	struct ev5_recording recording = {
		.sampling.start_flags = EV5PROF_START_JITTER,
		.watcher = &top.watcher,
	};
	struct ev5_outcome outcome;
	int option, err;

	while ((option = next_option(argc, argv, RECORDING_LETTERS "n:", options)) != OPTION_END)
		if (take_option(&top, &recording, option))
			return -1;
	err = complete_watched_recording(&recording, argc, argv);
	recording.sampling.say = say_or_keep;
	err = err ?: ev5_record(&recording, &outcome);
	screen_close();
	if (note && !err)
		fprintf(stderr, "ev5prof: %s\n", note);
	free(note);
	free(recording.target.ids.at);
	return err;
}

const struct command top_command = {
	"top", "watch where the time goes, live",
	"top [OPTION]...\n\n"
	"  --by symbol|object|process|thread|cpu  the first grouping\n"
	"  --every DURATION      between refreshes (default: 1s)\n"
	"  --count N             end after N refreshes\n"
	"  -n, --limit N         only the first N rows\n"
	"  --stdio               print each refresh in turn, also on a terminal\n"
	SAMPLES_USAGE "\n"
	"Counts run from the start or the last reset, by default in all processes. When the\n"
	"output is no terminal, each refresh is printed in turn.\n"
	"Keys: " KEYS "\n\n"
	"Examples:\n"
	"  ev5prof top -g\n"
	"  ev5prof top -p 1234 -s time -s dcache-misses\n"
	"  ev5prof top --count 1 --every 10s -n 5 >> hot.log\n", run
};
