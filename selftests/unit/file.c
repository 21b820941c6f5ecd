// SPDX-License-Identifier: GPL-2.0-only
/* A profile survives its file, and a damaged file never passes for a whole one. */
#include <sys/resource.h>
#include <unistd.h>
#include <zstd.h>

#include "profile/file.h"
#include "session/load.h"
#include "unit.h"

#define CHUNKS		4
#define PER_CHUNK	50
#define MEMORY_CAP	(256U << 20)
#define FULL_ENTRY	65536

static u8 bytes[1 << 16];
static size_t size;

static void add_samples(struct ev5_profile *profile, struct ev5_writer *writer, u64 chunk)
{
	struct ev5_run run = { .source = 1, .cpu = 3 };
	u64 location = ev5_profile_add(profile, EV5_LOCATIONS, &(struct ev5_location){ 0, ~chunk });
	u64 node = ev5_profile_add(profile, EV5_NODES, &(struct ev5_node){ chunk, location });

	for (u64 i = 0; i < PER_CHUNK; i++)
		ev5_run_add(writer, &run, node, 1, 100 + i / 25, (chunk * PER_CHUNK + i) * NS_PER_MS);
	ev5_writer_take(writer, &run);
	free(run.samples);
}

/* @spoil may add something that no recorder would. */
static void write_file(void (*spoil)(struct ev5_profile *profile))
{
	char path[] = "/tmp/ev5prof-test.XXXXXX";
	struct ev5_profile profile;
	struct ev5_writer *writer;
	FILE *file;

	close(mkstemp(path));
	unlink(path);
	ev5_profile_init(&profile);
	writer = ev5_writer_open(path, &profile);
	ev5_profile_add(&profile, EV5_SOURCES, &(struct ev5_source){ ev5_text_id(&profile, "time") });
	ev5_profile_add(&profile, EV5_THREADS, &(struct ev5_thread){ 7, 8 });
	assert_int_equal(ev5_writer_publish(writer), 0);
	for (u64 chunk = 0; chunk < CHUNKS; chunk++) {
		add_samples(&profile, writer, chunk);
		assert_int_equal(ev5_writer_flush(writer), 0);
	}
	if (spoil)
		spoil(&profile);
	ev5_profile_set_number(&profile, EV5_FACT_COMPLETE, true);
	assert_int_equal(ev5_writer_flush(writer) ?: ev5_writer_close(writer), 0);
	ev5_profile_free(&profile);
	file = fopen(path, "r");
	size = fread(bytes, 1, sizeof(bytes), file);
	fclose(file);
	unlink(path);
}

/* The samples in the first @length bytes, or -1. */
static long load(size_t length, size_t *notes)
{
	struct ev5_profile profile;
	long samples = ev5_profile_load(&profile, scratch_file(bytes, length),
					&(struct ev5_loading){});

	ev5_each(bucket, &profile.buckets)
		samples += samples < 0 ? 0 : bucket->samples;
	*notes = ev5_rows(&profile, EV5_NOTES) - 1;
	ev5_profile_free(&profile);
	return samples;
}

static void everything_comes_back(void **state)
{
	struct ev5_profile profile;

	write_file(NULL);
	assert_int_equal(ev5_profile_load(&profile, scratch_file(bytes, size),
					  &(struct ev5_loading){ 60 * NS_PER_MS, 80 * NS_PER_MS }), 0);
	assert_string_equal(ev5_text(&profile, ev5_source_at(&profile, 1)->name), "time");
	assert_int_equal(ev5_location_at(&profile, 2)->offset, ~1ULL);
	assert_int_equal(ev5_node_at(&profile, 4)->caller, 3);
	assert_int_equal(profile.buckets.count, 1);
	assert_memory_equal(profile.buckets.at,
			    (&(struct ev5_bucket){ 2, 1, 3, 1, 20, 2005, 60 * NS_PER_MS }),
			    sizeof(struct ev5_bucket));
	assert_int_equal(profile.untimely_samples[1], 180);
	assert_int_equal(ev5_rows(&profile, EV5_NOTES), 1);
	ev5_profile_free(&profile);
}

/* What the whole chunks in the first @length bytes hold. The first and last have no samples. */
static long samples_before(size_t length)
{
	size_t end = sizeof(struct ev5_file_header);
	struct ev5_chunk_header header;
	long chunks = 0;

	for (; end < size; chunks++) {
		memcpy(&header, bytes + end, sizeof(header));
		end += sizeof(header) + header.stored_bytes;
		if (end > length)
			break;
	}
	return chunks ? (chunks - 1) * PER_CHUNK : -1;
}

static void a_cut_file_opens_to_its_last_whole_chunk(void **state)
{
	size_t notes;

	write_file(NULL);
	for (size_t length = 0; length < size; length++) {
		assert_int_equal(load(length, &notes), samples_before(length));
		assert_int_equal(notes, samples_before(length) >= 0);
	}
	assert_int_equal(samples_before(size - 1), CHUNKS * PER_CHUNK);
}

static void every_flipped_bit_is_noticed(void **state)
{
	size_t notes;

	write_file(NULL);
	for (size_t bit = 0; bit < 8 * size; bit++) {
		bytes[bit / 8] ^= 1 << bit % 8;
		assert_int_equal(load(size, &notes), samples_before(bit / 8));
		assert_int_equal(notes, samples_before(bit / 8) >= 0);
		bytes[bit / 8] ^= 1 << bit % 8;
	}
}

