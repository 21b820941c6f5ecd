// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include "device/rings.h"
#include "dump_records.h"
#include "profile/profile.h"

#define MAX_RECORD_BYTES	(2U << 20)

struct dump {
	FILE *out;
	/* The events of the raw sources, from their notices. */
	struct ev5prof_event raw_events[EV5PROF_COUNTERS];
};

static struct ev5_words source_name(const struct dump *dump, u32 source)
{
	return ev5_source_name(source, ev5_source_is_raw(source) ?
				       &dump->raw_events[source - EV5PROF_RAW0] : NULL);
}

static void print_stream(struct dump *dump, const void *record)
{
	const struct ev5prof_stream_record *stream = record;

	fprintf(dump->out, " abi=%u backend=%s cycle_ps=%u fold=%d feed=%s", stream->abi_version,
		ev5_backend_name(stream->backend), stream->cycle_ps,
		!!(stream->flags & EV5PROF_INFO_FOLD),
		stream->flags & EV5PROF_INFO_MANUAL_FEED ? "manual" : "rate");
}

static void print_frames(FILE *out, const char *label, const u64 *frames, size_t count)
{
	for (size_t i = 0; i < count; i++)
		fprintf(out, "%s0x%llx", i ? "," : label, frames[i]);
}

static void print_spell(FILE *out, const struct ev5prof_part *part)
{
	const struct ev5prof_spell *spell = (const void *)part->words;

	if (part->length * sizeof(u64) >= sizeof(*spell))
		fprintf(out, " state=%s count=%llu from=%llu until=%llu waker=%u", ev5_state_name(spell->state), spell->count,
			spell->from, spell->until, spell->waker_tid);
}

static void print_sample(struct dump *dump, const void *record)
{
	static const char *const flags[] = {
		"synthetic", "fed", "idle", "syscall", "32-bit", "kernel-cut", "user-cut", "unwound", "modelled",
	};
	const struct ev5prof_sample *sample = record;
	const struct ev5prof_part *stack = ev5_sample_part(sample, EV5PROF_PART_USER_STACK);
	const struct ev5prof_part *spell = ev5_sample_part(sample, EV5PROF_PART_SPELL);

	fprintf(dump->out, " source=%s pid=%u tid=%u mode=%s pc=0x%llx events=%llu",
		source_name(dump, sample->source).text, sample->pid, sample->tid,
		ev5_mode_name(sample->mode), sample->pc, sample->events);
	for (size_t bit = 0; bit < COUNT_OF(flags); bit++)
		if (sample->flags & 1U << bit)
			fprintf(dump->out, " %s", flags[bit]);
	print_frames(dump->out, " kernel-frames=", sample->frames, sample->kernel_depth);
	print_frames(dump->out, " user-frames=", sample->frames + sample->kernel_depth,
		     sample->user_depth);
	if (stack)
		fprintf(dump->out, " stack-bytes=%zu", stack->length * sizeof(u64));
	if (spell)
		print_spell(dump->out, spell);
}

static void print_entry(struct dump *dump, const void *record)
{
	const struct ev5prof_entry *entry = record;

	fprintf(dump->out, " count=%llu", entry->count);
	print_sample(dump, entry->sample);
}

static void print_counts(struct dump *dump, const void *data)
{
	const struct ev5prof_counts_record *record = data;
	const struct ev5prof_counts *counts = &record->counts;

	fprintf(dump->out, " source=%s taken=%llu kept=%llu outside=%llu lost_full=%llu lost_nested=%llu missed=%llu throttled=%llu perf_throttles=%llu",
		source_name(dump, record->source).text, counts->taken, counts->kept,
		counts->outside, counts->lost_full, counts->lost_nested, counts->missed,
		counts->throttled, counts->perf_throttles);
}

static void print_source(struct dump *dump, const void *data)
{
	static const char *const changes[] = { "changed", "started", "set", "stopped", "revoked" };
	const struct ev5prof_source_record *record = data;

	if (ev5_source_is_raw(record->source))
		dump->raw_events[record->source - EV5PROF_RAW0] = record->event;
	fprintf(dump->out, " source=%s %s event_count=%llu ticks=%llu interval=%llu%s%s",
		source_name(dump, record->source).text,
		changes[record->change < COUNT_OF(changes) ? record->change : 0],
		record->interval.event_count, record->interval.ticks, record->interval.interval,
		record->flags & EV5PROF_SOURCE_JITTER ? " jitter" : "",
		record->flags & EV5PROF_SOURCE_SYNTHETIC ? " synthetic" : "");
}

static void print_cpu(struct dump *dump, const void *data)
{
	const struct ev5prof_cpu_record *record = data;

	fprintf(dump->out, " source=%s %s", source_name(dump, record->source).text,
		ev5_cpu_state_name(record->state));
}

