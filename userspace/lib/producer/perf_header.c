// SPDX-License-Identifier: LGPL-2.1-or-later
/* What perf.data says of its events and its machine: in a file's sections, or in a pipe's first records. */
#include <limits.h>
#include <sys/stat.h>

#include "base/text.h"
#include "producer/perf_reader.h"

#define MAX_EVENTS		4096
/* An event has one for each CPU and each thread that perf attached to. */
#define MAX_IDS			(1U << 21)
#define MAX_SECTION_BYTES	(64U << 20)
#define MAX_COMMAND_WORDS	256
#define UPDATE_NAME		2

static int fail_as_damaged(const struct ev5_perf_reader *reader)
{
	return ev5_fail("%s is cut or damaged in its header, and holds no samples: record again", reader->path);
}

static int refuse(const struct ev5_perf_reader *reader, enum ev5_perf_feature feature)
{
	if (feature == EV5_PERF_HAS_AUXTRACE)
		return ev5_fail("%s has a hardware trace (such as Intel PT, CoreSight or SPE), which is not supported: make samples of it with 'perf inject'",
				reader->path);
	if (feature == EV5_PERF_HAS_STAT)
		return ev5_fail("%s has the counts of 'perf stat record', and no samples: use 'perf record'", reader->path);
	return ev5_fail("%s is a part of a recording by several threads of perf, which is not supported: make one file of its folder with 'perf inject'",
			reader->path);
}

struct ev5_perf_event *ev5_perf_event_of(struct ev5_perf_reader *reader, u64 id)
{
	u64 place = ev5_map_get(&reader->event_ids, id, 0);

	return place ? &reader->events.at[place - 1] : NULL;
}

static int add_event(struct ev5_perf_reader *reader, struct ev5_cursor attr, struct ev5_cursor ids)
{
	if (attr.bad || ev5_left(attr) < PERF_ATTR_SIZE_VER0)
		return fail_as_damaged(reader);
	if (reader->events.count == MAX_EVENTS || reader->event_ids.count + ev5_left(ids) / sizeof(u64) > MAX_IDS)
		return ev5_fail("%s has more than the limit of %u events, or of %u ids: record fewer events or threads",
				reader->path, MAX_EVENTS, MAX_IDS);
	memcpy(&ev5_push(&reader->events)->attr, attr.next, ev5_min(ev5_left(attr), sizeof(struct perf_event_attr)));
	while (ev5_left(ids) >= sizeof(u64))
		*ev5_map_at(&reader->event_ids, ev5_take_word(&ids), 0) = reader->events.count;
	return 0;
}

static struct ev5_cursor take_string(struct ev5_cursor *body)
{
	return ev5_take(body, ev5_take_fixed(body, sizeof(u32)), 1);
}

/* @entry is what follows the header of a record, which is also how the table has them. */
static void add_build_id(struct ev5_perf_reader *reader, u16 misc, struct ev5_cursor entry)
{
	int machine = (int)ev5_take_fixed(&entry, sizeof(u32));
	struct ev5_cursor id = ev5_take(&entry, EV5_PERF_BUILD_ID_BYTES, 1);
	size_t size = (u8)ev5_take_fixed(&entry, sizeof(u32));
	char hex[EV5_BUILD_ID_TEXT], path[PATH_MAX];
	u64 hex_id;

	if (entry.bad || machine != EV5_PERF_HOST_MACHINE)
		return;
	/* An id without its size is padded with zeroes, and the one shorter kind has 16 bytes. */
	if (!(misc & EV5_PERF_MISC_HAS_ID_SIZE))
		size = memcmp(id.end - sizeof(u32), &(u32){ 0 }, sizeof(u32)) ? ev5_left(id) : 16;
	ev5_hex(hex, id.next, ev5_min(size, ev5_left(id)));
	snprintf(path, sizeof(path), "%.*s", (int)ev5_left(entry), entry.next);
	hex_id = ev5_intern(&reader->texts, hex);
	if (hex_id)
		*ev5_map_at(&reader->build_ids, ev5_intern(&reader->texts, path), 0) = hex_id;
}

