// SPDX-License-Identifier: LGPL-2.1-or-later
#include <math.h>

#include "analysis/diff.h"
#include "analysis/facts.h"

/* The chance that two recordings of one workload have any row outside its margin. */
#define FALSE_ALARMS	0.05
#define MAX_DEVIATIONS	40.0

static void list_objects(struct ev5_diff *diff, enum ev5_side side)
{
	const struct ev5_profile *profile = &diff->views[side]->profile;

	for (size_t id = 1; id < ev5_rows(profile, EV5_OBJECTS); id++) {
		const struct ev5_object *object = ev5_object_at(profile, id);
		const char *name = basename(ev5_text(profile, object->path));

		*ev5_map_at(&diff->objects, ev5_intern(&diff->names, name), side) = true;
		*ev5_map_at(&diff->objects, ev5_intern(&diff->names, ev5_text(profile, object->build_id)),
			    side) = true;
	}
}

static bool other_has(struct ev5_diff *diff, enum ev5_side side, u64 text)
{
	const char *wanted = ev5_text(&diff->views[side]->profile, text);

	return *wanted && ev5_map_get(&diff->objects, ev5_intern(&diff->names, wanted), !side);
}

/* Code without a name goes by its address, which means nothing in another build or boot. */
static u64 name_of(struct ev5_diff *diff, enum ev5_side side, const struct ev5_function *function,
		   const struct ev5_object *object)
{
	const struct ev5_profile *profile = &diff->views[side]->profile;
	const char *object_name = ev5_text(profile, function->object_name);
	size_t length = strlen(object_name);
	bool is_address = !strncmp(function->name, object_name, length) &&
			  !strncmp(function->name + length, "+0x", strlen("+0x"));

	if (!is_address || object->kind == EV5_OBJECT_TRACE)
		return ev5_intern(&diff->names, function->name);
	if (other_has(diff, side, object->build_id) && other_has(diff, side, function->object_name))
		return ev5_intern(&diff->names, function->name);
	return ev5_intern(&diff->names, "[unnamed]");
}

static u32 find_row(struct ev5_diff *diff, enum ev5_side side, struct ev5_view_frame frame)
{
	const struct ev5_profile *profile = &diff->views[side]->profile;
	const struct ev5_function *function = &diff->views[side]->functions.at[frame.function];
	const struct ev5_object *object =
		ev5_object_at(profile, ev5_location_at(profile, frame.location)->object);
	u64 object_name = ev5_intern(&diff->names, ev5_text(profile, function->object_name));
	u64 later_name = side == EV5_BEFORE ? ev5_map_get(&diff->later_names, object_name, 0) : 0;
	u64 name = name_of(diff, side, function, object);
	u64 *id = ev5_map_at(&diff->row_ids, name, later_name ?: object_name);
	struct ev5_diff_row *row;

	if (!*id) {
		*ev5_push(&diff->rows) = (struct ev5_diff_row){ ev5_string(&diff->names, name) };
		*id = diff->rows.count;
	}
	row = &diff->rows.at[*id - 1];
	if (!row->object || side == EV5_AFTER) {
		row->object = ev5_string(&diff->names, object_name);
		row->side = side;
		row->frame = frame;
	}
	return *id;
}

u32 ev5_diff_row_of(struct ev5_diff *diff, enum ev5_side side, struct ev5_view_frame frame)
{
	u64 *id = ev5_map_at(&diff->rows_of_functions, side, frame.function);

	*id = *id ?: find_row(diff, side, frame);
	return *id - 1;
}

static void count_side(struct ev5_diff *diff, enum ev5_side side)
{
	struct ev5_view *view = diff->views[side];

	ev5_each(bucket, &view->profile.buckets) {
		u32 id;

		ev5_progress("comparing", bucket - view->profile.buckets.at, view->profile.buckets.count);
		if (bucket->source != view->source)
			continue;
		ev5_view_stack(view, bucket, 1);
		id = ev5_diff_row_of(diff, side, view->stack.at[0]);
		ev5_share_add(&diff->rows.at[id].self[side], bucket);
		if (ev5_view_state(view, bucket))
			ev5_share_add(&diff->rows.at[id].waiting[side], bucket);
	}
	ev5_progress_end();
}

