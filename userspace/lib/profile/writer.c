// SPDX-License-Identifier: LGPL-2.1-or-later
#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "base/bytes.h"
#include "base/draft.h"
#include "profile/file.h"

#define COMPRESSION_LEVEL	1
/* For single samples, which are written while the program runs. It has no entropy coding. */
#define HASTY_LEVEL		(-2)
/* Samples seldom repeat, so a search for short or distant matches takes time and saves nothing. */
#define SHORTEST_MATCH		7
#define MATCH_TABLE_BITS	11
/* A chunk is written when it passes this, so it stays far below the format's limit. */
#define CHUNK_BYTES		(1U << 20)
#define ROWS_PER_ENTRY		8192
/* An entry's head is small beside this many buckets. */
#define SHORTEST_ENTRY		64
#define MAX_STRING_BYTES	(1U << 20)

struct ev5_writer {
	struct ev5_profile *profile;
	struct ev5_draft file;
	int error;
	size_t strings_written;
	size_t rows_written[EV5_TABLES];
	struct ev5_bytes entry;
	struct ev5_bytes chunk;
	/* Whole chunks that are yet to be written. */
	struct ev5_bytes stored;
	/* Whether the file has a sketch beyond the place where it is next written. */
	bool has_sketch;
	ZSTD_CCtx *zstd;
	bool chunk_has_run;
};

u32 ev5_chunk_checksum(const struct ev5_chunk_header *header, const void *stored)
{
	return crc32(crc32(0, (const void *)header, offsetof(struct ev5_chunk_header, checksum)),
		     stored, header->stored_bytes);
}

static u8 *room_for(struct ev5_bytes *bytes, size_t numbers)
{
	return ev5_bytes_room(bytes, numbers * EV5_MAX_VARINT_BYTES);
}

/* Nothing is written after an error, so the file ends in at most one cut chunk. */
static void write_out(struct ev5_writer *writer)
{
	int fd = writer->file.fd;

	if (!writer->stored.count)
		return;
	writer->error = writer->error ?: -ev5_draft_write(&writer->file, writer->stored.at, writer->stored.count);
	writer->stored.count = 0;
	if (writer->has_sketch && !writer->error && ftruncate(fd, lseek(fd, 0, SEEK_CUR)))
		writer->error = errno;
	writer->has_sketch = false;
}

static void end_chunk(struct ev5_writer *writer)
{
	struct ev5_chunk_header header = { .plain_bytes = writer->chunk.count };
	size_t size = ZSTD_compressBound(writer->chunk.count);
	u8 *start;

	if (!writer->chunk.count)
		return;
	start = ev5_bytes_room(&writer->stored, sizeof(header) + size);
	ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_compressionLevel,
			       writer->chunk_has_run ? HASTY_LEVEL : COMPRESSION_LEVEL);
	writer->chunk_has_run = false;
	size = ZSTD_compress2(writer->zstd, start + sizeof(header), size, writer->chunk.at, writer->chunk.count);
	writer->chunk.count = 0;
	if (ZSTD_isError(size)) {
		writer->error = ENOMEM;
		return;
	}
	header.stored_bytes = size;
	header.checksum = ev5_chunk_checksum(&header, start + sizeof(header));
	memcpy(start, &header, sizeof(header));
	writer->stored.count += sizeof(header) + size;
}

static void end_entry(struct ev5_writer *writer, u64 tag)
{
	ev5_bytes_number(&writer->chunk, tag);
	ev5_bytes_counted(&writer->chunk, writer->entry.at, writer->entry.count);
	writer->entry.count = 0;
	if (writer->chunk.count <= CHUNK_BYTES)
		return;
	end_chunk(writer);
	/* A sketch is replaced in one go. */
	if (!writer->has_sketch)
		write_out(writer);
}

static void put_new_strings(struct ev5_writer *writer)
{
	const struct ev5_strings *strings = &writer->profile->strings;

	while (writer->strings_written < strings->texts.count) {
		const char *text = ev5_string(strings, ++writer->strings_written);

		ev5_bytes_counted(&writer->entry, text, strnlen(text, MAX_STRING_BYTES));
		if (writer->entry.count > CHUNK_BYTES ||
		    writer->strings_written == strings->texts.count)
			end_entry(writer, EV5_ENTRY_STRINGS);
	}
}

