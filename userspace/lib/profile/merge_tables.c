// SPDX-License-Identifier: LGPL-2.1-or-later
/* Adds a file's rows and samples to a merged profile, which holds each distinct row once. */
#include "profile/merger.h"

#define KEY_WORDS	(sizeof(struct ev5_key) / sizeof(u64))

/* What the other tables of a file tell of one of its objects. */
struct object_traits {
	/* A hash of its segments; zero for none. */
	u64 layout;
	u64 pid;
	bool brings_segments;
};

/* The row that has this key, which is @row if there was none. */
static u32 row_with_key(struct ev5_merger *merger, enum ev5_table table, struct ev5_key key,
			const void *row)
{
	struct ev5_keys *keys = &merger->keys[table];
	size_t place = ev5_index_find(&keys->index, (struct ev5_indexed){
		keys->rows.at, keys->rows.count, sizeof(*keys->rows.at), KEY_WORDS
	}, &key);

	if (place == keys->rows.count) {
		*ev5_push(&keys->rows) = (struct ev5_keyed){ key };
		ev5_profile_add(merger->profile, table, row);
	}
	return place + 1;
}

/* Of an object its layout, and of a location its symbol. */
static u64 *known_of(struct ev5_merger *merger, enum ev5_table table, u64 id)
{
	return &merger->keys[table].rows.at[id - 1].known;
}

/* Copies a row in the merged profile's terms. False if it refers to one that was left out. */
static bool translate(struct ev5_merger *merger, struct ev5_part *part, enum ev5_table table,
		      u64 id, void *row)
{
	const struct ev5_schema *schema = &ev5_schemas[table];
	const u64 *own = part->profile.tables[table].at + id * schema->width;
	u64 words[EV5_MAX_COLUMNS];
	bool whole = true;

	for (size_t column = 0; column < schema->width; column++) {
		u8 refers = schema->refers[column];

		if (refers == EV5_REFERS_TO_TEXT) {
			words[column] = ev5_part_text(merger, part, own[column]);
		} else {
			words[column] = refers ? part->rows[refers - 1][own[column]] : own[column];
			whole &= words[column] || !own[column];
		}
	}
	memcpy(row, words, schema->width * sizeof(u64));
	return whole;
}

static void add_accounts(struct ev5_merger *merger, struct ev5_part *part)
{
	struct ev5_map replaced = {};

	for (size_t id = ev5_rows(&part->profile, EV5_ACCOUNTS); --id;) {
		u64 own_source = ev5_account_at(&part->profile, id)->source;
		struct ev5_account account = {};
		u32 row;

		if (!translate(merger, part, EV5_ACCOUNTS, id, &account) ||
		    (*ev5_map_at(&replaced, own_source, account.cpu))++)
			continue;
		row = row_with_key(merger, EV5_ACCOUNTS, (struct ev5_key){ { account.source, account.cpu } },
				   &(struct ev5_account){ account.source, account.cpu });
		ev5_account_add(ev5_account_at(merger->profile, row), &account);
		part->rows[EV5_ACCOUNTS][id] = row;
	}
	ev5_map_free(&replaced);
}

static void add_notes(struct ev5_merger *merger, struct ev5_part *part)
{
	for (size_t id = 1; id < ev5_rows(&part->profile, EV5_NOTES); id++) {
		struct ev5_note note;

		translate(merger, part, EV5_NOTES, id, &note);
		if (ev5_is_first(merger, EV5_ONCE_NOTE, 0, note.text))
			ev5_profile_add(merger->profile, EV5_NOTES, &note);
	}
}

/* Whether its code, and so the function at each address, is the same in every file. */
static bool is_fixed(const struct ev5_profile *profile, u64 object)
{
	u64 kind = ev5_object_at(profile, object)->kind;

	return kind == EV5_OBJECT_FILE || kind == EV5_OBJECT_VDSO;
}

static struct ev5_key object_key(const struct ev5_merger *merger, const struct ev5_part *part,
				 const struct ev5_object *object, u64 pid)
{
	u64 this_file = merger->merged->files.count;

	switch (object->kind) {
	case EV5_OBJECT_FILE:
	case EV5_OBJECT_VDSO:
		if (object->build_id)
			return (struct ev5_key){ { object->kind, object->build_id } };
		/* Of a file that could not be opened, nothing shows that it is the same. */
		return (struct ev5_key){ {
			object->kind, 0, object->path, object->size,
			object->size ? object->modified : this_file
		} };
	case EV5_OBJECT_KERNEL:
		return (struct ev5_key){ { object->kind, object->build_id, object->build_id ? 0 : this_file } };
	case EV5_OBJECT_ANONYMOUS:
		return (struct ev5_key){ { object->kind, part->host, pid } };
	default:
		return (struct ev5_key){ { object->kind, object->build_id, object->path } };
	}
}

