// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * pprof's profile.proto, compressed with gzip. Addresses are link-time ones, so
 * a location means the same in every process and at every moment.
 */
#include <fcntl.h>
#include <zlib.h>

#include "base/path.h"
#include "base/text.h"
#include "export/export.h"
#include "export/protobuf.h"

/* The numbers of each message's fields. */
enum {
	PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION,
	PROFILE_FUNCTION, PROFILE_STRING, PROFILE_TIME = 9, PROFILE_DURATION, PROFILE_PERIOD_TYPE,
	PROFILE_PERIOD, PROFILE_COMMENT, PROFILE_DEFAULT_TYPE,
};
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT, LABEL_NUMBER };
enum {
	MAPPING_ID = 1, MAPPING_START, MAPPING_LIMIT, MAPPING_OFFSET, MAPPING_FILE,
	MAPPING_BUILD_ID, MAPPING_HAS_FUNCTIONS, MAPPING_HAS_FILES, MAPPING_HAS_LINES,
	MAPPING_HAS_INLINED,
};
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYSTEM_NAME, FUNCTION_FILE };

struct mapping {
	u64 object;
	u64 path;
	u64 start;
	u64 limit;
	/* An address less its offset in the file. */
	u64 bias;
	bool has_lines;
};

/* A stack in a thread, on all CPUs. */
struct sample {
	const struct ev5_bucket *bucket;
	u64 samples;
	u64 events[1 + EV5PROF_COUNTERS];
};

struct pprof {
	struct ev5_view *view;
	gzFile gzip;
	u32 sources[EV5PROF_COUNTERS];
	size_t source_count;
	/* Messages under construction, from the outermost in. */
	struct ev5_bytes profile, entry, part;
	struct ev5_strings strings;
	struct ev5_map function_ids;
	struct ev5_map mapping_ids;
	DECLARE_ARRAY(struct mapping) mappings;
	DECLARE_ARRAY(struct sample) samples;
	/* For each location that has been written, how many frames of a stack it stands for. */
	u8 *frames_of;
	/* For each thread, its labels as they stand in a sample. */
	struct ev5_bytes *labels;
};

static void write_out(struct pprof *pprof)
{
	gzfwrite(pprof->profile.at, 1, pprof->profile.count, pprof->gzip);
	pprof->profile.count = 0;
}

static void end_entry(struct pprof *pprof, u32 field)
{
	ev5_pb_nest(&pprof->profile, field, &pprof->entry);
	write_out(pprof);
}

/* Escaped, since a string must be UTF-8 and pprof prints it as it is. */
static u64 string(struct pprof *pprof, const char *text)
{
	char *escaped = ev5_escape(text, "");
	u64 id = ev5_intern(&pprof->strings, escaped);

	free(escaped);
	return id;
}

static u64 profile_string(struct pprof *pprof, u64 text)
{
	return string(pprof, ev5_text(&pprof->view->profile, text));
}

static void put_type(struct pprof *pprof, u32 field, const char *name, bool is_time)
{
	ev5_pb_number(&pprof->entry, TYPE_NAME, string(pprof, name));
	ev5_pb_number(&pprof->entry, TYPE_UNIT, string(pprof, is_time ? "nanoseconds" : "count"));
	end_entry(pprof, field);
}

static void put_types(struct pprof *pprof)
{
	const struct ev5_view *view = pprof->view;
	struct ev5_words chosen = ev5_source_label(view, view->source);
	bool is_time = ev5_source_is_time(view, view->source);
	bool synthetic = ev5_source_is_synthetic(view, view->source);

	put_type(pprof, PROFILE_SAMPLE_TYPE, synthetic ? "samples-synthetic" : "samples", false);
	for (size_t i = 0; i < pprof->source_count; i++)
		put_type(pprof, PROFILE_SAMPLE_TYPE, ev5_source_label(view, pprof->sources[i]).text,
			 ev5_source_is_time(view, pprof->sources[i]));
	put_type(pprof, PROFILE_PERIOD_TYPE, is_time && !synthetic ? "cpu" : chosen.text, is_time);
	ev5_pb_number(&pprof->profile, PROFILE_PERIOD, ev5_source_period(view, view->source));
	ev5_pb_number(&pprof->profile, PROFILE_DEFAULT_TYPE, string(pprof, chosen.text));
}

