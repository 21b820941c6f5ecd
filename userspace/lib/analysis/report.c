// SPDX-License-Identifier: LGPL-2.1-or-later
#include <math.h>

#include "analysis/exact.h"
#include "analysis/report.h"

#define Z_95		1.959964
#define STACKS_AT_ONCE	32

struct builder {
	struct ev5_report *report;
	struct ev5_view *view;
	struct ev5_row_finder finder;
	struct ev5_highlighter highlighter;
	/* Of the sample that is being counted. */
	bool is_waiting;
	/* A caller and a callee to their place in @edges. */
	struct ev5_map edge_ids;
	DECLARE_ARRAY(struct edge {
		u32 caller;
		u32 callee;
		struct ev5_share share;
		struct ev5_share waiting;
		const struct ev5_bucket *last_counted;
	}) edges;
};

double ev5_percent(const struct ev5_view *view, u32 source, struct ev5_share share)
{
	return share.events ? 100.0 * (double)share.events / (double)view->sums[source].events : 0;
}

/* Samples of unequal weight tell less: this is Kish's effective number of them. */
double ev5_effective_samples(const struct ev5_view *view, u32 source)
{
	const struct ev5_weights *weights = &view->profile.weights[source];
	double samples = (double)view->sums[source].samples;

	if (ev5_view_has_one_interval(view, source) || !weights->squares)
		return samples;
	return samples * weights->events * weights->events / (weights->samples * weights->squares);
}

/* Wilson's interval, which unlike the normal one does not vanish at 0% and 100%. */
double ev5_margin(const struct ev5_view *view, u32 source, struct ev5_share share)
{
	double n = ev5_effective_samples(view, source), p = ev5_percent(view, source, share) / 100;

	return 100 * Z_95 * sqrt(n * p * (1 - p) + Z_95 * Z_95 / 4) / (n + Z_95 * Z_95);
}

double ev5_ratio(const struct ev5_report *report, const struct ev5_row *row)
{
	const struct ev5_sums *sums = report->view->sums;
	u64 dividend = row ? row->self[report->dividend].events : sums[report->dividend].events;
	u64 divisor = row ? row->self[report->divisor].events : sums[report->divisor].events;

	return divisor ? (double)dividend / (double)divisor : NAN;
}

/* Returns how many there are then. */
static size_t add_row(struct ev5_report *report, const struct ev5_bucket *bucket, struct ev5_view_frame frame)
{
	*ev5_push(&report->rows) = (struct ev5_row){
		.frame = frame,
		.thread = bucket->thread,
		.cpu = bucket->cpu,
		.slice = ev5_slice_of(&report->slices, bucket->ns),
	};
	return report->rows.count;
}

static inline u32 row_for(struct builder *builder, const struct ev5_bucket *bucket, struct ev5_view_frame frame)
{
	u64 *slot = ev5_row_finder_slot(&builder->finder, frame);

	if (!*slot)
		*slot = add_row(builder->report, bucket, frame);
	return *slot - 1;
}

/* Recursion brings a row or a call into one stack many times, and it counts once. */
static void add_once(struct builder *builder, struct ev5_share *share, struct ev5_share *waiting,
		     const struct ev5_bucket **last_counted, const struct ev5_bucket *bucket)
{
	if (*last_counted == bucket)
		return;
	*last_counted = bucket;
	ev5_share_add(share, bucket);
	if (builder->is_waiting)
		ev5_share_add(waiting, bucket);
}

static void count_call(struct builder *builder, u32 caller, u32 callee,
		       const struct ev5_bucket *bucket)
{
	u64 *id = ev5_map_at(&builder->edge_ids, caller, callee);
	struct edge *edge;

	if (!*id) {
		*ev5_push(&builder->edges) = (struct edge){ caller, callee };
		*id = builder->edges.count;
	}
	edge = &builder->edges.at[*id - 1];
	add_once(builder, &edge->share, &edge->waiting, &edge->last_counted, bucket);
}

static void count_own(struct builder *builder, u32 id, struct ev5_view_frame frame, const struct ev5_bucket *bucket)
{
	struct ev5_report *report = builder->report;
	struct ev5_row *row = &report->rows.at[id];

	ev5_share_add(&row->self[bucket->source], bucket);
	row->charged |= report->keys & EV5_KEY(ADDRESS) &&
			ev5_location_at(&builder->view->profile, frame.location)->kind == EV5_AT_SYSCALL;
	if (bucket->source != builder->view->source)
		return;
	if (builder->is_waiting)
		ev5_share_add(&row->waiting, bucket);
	if (report->has_highlights)
		ev5_highlighter_count(&builder->highlighter, id, frame.function, bucket);
}

