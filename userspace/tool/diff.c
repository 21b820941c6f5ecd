// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "analysis/diff.h"
#include "tool.h"

enum { OPTION_FAIL_ABOVE = OPTION_FIRST_OWN, OPTION_ABSOLUTE, OPTION_SHARES };
enum format { TABLE, JSON, HTML, FORMATS };

static const char *const formats[FORMATS] = { "table", "json", "html" };

struct request {
	struct ev5_view_options view;
	/* Negative until one is named. */
	int format;
	const char *path;
	u64 limit;
	enum ev5_basis basis;
	/* Not a number without --fail-above. */
	double tolerated;
};

static const struct option options[] = {
	VIEW_OPTIONS,
	INLINE_OPTION,
	JSON_OPTION,
	{ "format", required_argument, NULL, 'f' },
	{ "output", required_argument, NULL, 'o' },
	{ "limit", required_argument, NULL, 'n' },
	{ "absolute", no_argument, NULL, OPTION_ABSOLUTE },
	{ "shares", no_argument, NULL, OPTION_SHARES },
	{ "fail-above", required_argument, NULL, OPTION_FAIL_ABOVE },
	{}
};

static int set_basis(struct request *request, enum ev5_basis basis)
{
	if (request->basis && request->basis != basis)
		return ev5_misuse("--absolute and --shares exclude each other");
	request->basis = basis;
	return 0;
}

static int take_option(struct request *request, int option)
{
	switch (option) {
	case 'i':
		return ev5_misuse("name the profiles without -i: ev5prof diff BEFORE AFTER");
	case 'f':
		request->format = parse_choice(optarg, "-f", formats, FORMATS);
		return request->format < 0 ? -1 : 0;
	case OPTION_JSON:
		request->format = JSON;
		return 0;
	case 'o':
		request->path = optarg;
		return 0;
	case 'n':
		return ev5_parse_number(optarg, "the number of rows", SIZE_MAX, &request->limit);
	case OPTION_ABSOLUTE:
		return set_basis(request, EV5_BY_COST);
	case OPTION_SHARES:
		return set_basis(request, EV5_BY_SHARES);
	case OPTION_FAIL_ABOVE:
		return parse_percent(optarg, "--fail-above", &request->tolerated);
	default:
		return take_view_option(&request->view, option);
	}
}

static enum format format_of_name(const char *path)
{
	const char *dot = path ? strrchr(path, '.') : NULL;

	for (enum format format = JSON; dot && format < FORMATS; format++)
		if (!strcasecmp(dot + 1, formats[format]))
			return format;
	return TABLE;
}

static struct ev5_names copy_names(const struct ev5_names *names)
{
	struct ev5_names copy = {};

	ev5_each(name, names)
		*ev5_push(&copy) = *name;
	return copy;
}

/* A view takes over its options' lists, so the second needs its own. */
static struct ev5_view_options copy_options(struct ev5_view_options wanted)
{
	wanted.executables = copy_names(&wanted.executables);
	wanted.processes = copy_names(&wanted.processes);
	wanted.threads = copy_names(&wanted.threads);
	wanted.objects = copy_names(&wanted.objects);
	wanted.cgroups = copy_names(&wanted.cgroups);
	wanted.without = copy_names(&wanted.without);
	return wanted;
}

static int open_side(struct ev5_view *view, struct ev5_view_options wanted, const char *path)
{
	*ev5_push(&wanted.inputs) = path;
	wanted.loading.ignore_cpus = true;
	wanted.loading.ignore_threads = true;
	if (!ev5_view_open(view, &wanted))
		return 0;
	return strstr(ev5_error(), path) ? -1 : ev5_fail("%s: %s", path, ev5_error());
}