static void print_notices_lost(struct dump *dump, const void *data)
{
	const struct ev5prof_notices_lost_record *record = data;

	fprintf(dump->out, " count=%llu", record->count);
}

static const struct kind {
	const char *name;
	size_t size;
	void (*print)(struct dump *dump, const void *record);
} kinds[] = {
	{ "unknown", sizeof(struct ev5prof_record) },
	[EV5PROF_RECORD_STREAM] = { "stream", sizeof(struct ev5prof_stream_record), print_stream },
	[EV5PROF_RECORD_SAMPLE] = { "sample", sizeof(struct ev5prof_sample), print_sample },
	[EV5PROF_RECORD_COUNTS] = { "counts", sizeof(struct ev5prof_counts_record), print_counts },
	[EV5PROF_RECORD_SOURCE] = { "notice", sizeof(struct ev5prof_source_record), print_source },
	[EV5PROF_RECORD_CPU] = { "notice", sizeof(struct ev5prof_cpu_record), print_cpu },
	[EV5PROF_RECORD_NOTICES_LOST] = { "notices-lost", sizeof(struct ev5prof_notices_lost_record),
					  print_notices_lost },
	[EV5PROF_RECORD_ENTRY] = { "entry", sizeof(struct ev5prof_entry) +
					    sizeof(struct ev5prof_sample), print_entry },
};

static const struct kind *kind_of(const struct ev5prof_record *record)
{
	return &kinds[record->type < COUNT_OF(kinds) ? record->type : 0];
}

static bool frames_fit(const struct ev5prof_record *record)
{
	size_t lead = record->type == EV5PROF_RECORD_ENTRY ? sizeof(struct ev5prof_entry) : 0;
	const struct ev5prof_sample *sample = (const void *)((const char *)record + lead);

	if (record->type != EV5PROF_RECORD_SAMPLE && record->type != EV5PROF_RECORD_ENTRY)
		return true;
	return sample->header.size <= record->size - lead &&
	       sizeof(*sample) + ((size_t)sample->kernel_depth + sample->user_depth) * sizeof(u64) <=
	       sample->header.size;
}

static void print_record(struct dump *dump, const struct ev5prof_record *record)
{
	const struct kind *kind = kind_of(record);

	fprintf(dump->out, "%s %llu.%09llu", kind->name, record->time / NS_PER_S,
		record->time % NS_PER_S);
	if (record->cpu != EV5PROF_NO_CPU)
		fprintf(dump->out, " cpu=%u", record->cpu);
	if (kind->print)
		kind->print(dump, record);
	else
		fprintf(dump->out, " type=%u size=%u", record->type, record->size);
	fputc('\n', dump->out);
}

/* Prints the whole records in @buffer. Returns their bytes; @sound is false if it met junk. */
static size_t print_records(struct dump *dump, const char *buffer, size_t filled, bool *sound)
{
	size_t done = 0;

	while (filled - done >= sizeof(struct ev5prof_record)) {
		const struct ev5prof_record *record = (const void *)(buffer + done);

		*sound = record->size >= kind_of(record)->size && !(record->size % sizeof(u64)) &&
			 record->size <= MAX_RECORD_BYTES;
		if (!*sound || record->size > filled - done)
			break;
		*sound = frames_fit(record);
		if (!*sound)
			break;
		print_record(dump, record);
		done += record->size;
	}
	return done;
}

static int dump_through(char *buffer, int fd, const char *name, FILE *out, size_t *filled)
{
	struct dump dump = { .out = out };
	bool sound = true;
	u64 offset = 0;
	ssize_t got;

	while ((got = read(fd, buffer + *filled, MAX_RECORD_BYTES - *filled)) > 0) {
		size_t done = print_records(&dump, buffer, *filled += got, &sound);

		offset += done;
		*filled -= done;
		memmove(buffer, buffer + done, *filled);
		if (!sound)
			break;
		if (fflush(out))
			return ev5_fail("cannot write: %s", strerror(errno));
	}
	if (got < 0)
		return ev5_fail("cannot read %s: %s", name, strerror(errno));
	if (!offset && (!sound || *filled < sizeof(struct ev5prof_record)))
		return ev5_fail("%s is no copy of %s; for a profile, use 'ev5prof report -i'", name,
				EV5PROF_DEVICE);
	return sound ? 0 : ev5_fail("%s is damaged at byte %llu", name, offset);
}

int ev5_raw_dump(int fd, const char *name, FILE *out, size_t *cut)
{
	char *buffer = ev5_alloc(MAX_RECORD_BYTES, 1);
	int err;

	*cut = 0;
	err = dump_through(buffer, fd, name, out, cut);
	free(buffer);
	return err;
}
