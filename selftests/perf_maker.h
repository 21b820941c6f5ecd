/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes perf.data record by record, for tests that need what no perf would write on request. */
#ifndef PERF_MAKER_H
#define PERF_MAKER_H

#include <zstd.h>

#include "base/bytes.h"
#include "producer/perf_format.h"

#define PERF_FIRST_ID	100
#define PERF_FIELDS	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD)
#define WORDS(...)	(const u64[]){ __VA_ARGS__ }, sizeof((const u64[]){ __VA_ARGS__ })

struct perf_maker {
	DECLARE_ARRAY(struct perf_event_attr) events;
	struct ev5_bytes data;
	struct ev5_bytes features[EV5_PERF_CLOCK_DATA + 1];
	/* The next record's event, task and time. Each moves the time on. */
	u64 event;
	u64 pid;
	u64 time;
	/* What perf_file() or perf_pipe() has made. */
	struct ev5_bytes made;
};

static inline struct perf_event_attr *perf_event(struct perf_maker *maker, u32 type, u64 config, u64 period)
{
	struct perf_event_attr *attr = ev5_push(&maker->events);

	*attr = (struct perf_event_attr){ type, sizeof(*attr), config, { period }, PERF_FIELDS, .sample_id_all = 1 };
	return attr;
}

/* Returns where the record starts, for perf_end(). */
static inline size_t perf_begin(struct ev5_bytes *out, u32 type, u16 misc, const void *body, size_t size)
{
	size_t start = out->count;

	ev5_bytes_add(out, &(struct perf_event_header){ type, misc }, sizeof(struct perf_event_header));
	ev5_bytes_add(out, body, size);
	return start;
}

static inline void perf_end(struct ev5_bytes *out, size_t start)
{
	u16 size = out->count - start;

	memcpy(out->at + start + offsetof(struct perf_event_header, size), &size, sizeof(size));
}

static inline void perf_text(struct ev5_bytes *out, const char *text)
{
	ev5_bytes_add(out, text, strlen(text));
	ev5_bytes_add(out, &(u64){ 0 }, 8 - strlen(text) % 8);
}

/* One of the kernel's that is no sample. Its @body is followed by @text, if there is one. */
static inline void perf_record(struct perf_maker *maker, u32 type, u16 misc, const char *text, const void *body, size_t size)
{
	size_t start = perf_begin(&maker->data, type, misc, body, size);

	if (text)
		perf_text(&maker->data, text);
	ev5_bytes_add(&maker->data, WORDS(maker->pid << 32 | maker->pid, ++maker->time, PERF_FIRST_ID + maker->event));
	perf_end(&maker->data, start);
}

static inline void perf_own_record(struct perf_maker *maker, u32 type, const void *body, size_t size)
{
	perf_end(&maker->data, perf_begin(&maker->data, type, 0, body, size));
}

static inline void perf_map(struct perf_maker *maker, u16 mode, const char *path, u64 start, u64 size, u64 offset)
{
	perf_record(maker, PERF_RECORD_MMAP, mode, path, WORDS(maker->pid << 32 | maker->pid, start, size, offset));
}

static inline void perf_exec(struct perf_maker *maker, const char *path, u64 start, u64 size)
{
	perf_record(maker, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, basename(path), WORDS(maker->pid << 32 | maker->pid));
	perf_map(maker, PERF_RECORD_MISC_USER, path, start, size, 0);
}

/* @more is what follows the period. The upper half of the addresses is the kernel's. */
static inline void perf_long_sample(struct perf_maker *maker, u64 pc, u64 period, const void *more, size_t size)
{
	size_t start = perf_begin(&maker->data, PERF_RECORD_SAMPLE, pc >> 63 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
				  WORDS(PERF_FIRST_ID + maker->event, pc, maker->pid << 32 | maker->pid, ++maker->time, period));

	ev5_bytes_add(&maker->data, more, size);
	perf_end(&maker->data, start);
}

static inline void perf_sample(struct perf_maker *maker, u64 pc)
{
	perf_long_sample(maker, pc, maker->events.at[maker->event].sample_period, NULL, 0);
}

static inline void perf_build_id(struct perf_maker *maker, const char *path, const char *hex)
{
	struct ev5_bytes *table = &maker->features[EV5_PERF_BUILD_IDS];
	u8 entry[4 + EV5_PERF_BUILD_ID_BYTES + 4] = { 0xff, 0xff, 0xff, 0xff, [4 + EV5_PERF_BUILD_ID_BYTES] = strlen(hex) / 2 };
	size_t start;

	for (size_t i = 0; i < strlen(hex) / 2; i++)
		entry[4 + i] = strtoul((char[]){ hex[2 * i], hex[2 * i + 1], 0 }, NULL, 16);
	start = perf_begin(table, 0, EV5_PERF_MISC_HAS_ID_SIZE, entry, sizeof(entry));
	perf_text(table, path);
	perf_end(table, start);
}

