// SPDX-License-Identifier: GPL-2.0-only
/*
 * Profile files, through the merge and on to the reports. No mutation would get past a
 * checksum, so an input is what the chunks hold, and is compressed and summed here:
 *
 *	u8 switches, u8 grouping, one file's entries [, SEPARATOR, another's]
 */
#include <unistd.h>
#include <zstd.h>

#include "analysis/tree.h"
#include "analysis/value_listing.h"
#include "export/export.h"
#include "fuzz.h"
#include "maker.h"

#define SEPARATOR	"<and>"
#define LEAD_BYTES	2
#define MAX_BYTES	(1 << 16)

enum {
	/* The input is the chunks themselves. */
	AS_STORED = 1 << 0,
	APART = 1 << 1,
	TIMED = 1 << 2,
	FILTERED = 1 << 3,
	CHARGED = 1 << 4,
	CALLS = 1 << 5,
	AS_JSON = 1 << 6,
	OTHER_VIEWS = 1 << 7,
};

struct bytes {
	u8 at[MAX_BYTES];
	size_t count;
};

static void append(struct bytes *bytes, const void *data, size_t count)
{
	count = ev5_min(count, MAX_BYTES - bytes->count);
	memcpy(bytes->at + bytes->count, data, count);
	bytes->count += count;
}

static void make_values(struct ev5_profile *profile)
{
	u64 site = ev5_profile_add(profile, EV5_SITES, &(struct ev5_site){
		1, 1, ev5_text_id(profile, "add"), 9
	});
	u64 operand = ev5_profile_add(profile, EV5_OPERANDS, &(struct ev5_operand){
		site, ev5_text_id(profile, "rax"), EV5_INTEGER, 64, 9, 1, 1, 7, 0, 8
	});

	for (u64 i = 0; i < 3; i++)
		ev5_profile_add(profile, EV5_VALUES, &(struct ev5_value){ operand, i / 2, 8 * i, 4, 1 });
	ev5_profile_add(profile, EV5_VALUE_GAPS, &(struct ev5_value_gap){ 1, EV5_NO_CODE, 1 });
}

static void make_seed_file(const char *path, u64 variant)
{
	struct ev5_profile *profile;
	struct maker maker;
	u64 node = 0;

	make_open(&maker, path, variant ? "a" : "b", NS_PER_MS + variant * NS_PER_MS);
	profile = &maker.profile;
	ev5_profile_set_number(profile, EV5_FACT_CYCLE_PS, 1000 + variant);
	ev5_profile_set_number(profile, EV5_FACT_AGGREGATED, variant);
	ev5_profile_set_number(profile, EV5_FACT_CONFIG_FLAGS, EV5PROF_CONFIG_USER_FRAMES | EV5PROF_CONFIG_WALL);
	ev5_profile_set_number(profile, EV5_FACT_BUCKET_BYTES, variant);
	ev5_profile_note(profile, "note");
	make_source(&maker, "time", EV5PROF_SOURCE_TIME_UNIT, 100 + variant);
	for (u64 kind = EV5_OBJECT_FILE; kind <= EV5_OBJECT_AMBIGUOUS; kind++) {
		u64 object = make_object(&maker, kind, variant ? "/x" : "/y", kind % 2 ? "ab" : "");

		node = make_node(&maker, node, object, 16 * kind, kind < EV5_OBJECT_TRACE ? "f" : NULL);
		make_samples(&maker, node, 1);
		make_state(&maker, 1, kind % EV5PROF_STATES, kind % 2);
		if (kind == EV5_OBJECT_ANONYMOUS)
			make_source(&maker, variant ? "c" : "d", EV5PROF_SOURCE_SYNTHETIC, 10);
	}
	ev5_profile_add(profile, EV5_SEGMENTS, &(struct ev5_segment){ 1, 0, 64, 64 });
	ev5_profile_add(profile, EV5_MAPPINGS, &(struct ev5_mapping){ 7, 3, 0, 64, 0, 1 });
	ev5_profile_add(profile, EV5_ACCOUNTS, &(struct ev5_account){ 1, 0, 12, 9, 7, 1, 1, 1, 1, 1, 1 });
	make_values(profile);
	make_close(&maker);
}

/* Appends a file's chunks, as they are stored or as their content. */
static void append_chunks(struct bytes *seed, u64 variant, bool as_stored)
{
	static u8 stored[MAX_BYTES];
	char *path = ev5_format("/tmp/ev5prof-seed.%d", getpid());
	struct ev5_chunk_header header;
	FILE *file;

	make_seed_file(path, variant);
	file = fopen(path, "re");
	fseek(file, sizeof(struct ev5_file_header), SEEK_SET);
	while (fread(&header, sizeof(header), 1, file) && fread(stored, header.stored_bytes, 1, file)) {
		if (as_stored) {
			append(seed, &header, sizeof(header));
			append(seed, stored, header.stored_bytes);
		} else {
			seed->count += ZSTD_decompress(seed->at + seed->count, MAX_BYTES - seed->count,
						       stored, header.stored_bytes);
		}
	}
	fclose(file);
	unlink(path);
	free(path);
}

