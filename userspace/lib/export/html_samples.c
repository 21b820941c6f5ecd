// SPDX-License-Identifier: LGPL-2.1-or-later
/* The page's samples: by thread, in order of time, and never more than a browser opens with ease. */
#include "analysis/facts.h"
#include "export/html.h"

#define MAX_ENTRIES	2000000
/* When times are first coarsened, what has been seen so far gets this many ticks. */
#define COARSE_TICKS	4096
#define LEAST_TICKS	64
#define KEY_WORDS	(offsetof(struct ev5_page_entry, samples) / sizeof(u64))

void ev5_page_pack(u64 number, FILE *out)
{
	static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

	for (; number >= 32; number >>= 5)
		fputc_unlocked(digits[32 + number % 32], out);
	fputc_unlocked(digits[number], out);
}

static void count(struct ev5_page_samples *samples, struct ev5_page_entry entry)
{
	struct ev5_indexed rows = { samples->entries.at, samples->entries.count, sizeof(entry), KEY_WORDS };
	size_t row = ev5_index_find(&samples->index, rows, &entry);

	if (row == rows.count) {
		*ev5_push(&samples->entries) = entry;
	} else {
		samples->entries.at[row].samples += entry.samples;
		samples->entries.at[row].events += entry.events;
	}
}

/* Merges in place, since no entry moves to a later row. */
static void coarsen(struct ev5_page_samples *samples)
{
	u64 ticks = samples->last_ns / samples->tick_ns, factor = ev5_max(ticks / COARSE_TICKS, 4);
	bool keeps_times = ticks / factor >= LEAST_TICKS;
	size_t before = samples->entries.count;

	samples->tick_ns = keeps_times ? samples->tick_ns * factor : EV5_PAGE_TIMELESS;
	samples->entries.count = 0;
	free(samples->index.slots);
	samples->index = (struct ev5_index){};
	for (size_t i = 0; i < before; i++) {
		struct ev5_page_entry entry = samples->entries.at[i];

		entry.tick = keeps_times ? entry.tick / factor : 0;
		entry.thread = keeps_times ? entry.thread : 0;
		count(samples, entry);
	}
}

void ev5_page_samples_add(struct ev5_page_samples *samples, u32 thread, u32 spot, const struct ev5_bucket *bucket)
{
	bool has_times = samples->tick_ns != EV5_PAGE_TIMELESS;

	samples->last_ns = ev5_max(samples->last_ns, bucket->ns);
	count(samples, (struct ev5_page_entry){
		has_times ? thread : 0, spot, has_times ? bucket->ns / samples->tick_ns : 0, bucket->samples, bucket->events
	});
	while (samples->entries.count > MAX_ENTRIES && samples->tick_ns != EV5_PAGE_TIMELESS)
		coarsen(samples);
}

static int compare_entries(const void *left, const void *right)
{
	const struct ev5_page_entry *a = left, *b = right;

	return ev5_compare(a->thread, b->thread) ?: ev5_compare(a->tick, b->tick) ?: ev5_compare(a->spot, b->spot);
}

/* For each thread that has entries, its number and how many. */
static void print_tracks(const struct ev5_page_samples *samples, FILE *out)
{
	const struct ev5_page_entry *entries = samples->entries.at;

	for (size_t first = 0, next = 1; next <= samples->entries.count; next++) {
		if (next < samples->entries.count && entries[next].thread == entries[first].thread)
			continue;
		ev5_page_pack(entries[first].thread, out);
		ev5_page_pack(next - first, out);
		first = next;
	}
}

/* Most entries have the same samples and weight, so each such size is listed once. */
void ev5_page_samples_print(struct ev5_page_samples *samples, const struct ev5_view *view, u32 source, FILE *out)
{
	DECLARE_ARRAY(struct ev5_page_entry) sizes = {};
	struct ev5_page_entry last = {};
	struct ev5_map size_ids = {};

	free(samples->index.slots);
	ev5_sort(&samples->entries, compare_entries);
	fprintf(out, "{\"tick\":%llu,\"tracks\":\"", samples->tick_ns == EV5_PAGE_TIMELESS ? 0 : samples->tick_ns);
	print_tracks(samples, out);
	fputs("\",\n\"entries\":\"", out);
	ev5_each(entry, &samples->entries) {
		u64 *size = ev5_map_at(&size_ids, entry->samples, entry->events);

		if (!*size) {
			*ev5_push(&sizes) = *entry;
			*size = sizes.count;
		}
		ev5_page_pack(entry->tick - (entry->thread == last.thread ? last.tick : 0), out);
		ev5_page_pack(entry->spot, out);
		ev5_page_pack(*size - 1, out);
		last = *entry;
	}
	fputs("\",\n\"sizes\":\"", out);
	ev5_each(size, &sizes) {
		ev5_page_pack(size->samples, out);
		ev5_page_pack(ev5_source_weight(view, source, size->events), out);
	}
	fputs("\"}", out);
	ev5_map_free(&size_ids);
	free(sizes.at);
	free(samples->entries.at);
}
