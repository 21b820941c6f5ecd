// SPDX-License-Identifier: LGPL-2.1-or-later
/* gmon.out from a recording. It has no arcs, since samples do not count calls. */
#include "export/common.h"
#include "export/gmon.h"
#include "profile/gmon_symbols.h"

/* gprof's finest bins are two bytes. */
#define BIN_SHIFT	1

struct hit {
	u64 object;
	u64 address;
	u64 samples;
	u64 events;
};

struct hits {
	struct hit *at;
	size_t count;
	size_t capacity;
};

static const char *path_of(const struct ev5_view *view, u64 object)
{
	return ev5_text(&view->profile, ev5_object_at(&view->profile, object)->path);
}

/* Those that lie in a file at a known address. A trace's PCs are link-time ones already. */
static void list_hits(struct ev5_view *view, struct hits *hits)
{
	ev5_each(bucket, &view->profile.buckets) {
		const struct ev5_location *location;
		u64 address, kind;

		if (bucket->source != view->source)
			continue;
		ev5_view_stack(view, bucket, 1);
		location = ev5_location_at(&view->profile, view->stack.at[0].location);
		kind = ev5_object_at(&view->profile, location->object)->kind;
		if ((kind == EV5_OBJECT_FILE || kind == EV5_OBJECT_TRACE) &&
		    ev5_images_address(&view->images, location, &address))
			*ev5_push(hits) = (struct hit){
				location->object, address, bucket->samples, bucket->events
			};
	}
}

/* By its name, since the file may be on another machine. */
static bool is_library(const char *path)
{
	const char *name = basename(path);
	size_t length = strlen(name);

	return strstr(name, ".so.") || (length > 3 && !strcmp(name + length - 3, ".so"));
}

/* The object with the most samples, or zero. */
static u64 hottest(const struct ev5_view *view, const struct hits *hits, bool libraries_too)
{
	size_t objects = ev5_rows(&view->profile, EV5_OBJECTS);
	u64 *samples = ev5_alloc(objects, sizeof(*samples)), best = 0;

	ev5_each(hit, hits)
		samples[hit->object] += hit->samples;
	for (u64 id = 1; id < objects; id++)
		if (samples[id] > samples[best] && (libraries_too || !is_library(path_of(view, id))))
			best = id;
	free(samples);
	return best;
}

/* Drops the hits of all other objects. */
static int choose_object(const struct ev5_view *view, struct hits *hits)
{
	u64 object = hottest(view, hits, view->options.objects.count);
	u64 other = hottest(view, hits, true);
	size_t kept = 0;

	ev5_each(hit, hits)
		if (hit->object == object)
			hits->at[kept++] = *hit;
	hits->count = kept;
	if (kept)
		return 0;
	if (!other)
		return ev5_fail_as(EV5_GMON_WITHOUT_CODE, "gprof needs samples in an executable or a library, and there are none");
	ev5_set_error(false, "no executable has samples: name a library");
	return ev5_blame(EV5_GMON_LIBRARIES_ONLY, basename(path_of(view, other)));
}

/* Whole segments, so that gprof can sum the files of several recordings. */
static struct ev5_gmon_histogram lay_out(const struct ev5_profile *profile, const struct hits *hits)
{
	u64 first = UINT64_MAX, last = 0;

	ev5_each(hit, hits) {
		first = ev5_min(first, hit->address);
		last = ev5_max(last, hit->address);
	}
	for (size_t id = 1; id < ev5_rows(profile, EV5_SEGMENTS); id++) {
		const struct ev5_segment *segment = ev5_segment_at(profile, id);

		if (segment->object != hits->at->object)
			continue;
		if (first - segment->address < segment->size)
			first = ev5_min(first, segment->address);
		if (last - segment->address < segment->size)
			last = ev5_max(last, segment->address + segment->size - 1);
	}
	return ev5_gmon_layout(first, last + (last < UINT64_MAX), BIN_SHIFT);
}