/* Column by column, and as differences, which is what compresses. */
static void put_rows(struct ev5_writer *writer, enum ev5_table table, size_t first, size_t count)
{
	size_t width = ev5_schemas[table].width;
	const u64 *words = writer->profile->tables[table].at + first * width;
	u8 *next;

	ev5_bytes_number(&writer->entry, count);
	ev5_bytes_number(&writer->entry, width);
	next = room_for(&writer->entry, count * width);
	for (size_t column = 0; column < width; column++) {
		u64 before = 0;

		for (size_t at = column; at < count * width; at += width) {
			u64 step = words[at] - before;

			next = ev5_varint(next, step << 1 ^ -(step >> 63));
			before = words[at];
		}
	}
	writer->entry.count = next - writer->entry.at;
	end_entry(writer, EV5_ENTRY_ROWS + table);
}

/* Tables are in an order in which each refers only to itself and earlier ones. */
static void put_new_rows(struct ev5_writer *writer)
{
	put_new_strings(writer);
	for (enum ev5_table table = 0; table < EV5_TABLES; table++) {
		size_t *written = &writer->rows_written[table];
		size_t left;

		while ((left = ev5_rows(writer->profile, table) - 1 - *written)) {
			left = ev5_min(left, ROWS_PER_ENTRY);
			put_rows(writer, table, 1 + *written, left);
			*written += left;
		}
		/* No row refers to these, so a long recording need not keep them. */
		if (table == EV5_ACCOUNTS || table == EV5_MAPPINGS) {
			writer->profile->tables[table].count = ev5_schemas[table].width;
			*written = 0;
		}
	}
}

/* Most numbers have one byte or two, and this loop runs three times for each sample. */
static u8 *encode_column(u8 *next, const u32 *word, const u32 *end)
{
	for (; word < end; word += EV5_SAMPLE_REPEATS) {
		u32 number = *word;

		if (__builtin_expect(number < 0x80, true)) {
			*next++ = number;
		} else if (number < 0x80 * 0x80) {
			*next++ = number | 0x80;
			*next++ = number >> 7;
		} else {
			next = ev5_varint(next, number);
		}
	}
	return next;
}

void ev5_writer_take(struct ev5_writer *writer, struct ev5_run *run)
{
	const u64 head[] = {
		run->source, run->cpu, run->events, run->first_us, run->count, EV5_SAMPLE_REPEATS,
	};
	struct ev5_bytes *entry = &writer->entry;
	u8 *next;

	if (!run->count)
		return;
	put_new_rows(writer);
	next = room_for(entry, COUNT_OF(head) + run->count * EV5_SAMPLE_REPEATS);
	for (size_t i = 0; i < COUNT_OF(head); i++)
		next = ev5_varint(next, head[i]);
	for (size_t column = 0; column < EV5_SAMPLE_REPEATS; column++)
		next = encode_column(next, &run->samples[0][column], run->samples[run->count]);
	entry->count = next - entry->at;
	writer->chunk_has_run = true;
	end_entry(writer, EV5_ENTRY_SAMPLES);
	run->count = 0;
}

static int compare_buckets(const void *left, const void *right)
{
	const struct ev5_bucket *a = left, *b = right;

	return ev5_compare(a->source, b->source) ?: ev5_compare(a->cpu, b->cpu) ?:
	       ev5_compare(a->events / a->samples, b->events / b->samples) ?:
	       ev5_compare(a->ns, b->ns) ?: ev5_compare(a->thread, b->thread) ?: ev5_compare(a->node, b->node);
}

static bool share_an_entry(const struct ev5_bucket *a, const struct ev5_bucket *b)
{
	return a->source == b->source && a->cpu == b->cpu &&
	       a->events / a->samples == b->events / b->samples;
}

static void put_buckets(struct ev5_writer *writer, const struct ev5_bucket *first, size_t count, u64 ns)
{
	bool has_times = ns == EV5_OWN_TIMES;
	const u64 head[] = {
		first->source, first->cpu, first->events / first->samples, (has_times ? first->ns : ns) / NS_PER_US, count,
		EV5_SAMPLE_COLUMNS,
	};

	for (size_t i = 0; i < COUNT_OF(head); i++)
		ev5_bytes_number(&writer->entry, head[i]);
	for (size_t column = 0; column < EV5_SAMPLE_COLUMNS; column++) {
		for (const struct ev5_bucket *bucket = first; bucket < first + count; bucket++) {
			const u64 row[EV5_SAMPLE_COLUMNS] = {
				bucket->node, bucket->thread,
				has_times && bucket > first ? bucket->ns / NS_PER_US - bucket[-1].ns / NS_PER_US : 0, bucket->samples - 1
			};

			ev5_bytes_number(&writer->entry, row[column]);
		}
	}
	end_entry(writer, EV5_ENTRY_SAMPLES);
}

