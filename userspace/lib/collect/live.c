// SPDX-License-Identifier: LGPL-2.1-or-later
#include "collect/live.h"

static void print_header(const struct ev5_live *live, const struct ev5_session *session,
			 const struct ev5_view *view, FILE *out)
{
	const struct ev5_profile *profile = &view->profile;
	const struct ev5_source *source = ev5_source_at(profile, view->source);
	const struct ev5_sums *sums = &view->sums[view->source];
	struct ev5_account account = ev5_session_account(session, view->source);

	fprintf(out, "%s%s every %s, by %s; %s back end; ", ev5_text(profile, source->name),
		source->flags & EV5PROF_SOURCE_SYNTHETIC ? " (synthetic)" : "",
		ev5_interval_words(source->interval, source->flags & EV5PROF_SOURCE_TIME_UNIT).text,
		ev5_grouping_names[live->by], ev5_backend_name(session->device.info.backend));
	ev5_print_escaped(out, ev5_text(profile, ev5_profile_fact(profile, EV5_FACT_TARGET)->text));
	fprintf(out, "\n%s%llu samples in %.0f s%s, %llu lost%s%s\n\n",
		session->paused_since ? "PAUSED: " : "", sums->samples,
		(double)ev5_session_sampling_ns(session) / NS_PER_S,
		ev5_if_any(sums->idle_samples, "idle").text, ev5_account_lost(&account),
		ev5_if_any(account.missed, "missed").text, ev5_if_any(account.throttled, "throttled").text);
}

static void print_rows(struct ev5_report *report, FILE *out)
{
	const struct ev5_view *view = report->view;
	struct ev5_grid grid = {};

	ev5_grid_cell(&grid, ">%s", report->has_totals ? "Self" : "Share");
	ev5_grid_cell(&grid, ">+-");
	ev5_grid_cell(&grid, ">Samples");
	if (report->has_totals)
		ev5_grid_cell(&grid, ">Total");
	ev5_row_titles(report, &grid);
	ev5_each(row, &report->rows) {
		struct ev5_share self = row->self[view->source];

		if (!self.samples && !row->total.samples)
			continue;
		ev5_grid_cell(&grid, ">%.2f%%", ev5_percent(view, view->source, self));
		ev5_grid_cell(&grid, ">%.2f", ev5_margin(view, view->source, self));
		ev5_grid_cell(&grid, ">%llu", self.samples);
		if (report->has_totals)
			ev5_grid_cell(&grid, ">%.2f%%", ev5_percent(view, view->source, row->total));
		ev5_row_describe(report, row, &grid, NULL);
		ev5_grid_end_row(&grid);
	}
	ev5_grid_print(&grid, out);
}

int ev5_live_print(struct ev5_live *live, struct ev5_session *session, size_t rows, FILE *out)
{
	struct ev5_profile *profile = &session->profile;
	struct ev5_report_options options = { live->by, .limit = rows };
	struct ev5_report report;
	struct ev5_view view;
	int err;

	if (ev5_session_settle(session))
		return -1;
	live->images.profile = profile;
	live->images.keeps_symtabs = true;
	ev5_objects_lend(&session->objects, &live->images);
	ev5_name_locations(&live->images, session->modules);
	ev5_view_borrow(&view, profile, &(struct ev5_view_options){
		.source = ev5_text(profile, ev5_source_at(profile, 1 + live->source)->name)
	});
	if (view.has_stacks && live->by <= EV5_BY_OBJECT)
		options.order = live->order;
	err = ev5_report_build(&report, &view, &options);
	if (!err) {
		print_header(live, session, &view, out);
		print_rows(&report, out);
	}
	ev5_report_free(&report);
	ev5_view_return(&view, profile);
	return err;
}

int ev5_live_reset(struct ev5_live *live, struct ev5_session *session)
{
	if (ev5_session_settle(session))
		return -1;
	ev5_live_free(live);
	ev5_session_renew(session);
	return 0;
}

void ev5_live_free(struct ev5_live *live)
{
	ev5_images_free(&live->images);
}
