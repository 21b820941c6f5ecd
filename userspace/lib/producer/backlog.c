// SPDX-License-Identifier: LGPL-2.1-or-later
#include "producer/backlog.h"

#define each_record(record, backlog)									\
	for (const struct ev5prof_record *record = (const void *)(backlog)->records.at; /* NOLINT: a declarator */ \
	     (record) && (const u8 *)(record) < (backlog)->records.at + (backlog)->records.count;		\
	     (record) = after(record))

static const void *after(const struct ev5prof_record *record)
{
	return (const char *)record + record->size;
}

static u64 first_time(const struct ev5prof_record *record)
{
	const struct ev5prof_entry *entry = (const void *)record;

	return record->type == EV5PROF_RECORD_ENTRY ? ((const struct ev5prof_record *)entry->sample)->time :
						      record->time;
}

static void drop_given(struct ev5_backlog *backlog)
{
	struct ev5_change *changes = backlog->changes.at;

	if (!backlog->given)
		return;
	for (size_t i = 0; i < backlog->given; i++) {
		free(changes[i].name);
		free(changes[i].build_id);
	}
	backlog->changes.count -= backlog->given;
	memmove(changes, changes + backlog->given, backlog->changes.count * sizeof(*changes));
	backlog->given = 0;
}

void ev5_backlog_free(struct ev5_backlog *backlog)
{
	backlog->given = backlog->changes.count;
	drop_given(backlog);
	free(backlog->changes.at);
	free(backlog->records.at);
	free(backlog->sorted.at);
	*backlog = (struct ev5_backlog){};
}

void ev5_backlog_add_change(struct ev5_backlog *backlog, const struct ev5_change *change)
{
	struct ev5_change *copy;

	drop_given(backlog);
	copy = ev5_push(&backlog->changes);
	*copy = *change;
	copy->serial = backlog->serial++;
	copy->name = NULL;
	copy->build_id = NULL;
	copy->name = ev5_copy(change->name ?: "");
	copy->build_id = change->build_id ? ev5_copy(change->build_id) : NULL;
	backlog->is_shuffled |= copy > backlog->changes.at && copy[-1].time > copy->time;
}

static int compare_changes(const void *left, const void *right)
{
	const struct ev5_change *a = left, *b = right;

	return ev5_compare(a->time, b->time) ?: ev5_compare(a->serial, b->serial);
}

static void sort_changes(struct ev5_backlog *backlog)
{
	if (backlog->is_shuffled)
		ev5_sort(&backlog->changes, compare_changes);
	backlog->is_shuffled = false;
}

const struct ev5_change *ev5_backlog_next_change(struct ev5_backlog *backlog, u64 horizon)
{
	sort_changes(backlog);
	if (backlog->given == backlog->changes.count || backlog->changes.at[backlog->given].time > horizon)
		return NULL;
	return &backlog->changes.at[backlog->given++];
}

static void give_changes(struct ev5_backlog *backlog, struct ev5_consumer *consumer, u64 until)
{
	const struct ev5_change *change;

	while ((change = ev5_backlog_next_change(backlog, until)))
		consumer->change(consumer, change);
}

static void give_records(struct ev5_consumer *consumer, const void *first, const void *end)
{
	if (first < end)
		consumer->records(consumer, &(struct ev5_batch){ first, end, UINT64_MAX });
}

static int compare_records(const void *left, const void *right)
{
	const struct ev5prof_record *const *a = left, *const *b = right;

	return ev5_compare((*a)->time, (*b)->time) ?: ev5_compare((uintptr_t)*a, (uintptr_t)*b);
}

static void give_among_changes(struct ev5_backlog *backlog, struct ev5_consumer *consumer, u64 horizon,
			       u64 last_change)
{
	backlog->sorted.count = 0;
	each_record(record, backlog)
		if (record->time < last_change && first_time(record) < horizon)
			*ev5_push(&backlog->sorted) = record;
	ev5_sort(&backlog->sorted, compare_records);
	ev5_each(record, &backlog->sorted) {
		give_changes(backlog, consumer, (*record)->time);
		give_records(consumer, *record, after(*record));
	}
}

/* The records after the last change need no sorting, and mostly that is all. Those that must wait move up. */
static void give_after_changes(struct ev5_backlog *backlog, struct ev5_consumer *consumer, u64 horizon,
			       u64 last_change)
{
	const u8 *first = backlog->records.at, *next = first, *end = first + backlog->records.count;

	backlog->records.count = 0;
	while (next < end) {
		const struct ev5prof_record *record = (const void *)next;
		bool waits = first_time(record) >= horizon;

		next = after(record);
		if (!waits && record->time >= last_change) {
			if (backlog->given < backlog->changes.count)
				give_changes(backlog, consumer, last_change);
			continue;
		}
		give_records(consumer, first, record);
		first = next;
		if (waits) {
			memmove(backlog->records.at + backlog->records.count, record, next - (const u8 *)record);
			backlog->records.count += next - (const u8 *)record;
		}
	}
	give_records(consumer, first, end);
}

void ev5_backlog_give(struct ev5_backlog *backlog, struct ev5_consumer *consumer, u64 horizon, bool strictly)
{
	u64 last_change = strictly ? UINT64_MAX : 0;

	drop_given(backlog);
	sort_changes(backlog);
	if (backlog->changes.count && !strictly)
		last_change = backlog->changes.at[backlog->changes.count - 1].time;
	if (last_change)
		give_among_changes(backlog, consumer, horizon, last_change);
	if (backlog->records.count)
		give_after_changes(backlog, consumer, horizon, last_change);
	give_changes(backlog, consumer, horizon);
	drop_given(backlog);
}
