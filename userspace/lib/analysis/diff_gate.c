// SPDX-License-Identifier: LGPL-2.1-or-later
/* What two profiles can be compared by, and whether the later one is a regression. */
#include <math.h>

#include "analysis/diff.h"
#include "analysis/facts.h"

/* A gate that tolerates less need only be able to see a change of this many percent. */
#define FINEST_PERCENT		5.0
/* With fewer, the normal distribution says little, and the run may not have begun its work. */
#define LEAST_SAMPLES		10
/* The variance of a period that is uniform from half the interval to one and a half. */
#define JITTER_VARIANCE		(1.0 / 12)

/* The growth of the total cost, and the bounds that the samples allow; all in percent. */
struct total {
	double growth;
	double lowest;
	double highest;
};

static u64 fact(const struct ev5_view *view, enum ev5_fact_key key)
{
	return ev5_profile_fact(&view->profile, key)->number;
}

static const char *why_incomplete(const struct ev5_view *view)
{
	if (view->options.loading.from_ns || view->options.loading.until_ns)
		return view->options.partial_work ?: "a span of time is only a part of the work";
	switch (fact(view, EV5_FACT_ENDING)) {
	case EV5_ENDED_ITSELF:
		return NULL;
	case EV5_ENDED_LEAVING_CHILDREN:
		return "a command left processes running";
	case EV5_ENDED_EARLY:
		return "a recording ended before its command";
	default:
		return "a profile is not known to be of a whole command";
	}
}

static bool ended_alike(const struct ev5_view *before, const struct ev5_view *after)
{
	return fact(before, EV5_FACT_ENDING) != EV5_ENDED_ITSELF || fact(after, EV5_FACT_ENDING) != EV5_ENDED_ITSELF ||
	       fact(before, EV5_FACT_EXIT_STATUS) == fact(after, EV5_FACT_EXIT_STATUS);
}

const char *ev5_diff_doubt(const struct ev5_view *before, const struct ev5_view *after)
{
	const char *doubt = why_incomplete(before) ?: why_incomplete(after);

	if (doubt)
		return doubt;
	if (!ended_alike(before, after))
		return "the commands ended with different statuses";
	if (ev5_max(before->merged.files.count, 1) != ev5_max(after->merged.files.count, 1))
		return "the sides have different numbers of runs";
	if (strcmp(ev5_fact_text(before, EV5_FACT_HOST), ev5_fact_text(after, EV5_FACT_HOST)) != 0)
		return "the profiles are from different machines";
	return NULL;
}

/* The kernel's count of CPU time, or of elapsed time, is whole where samples can be lost or throttled. Zero if it does not apply. */
static u64 counted_ns(const struct ev5_view *view)
{
	bool is_whole = !view->sums[view->source].filtered_samples &&
			!(fact(view, EV5_FACT_CONFIG_FLAGS) & EV5PROF_CONFIG_NO_USER);

	if (!is_whole || !ev5_source_is_time(view, view->source))
		return 0;
	return fact(view, ev5_view_is_wall(view) ? EV5_FACT_DURATION : EV5_FACT_CPU_TIME);
}

/* By what factor the true cost may exceed the sampled one. */
static double gap_factor(const struct ev5_view *view)
{
	const struct ev5_account *account = &view->sums[view->source].account;

	if (!account->kept)
		return 1;
	return (1 + (double)ev5_account_lost(account) / (double)account->kept) *
	       (1 + (double)(account->missed + account->throttled) / (double)account->taken);
}

/* What one sample on each side adds. */
static double steps(const struct ev5_diff *diff)
{
	return 1 / (double)ev5_diff_total(diff, EV5_BEFORE).samples +
	       1 / (double)ev5_diff_total(diff, EV5_AFTER).samples;
}

static double weight(const struct ev5_diff *diff, enum ev5_side side)
{
	return (double)ev5_diff_weight(diff, side, ev5_diff_total(diff, side));
}

/* Recordings of a fixed length have no cost but that of each second. */
static double length_ratio(const struct ev5_diff *diff)
{
	const struct ev5_view *before = diff->views[EV5_BEFORE], *after = diff->views[EV5_AFTER];

	if (diff->absolute || !fact(before, EV5_FACT_DURATION) || !fact(after, EV5_FACT_DURATION) ||
	    (!why_incomplete(before) && !why_incomplete(after)))
		return 1;
	return (double)fact(after, EV5_FACT_DURATION) / (double)fact(before, EV5_FACT_DURATION);
}

static struct total total_of(const struct ev5_diff *diff)
{
	const struct ev5_view *before = diff->views[EV5_BEFORE], *after = diff->views[EV5_AFTER];
	bool is_counted = counted_ns(before) && counted_ns(after);
	double ratio = (is_counted ? (double)counted_ns(after) / (double)counted_ns(before) :
				     weight(diff, EV5_AFTER) / weight(diff, EV5_BEFORE)) / length_ratio(diff);
	double error = 1 + diff->deviations * sqrt(steps(diff) * (is_counted ? JITTER_VARIANCE : 1)) + steps(diff) / 2;

