// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/report.h"
#include "tool.h"

enum {
	OPTION_BY = OPTION_FIRST_OWN,
	OPTION_SORT,
	OPTION_SYMBOL,
	OPTION_CALLS,
	OPTION_RATIO,
	OPTION_CHILDREN,
	OPTION_NO_CHILDREN,
};

struct request {
	struct ev5_view_options view;
	struct ev5_report_options report;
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
	{}
};

static int take_option(struct request *request, int option)
{
	static const char *const orders[] = { "samples", "total", "address" };
	struct ev5_report_options *report = &request->report;
	u64 limit;
	int choice;

	switch (option) {
	case OPTION_BY:
		choice = parse_choice(optarg, "--by", ev5_grouping_names, EV5_GROUPINGS);
		report->by = choice;
		return choice < 0 ? -1 : 0;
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
	case OPTION_CALLS:
		report->calls = true;
		return 0;
	case OPTION_JSON:
		request->json = true;
		return 0;
	default:
		return take_view_option(&request->view, option);
	}
}

static int reconcile(struct request *request)
{
	const struct ev5_report_options *report = &request->report;
	bool has_function = report->by == EV5_BY_SYMBOL || report->by == EV5_BY_LINE ||
			    report->by == EV5_BY_ADDRESS;

	if (report->calls && report->by != EV5_BY_SYMBOL)
		return ev5_misuse("--calls goes with --by symbol");
	if (report->order == EV5_ORDER_TOTAL && report->by > EV5_BY_OBJECT)
		return ev5_misuse("--sort total goes with --by symbol or object");
	if ((report->symbol || report->order == EV5_ORDER_ADDRESS) && !has_function)
		return ev5_misuse("--symbol and --sort address go with --by symbol, line or address");
	/* A line belongs to the innermost function, and an offset to the outermost. */
	if (report->by == EV5_BY_LINE || report->by == EV5_BY_ADDRESS)
		request->view.inline_functions = report->by == EV5_BY_LINE;
	request->view.loading.ignore_cpus = report->by != EV5_BY_CPU;
	request->view.loading.ignore_threads = report->by < EV5_BY_PROCESS;
	return 0;
}

static int print(struct ev5_view *view, const struct request *request, FILE *out)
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
	struct request request = {};
	const struct ev5_names *inputs = &request.view.inputs;
	struct output output;
	struct ev5_view view;
	int option, err;

	while ((option = next_option(argc, argv, VIEW_LETTERS "n:o:", options)) != OPTION_END)
		if (take_option(&request, option))
			return -1;
	take_inputs(&request.view, argc, argv);
	if (reconcile(&request) ||
	    output_open(&output, request.path, inputs, false))
		return -1;
	err = ev5_view_open(&view, &request.view) ?: print(&view, &request, output.file);
	ev5_view_close(&view);
	return output_close(&output, err);
}

const struct command report_command = {
	"report", "where a profile's samples fell",
	"report [OPTION]... [FILE]...\n\n"
	"  --by KEY            symbol (default), object, line, address, process, thread, cpu, cgroup\n"
	"  --sort ORDER        samples (default), total or address\n"
	"  --calls             each function's callers and callees\n"
	"  --symbol NAME       only this function's rows\n"
	"  -n, --limit N       only the first N rows\n"
	"  --inline            show inlined functions as functions of their own\n"
	"  --ratio A/B         one source's events per event of another\n"
	"  --json              one JSON object instead of text\n"
	"  -o FILE             write it there, as privately as the profile\n"
	VIEW_USAGE
	"\nExamples:\n"
	"  ev5prof report -n 20\n"
	"  ev5prof report --calls --symbol malloc\n"
	"  ev5prof report --by line --process nginx --time 10s-20s\n"
	"  ev5prof report web1.data web2.data --by process\n"
	"  ev5prof report -i /var/lib/ev5prof --time 1h-\n", run
};