static void add_own_caller(struct ev5_profile *profile)
{
	ev5_profile_add(profile, EV5_NODES, &(struct ev5_node){ CHUNKS + 1, 1 });
}

static void add_missing_text(struct ev5_profile *profile)
{
	ev5_profile_add(profile, EV5_SYMBOLS, &(struct ev5_symbol){ .name = 1000 });
}

static void add_endless_stack(struct ev5_profile *profile)
{
	for (u64 caller = CHUNKS; caller < 5000; caller++)
		ev5_profile_add(profile, EV5_NODES, &(struct ev5_node){ caller, 1 });
}

static void references_are_checked(void **state)
{
	static void (*const spoilers[])(struct ev5_profile *) = {
		add_own_caller, add_missing_text, add_endless_stack,
	};
	size_t notes;

	for (size_t i = 0; i < COUNT_OF(spoilers); i++) {
		write_file(spoilers[i]);
		assert_int_equal(load(size, &notes), CHUNKS * PER_CHUNK);
		assert_int_equal(notes, 1);
	}
}

static int cap_memory(void **state)
{
	return setrlimit(RLIMIT_AS, &(struct rlimit){ MEMORY_CAP, MEMORY_CAP });
}

static void a_claim_of_a_huge_size_is_refused(void **state)
{
	static const u32 claims[] = { EV5_MAX_CHUNK_BYTES, 1U << 31, UINT32_MAX };
	u8 *first = bytes + sizeof(struct ev5_file_header);
	struct ev5_chunk_header header;
	size_t notes;

	for (size_t i = 0; i < COUNT_OF(claims); i++) {
		write_file(NULL);
		memcpy(&header, first, sizeof(header));
		header.plain_bytes = claims[i];
		header.checksum = ev5_chunk_checksum(&header, first + sizeof(header));
		memcpy(first, &header, sizeof(header));
		assert_fails(load(size, &notes), "is damaged at its start");
		memcpy(first, &claims[i], sizeof(claims[i]));
		assert_fails(load(size, &notes), "at its start");
	}
}

/* Fills the file with sound chunks, whose entries are @head and then @count times @filler. */
static void add_bombs(u8 tag, const char *head, size_t head_bytes, size_t count, u8 filler)
{
	size_t length = head_bytes + count, plain_bytes = 0;
	const u8 lead[] = { tag, length | 0x80, length >> 7 | 0x80, length >> 14 };
	u8 *plain = ev5_alloc(EV5_MAX_CHUNK_BYTES, 1), stored[sizeof(bytes) / 4];
	struct ev5_chunk_header header;

	for (; plain_bytes + sizeof(lead) + length <= EV5_MAX_CHUNK_BYTES;
	     plain_bytes += sizeof(lead) + length)
		memset(mempcpy(mempcpy(plain + plain_bytes, lead, sizeof(lead)), head, head_bytes),
		       filler, count);
	header.plain_bytes = plain_bytes;
	header.stored_bytes = ZSTD_compress(stored, sizeof(stored), plain, plain_bytes, 3);
	header.checksum = ev5_chunk_checksum(&header, stored);
	free(plain);
	write_file(NULL);
	while (size + sizeof(header) + header.stored_bytes <= sizeof(bytes)) {
		memcpy(mempcpy(bytes + size, &header, sizeof(header)), stored, header.stored_bytes);
		size += sizeof(header) + header.stored_bytes;
	}
}

static void what_expands_to_a_huge_size_is_refused(void **state)
{
	/* The source, CPU, weight and time of samples; 65536 rows; the number of columns. */
	static const char samples[] = "\1\0\1\0\x80\x80\4\2", rows[] = "\x80\x80\4\1";
	struct ev5_profile profile;
	size_t notes;

	add_bombs(EV5_ENTRY_STRINGS, "", 0, FULL_ENTRY, 0);
	assert_fails(load(size, &notes), "expand to far more");
	for (enum ev5_table table = 0; table < EV5_TABLES; table++) {
		add_bombs(EV5_ENTRY_ROWS + table, rows, sizeof(rows) - 1, FULL_ENTRY, 0);
		assert_fails(load(size, &notes), "expand to far more");
	}
	add_bombs(EV5_ENTRY_SAMPLES, samples, sizeof(samples) - 1, 2UL * FULL_ENTRY, 1);
	assert_fails(ev5_profile_load(&profile, scratch_file(bytes, size),
				      &(struct ev5_loading){ .apart = true }), "expand to far more");
	ev5_profile_free(&profile);
}

static void a_later_version_is_named(void **state)
{
	size_t notes;

	write_file(NULL);
	bytes[offsetof(struct ev5_file_header, version)]++;
	assert_fails(load(size, &notes), "format version 2");
}

RUN_TESTS(T(everything_comes_back), T(a_cut_file_opens_to_its_last_whole_chunk),
	  T(every_flipped_bit_is_noticed), T(references_are_checked), T(a_later_version_is_named),
	  cmocka_unit_test_setup(a_claim_of_a_huge_size_is_refused, cap_memory),
	  cmocka_unit_test_setup(what_expands_to_a_huge_size_is_refused, cap_memory))
