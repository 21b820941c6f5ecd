// SPDX-License-Identifier: LGPL-2.1-or-later
/* The frame of perf.data: its header, records and features. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/text.h"
#include "export/perf.h"

#define FLUSH_BYTES		(256 << 10)
#define MAX_NAME		4095
#define MAX_KERNEL_NAME		240

static const u64 features[] = {
	EV5_PERF_BUILD_IDS, EV5_PERF_HOSTNAME, EV5_PERF_OSRELEASE, EV5_PERF_ARCH, EV5_PERF_NRCPUS, EV5_PERF_CMDLINE,
	EV5_PERF_EVENT_DESC,
};

/* An early size of the attributes, which every perf can read. */
#define ATTR_BYTES	PERF_ATTR_SIZE_VER5
/* In a pipe, an older perf looks for the id after attributes of its own size: this at most. */
#define LAST_ID_OFFSET	136

static void add_u32(struct ev5_bytes *bytes, u32 number)
{
	ev5_bytes_add(bytes, &number, sizeof(number));
}

static void add_u64(struct ev5_bytes *bytes, u64 number)
{
	ev5_bytes_add(bytes, &number, sizeof(number));
}

static void pad(struct ev5_bytes *bytes, size_t from)
{
	while ((bytes->count - from) % sizeof(u64))
		*ev5_push(bytes) = 0;
}

/* Escaped, since perf prints names as they are. */
static void add_name(struct ev5_bytes *bytes, const char *name, size_t from)
{
	char *escaped = ev5_escape(name, "");

	ev5_bytes_add(bytes, escaped, strnlen(escaped, MAX_NAME));
	*ev5_push(bytes) = 0;
	pad(bytes, from);
	free(escaped);
}

static void add_string(struct ev5_bytes *bytes, const char *text)
{
	struct ev5_bytes padded = {};

	add_name(&padded, text, 0);
	add_u32(bytes, padded.count);
	ev5_bytes_add(bytes, padded.at, padded.count);
	free(padded.at);
}

static void flush(struct ev5_perf_file *file)
{
	if (file->records.count)
		fwrite(file->records.at, 1, file->records.count, file->out);
	file->records.count = 0;
}

void ev5_perf_begin(struct ev5_perf_file *file, u32 type, u16 misc)
{
	struct perf_event_header header = { type, misc };

	file->record_start = file->records.count;
	ev5_bytes_add(&file->records, &header, sizeof(header));
}

void ev5_perf_end(struct ev5_perf_file *file)
{
	/* Records come in order of time, and this tells perf that it need not keep them. */
	const struct perf_event_header round = { EV5_PERF_FINISHED_ROUND, 0, sizeof(round) };
	u16 size = file->records.count - file->record_start;

	memcpy(file->records.at + file->record_start + offsetof(struct perf_event_header, size),
	       &size, sizeof(size));
	if (file->records.count < FLUSH_BYTES)
		return;
	ev5_bytes_add(&file->records, &round, sizeof(round));
	flush(file);
}

void ev5_perf_record(struct ev5_perf_file *file, struct perf_event_header header, const void *body,
		     const char *name)
{
	ev5_perf_begin(file, header.type, header.misc);
	ev5_bytes_add(&file->records, body, header.size);
	if (name)
		add_name(&file->records, name, file->record_start);
	ev5_bytes_add(&file->records, &file->now, sizeof(file->now));
	ev5_perf_end(file);
}

/* Returns its length, or zero for one that perf cannot hold. */
static size_t parse_build_id(const char *hex, u8 id[EV5_PERF_BUILD_ID_BYTES])
{
	size_t count = strlen(hex) / 2;

	if (count > EV5_PERF_BUILD_ID_BYTES)
		return 0;
	for (size_t i = 0; i < count; i++)
		id[i] = strtoul((char[]){ hex[2 * i], hex[2 * i + 1], 0 }, NULL, 16);
	return count;
}

static void put_mapping(struct ev5_perf_file *file, u16 mode, struct ev5_window window, u64 offset,
			const char *path, const char *build_id)
{
	bool is_kernel = mode == PERF_RECORD_MISC_KERNEL;
	u32 pid = is_kernel ? (u32)EV5_PERF_HOST_MACHINE : file->now.pid;
	struct {
		u32 pid, tid;
		struct ev5_window window;
		u64 offset;
		u8 id_size, reserved[3], id[EV5_PERF_BUILD_ID_BYTES];
		u32 protection, flags;
	} body = { pid, is_kernel ? 0 : pid, window, offset, .protection = PROT_READ | PROT_EXEC, .flags = MAP_PRIVATE };
	struct perf_event_header header = { PERF_RECORD_MMAP2, mode, sizeof(body) };

	body.id_size = parse_build_id(build_id, body.id);
	header.misc |= body.id_size ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0;
	ev5_perf_record(file, header, &body, path);
}