static inline void perf_feature_text(struct perf_maker *maker, enum ev5_perf_feature feature, const char *text)
{
	ev5_bytes_add(&maker->features[feature], &(u32){ strlen(text) + 1 }, sizeof(u32));
	ev5_bytes_add(&maker->features[feature], text, strlen(text) + 1);
}

/* Replaces the records so far by compressed ones of @type, each with up to @piece bytes of one stream. */
static inline void perf_compress(struct perf_maker *maker, u32 type, size_t piece)
{
	size_t room = ZSTD_compressBound(maker->data.count);
	u8 *packed = ev5_alloc(room, 1);
	u64 size = ZSTD_compress(packed, room, maker->data.at, maker->data.count, 1);

	maker->data.count = 0;
	for (u64 at = 0, part; at < size; at += part) {
		size_t start;

		part = ev5_min(piece, size - at);
		start = perf_begin(&maker->data, type, 0, &part, type == EV5_PERF_COMPRESSED2 ? sizeof(part) : 0);
		ev5_bytes_add(&maker->data, packed + at, part);
		ev5_bytes_add(&maker->data, &(u64){ 0 }, type == EV5_PERF_COMPRESSED2 ? -part % 8 : 0);
		perf_end(&maker->data, start);
	}
	free(packed);
}

/* Adds the table of the features that have content, and then those. Returns their bits. */
static inline u64 perf_add_features(struct perf_maker *maker)
{
	u64 bits = 0, offset;

	for (size_t i = 0; i < COUNT_OF(maker->features); i++)
		bits |= (u64)!!maker->features[i].count << i;
	offset = maker->made.count + __builtin_popcountll(bits) * sizeof(struct ev5_perf_section);
	for (size_t i = 0; i < COUNT_OF(maker->features); offset += maker->features[i++].count)
		if (maker->features[i].count)
			ev5_bytes_add(&maker->made, WORDS(offset, maker->features[i].count));
	for (size_t i = 0; i < COUNT_OF(maker->features); i++)
		ev5_bytes_add(&maker->made, maker->features[i].at, maker->features[i].count);
	return bits;
}

/* Returns its header. */
static inline struct ev5_perf_header *perf_file(struct perf_maker *maker)
{
	size_t count = maker->events.count, entry = sizeof(struct perf_event_attr) + sizeof(struct ev5_perf_section);
	struct ev5_perf_header header = { EV5_PERF_MAGIC, sizeof(header), entry, { sizeof(header) + 8 * count, count * entry } };
	struct ev5_bytes *made = &maker->made;

	made->count = 0;
	ev5_bytes_add(made, &header, sizeof(header));
	for (size_t i = 0; i < count; i++)
		ev5_bytes_add(made, WORDS(PERF_FIRST_ID + i));
	for (size_t i = 0; i < count; i++) {
		ev5_bytes_add(made, &maker->events.at[i], sizeof(struct perf_event_attr));
		ev5_bytes_add(made, WORDS(sizeof(header) + 8 * i, 8));
	}
	header.data = (struct ev5_perf_section){ made->count, maker->data.count };
	ev5_bytes_add(made, maker->data.at, maker->data.count);
	header.features[0] = perf_add_features(maker);
	return memcpy(made->at, &header, sizeof(header));
}

static inline void perf_pipe(struct perf_maker *maker)
{
	struct ev5_bytes *made = &maker->made;

	made->count = 0;
	ev5_bytes_add(made, &(struct ev5_perf_header){ EV5_PERF_MAGIC, 16 }, 16);
	for (size_t i = 0; i < maker->events.count; i++) {
		size_t start = perf_begin(made, EV5_PERF_ATTR, 0, &maker->events.at[i], sizeof(struct perf_event_attr));

		ev5_bytes_add(made, WORDS(PERF_FIRST_ID + i));
		perf_end(made, start);
	}
	for (size_t i = 0; i < COUNT_OF(maker->features); i++) {
		size_t start;

		if (!maker->features[i].count)
			continue;
		start = perf_begin(made, EV5_PERF_FEATURE, 0, WORDS(i));
		ev5_bytes_add(made, maker->features[i].at, maker->features[i].count);
		perf_end(made, start);
	}
	ev5_bytes_add(made, maker->data.at, maker->data.count);
}

/* Leaves it ready for another recording. */
static inline void perf_reset(struct perf_maker *maker)
{
	for (size_t i = 0; i < COUNT_OF(maker->features); i++)
		free(maker->features[i].at);
	free(maker->events.at);
	free(maker->data.at);
	free(maker->made.at);
	*maker = (struct perf_maker){ .pid = 7 };
}

#endif