char *ev5_perf_build_id(struct ev5_perf_reader *reader, const char *path)
{
	u64 id = reader->build_ids.count ? ev5_map_get(&reader->build_ids, ev5_intern(&reader->texts, path), 0) : 0;

	return id ? reader->texts.texts.at[id - 1] : NULL;
}

static void take_build_ids(struct ev5_perf_reader *reader, struct ev5_cursor body)
{
	while (ev5_left(body) && !body.bad) {
		struct perf_event_header header;
		u64 word = ev5_take_word(&body);

		memcpy(&header, &word, sizeof(header));
		add_build_id(reader, header.misc, ev5_take(&body, (u64)header.size - sizeof(header), 1));
	}
}

static void take_command(struct ev5_perf_reader *reader, struct ev5_cursor body)
{
	u32 count = ev5_take_fixed(&body, sizeof(u32));
	char *words[MAX_COMMAND_WORDS + 1] = {}, *line;

	for (size_t i = 0; i < ev5_min(count, MAX_COMMAND_WORDS) && !body.bad; i++) {
		struct ev5_words word = ev5_perf_words(take_string(&body));

		/* The first is the path of perf itself. */
		words[i] = (char *)ev5_string(&reader->texts, ev5_intern(&reader->texts, i ? word.text : basename(word.text)));
	}
	reader->producer.has_true_chains = words[0] && !strcmp(words[0], EV5_PERF_OWN_COMMAND);
	line = ev5_command_line(words);
	ev5_profile_set_text(&reader->producer.head, EV5_FACT_COMMAND, line);
	free(line);
}

/* They are in the order of the events. */
static void take_event_names(struct ev5_perf_reader *reader, struct ev5_cursor body)
{
	u32 count = ev5_take_fixed(&body, sizeof(u32)), attr_bytes = ev5_take_fixed(&body, sizeof(u32));

	for (size_t i = 0; i < ev5_min(count, reader->events.count) && !body.bad; i++) {
		u32 ids;

		ev5_take(&body, attr_bytes, 1);
		ids = ev5_take_fixed(&body, sizeof(u32));
		reader->events.at[i].name = ev5_perf_words(take_string(&body));
		ev5_take(&body, ids, sizeof(u64));
	}
}

static void take_clock_data(struct ev5_perf_reader *reader, struct ev5_cursor body)
{
	u64 date;

	/* A version and the clock's id. */
	ev5_take_word(&body);
	date = ev5_take_word(&body);
	reader->date_offset = date - ev5_take_word(&body);
}

static void take_feature(struct ev5_perf_reader *reader, u64 feature, struct ev5_cursor body)
{
	struct ev5_words *const texts[] = { &reader->host, &reader->release, &reader->version, &reader->machine };

	switch (feature) {
	case EV5_PERF_BUILD_IDS:
		take_build_ids(reader, body);
		break;
	case EV5_PERF_HOSTNAME ... EV5_PERF_ARCH:
		*texts[feature - EV5_PERF_HOSTNAME] = ev5_perf_words(take_string(&body));
		break;
	case EV5_PERF_CMDLINE:
		take_command(reader, body);
		break;
	case EV5_PERF_EVENT_DESC:
		take_event_names(reader, body);
		break;
	case EV5_PERF_SAMPLE_TIME:
		reader->told_first = ev5_take_word(&body);
		reader->told_last = ev5_take_word(&body);
		break;
	case EV5_PERF_CLOCK_DATA:
		take_clock_data(reader, body);
		break;
	}
}

static int take_attr(struct ev5_perf_reader *reader, struct ev5_cursor body)
{
	struct ev5_cursor start = body;
	u32 size = ev5_take_word(&start) >> 32;
	struct ev5_cursor attr = ev5_take(&body, size, 1);

	return add_event(reader, attr, body);
}

