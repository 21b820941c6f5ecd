// SPDX-License-Identifier: LGPL-2.1-or-later
/* Loads a profile. Nothing in the file is trusted: each index is checked as it is read. */
#include <sys/stat.h>
#include <zstd.h>

#include "base/bytes.h"
#include "profile/buckets.h"
#include "profile/file.h"

#define MAX_ROWS_PER_ENTRY	65536
/* Twice what the deepest kernel and user stacks make together. */
#define MAX_STACK_DEPTH		4096
/*
 * A few bytes can expand to any size. A file gets a fixed room, and more for each byte
 * that has been read; a recorder's needs a tenth of that or less.
 */
#define FREE_BYTES		(32U << 20)
#define BYTES_PER_BYTE		256
#define FREE_SAMPLES		(1U << 21)
#define SAMPLES_PER_BYTE	256
#define STRING_OVERHEAD		96
/* Spans grow with the profile, so that a small one keeps each sample's time and a thousand idle threads still fit. */
#define BUCKETS_PER_DOUBLING	(1U << 16)
#define MOST_DOUBLINGS		8
/* Longer round lengths go by minutes, and not by powers of ten. */
#define COARSEST_GRAIN_NS	(10 * NS_PER_S)

struct reader {
	FILE *file;
	const char *path;
	struct ev5_profile *profile;
	struct ev5_loading loading;
	struct ev5_bucketer bucketer;
	u64 bytes_read;
	u64 bytes_held;
	bool is_too_large;
	/* For spans. One that is for slices stays within a multiple of the grain. */
	u64 cycle_ps;
	u64 grain_ns;
	/* Of each node's stack. */
	DECLARE_ARRAY(u16) depths;
	/* The file's string numbers, less one, to the profile's. */
	DECLARE_ARRAY(u64) strings;
	DECLARE_ARRAY(u64) words;
	DECLARE_ARRAY(u8) stored;
	DECLARE_ARRAY(u8) plain;
	ZSTD_DCtx *zstd;
};

enum chunk_result { CHUNK_WHOLE, CHUNK_NONE, CHUNK_CUT, CHUNK_DAMAGED };

static struct ev5_cursor take_counted(struct ev5_cursor *cursor)
{
	return ev5_take(cursor, ev5_take_number(cursor), 1);
}

static bool has_room(struct reader *reader, u64 more_bytes)
{
	u64 buckets = reader->profile->buckets.count;
	u64 tallied_bytes = reader->bucketer.loading.apart ? 0 : buckets * sizeof(struct ev5_bucket);

	reader->bytes_held += more_bytes;
	reader->is_too_large =
		reader->bytes_held + tallied_bytes > FREE_BYTES + BYTES_PER_BYTE * reader->bytes_read ||
		buckets > FREE_SAMPLES + SAMPLES_PER_BYTE * reader->bytes_read;
	return !reader->is_too_large;
}

static bool read_strings(struct reader *reader, struct ev5_cursor *entry)
{
	while (entry->next < entry->end && !entry->bad) {
		struct ev5_cursor bytes = take_counted(entry);
		char *text;

		if (!has_room(reader, bytes.end - bytes.next + STRING_OVERHEAD))
			return false;
		text = ev5_format("%.*s", (int)(bytes.end - bytes.next), bytes.next);
		*ev5_push(&reader->strings) = ev5_text_id(reader->profile, text);
		free(text);
	}
	return !entry->bad;
}

/* Reads columns into rows of @width words: extra ones are dropped, missing ones zero. */
static size_t read_columns(struct reader *reader, struct ev5_cursor *entry, size_t width)
{
	u64 count = ev5_take_number(entry), columns = ev5_take_number(entry);
	/* A copy can stay in registers. */
	struct ev5_cursor cursor = *entry;
	u64 *words;

	if (!count || count > MAX_ROWS_PER_ENTRY || !columns ||
	    columns > (size_t)(entry->end - entry->next) / count)
		return 0;
	ev5_reserve(&reader->words, count * width);
	words = reader->words.at;
	for (size_t column = 0; column < width; column++)
		for (size_t row = 0; row < count; row++)
			words[row * width + column] = column < columns ? ev5_take_number(&cursor) : 0;
	return cursor.bad ? 0 : count;
}