u64 ev5_diff_weight(const struct ev5_diff *diff, enum ev5_side side, struct ev5_share share)
{
	return ev5_source_weight(diff->views[side], diff->views[side]->source, share.events);
}

struct ev5_share ev5_diff_total(const struct ev5_diff *diff, enum ev5_side side)
{
	const struct ev5_sums *sums = &diff->views[side]->sums[diff->views[side]->source];

	return (struct ev5_share){ sums->samples, sums->events };
}

/* Bonferroni's correction: each row gets an equal part of the false alarms. */
static double deviations_for(size_t rows)
{
	double low = 0, high = MAX_DEVIATIONS;

	while (high - low > 1e-9) {
		double middle = (low + high) / 2;

		if (erfc(middle / M_SQRT2) > FALSE_ALARMS / (double)rows)
			low = middle;
		else
			high = middle;
	}
	return high;
}

/* A function's part of one side, and what a sample adds to it; 1 is the whole. */
struct estimate {
	double part;
	double step;
};

/* Absolute parts are all of the total before. */
static struct estimate estimate(const struct ev5_diff *diff, const struct ev5_diff_row *row,
				enum ev5_side side)
{
	struct ev5_share total = ev5_diff_total(diff, side);
	enum ev5_side base = diff->absolute ? EV5_BEFORE : side;
	double whole = (double)ev5_diff_weight(diff, base, ev5_diff_total(diff, base));

	return (struct estimate){
		(double)ev5_diff_weight(diff, side, row->self[side]) / whole,
		(double)ev5_diff_weight(diff, side, total) / whole / (double)total.samples
	};
}

/*
 * Shares are binomial, and counts at most Poisson. Taking the larger variance
 * for both sides keeps a few samples, or a short recording, from passing for proof.
 */
static double variance(const struct ev5_diff *diff, struct estimate a, struct estimate b)
{
	double spread = diff->absolute ? fmax(a.part, b.part) :
					 fmax(a.part * (1 - a.part), b.part * (1 - b.part));
	double middle = (a.part + b.part) / 2;

	if (!diff->absolute)
		spread = fmax(spread, middle * (1 - middle));
	return spread * (a.step + b.step);
}

static double percent_more(double after, double before)
{
	return after == before ? 0 : before ? 100 * (after / before - 1) : INFINITY;
}

static void judge(const struct ev5_diff *diff, struct ev5_diff_row *row)
{
	struct estimate a = estimate(diff, row, EV5_BEFORE), b = estimate(diff, row, EV5_AFTER);

	row->change = 100 * (b.part - a.part);
	row->margin = 100 * (diff->deviations * sqrt(variance(diff, a, b)) + (a.step + b.step) / 2);
	/* Against the rest of its profile, a function that alone is 20% slower grows by 20%. */
	row->growth = diff->absolute ? percent_more(b.part, a.part) :
				       percent_more(b.part * (1 - a.part), a.part * (1 - b.part));
	if (fabs(row->change) <= row->margin || fabs(row->change) < EV5_DIFF_LEAST_POINTS)
		row->verdict = EV5_NOISE;
	else if (row->change > 0)
		row->verdict = EV5_GREW;
	else
		row->verdict = ev5_diff_weight(diff, EV5_AFTER, row->self[EV5_AFTER]) <
			       ev5_diff_weight(diff, EV5_BEFORE, row->self[EV5_BEFORE]) ? EV5_SHRANK : EV5_DILUTED;
}

static int compare_rows(const void *left, const void *right)
{
	const struct ev5_diff_row *a = left, *b = right;
	double more = fabs(b->change) - fabs(a->change);

	/* Of two functions, one gains what the other loses, but for rounding. */
	if (fabs(more) < 1e-9)
		more = b->change - a->change;
	return ev5_compare(a->verdict, b->verdict) ?: (more > 0) - (more < 0) ?:
	       strcmp(a->symbol, b->symbol) ?: strcmp(a->object, b->object) ?: strcmp(a->state ?: "", b->state ?: "");
}

