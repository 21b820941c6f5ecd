// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * pprof's profile.proto, compressed with gzip. Addresses are link-time ones, so
 * a location means the same in every process and at every moment.
 */
#include <ctype.h>
#include <fcntl.h>
#include <zlib.h>

#include "analysis/cgroup.h"
#include "base/path.h"
#include "base/text.h"
#include "export/export.h"
#include "export/pprof_samples.h"
#include "export/protobuf.h"

/* Pyroscope's default limits. */
#define STORE_SAMPLES		16000
#define STORE_BYTES		(4U << 20)
#define STORE_LABEL_BYTES	2048
#define RARE_STACKS		"[rare stacks]"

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

struct pprof {
	struct ev5_view *view;
	const struct ev5_pprof_samples *samples;
	u32 sources[EV5PROF_COUNTERS];
	size_t source_count;
	/* Messages under construction, from the outermost in; and the ids of a sample's locations. */
	struct ev5_bytes profile, entry, part, stack;
	struct ev5_strings strings;
	/* Parca wants each kind numbered from 1, in the order in which they are written. */
	struct ev5_map function_ids;
	struct ev5_map mapping_ids;
	DECLARE_ARRAY(struct mapping) mappings;
	/* From a location, or a function without one, to its id times 256 plus the frames that it stands for. */
	struct ev5_map location_ids;
};

enum location_key { AT_ADDRESS, IN_FUNCTION, IN_NOTHING };