static u32 add_object(struct ev5_merger *merger, struct ev5_part *part, u64 id,
		      struct object_traits *traits)
{
	struct ev5_object object;
	struct ev5_key key;
	u64 *layout;
	u32 row;

	translate(merger, part, EV5_OBJECTS, id, &object);
	key = object_key(merger, part, &object, traits->pid);
	row = row_with_key(merger, EV5_OBJECTS, key, &object);
	layout = known_of(merger, EV5_OBJECTS, row);
	/* A tool such as patchelf moves the code in a file, and keeps the build id. */
	if (*layout && traits->layout && *layout != traits->layout) {
		key.words[KEY_WORDS - 1] = traits->layout;
		row = row_with_key(merger, EV5_OBJECTS, key, &object);
		layout = known_of(merger, EV5_OBJECTS, row);
	}
	traits->brings_segments = !*layout;
	*layout = *layout ?: traits->layout;
	ev5_object_at(merger->profile, row)->machine |= traits->brings_segments ? object.machine : 0;
	if (object.path != ev5_object_at(merger->profile, row)->path &&
	    ev5_is_first(merger, EV5_ONCE_ALIAS, row, object.path))
		*ev5_push(&merger->merged->aliases) = (struct ev5_alias){ row, object.path };
	return row;
}

static void add_objects(struct ev5_merger *merger, struct ev5_part *part)
{
	const struct ev5_profile *own = &part->profile;
	struct object_traits *traits = ev5_alloc(ev5_rows(own, EV5_OBJECTS), sizeof(*traits));

	for (size_t id = 1; id < ev5_rows(own, EV5_SEGMENTS); id++) {
		const struct ev5_segment *segment = ev5_segment_at(own, id);
		u64 *layout = &traits[segment->object].layout;

		*layout = ev5_hash(*layout + segment->offset, segment->address) | 1;
	}
	for (size_t id = 1; id < ev5_rows(own, EV5_MAPPINGS); id++)
		traits[ev5_mapping_at(own, id)->object].pid = ev5_mapping_at(own, id)->pid;
	for (size_t id = 1; id < ev5_rows(own, EV5_OBJECTS); id++)
		part->rows[EV5_OBJECTS][id] = add_object(merger, part, id, &traits[id]);
	for (size_t id = 1; id < ev5_rows(own, EV5_SEGMENTS); id++) {
		struct ev5_segment segment;

		translate(merger, part, EV5_SEGMENTS, id, &segment);
		if (traits[ev5_segment_at(own, id)->object].brings_segments)
			ev5_profile_add(merger->profile, EV5_SEGMENTS, &segment);
	}
	free(traits);
}

static void add_tasks(struct ev5_merger *merger, struct ev5_part *part)
{
	u64 clock = ev5_part_number(part, EV5_FACT_CLOCK_START);

	for (size_t id = 1; id < ev5_rows(&part->profile, EV5_THREADS); id++) {
		struct ev5_thread thread;

		translate(merger, part, EV5_THREADS, id, &thread);
		thread.host = thread.host ?: part->host;
		part->rows[EV5_THREADS][id] = row_with_key(merger, EV5_THREADS, (struct ev5_key){ {
			thread.pid, thread.tid, thread.process_name << 32 | thread.name, thread.flags,
			thread.cgroup << 32 | thread.host, thread.waker << 32 | (u32)thread.state
		} }, &thread);
	}
	for (size_t id = 1; id < ev5_rows(&part->profile, EV5_MAPPINGS); id++) {
		struct ev5_mapping mapping;

		translate(merger, part, EV5_MAPPINGS, id, &mapping);
		mapping.time += mapping.time ? part->start_ns - clock : 0;
		part->rows[EV5_MAPPINGS][id] = row_with_key(merger, EV5_MAPPINGS, (struct ev5_key){ {
			mapping.pid, mapping.object, mapping.start, mapping.size, mapping.offset,
			mapping.time
		} }, &mapping);
	}
}

