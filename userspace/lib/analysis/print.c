// SPDX-License-Identifier: LGPL-2.1-or-later
/* A report as text and as JSON. */
#include <math.h>

#include "analysis/report.h"

static const char *source_name(const struct ev5_view *view, u32 source)
{
	return ev5_text(&view->profile, ev5_source_at(&view->profile, source)->name);
}

static bool shows_parts(const struct ev5_report *report)
{
	return ev5_view_is_wall(report->view) && !(report->keys & (EV5_KEY(STATE) | EV5_KEY(WAKER)));
}

/* The parts are of the share that orders the rows, and follow it. */
static bool shows_parts_after(const struct ev5_report *report, u32 source, bool total)
{
	return shows_parts(report) && source == report->view->source && total == (report->options.order == EV5_ORDER_TOTAL);
}

static void put_part_titles(struct ev5_grid *grid)
{
	ev5_grid_cell(grid, ">Running");
	ev5_grid_cell(grid, ">Waiting");
}

void ev5_put_parts(struct ev5_grid *grid, const struct ev5_view *view, struct ev5_share share, struct ev5_share waiting)
{
	const struct ev5_share parts[] = { ev5_share_less(share, waiting), waiting };

	for (size_t i = 0; i < COUNT_OF(parts); i++)
		ev5_grid_cell(grid, ">%s", parts[i].samples ? ev5_words("%.2f%%", ev5_percent(view, view->source, parts[i])).text : "-");
}

/* A brief table has only the chosen source, and no margin of the total. */
static void put_titles(const struct ev5_report *report, struct ev5_grid *grid, bool brief)
{
	const struct ev5_view *view = report->view;

	for (u32 source = 1; source <= view->sources; source++) {
		if (brief && source != view->source)
			continue;
		ev5_grid_cell(grid, ">%s", view->sources > 1 && !brief ? source_name(view, source) :
					   report->has_totals ? "Self" : "Share");
		ev5_grid_cell(grid, ">+-");
		ev5_grid_cell(grid, ">Samples");
		if (shows_parts_after(report, source, false))
			put_part_titles(grid);
		if (report->has_totals && source == view->source)
			ev5_grid_cell(grid, ">Total");
		if (report->has_totals && source == view->source && !brief)
			ev5_grid_cell(grid, ">+-");
		if (shows_parts_after(report, source, true))
			put_part_titles(grid);
	}
	if (report->has_exact)
		ev5_grid_cell(grid, ">Exact events");
	if (report->options.ratio)
		ev5_grid_cell(grid, ">Ratio");
	ev5_row_titles(report, grid);
}

static void put_share(struct ev5_grid *grid, const struct ev5_view *view, u32 source,
		      struct ev5_share share)
{
	ev5_grid_cell(grid, ">%.2f%%", ev5_percent(view, source, share));
	ev5_grid_cell(grid, ">%.2f", ev5_margin(view, source, share));
}

static struct ev5_words ratio_words(const struct ev5_report *report, const struct ev5_row *row)
{
	double ratio = ev5_ratio(report, row);

	return isfinite(ratio) ? ev5_words("%.4g", ratio) : ev5_words("-");
}

static void put_source(const struct ev5_report *report, const struct ev5_row *row, u32 source,
		       struct ev5_grid *grid, bool brief)
{
	const struct ev5_view *view = report->view;

	put_share(grid, view, source, row->self[source]);
	ev5_grid_cell(grid, ">%llu", row->self[source].samples);
	if (shows_parts_after(report, source, false))
		ev5_put_parts(grid, view, row->self[source], row->waiting);
	if (!report->has_totals || source != view->source)
		return;
	if (brief)
		ev5_grid_cell(grid, ">%.2f%%", ev5_percent(view, source, row->total));
	else
		put_share(grid, view, source, row->total);
	if (shows_parts_after(report, source, true))
		ev5_put_parts(grid, view, row->total, row->total_waiting);
}