static void take_update(struct ev5_perf_reader *reader, struct ev5_cursor body)
{
	u64 what = ev5_take_word(&body);
	struct ev5_perf_event *event = ev5_perf_event_of(reader, ev5_take_word(&body));

	if (event && what == UPDATE_NAME)
		event->name = ev5_perf_words(body);
}

int ev5_perf_take_description(struct ev5_perf_reader *reader, struct ev5_perf_item *item)
{
	/* Once the sources are chosen, all but build ids would come too late. */
	bool is_early = !reader->producer.source_count;
	u64 feature;

	switch (item->header.type) {
	case EV5_PERF_ATTR:
		return is_early ? take_attr(reader, item->body) : 0;
	case EV5_PERF_FEATURE:
		feature = ev5_take_word(&item->body);
		if (is_early)
			take_feature(reader, feature, item->body);
		return 0;
	case EV5_PERF_EVENT_UPDATE:
		take_update(reader, item->body);
		return 0;
	case EV5_PERF_BUILD_ID:
		add_build_id(reader, item->header.misc, item->body);
		return 0;
	case EV5_PERF_TRACING_DATA:
		ev5_perf_skip(&reader->stream, ev5_take_fixed(&item->body, sizeof(u32)));
		return 0;
	case EV5_PERF_AUXTRACE_INFO:
	case EV5_PERF_AUXTRACE:
		return refuse(reader, EV5_PERF_HAS_AUXTRACE);
	case EV5_PERF_STAT_CONFIG:
		return refuse(reader, EV5_PERF_HAS_STAT);
	default:
		return 0;
	}
}

static int read_pipe_description(struct ev5_perf_reader *reader)
{
	reader->stream.offset = offsetof(struct ev5_perf_header, attr_size);
	reader->stream.left = UINT64_MAX;
	while (ev5_perf_next(&reader->stream, &reader->ahead)) {
		if (reader->ahead.header.type < EV5_PERF_ATTR)
			return 0;
		if (ev5_perf_take_description(reader, &reader->ahead))
			return -1;
	}
	reader->ahead = (struct ev5_perf_item){};
	return reader->events.count ? 0 : fail_as_damaged(reader);
}

/* A file, whose size is @bytes and which begins at @start of its stream. */
struct sections {
	FILE *file;
	u64 start;
	u64 bytes;
	/* How much more may be read. Sections could all be the same, large one. */
	u64 allowance;
};

/* The section lasts until @into is used again. It is bad if the file lacks any of it. */
static struct ev5_cursor read_section(struct sections *sections, struct ev5_perf_section section,
				      struct ev5_bytes *into)
{
	if (section.offset > sections->bytes || section.size > sections->bytes - section.offset ||
	    section.size > sections->allowance)
		return (struct ev5_cursor){ .bad = true };
	sections->allowance -= section.size;
	ev5_reserve_unset(into, section.size + 1);
	return (struct ev5_cursor){
		into->at, into->at + section.size,
		fseeko(sections->file, (off_t)(sections->start + section.offset), SEEK_SET) ||
		fread(into->at, 1, section.size, sections->file) < section.size
	};
}

static struct ev5_perf_section take_section(struct ev5_cursor *body)
{
	u64 offset = ev5_take_word(body);

	return (struct ev5_perf_section){ offset, ev5_take_word(body) };
}

static int read_events(struct ev5_perf_reader *reader, struct sections *sections, const struct ev5_perf_header *header)
{
	struct ev5_cursor attrs = read_section(sections, header->attrs, &reader->sections[0]);

	if (attrs.bad || header->attr_size < sizeof(struct ev5_perf_section) || !ev5_left(attrs))
		return fail_as_damaged(reader);
	while (ev5_left(attrs)) {
		struct ev5_cursor attr = ev5_take(&attrs, header->attr_size - sizeof(struct ev5_perf_section), 1);
		struct ev5_cursor ids = read_section(sections, take_section(&attrs), &reader->sections[1]);

		attr.bad |= attrs.bad || ids.bad;
		if (add_event(reader, attr, ids))
			return -1;
	}
	return 0;
}

