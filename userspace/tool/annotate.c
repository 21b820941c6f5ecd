// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/report.h"
#include "tool.h"

static int run(int argc, char **argv)
{
	static const struct option options[] = { VIEW_OPTIONS, JSON_OPTION, {} };
	struct ev5_view_options wanted = {};
	struct ev5_view view;
	const char *symbol;
	bool json = false;
	int option, err;

	while ((option = next_option(argc, argv, VIEW_LETTERS, options)) != OPTION_END) {
		if (option == OPTION_JSON)
			json = true;
		else if (take_view_option(&wanted, option))
			return -1;
	}
	symbol = take_symbol_and_inputs(&wanted, argc, argv);
	if (!symbol)
		return expect_arguments(argc, argv, 1, 1);
	err = ev5_view_open(&view, &wanted) ?: ev5_annotate(&view, symbol, json, stdout);
	ev5_view_close(&view);
	return err;
}

const struct command annotate_command = {
	"annotate", "a function's instructions, with source lines and shares",
	"annotate SYMBOL [OPTION]... [FILE]...\n\n"
	"After 'record --values' it also shows the values and strides that stand out, and\n"
	"after 'emu exec' each instruction's exact executions and cycles, and why it waited.\n\n"
	"  --json\n"
	VIEW_USAGE
	"\nExamples:\n"
	"  ev5prof annotate main\n"
	"  ev5prof annotate memcpy --object libc.so.6 -s dcache-misses\n"
	"  ev5prof annotate parse --process server --json\n",
	run
};
