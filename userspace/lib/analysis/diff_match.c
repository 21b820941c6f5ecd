// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Finds the files that have one name before and another after, such as app-old and app-new.
 * Each rule pairs what the stronger ones have left, and a file that no rule pairs stands alone.
 */
#include "analysis/diff.h"

struct file {
	/* Among the diff's names. */
	u64 name;
	u64 build_id;
	u64 library;
	size_t functions;
	bool is_paired;
};

struct matching {
	struct ev5_diff *diff;
	DECLARE_ARRAY(struct file) files[EV5_SIDES];
	/* From a file's name and side to its place among @files, plus one. */
	struct ev5_map places;
};

static u64 intern(struct matching *matching, const char *text)
{
	return ev5_intern(&matching->diff->names, text);
}

static struct file *file_named(const struct matching *matching, u64 name, enum ev5_side side)
{
	u64 place = ev5_map_get(&matching->places, name, side);

	return place ? &matching->files[side].at[place - 1] : NULL;
}

static u64 name_of_object(struct matching *matching, const struct ev5_profile *profile, u64 id)
{
	return intern(matching, basename(ev5_text(profile, ev5_object_at(profile, id)->path)));
}

/* libz.so.1.2.13 and libz.so.1.3 are both libz. Zero for a file that is no library. */
static u64 library_of(struct matching *matching, const char *name)
{
	const char *ending = strstr(name, ".so");

	return ending ? intern(matching, ev5_words("%.*s", (int)(ending - name), name).text) : 0;
}

static void list_lone_files(struct matching *matching, enum ev5_side side)
{
	const struct ev5_profile *profile = &matching->diff->views[side]->profile;

	for (size_t id = 1; id < ev5_rows(profile, EV5_OBJECTS); id++) {
		const struct ev5_object *object = ev5_object_at(profile, id);
		u64 name = name_of_object(matching, profile, id);

		if (object->kind != EV5_OBJECT_FILE || ev5_map_get(&matching->diff->objects, name, !side) ||
		    ev5_map_get(&matching->places, name, side))
			continue;
		*ev5_push(&matching->files[side]) = (struct file){
			name, intern(matching, ev5_text(profile, object->build_id)),
			library_of(matching, basename(ev5_text(profile, object->path)))
		};
		*ev5_map_at(&matching->places, name, side) = matching->files[side].count;
	}
}

static void pair(struct matching *matching, struct file *before, struct file *after)
{
	if (!before || before->is_paired || after->is_paired)
		return;
	before->is_paired = true;
	after->is_paired = true;
	*ev5_map_at(&matching->diff->later_names, before->name, 0) = after->name;
}

static void pair_by_key(struct matching *matching, bool by_library)
{
	struct ev5_map earlier = {};

	ev5_each(file, &matching->files[EV5_BEFORE])
		if (!file->is_paired)
			*ev5_map_at(&earlier, by_library ? file->library : file->build_id, 0) = file->name;
	ev5_each(file, &matching->files[EV5_AFTER]) {
		u64 key = by_library ? file->library : file->build_id;

		if (key)
			pair(matching, file_named(matching, ev5_map_get(&earlier, key, 0), EV5_BEFORE), file);
	}
	ev5_map_free(&earlier);
}

/* The lone file of a symbol, and its name; NULL for one that any program may have. */
static struct file *owner_of(struct matching *matching, enum ev5_side side, u64 id, u64 *name)
{
	const struct ev5_profile *profile = &matching->diff->views[side]->profile;
	const struct ev5_symbol *symbol = ev5_symbol_at(profile, id);
	const char *text = ev5_text(profile, symbol->name);

	if (!*text || !strcmp(text, "main") || !strcmp(text, "_start") || strstr(text, "@plt"))
		return NULL;
	*name = intern(matching, text);
	return file_named(matching, name_of_object(matching, profile, symbol->object), side);
}

/* Two files are one if they share more than half of the sampled functions of the smaller. */
static void pair_by_functions(struct matching *matching)
{
	struct ev5_map owners = {}, shared = {};
	struct file *file;
	u64 name;

	for (enum ev5_side side = EV5_BEFORE; side < EV5_SIDES; side++) {
		for (size_t id = 1; id < ev5_rows(&matching->diff->views[side]->profile, EV5_SYMBOLS); id++) {
			file = owner_of(matching, side, id, &name);
			if (!file || file->is_paired)
				continue;
			file->functions++;
			if (side == EV5_BEFORE)
				*ev5_map_at(&owners, name, 0) = file->name;
			else if (ev5_map_get(&owners, name, 0))
				++*ev5_map_at(&shared, ev5_map_get(&owners, name, 0), file->name);
		}
	}
	for (const struct ev5_map_slot *slot = shared.slots; slot < shared.slots + shared.capacity; slot++) {
		struct file *before = slot->value ? file_named(matching, slot->a, EV5_BEFORE) : NULL;

		file = before ? file_named(matching, slot->b, EV5_AFTER) : NULL;
		if (file && 2 * slot->value > ev5_min(before->functions, file->functions))
			pair(matching, before, file);
	}
	ev5_map_free(&owners);
	ev5_map_free(&shared);
}

/* NULL unless exactly one program of that side is left, and has no functions to go by. */
static struct file *last_program(const struct matching *matching, enum ev5_side side)
{
	struct file *last = NULL;
	size_t count = 0;

	ev5_each(file, &matching->files[side]) {
		if (!file->is_paired && !file->library) {
			last = file;
			count++;
		}
	}
	return count == 1 && !last->functions ? last : NULL;
}

/* The names must agree up to the first digit, dot, dash or underscore. */
static void pair_by_stem(struct matching *matching)
{
	struct file *before = last_program(matching, EV5_BEFORE), *after = last_program(matching, EV5_AFTER);
	const char *names[EV5_SIDES];
	size_t length;

	if (!before || !after)
		return;
	names[EV5_BEFORE] = ev5_string(&matching->diff->names, before->name);
	names[EV5_AFTER] = ev5_string(&matching->diff->names, after->name);
	length = strcspn(names[EV5_BEFORE], "0123456789.-_");
	if (length && length == strcspn(names[EV5_AFTER], "0123456789.-_") &&
	    !strncmp(names[EV5_BEFORE], names[EV5_AFTER], length))
		pair(matching, before, after);
}

void ev5_diff_match_files(struct ev5_diff *diff)
{
	struct matching matching = { diff };

	list_lone_files(&matching, EV5_BEFORE);
	list_lone_files(&matching, EV5_AFTER);
	pair_by_key(&matching, false);
	pair_by_key(&matching, true);
	pair_by_functions(&matching);
	pair_by_stem(&matching);
	free(matching.files[EV5_BEFORE].at);
	free(matching.files[EV5_AFTER].at);
	ev5_map_free(&matching.places);
}
