// SPDX-License-Identifier: LGPL-2.1-or-later
#include <math.h>

#include "analysis/report.h"
#include "api/libev5prof.h"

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
	const char *source;
	enum ev5_grouping by;
	/* As they stood at the opening, since labelling a row can add more. */
	size_t notes;
	char path[];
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

static int build(void *context)
{
	struct ev5prof_report *report = context;
	struct ev5_view_options options = { .source = report->source };
	struct ev5_report_options grouping = { .by = report->by };

	*ev5_push(&options.inputs) = report->path;
	options.stays_offline = true;
	ev5_report_fit_view(&grouping, &options);
	if (ev5_view_open(&report->view, &options) ||
	    ev5_report_build(&report->report, &report->view, &grouping))
		return -1;
	ev5_note_gaps(&report->view);
	report->notes = ev5_rows(&report->view.profile, EV5_NOTES) - 1;
	report->rows = ev5_alloc(report->report.rows.count, sizeof(*report->rows));
	for (size_t i = 0; i < report->report.rows.count; i++)
		report->rows[i] = (struct ev5prof_row){ &report->report, &report->report.rows.at[i] };
	return 0;
}

struct ev5prof_report *ev5prof_report_open(const char *path, const char *source, const char *by)
{
	int grouping = by ? find_grouping(by) : EV5_BY_SYMBOL;
	struct ev5prof_report *report;

	report = grouping < 0 ? NULL : ev5_try_alloc(sizeof(*report) + strlen(path) + 1);
	if (!report)
		return NULL;
	report->source = source;
	report->by = grouping;
	memcpy(report->path, path, strlen(path) + 1);
	if (!ev5_attempt(build, report))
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
	free(report->rows);
	ev5_report_free(&report->report);
	ev5_view_close(&report->view);
	free(report);
}

const char *ev5prof_report_get_recorded_source(const struct ev5prof_report *report, size_t index)
{
	const struct ev5_profile *profile = &report->view.profile;

	return index < report->view.sources ? ev5_text(profile, ev5_source_at(profile, index + 1)->name) : NULL;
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
	const struct ev5_profile *profile = &report->view.profile;

	return index < report->notes ? ev5_text(profile, ev5_note_at(profile, index + 1)->text) : NULL;
}

struct ev5prof_row *ev5prof_report_get_row(struct ev5prof_report *report, size_t index)
{
	return index < report->report.rows.count ? &report->rows[index] : NULL;
}

static int label(void *context)
{
	struct ev5prof_row *row = context;

	row->labels = ev5_allocated(json_object_new_object());
	ev5_row_describe(row->report, row->row, NULL, row->labels);
	/* A number becomes text when it is first asked for, and json-c does not tell if that fails. */
	json_object_object_foreach(row->labels, name, value)
		if (json_object_is_type(value, json_type_int))
			ev5_json_text(row->labels, name, ev5_words("%lu", json_object_get_uint64(value)).text);
	return 0;
}

const char *ev5prof_row_get_label(struct ev5prof_row *row, const char *name)
{
	if (!row->labels && ev5_attempt(label, row)) {
		json_object_put(row->labels);
		row->labels = NULL;
		return NULL;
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