/* Multiplies where ev5_rows() would divide, which is slow for millions of nodes. */
static bool has_row(const struct ev5_profile *profile, enum ev5_table table, u64 id)
{
	return id <= UINT32_MAX && id * ev5_schemas[table].width < profile->tables[table].count;
}

static bool resolve(struct reader *reader, u8 refers, u64 *word)
{
	if (refers != EV5_REFERS_TO_TEXT)
		return !refers || has_row(reader->profile, refers - 1, *word);
	if (*word > reader->strings.count)
		return false;
	*word = *word ? reader->strings.at[*word - 1] : 0;
	return true;
}

/* Every view walks each stack, which must therefore end soon. */
static bool take_depth(struct reader *reader, const struct ev5_node *node)
{
	u16 depth = reader->depths.at[node->caller] + 1;

	*ev5_push(&reader->depths) = depth;
	return depth <= MAX_STACK_DEPTH;
}

static bool read_rows(struct reader *reader, struct ev5_cursor *entry, enum ev5_table table)
{
	const struct ev5_schema *schema = &ev5_schemas[table];
	size_t count = read_columns(reader, entry, schema->width);
	typeof(reader->profile->tables[0]) *words = &reader->profile->tables[table];
	u64 sums[EV5_MAX_COLUMNS] = {};

	if (!has_room(reader, count * schema->width * sizeof(u64)))
		return false;
	ev5_reserve_unset(words, words->count + count * schema->width);
	for (size_t i = 0; i < count; i++) {
		u64 *row = &reader->words.at[i * schema->width];

		for (size_t column = 0; column < schema->width; column++) {
			sums[column] += row[column] >> 1 ^ -(row[column] & 1);
			row[column] = sums[column];
			if (!resolve(reader, schema->refers[column], &row[column]))
				return false;
		}
		if (table == EV5_NODES && !take_depth(reader, (const void *)row))
			return false;
		memcpy(words->at + words->count, row, schema->width * sizeof(u64));
		words->count += schema->width;
	}
	return count;
}

/* A length that divides that of the slices, however long the recording turns out to be. */
static u64 grain_of_slices(const struct reader *reader)
{
	const struct ev5_loading *loading = &reader->loading;
	u64 end = ev5_min(reader->profile->last_sample_ns, loading->until_ns - 1), grain = 1;

	while (10 * grain <= ev5_min((end - ev5_min(end, loading->from_ns)) / loading->most_slices, COARSEST_GRAIN_NS))
		grain *= 10;
	return loading->slice_ns ?: grain;
}

static bool goes_on_waiting(const struct reader *reader, const struct ev5_bucket *span, const struct ev5_bucket *sample)
{
	u64 longest = 1ULL << ev5_min(reader->profile->buckets.count / BUCKETS_PER_DOUBLING, MOST_DOUBLINGS);
	u64 due = span->ns + span->events * reader->cycle_ps / PS_PER_NS, interval = sample->events * reader->cycle_ps / PS_PER_NS;

	return ev5_thread_at(reader->profile, sample->thread)->state && span->samples < longest && sample->ns - due + interval <= 2 * interval;
}

/* Returns whether the bucket that was added last has taken the sample. */
static bool lengthen_span(struct reader *reader, const struct ev5_bucket *sample)
{
	struct ev5_bucket *span = &reader->bucketer.waiting[reader->bucketer.count - !!reader->bucketer.count];

	if (!reader->bucketer.count || memcmp(span, sample, offsetof(struct ev5_bucket, samples)) != 0 ||
	    sample->ns < span->ns || sample->ns > reader->loading.until_ns - 1)
		return false;
	if (reader->grain_ns ? sample->ns / reader->grain_ns != span->ns / reader->grain_ns : !goes_on_waiting(reader, span, sample))
		return false;
	span->samples += sample->samples;
	span->events += sample->events;
	return true;
}

