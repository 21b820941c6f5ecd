// SPDX-License-Identifier: LGPL-2.1-or-later
/* Puts the records of perf.data into order of time, and accounts for what is missing. */
#include "producer/perf_change.h"
#include "producer/perf_data.h"
#include "producer/perf_reader.h"

#define SWAPPED_MAGIC		"2ELIFREP"
#define FIRST_MAGIC		"PERFFILE"
#define MISC_LOST_TO_FILTER	(1 << 15)
#define KSYMBOL_GONE		1
#define RECORDS_AT_ONCE		65536
/* Events are given in any order once so many wait. Those of two rounds do, of some 512 KiB for each CPU. */
#define MAX_WAITING_BYTES	(160U << 20)
#define MAX_WAITING_CHANGES	(1U << 20)
/* How much later than the recording a file's date may be, if it was copied. */
#define DATE_DOUBT_NS		(24ULL * 3600 * NS_PER_S)

bool ev5_is_perf_magic(const char *magic)
{
	return !strcmp(magic, EV5_PERF_MAGIC) || !strcmp(magic, SWAPPED_MAGIC) || !strcmp(magic, FIRST_MAGIC);
}

static void take_change(struct ev5_perf_reader *reader, const struct ev5_perf_item *item, u64 time)
{
	u16 mode = item->header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	union ev5_perf_record record = { item->header };
	char build_id[EV5_BUILD_ID_TEXT];
	struct ev5_change change;

	memcpy(&record.header + 1, item->body.next, ev5_min(ev5_left(item->body), sizeof(record) - sizeof(record.header)));
	if (!ev5_perf_change(&record, &change, build_id))
		return;
	change.time = time;
	/* The one bit marks a mapping of data, and a fork that perf has made up for a running task. */
	if ((change.kind == EV5_CHANGE_MAP || change.kind == EV5_CHANGE_FORK) &&
	    item->header.misc & PERF_RECORD_MISC_MMAP_DATA && mode != PERF_RECORD_MISC_KERNEL)
		return;
	if (change.kind == EV5_CHANGE_MAP && mode == PERF_RECORD_MISC_KERNEL)
		return ev5_perf_take_kernel_map(reader, &change);
	if (change.kind == EV5_CHANGE_MAP && mode != PERF_RECORD_MISC_USER)
		return;
	if (change.kind == EV5_CHANGE_MAP && !change.build_id)
		change.build_id = ev5_perf_mapped_build_id(reader, &change);
	ev5_backlog_add_change(&reader->backlog, &change);
}

static void take_kernel_symbol(struct ev5_perf_reader *reader, struct ev5_cursor body)
{
	u64 start = ev5_take_word(&body), size = ev5_take_fixed(&body, sizeof(u32));
	u16 flags = ev5_take_fixed(&body, sizeof(u32)) >> 16;
	char name[512];

	snprintf(name, sizeof(name), "%.*s", (int)ev5_left(body), body.next);
	if (!(flags & KSYMBOL_GONE) && *name && start + size > start)
		ev5_symtab_add(&reader->producer.kernel.told, start, start + size, name);
}

static void take_loss(struct ev5_perf_reader *reader, struct ev5_perf_item *item, struct ev5_perf_moment moment)
{
	if (item->header.type == PERF_RECORD_LOST) {
		struct ev5_perf_event *event = ev5_perf_event_of(reader, ev5_take_word(&item->body));

		(event ?: moment.event)->lost_in_rings += ev5_take_word(&item->body);
		ev5_backlog_add_change(&reader->backlog, &(struct ev5_change){ moment.time, .kind = EV5_CHANGE_GAP });
	} else if (!(item->header.misc & MISC_LOST_TO_FILTER)) {
		moment.event->lost_counted += ev5_take_word(&item->body);
	} else if (moment.event->row) {
		ev5_perf_account(reader, moment.cpu, moment.event->row)->outside += ev5_take_word(&item->body);
	}
}

/* For the kernel's records other than samples. Returns whether it was well-formed. */
static bool take_other(struct ev5_perf_reader *reader, struct ev5_perf_item *item)
{
	struct ev5_perf_moment moment = ev5_perf_take_moment(reader, &item->body);

	if (item->body.bad)
		return false;
	switch (item->header.type) {
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		take_loss(reader, item, moment);
		break;
	case PERF_RECORD_THROTTLE:
		if (moment.event->row)
			ev5_perf_account(reader, moment.cpu, moment.event->row)->perf_throttles++;
		break;
	case PERF_RECORD_KSYMBOL:
		take_kernel_symbol(reader, item->body);
		break;
	case EV5_PERF_DEFERRED_CHAIN:
		return ev5_perf_take_deferred_chain(reader, item);
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
	case PERF_RECORD_CGROUP:
		take_change(reader, item, moment.time);
		break;
	}
	return true;
}

