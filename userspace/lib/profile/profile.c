// SPDX-License-Identifier: LGPL-2.1-or-later
#include "profile/profile.h"

/* Room for a path and the words around it. */
#define MAX_NOTE_BYTES		8192
/* What a row takes in an index, a string with its own, and an object in the resolver. */
#define INDEX_BYTES		16
#define STRING_BYTES		128
#define OBJECT_BYTES		1024
#define WIDTH(type)		(sizeof(struct type) / sizeof(u64))
#define COLUMN(type, field)	(offsetof(struct type, field) / sizeof(u64))
#define TEXT(type, field)	[COLUMN(type, field)] = EV5_REFERS_TO_TEXT
#define ROW(type, field, table)	[COLUMN(type, field)] = ((table) + 1)

const struct ev5_schema ev5_schemas[EV5_TABLES] = {
	[EV5_FACTS] = { WIDTH(ev5_fact), { TEXT(ev5_fact, text) } },
	[EV5_SOURCES] = { WIDTH(ev5_source), {
		TEXT(ev5_source, name), TEXT(ev5_source, counted) } },
	[EV5_ACCOUNTS] = { WIDTH(ev5_account), { ROW(ev5_account, source, EV5_SOURCES) } },
	[EV5_NOTES] = { WIDTH(ev5_note), { TEXT(ev5_note, text) } },
	[EV5_OBJECTS] = { WIDTH(ev5_object), {
		TEXT(ev5_object, path), TEXT(ev5_object, build_id) } },
	[EV5_SEGMENTS] = { WIDTH(ev5_segment), { ROW(ev5_segment, object, EV5_OBJECTS) } },
	[EV5_THREADS] = { WIDTH(ev5_thread), {
		TEXT(ev5_thread, process_name), TEXT(ev5_thread, name), TEXT(ev5_thread, host),
		TEXT(ev5_thread, cgroup), ROW(ev5_thread, waker, EV5_THREADS) } },
	[EV5_MAPPINGS] = { WIDTH(ev5_mapping), { ROW(ev5_mapping, object, EV5_OBJECTS) } },
	[EV5_LOCATIONS] = { WIDTH(ev5_location), { ROW(ev5_location, object, EV5_OBJECTS) } },
	[EV5_NODES] = { WIDTH(ev5_node), {
		ROW(ev5_node, caller, EV5_NODES), ROW(ev5_node, location, EV5_LOCATIONS) } },
	[EV5_SYMBOLS] = { WIDTH(ev5_symbol), {
		TEXT(ev5_symbol, name), ROW(ev5_symbol, object, EV5_OBJECTS),
		TEXT(ev5_symbol, kernel_module) } },
	[EV5_NAMES] = { WIDTH(ev5_name), {
		ROW(ev5_name, location, EV5_LOCATIONS), ROW(ev5_name, symbol, EV5_SYMBOLS) } },
	[EV5_SITES] = { WIDTH(ev5_site), {
		ROW(ev5_site, source, EV5_SOURCES), ROW(ev5_site, location, EV5_LOCATIONS),
		TEXT(ev5_site, instruction) } },
	[EV5_OPERANDS] = { WIDTH(ev5_operand), {
		ROW(ev5_operand, site, EV5_SITES), TEXT(ev5_operand, name) } },
	[EV5_VALUES] = { WIDTH(ev5_value), { ROW(ev5_value, operand, EV5_OPERANDS) } },
	[EV5_VALUE_GAPS] = { WIDTH(ev5_value_gap), { ROW(ev5_value_gap, source, EV5_SOURCES) } },
	[EV5_LINES] = { WIDTH(ev5_line), { ROW(ev5_line, location, EV5_LOCATIONS), TEXT(ev5_line, file) } },
	[EV5_COUNTS] = { WIDTH(ev5_count), {
		ROW(ev5_count, location, EV5_LOCATIONS), ROW(ev5_count, source, EV5_SOURCES), ROW(ev5_count, other, EV5_LOCATIONS),
		TEXT(ev5_count, cause), TEXT(ev5_count, operand) } },
};