static void put_header(struct pprof *pprof)
{
	const struct ev5_profile *profile = &pprof->view->profile;
	char *header = ev5_header_text(pprof->view), *rest = header;

	ev5_pb_number(&pprof->profile, PROFILE_TIME,
		      ev5_profile_fact(profile, EV5_FACT_DATE)->number * NS_PER_S);
	ev5_pb_number(&pprof->profile, PROFILE_DURATION,
		      ev5_profile_fact(profile, EV5_FACT_DURATION)->number ?: profile->last_sample_ns);
	while (rest)
		ev5_pb_number(&pprof->profile, PROFILE_COMMENT, string(pprof, strsep(&rest, "\n")));
	free(header);
}

/* One for each segment of a file, and for each module of a kernel. */
static u64 mapping_for(struct pprof *pprof, struct ev5_view_frame frame, u64 address, bool has_line)
{
	struct ev5_view *view = pprof->view;
	const struct ev5_location *location = ev5_location_at(&view->profile, frame.location);
	u64 bias = ev5_view_address(view, frame.location) - location->offset;
	u64 path = view->functions.at[frame.function].object_path;
	u64 *id = ev5_map_at(&pprof->mapping_ids, location->object << 32 | path, bias);
	struct mapping *mapping;

	if (!*id) {
		*ev5_push(&pprof->mappings) = (struct mapping){
			location->object, path, address, address, bias
		};
		*id = pprof->mappings.count;
	}
	mapping = &pprof->mappings.at[*id - 1];
	mapping->start = ev5_min(mapping->start, address);
	mapping->limit = ev5_max(mapping->limit, address + 1);
	mapping->has_lines |= has_line;
	return *id;
}

/* pprof keeps the source file with the function, so there is one for each pair. */
static u64 function_for(struct pprof *pprof, u32 function, bool inlined, u64 file)
{
	const struct ev5_function *own = &pprof->view->functions.at[function];
	u64 mangled = inlined ? 0 : ev5_symbol_at(&pprof->view->profile, own->symbol)->name;
	u64 *id = ev5_map_at(&pprof->function_ids, function, file);

	if (*id)
		return *id;
	*id = pprof->function_ids.count;
	ev5_pb_number(&pprof->part, FUNCTION_ID, *id);
	ev5_pb_number(&pprof->part, FUNCTION_NAME, string(pprof, own->name));
	/* Where the two are equal, pprof strips whatever looks like C++'s brackets. */
	if (strcmp(own->name, ev5_text(&pprof->view->profile, mangled)) != 0)
		ev5_pb_number(&pprof->part, FUNCTION_SYSTEM_NAME, profile_string(pprof, mangled));
	ev5_pb_number(&pprof->part, FUNCTION_FILE, file);
	ev5_pb_nest(&pprof->profile, PROFILE_FUNCTION, &pprof->part);
	return *id;
}

static u64 source_file(struct pprof *pprof, const struct ev5_source_line *line)
{
	char *path;
	u64 id;

	if (!line->file || *line->file == '/' || !line->directory)
		return string(pprof, line->file ?: "");
	path = ev5_format("%s/%s", line->directory, line->file);
	id = string(pprof, path);
	free(path);
	return id;
}

/* Takes the frames of one location, innermost first, and returns how many those are. */
static size_t put_location(struct pprof *pprof, const struct ev5_view_frame *frames)
{
	struct ev5_view *view = pprof->view;
	const struct ev5_location *location = ev5_location_at(&view->profile, frames->location);
	u64 address = ev5_view_address(view, frames->location) - (location->kind == EV5_AFTER_CALL);
	struct ev5_source_line line;
	size_t count;

	ev5_view_line(view, frames->location, &line);
	count = view->options.inline_functions ? line.inlined_count + 1 : 1;
	ev5_pb_number(&pprof->entry, LOCATION_ID, frames->location + 1ULL);
	ev5_pb_number(&pprof->entry, LOCATION_MAPPING,
		      mapping_for(pprof, frames[count - 1], address, line.file));
	ev5_pb_number(&pprof->entry, LOCATION_ADDRESS, address);
	for (size_t i = 0; i < count; i++) {
		u64 function = function_for(pprof, frames[i].function, i + 1 < count,
					    i ? 0 : source_file(pprof, &line));

		ev5_pb_number(&pprof->part, LINE_FUNCTION, function);
		ev5_pb_number(&pprof->part, LINE_NUMBER, i ? 0 : line.line);
		ev5_pb_nest(&pprof->entry, LOCATION_LINE, &pprof->part);
	}
	end_entry(pprof, PROFILE_LOCATION);
	return count;
}