/* A build gets its names from whichever file has them. Other code may have been replaced. */
static void add_symbols(struct ev5_merger *merger, struct ev5_part *part)
{
	struct ev5_profile *profile = merger->profile;

	for (size_t id = 1; id < ev5_rows(&part->profile, EV5_SYMBOLS); id++) {
		struct ev5_symbol symbol;
		struct ev5_key key;
		u32 row;

		translate(merger, part, EV5_SYMBOLS, id, &symbol);
		key = is_fixed(profile, symbol.object) ?
		      (struct ev5_key){ { symbol.object, symbol.address } } :
		      (struct ev5_key){ { symbol.object, symbol.address, symbol.name, symbol.kernel_module } };
		row = row_with_key(merger, EV5_SYMBOLS, key, &symbol);
		if (!ev5_symbol_at(profile, row)->name)
			*ev5_symbol_at(profile, row) = symbol;
		part->rows[EV5_SYMBOLS][id] = row;
	}
}

/* A small bucket may lie in one function where a larger one does not. */
static u32 location_row(struct ev5_merger *merger, const struct ev5_location *location, u64 symbol,
			u64 bucket_bytes)
{
	u32 row = row_with_key(merger, EV5_LOCATIONS, (struct ev5_key){ {
		location->object, location->offset, location->kind, location->mode,
		is_fixed(merger->profile, location->object) ? 0 : symbol,
		location->kind == EV5_IN_BUCKET ? bucket_bytes : 0
	} }, location);
	u64 *known = known_of(merger, EV5_LOCATIONS, row);

	if (symbol && !ev5_symbol_at(merger->profile, *known)->name)
		*known = symbol;
	return row;
}

static void add_locations(struct ev5_merger *merger, struct ev5_part *part)
{
	const struct ev5_profile *own = &part->profile;
	u64 bucket_bytes = ev5_part_number(part, EV5_FACT_BUCKET_BYTES);
	u32 *rows = part->rows[EV5_LOCATIONS];

	/* Each holds its symbol until it gets its row. */
	for (size_t id = 1; id < ev5_rows(own, EV5_NAMES); id++)
		rows[ev5_name_at(own, id)->location] = part->rows[EV5_SYMBOLS][ev5_name_at(own, id)->symbol];
	rows[0] = 0;
	for (size_t id = 1; id < ev5_rows(own, EV5_LOCATIONS); id++) {
		struct ev5_location location;

		translate(merger, part, EV5_LOCATIONS, id, &location);
		rows[id] = location_row(merger, &location, rows[id], bucket_bytes);
	}
}

static u32 node_row(struct ev5_merger *merger, struct ev5_node node)
{
	return ev5_profile_intern(merger->profile, EV5_NODES, &node);
}

static u32 cut_location(struct ev5_merger *merger, u64 mode)
{
	struct ev5_object cut = { EV5_OBJECT_CUT, ev5_text_id(merger->profile, "[cut]") };

	return location_row(merger, &(struct ev5_location){
		row_with_key(merger, EV5_OBJECTS, object_key(merger, NULL, &cut, 0), &cut), .mode = mode
	}, 0, 0);
}

/* Beside files that have stacks, one that has none must show where its frames are missing. */
static void add_nodes(struct ev5_merger *merger, struct ev5_part *part)
{
	bool has_stacks = ev5_profile_has_stacks(&part->profile);
	u32 user_cut = has_stacks ? 0 : cut_location(merger, EV5PROF_MODE_USER);
	u32 kernel_cut = has_stacks ? 0 : cut_location(merger, EV5PROF_MODE_KERNEL);
	u32 *rows = part->rows[EV5_NODES];

	merger->files_without_stacks += !has_stacks;
	for (size_t id = 1; id < ev5_rows(&part->profile, EV5_NODES); id++) {
		const struct ev5_node *own = ev5_node_at(&part->profile, id);
		struct ev5_node node = { rows[own->caller], part->rows[EV5_LOCATIONS][own->location] };

		if (!has_stacks)
			node.caller = node_row(merger, (struct ev5_node){
				node.caller, node.caller ? kernel_cut : user_cut
			});
		rows[id] = node_row(merger, node);
	}
}

/* The tables after the names have no rule of their own: their rows are all kept. */
static void append_rows(struct ev5_merger *merger, struct ev5_part *part, enum ev5_table table)
{
	for (size_t id = 1; id < ev5_rows(&part->profile, table); id++) {
		u64 row[EV5_MAX_COLUMNS];

		if (translate(merger, part, table, id, row))
			part->rows[table][id] = ev5_profile_add(merger->profile, table, row);
	}
}