void ev5_perf_mapping(struct ev5_perf_file *file, struct ev5_window window, u64 offset,
		      const char *path, const char *build_id)
{
	put_mapping(file, PERF_RECORD_MISC_USER, window, offset, path, build_id);
}

void ev5_perf_disown_kernel(struct ev5_perf_file *file)
{
	put_mapping(file, PERF_RECORD_MISC_KERNEL, (struct ev5_window){ EV5_PERF_NO_KERNEL, 1 },
		    EV5_PERF_NO_KERNEL, EV5_PERF_KERNEL "_text",
		    "ffffffffffffffffffffffffffffffffffffffff");
}

void ev5_perf_kernel_symbol(struct ev5_perf_file *file, struct ev5_window window, const char *name)
{
	const struct { u64 address; u32 size; u16 type; u16 flags; } body = { window.start, window.size };
	char *escaped = ev5_escape(name, "");

	escaped[strnlen(escaped, MAX_KERNEL_NAME)] = '\0';
	ev5_perf_record(file, (struct perf_event_header){ PERF_RECORD_KSYMBOL, 0, sizeof(body) },
			&body, escaped);
	free(escaped);
}

void ev5_perf_list_build_id(struct ev5_perf_file *file, const char *path, const char *hex)
{
	size_t start = file->build_ids.count;
	struct {
		struct perf_event_header header;
		int machine;
		u8 id[EV5_PERF_BUILD_ID_BYTES];
		u32 id_size;
	} entry = { { 0, PERF_RECORD_MISC_USER | EV5_PERF_MISC_HAS_ID_SIZE }, EV5_PERF_HOST_MACHINE };

	entry.id_size = parse_build_id(hex, entry.id);
	if (!entry.id_size)
		return;
	ev5_bytes_add(&file->build_ids, &entry, sizeof(entry));
	add_name(&file->build_ids, path, start);
	entry.header.size = file->build_ids.count - start;
	memcpy(file->build_ids.at + start, &entry, sizeof(entry));
}

static void add_attr(struct ev5_bytes *bytes, const struct ev5_view *view, u32 source)
{
	u64 flags = ev5_profile_fact(&view->profile, EV5_FACT_CONFIG_FLAGS)->number;
	bool is_time = ev5_source_is_time(view, source);
	struct perf_event_attr attr = {
		.type = is_time ? PERF_TYPE_SOFTWARE : PERF_TYPE_RAW,
		.size = ATTR_BYTES,
		.config = is_time ? PERF_COUNT_SW_CPU_CLOCK :
				    ev5_source_at(&view->profile, source)->number,
		.sample_period = ev5_source_period(view, source),
		.sample_type = EV5_PERF_SAMPLE_TYPE | (view->has_stacks ? PERF_SAMPLE_CALLCHAIN : 0),
		.exclude_user = !!(flags & EV5PROF_CONFIG_NO_USER),
		.exclude_kernel = !!(flags & EV5PROF_CONFIG_NO_KERNEL),
		.mmap = 1,
		.mmap2 = 1,
		.comm = 1,
		.ksymbol = !view->options.for_optimiser,
		.sample_id_all = 1,
	};

	ev5_bytes_add(bytes, &attr, ATTR_BYTES);
}

static void add_events(struct ev5_bytes *bytes, const struct ev5_perf_file *file)
{
	add_u32(bytes, file->source_count);
	add_u32(bytes, ATTR_BYTES);
	for (size_t i = 0; i < file->source_count; i++) {
		add_attr(bytes, file->view, file->sources[i]);
		add_u32(bytes, 1);
		add_string(bytes, ev5_source_label(file->view, file->sources[i]).text);
		add_u64(bytes, file->sources[i]);
	}
}

static const char *architecture(const struct ev5_profile *profile)
{
	const char *name = "unknown";

	for (size_t id = 1; id < ev5_rows(profile, EV5_OBJECTS); id++) {
		u64 machine = ev5_object_at(profile, id)->machine;

		if (machine == EM_AARCH64)
			name = "aarch64";
		else if (machine == EM_ALPHA)
			name = "alpha";
		else if (machine == EM_X86_64 || machine == EM_386)
			name = "x86_64";
	}
	return name;
}

static u32 count_cpus(const struct ev5_profile *profile)
{
	u64 highest = 0;

	for (size_t id = 1; id < ev5_rows(profile, EV5_ACCOUNTS); id++)
		highest = ev5_max(highest, ev5_account_at(profile, id)->cpu);
	return ev5_min(highest, EV5_MAX_CPUS - 1) + 1;
}