static void end_entry(struct pprof *pprof, u32 field)
{
	ev5_pb_nest(&pprof->profile, field, &pprof->entry);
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

/* Stores show "cpu" as CPU time and "wall" as elapsed time, and take only the characters of an identifier. */
static struct ev5_words type_of(const struct ev5_view *view, u32 source)
{
	struct ev5_words name = ev5_source_label(view, source);

	for (char *next = name.text; *next; next++)
		*next = (char)(isalnum((u8)*next) ? *next : '_');
	return strcmp(name.text, "time") ? name : ev5_words("%s", ev5_is_wall(&view->profile) ? "wall" : "cpu");
}

static void put_types(struct pprof *pprof)
{
	const struct ev5_view *view = pprof->view;
	struct ev5_words chosen = type_of(view, view->source);

	put_type(pprof, PROFILE_SAMPLE_TYPE, ev5_with_origin(view, view->source, "samples", "_", "").text, false);
	for (size_t i = 0; i < pprof->source_count; i++)
		put_type(pprof, PROFILE_SAMPLE_TYPE, type_of(view, pprof->sources[i]).text,
			 ev5_source_is_time(view, pprof->sources[i]));
	put_type(pprof, PROFILE_PERIOD_TYPE, chosen.text, ev5_source_is_time(view, view->source));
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
	char *path = line->file ? ev5_source_path(line) : NULL;
	u64 id = string(pprof, path ?: "");

	free(path);
	return id;
}

static void put_line(struct pprof *pprof, u64 function, u64 number)
{
	ev5_pb_number(&pprof->part, LINE_FUNCTION, function);
	ev5_pb_number(&pprof->part, LINE_NUMBER, number);
	ev5_pb_nest(&pprof->entry, LOCATION_LINE, &pprof->part);
}

static u64 address_of(struct ev5_view *view, u32 location)
{
	return ev5_view_address(view, location) - (ev5_location_at(&view->profile, location)->kind == EV5_AFTER_CALL);
}

/* Takes the frames of one location, innermost first, and returns how many those are. */
static size_t describe_address(struct pprof *pprof, const struct ev5_view_frame *frames)
{
	struct ev5_view *view = pprof->view;
	u64 address = address_of(view, frames->location);
	struct ev5_source_line line;
	size_t count = 1;

	while (view->function_of[frames->location] != frames[count - 1].function + 1)
		count++;
	ev5_view_line(view, frames->location, &line);
	ev5_pb_number(&pprof->entry, LOCATION_MAPPING, mapping_for(pprof, frames[count - 1], address, line.file));
	ev5_pb_number(&pprof->entry, LOCATION_ADDRESS, address);
	for (size_t i = 0; i < count; i++)
		put_line(pprof, function_for(pprof, frames[i].function, i + 1 < count, i ? 0 : source_file(pprof, &line)),
			 i ? 0 : line.line);
	return count;
}

static void describe_function(struct pprof *pprof, struct ev5_view_frame frame)
{
	ev5_pb_number(&pprof->entry, LOCATION_MAPPING, mapping_for(pprof, frame, address_of(pprof->view, frame.location), false));
	put_line(pprof, function_for(pprof, frame.function, pprof->view->function_of[frame.location] != frame.function + 1, 0), 0);
}

static void describe_nothing(struct pprof *pprof)
{
	u64 *id = ev5_map_at(&pprof->function_ids, UINT64_MAX, 0);

	*id = pprof->function_ids.count;
	ev5_pb_number(&pprof->part, FUNCTION_ID, *id);
	ev5_pb_number(&pprof->part, FUNCTION_NAME, string(pprof, RARE_STACKS));
	ev5_pb_nest(&pprof->profile, PROFILE_FUNCTION, &pprof->part);
	put_line(pprof, *id, 0);
}

/* Adds the location to the sample's stack, and returns how many of @frames it stands for. */
static size_t add_location(struct pprof *pprof, enum location_key kind, const struct ev5_view_frame *frames)
{
	u64 *known = ev5_map_at(&pprof->location_ids, kind,
				kind == AT_ADDRESS ? frames->location : kind == IN_FUNCTION ? frames->function : 0);
	size_t count = 1;

	if (!*known) {
		ev5_pb_number(&pprof->entry, LOCATION_ID, pprof->location_ids.count);
		if (kind == AT_ADDRESS)
			count = describe_address(pprof, frames);
		else if (kind == IN_FUNCTION)
			describe_function(pprof, *frames);
		else
			describe_nothing(pprof);
		end_entry(pprof, PROFILE_LOCATION);
		*known = pprof->location_ids.count << 8 | count;
	}
	ev5_bytes_number(&pprof->stack, *known >> 8);
	return (u8)*known;
}

static void put_label(struct pprof *pprof, const char *key, const char *text, u64 number)
{
	/* Escaping can make four bytes of one. */
	char cut[STORE_LABEL_BYTES / 4 + 1];

	if (!*text && !number)
		return;
	snprintf(cut, sizeof(cut), "%s", text);
	ev5_pb_number(&pprof->part, LABEL_KEY, string(pprof, key));
	ev5_pb_number(&pprof->part, LABEL_TEXT, string(pprof, cut));
	ev5_pb_number(&pprof->part, LABEL_NUMBER, number);
	ev5_pb_nest(&pprof->entry, SAMPLE_LABEL, &pprof->part);
}

static void put_labels(struct pprof *pprof, const struct ev5_pprof_sample *sample)
{
	const struct ev5_view *view = pprof->view;
	const struct ev5_thread *thread = ev5_thread_at(&view->profile, sample->bucket->thread);
	const char *cgroup = ev5_text(&view->profile, thread->cgroup);

	put_label(pprof, "host", ev5_view_host(view, sample->bucket->thread), 0);
	if (ev5_is_wall(&view->profile))
		put_label(pprof, "state", ev5_state_name(thread->state), 0);
	if (sample->detail == EV5_PPROF_NO_COMMAND)
		return;
	put_label(pprof, "command", ev5_task_name(view, thread->process_name), 0);
	put_label(pprof, "process", ev5_task_name(view, thread->process_name), 0);
	put_label(pprof, "cgroup", cgroup, 0);
	put_label(pprof, "container", ev5_cgroup_container(cgroup).text, 0);
	put_label(pprof, "unit", ev5_cgroup_unit(cgroup).text, 0);
	if (sample->detail != EV5_PPROF_WHOLE)
		return;
	put_label(pprof, "thread", ev5_task_name(view, thread->name), 0);
	put_label(pprof, "pid", "", thread->pid);
	put_label(pprof, "tid", "", thread->tid);
}

static void put_sample(struct pprof *pprof, const struct ev5_pprof_sample *sample)
{
	struct ev5_view *view = pprof->view;

	ev5_view_stack(view, sample->bucket, sample->detail < EV5_PPROF_NO_CALLERS ? SIZE_MAX : 1);
	for (size_t i = 0; i < view->stack.count && sample->detail < EV5_PPROF_NO_FRAMES;)
		i += add_location(pprof, sample->detail < EV5_PPROF_NO_ADDRESSES ? AT_ADDRESS : IN_FUNCTION, &view->stack.at[i]);
	if (sample->detail >= EV5_PPROF_NO_CALLERS)
		add_location(pprof, IN_NOTHING, view->stack.at);
	ev5_pb_nest(&pprof->entry, SAMPLE_LOCATIONS, &pprof->stack);
	ev5_bytes_number(&pprof->part, sample->samples);
	for (size_t i = 0; i < pprof->source_count; i++)
		ev5_bytes_number(&pprof->part, ev5_source_weight(view, pprof->sources[i],
							      sample->events[pprof->sources[i]]));
	ev5_pb_nest(&pprof->entry, SAMPLE_VALUES, &pprof->part);
	put_labels(pprof, sample);
	end_entry(pprof, PROFILE_SAMPLE);
}

/* pprof tells files apart by their sizes too, which must not depend on what was hit. */
static void widen_to_segment(struct ev5_images *images, struct mapping *mapping)
{
	size_t count;

	for (const struct ev5_segment *segment = ev5_images_segments(images, mapping->object, &count); count--; segment++) {
		if (segment->address - segment->offset != mapping->bias ||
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

	widen_to_segment(&pprof->view->images, mapping);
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

static bool is_in_program(const struct ev5_profile *profile, u32 location)
{
	const struct ev5_object *object = ev5_object_at(profile, ev5_location_at(profile, location)->object);

	return object->kind == EV5_OBJECT_FILE && !strstr(basename(ev5_text(profile, object->path)), ".so");
}

/* pprof takes the first mapping for the main program. */
static void begin_with_a_program(struct pprof *pprof)
{
	struct ev5_view *view = pprof->view;

	for (size_t i = 0; i < pprof->samples->count && !pprof->mappings.count; i++) {
		ev5_view_stack(view, pprof->samples->at[i].bucket, SIZE_MAX);
		ev5_each(frame, &view->stack)
			if (!pprof->mappings.count && is_in_program(&view->profile, frame->location))
				mapping_for(pprof, *frame, address_of(view, frame->location), false);
	}
}

/* The message, to be freed. */
static struct ev5_bytes encode(struct ev5_view *view, const struct ev5_pprof_samples *samples)
{
	struct pprof pprof = { view, samples };

	pprof.source_count = ev5_exported_sources(view, pprof.sources);
	put_types(&pprof);
	begin_with_a_program(&pprof);
	ev5_each(sample, samples) {
		ev5_progress("writing pprof", sample - samples->at, samples->count);
		put_sample(&pprof, sample);
	}
	ev5_progress_end();
	ev5_each(mapping, &pprof.mappings)
		put_mapping(&pprof, mapping);
	put_header(&pprof);
	for (size_t id = 0; id <= pprof.strings.texts.count; id++)
		ev5_pb_bytes(&pprof.profile, PROFILE_STRING, ev5_string(&pprof.strings, id), strlen(ev5_string(&pprof.strings, id)));
	free(pprof.mappings.at);
	free(pprof.entry.at);
	free(pprof.part.at);
	free(pprof.stack.at);
	ev5_map_free(&pprof.function_ids);
	ev5_map_free(&pprof.mapping_ids);
	ev5_map_free(&pprof.location_ids);
	ev5_strings_free(&pprof.strings);
	return pprof.profile;
}

static struct ev5_bytes encode_for_store(struct ev5_view *view, struct ev5_pprof_samples *samples)
{
	for (size_t limit = STORE_SAMPLES;;) {
		struct ev5_bytes message;

		if (samples->count > limit)
			ev5_profile_note(&view->profile, "to fit a store's limits, threads are left out; if need be also addresses, and the callers of " RARE_STACKS);
		ev5_pprof_coarsen(samples, view, limit);
		message = encode(view, samples);
		if (message.count <= STORE_BYTES || !limit)
			return message;
		limit = ev5_min(limit, samples->count) * (STORE_BYTES * 7 / 8) / message.count;
		free(message.at);
	}
}

static int export(struct ev5_view *view, FILE *out, bool fits)
{
	struct ev5_pprof_samples samples = {};
	struct ev5_bytes message;
	gzFile gzip;

	ev5_pprof_gather(&samples, view, !view->options.source);
	message = fits ? encode_for_store(view, &samples) : encode(view, &samples);
	gzip = gzdopen(fcntl(fileno(out), F_DUPFD_CLOEXEC, 0), "w");
	gzfwrite(message.at, 1, message.count, gzip);
	free(message.at);
	free(samples.at);
	return gzclose(gzip) ? ev5_fail_to_write("the output", errno) : 0;
}

int ev5_export_pprof(struct ev5_view *view, FILE *out)
{
	return export(view, out, false);
}

int ev5_export_pprof_for_store(struct ev5_view *view, FILE *out)
{
	return export(view, out, true);
}
