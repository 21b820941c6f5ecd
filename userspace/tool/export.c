// SPDX-License-Identifier: GPL-2.0-only
#include <fnmatch.h>
#include <unistd.h>

#include "analysis/report.h"
#include "export/export.h"
#include "export/gmon.h"
#include "tool.h"

#define FIREFOX_READER	"at https://profiler.firefox.com, load"

enum format { FOLDED, PPROF, PERF, GMON, HTML, FIREFOX, FORMATS, FITTING_PPROF = FORMATS, GZIPPED_FIREFOX };

static const char *const names[] = {
	"folded", "pprof", "perf", "gmon", "html", "firefox", [FITTING_PPROF] = "pprof", [GZIPPED_FIREFOX] = "firefox",
};

static const struct {
	int (*write)(struct ev5_view *view, FILE *out);
	const char *default_path;
	/* A command that reads it, if it is not text. */
	const char *reader;
	/* Whether it shows where the kernel lies in memory. */
	bool is_secret;
} formats[] = {
	[FOLDED] = { ev5_export_folded, "-" },
	[PPROF] = { ev5_export_pprof, "ev5prof.pb.gz", "pprof -top", .is_secret = true },
	[FITTING_PPROF] = { ev5_export_pprof_for_store, "ev5prof.pb.gz", "pprof -top", .is_secret = true },
	[PERF] = { NULL, "perf.data", "perf report -i", .is_secret = true },
	[GMON] = { NULL, "gmon.out", "gprof PROGRAM" },
	[HTML] = { ev5_export_html, "ev5prof.html", "xdg-open" },
	[FIREFOX] = { ev5_export_firefox, NULL, FIREFOX_READER },
	[GZIPPED_FIREFOX] = { ev5_export_firefox_gzipped, "ev5prof.json.gz", FIREFOX_READER },
};

static int write_perf(struct ev5_view *view, const struct output *output)
{
	char *folder = output->draft.name ? ev5_format("%s.symbols", output->draft.end.path) : NULL;
	int err = ev5_export_perf(view, output->file, folder);

	free(folder);
	return err;
}

/* The list goes beside the file, as gmon-symbols.txt does beside gmon.out. */
static int write_gmon(struct ev5_view *view, const struct output *output, struct ev5_words *reader)
{
	const char *path = output->draft.name ? output->path : formats[GMON].default_path;
	size_t stem = strlen(path) - (fnmatch("*.out", path, 0) ? 0 : strlen(".out"));
	char *list_path = ev5_format("%.*s-symbols.txt", (int)stem, path);
	struct ev5_gmon_list list = {};
	struct output beside;
	int err = ev5_export_gmon(view, output->file, &list);

	if (list.text)
		err = output_open(&beside, list_path, &view->options.inputs, false);
	if (list.text && !err) {
		fputs(list.text, beside.file);
		err = output_close(&beside, 0);
		*reader = ev5_words("gprof -S %s PROGRAM", list_path);
		ev5_profile_note(&view->profile, "gprof leaves out names such as %s; run it with -S %s",
				 list.example.text, list_path);
	}
	free(list.text);
	free(list_path);
	return err;
}

/* @reader may be changed to another command. */
static int write_view(enum format format, struct ev5_view *view, const struct output *output,
		      struct ev5_words *reader)
{
	if (formats[format].reader && isatty(fileno(output->file)))
		return ev5_misuse("%s is not for a terminal: name a file with -o", names[format]);
	if (format == GMON)
		return write_gmon(view, output, reader);
	return format == PERF ? write_perf(view, output) : formats[format].write(view, output->file);
}

static int export(enum format format, const char *path, const struct ev5_view_options *options)
{
	struct ev5_words reader = ev5_words("%s", formats[format].reader ?: "");
	struct output output;
	struct ev5_view view;
	int err;

	if (output_open(&output, path ?: formats[format].default_path, &options->inputs, formats[format].is_secret))
		return -1;
	output.keep_old = !path;
	err = ev5_view_open(&view, options) ?: write_view(format, &view, &output, &reader);
	err = output_close(&output, err);
	if (!err) {
		ev5_note_gaps(&view);
		ev5_print_notes(&view, "ev5prof: ", stderr);
	}
	if (!err && !path && output.path)
		say(ev5_words("wrote %s; next: %s %s", output.path, reader.text, output.path).text);
	ev5_view_close(&view);
	return err;
}