static bool is_read(u64 feature)
{
	return (feature >= EV5_PERF_BUILD_IDS && feature <= EV5_PERF_ARCH) || feature == EV5_PERF_CMDLINE ||
	       feature == EV5_PERF_EVENT_DESC || feature == EV5_PERF_SAMPLE_TIME || feature == EV5_PERF_CLOCK_DATA;
}

static void read_features(struct ev5_perf_reader *reader, struct sections *sections, const struct ev5_perf_header *header)
{
	struct ev5_perf_section entry = { header->data.offset + header->data.size, sizeof(entry) };

	for (u64 rest = header->features[0]; rest; rest &= rest - 1, entry.offset += entry.size) {
		struct ev5_cursor body = read_section(sections, entry, &reader->sections[1]);
		u64 feature = __builtin_ctzll(rest);

		if (!is_read(feature))
			continue;
		body = body.bad ? body : read_section(sections, take_section(&body), &reader->sections[1]);
		reader->lacks_features |= body.bad;
		if (!body.bad)
			take_feature(reader, feature, body);
	}
}

/* A file has its features at its end, and they are needed first. */
static int copy_stream(struct ev5_perf_reader *reader, const struct ev5_perf_header *header)
{
	char block[BUFSIZ];
	size_t got;

	reader->copy = tmpfile();
	if (reader->copy)
		fwrite(header, sizeof(*header), 1, reader->copy);
	while (reader->copy && !ferror(reader->copy) && (got = fread(block, 1, sizeof(block), reader->stream.file)))
		fwrite(block, 1, got, reader->copy);
	if (!reader->copy || fflush(reader->copy) || ferror(reader->copy))
		return ev5_fail("cannot keep a copy of %s in /tmp: %s; name the file itself", reader->path, strerror(errno));
	reader->stream.file = reader->copy;
	fseeko(reader->copy, sizeof(*header), SEEK_SET);
	return 0;
}

static int read_file_description(struct ev5_perf_reader *reader, const struct ev5_perf_header *header)
{
	static const enum ev5_perf_feature refused[] = { EV5_PERF_HAS_AUXTRACE, EV5_PERF_HAS_STAT, EV5_PERF_DIR_FORMAT };
	struct sections sections = { .allowance = MAX_SECTION_BYTES };

	for (size_t i = 0; i < COUNT_OF(refused); i++)
		if (header->features[0] & 1ULL << refused[i])
			return refuse(reader, refused[i]);
	if (!reader->file_date && copy_stream(reader, header))
		return -1;
	sections.file = reader->stream.file;
	sections.start = ftello(sections.file) - sizeof(*header);
	fseeko(sections.file, 0, SEEK_END);
	sections.bytes = ftello(sections.file) - sections.start;
	if (read_events(reader, &sections, header))
		return -1;
	/* perf fills the size in when it ends, and only then writes the features. */
	reader->is_unfinished = !header->data.size;
	if (!reader->is_unfinished)
		read_features(reader, &sections, header);
	reader->stream.offset = header->data.offset;
	reader->stream.left = header->data.size ?: UINT64_MAX;
	if (header->data.offset > sections.bytes || fseeko(sections.file, (off_t)(sections.start + header->data.offset), SEEK_SET))
		return fail_as_damaged(reader);
	return 0;
}

int ev5_perf_read_header(struct ev5_perf_reader *reader, FILE *file)
{
	const size_t pipe_bytes = offsetof(struct ev5_perf_header, attr_size);
	struct ev5_perf_header header = {};
	struct stat status;

	reader->stream.file = file;
	if (!fstat(fileno(file), &status) && S_ISREG(status.st_mode))
		reader->file_date = ev5_modified_ns(fileno(file)) ?: 1;
	if (fread(&header.size, sizeof(header.size), 1, file) && header.size == pipe_bytes)
		return read_pipe_description(reader);
	if (header.size < sizeof(header) || !fread((char *)&header + pipe_bytes, sizeof(header) - pipe_bytes, 1, file))
		return fail_as_damaged(reader);
	return read_file_description(reader, &header);
}
