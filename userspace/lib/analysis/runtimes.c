// SPDX-License-Identifier: LGPL-2.1-or-later
/* Interpreters and JITs name their programs' functions only when they are asked to. */
#include <fnmatch.h>

#include "analysis/report.h"

static const struct {
	const char *files;
	enum ev5_cause cause;
	const char *words;
} runtimes[] = {
	{ "?(lib)python3*([0-9.t])?(.so*)", EV5_SILENT_PYTHON, "Python gave no names for its functions" },
	{ "?(lib)node?(js|.so*)", EV5_SILENT_NODE, "Node gave no names for its functions" },
	{ "@(libjvm.so|java)", EV5_SILENT_JVM, "the JVM gave no names for its methods" },
};

static bool has_jit_names(const struct ev5_profile *profile)
{
	for (size_t id = 1; id < ev5_rows(profile, EV5_SYMBOLS); id++)
		if (ev5_object_at(profile, ev5_symbol_at(profile, id)->object)->kind == EV5_OBJECT_ANONYMOUS)
			return true;
	return false;
}

static bool is_runtime(const struct ev5_profile *profile, u64 path, size_t runtime)
{
	return !fnmatch(runtimes[runtime].files, basename(ev5_text(profile, path)), FNM_EXTMATCH);
}

/* Whether its own code, and that of no file, have most of the samples. */
static bool dominates(const struct ev5_view *view, size_t runtime)
{
	const struct ev5_profile *profile = &view->profile;
	bool *counts = ev5_alloc(ev5_rows(profile, EV5_OBJECTS), sizeof(*counts)), is_present = false;
	u64 events = 0;

	for (size_t id = 1; id < ev5_rows(profile, EV5_OBJECTS); id++) {
		counts[id] = is_runtime(profile, ev5_object_at(profile, id)->path, runtime);
		is_present |= counts[id];
		counts[id] |= ev5_object_at(profile, id)->kind == EV5_OBJECT_ANONYMOUS;
	}
	for (size_t i = 0; is_present && i < profile->buckets.count; i++) {
		const struct ev5_bucket *bucket = &profile->buckets.at[i];

		if (bucket->source == view->source && counts[ev5_location_at(profile, ev5_node_at(profile, bucket->node)->location)->object])
			events += bucket->events;
	}
	free(counts);
	return events > view->sums[view->source].events / 2;
}

void ev5_note_silent_runtimes(struct ev5_view *view)
{
	for (size_t runtime = 0; runtime < COUNT_OF(runtimes) && !has_jit_names(&view->profile); runtime++)
		if (dominates(view, runtime))
			ev5_profile_note_as(&view->profile, runtimes[runtime].cause, "%s", runtimes[runtime].words);
}
