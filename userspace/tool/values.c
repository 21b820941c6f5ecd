// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/value_listing.h"
#include "analysis/value_load.h"
#include "tool.h"

#define DEFAULT_LIMIT	10

static int check_filters(const struct ev5_view_options *wanted)
{
	if (wanted->dividing_filter)
		return ev5_misuse("%s cannot divide values, which are added up while recording; record only what you want, with -p, -t, -C or -d",
				  wanted->dividing_filter);
	if (wanted->idle || wanted->charge_syscalls)
		return ev5_misuse("--idle and --charge-syscalls have no meaning for values; leave them out");
	return 0;
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		VIEW_OPTIONS, JSON_OPTION, { "limit", required_argument, NULL, 'n' }, {}
	};
	struct ev5_values_options listing = { .way_to_all = "-n 0 lists them all" };
	struct ev5_view_options wanted = {};
	const char *limit_text = NULL;
	struct ev5_view view;
	int option, err;
	u64 limit;

	while ((option = next_option(argc, argv, VIEW_LETTERS "n:", options)) != OPTION_END) {
		if (option == OPTION_JSON)
			listing.json = true;
		else if (option == 'n')
			limit_text = optarg;
		else if (take_view_option(&wanted, option))
			return -1;
	}
	if (check_filters(&wanted))
		return -1;
	listing.symbol = take_symbol_and_inputs(&wanted, argc, argv);
	limit = listing.symbol || listing.json ? 0 : DEFAULT_LIMIT;
	if (limit_text && ev5_parse_count(limit_text, "the number of instructions", SIZE_MAX, &limit))
		return -1;
	listing.limit = limit;
	err = ev5_view_open(&view, &wanted) ?: ev5_values_list(&view, &listing, stdout);
	ev5_view_close(&view);
	return err;
}

const struct command values_command = {
	"values", "the commonest values and strides of hot instructions' operands",
	"values [SYMBOL] [OPTION]... [FILE]...\n\n"
	"Reads a profile from 'record --values'. These are samples, not every execution.\n\n"
	"  -n, --limit N       only the N hottest instructions; 0 for all\n"
	"                      (default: 10, but all with SYMBOL or --json)\n"
	"  --json\n"
	"  -i FILE             the profile (default: ev5prof.data); several are merged\n"
	"  -s SOURCE           the source (default: the first recorded)\n"
	"  --object NAME|PATH  only instructions in this object\n"
	"  --exe FILE          a copy of a file that has moved, for its source lines\n"
	"\nExamples:\n"
	"  ev5prof record --values -- ./program && ev5prof values\n"
	"  ev5prof values multiply\n"
	"  ev5prof values --json | jq '.instructions[] | select(any(.operands[]; .strided))'\n",
	run
};
