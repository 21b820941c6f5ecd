/* SPDX-License-Identifier: GPL-2.0-only */
/* A profile's samples and notes as text, for tests of what the resolver makes. */
#ifndef TOLD_H
#define TOLD_H

#include "naming/images.h"
#include "unit.h"

static inline void tell_stack(FILE *out, const struct ev5_profile *profile, u64 node, const u64 *symbols)
{
	for (char gap = ':'; node; node = ev5_node_at(profile, node)->caller, gap = '<') {
		u64 id = ev5_node_at(profile, node)->location, name = ev5_symbol_at(profile, symbols[id])->name;
		const struct ev5_location *location = ev5_location_at(profile, id);

		fprintf(out, "%c%s", gap,
			basename(ev5_text(profile, name ?: ev5_object_at(profile, location->object)->path)));
		if (!name && location->offset)
			fprintf(out, "+%llx", location->offset);
	}
}

/* Each bucket as THREAD:LEAF<CALLER...[*SAMPLES], until the next call. */
static inline const char *told(const struct ev5_profile *profile)
{
	u64 *symbols = ev5_symbols_by_location(profile);
	static char *text;
	size_t size;
	FILE *out;

	free(text);
	out = open_memstream(&text, &size);
	ev5_each(bucket, &profile->buckets) {
		fprintf(out, "%s%s", bucket == profile->buckets.at ? "" : " ",
			ev5_text(profile, ev5_thread_at(profile, bucket->thread)->name));
		tell_stack(out, profile, bucket->node, symbols);
		if (bucket->samples > 1)
			fprintf(out, "*%llu", bucket->samples);
	}
	fclose(out);
	free(symbols);
	return text;
}

static inline bool has_note(const struct ev5_profile *profile, const char *words)
{
	for (size_t id = 1; id < ev5_rows(profile, EV5_NOTES); id++)
		if (strstr(ev5_text(profile, ev5_note_at(profile, id)->text), words))
			return true;
	return false;
}

#endif
