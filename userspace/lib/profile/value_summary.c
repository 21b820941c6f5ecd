// SPDX-License-Identifier: LGPL-2.1-or-later
#include "profile/value_summary.h"

static struct ev5_candidate *find(const struct ev5_summary *summary, u64 value)
{
	for (size_t i = 0; i < summary->count; i++)
		if (summary->at[i].value == value)
			return &summary->at[i];
	return NULL;
}

static struct ev5_candidate *free_slot(struct ev5_summary *summary)
{
	struct ev5_candidate *rarest = summary->at;

	if (summary->count < EV5_SUMMARY_SLOTS)
		return ev5_push(summary);
	/* None is rarer than the last one that was given up. */
	for (size_t i = 1; i < summary->count && rarest->most > summary->unlisted; i++)
		if (summary->at[i].most < rarest->most)
			rarest = &summary->at[i];
	summary->unlisted = ev5_max(summary->unlisted, rarest->most);
	return rarest;
}

void ev5_summary_add(struct ev5_summary *summary, u64 value)
{
	struct ev5_candidate *candidate = find(summary, value);

	if (!candidate) {
		candidate = free_slot(summary);
		*candidate = (struct ev5_candidate){ value, 0, summary->unlisted };
	}
	candidate->least++;
	candidate->most++;
}

void ev5_summary_cut(struct ev5_summary *summary, size_t count)
{
	while (summary->count > count)
		summary->unlisted = ev5_max(summary->unlisted, summary->at[--summary->count].most);
}

static int compare_most(const void *left, const void *right)
{
	const struct ev5_candidate *a = left, *b = right;

	return ev5_compare(b->most, a->most) ?: ev5_compare(b->least, a->least) ?:
	       ev5_compare(a->value, b->value);
}

static int compare_least(const void *left, const void *right)
{
	const struct ev5_candidate *a = left, *b = right;

	return ev5_compare(b->least, a->least) ?: compare_most(a, b);
}

/* A value that one side does not list may have been there as often as any unlisted one. */
void ev5_summary_merge(struct ev5_summary *sum, const struct ev5_summary *other)
{
	for (size_t i = 0; i < sum->count; i++) {
		struct ev5_candidate *candidate = &sum->at[i];
		const struct ev5_candidate *match = find(other, candidate->value);

		candidate->least += match ? match->least : 0;
		candidate->most += match ? match->most : other->unlisted;
	}
	ev5_each(candidate, other)
		if (!find(sum, candidate->value))
			*ev5_push(sum) = (struct ev5_candidate){
				candidate->value, candidate->least, candidate->most + sum->unlisted
			};
	sum->unlisted += other->unlisted;
	ev5_sort(sum, compare_most);
	ev5_summary_cut(sum, EV5_SUMMARY_SLOTS);
}

void ev5_summary_rank(struct ev5_summary *summary)
{
	ev5_sort(summary, compare_least);
}
