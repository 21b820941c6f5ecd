// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include "analysis/report.h"
#include "export/export.h"
#include "tool.h"

#define DEFAULT_ARCHIVE	"ev5prof.tar"

static int make_archive(const char *path, const struct ev5_view_options *options, bool with_sources)
{
	struct output output;
	struct ev5_view view;
	int err;

	if (output_open(&output, path ?: DEFAULT_ARCHIVE, &options->inputs, true))
		return -1;
	output.keep_old = true;
	if (isatty(fileno(output.file)))
		return output_close(&output, ev5_misuse("an archive is not for a terminal: name a file with -o"));
	err = ev5_view_open(&view, options) ?: ev5_export_archive(&view, output.file, with_sources);
	err = output_close(&output, err);
	if (!err) {
		ev5_note_gaps(&view);
		ev5_print_notes(&view, "ev5prof: ", stderr);
	}
	if (!err && output.path) {
		char *words = ev5_format("wrote %s, with %zu files%s; next: ev5prof report -i %s", output.path,
					 view.images.finder.kept.texts.count, with_sources ? " of code and source" : "", output.path);

		say(words);
		free(words);
	}
	ev5_view_close(&view);
	return err;
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "input", required_argument, NULL, 'i' },
		{ "output", required_argument, NULL, 'o' },
		{ "exe", required_argument, NULL, OPTION_EXE },
		{ "no-source", no_argument, NULL, OPTION_FIRST_OWN },
		{}
	};
	struct ev5_view_options wanted = { .loading.apart = true, .idle = true };
	const char *path = NULL;
	bool with_sources = true;
	int option;

	while ((option = next_option(argc, argv, "i:o:", options)) != OPTION_END) {
		if (option == 'o')
			path = optarg;
		else if (option == OPTION_FIRST_OWN)
			with_sources = false;
		else if (take_view_option(&wanted, option))
			return -1;
	}
	take_inputs(&wanted, argc, argv);
	return make_archive(path, &wanted, with_sources);
}

const struct command archive_command = {
	"archive", "a profile with its binaries, to be read on another machine",
	"archive [OPTION]... [FILE]...\n\n"
	"It holds the programs, their debug information, and the source files of the\n"
	"functions that have samples. Every command that reads a profile reads it.\n\n"
	"  -i FILE|DIR         the profile (default: ev5prof.data) or a perf.data, also\n"
	"                      without -i; several, or a collector's folder, are merged\n"
	"  -o FILE             the archive (default: " DEFAULT_ARCHIVE "), or - for standard output\n"
	"  --no-source         leave the source files out\n"
	"  --exe FILE          a copy of a file that has moved\n"
	"\nExamples:\n"
	"  ev5prof archive && scp ev5prof.tar desk:\n"
	"  ev5prof archive perf.data --no-source -o slow-login.tar\n", run
};