void ev5_profile_init(struct ev5_profile *profile)
{
	static const u64 none[EV5_MAX_COLUMNS];

	*profile = (struct ev5_profile){};
	for (enum ev5_table table = 0; table < EV5_TABLES; table++)
		ev5_profile_add(profile, table, none);
}

void ev5_profile_drop_indexes(struct ev5_profile *profile)
{
	for (size_t i = 0; i < COUNT_OF(profile->indexes); i++) {
		free(profile->indexes[i].slots);
		profile->indexes[i] = (struct ev5_index){};
	}
}

void ev5_profile_free(struct ev5_profile *profile)
{
	ev5_strings_free(&profile->strings);
	for (enum ev5_table table = 0; table < EV5_TABLES; table++)
		free(profile->tables[table].at);
	ev5_profile_drop_indexes(profile);
	free(profile->buckets.at);
	*profile = (struct ev5_profile){};
}

u64 ev5_profile_bytes(const struct ev5_profile *profile)
{
	u64 bytes = profile->buckets.count * (sizeof(struct ev5_bucket) + INDEX_BYTES) + profile->strings.texts.count * STRING_BYTES +
		    ev5_rows(profile, EV5_OBJECTS) * OBJECT_BYTES;

	for (enum ev5_table table = 0; table < EV5_TABLES; table++)
		bytes += profile->tables[table].count * sizeof(u64) + ev5_rows(profile, table) * INDEX_BYTES;
	return bytes;
}

u64 ev5_profile_add(struct ev5_profile *profile, enum ev5_table table, const void *row)
{
	typeof(profile->tables[0]) *words = &profile->tables[table];
	size_t width = ev5_schemas[table].width;

	ev5_reserve_unset(words, words->count + width);
	memcpy(words->at + words->count, row, width * sizeof(u64));
	words->count += width;
	return ev5_rows(profile, table) - 1;
}

void ev5_profile_set_number(struct ev5_profile *profile, enum ev5_fact_key key, u64 number)
{
	ev5_profile_add(profile, EV5_FACTS, &(struct ev5_fact){ key, number });
}

void ev5_profile_set_text(struct ev5_profile *profile, enum ev5_fact_key key, const char *text)
{
	ev5_profile_add(profile, EV5_FACTS, &(struct ev5_fact){ key, 0, ev5_text_id(profile, text) });
}

const struct ev5_fact *ev5_profile_fact(const struct ev5_profile *profile, enum ev5_fact_key key)
{
	size_t id = ev5_rows(profile, EV5_FACTS) - 1;

	while (id && ev5_fact_at(profile, id)->key != key)
		id--;
	return ev5_fact_at(profile, id);
}

const char *ev5_profile_note_list(struct ev5_profile *profile, enum ev5_cause cause, const char *format,
				  va_list args)
{
	char text[MAX_NOTE_BYTES];
	struct ev5_note note;

	vsnprintf(text, sizeof(text), format, args);
	if (cause && ev5_front.word)
		ev5_front.word(cause, "", text, sizeof(text));
	note.text = ev5_text_id(profile, text);
	for (size_t id = 1; id < ev5_rows(profile, EV5_NOTES); id++)
		if (ev5_note_at(profile, id)->text == note.text)
			return NULL;
	ev5_profile_add(profile, EV5_NOTES, &note);
	return ev5_text(profile, note.text);
}

void ev5_profile_note_as(struct ev5_profile *profile, enum ev5_cause cause, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	ev5_profile_note_list(profile, cause, format, args);
	va_end(args);
}

void ev5_account_add(struct ev5_account *sum, const struct ev5_account *account)
{
	sum->states |= account->states;
	sum->taken += account->taken;
	sum->kept += account->kept;
	sum->outside += account->outside;
	sum->lost_full += account->lost_full;
	sum->lost_nested += account->lost_nested;
	sum->missed += account->missed;
	sum->throttled += account->throttled;
	sum->perf_throttles += account->perf_throttles;
}