static void add_ranked(struct ev5_diff *diff, struct ev5_diff_row row)
{
	if (row.self[EV5_BEFORE].samples || row.self[EV5_AFTER].samples)
		*ev5_push(&diff->ranked) = row;
}

/* As one row, a function that came to wait where it had worked would seem unchanged. */
static void add_states(struct ev5_diff *diff, const struct ev5_diff_row *row)
{
	struct ev5_diff_row running = *row, waiting = *row;

	running.state = "running";
	waiting.state = "waiting";
	for (enum ev5_side side = EV5_BEFORE; side < EV5_SIDES; side++) {
		running.self[side] = ev5_share_less(row->self[side], row->waiting[side]);
		running.waiting[side] = (struct ev5_share){};
		waiting.self[side] = row->waiting[side];
	}
	add_ranked(diff, running);
	add_ranked(diff, waiting);
}

static void rank(struct ev5_diff *diff)
{
	ev5_each(row, &diff->rows) {
		if (ev5_view_is_wall(diff->views[EV5_BEFORE]))
			add_states(diff, row);
		else
			add_ranked(diff, *row);
	}
	diff->deviations = deviations_for(diff->ranked.count);
	ev5_each(row, &diff->rows)
		judge(diff, row);
	ev5_each(row, &diff->ranked)
		judge(diff, row);
	ev5_sort(&diff->ranked, compare_rows);
}

static int check_sides(const struct ev5_diff *diff)
{
	const struct ev5_view *before = diff->views[EV5_BEFORE], *after = diff->views[EV5_AFTER];
	bool is_wall = ev5_view_is_wall(before);

	if (is_wall != ev5_view_is_wall(after))
		return ev5_fail_as(EV5_WALL_AND_CPU, "%s is of elapsed time and %s of CPU time, which cannot be compared",
				   (is_wall ? before : after)->options.inputs.at[0], (is_wall ? after : before)->options.inputs.at[0]);
	for (enum ev5_side side = EV5_BEFORE; side < EV5_SIDES; side++)
		if (!ev5_diff_weight(diff, side, ev5_diff_total(diff, side)))
			return ev5_fail("%s has no samples to compare: record for longer, or filter less",
					diff->views[side]->options.inputs.at[0]);
	if (strcmp(ev5_source_origin(before, before->source) ?: "", ev5_source_origin(after, after->source) ?: "") != 0)
		return ev5_fail("%s cannot be compared with %s: record both on one back end",
				ev5_source_label(before, before->source).text,
				ev5_source_label(after, after->source).text);
	return 0;
}

int ev5_diff_build(struct ev5_diff *diff, struct ev5_view views[EV5_SIDES], enum ev5_basis basis)
{
	const char *doubt = basis == EV5_BY_DEFAULT ? ev5_diff_doubt(&views[EV5_BEFORE], &views[EV5_AFTER]) : NULL;

	*diff = (struct ev5_diff){
		{ &views[EV5_BEFORE], &views[EV5_AFTER] }, basis != EV5_BY_SHARES && !doubt, doubt
	};
	if (check_sides(diff))
		return -1;
	list_objects(diff, EV5_BEFORE);
	list_objects(diff, EV5_AFTER);
	ev5_diff_match_files(diff);
	count_side(diff, EV5_BEFORE);
	count_side(diff, EV5_AFTER);
	rank(diff);
	return 0;
}

void ev5_diff_free(struct ev5_diff *diff)
{
	free(diff->rows.at);
	free(diff->ranked.at);
	ev5_strings_free(&diff->names);
	ev5_map_free(&diff->row_ids);
	ev5_map_free(&diff->rows_of_functions);
	ev5_map_free(&diff->objects);
	ev5_map_free(&diff->later_names);
}
