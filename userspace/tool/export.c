// SPDX-License-Identifier: GPL-2.0-only
#include <sys/stat.h>

#include "tool.h"
#include "view/report.h"

static bool is_same_file(const char *one, const char *other)
{
	struct stat a, b;

	return !stat(one, &a) && !stat(other, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static int export(struct ev5_view *view, const char *path)
{
	FILE *out = stdout;

	if (path && is_same_file(path, view->options.inputs.count ? view->options.inputs.at[0] : EV5_DEFAULT_FILE))
		return ev5_fail("%s is the profile itself: choose another name with -o", path);
	if (path)
		out = fopen(path, "we");
	if (out)
		ev5_export_folded(view, out);
	if (!out || (path && (ferror(out) | fclose(out))))
		return ev5_fail("cannot write %s: %s; choose another place with -o", path,
				strerror(errno));
	/* The format has no room for them. */
	ev5_note_gaps(view);
	ev5_print_notes(view, "ev5prof: ", stderr);
	return 0;
}

static int run(int argc, char **argv)
{
	static const char *const formats[] = { "folded" };
	static const struct option options[] = {
		VIEW_OPTIONS,
		INLINE_OPTION,
		{ "format", required_argument, NULL, 'f' },
		{ "output", required_argument, NULL, 'o' },
		{}
	};
	const char *format = NULL, *path = NULL;
	struct ev5_view_options wanted = {};
	struct ev5_view view;
	int option, err;

	while ((option = next_option(argc, argv, VIEW_LETTERS "f:o:", options)) != OPTION_END) {
		if (option == 'f')
			format = optarg;
		else if (option == 'o')
			path = strcmp(optarg, "-") ? optarg : NULL;
		else if (take_view_option(&wanted, option))
			return -1;
	}
	if (!format)
		return ev5_misuse("name a format: ev5prof export -f folded");
	if (expect_arguments(argc, argv, 0, 0) ||
	    parse_choice(format, "-f", formats, COUNT_OF(formats)) < 0)
		return -1;
	err = ev5_view_open(&view, &wanted) ?: export(&view, path);
	ev5_view_close(&view);
	return err;
}

const struct command export_command = {
	"export", "a profile in another tool's format",
	"export -f folded [OPTION]...\n\n"
	"  -f folded           process;outer;...;leaf COUNT, for flame graphs\n"
	"  -o FILE             default: standard output\n"
	"  --inline            show inlined functions as frames\n"
	VIEW_USAGE, run
};