/* Returns whether the next samples may make spans. The files of a merge do not begin where its slices do. */
static bool prepare_spans(struct reader *reader)
{
	const struct ev5_loading *asked = &reader->loading;

	ev5_loading_adapt(&reader->bucketer.loading, reader->profile);
	reader->cycle_ps = ev5_profile_fact(reader->profile, EV5_FACT_CYCLE_PS)->number;
	reader->grain_ns = asked->most_slices && !asked->among_others ? grain_of_slices(reader) : 0;
	return reader->grain_ns || (reader->bucketer.loading.apart && !asked->apart);
}

static bool read_samples(struct reader *reader, struct ev5_cursor *entry)
{
	struct ev5_profile *profile = reader->profile;
	u64 source = ev5_take_number(entry), cpu = ev5_take_number(entry);
	u64 events = ev5_take_number(entry), ns = ev5_take_number(entry) * NS_PER_US;
	size_t count = read_columns(reader, entry, EV5_SAMPLE_COLUMNS);
	size_t nodes = ev5_rows(profile, EV5_NODES), threads = ev5_rows(profile, EV5_THREADS);
	bool is_uneven, makes_spans = prepare_spans(reader);

	if (!source || source >= ev5_rows(profile, EV5_SOURCES) || source > EV5PROF_COUNTERS)
		return false;
	is_uneven = ev5_source_at(profile, source)->flags & EV5_SOURCE_UNEVEN;
	for (size_t i = 0; i < count; i++) {
		const u64 *row = &reader->words.at[i * EV5_SAMPLE_COLUMNS];
		u64 node = row[EV5_SAMPLE_NODE], thread = row[EV5_SAMPLE_THREAD];
		u64 samples = row[EV5_SAMPLE_REPEATS] + 1;

		if (!node || node >= nodes || !thread || thread >= threads || !samples)
			return false;
		ns += row[EV5_SAMPLE_DELAY] * NS_PER_US;
		if (is_uneven && !(ev5_thread_at(profile, thread)->flags & EV5_THREAD_IDLE))
			ev5_weights_add(&profile->weights[source], (struct ev5_weights){
				(double)samples, (double)samples * (double)events, (double)samples * (double)events * (double)events
			});
		if (!makes_spans || !lengthen_span(reader, &(struct ev5_bucket){ node, thread, cpu, source, samples, samples * events, ns }))
			ev5_bucketer_admit(&reader->bucketer, (struct ev5_bucket){ node, thread, cpu, source, samples, samples * events, ns });
	}
	profile->last_sample_ns = ev5_max(profile->last_sample_ns, ns);
	return count && has_room(reader, 0);
}

static bool read_entries(struct reader *reader, struct ev5_cursor chunk)
{
	bool sound = true;

	while (sound && chunk.next < chunk.end) {
		u64 tag = ev5_take_number(&chunk);
		struct ev5_cursor entry = take_counted(&chunk);

		if (chunk.bad)
			sound = false;
		else if (tag == EV5_ENTRY_STRINGS)
			sound = read_strings(reader, &entry);
		else if (tag == EV5_ENTRY_SAMPLES)
			sound = read_samples(reader, &entry);
		else if (tag - EV5_ENTRY_ROWS < EV5_TABLES)
			sound = read_rows(reader, &entry, tag - EV5_ENTRY_ROWS);
	}
	return sound;
}

static enum chunk_result read_chunk(struct reader *reader, FILE *file, u64 *offset)
{
	struct ev5_chunk_header header;
	size_t got = fread(&header, 1, sizeof(header), file);
	u8 *plain;

