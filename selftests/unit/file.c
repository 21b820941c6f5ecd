// SPDX-License-Identifier: GPL-2.0-only
/* A profile survives its file, and a damaged file never passes for a whole one. */
#include <unistd.h>

#include "profile/file.h"
#include "profile/reader.h"
#include "unit.h"

#define CHUNKS		4
#define PER_CHUNK	50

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

static void a_cut_file_opens_to_its_last_whole_chunk(void **state)
{
	long most = -1;
	size_t notes;

	write_file(NULL);
	for (size_t length = 0; length < size; length++) {
		long samples = load(length, &notes);

		assert_true(samples >= most);
		assert_true(samples < 0 || (samples % PER_CHUNK == 0 && notes == 1));
		most = samples;
	}
	assert_int_equal(most, CHUNKS * PER_CHUNK);
}

static void every_flipped_bit_is_noticed(void **state)
{
	size_t notes;

	write_file(NULL);
	for (size_t bit = 0; bit < 8 * size; bit++) {
		bytes[bit / 8] ^= 1 << bit % 8;
		assert_true(load(size, &notes) < 0 || notes == 1);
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

static void references_are_checked(void **state)
{
	size_t notes;

	write_file(add_own_caller);
	assert_int_equal(load(size, &notes), CHUNKS * PER_CHUNK);
	assert_int_equal(notes, 1);
	write_file(add_missing_text);
	assert_int_equal(load(size, &notes), CHUNKS * PER_CHUNK);
	assert_int_equal(notes, 1);
}

static void a_later_version_is_named(void **state)
{
	size_t notes;

	write_file(NULL);
	bytes[offsetof(struct ev5_file_header, version)]++;
	assert_fails(load(size, &notes), "format version 2");
}

RUN_TESTS(T(everything_comes_back), T(a_cut_file_opens_to_its_last_whole_chunk),
	  T(every_flipped_bit_is_noticed), T(references_are_checked), T(a_later_version_is_named))