static void give_until(struct ev5_perf_reader *reader, u64 horizon)
{
	struct ev5_consumer *consumer = reader->producer.consumer;

	if (!reader->producer.start_ns && reader->first_time < horizon)
		reader->producer.start_ns = reader->first_time;
	ev5_backlog_give(&reader->backlog, consumer, horizon, false);
	consumer->caught_up(consumer, horizon);
}

/* A ring that is overwritten is emptied only at the end, long after the others. */
static bool has_rounds(const struct ev5_perf_reader *reader)
{
	ev5_each(event, &reader->events)
		if (event->attr.write_backward)
			return false;
	return true;
}

/* In a round perf empties each CPU's ring once. So nothing can follow that is older than all of the round before. */
static void end_round(struct ev5_perf_reader *reader)
{
	if (has_rounds(reader))
		give_until(reader, reader->newest_before);
	reader->newest_before = reader->newest;
}

static int take_record(struct ev5_perf_reader *reader, struct ev5_perf_item *item)
{
	u32 type = item->header.type;

	if (type == EV5_PERF_FINISHED_ROUND)
		end_round(reader);
	else if (type >= EV5_PERF_ATTR)
		return ev5_perf_take_description(reader, item);
	else if (!(type == PERF_RECORD_SAMPLE ? ev5_perf_take_sample(reader, item) : take_other(reader, item)))
		reader->stream.ending = EV5_PERF_DAMAGED;
	if (reader->backlog.records.count > MAX_WAITING_BYTES || reader->backlog.changes.count > MAX_WAITING_CHANGES) {
		give_until(reader, reader->newest + 1);
		reader->forced_until = reader->newest;
	}
	return 0;
}

static int give(struct ev5_producer *producer, bool all)
{
	struct ev5_perf_reader *reader = ev5_perf_reader_of(producer);
	struct ev5_perf_item item = reader->ahead;

	reader->ahead = (struct ev5_perf_item){};
	if (item.header.size && take_record(reader, &item))
		return -1;
	for (size_t count = 0; count < RECORDS_AT_ONCE && ev5_perf_next(&reader->stream, &item); count++)
		if (take_record(reader, &item))
			return -1;
	ev5_progress("loading", reader->stream.offset,
		     reader->stream.left == UINT64_MAX ? 0 : reader->stream.offset + reader->stream.left);
	if (ferror(reader->stream.file))
		return ev5_fail("cannot read %s: %s", reader->path, strerror(errno));
	if (reader->stream.ending == EV5_PERF_TOO_LARGE)
		return ev5_fail("%s is refused: its first %llu bytes expand more than %d times, as no recording's do; record again",
				reader->path, reader->stream.offset, EV5_PERF_MAX_EXPANSION);
	return reader->stream.ending ? EV5_EXHAUSTED : EV5_MORE_SOON;
}

/* Since Linux 6.0, perf in the end counts each event's losses, which the rings have told of already. */
static void account_for_events(struct ev5_perf_reader *reader)
{
	bool were_counted = false;
	u64 unassigned = 0;

	ev5_each(event, &reader->events)
		were_counted |= event->lost_counted && event->attr.read_format & EV5_PERF_FORMAT_LOST;
	ev5_each(event, &reader->events) {
		u64 lost = event->lost_counted + (were_counted ? 0 : event->lost_in_rings);

		if (event->row && lost)
			ev5_perf_account(reader, EV5PROF_NO_CPU, event->row)->lost_full += lost;
		unassigned += event->row || event->left_out ? 0 : lost;
		if (event->left_out)
			ev5_profile_note_as(&reader->producer.head, EV5_TOO_MANY_SOURCES,
					    "%s is left out with its %llu samples, as %d sources are shown at most",
					    ev5_perf_name_of(event).text, event->left_out, EV5PROF_COUNTERS);
	}
	if (unassigned)
		ev5_profile_note(&reader->producer.head, "perf lost %llu records beside those of the sources", unassigned);
}