	if (got < sizeof(header))
		return got ? CHUNK_CUT : CHUNK_NONE;
	if (header.stored_bytes > EV5_MAX_CHUNK_BYTES || header.plain_bytes > EV5_MAX_CHUNK_BYTES)
		return CHUNK_DAMAGED;
	ev5_reserve(&reader->stored, header.stored_bytes + 1);
	if (fread(reader->stored.at, 1, header.stored_bytes, file) < header.stored_bytes)
		return CHUNK_CUT;
	if (ev5_chunk_checksum(&header, reader->stored.at) != header.checksum)
		return CHUNK_DAMAGED;
	reader->bytes_read = *offset + sizeof(header) + header.stored_bytes;
	ev5_reserve(&reader->plain, header.plain_bytes + 1);
	plain = reader->plain.at;
	if (ZSTD_decompressDCtx(reader->zstd, plain, header.plain_bytes, reader->stored.at,
				header.stored_bytes) != header.plain_bytes ||
	    !read_entries(reader, (struct ev5_cursor){ plain, plain + header.plain_bytes }))
		return CHUNK_DAMAGED;
	*offset = reader->bytes_read;
	return CHUNK_WHOLE;
}

static int read_version(FILE *file, const char *path)
{
	u64 version = EV5_FILE_VERSION;

	if (fread(&version, sizeof(version), 1, file) && version != EV5_FILE_VERSION)
		return ev5_fail("%s has format version %llu, and this tool knows %d: use a newer ev5prof",
				path, version, EV5_FILE_VERSION);
	return 0;
}

static bool has_enough(const struct reader *reader)
{
	return reader->loading.start_only && ev5_rows(reader->profile, EV5_SOURCES) > 1 &&
	       ev5_profile_fact(reader->profile, EV5_FACT_DATE)->key;
}

static void note_end(struct reader *reader, enum chunk_result result, const char *path, u64 offset)
{
	struct ev5_profile *profile = reader->profile;
	bool named = reader->loading.among_others;

	if (result == CHUNK_CUT || result == CHUNK_DAMAGED)
		ev5_profile_note(profile, "%s is %s after byte %llu; only what comes before is shown",
				 named ? path : "the file", result == CHUNK_CUT ? "cut" : "damaged",
				 offset);
	else if (!ev5_profile_fact(profile, EV5_FACT_COMPLETE)->number)
		ev5_profile_note(profile, "%s is incomplete: its recorder was killed, or still runs",
				 named ? path : "the recording");
}

static int read_chunks(struct reader *reader, FILE *file, const char *path)
{
	struct ev5_profile *profile = reader->profile;
	u64 offset = sizeof(struct ev5_file_header);
	enum chunk_result result;
	struct stat status = {};
	size_t sources;

	fstat(fileno(file), &status);
	do {
		if (!reader->loading.among_others)
			ev5_progress("loading", offset, status.st_size);
		result = read_chunk(reader, file, &offset);
	} while (result == CHUNK_WHOLE && !has_enough(reader));
	if (reader->is_too_large)
		return ev5_fail("%s is refused: its first %llu bytes expand to far more than any recording's do; record again",
				path, reader->bytes_read);
	if (ferror(file))
		return ev5_fail("cannot read %s: %s", path, strerror(errno));
	sources = ev5_rows(profile, EV5_SOURCES) - 1;
	if (!sources || sources > EV5PROF_COUNTERS)
		return ev5_fail("%s is %s at its start, and holds no profile: record again", path,
				sources || result == CHUNK_DAMAGED ? "damaged" : "cut");
	note_end(reader, result, path, offset);
	return 0;
}

static int read_file(void *context)
{
	struct reader *reader = context;
	int err;

	*ev5_push(&reader->depths) = 0;
	reader->zstd = ev5_allocated(ZSTD_createDCtx());
	err = read_version(reader->file, reader->path) ?: read_chunks(reader, reader->file, reader->path);
	ev5_bucketer_flush(&reader->bucketer);
	return err;
}

int ev5_profile_read(struct ev5_profile *profile, FILE *file, const char *path,
		     const struct ev5_loading *loading)
{
	struct reader reader = { file, path, profile, *loading, { profile, *loading } };
	int err = ev5_attempt(read_file, &reader);

	ZSTD_freeDCtx(reader.zstd);
	ev5_bucketer_reset(&reader.bucketer);
	free(reader.depths.at);
	free(reader.strings.at);
	free(reader.words.at);
	free(reader.stored.at);
	free(reader.plain.at);
	return err;
}
