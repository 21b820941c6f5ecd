// SPDX-License-Identifier: LGPL-2.1-or-later
/* What a merged profile says of itself: its facts and sources, and where its files differ. */
#include "profile/merger.h"

#define TEXTS_SHOWN	3
#define MODE_FLAGS	(EV5PROF_CONFIG_NO_USER | EV5PROF_CONFIG_NO_KERNEL)

u64 ev5_part_text(struct ev5_merger *merger, struct ev5_part *part, u64 text)
{
	if (!part->texts[text])
		part->texts[text] = ev5_text_id(merger->profile, ev5_text(&part->profile, text));
	return part->texts[text];
}

u64 ev5_part_events(const struct ev5_merger *merger, u64 cycle_ps, const struct ev5_source *source,
		    u64 events)
{
	if (!(source->flags & EV5PROF_SOURCE_TIME_UNIT) || !cycle_ps || cycle_ps == merger->cycle_ps)
		return events;
	return ((__uint128_t)events * cycle_ps + merger->cycle_ps / 2) / merger->cycle_ps;
}

static struct ev5_fact_sum *sum_of(struct ev5_merger *merger, u64 key)
{
	u64 *id = ev5_map_at(&merger->seen, EV5_ONCE_FACT, key);

	if (!*id) {
		*ev5_push(&merger->facts) = (struct ev5_fact_sum){
			key, .least = UINT64_MAX, .in_all = UINT64_MAX
		};
		*id = merger->facts.count;
	}
	return &merger->facts.at[*id - 1];
}

static void add_fact(struct ev5_merger *merger, u64 key, u64 number, u64 text)
{
	struct ev5_fact_sum *sum = sum_of(merger, key);

	if (!sum->files++)
		sum->first = number;
	sum->least = ev5_min(sum->least, number);
	sum->most = ev5_max(sum->most, number);
	sum->sum += number;
	sum->in_any |= number;
	sum->in_all &= number;
	if (text && ev5_is_first(merger, EV5_ONCE_TEXT, text, key))
		*ev5_push(&sum->texts) = text;
}

static void add_facts(struct ev5_merger *merger, struct ev5_part *part)
{
	struct ev5_map replaced = {};

	for (size_t id = ev5_rows(&part->profile, EV5_FACTS); --id;) {
		const struct ev5_fact *fact = ev5_fact_at(&part->profile, id);

		if (!(*ev5_map_at(&replaced, fact->key, 0))++)
			add_fact(merger, fact->key, fact->number, ev5_part_text(merger, part, fact->text));
	}
	ev5_map_free(&replaced);
}

static void add_file(struct ev5_merger *merger, struct ev5_part *part)
{
	struct ev5_merged *merged = merger->merged;
	u64 clock = ev5_part_number(part, EV5_FACT_CLOCK_START);
	struct ev5_merged_file file = {
		.path = ev5_text_id(merger->profile, part->path),
		.host = part->host,
		.date = ev5_part_number(part, EV5_FACT_DATE),
		.elapsed_ns = ev5_part_number(part, EV5_FACT_DURATION) ?: part->profile.last_sample_ns,
		.complete = ev5_part_number(part, EV5_FACT_COMPLETE),
	};

	if (!merged->files.count || part->start_ns < merger->start_ns) {
		merger->start_ns = part->start_ns;
		merger->clock_start = clock;
	}
	merger->end_ns = ev5_max(merger->end_ns, part->start_ns + file.elapsed_ns);
	if (clock && !ev5_is_first(merger, EV5_ONCE_START, part->host, clock))
		ev5_profile_note(merger->profile, "%s is of the same recording as another file, so the samples that they share count twice",
				 part->path);
	*ev5_push(&merged->files) = file;
}

static bool is_chosen(const struct ev5_merger *merger, const struct ev5_source *source)
{
	const struct ev5_inputs *inputs = merger->inputs;

	return !inputs->loading.source || source->number == inputs->source_number ||
	       !strcmp(ev5_text(merger->profile, source->name), inputs->loading.source);
}