static void put_label(struct pprof *pprof, struct ev5_bytes *labels, const char *key,
		      const char *text, u64 number)
{
	ev5_pb_number(&pprof->part, LABEL_KEY, string(pprof, key));
	ev5_pb_number(&pprof->part, LABEL_TEXT, string(pprof, text));
	ev5_pb_number(&pprof->part, LABEL_NUMBER, number);
	ev5_pb_nest(labels, SAMPLE_LABEL, &pprof->part);
}

static const struct ev5_bytes *labels_of(struct pprof *pprof, u32 id)
{
	const struct ev5_view *view = pprof->view;
	const struct ev5_thread *thread = ev5_thread_at(&view->profile, id);
	struct ev5_bytes *labels = &pprof->labels[id];

	if (labels->count)
		return labels;
	put_label(pprof, labels, "host", ev5_view_host(view, id), 0);
	put_label(pprof, labels, "process", ev5_task_name(view, thread->process_name), 0);
	put_label(pprof, labels, "thread", ev5_task_name(view, thread->name), 0);
	put_label(pprof, labels, "pid", "", thread->pid);
	put_label(pprof, labels, "tid", "", thread->tid);
	return labels;
}

static void put_sample(struct pprof *pprof, const struct sample *sample)
{
	const struct ev5_bytes *labels = labels_of(pprof, sample->bucket->thread);
	struct ev5_view *view = pprof->view;

	ev5_view_stack(view, sample->bucket, SIZE_MAX);
	for (size_t i = 0; i < view->stack.count;) {
		u8 *frames = &pprof->frames_of[view->stack.at[i].location];

		*frames = *frames ?: put_location(pprof, &view->stack.at[i]);
		i += *frames;
	}
	for (size_t i = 0; i < view->stack.count; i += pprof->frames_of[view->stack.at[i].location])
		ev5_bytes_number(&pprof->part, view->stack.at[i].location + 1ULL);
	ev5_pb_nest(&pprof->entry, SAMPLE_LOCATIONS, &pprof->part);
	ev5_bytes_number(&pprof->part, sample->samples);
	for (size_t i = 0; i < pprof->source_count; i++)
		ev5_bytes_number(&pprof->part, ev5_source_weight(view, pprof->sources[i],
							      sample->events[pprof->sources[i]]));
	ev5_pb_nest(&pprof->entry, SAMPLE_VALUES, &pprof->part);
	ev5_bytes_add(&pprof->entry, labels->at, labels->count);
	end_entry(pprof, PROFILE_SAMPLE);
}

static void gather_samples(struct pprof *pprof)
{
	const struct ev5_view *view = pprof->view;
	struct ev5_map ids = {};

	ev5_each(bucket, &view->profile.buckets) {
		struct sample *sample;
		u64 *id;

		if (bucket->source != view->source && pprof->source_count == 1)
			continue;
		id = ev5_map_at(&ids, bucket->node, bucket->thread);
		if (!*id) {
			*ev5_push(&pprof->samples) = (struct sample){ bucket };
			*id = pprof->samples.count;
		}
		sample = &pprof->samples.at[*id - 1];
		sample->samples += bucket->source == view->source ? bucket->samples : 0;
		sample->events[bucket->source] += bucket->events;
	}
	ev5_map_free(&ids);
}

/* pprof tells files apart by their sizes too, which must not depend on what was hit. */
static void widen_to_segment(const struct ev5_profile *profile, struct mapping *mapping)
{
	for (size_t id = 1; id < ev5_rows(profile, EV5_SEGMENTS); id++) {
		const struct ev5_segment *segment = ev5_segment_at(profile, id);

		if (segment->object != mapping->object ||
		    segment->address - segment->offset != mapping->bias ||
		    segment->address >= mapping->limit ||
		    segment->address + segment->size <= mapping->start)
			continue;
		mapping->start = ev5_min(mapping->start, segment->address);
		mapping->limit = ev5_max(mapping->limit, segment->address + segment->size);
	}
}

