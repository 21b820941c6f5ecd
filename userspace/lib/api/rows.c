// SPDX-License-Identifier: LGPL-2.1-or-later
#include <math.h>

#include "api/libev5prof.h"
#include "view/report.h"

struct ev5prof_row {
	struct ev5_report *report;
	const struct ev5_row *row;
	/* Made at the first request, since lines and instructions are costly. */
	struct json_object *labels;
};

struct ev5prof_report {
	struct ev5_view view;
	struct ev5_report report;
	struct ev5prof_row *rows;
	/* Copies, since labelling a row can move the profile's texts. */
	DECLARE_ARRAY(char *) sources;
	DECLARE_ARRAY(char *) notes;
	char *path;
};

static int find_grouping(const char *name)
{
	struct ev5_words known = {};

	for (int by = 0; by < EV5_GROUPINGS; by++) {
		if (!strcmp(name, ev5_grouping_names[by]))
			return by;
		known = ev5_words("%s%s%s", known.text, by ? ", " : "", ev5_grouping_names[by]);
	}
	return ev5_misuse("a report cannot be by '%s': choose from %s", name, known.text);
}

static void copy_texts(struct ev5prof_report *report)
{
	const struct ev5_profile *profile = &report->view.profile;

	for (u32 id = 1; id <= report->view.sources; id++)
		*ev5_push(&report->sources) =
			ev5_copy(ev5_text(profile, ev5_source_at(profile, id)->name));
	for (size_t id = 1; id < ev5_rows(profile, EV5_NOTES); id++)
		*ev5_push(&report->notes) =
			ev5_copy(ev5_text(profile, ev5_note_at(profile, id)->text));
}

static int build(struct ev5prof_report *report, const char *source, enum ev5_grouping by)
{
	/* A line belongs to the innermost function. */
	struct ev5_view_options options = { .source = source, .inline_functions = by == EV5_BY_LINE };
	struct ev5_report_options grouping = { .by = by };

	*ev5_push(&options.inputs) = report->path;
	if (ev5_view_open(&report->view, &options) ||
	    ev5_report_build(&report->report, &report->view, &grouping))
		return -1;
	ev5_note_gaps(&report->view);
	copy_texts(report);
	report->rows = ev5_alloc(report->report.rows.count, sizeof(*report->rows));
	for (size_t i = 0; i < report->report.rows.count; i++)
		report->rows[i] = (struct ev5prof_row){ &report->report, &report->report.rows.at[i] };
	return 0;
}

struct ev5prof_report *ev5prof_report_open(const char *path, const char *source, const char *by)
{
	int grouping = by ? find_grouping(by) : EV5_BY_SYMBOL;
	struct ev5prof_report *report;

	if (grouping < 0)
		return NULL;
	report = ev5_alloc(1, sizeof(*report));
	report->path = ev5_copy(path);
	if (!build(report, source, grouping))
		return report;
	ev5prof_report_close(report);
	return NULL;
}

void ev5prof_report_close(struct ev5prof_report *report)
{
	if (!report)
		return;
	for (size_t i = 0; report->rows && i < report->report.rows.count; i++)
		json_object_put(report->rows[i].labels);
	ev5_each(source, &report->sources)
		free(*source);
	ev5_each(note, &report->notes)
		free(*note);
	free(report->sources.at);
	free(report->notes.at);
	free(report->rows);
	ev5_report_free(&report->report);
	ev5_view_close(&report->view);
	free(report->path);
	free(report);
}

const char *ev5prof_report_get_recorded_source(const struct ev5prof_report *report, size_t index)
{
	return index < report->sources.count ? report->sources.at[index] : NULL;
}

uint64_t ev5prof_report_get_samples(const struct ev5prof_report *report)
{
	return report->view.sums[report->view.source].samples;
}

uint64_t ev5prof_report_get_lost(const struct ev5prof_report *report)
{
	return ev5_account_lost(&report->view.sums[report->view.source].account);
}

bool ev5prof_report_is_synthetic(const struct ev5prof_report *report)
{
	const struct ev5_view *view = &report->view;

	return ev5_source_at(&view->profile, view->source)->flags & EV5PROF_SOURCE_SYNTHETIC;
}

const char *ev5prof_report_get_note(const struct ev5prof_report *report, size_t index)
{
	return index < report->notes.count ? report->notes.at[index] : NULL;
}

struct ev5prof_row *ev5prof_report_get_row(struct ev5prof_report *report, size_t index)
{
	return index < report->report.rows.count ? &report->rows[index] : NULL;
}

const char *ev5prof_row_get_label(struct ev5prof_row *row, const char *name)
{
	if (!row->labels) {
		row->labels = json_object_new_object();
		ev5_row_describe(row->report, row->row, NULL, row->labels);
	}
	return json_object_get_string(json_object_object_get(row->labels, name));
}

static struct ev5_share own_share(const struct ev5prof_row *row)
{
	return row->row->self[row->report->view->source];
}

uint64_t ev5prof_row_get_samples(const struct ev5prof_row *row)
{
	return own_share(row).samples;
}

double ev5prof_row_get_percent(const struct ev5prof_row *row)
{
	return ev5_percent(row->report->view, row->report->view->source, own_share(row));
}

double ev5prof_row_get_margin(const struct ev5prof_row *row)
{
	return ev5_margin(row->report->view, row->report->view->source, own_share(row));
}

double ev5prof_row_get_total_percent(const struct ev5prof_row *row)
{
	const struct ev5_view *view = row->report->view;

	return row->report->has_totals ? ev5_percent(view, view->source, row->row->total) : NAN;
}