static void note_ending(struct ev5_perf_reader *reader)
{
	struct ev5_profile *head = &reader->producer.head;
	enum ev5_perf_ending ending = reader->stream.ending;

	if (reader->is_unfinished)
		ev5_profile_note(head, "%s is incomplete: perf was killed, or still runs", reader->path);
	if (ending == EV5_PERF_DAMAGED || (ending == EV5_PERF_CUT && !reader->is_unfinished))
		ev5_profile_note(head, "%s is %s near byte %llu; only what comes before is shown", reader->path,
				 ending == EV5_PERF_CUT ? "cut" : "damaged", reader->stream.offset);
	else if (reader->lacks_features)
		ev5_profile_note(head, "%s has all its samples, but is cut or damaged after them, where perf describes its files and machine",
				 reader->path);
	ev5_profile_set_number(head, EV5_FACT_COMPLETE, ending == EV5_PERF_WHOLE && !reader->is_unfinished);
}

static void stop(struct ev5_producer *producer)
{
	struct ev5_perf_reader *reader = ev5_perf_reader_of(producer);
	struct ev5_kernel *kernel = &producer->kernel;

	for (size_t i = 0; i < COUNT_OF(reader->deferrals); i++)
		ev5_perf_age_deferrals(reader, true);
	give_until(reader, UINT64_MAX);
	account_for_events(reader);
	note_ending(reader);
	reader->told_last = reader->told_last ?: reader->last_time;
	ev5_profile_set_number(&producer->head, EV5_FACT_DATE, ev5_perf_lookups.date_of(producer, producer->start_ns, 0) / NS_PER_S);
	ev5_profile_set_number(&producer->head, EV5_FACT_CLOCK_START, producer->start_ns);
	ev5_profile_set_number(&producer->head, EV5_FACT_DURATION, reader->last_time - producer->start_ns);
	ev5_symtab_seal_undisputed(&kernel->told);
	/* In another boot, modules do not lie at the same distance. */
	if (!strcmp(kernel->boot_id, ev5_boot_id()))
		kernel->modules = ev5_format("%.*s", (int)reader->modules.count, (const char *)reader->modules.at ?: "");
}

static int give_accounts(struct ev5_producer *producer)
{
	ev5_each(account, &ev5_perf_reader_of(producer)->accounts) {
		account->taken = account->kept + account->outside + account->lost_full;
		if (account->source)
			producer->consumer->account(producer->consumer, account);
	}
	return 0;
}

static void close_reader(struct ev5_producer *producer)
{
	struct ev5_perf_reader *reader = ev5_perf_reader_of(producer);

	for (size_t i = 0; i < COUNT_OF(reader->deferrals); i++)
		ev5_perf_age_deferrals(reader, false);
	if (reader->copy)
		fclose(reader->copy);
	ev5_perf_stream_free(&reader->stream);
	ev5_backlog_free(&reader->backlog);
	ev5_map_free(&reader->event_ids);
	ev5_map_free(&reader->build_ids);
	ev5_map_free(&reader->counts);
	ev5_strings_free(&reader->texts);
	free(reader->sections[0].at);
	free(reader->sections[1].at);
	free(reader->events.at);
	free(reader->accounts.at);
	free(reader->modules.at);
	free(reader);
}

int ev5_perf_data_open(struct ev5_producer **producer, FILE *file, const char *magic, const char *path,
		       const char *source)
{
	static const struct ev5_producer_ops ops = {
		.give = give, .give_accounts = give_accounts, .stop = stop, .close = close_reader,
	};
	struct ev5_perf_reader *reader = ev5_alloc(1, sizeof(*reader));

	*producer = &reader->producer;
	**producer = (struct ev5_producer){ &ops, &ev5_perf_lookups, .is_past = true };
	reader->path = strcmp(path, "-") ? path : "standard input";
	reader->first_time = UINT64_MAX;
	ev5_profile_init(&reader->producer.head);
	if (!strcmp(magic, SWAPPED_MAGIC))
		return ev5_fail("%s is perf's from a machine of the other byte order, which is not supported: read it there with perf",
				reader->path);
	if (!strcmp(magic, FIRST_MAGIC))
		return ev5_fail("%s has perf's first format, from before Linux 3.4, which is not supported: record again",
				reader->path);
	if (ev5_perf_read_header(reader, file))
		return -1;
	reader->producer.date_doubt_ns = reader->date_offset ? 0 : DATE_DOUBT_NS;
	return ev5_perf_describe(reader, source);
}
