// SPDX-License-Identifier: LGPL-2.1-or-later
#include <math.h>

#include "analysis/facts.h"
#include "analysis/report.h"

#define NS_PER_MINUTE		(60 * NS_PER_S)
#define NS_PER_HOUR		(60 * NS_PER_MINUTE)
#define MOST_SLICES		100000
#define LEAST_INTERVALS		4
/* A burst has this part of its row or more, and this many times its part of the whole. */
#define BURST_PART		0.05
#define BURST_FACTOR		4
/* Minus the logarithm of the chance that sampling alone makes a given burst. */
#define BURST_SURPRISE		12

static u64 next_round_length(u64 ns)
{
	static const u64 seconds[] = { 20, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 4 * 3600ULL, 6 * 3600ULL, 12 * 3600ULL };
	u64 digit = ns;

	if (ns < 10 * NS_PER_S) {
		while (digit >= 10)
			digit /= 10;
		return digit == 2 ? ns / 2 * 5 : 2 * ns;
	}
	for (size_t i = 0; i < COUNT_OF(seconds); i++)
		if (seconds[i] * NS_PER_S > ns)
			return seconds[i] * NS_PER_S;
	return 2 * ns;
}

static u64 round_length(const struct ev5_view *view, u64 span_ns)
{
	u64 interval = ev5_source_is_time(view, view->source) ? ev5_source_period(view, view->source) : 0;
	u64 length = NS_PER_US;

	while (length < span_ns / EV5_MOST_CHOSEN_SLICES || (length / LEAST_INTERVALS < interval && length < span_ns))
		length = next_round_length(length);
	return length;
}

static int require_times(const struct ev5_view *view)
{
	const struct ev5_profile *profile = &view->profile;

	if (ev5_profile_fact(profile, EV5_FACT_AGGREGATED)->number || ev5_profile_fact(profile, EV5_FACT_BUCKET_BYTES)->number)
		return ev5_fail_as(EV5_NO_TIMES, "the profile is aggregated, so its samples have no times");
	if (!profile->last_sample_ns && view->sums[view->source].samples > 1)
		return ev5_fail_as(EV5_NO_TIMES, "the profile's samples have no times");
	return 0;
}

int ev5_slices_choose(struct ev5_slices *slices, const struct ev5_view *view, u64 length_ns)
{
	const struct ev5_loading *loading = &view->options.loading;
	u64 from = loading->from_ns, until = loading->until_ns ?: INT64_MAX;
	u64 elapsed = view->merged.span_ns ?: ev5_profile_fact(&view->profile, EV5_FACT_DURATION)->number;
	u64 end = ev5_min(ev5_max(elapsed, view->profile.last_sample_ns + 1), until), count;

	if (require_times(view))
		return -1;
	length_ns = length_ns ?: round_length(view, end - ev5_min(from, end));
	count = end > from ? (end - 1) / length_ns - from / length_ns + 1 : 0;
	if (count > MOST_SLICES)
		return ev5_misuse_as(EV5_TOO_MANY_SLICES, "that makes %llu slices, and a report has %d at most", count, MOST_SLICES);
	*slices = (struct ev5_slices){ length_ns, from, until, count };
	return 0;
}

u64 ev5_slice_start(const struct ev5_slices *slices, u64 slice)
{
	u64 start = (slices->from_ns / slices->length_ns + slice) * slices->length_ns;

	return ev5_min(ev5_max(start, slices->from_ns), slices->until_ns);
}

/* With as many digits as the multiples of @step need, so that all labels have one form. */
static struct ev5_words moment_words(u64 ns, u64 step)
{
	u64 unit = NS_PER_S;
	int decimals = 0;

	if (step % NS_PER_MINUTE == 0)
		return ev5_words("%lluh%02llum", ns / NS_PER_HOUR, ns % NS_PER_HOUR / NS_PER_MINUTE);
	for (; step % unit; unit /= 10)
		decimals++;
	return decimals ? ev5_words("%llu.%0*llus", ns / NS_PER_S, decimals, ns % NS_PER_S / unit) : ev5_words("%llus", ns / NS_PER_S);
}

struct ev5_words ev5_slice_words(const struct ev5_slices *slices, u64 slice)
{
	u64 step = ev5_gcd(ev5_gcd(slices->length_ns, slices->from_ns), ev5_slice_start(slices, slices->count));

	return ev5_words("%s-%s", moment_words(ev5_slice_start(slices, slice), step).text,
			 moment_words(ev5_slice_start(slices, slice + 1), step).text);
}

void ev5_add_empty_slices(struct ev5_report *report)
{
	bool *has_row = ev5_alloc(report->slices.count + 1, sizeof(*has_row));

	for (size_t row = 0; row < report->rows.count; row++)
		has_row[report->rows.at[row].slice] = true;
	for (u64 slice = 0; slice < report->slices.count; slice++)
		if (!has_row[slice])
			*ev5_push(&report->rows) = (struct ev5_row){ .slice = slice };
	free(has_row);
}

void ev5_highlighter_count(struct ev5_highlighter *highlighter, u32 row, u32 function, const struct ev5_bucket *bucket)
{
	u64 *place = ev5_map_at(&highlighter->places, row, function);

	if (!*place) {
		*ev5_push(&highlighter->counts) = (struct ev5_hot_function){ function };
		*place = highlighter->counts.count;
	}
	ev5_share_add(&highlighter->counts.at[*place - 1].share, bucket);
	ev5_reserve(&highlighter->samples, function + 1);
	highlighter->samples.at[function] += bucket->samples;
}

/* Chance is judged by Chernoff's bound for a Poisson count. */
static bool is_burst(double seen, double row_samples, double part_of_whole)
{
	double expected = row_samples * part_of_whole;

	return seen >= BURST_PART * row_samples && seen >= BURST_FACTOR * expected &&
	       seen * log(seen / expected) - (seen - expected) >= BURST_SURPRISE;
}

static void keep_hotter(struct ev5_hot_function *kept, struct ev5_hot_function other)
{
	if ((ev5_compare(other.share.events, kept->share.events) ?: ev5_compare(kept->function, other.function)) > 0)
		*kept = other;
}

static void highlight(struct ev5_report *report, u64 row, struct ev5_hot_function hot, u64 samples_in_all_rows)
{
	const struct ev5_view *view = report->view;

	keep_hotter(&report->highlights[row].hottest, hot);
	if (is_burst((double)hot.share.samples, (double)report->rows.at[row].self[view->source].samples,
		     (double)samples_in_all_rows / (double)view->sums[view->source].samples))
		keep_hotter(&report->highlights[row].burst, hot);
}

void ev5_highlighter_finish(struct ev5_highlighter *highlighter, struct ev5_report *report)
{
	u32 source = report->view->source;
	u64 most = 1;

	report->highlights = ev5_alloc(report->rows.count + 1, sizeof(*report->highlights));
	ev5_each(row, &report->rows)
		most = ev5_max(most, row->self[source].events);
	for (size_t row = 0; row < report->rows.count; row++) {
		report->rows.at[row].highlight = &report->highlights[row];
		report->highlights[row].fullness = (double)report->rows.at[row].self[source].events / (double)most;
	}
	ev5_each_slot(slot, &highlighter->places)
		if (slot->value)
			highlight(report, slot->a, highlighter->counts.at[slot->value - 1], highlighter->samples.at[slot->b]);
	ev5_map_free(&highlighter->places);
	free(highlighter->counts.at);
	free(highlighter->samples.at);
}