/* NULL unless the file's ending tells. */
static const char *format_of_name(const char *path)
{
	static const char *const patterns[FORMATS] = {
		"*.folded", "*.@(pb.gz|pprof)", "?(*/)perf.data", "?(*/)gmon.out", "*.htm?(l)", "*.json?(.gz)",
	};

	for (enum format format = 0; path && format < FORMATS; format++)
		if (!fnmatch(patterns[format], path, FNM_EXTMATCH | FNM_CASEFOLD))
			return names[format];
	return NULL;
}

static enum format variant_of(enum format format, const char *path, bool fits)
{
	if (format == FIREFOX && (!path || !fnmatch("*.gz", path, FNM_CASEFOLD)))
		return GZIPPED_FIREFOX;
	return fits ? FITTING_PPROF : format;
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		VIEW_OPTIONS,
		INLINE_OPTION,
		{ "fit", no_argument, NULL, OPTION_FIRST_OWN },
		{ "pgo", no_argument, NULL, OPTION_FIRST_OWN + 1 },
		{ "format", required_argument, NULL, 'f' },
		{ "output", required_argument, NULL, 'o' },
		{}
	};
	const char *name = NULL, *path = NULL;
	struct ev5_view_options wanted = {};
	int option, format;
	bool fits = false;

	while ((option = next_option(argc, argv, VIEW_LETTERS "f:o:", options)) != OPTION_END) {
		if (option == 'f')
			name = optarg;
		else if (option == 'o')
			path = optarg;
		else if (option == OPTION_FIRST_OWN)
			fits = true;
		else if (option == OPTION_FIRST_OWN + 1)
			wanted.for_optimiser = true;
		else if (take_view_option(&wanted, option))
			return -1;
	}
	take_inputs(&wanted, argc, argv);
	name = name ?: format_of_name(path);
	if (!name)
		return ev5_misuse("name a format: -f folded, pprof, perf, gmon, html or firefox");
	format = parse_choice(name, "-f", names, FORMATS);
	if (fits && format >= 0 && format != PPROF)
		return ev5_misuse("--fit goes with -f pprof");
	if (wanted.for_optimiser && format >= 0 && format != PERF)
		return ev5_misuse("--pgo goes with -f perf");
	wanted.loading.apart = format == PERF || format == HTML || format == FIREFOX;
	wanted.loading.ignore_cpus = format != PERF;
	/* perf finds inlined functions itself. */
	wanted.inline_functions &= format != PERF;
	return format < 0 ? -1 : export(variant_of(format, path, fits), path, &wanted);
}

const struct command export_command = {
	"export", "a profile in another tool's format",
	"export -f FORMAT [OPTION]... [FILE]...\n\n"
	"  -f folded           process;outer;...;leaf COUNT (default: standard output)\n"
	"  -f pprof            for pprof, Pyroscope and Parca (ev5prof.pb.gz)\n"
	"  -f perf             for perf report, script and annotate (perf.data)\n"
	"  -f gmon             for gprof (gmon.out)\n"
	"  -f html             one page with a flame graph and a table (ev5prof.html)\n"
	"  -f firefox          for the Firefox Profiler (ev5prof.json.gz); compressed only\n"
	"                      if its name ends in .gz\n"
	"  -o FILE             another file, or - for standard output; an ending such as\n"
	"                      .html stands for -f\n"
	"  --fit               with pprof: merge samples until the stores' limits are kept\n"
	"  --pgo               with perf: only what AutoFDO and BOLT can read, so no stacks\n"
	"                      and no kernel\n"
	"  --inline            show inlined functions as frames\n"
	VIEW_USAGE
	"\nExamples:\n"
	"  ev5prof export -f html && xdg-open ev5prof.html\n"
	"  ev5prof export -f perf && perf annotate\n"
	"  ev5prof export -f pprof -i monday.data -o monday.pb.gz\n"
	"  ev5prof export -f folded --process nginx | grep malloc\n", run
};