static void put_rows(struct ev5_report *report, struct ev5_grid *grid, bool brief)
{
	const struct ev5_view *view = report->view;

	put_titles(report, grid, brief);
	ev5_each(row, &report->rows) {
		if (brief && !row->self[view->source].samples && !row->total.samples)
			continue;
		for (u32 source = 1; source <= view->sources; source++)
			if (!brief || source == view->source)
				put_source(report, row, source, grid, brief);
		if (report->has_exact)
			ev5_grid_cell(grid, ">%llu", row->exact_events);
		if (report->options.ratio)
			ev5_grid_cell(grid, ">%s", ratio_words(report, row).text);
		ev5_row_describe(report, row, grid, NULL);
		ev5_grid_end_row(grid);
	}
}

static void put_call(struct ev5_grid *grid, const struct ev5_view *view, const char *role,
		     const struct ev5_call *call)
{
	const struct ev5_function *function = &view->functions.at[call->function];

	put_share(grid, view, view->source, call->share);
	ev5_grid_cell(grid, ">%llu", call->share.samples);
	if (ev5_view_is_wall(view))
		ev5_put_parts(grid, view, call->share, call->waiting);
	ev5_grid_cell(grid, "%s", ev5_text(&view->profile, function->object_name));
	ev5_grid_cell(grid, "%s%s", role, function->name);
	ev5_grid_end_row(grid);
}

static void put_calls(const struct ev5_report *report, struct ev5_grid *grid)
{
	const struct ev5_view *view = report->view;

	ev5_grid_titles(grid, ev5_words("Total,+-,Samples,%sObject,Symbol", ev5_view_is_wall(view) ? "Running,Waiting," : "").text);
	ev5_each(row, &report->rows) {
		if (row != report->rows.at) {
			ev5_grid_cell(grid, "%s", "");
			ev5_grid_end_row(grid);
		}
		put_call(grid, view, "", &(struct ev5_call){ row->frame.function, row->total, row->total_waiting });
		ev5_each(call, &row->callers)
			put_call(grid, view, "  called by ", call);
		put_call(grid, view, "  in itself, ",
			 &(struct ev5_call){ row->frame.function, row->self[view->source], row->waiting });
		ev5_each(call, &row->callees)
			put_call(grid, view, "  calls ", call);
	}
}

void ev5_report_print(struct ev5_report *report, FILE *out)
{
	struct ev5_view *view = report->view;
	struct ev5_grid grid = {};

	if (report->rows.count && report->options.calls)
		put_calls(report, &grid);
	else if (report->rows.count)
		put_rows(report, &grid, false);
	ev5_note_waits(view);
	ev5_header_print(view, out);
	ev5_wakers_print_cause(&report->wakers, out);
	if (report->options.ratio) {
		fputs("Ratio     ", out);
		ev5_print_escaped(out, source_name(view, report->dividend));
		fputs(" / ", out);
		ev5_print_escaped(out, source_name(view, report->divisor));
		fprintf(out, " = %s\n", ratio_words(report, NULL).text);
	}
	fputs(report->rows.count ? "\n" : "\nThere are no samples to show.\n", out);
	ev5_grid_print(&grid, out);
	ev5_wakers_print(&report->wakers, report->options.wakers, out);
}

void ev5_report_print_briefly(struct ev5_report *report, FILE *out)
{
	struct ev5_grid grid = {};

	put_rows(report, &grid, true);
	ev5_grid_print(&grid, out);
}

void ev5_json_share(struct json_object *json, const struct ev5_view *view, u32 source, struct ev5_share share)
{
	ev5_json_count(json, "samples", share.samples);
	ev5_json_count(json, "events", share.events);
	ev5_json_real(json, "percent", ev5_percent(view, source, share));
	ev5_json_real(json, "margin", ev5_margin(view, source, share));
}

