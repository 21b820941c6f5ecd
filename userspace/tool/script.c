// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/report.h"
#include "export/export.h"
#include "tool.h"

static int run(int argc, char **argv)
{
	static const struct option options[] = { VIEW_OPTIONS, INLINE_OPTION, JSON_OPTION, {} };
	struct ev5_view_options wanted = { .loading.apart = true };
	struct ev5_view view;
	bool json = false;
	int option, err;

	while ((option = next_option(argc, argv, VIEW_LETTERS, options)) != OPTION_END) {
		if (option == OPTION_JSON)
			json = true;
		else if (take_view_option(&wanted, option))
			return -1;
	}
	take_inputs(&wanted, argc, argv);
	err = ev5_view_open(&view, &wanted) ?: ev5_export_script(&view, stdout, json);
	if (!err && !fflush(stdout) && !ferror(stdout)) {
		ev5_note_gaps(&view);
		ev5_print_notes(&view, "ev5prof: ", stderr);
	}
	ev5_view_close(&view);
	return err;
}

const struct command script_command = {
	"script", "one sample after another, in order of time",
	"script [OPTION]... [FILE]...\n\n"
	"  --json              one JSON object on each line instead of text\n"
	"  --inline            show inlined functions as frames\n"
	VIEW_USAGE
	"\nWithout -s it prints the samples of every source. Times count from the start.\n\n"
	"Examples:\n"
	"  ev5prof script --thread worker --time 1.2s-1.3s | less\n"
	"  ev5prof script --json | jq -r '[.time_ns, .tid, .stack[0].symbol] | @tsv'\n", run
};
