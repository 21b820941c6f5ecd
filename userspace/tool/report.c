// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/tree.h"
#include "tool.h"

#define PLAIN_WAKERS		5
#define DEFAULT_FOLD_PERCENT	1.0

enum {
	OPTION_BY = OPTION_FIRST_OWN,
	OPTION_SORT,
	OPTION_SYMBOL,
	OPTION_CALLS,
	OPTION_RATIO,
	OPTION_CHILDREN,
	OPTION_NO_CHILDREN,
	OPTION_SLICE,
	OPTION_TREE,
	OPTION_INVERTED,
	OPTION_FOLD,
};

struct request {
	struct ev5_view_options view;
	struct ev5_report_options report;
	struct ev5_tree_options tree;
	bool is_tree;
	const char *path;
	bool json;
};

static const struct option options[] = {
	VIEW_OPTIONS,
	INLINE_OPTION,
	JSON_OPTION,
	{ "by", required_argument, NULL, OPTION_BY },
	{ "sort", required_argument, NULL, OPTION_SORT },
	{ "symbol", required_argument, NULL, OPTION_SYMBOL },
	{ "limit", required_argument, NULL, 'n' },
	{ "output", required_argument, NULL, 'o' },
	{ "calls", no_argument, NULL, OPTION_CALLS },
	{ "ratio", required_argument, NULL, OPTION_RATIO },
	{ "children", no_argument, NULL, OPTION_CHILDREN },
	{ "no-children", no_argument, NULL, OPTION_NO_CHILDREN },
	{ "slice", required_argument, NULL, OPTION_SLICE },
	{ "tree", no_argument, NULL, OPTION_TREE },
	{ "inverted", no_argument, NULL, OPTION_INVERTED },
	{ "fold", required_argument, NULL, OPTION_FOLD },
	{}
};

static int parse_keys(struct ev5_report_options *report, const char *list)
{
	u32 keys = 0;

	report->further_keys = 0;
	do {
		int key = take_choice(&list, "--by", ev5_grouping_names, EV5_GROUPINGS);

		if (key < 0)
			return -1;
		if (keys & 1U << key)
			return ev5_misuse("--by has %s twice", ev5_grouping_names[key]);
		*(keys ? &report->then_by[report->further_keys++] : &report->by) = key;
		keys |= 1U << key;
	} while (*list);
	return 0;
}

static int parse_slice(const char *text, u64 *ns)
{
	if (ev5_parse_duration(text, ns))
		return -1;
	return *ns >= NS_PER_US ? 0 : ev5_misuse("--slice must be at least 1us, not '%s'", text);
}

/* The options that say what the rows are. */
static int take_shape(struct request *request, int option)
{
	switch (option) {
	case OPTION_BY:
		return parse_keys(&request->report, optarg);
	case OPTION_SLICE:
		return parse_slice(optarg, &request->report.slice_ns);
	case OPTION_CALLS:
		request->report.calls = true;
		return 0;
	case OPTION_TREE:
	case OPTION_INVERTED:
		request->is_tree = true;
		request->tree.inverted |= option == OPTION_INVERTED;
		return 0;
	case OPTION_FOLD:
		request->is_tree = true;
		if (parse_percent(optarg, "--fold", &request->tree.fold_percent))
			return -1;
		return request->tree.fold_percent <= 100 ? 0 : ev5_misuse("--fold must be at most 100%%, not '%s'", optarg);
	default:
		return take_view_option(&request->view, option);
	}
}

static int take_option(struct request *request, int option)
{
	static const char *const orders[] = { "samples", "total", "address" };
	struct ev5_report_options *report = &request->report;
	u64 limit;
	int choice;

	switch (option) {
	case OPTION_SORT:
		choice = refuse_perf_sort_key("--sort", optarg) ?:
			 parse_choice(optarg, "--sort", orders, COUNT_OF(orders));
		report->order = choice;
		return choice < 0 ? -1 : 0;
	case OPTION_CHILDREN:
	case OPTION_NO_CHILDREN:
		report->order = option == OPTION_CHILDREN ? EV5_ORDER_TOTAL : EV5_ORDER_SAMPLES;
		return 0;
	case 's':
		return refuse_perf_sort_key("-s", optarg) ?: take_view_option(&request->view, option);
	case 'n':
		if (*optarg == '-')
			return ev5_misuse("-n takes the number of rows; for perf's -n leave it out, as samples are always shown");
		choice = ev5_parse_count(optarg, "the number of rows", SIZE_MAX, &limit);
		report->limit = limit;
		return choice;
	case 'o':
		request->path = optarg;
		return 0;
	case OPTION_SYMBOL:
		report->symbol = optarg;
		return 0;
	case OPTION_RATIO:
		report->ratio = optarg;
		return 0;
	case OPTION_JSON:
		request->json = true;
		return 0;
	default:
		return take_shape(request, option);
	}
}