/* Returns the exit status. */
static int judge(const struct ev5_diff *diff, double tolerated)
{
	struct ev5_gate gate = ev5_diff_gate(diff, tolerated);
	char *words = ev5_format("%s %s", gate.outcome == EV5_GATE_UNDECIDED ? "cannot judge:" :
					   gate.row ? gate.row->symbol : "a regression:", gate.reason);

	if (gate.outcome != EV5_GATE_PASSED)
		say(words);
	else if (diff->doubt)
		say(ev5_words("passed by shares alone, since %s", diff->doubt).text);
	free(words);
	return gate.outcome;
}

static int compare(const struct request *request, struct ev5_view views[EV5_SIDES],
		   struct output *output)
{
	struct ev5_diff diff;
	int err = ev5_diff_build(&diff, views, request->basis);

	if (!err && request->format == HTML)
		ev5_diff_print_html(&diff, output->file);
	else if (!err && request->format == JSON)
		ev5_json_print(output->file, ev5_diff_json(&diff, request->limit));
	else if (!err)
		ev5_diff_print(&diff, request->limit, output->file);
	err = output_close(output, err);
	if (!err && output->keep_old)
		say(ev5_words("wrote %s; next: xdg-open %s", output->path, output->path).text);
	if (!err && !isnan(request->tolerated))
		err = judge(&diff, request->tolerated);
	ev5_diff_free(&diff);
	return err;
}

static int diff_files(const struct request *request, char **paths)
{
	const char *path = request->path ?: request->format == HTML ? "ev5prof-diff.html" : NULL;
	struct ev5_view_options second;
	struct ev5_view views[EV5_SIDES];
	struct ev5_view *before = &views[EV5_BEFORE];
	struct output output;
	int err;

	if (output_open(&output, path, &(struct ev5_names){ (const char **)paths, EV5_SIDES }, false))
		return -1;
	output.keep_old = path != request->path;
	if (open_side(before, copy_options(request->view), paths[EV5_BEFORE])) {
		ev5_view_close(before);
		return output_close(&output, -1);
	}
	second = request->view;
	second.source = ev5_text(&before->profile,
				 ev5_source_at(&before->profile, before->source)->name);
	err = open_side(&views[EV5_AFTER], second, paths[EV5_AFTER]);
	err = err ? output_close(&output, err) : compare(request, views, &output);
	ev5_view_close(&views[EV5_AFTER]);
	ev5_view_close(before);
	return err;
}

static int run(int argc, char **argv)
{
	struct request request = { .format = -1, .tolerated = NAN };
	int option, status;

	while ((option = next_option(argc, argv, VIEW_LETTERS "f:o:n:", options)) != OPTION_END)
		if (take_option(&request, option))
			return -1;
	if (expect_arguments(argc, argv, EV5_SIDES, EV5_SIDES))
		return -1;
	if (request.format < 0)
		request.format = format_of_name(request.path);
	status = diff_files(&request, argv + optind);
	if (status >= 0 || isnan(request.tolerated) || ev5_error_is_misuse())
		return status;
	/* To a gate's caller, status 1 means a regression. */
	say(ev5_error());
	return EV5_GATE_UNDECIDED;
}

const struct command diff_command = {
	"diff", "what grew and what shrank between two profiles",
	"diff [OPTION]... BEFORE AFTER\n\n"
	"  --fail-above PERCENT  exit 1 if the total or a function grew by more than this,\n"
	"                      3 if the profiles cannot tell, and else 0\n"
	"  --absolute          compare cost; the default if both ran a command to its end\n"
	"  --shares            compare shares; the default otherwise\n"
	"  -f table|json|html  default: by the ending of -o, or else a table\n"
	"  --json              the same as -f json\n"
	"  -o FILE             default: standard output, or ev5prof-diff.html\n"
	"  -n, --limit N       only the first N rows\n"
	"  --inline            show inlined functions as functions of their own\n"
	VIEW_FILTER_USAGE
	"\nExamples:\n"
	"  ev5prof diff ev5prof.data.old ev5prof.data\n"
	"  ev5prof diff main.data branch.data -o changes.html\n"
	"  ev5prof diff main.data branch.data --fail-above 10 -n 20\n", run
};