static void put_mapping(struct pprof *pprof, struct mapping *mapping)
{
	const struct ev5_view *view = pprof->view;
	const struct ev5_object *object = ev5_object_at(&view->profile, mapping->object);
	bool is_elf = object->kind == EV5_OBJECT_FILE || object->kind == EV5_OBJECT_VDSO;
	struct ev5_bytes *entry = &pprof->entry;

	widen_to_segment(&view->profile, mapping);
	ev5_pb_number(entry, MAPPING_ID, mapping - pprof->mappings.at + 1);
	ev5_pb_number(entry, MAPPING_START, mapping->start);
	ev5_pb_number(entry, MAPPING_LIMIT, mapping->limit);
	ev5_pb_number(entry, MAPPING_OFFSET, is_elf ? mapping->start - mapping->bias : 0);
	ev5_pb_number(entry, MAPPING_FILE, profile_string(pprof, mapping->path));
	ev5_pb_number(entry, MAPPING_BUILD_ID, profile_string(pprof, is_elf ? object->build_id : 0));
	/* So that pprof does not name the addresses anew, from a file that may have changed. */
	ev5_pb_number(entry, MAPPING_HAS_FUNCTIONS, true);
	ev5_pb_number(entry, MAPPING_HAS_FILES, mapping->has_lines);
	ev5_pb_number(entry, MAPPING_HAS_LINES, mapping->has_lines);
	ev5_pb_number(entry, MAPPING_HAS_INLINED, mapping->has_lines && view->options.inline_functions);
	end_entry(pprof, PROFILE_MAPPING);
}

static bool is_program(const struct ev5_profile *profile, const struct mapping *mapping)
{
	return ev5_object_at(profile, mapping->object)->kind == EV5_OBJECT_FILE &&
	       !strstr(basename(ev5_text(profile, mapping->path)), ".so");
}

/* pprof takes the first for the main program. */
static void put_mappings(struct pprof *pprof)
{
	ev5_each(mapping, &pprof->mappings)
		if (is_program(&pprof->view->profile, mapping))
			put_mapping(pprof, mapping);
	ev5_each(mapping, &pprof->mappings)
		if (!is_program(&pprof->view->profile, mapping))
			put_mapping(pprof, mapping);
}

static void put_profile(struct pprof *pprof)
{
	put_types(pprof);
	gather_samples(pprof);
	ev5_each(sample, &pprof->samples) {
		ev5_progress("writing pprof", sample - pprof->samples.at, pprof->samples.count);
		put_sample(pprof, sample);
	}
	ev5_progress_end();
	put_mappings(pprof);
	put_header(pprof);
	for (size_t id = 0; id <= pprof->strings.texts.count; id++) {
		const char *text = ev5_string(&pprof->strings, id);

		ev5_bytes_add(&pprof->entry, text, strlen(text));
		end_entry(pprof, PROFILE_STRING);
	}
	write_out(pprof);
}

int ev5_export_pprof(struct ev5_view *view, FILE *out)
{
	size_t threads = ev5_rows(&view->profile, EV5_THREADS);
	struct pprof pprof = { view, gzdopen(fcntl(fileno(out), F_DUPFD_CLOEXEC, 0), "w") };
	int err;

	if (!pprof.gzip)
		return ev5_fail("cannot write the output: %s", strerror(errno));
	pprof.source_count = ev5_exported_sources(view, pprof.sources);
	pprof.frames_of = ev5_alloc(ev5_rows(&view->profile, EV5_LOCATIONS), sizeof(u8));
	pprof.labels = ev5_alloc(threads, sizeof(*pprof.labels));
	put_profile(&pprof);
	err = gzclose(pprof.gzip) ? ev5_fail_to_write("the output", errno) : 0;
	while (threads--)
		free(pprof.labels[threads].at);
	free(pprof.labels);
	free(pprof.frames_of);
	free(pprof.samples.at);
	free(pprof.mappings.at);
	free(pprof.profile.at);
	free(pprof.entry.at);
	free(pprof.part.at);
	ev5_map_free(&pprof.function_ids);
	ev5_map_free(&pprof.mapping_ids);
	ev5_strings_free(&pprof.strings);
	return err;
}
