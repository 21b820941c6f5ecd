// SPDX-License-Identifier: LGPL-2.1-or-later
/* A comparison as text and as JSON. */
#include <math.h>

#include "analysis/diff.h"
#include "analysis/facts.h"

static const char *const verdicts[] = { "grew", "shrank", "diluted", "noise" };
static const char *const side_keys[EV5_SIDES] = { "before", "after" };
static const char *const side_titles[EV5_SIDES] = { "Before", "After" };

static double percent_of(const struct ev5_diff *diff, const struct ev5_diff_row *row,
			 enum ev5_side side)
{
	return ev5_percent(diff->views[side], diff->views[side]->source, row->self[side]);
}

static double total_growth(const struct ev5_diff *diff)
{
	return 100.0 * (double)ev5_diff_weight(diff, EV5_AFTER, ev5_diff_total(diff, EV5_AFTER)) /
	       (double)ev5_diff_weight(diff, EV5_BEFORE, ev5_diff_total(diff, EV5_BEFORE)) - 100;
}

static size_t count_verdict(const struct ev5_diff *diff, enum ev5_verdict verdict)
{
	size_t count = 0;

	ev5_each(row, &diff->ranked)
		count += row->verdict == verdict;
	return count;
}

static size_t rows_shown(const struct ev5_diff *diff, size_t limit)
{
	return ev5_min(diff->ranked.count, limit ?: SIZE_MAX);
}

static struct ev5_words weight_words(const struct ev5_diff *diff, enum ev5_side side,
				     struct ev5_share share)
{
	u64 weight = ev5_diff_weight(diff, side, share);

	return ev5_source_is_time(diff->views[side], diff->views[side]->source) ?
	       ev5_duration_words(weight) : ev5_words("%llu", weight);
}

struct ev5_words ev5_diff_growth_words(const struct ev5_diff_row *row)
{
	if (isfinite(row->growth))
		return ev5_words("%+.1f%%", row->growth);
	return ev5_words("%s", row->self[EV5_BEFORE].samples ? "-" : "new");
}

static void print_side(const struct ev5_diff *diff, enum ev5_side side, FILE *out)
{
	const struct ev5_view *view = diff->views[side];
	struct ev5_share total = ev5_diff_total(diff, side);
	const char *command = ev5_fact_text(view, EV5_FACT_COMMAND);

	ev5_print_titled(out, side_titles[side], "%s: %llu samples, %llu lost; %s",
			 view->options.inputs.at[0], total.samples,
			 ev5_account_lost(&view->sums[view->source].account),
			 *command ? command : ev5_fact_text(view, EV5_FACT_TARGET));
}

static void print_notes(const struct ev5_diff *diff, enum ev5_side side, FILE *out)
{
	const struct ev5_profile *profile = &diff->views[side]->profile;

	ev5_note_gaps(diff->views[side]);
	for (size_t id = 1; id < ev5_rows(profile, EV5_NOTES); id++)
		ev5_print_titled(out, "Note", "%s: %s", side_keys[side],
				 ev5_text(profile, ev5_note_at(profile, id)->text));
}

static struct ev5_words basis_words(const struct ev5_diff *diff)
{
	if (diff->absolute)
		return ev5_words("cost, taking the work on both sides to be equal");
	return ev5_words("shares, which hide a slowdown throughout%s%s", diff->doubt ? ", since " : "",
			 diff->doubt ?: "");
}

static void print_time(const struct ev5_diff *diff, const char *title, enum ev5_fact_key key, FILE *out)
{
	u64 before = ev5_profile_fact(&diff->views[EV5_BEFORE]->profile, key)->number;
	u64 after = ev5_profile_fact(&diff->views[EV5_AFTER]->profile, key)->number;

	if (before && after)
		ev5_print_titled(out, title, "from %s to %s (%+.1f%%)", ev5_duration_words(before).text,
				 ev5_duration_words(after).text, 100.0 * (double)after / (double)before - 100);
}

static void print_state(const struct ev5_diff *diff, const char *title, bool waits, FILE *out)
{
	struct ev5_words times[EV5_SIDES];

	for (enum ev5_side side = EV5_BEFORE; side < EV5_SIDES; side++) {
		struct ev5_share running = diff->views[side]->sums[diff->views[side]->source].states[EV5PROF_RUNNING];

		times[side] = weight_words(diff, side, waits ? ev5_share_less(ev5_diff_total(diff, side), running) : running);
	}
	ev5_print_titled(out, title, "from %s to %s", times[EV5_BEFORE].text, times[EV5_AFTER].text);
}