/* They mostly come CPU by CPU, and sorting would then be the dearest part of their way. */
static bool are_grouped(const struct ev5_bucket *buckets, size_t count)
{
	size_t breaks = 0;

	for (size_t i = 1; i < count; i++)
		breaks += !share_an_entry(&buckets[i - 1], &buckets[i]);
	return breaks * SHORTEST_ENTRY <= count;
}

/* It may change their order. */
static void put_all_buckets(struct ev5_writer *writer, struct ev5_bucket *buckets, size_t count, u64 ns)
{
	if (count && (ns == EV5_OWN_TIMES || !are_grouped(buckets, count)))
		qsort(buckets, count, sizeof(*buckets), compare_buckets);
	for (size_t first = 0, next = 1; next <= count; next++) {
		if (next < count && next - first < ROWS_PER_ENTRY && share_an_entry(&buckets[first], &buckets[next]))
			continue;
		put_buckets(writer, &buckets[first], next - first, ns);
		first = next;
	}
}

void ev5_writer_take_buckets(struct ev5_writer *writer, u64 ns)
{
	put_new_rows(writer);
	put_all_buckets(writer, writer->profile->buckets.at, writer->profile->buckets.count, ns);
	writer->profile->buckets.count = 0;
}

int ev5_writer_flush(struct ev5_writer *writer)
{
	put_new_rows(writer);
	end_chunk(writer);
	write_out(writer);
	return writer->error ? ev5_fail_to_write(writer->file.path, writer->error) : 0;
}

bool ev5_writer_can_sketch(const struct ev5_writer *writer)
{
	return writer->file.end.path;
}

int ev5_writer_sketch(struct ev5_writer *writer, u64 ns)
{
	size_t count = writer->profile->buckets.count, lasting, sketched;
	struct ev5_bucket *copy = memcpy(ev5_alloc(count, sizeof(*copy)), writer->profile->buckets.at, count * sizeof(*copy));

	writer->has_sketch = true;
	put_new_rows(writer);
	end_chunk(writer);
	lasting = writer->stored.count;
	put_all_buckets(writer, copy, count, ns);
	free(copy);
	end_chunk(writer);
	sketched = writer->stored.count - lasting;
	if (ev5_writer_flush(writer))
		return -1;
	lseek(writer->file.fd, -(off_t)sketched, SEEK_CUR);
	writer->has_sketch = true;
	return 0;
}

static ZSTD_CCtx *new_compressor(void)
{
	ZSTD_CCtx *zstd = ZSTD_createCCtx();

	if (!zstd)
		return NULL;
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_minMatch, SHORTEST_MATCH);
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_hashLog, MATCH_TABLE_BITS);
	return zstd;
}

static struct ev5_writer *begin_file(struct ev5_draft file, struct ev5_profile *profile)
{
	struct ev5_file_header header = { .version = EV5_FILE_VERSION };
	struct ev5_writer *writer = ev5_try_alloc(sizeof(*writer));

	if (!writer) {
		ev5_draft_close(&file);
		return NULL;
	}
	memcpy(header.magic, EV5_FILE_MAGIC, sizeof(header.magic));
	writer->profile = profile;
	writer->file = file;
	writer->zstd = new_compressor();
	writer->error = writer->zstd ? 0 : ENOMEM;
	writer->error = writer->error ?: -ev5_draft_write(&writer->file, &header, sizeof(header));
	if (!writer->error)
		return writer;
	ev5_fail_to_write(file.path, writer->error);
	ev5_writer_close(writer);
	return NULL;
}

struct ev5_writer *ev5_writer_open(const char *path, struct ev5_profile *profile)
{
	struct ev5_draft file;

	return ev5_draft_open(&file, path) ? NULL : begin_file(file, profile);
}

struct ev5_writer *ev5_writer_open_fd(int fd, const char *name, struct ev5_profile *profile)
{
	int own = fcntl(fd, F_DUPFD_CLOEXEC, 0);

	if (own >= 0)
		return begin_file((struct ev5_draft){ ev5_copy(name), NULL, own }, profile);
	ev5_fail_to_write(name, errno);
	return NULL;
}

int ev5_writer_publish(struct ev5_writer *writer)
{
	return ev5_writer_flush(writer) ?: ev5_draft_publish(&writer->file);
}

int ev5_writer_close(struct ev5_writer *writer)
{
	int err = ev5_draft_close(&writer->file);

	ZSTD_freeCCtx(writer->zstd);
	free(writer->entry.at);
	free(writer->chunk.at);
	free(writer->stored.at);
	free(writer);
	return err;
}