/* Returns its row, or zero if there is no room. The last place is kept for the chosen one. */
static u32 place_source(struct ev5_merger *merger, const struct ev5_source *source)
{
	struct ev5_profile *profile = merger->profile;
	size_t rows = ev5_rows(profile, EV5_SOURCES);
	bool has_chosen = is_chosen(merger, source);

	for (u32 id = 1; id < rows; id++) {
		if (ev5_source_at(profile, id)->name == source->name)
			return id;
		has_chosen |= is_chosen(merger, ev5_source_at(profile, id));
	}
	if (rows + !has_chosen <= EV5PROF_COUNTERS)
		return ev5_profile_add(profile, EV5_SOURCES, source);
	ev5_profile_note_as(profile, EV5_TOO_MANY_SOURCES, "%s is left out, as %d sources are shown at most",
			    ev5_text(profile, source->name), EV5PROF_COUNTERS);
	return 0;
}

static void add_event(struct ev5_merger *merger, u32 id, u64 counted)
{
	struct ev5_profile *profile = merger->profile;
	struct ev5_source *source = ev5_source_at(profile, id);
	char *both;

	if (!ev5_is_first(merger, EV5_ONCE_EVENT, id, counted) || counted == source->counted)
		return;
	both = ev5_format("%.200s" EV5_MERGED_EVENTS_SEPARATOR "%s",
			  ev5_text(profile, source->counted), ev5_text(profile, counted));
	source->counted = ev5_text_id(profile, both);
	free(both);
}

static void join_source(struct ev5_merger *merger, u32 id, const struct ev5_source *more)
{
	struct ev5_merged_source *sum = &merger->merged->sources[id];
	struct ev5_source *source = ev5_source_at(merger->profile, id);

	if ((source->flags ^ more->flags) & (EV5PROF_SOURCE_SYNTHETIC | EV5_SOURCE_MODELLED))
		ev5_profile_note(merger->profile, "%s adds real events to %s ones, so its shares mean little; report those files apart",
				 ev5_text(merger->profile, source->name), ev5_origin_word(source->flags | more->flags));
	source->flags |= more->flags & (EV5PROF_SOURCE_SYNTHETIC | EV5_SOURCE_MODELLED | EV5_SOURCE_UNEVEN);
	source->flags &= more->flags | ~(u64)EV5PROF_SOURCE_JITTER;
	source->precise_ip = ev5_min(source->precise_ip, more->precise_ip);
	sum->shortest_interval = sum->files++ ? ev5_min(sum->shortest_interval, more->interval) :
						more->interval;
	sum->longest_interval = ev5_max(sum->longest_interval, more->interval);
	add_event(merger, id, more->counted);
}

static void add_source(struct ev5_merger *merger, struct ev5_part *part, u32 own)
{
	struct ev5_source source = *ev5_source_at(&part->profile, own);
	u64 period = source.event_count * source.ticks;
	u64 scaled = ev5_part_events(merger, ev5_part_number(part, EV5_FACT_CYCLE_PS), &source, period);
	u32 id;

	source.name = ev5_part_text(merger, part, source.name);
	source.counted = ev5_part_text(merger, part, source.counted);
	if (scaled != period) {
		source.event_count = scaled;
		source.ticks = 1;
	}
	id = place_source(merger, &source);
	if (!id)
		return;
	part->rows[EV5_SOURCES][own] = id;
	merger->profile->untimely_samples[id] += part->profile.untimely_samples[own];
	join_source(merger, id, &source);
}

void ev5_merge_facts(struct ev5_merger *merger, struct ev5_part *part)
{
	part->host = ev5_part_text(merger, part, ev5_profile_fact(&part->profile, EV5_FACT_HOST)->text);
	merger->cycle_ps = merger->cycle_ps ?: ev5_part_number(part, EV5_FACT_CYCLE_PS);
	add_facts(merger, part);
	add_file(merger, part);
	for (u32 id = 1; id < ev5_rows(&part->profile, EV5_SOURCES); id++)
		add_source(merger, part, id);
}