static void print_header(const struct ev5_diff *diff, FILE *out)
{
	const struct ev5_view *view = diff->views[EV5_BEFORE];
	size_t grew = count_verdict(diff, EV5_GREW), shrank = count_verdict(diff, EV5_SHRANK);

	print_side(diff, EV5_BEFORE, out);
	print_side(diff, EV5_AFTER, out);
	ev5_print_titled(out, "Total", "%s went from %s to %s (%+.1f%%)",
			 ev5_view_is_wall(view) ? "the elapsed time of all threads" : ev5_source_label(view, view->source).text,
			 weight_words(diff, EV5_BEFORE, ev5_diff_total(diff, EV5_BEFORE)).text,
			 weight_words(diff, EV5_AFTER, ev5_diff_total(diff, EV5_AFTER)).text,
			 total_growth(diff));
	if (ev5_view_is_wall(view)) {
		print_state(diff, "Running", false, out);
		print_state(diff, "Waiting", true, out);
	}
	print_time(diff, "CPU time", EV5_FACT_CPU_TIME, out);
	print_time(diff, "Elapsed", EV5_FACT_DURATION, out);
	ev5_print_titled(out, "Compared", "%s", basis_words(diff).text);
	print_notes(diff, EV5_BEFORE, out);
	print_notes(diff, EV5_AFTER, out);
	if (count_verdict(diff, EV5_NOISE) < diff->ranked.count)
		ev5_print_titled(out, "Result", "of %zu functions, %zu grew and %zu shrank%s",
				 diff->ranked.count, grew, shrank, diff->absolute ? "" : " in share");
	else
		ev5_print_titled(out, "Result", "no significant change in %zu functions",
				 diff->ranked.count);
	fputc('\n', out);
}

void ev5_diff_print(struct ev5_diff *diff, size_t limit, FILE *out)
{
	static const enum ev5_style styles[] = { EV5_RED, EV5_BLUE, EV5_DIM, EV5_DIM };
	struct ev5_grid grid = {};

	print_header(diff, out);
	ev5_grid_titles(&grid, ev5_words(">Before,>After,>Change,>+-,>Growth,,%s,Object,Symbol", diff->ranked.at->state ? "State" : "").text);
	for (size_t i = 0; i < rows_shown(diff, limit); i++) {
		const struct ev5_diff_row *row = &diff->ranked.at[i];

		for (enum ev5_side side = EV5_BEFORE; side < EV5_SIDES; side++)
			ev5_grid_cell(&grid, ">%s", diff->absolute ?
				      weight_words(diff, side, row->self[side]).text :
				      ev5_words("%.2f%%", percent_of(diff, row, side)).text);
		ev5_grid_cell(&grid, ">%+.2f", row->change);
		ev5_grid_cell(&grid, ">%.2f", row->margin);
		ev5_grid_cell(&grid, ">%s",
			      row->verdict == EV5_NOISE ? "" : ev5_diff_growth_words(row).text);
		ev5_grid_cell(&grid, "%s", verdicts[row->verdict]);
		ev5_grid_cell(&grid, "%s", row->state ?: "");
		ev5_grid_cell(&grid, "%s", row->object);
		ev5_grid_cell(&grid, "%s", row->symbol);
		ev5_grid_style_row(&grid, styles[row->verdict]);
		ev5_grid_end_row(&grid);
	}
	ev5_grid_print(&grid, out);
}

static struct json_object *json_member(struct json_object *json, const char *key)
{
	struct json_object *member = json_object_new_object();

	json_object_object_add(json, key, member);
	return member;
}

static void json_row(struct json_object *json, const struct ev5_diff *diff,
		     const struct ev5_diff_row *row)
{
	ev5_json_text(json, "symbol", row->symbol);
	ev5_json_text(json, "object", row->object);
	if (row->state)
		ev5_json_text(json, "state", row->state);
	for (enum ev5_side side = EV5_BEFORE; side < EV5_SIDES; side++) {
		struct json_object *member = json_member(json, side_keys[side]);

		ev5_json_count(member, "samples", row->self[side].samples);
		ev5_json_count(member, "events", row->self[side].events);
		ev5_json_real(member, "percent", percent_of(diff, row, side));
		ev5_json_parts(member, "", diff->views[side], row->self[side], row->waiting[side]);
	}
	ev5_json_real(json, "change", row->change);
	ev5_json_real(json, "margin", row->margin);
	ev5_json_real(json, "growth_percent", row->growth);
	ev5_json_flag(json, "significant", row->verdict != EV5_NOISE);
	ev5_json_text(json, "verdict", verdicts[row->verdict]);
}

struct json_object *ev5_diff_json(struct ev5_diff *diff, size_t limit)
{
	struct json_object *json = json_object_new_object(), *rows;

	for (enum ev5_side side = EV5_BEFORE; side < EV5_SIDES; side++) {
		struct json_object *member = json_member(json, side_keys[side]);

		ev5_json_text(member, "file", diff->views[side]->options.inputs.at[0]);
		ev5_header_json(diff->views[side], member);
	}
	ev5_json_flag(json, "absolute", diff->absolute);
	ev5_json_text(json, "compared", basis_words(diff).text);
	ev5_json_real(json, "growth_percent", total_growth(diff));
	ev5_json_count(json, "functions", diff->ranked.count);
	ev5_json_count(json, "grew", count_verdict(diff, EV5_GREW));
	ev5_json_count(json, "shrank", count_verdict(diff, EV5_SHRANK));
	rows = ev5_json_array(json, "rows");
	for (size_t i = 0; i < rows_shown(diff, limit); i++)
		json_row(ev5_json_item(rows), diff, &diff->ranked.at[i]);
	return json;
}