void ev5_json_parts(struct json_object *json, const char *prefix, const struct ev5_view *view, struct ev5_share share,
		    struct ev5_share waiting)
{
	struct ev5_share running = ev5_share_less(share, waiting);

	if (!ev5_view_is_wall(view))
		return;
	ev5_json_count(json, ev5_words("%srunning_samples", prefix).text, running.samples);
	ev5_json_real(json, ev5_words("%srunning_percent", prefix).text, ev5_percent(view, view->source, running));
	ev5_json_count(json, ev5_words("%swaiting_samples", prefix).text, waiting.samples);
	ev5_json_real(json, ev5_words("%swaiting_percent", prefix).text, ev5_percent(view, view->source, waiting));
}

void ev5_json_total(struct json_object *json, const struct ev5_view *view, struct ev5_share total, struct ev5_share waiting)
{
	ev5_json_count(json, "total_samples", total.samples);
	ev5_json_real(json, "total_percent", ev5_percent(view, view->source, total));
	ev5_json_real(json, "total_margin", ev5_margin(view, view->source, total));
	ev5_json_parts(json, "total_", view, total, waiting);
}

static void json_calls(struct json_object *array, const struct ev5_view *view,
		       const struct ev5_calls *calls)
{
	ev5_each(call, calls) {
		const struct ev5_function *function = &view->functions.at[call->function];
		struct json_object *json = ev5_json_item(array);

		ev5_json_text(json, "symbol", function->name);
		ev5_json_text(json, "object", ev5_text(&view->profile, function->object_name));
		ev5_json_share(json, view, view->source, call->share);
		ev5_json_parts(json, "", view, call->share, call->waiting);
	}
}

static void json_sources(struct json_object *array, const struct ev5_view *view,
			 const struct ev5_row *row)
{
	for (u32 source = 1; source <= view->sources; source++) {
		struct json_object *json = ev5_json_item(array);

		ev5_json_text(json, "source", source_name(view, source));
		ev5_json_share(json, view, source, row->self[source]);
	}
}

static void json_row(struct ev5_report *report, const struct ev5_row *row, struct json_object *json)
{
	const struct ev5_view *view = report->view;

	ev5_row_describe(report, row, NULL, json);
	ev5_json_share(json, view, view->source, row->self[view->source]);
	ev5_json_parts(json, "", view, row->self[view->source], row->waiting);
	if (report->has_totals)
		ev5_json_total(json, view, row->total, row->total_waiting);
	if (report->has_exact)
		ev5_json_count(json, "exact_events", row->exact_events);
	if (report->options.ratio)
		ev5_json_real(json, "ratio", ev5_ratio(report, row));
	if (view->sources > 1)
		json_sources(ev5_json_array(json, "sources"), view, row);
	if (report->options.calls) {
		json_calls(ev5_json_array(json, "callers"), view, &row->callers);
		json_calls(ev5_json_array(json, "callees"), view, &row->callees);
	}
}

static struct ev5_words keys_words(const struct ev5_report_options *options)
{
	struct ev5_words list = {};

	for (size_t i = 0; i <= options->further_keys; i++)
		list = ev5_words("%s%s%s", list.text, i ? "," : "", ev5_grouping_names[ev5_key_at(options, i)]);
	return list;
}

void ev5_report_print_json(struct ev5_report *report, FILE *out)
{
	struct json_object *json = json_object_new_object(), *rows = json_object_new_array();

	ev5_each(row, &report->rows)
		json_row(report, row, ev5_json_item(rows));
	ev5_note_waits(report->view);
	ev5_header_json(report->view, json);
	ev5_json_text(json, "by", keys_words(&report->options).text);
	if (report->keys & EV5_KEY(TIME))
		ev5_json_count(json, "slice_ns", report->slices.length_ns);
	if (report->options.ratio)
		ev5_json_real(json, "ratio", ev5_ratio(report, NULL));
	json_object_object_add(json, "rows", rows);
	ev5_wakers_json(&report->wakers, json);
	ev5_json_print(out, json);
}
