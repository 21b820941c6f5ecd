// SPDX-License-Identifier: LGPL-2.1-or-later
#include <endian.h>
#include <sys/gmon_out.h>

#include "base/util.h"
#include "profile/gmon_file.h"

#define MAX_BINS	(4ULL << 20)
/* A sparse histogram is cut at multiples of this, so that gprof can sum several files. */
#define TILE_BINS	1024
/* Repeats of a whole histogram may fill this much, before it is written sparsely. */
#define MAX_REPEATED_BYTES	(16ULL << 20)
/* The rate is a whole number; from here on, rounding it errs by 0.5% at most. */
#define MIN_RATE	100
#define UNIT_NAME_BYTES	15

static u32 rounded_rate(double unit, u64 period)
{
	return (u32)ev5_max((u64)(2 * unit / (double)period + 1) / 2, 1);
}

static struct ev5_gmon_unit unit_of_time(u64 ns)
{
	struct ev5_gmon_unit unit = { "seconds", 's', .weight = 1 };

	while ((unit.rate = rounded_rate((double)NS_PER_S * unit.weight, ns)) < MIN_RATE &&
	       unit.weight < NS_PER_S)
		unit.weight *= 10;
	return unit;
}

static struct ev5_gmon_unit unit_of_events(u64 events, const char *origin)
{
	struct ev5_gmon_unit unit = { .weight = 1 };
	const char *prefix = "kMGTPE";
	double size = 1000;

	for (; (unit.rate = rounded_rate(size, events)) < MIN_RATE && prefix[1]; prefix++)
		size *= 1000;
	snprintf(unit.name, sizeof(unit.name), "%c %s", *prefix, origin ?: "events");
	unit.letter = *prefix;
	return unit;
}

struct ev5_gmon_unit ev5_gmon_unit(u64 period, bool is_time, const char *origin)
{
	struct ev5_gmon_unit samples = { "", '#', 1, 1 };

	snprintf(samples.name, sizeof(samples.name), "%s", origin ?: "samples");
	if (!period || (is_time && origin))
		return samples;
	return is_time ? unit_of_time(period) : unit_of_events(period, origin);
}

struct ev5_gmon_histogram ev5_gmon_layout(u64 start, u64 end, u32 shift)
{
	u64 last = end > start ? end - 1 : start;

	while ((last >> shift) - (start >> shift) >= MAX_BINS)
		shift++;
	return (struct ev5_gmon_histogram){
		start >> shift << shift, shift, (last >> shift) - (start >> shift) + 1
	};
}

/* Every architecture that ev5prof knows is little-endian. */
static void put_number(const struct ev5_gmon_file *file, u64 number, size_t bytes)
{
	u64 stored = htole64(number);

	file->put(file->sink, &stored, bytes);
}

void ev5_gmon_put_header(const struct ev5_gmon_file *file)
{
	struct gmon_hdr header = { .version = { GMON_VERSION } };

	memcpy(header.cookie, GMON_MAGIC, sizeof(header.cookie));
	file->put(file->sink, &header, sizeof(header));
}

static u64 hits_of(const struct ev5_gmon_file *file, u64 samples)
{
	return ev5_min(ev5_min(samples, EV5_GMON_MAX_HITS) * file->unit.weight, EV5_GMON_MAX_HITS);
}

static u64 most_hits(const struct ev5_gmon_file *file, const struct ev5_gmon_histogram *histogram)
{
	u64 most = 0;

	for (size_t bin = 0; bin < histogram->bins; bin++)
		most = ev5_max(most, histogram->samples[bin]);
	return hits_of(file, most);
}

/* One record, with what each bin has beyond the @written hits of earlier ones. */
static void put_record(const struct ev5_gmon_file *file, const struct ev5_gmon_histogram *histogram,
		       u64 written)
{
	u16 counts[TILE_BINS];

	put_number(file, GMON_TAG_TIME_HIST, 1);
	put_number(file, histogram->start, file->address_bytes);
	put_number(file, histogram->start + (histogram->bins << histogram->shift), file->address_bytes);
	put_number(file, histogram->bins, sizeof(u32));
	put_number(file, file->unit.rate, sizeof(u32));
	file->put(file->sink, file->unit.name, UNIT_NAME_BYTES);
	file->put(file->sink, &file->unit.letter, 1);
	for (size_t first = 0; first < histogram->bins; first += TILE_BINS) {
		size_t length = ev5_min(histogram->bins - first, TILE_BINS);

		for (size_t i = 0; i < length; i++) {
			u64 hits = hits_of(file, histogram->samples[first + i]);

			counts[i] = htole16(hits > written ? ev5_min(hits - written, UINT16_MAX) : 0);
		}
		file->put(file->sink, counts, length * sizeof(*counts));
	}
}

/* A bin holds 16 bits, but gprof sums the records of one range. */
static void put_records(const struct ev5_gmon_file *file, const struct ev5_gmon_histogram *histogram,
			u64 most)
{
	for (u64 written = 0; written < most; written += UINT16_MAX)
		put_record(file, histogram, written);
}

static void put_tiles(const struct ev5_gmon_file *file, const struct ev5_gmon_histogram *whole)
{
	for (size_t first = 0; first < whole->bins; first += TILE_BINS) {
		struct ev5_gmon_histogram tile = {
			whole->start + (first << whole->shift), whole->shift,
			ev5_min(whole->bins - first, TILE_BINS), whole->samples + first
		};

		put_records(file, &tile, ev5_max(most_hits(file, &tile), !first));
	}
}

bool ev5_gmon_put_histogram(const struct ev5_gmon_file *file,
			    const struct ev5_gmon_histogram *histogram)
{
	u64 most = ev5_max(most_hits(file, histogram), 1), repeats = (most - 1) / UINT16_MAX;

	if (histogram->sparse || repeats * histogram->bins * sizeof(u16) > MAX_REPEATED_BYTES)
		put_tiles(file, histogram);
	else
		put_records(file, histogram, most);
	return most < EV5_GMON_MAX_HITS;
}

/* A record holds 32 bits, and gprof sums these too. */
void ev5_gmon_put_arc(const struct ev5_gmon_file *file, u64 caller, u64 callee, u64 calls)
{
	for (u64 part; (part = ev5_min(calls, INT32_MAX)); calls -= part) {
		put_number(file, GMON_TAG_CG_ARC, 1);
		put_number(file, caller, file->address_bytes);
		put_number(file, callee, file->address_bytes);
		put_number(file, part, sizeof(u32));
	}
}