static void count_bucket(struct builder *builder, const struct ev5_bucket *bucket)
{
	struct ev5_report *report = builder->report;
	struct ev5_view *view = builder->view;
	bool whole = report->has_totals && bucket->source == view->source;
	u32 callee = 0;

	builder->is_waiting = ev5_view_state(view, bucket);
	ev5_row_finder_begin(&builder->finder, bucket);
	ev5_view_stack(view, bucket, whole ? SIZE_MAX : 1);
	for (size_t depth = 0; depth < view->stack.count; depth++) {
		struct ev5_view_frame frame = view->stack.at[depth];
		u32 id = row_for(builder, bucket, frame);
		struct ev5_row *row = &report->rows.at[id];

		if (!depth)
			count_own(builder, id, frame, bucket);
		else if (report->options.calls)
			count_call(builder, id, callee, bucket);
		if (whole)
			add_once(builder, &row->total, &row->total_waiting, &row->last_counted, bucket);
		callee = id;
	}
}

/* Each step up a stack misses the cache. Stacks that are climbed side by side wait together. */
static __always_inline void prefetch_stacks(const struct ev5_profile *profile, size_t first)
{
	size_t count = ev5_min(STACKS_AT_ONCE, profile->buckets.count - first);
	u64 nodes[STACKS_AT_ONCE], any = true;

	for (size_t i = 0; i < count; i++)
		nodes[i] = profile->buckets.at[first + i].node;
	while (any) {
		any = false;
		for (size_t i = 0; i < count; i++) {
			nodes[i] = ev5_node_at(profile, nodes[i])->caller;
			__builtin_prefetch(ev5_node_at(profile, nodes[i]));
			any |= nodes[i];
		}
	}
}

static void count_buckets(struct builder *builder)
{
	const struct ev5_profile *profile = &builder->view->profile;

	for (size_t i = 0; i < profile->buckets.count; i++) {
		ev5_progress("counting", i, profile->buckets.count);
		if (builder->report->has_totals && i % STACKS_AT_ONCE == 0)
			prefetch_stacks(profile, i);
		count_bucket(builder, &profile->buckets.at[i]);
	}
	ev5_progress_end();
}

static void count_exactly(struct builder *builder)
{
	struct ev5_view *view = builder->view;
	size_t sampled = builder->report->rows.count;

	for (size_t id = 1; id < ev5_rows(&view->profile, EV5_COUNTS); id++) {
		const struct ev5_count *count = ev5_count_at(&view->profile, id);
		bool is_events = count->kind == EV5_EVENTS && count->source == view->source;
		struct ev5_view_frame frame = { count->location };
		u32 row;

		if (!is_events && !(count->kind == EV5_EXECUTIONS && builder->report->options.shows_executed))
			continue;
		frame.function = ev5_view_function_at(view, count->location);
		if (!ev5_view_admits(view, frame))
			continue;
		row = row_for(builder, &(struct ev5_bucket){}, frame);
		builder->report->rows.at[row].is_unsampled = row >= sampled;
		builder->report->rows.at[row].exact_events += is_events ? count->count : 0;
	}
}

static int compare_edges(const void *left, const void *right)
{
	const struct edge *a = left, *b = right;

	return ev5_compare(b->share.events, a->share.events) ?: ev5_compare(a->caller, b->caller) ?:
	       ev5_compare(a->callee, b->callee);
}

static void attach_calls(struct builder *builder)
{
	struct ev5_row *rows = builder->report->rows.at;

	ev5_sort(&builder->edges, compare_edges);
	ev5_each(edge, &builder->edges) {
		struct ev5_row *caller = &rows[edge->caller], *callee = &rows[edge->callee];

		*ev5_push(&caller->callees) = (struct ev5_call){ callee->frame.function, edge->share, edge->waiting };
		*ev5_push(&callee->callers) = (struct ev5_call){ caller->frame.function, edge->share, edge->waiting };
	}
}

/* Lower comes first. Ties go by address, so the order does not depend on the file's. */
static void set_order(const struct ev5_report *report, struct ev5_row *row)
{
	struct ev5_view *view = report->view;
	u64 self = row->self[view->source].events;

	row->order[2] = ev5_view_address(view, row->frame.location);
	if (report->options.order == EV5_ORDER_ADDRESS) {
		row->order[0] = ev5_location_at(&view->profile, row->frame.location)->object;
	} else {
		bool by_total = report->options.order == EV5_ORDER_TOTAL;

		row->order[0] = ~(by_total ? row->total.events : self);
		row->order[1] = ~(by_total ? self : row->total.events);
	}
}