static u64 joined_number(const struct ev5_merger *merger, const struct ev5_fact_sum *sum)
{
	bool all_have_it = sum->files == merger->merged->files.count;

	switch (sum->key) {
	case EV5_FACT_DATE:
		return sum->least;
	case EV5_FACT_COPIED_STACKS:
		return sum->sum;
	case EV5_FACT_CPU_TIME:
		return all_have_it ? sum->sum : 0;
	case EV5_FACT_ENDING:
		return all_have_it ? sum->most : 0;
	case EV5_FACT_COMPLETE:
	case EV5_FACT_MODULE_FLAGS:
		return all_have_it ? sum->in_all : 0;
	case EV5_FACT_CONFIG_FLAGS:
		return (sum->in_any & ~(u64)MODE_FLAGS) | (all_have_it ? sum->in_all : 0);
	case EV5_FACT_BACKEND:
		return sum->first;
	default:
		return sum->most;
	}
}

static u64 joined_text(struct ev5_profile *profile, const struct ev5_fact_sum *sum)
{
	char *text = ev5_copy("");
	u64 id;

	for (size_t i = 0; i < ev5_min(sum->texts.count, TEXTS_SHOWN + 1); i++) {
		char *before = text;

		text = i == TEXTS_SHOWN ? ev5_format("%s | and %zu more", text, sum->texts.count - i) :
		       ev5_format("%s%s%s", text, i ? " | " : "", ev5_text(profile, sum->texts.at[i]));
		free(before);
	}
	id = ev5_text_id(profile, text);
	free(text);
	return id;
}

static void note_sources(struct ev5_profile *profile, const struct ev5_merged *merged)
{
	for (u32 id = 1; id < ev5_rows(profile, EV5_SOURCES); id++) {
		const char *name = ev5_text(profile, ev5_source_at(profile, id)->name);

		if (merged->sources[id].files < merged->files.count)
			ev5_profile_note(profile, "%s is in only %zu of the %zu files", name,
					 merged->sources[id].files, merged->files.count);
		if (ev5_intervals_differ(&merged->sources[id]))
			ev5_profile_note(profile, "%s has different intervals in the files: shares weigh each sample by its own, and counts of samples do not",
					 name);
	}
}

static void note_differences(struct ev5_merger *merger)
{
	struct ev5_profile *profile = merger->profile;
	size_t files = merger->merged->files.count;
	const struct ev5_fact_sum *sum = sum_of(merger, EV5_FACT_CONFIG_FLAGS);

	note_sources(profile, merger->merged);
	if ((sum->in_any & ~sum->in_all) & MODE_FLAGS)
		ev5_profile_note(profile, "some files leave out user mode or kernel mode, which so has too small a share");
	if (merger->files_without_stacks && merger->files_without_stacks < files)
		ev5_profile_note(profile, "%zu of the %zu files lack stacks: [cut] stands for their callers, whose totals are too small",
				 merger->files_without_stacks, files);
	sum = sum_of(merger, EV5_FACT_BUCKET_BYTES);
	if (sum->most && (sum->least != sum->most || sum->files < files))
		ev5_profile_note(profile, "not all files are zooms with one size of bucket; the largest is given");
}

static bool differs(struct ev5_merger *merger, enum ev5_fact_key key)
{
	const struct ev5_fact_sum *sum = sum_of(merger, key);

	return sum->files && sum->least != sum->most;
}

void ev5_finish_facts(struct ev5_merger *merger)
{
	struct ev5_profile *profile = merger->profile;
	struct ev5_merged *merged = merger->merged;
	u64 elapsed_ns = 0;

	ev5_each(sum, &merger->facts)
		ev5_profile_add(profile, EV5_FACTS, &(struct ev5_fact){
			sum->key, joined_number(merger, sum), joined_text(profile, sum)
		});
	ev5_each(file, &merged->files) {
		elapsed_ns += file->elapsed_ns;
		if (ev5_is_first(merger, EV5_ONCE_HOST, 0, file->host))
			*ev5_push(&merged->hosts) = file->host;
	}
	ev5_profile_set_number(profile, EV5_FACT_DURATION, elapsed_ns);
	ev5_profile_set_number(profile, EV5_FACT_CLOCK_START, merger->clock_start);
	ev5_profile_set_number(profile, EV5_FACT_CYCLE_PS, merger->cycle_ps);
	merged->span_ns = merger->end_ns - merger->start_ns;
	merged->backends_differ = differs(merger, EV5_FACT_BACKEND);
	merged->cycles_differ = differs(merger, EV5_FACT_CYCLE_PS);
	note_differences(merger);
}