static void add_feature(struct ev5_bytes *bytes, const struct ev5_perf_file *file, u64 feature)
{
	const struct ev5_view *view = file->view;

	switch (feature) {
	case EV5_PERF_BUILD_IDS:
		return ev5_bytes_add(bytes, file->build_ids.at, file->build_ids.count);
	case EV5_PERF_HOSTNAME:
		return add_string(bytes, ev5_fact_text(view, EV5_FACT_HOST));
	case EV5_PERF_OSRELEASE:
		return add_string(bytes, ev5_fact_text(view, EV5_FACT_KERNEL));
	case EV5_PERF_ARCH:
		return add_string(bytes, architecture(&view->profile));
	case EV5_PERF_NRCPUS:
		add_u32(bytes, count_cpus(&view->profile));
		return add_u32(bytes, count_cpus(&view->profile));
	case EV5_PERF_CMDLINE:
		add_u32(bytes, 2);
		add_string(bytes, EV5_PERF_OWN_COMMAND);
		return add_string(bytes, ev5_fact_text(view, EV5_FACT_COMMAND));
	default:
		return add_events(bytes, file);
	}
}

/* In a pipe, all that describes the samples comes before them. */
static void open_pipe(struct ev5_perf_file *file)
{
	ev5_bytes_add(&file->records, EV5_PERF_MAGIC, strlen(EV5_PERF_MAGIC));
	add_u64(&file->records, offsetof(struct ev5_perf_header, attr_size));
	for (size_t i = 0; i < file->source_count; i++) {
		ev5_perf_begin(file, EV5_PERF_ATTR, 0);
		add_attr(&file->records, file->view, file->sources[i]);
		for (size_t offset = ATTR_BYTES; offset <= LAST_ID_OFFSET; offset += sizeof(u64))
			add_u64(&file->records, file->sources[i]);
		ev5_perf_end(file);
	}
	for (size_t i = 0; i < COUNT_OF(features); i++) {
		if (features[i] == EV5_PERF_BUILD_IDS)
			continue;
		ev5_perf_begin(file, EV5_PERF_FEATURE, 0);
		add_u64(&file->records, features[i]);
		add_feature(&file->records, file, features[i]);
		pad(&file->records, file->record_start);
		ev5_perf_end(file);
	}
}

/* The file is: header, each event's id, each event's attributes, data, features. */
static struct ev5_perf_header make_header(const struct ev5_perf_file *file)
{
	struct ev5_perf_header header = { .size = sizeof(header) };

	memcpy(header.magic, EV5_PERF_MAGIC, sizeof(header.magic));
	header.attr_size = ATTR_BYTES + sizeof(struct ev5_perf_section);
	header.attrs.offset = sizeof(header) + file->source_count * sizeof(u64);
	header.attrs.size = file->source_count * header.attr_size;
	header.data.offset = header.attrs.offset + header.attrs.size;
	for (size_t i = 0; i < COUNT_OF(features); i++)
		header.features[0] |= 1ULL << features[i];
	return header;
}

static void open_file(struct ev5_perf_file *file)
{
	struct ev5_perf_header header = make_header(file);

	ev5_bytes_add(&file->records, &header, sizeof(header));
	for (size_t i = 0; i < file->source_count; i++)
		add_u64(&file->records, file->sources[i]);
	for (size_t i = 0; i < file->source_count; i++) {
		struct ev5_perf_section ids = { sizeof(header) + i * sizeof(u64), sizeof(u64) };

		add_attr(&file->records, file->view, file->sources[i]);
		ev5_bytes_add(&file->records, &ids, sizeof(ids));
	}
}

static bool can_seek(FILE *out)
{
	struct stat status;

	return !fstat(fileno(out), &status) && S_ISREG(status.st_mode) && !ftello(out) &&
	       !(fcntl(fileno(out), F_GETFL) & O_APPEND);
}

void ev5_perf_open(struct ev5_perf_file *file, struct ev5_view *view, FILE *out)
{
	*file = (struct ev5_perf_file){ view, out, !can_seek(out) };
	file->now.event = view->source;
	file->source_count = ev5_exported_sources(view, file->sources);
	(file->is_pipe ? open_pipe : open_file)(file);
}

static void finish_file(struct ev5_perf_file *file)
{
	struct ev5_perf_header header = make_header(file);
	u64 end = ftello(file->out);

	header.data.size = end - header.data.offset;
	for (size_t i = 0; i < COUNT_OF(features); i++) {
		struct ev5_perf_section section = {
			end + COUNT_OF(features) * sizeof(section) + file->records.count
		};
		size_t before = file->records.count;

		add_feature(&file->records, file, features[i]);
		section.size = file->records.count - before;
		fwrite(&section, sizeof(section), 1, file->out);
	}
	flush(file);
	if (!fseeko(file->out, 0, SEEK_SET))
		fwrite(&header, sizeof(header), 1, file->out);
}

void ev5_perf_close(struct ev5_perf_file *file)
{
	/* Also keeps the data from being empty, which perf takes for a killed recorder. */
	ev5_perf_begin(file, EV5_PERF_FINISHED_ROUND, 0);
	ev5_perf_end(file);
	flush(file);
	if (!file->is_pipe)
		finish_file(file);
	free(file->records.at);
	free(file->build_ids.at);
}