	return (struct total){
		100 * (ratio - 1),
		100 * (ratio / error / (is_counted ? 1 : gap_factor(before)) - 1),
		100 * (ratio * error * (is_counted ? 1 : gap_factor(after)) - 1),
	};
}

/* Growth in share alone is no regression, since a share also grows when the rest gets faster. */
static bool own_cost_rose(const struct ev5_diff *diff, const struct ev5_diff_row *row, double percent)
{
	double before = (double)ev5_diff_weight(diff, EV5_BEFORE, row->self[EV5_BEFORE]);
	double after = (double)ev5_diff_weight(diff, EV5_AFTER, row->self[EV5_AFTER]);

	if (diff->absolute)
		return after > before * gap_factor(diff->views[EV5_BEFORE]) * (1 + percent / 100);
	return after / length_ratio(diff) > before * (1 + percent / 100);
}

/*
 * Work also moves between functions, by renaming or inlining. So no function counts against a
 * program that became cheaper, and a new one only against a program that became dearer.
 */
static const struct ev5_diff_row *worst_function(const struct ev5_diff *diff, struct total total, double percent)
{
	ev5_each(row, &diff->ranked)
		if (row->verdict == EV5_GREW && row->growth > percent && own_cost_rose(diff, row, percent) &&
		    (!diff->absolute || (row->self[EV5_BEFORE].samples ? total.highest >= 0 : total.lowest > 0)))
			return row;
	return NULL;
}

static __printf(3, 4) struct ev5_gate gate_of(enum ev5_gate_outcome outcome, const struct ev5_diff_row *row,
					      const char *format, ...)
{
	struct ev5_gate gate = { outcome, row };
	va_list args;

	va_start(args, format);
	vsnprintf(gate.reason, sizeof(gate.reason), format, args);
	va_end(args);
	return gate;
}

static struct ev5_gate judge_cost(const struct ev5_diff *diff, struct total total, double percent)
{
	double blur = total.highest - total.growth;

	if (steps(diff) > 1.0 / LEAST_SAMPLES)
		return gate_of(EV5_GATE_UNDECIDED, NULL, "a profile has hardly any samples; record more work, or at a shorter interval");
	if (total.growth > percent && total.lowest > 0)
		return gate_of(EV5_GATE_FAILED, NULL, "the total cost grew by more than %g%%: %+.1f%%", percent, total.growth);
	if (total.highest <= percent || (total.growth <= fmax(percent, FINEST_PERCENT) && blur <= fmax(percent, FINEST_PERCENT)))
		return (struct ev5_gate){ EV5_GATE_PASSED };
	return gate_of(EV5_GATE_UNDECIDED, NULL, "too few samples to see a change of %g%%: the total is between %+.0f%% and %+.0f%%; record more work, or at a shorter interval",
			       percent, total.lowest, total.highest);
}

static struct ev5_gate judge_shares(const struct ev5_diff *diff, struct total total, double percent)
{
	/* The least growth that would show in a function with half of the samples. */
	double resolution = 200 * (diff->deviations * sqrt(steps(diff)) + steps(diff));

	if (resolution > fmax(percent, FINEST_PERCENT))
		return gate_of(EV5_GATE_UNDECIDED, NULL, "too few samples to see a change of %g%% in a function's share: record for longer, or at a shorter interval",
			       percent);
	if (!diff->doubt || total.growth <= percent || total.lowest <= 0)
		return (struct ev5_gate){ EV5_GATE_PASSED };
	ev5_set_error(false, "the shares held and the cost grew by %.0f%%, but %s", total.growth, diff->doubt);
	ev5_set_cause(EV5_BASIS_IN_DOUBT, "");
	return gate_of(EV5_GATE_UNDECIDED, NULL, "%s", ev5_error());
}

struct ev5_gate ev5_diff_gate(const struct ev5_diff *diff, double percent)
{
	struct total total = total_of(diff);
	const struct ev5_diff_row *row = worst_function(diff, total, percent);
	struct ev5_gate gate = diff->absolute ? judge_cost(diff, total, percent) : judge_shares(diff, total, percent);

	if (diff->doubt && !ended_alike(diff->views[EV5_BEFORE], diff->views[EV5_AFTER]))
		return gate_of(EV5_GATE_UNDECIDED, NULL, "%s", diff->doubt);
	if (!row || gate.outcome == EV5_GATE_FAILED)
		return gate;
	return gate_of(EV5_GATE_FAILED, row, "%sgrew by more than %g%%: %s (%+.2f +- %.2f points)",
		       row->state ? ev5_words("(%s) ", row->state).text : "", percent,
		       ev5_diff_growth_words(row).text, row->change, row->margin);
}