/* The interval may have changed, so events are added up and then turned into samples. */
static void fill(const struct ev5_view *view, struct ev5_gmon_histogram *histogram,
		 const struct hits *hits)
{
	u64 period = ev5_sample_events(view, view->source);

	histogram->samples = ev5_alloc(histogram->bins, sizeof(*histogram->samples));
	ev5_each(hit, hits)
		if (hit->address < UINT64_MAX)
			*ev5_gmon_bin(histogram, hit->address) += period ? hit->events : hit->samples;
	for (size_t bin = 0; period && bin < histogram->bins; bin++)
		if (histogram->samples[bin])
			histogram->samples[bin] = (histogram->samples[bin] + period / 2) / period;
}

static size_t address_bytes(struct ev5_view *view, u64 object)
{
	const struct ev5_binary *binary = ev5_images_binary(&view->images, object);
	u64 machine = ev5_object_at(&view->profile, object)->machine;

	if (binary ? gelf_getclass(binary->elf) == ELFCLASS32 : machine == EM_386 || machine == EM_ARM)
		return sizeof(u32);
	return sizeof(u64);
}

static void put(void *out, const void *bytes, size_t size)
{
	fwrite(bytes, 1, size, out);
}

static void note_coverage(struct ev5_view *view, const struct hits *hits)
{
	const struct ev5_sums *sums = &view->sums[view->source];
	u64 samples = 0;

	ev5_each(hit, hits)
		samples += hit->samples;
	ev5_profile_note_as(&view->profile, EV5_GMON_CHOICE, "this is for gprof with %s, which has %llu of %llu samples",
			    path_of(view, hits->at->object), samples,
			    sums->samples + sums->filtered_samples);
}

/* Only where gprof would give some of the time a wrong name without the list. */
static void list_symbols(struct ev5_view *view, u64 object, const struct ev5_gmon_histogram *histogram,
			 struct ev5_gmon_list *list)
{
	const struct ev5_binary *binary = ev5_images_binary(&view->images, object);
	struct ev5_gmon_symbols symbols;
	const char *dropped;
	size_t size;
	FILE *memory;

	ev5_gmon_symbols_open(&symbols, binary ? binary->fd : -1);
	dropped = ev5_gmon_dropped_name(&symbols, histogram);
	memory = dropped ? open_memstream(&list->text, &size) : NULL;
	if (memory) {
		list->example = ev5_words("%.100s", dropped);
		ev5_gmon_put_symbols(&(struct ev5_gmon_file){ put, memory }, &symbols);
		fclose(memory);
	}
	ev5_gmon_symbols_close(&symbols);
}

static void write_hits(struct ev5_view *view, const struct hits *hits, FILE *out, struct ev5_gmon_list *list)
{
	struct ev5_gmon_histogram histogram = lay_out(&view->profile, hits);
	struct ev5_gmon_file file = {
		put, out, address_bytes(view, hits->at->object),
		ev5_gmon_unit(ev5_source_period(view, view->source),
			      ev5_source_is_time(view, view->source),
			      ev5_source_origin(view, view->source))
	};

	fill(view, &histogram, hits);
	note_coverage(view, hits);
	ev5_gmon_put_header(&file);
	if (!ev5_gmon_put_histogram(&file, &histogram))
		ev5_profile_note(&view->profile, "an address has more hits than gprof can add up, and was cut to %llu",
				 EV5_GMON_MAX_HITS);
	list_symbols(view, hits->at->object, &histogram, list);
	free(histogram.samples);
}

int ev5_export_gmon(struct ev5_view *view, FILE *out, struct ev5_gmon_list *list)
{
	struct hits hits = {};
	int err;

	if (view->options.objects.count > 1)
		return ev5_misuse_as(EV5_GMON_SEVERAL, "gmon.out describes one file");
	ev5_view_keep_running(view, "gmon.out");
	list_hits(view, &hits);
	err = choose_object(view, &hits);
	if (!err)
		write_hits(view, &hits, out, list);
	free(hits.at);
	return err;
}
