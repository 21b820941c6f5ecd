// SPDX-License-Identifier: LGPL-2.1-or-later
#include "analysis/report.h"
#include "analysis/value_describe.h"
#include "analysis/value_listing.h"

struct entry {
	const struct ev5_site_values *values;
	u32 function;
	struct ev5_source_line line;
};

struct listing {
	struct ev5_view *view;
	struct ev5_value_profile values;
	DECLARE_ARRAY(struct entry) entries;
	/* The instructions beyond the limit. */
	size_t left_out;
	const char *way_to_all;
};

static int compare_entries(const void *left, const void *right)
{
	const struct ev5_site_values *a = ((const struct entry *)left)->values;
	const struct ev5_site_values *b = ((const struct entry *)right)->values;

	return ev5_compare(b->site.samples, a->site.samples) ?: ev5_compare(a->address, b->address);
}

/* A report knows which functions pass the filters, and what to say of a misspelt one. */
static int find_wanted_functions(struct ev5_view *view, const char *symbol, struct ev5_map *wanted)
{
	struct ev5_report_options options = { .by = EV5_BY_SYMBOL, .symbol = symbol };
	struct ev5_report report;
	int err = ev5_report_build(&report, view, &options);

	ev5_each(row, &report.rows)
		*ev5_map_at(wanted, row->frame.function, 0) = true;
	ev5_report_free(&report);
	return err;
}

static int choose_entries(struct listing *listing, const struct ev5_values_options *options)
{
	struct ev5_view *view = listing->view;
	bool filtered = options->symbol || view->options.objects.count;
	struct ev5_map wanted = {};
	int err = filtered ? find_wanted_functions(view, options->symbol, &wanted) : 0;

	ev5_each(site, &listing->values.sites) {
		u32 function = ev5_view_function_at(view, site->site.location);

		if (site->tables.count && (!filtered || ev5_map_get(&wanted, function, 0)))
			*ev5_push(&listing->entries) = (struct entry){ site, function };
	}
	ev5_map_free(&wanted);
	ev5_sort(&listing->entries, compare_entries);
	if (options->limit && listing->entries.count > options->limit)
		listing->left_out = listing->entries.count - options->limit;
	listing->entries.count -= listing->left_out;
	ev5_each(entry, &listing->entries)
		ev5_view_line(view, entry->values->site.location, &entry->line);
	return err;
}

static void note_gaps(struct listing *listing)
{
	static const char *const causes[EV5_VALUE_GAP_CAUSES] = {
		[EV5_NO_REGISTERS] = "they came without registers",
		[EV5_NO_CODE] = "their code is a JIT's, or its file or /proc/kcore could not be read",
		[EV5_NOT_DECODED] = "capstone does not know their instructions",
		[EV5_CROWDED_OUT] = "their instructions were cold, and gave way to others",
	};
	const struct ev5_value_profile *values = &listing->values;
	struct ev5_profile *profile = &listing->view->profile;

	for (size_t cause = 0; cause < EV5_VALUE_GAP_CAUSES; cause++)
		if (values->gaps[cause])
			ev5_profile_note(profile, "%llu samples have no values: %s",
					 values->gaps[cause], causes[cause]);
	if (values->unwritten)
		ev5_profile_note_as(profile, EV5_SOME_WITHOUT_VALUES, "%llu samples have no values: their recording was cut short",
				    values->unwritten);
}

static double percent_of_all(const struct ev5_view *view, const struct entry *entry)
{
	u64 all = view->sums[view->source].samples;

	return all ? 100.0 * (double)entry->values->site.samples / (double)all : 0;
}

static void print_entry(const struct ev5_view *view, const struct entry *entry, FILE *out)
{
	const struct ev5_function *function = &view->functions.at[entry->function];
	const struct ev5_site *site = &entry->values->site;

	fputc('\n', out);
	ev5_print_escaped(out, function->name);
	fputs(" in ", out);
	ev5_print_escaped(out, ev5_text(&view->profile, function->object_name));
	if (entry->line.file) {
		fputs(", ", out);
		ev5_print_escaped(out, basename(entry->line.file));
		fprintf(out, ":%u", entry->line.line);
	}
	fprintf(out, ": %llu samples, %.2f%% of all\n0x%llx  ", site->samples,
		percent_of_all(view, entry), entry->values->address);
	ev5_print_escaped(out, ev5_text(&view->profile, site->instruction));
	fputc('\n', out);
	ev5_operands_print(&view->profile, entry->values, out);
}

static void print_text(const struct listing *listing, FILE *out)
{
	ev5_header_print(listing->view, out);
	fputs(listing->entries.count ?
	      "\nThese are samples, not every execution. A count of A..B is at least A and at most B.\n" :
	      "\nNo sampled instruction here has values.\n", out);
	ev5_each(entry, &listing->entries)
		print_entry(listing->view, entry, out);
	if (listing->left_out)
		fprintf(out, "\n%zu colder instructions are left out; %s.\n", listing->left_out, listing->way_to_all);
}

static void json_entry(const struct ev5_view *view, const struct entry *entry,
		       struct json_object *json)
{
	const struct ev5_function *function = &view->functions.at[entry->function];
	const struct ev5_site *site = &entry->values->site;

	ev5_json_text(json, "symbol", function->name);
	ev5_json_text(json, "object", ev5_text(&view->profile, function->object_name));
	ev5_json_address(json, "address", entry->values->address);
	ev5_json_text(json, "instruction", ev5_text(&view->profile, site->instruction));
	ev5_json_text(json, "file", entry->line.file);
	ev5_json_count(json, "line_number", entry->line.line);
	ev5_json_count(json, "samples", site->samples);
	ev5_json_real(json, "percent", percent_of_all(view, entry));
	ev5_operands_json(&view->profile, entry->values, json);
}

static void print_json(const struct listing *listing, FILE *out)
{
	struct json_object *json = json_object_new_object(), *instructions;
	u64 without = listing->values.unwritten;

	for (size_t cause = 0; cause < EV5_VALUE_GAP_CAUSES; cause++)
		without += listing->values.gaps[cause];
	ev5_header_json(listing->view, json);
	ev5_json_count(json, "samples_without_values", without);
	instructions = ev5_json_array(json, "instructions");
	ev5_each(entry, &listing->entries)
		json_entry(listing->view, entry, ev5_json_item(instructions));
	ev5_json_print(out, json);
}

int ev5_values_list(struct ev5_view *view, const struct ev5_values_options *options, FILE *out)
{
	struct listing listing = { view, .way_to_all = options->way_to_all ?: "no limit lists them all" };
	int err;

	if (!ev5_has_values(&view->profile))
		return ev5_fail_as(EV5_NO_VALUES, "the profile has no values");
	ev5_values_load(&listing.values, view);
	note_gaps(&listing);
	err = choose_entries(&listing, options);
	if (!err)
		(options->json ? print_json : print_text)(&listing, out);
	ev5_value_profile_free(&listing.values);
	free(listing.entries.at);
	return err;
}