void fuzz_make_seeds(void)
{
	static struct bytes seed;

	for (u8 i = 0; i < 16; i++) {
		seed.at[0] = 1 << i / 2;
		seed.at[1] = i;
		seed.count = LEAD_BYTES;
		append_chunks(&seed, 0, seed.at[0] & AS_STORED);
		if (i % 2) {
			append(&seed, SEPARATOR, strlen(SEPARATOR));
			append_chunks(&seed, 1, seed.at[0] & AS_STORED);
		}
		fuzz_seed(seed.at, seed.count);
	}
}

static const char *file_of(size_t slot, const u8 *data, size_t size, bool as_stored)
{
	static const struct ev5_file_header start = { EV5_FILE_MAGIC, EV5_FILE_VERSION };
	struct ev5_chunk_header header = { .plain_bytes = size };
	static u8 stored[ZSTD_COMPRESSBOUND(MAX_BYTES)];
	static struct bytes file;

	file.count = 0;
	append(&file, &start, sizeof(start));
	if (as_stored) {
		append(&file, data, size);
	} else {
		header.stored_bytes = ZSTD_compress(stored, sizeof(stored), data, size, -1);
		header.checksum = ev5_chunk_checksum(&header, stored);
		append(&file, &header, sizeof(header));
		append(&file, stored, header.stored_bytes);
	}
	return fuzz_file(slot, file.at, file.count);
}

/* Each sample that passed the filters is in one row. */
static void report_on(struct ev5_view *view, u8 switches, enum ev5_grouping by)
{
	struct ev5_report_options options = {
		by, .calls = switches & CALLS && by == EV5_BY_SYMBOL,
		.ratio = switches & FILTERED ? "time/time" : NULL,
		.then_by = { EV5_BY_SYMBOL }, .further_keys = switches & CALLS && by != EV5_BY_SYMBOL, .wakers = 2,
	};
	struct ev5_report report;
	u64 samples = 0;

	if (!ev5_report_build(&report, view, &options)) {
		ev5_each(row, &report.rows)
			samples += row->self[view->source].samples;
		assert(samples == view->sums[view->source].samples);
		(switches & AS_JSON ? ev5_report_print_json : ev5_report_print)(&report, fuzz_sink());
	}
	ev5_report_free(&report);
}

static void use_other_views(struct ev5_view *view, bool json)
{
	struct ev5_tree tree;

	if (!ev5_tree_build(&tree, view, &(struct ev5_tree_options){ view->options.loading.apart, 20 }))
		(json ? ev5_tree_print_json : ev5_tree_print)(&tree, fuzz_sink());
	ev5_tree_free(&tree);
	ev5_export_folded(view, fuzz_sink());
	ev5_annotate(view, "f", json, fuzz_sink());
	ev5_values_list(view, &(struct ev5_values_options){ .json = json }, fuzz_sink());
}

static struct ev5_view_options options_for(u8 switches)
{
	struct ev5_view_options options = {
		.loading.apart = switches & APART,
		.charge_syscalls = switches & CHARGED,
		.inline_functions = switches & CHARGED,
	};

	if (switches & TIMED) {
		options.loading.from_ns = NS_PER_MS;
		options.loading.until_ns = 5 * NS_PER_MS;
	}
	if (switches & FILTERED) {
		options.source = "time";
		options.busy = true;
		*ev5_push(&options.without) = "g";
		*ev5_push(&options.processes) = "app";
		*ev5_push(&options.objects) = "x";
	}
	return options;
}

void fuzz_one(const u8 *data, size_t size)
{
	const u8 *first = data + LEAD_BYTES, *end = data + size, *gap;
	struct ev5_view_options options;
	struct ev5_view view;

	if (size < LEAD_BYTES || size > MAX_BYTES)
		return;
	options = options_for(data[0]);
	options.loading.ignore_threads = data[1] % EV5_GROUPINGS < EV5_BY_PROCESS;
	gap = memmem(first, end - first, SEPARATOR, strlen(SEPARATOR));
	*ev5_push(&options.inputs) = file_of(0, first, (gap ?: end) - first, data[0] & AS_STORED);
	if (gap)
		*ev5_push(&options.inputs) = file_of(1, gap + strlen(SEPARATOR),
						     end - gap - strlen(SEPARATOR), data[0] & AS_STORED);
	if (!ev5_view_open(&view, &options)) {
		report_on(&view, data[0], data[1] % EV5_GROUPINGS);
		if (data[0] & OTHER_VIEWS)
			use_other_views(&view, data[0] & AS_JSON);
	}
	ev5_view_close(&view);
}
