// SPDX-License-Identifier: LGPL-2.1-or-later
#include "analysis/exact.h"

#define KEY_BYTES	offsetof(struct ev5_count, count)
#define BRIEF_WAITS	3
/* A lesser part of an instruction's longest wait is left out of a brief. */
#define NEGLIGIBLE	20

bool ev5_has_exact_counts(const struct ev5_view *view)
{
	for (u32 source = 1; source <= view->sources; source++)
		if (ev5_source_at(&view->profile, source)->flags & EV5_SOURCE_MODELLED)
			return ev5_rows(&view->profile, EV5_COUNTS) > 1 && !view->options.dividing_filter;
	return false;
}

static int compare_keys(const void *left, const void *right)
{
	return memcmp(left, right, KEY_BYTES);
}

static int compare_counts(const void *left, const void *right)
{
	const struct ev5_count *a = left, *b = right;

	return ev5_compare(a->location, b->location) ?: ev5_compare(a->kind, b->kind) ?: ev5_compare(b->count, a->count) ?: compare_keys(a, b);
}

static void add_up(struct ev5_exact_counts *counts, const struct ev5_profile *profile)
{
	size_t kept = 0;

	for (size_t id = 1; id < ev5_rows(profile, EV5_COUNTS); id++)
		*ev5_push(&counts->rows) = *ev5_count_at(profile, id);
	ev5_sort(&counts->rows, compare_keys);
	ev5_each(row, &counts->rows) {
		if (kept && !compare_keys(row, &counts->rows.at[kept - 1]))
			counts->rows.at[kept - 1].count += row->count;
		else
			counts->rows.at[kept++] = *row;
	}
	counts->rows.count = kept;
	ev5_sort(&counts->rows, compare_counts);
}

static void take_row(struct ev5_exact_site *site, const struct ev5_count *row, u32 source)
{
	site->executions += row->kind == EV5_EXECUTIONS ? row->count : 0;
	site->cycles += row->kind == EV5_CYCLES ? row->count : 0;
	site->events += row->kind == EV5_EVENTS && row->source == source ? row->count : 0;
	if (row->kind == EV5_TARGET)
		site->target = site->target ?: row->other;
	if (row->kind == EV5_WAIT && (!site->waits || site->waits + site->wait_count == row))
		site->waits = row - site->wait_count++;
}

void ev5_exact_load(struct ev5_exact_counts *counts, struct ev5_view *view)
{
	add_up(counts, &view->profile);
	ev5_each(row, &counts->rows) {
		u64 *place = ev5_map_at(&counts->places, ev5_location_at(&view->profile, row->location)->object, ev5_view_address(view, row->location));

		if (!*place) {
			*ev5_push(&counts->sites) = (struct ev5_exact_site){};
			*place = counts->sites.count;
		}
		take_row(&counts->sites.at[*place - 1], row, view->source);
	}
}

void ev5_exact_free(struct ev5_exact_counts *counts)
{
	free(counts->rows.at);
	free(counts->sites.at);
	ev5_map_free(&counts->places);
}

const struct ev5_exact_site *ev5_exact_at(const struct ev5_exact_counts *counts, u64 object, u64 address)
{
	static const struct ev5_exact_site never;
	u64 place = ev5_map_get(&counts->places, object, address);

	return place ? &counts->sites.at[place - 1] : &never;
}

char *ev5_waits_brief(struct ev5_view *view, const struct ev5_exact_site *site, u32 function)
{
	char *text = ev5_copy("");

	for (size_t i = 0; i < ev5_min(site->wait_count, BRIEF_WAITS) && site->waits[i].count >= site->waits->count / NEGLIGIBLE; i++) {
		const struct ev5_count *wait = &site->waits[i];
		char *before = text, *blamed = !wait->other ? ev5_copy("") : ev5_view_function_at(view, wait->other) == function ?
			ev5_format("0x%llx", ev5_view_address(view, wait->other)) : ev5_view_place(view, wait->other);

		text = ev5_format("%s%s%llu %s%s%s%s%s", before, i ? ", " : "", wait->count, ev5_text(&view->profile, wait->cause),
				  wait->operand ? " " : "", ev5_text(&view->profile, wait->operand), wait->other ? " from " : "", blamed);
		free(before);
		free(blamed);
	}
	return text;
}

void ev5_exact_json(struct ev5_view *view, const struct ev5_exact_site *site, struct json_object *json)
{
	struct json_object *waits;

	ev5_json_count(json, "executions", site->executions);
	ev5_json_count(json, "cycles", site->cycles);
	ev5_json_count(json, "exact_events", site->events);
	waits = ev5_json_array(json, "waits");
	for (size_t i = 0; i < site->wait_count; i++) {
		const struct ev5_count *wait = &site->waits[i];
		struct json_object *item = ev5_json_item(waits);
		char *place = wait->other ? ev5_view_place(view, wait->other) : NULL;

		ev5_json_text(item, "cause", ev5_text(&view->profile, wait->cause));
		ev5_json_count(item, "cycles", wait->count);
		ev5_json_text(item, "operand", wait->operand ? ev5_text(&view->profile, wait->operand) : NULL);
		ev5_json_text(item, "blamed_address", place ? ev5_words("0x%llx", ev5_view_address(view, wait->other)).text : NULL);
		ev5_json_text(item, "blamed_location", place);
		free(place);
	}
}