static int compare_rows(const void *left, const void *right)
{
	const struct ev5_row *a = left, *b = right;

	return ev5_compare(a->slice, b->slice) ?: ev5_compare(a->order[0], b->order[0]) ?:
	       ev5_compare(a->order[1], b->order[1]) ?: ev5_compare(a->order[2], b->order[2]);
}

static void free_row(struct ev5_row *row)
{
	free(row->callers.at);
	free(row->callees.at);
}

static bool is_wanted(const struct ev5_report *report, const struct ev5_row *row)
{
	const struct ev5_report_options *options = &report->options;

	return (!row->is_unsampled || options->shows_executed) &&
	       (!options->symbol || ev5_view_function_is(report->view, row->frame.function, options->symbol));
}

static void select_rows(struct ev5_report *report)
{
	size_t limit = report->options.limit ?: SIZE_MAX, kept = 0, first = 0;

	ev5_sort(&report->rows, compare_rows);
	ev5_each(row, &report->rows) {
		/* Where a slice of time has several rows, the limit is for each slice. */
		if (report->keys != EV5_KEY(TIME) && kept && row->slice != report->rows.at[kept - 1].slice)
			first = kept;
		if (kept - first < limit && is_wanted(report, row))
			report->rows.at[kept++] = *row;
		else
			free_row(row);
	}
	report->rows.count = kept;
}

/* A name may have a slash of its own, so each one is tried. */
static int parse_ratio(struct ev5_report *report, const char *text)
{
	if (!strchr(text, '/'))
		return ev5_misuse("a ratio is two sources, as in total-issues/total-cycles, not '%s'",
				  text);
	for (const char *slash = strchr(text, '/'); slash; slash = strchr(slash + 1, '/')) {
		struct ev5_words first = ev5_words("%.*s", (int)(slash - text), text);

		report->dividend = ev5_view_find_source(report->view, first.text);
		report->divisor = report->dividend < 0 ? -1 :
				  ev5_view_find_source(report->view, slash + 1);
		if (report->divisor > 0)
			return 0;
	}
	return -1;
}

int ev5_fail_for_symbol(const struct ev5_view *view, const char *symbol)
{
	struct ev5_nearest nearest = { .typed = symbol };

	ev5_each(function, &view->functions)
		ev5_nearest_try(&nearest, function->name);
	return ev5_fail("no samples are in a function '%s'%s%s; 'ev5prof report' lists those that have some",
			symbol, *nearest.names ? "; nearest: " : "", nearest.names);
}

static int prepare(struct ev5_report *report)
{
	const struct ev5_report_options *options = &report->options;
	struct ev5_view *view = report->view;
	u32 keys = report->keys;

	report->has_totals = view->has_stacks && ev5_keys_have_totals(keys);
	report->has_exact = ev5_has_exact_counts(view) && !(keys & ~EV5_FRAME_KEYS);
	report->has_highlights = keys & EV5_KEY(TIME) && !(keys & EV5_FRAME_KEYS);
	if (options->ratio && parse_ratio(report, options->ratio))
		return -1;
	if (keys & EV5_KEY(CGROUP) && ev5_view_require_cgroups(view))
		return -1;
	if (keys & (EV5_KEY(STATE) | EV5_KEY(WAKER)) && ev5_view_require_waits(view))
		return -1;
	if ((options->calls || options->order == EV5_ORDER_TOTAL) && ev5_view_require_stacks(view))
		return -1;
	return keys & EV5_KEY(TIME) ? ev5_slices_choose(&report->slices, view, options->slice_ns) : 0;
}

int ev5_report_build(struct ev5_report *report, struct ev5_view *view,
		     const struct ev5_report_options *options)
{
	struct builder builder = { report, view, { report } };

	*report = (struct ev5_report){ view, *options, ev5_key_set(options) };
	if (prepare(report))
		return -1;
	count_buckets(&builder);
	if (report->has_exact)
		count_exactly(&builder);
	attach_calls(&builder);
	ev5_each(row, &report->rows)
		set_order(report, row);
	if (report->keys == EV5_KEY(TIME))
		ev5_add_empty_slices(report);
	if (report->has_highlights)
		ev5_highlighter_finish(&builder.highlighter, report);
	select_rows(report);
	ev5_row_finder_free(&builder.finder);
	ev5_map_free(&builder.edge_ids);
	free(builder.edges.at);
	if (options->wakers && ev5_view_is_wall(view))
		ev5_wakers_find(&report->wakers, view);
	return options->symbol && !report->rows.count ? ev5_fail_for_symbol(view, options->symbol) : 0;
}

void ev5_report_free(struct ev5_report *report)
{
	ev5_each(row, &report->rows)
		free_row(row);
	free(report->rows.at);
	free(report->highlights);
	ev5_wakers_free(&report->wakers);
	ev5_disassembler_free(&report->disassembler);
}