static int refuse_conflicts(const struct request *request)
{
	const struct ev5_report_options *report = &request->report;
	u32 keys = ev5_key_set(report);

	if (request->is_tree && (keys != EV5_KEY(SYMBOL) || report->calls || report->ratio || report->order == EV5_ORDER_ADDRESS))
		return ev5_misuse("--tree is of functions, by their totals, so it goes without --by, --calls, --ratio and --sort address");
	if (report->calls && keys != EV5_KEY(SYMBOL))
		return ev5_misuse("--calls goes with --by symbol");
	if (report->order == EV5_ORDER_TOTAL && !ev5_keys_have_totals(keys))
		return ev5_misuse("--sort total goes with --by symbol or object");
	if ((report->symbol || report->order == EV5_ORDER_ADDRESS) && !(keys & EV5_FUNCTION_KEYS))
		return ev5_misuse("--symbol and --sort address go with --by symbol, line or address");
	return report->slice_ns && !(keys & EV5_KEY(TIME)) ? ev5_misuse("--slice goes with --by time") : 0;
}

static void complete(struct request *request)
{
	struct ev5_report_options *report = &request->report;
	u32 keys = ev5_key_set(report);

	if (keys == EV5_KEY(WAKER))
		report->wakers = report->limit ?: SIZE_MAX;
	else if (keys == EV5_KEY(SYMBOL) && !request->is_tree && !report->calls && !report->symbol)
		report->wakers = PLAIN_WAKERS;
	request->tree.symbol = report->symbol;
	request->tree.limit = report->limit;
	ev5_report_fit_view(report, &request->view);
}

static int print_tree(struct ev5_view *view, const struct request *request, FILE *out)
{
	struct ev5_tree tree;
	int err = ev5_tree_build(&tree, view, &request->tree);

	if (!err)
		(request->json ? ev5_tree_print_json : ev5_tree_print)(&tree, out);
	ev5_tree_free(&tree);
	return err;
}

static int print_table(struct ev5_view *view, const struct request *request, FILE *out)
{
	struct ev5_report report;
	int err = ev5_report_build(&report, view, &request->report);

	if (!err)
		(request->json ? ev5_report_print_json : ev5_report_print)(&report, out);
	ev5_report_free(&report);
	return err;
}

static int run(int argc, char **argv)
{
	struct request request = { .tree.fold_percent = DEFAULT_FOLD_PERCENT };
	const struct ev5_names *inputs = &request.view.inputs;
	struct output output;
	struct ev5_view view;
	int option, err;

	while ((option = next_option(argc, argv, VIEW_LETTERS "n:o:", options)) != OPTION_END)
		if (take_option(&request, option))
			return -1;
	take_inputs(&request.view, argc, argv);
	if (refuse_conflicts(&request) || output_open(&output, request.path, inputs, false))
		return -1;
	complete(&request);
	err = ev5_view_open(&view, &request.view) ?: (request.is_tree ? print_tree : print_table)(&view, &request, output.file);
	ev5_view_close(&view);
	return output_close(&output, err);
}

const struct command report_command = {
	"report", "where a profile's samples fell",
	"report [OPTION]... [FILE]...\n\n"
	"  --by KEY            symbol (default), object, line or address; the code\n"
	"  --by KEY            command, process, thread, cpu or cgroup; who ran it\n"
	"  --by KEY            time, state or waker; the last two after 'record --wall'\n"
	"  --by KEY,KEY...     a row for each combination of them\n"
	"  --slice DURATION    of --by time (default: a round one, for up to about 100)\n"
	"  --tree              the calls as a tree, from the outermost function down\n"
	"  --inverted          the tree from the sampled functions up to their callers\n"
	"  --fold PERCENT      in the tree, sum up the branches below this (default: 1)\n"
	"  --sort ORDER        samples (default), total or address\n"
	"  --calls             each function's callers and callees\n"
	"  --symbol NAME       only this function's rows, or its tree\n"
	"  -n, --limit N       only the first N rows; with --by time,KEY, of each slice\n"
	"  --inline            show inlined functions as functions of their own\n"
	"  --ratio A/B         one source's events per event of another\n"
	"  --json              one JSON object instead of text\n"
	"  -o FILE             write it there, as privately as the profile\n"
	VIEW_USAGE
	"\nExamples:\n"
	"  ev5prof report -n 20\n"
	"  ev5prof report --calls --symbol malloc\n"
	"  ev5prof report --by command,symbol\n"
	"  ev5prof report --by time\n"
	"  ev5prof report --tree --busy --fold 5\n"
	"  ev5prof report --by line --process nginx --time 10s-20s\n"
	"  ev5prof report web1.data web2.data --by process\n"
	"  ev5prof report -i /var/lib/ev5prof --time 1h-\n", run
};