/* Its buckets then hide how much its samples differ, and its loader has summed that up. */
static bool is_uneven(const struct ev5_part *part, u32 source)
{
	return ev5_source_at(&part->profile, source)->flags & EV5_SOURCE_UNEVEN;
}

static void add_samples(struct ev5_merger *merger, const struct ev5_part *part)
{
	u64 cycle_ps = ev5_part_number(part, EV5_FACT_CYCLE_PS);
	struct ev5_profile *profile = merger->profile;

	ev5_each(own, &part->profile.buckets) {
		struct ev5_bucket bucket = {
			part->rows[EV5_NODES][own->node], part->rows[EV5_THREADS][own->thread], own->cpu,
			part->rows[EV5_SOURCES][own->source], own->samples,
			ev5_part_events(merger, cycle_ps, ev5_source_at(&part->profile, own->source),
					own->events),
			part->start_ns + own->ns
		};
		double samples = (double)bucket.samples, events = (double)bucket.events;

		if (!bucket.source || !bucket.samples)
			continue;
		ev5_bucketer_add(&merger->bucketer, bucket);
		if (!(ev5_thread_at(profile, bucket.thread)->flags & EV5_THREAD_IDLE) && !is_uneven(part, own->source))
			ev5_weights_add(&profile->weights[bucket.source],
					(struct ev5_weights){ samples, events, events * events / samples });
	}
	for (u32 own = 1; own < ev5_rows(&part->profile, EV5_SOURCES); own++)
		if (is_uneven(part, own))
			ev5_weights_add(&profile->weights[part->rows[EV5_SOURCES][own]], part->profile.weights[own]);
	ev5_bucketer_flush(&merger->bucketer);
	profile->last_sample_ns = ev5_max(profile->last_sample_ns,
					  part->start_ns + part->profile.last_sample_ns);
}

void ev5_merge_tables(struct ev5_merger *merger, struct ev5_part *part)
{
	add_accounts(merger, part);
	add_notes(merger, part);
	add_objects(merger, part);
	add_tasks(merger, part);
	add_symbols(merger, part);
	add_locations(merger, part);
	add_nodes(merger, part);
	for (enum ev5_table table = EV5_NAMES + 1; table < EV5_TABLES; table++)
		append_rows(merger, part, table);
	add_samples(merger, part);
}

/* Where no file has stacks, none are missing. */
static void remove_cuts(struct ev5_profile *profile)
{
	for (size_t id = 1; id < ev5_rows(profile, EV5_NODES); id++) {
		struct ev5_node *node = ev5_node_at(profile, id);
		const struct ev5_node *caller = ev5_node_at(profile, node->caller);
		u64 object = ev5_location_at(profile, caller->location)->object;

		if (ev5_object_at(profile, object)->kind == EV5_OBJECT_CUT)
			node->caller = caller->caller;
	}
}

static void count_time_from_the_start(struct ev5_merger *merger)
{
	struct ev5_profile *profile = merger->profile;
	u64 boot_ns = merger->start_ns - merger->clock_start;

	ev5_each(bucket, &profile->buckets)
		bucket->ns -= merger->start_ns;
	profile->last_sample_ns -= merger->start_ns;
	for (size_t id = 1; id < ev5_rows(profile, EV5_MAPPINGS); id++)
		ev5_mapping_at(profile, id)->time -= ev5_min(ev5_mapping_at(profile, id)->time, boot_ns);
}

void ev5_finish_tables(struct ev5_merger *merger)
{
	struct ev5_profile *profile = merger->profile;

	for (size_t id = 1; id < ev5_rows(profile, EV5_LOCATIONS); id++)
		if (*known_of(merger, EV5_LOCATIONS, id))
			ev5_profile_add(profile, EV5_NAMES, &(struct ev5_name){
				id, *known_of(merger, EV5_LOCATIONS, id)
			});
	for (size_t id = 1; merger->merged->hosts.count == 1 && id < ev5_rows(profile, EV5_THREADS); id++)
		if (ev5_thread_at(profile, id)->host == merger->merged->hosts.at[0])
			ev5_thread_at(profile, id)->host = 0;
	if (!ev5_profile_has_stacks(profile))
		remove_cuts(profile);
	count_time_from_the_start(merger);
}
