// SPDX-License-Identifier: LGPL-2.1-or-later
#include <unistd.h>

#include "base/quantity.h"
#include "resolve/objects.h"

#define DELETED		" (deleted)"
/* Longer than changes and samples wait for the module's table. */
#define RETIREMENT_NS	(3 * NS_PER_S)

static struct ev5_mapped *create(struct ev5_objects *objects, enum ev5_object_kind kind,
				 const char *path, const char *build_id)
{
	struct ev5_mapped *mapped;

	ev5_reserve(&objects->all, objects->all.count + 1);
	mapped = ev5_alloc(1, sizeof(*mapped));
	*ev5_push(&objects->all) = mapped;
	mapped->kind = kind;
	mapped->serial = ++objects->serials;
	mapped->needed_ns = objects->now;
	mapped->jit.directory = -1;
	mapped->path = ev5_copy(path);
	mapped->build_id = ev5_copy(build_id);
	return mapped;
}

static void close_jit(struct ev5_objects *objects, struct ev5_jit *jit)
{
	objects->jit_descriptors -= (jit->directory >= 0) + (jit->log && jit->log->fd >= 0);
	if (jit->log)
		ev5_jit_log_shut(jit->log);
	if (jit->directory < 0)
		return;
	close(jit->directory);
	jit->directory = -1;
}

static void destroy(struct ev5_objects *objects, struct ev5_mapped *mapped)
{
	close_jit(objects, &mapped->jit);
	free(mapped->jit.log);
	ev5_binary_close(mapped->binary);
	free(mapped->path);
	free(mapped->build_id);
	free(mapped);
}

void ev5_objects_free(struct ev5_objects *objects)
{
	ev5_each(each, &objects->all)
		destroy(objects, *each);
	free(objects->all.at);
	ev5_images_free(&objects->images);
	ev5_shelf_free(&objects->shelf);
	ev5_strings_free(&objects->keys);
	ev5_map_free(&objects->by_key);
}

void ev5_objects_forget_rows(struct ev5_objects *objects)
{
	ev5_each(mapped, &objects->all) {
		(*mapped)->row = 0;
		if ((*mapped)->jit.log)
			ev5_jit_log_forget_rows((*mapped)->jit.log);
	}
	ev5_images_free(&objects->images);
	objects->images.profile = objects->profile;
}

struct ev5_binary *ev5_objects_binary(struct ev5_objects *objects, const struct ev5_mapped *mapped)
{
	return mapped->kind == EV5_OBJECT_FILE ? ev5_shelf_take(&objects->shelf, mapped->binary) : mapped->binary;
}

/* One that was written to is no longer the file that ran. */
static struct ev5_binary *intact_binary(struct ev5_objects *objects, const struct ev5_mapped *mapped)
{
	struct ev5_binary *binary = mapped ? ev5_objects_binary(objects, mapped) : NULL;

	return binary && !ev5_binary_was_touched(binary) ? binary : NULL;
}

static struct ev5_mapped *find(struct ev5_objects *objects, const char *path, const char *identity)
{
	return (void *)ev5_map_get(&objects->by_key, ev5_intern(&objects->keys, path),
				   ev5_intern(&objects->keys, identity));
}

static struct ev5_mapped *remember(struct ev5_objects *objects, const char *path,
				   const char *identity, struct ev5_mapped *mapped)
{
	*ev5_map_at(&objects->by_key, ev5_intern(&objects->keys, path),
		    ev5_intern(&objects->keys, identity)) = (uintptr_t)mapped;
	return mapped;
}

static bool must_stay(const struct ev5_objects *objects, const struct ev5_mapped *mapped)
{
	return mapped->in_use || mapped->row || objects->special[mapped->kind] == mapped;
}

void ev5_objects_sweep(struct ev5_objects *objects)
{
	struct ev5_strings keys = objects->keys;
	struct ev5_map by_key = objects->by_key;
	size_t kept = 0;

	objects->keys = (struct ev5_strings){};
	objects->by_key = (struct ev5_map){};
	ev5_each_slot(slot, &by_key)
		if (slot->value && must_stay(objects, (void *)slot->value))
			remember(objects, ev5_string(&keys, slot->a), ev5_string(&keys, slot->b),
				 (void *)slot->value);
	ev5_strings_free(&keys);
	ev5_map_free(&by_key);
	ev5_each(each, &objects->all) {
		if (!must_stay(objects, *each)) {
			destroy(objects, *each);
			continue;
		}
		(*each)->in_use = false;
		objects->all.at[kept++] = *each;
	}
	objects->all.count = kept;
}

struct ev5_mapped *ev5_objects_special(struct ev5_objects *objects, enum ev5_object_kind kind)
{
	static const char *const names[] = {
		[EV5_OBJECT_UNKNOWN] = "[unknown]",
		[EV5_OBJECT_VDSO] = "[vdso]",
		[EV5_OBJECT_KERNEL] = "[kernel]",
		[EV5_OBJECT_TRACE] = "[trace]",
		[EV5_OBJECT_CUT] = "[cut]",
		[EV5_OBJECT_AMBIGUOUS] = "[ambiguous]",
	};
	struct ev5_mapped *mapped = objects->special[kind];

	if (mapped)
		return mapped;
	mapped = create(objects, kind, names[kind], kind == EV5_OBJECT_KERNEL ? objects->producer->kernel.boot_id : "");
	objects->special[kind] = mapped;
	return mapped;
}

/* A tool such as patchelf moves the code in a file, and keeps the build id. */
static bool has_same_layout(const struct ev5_binary *a, const struct ev5_binary *b)
{
	return a->size == b->size && a->segments.count && a->segments.count == b->segments.count &&
	       !memcmp(a->segments.at, b->segments.at, a->segments.count * sizeof(*a->segments.at));
}

/* Copies of one build under one path, as in several containers, are one object. */
static struct ev5_mapped *adopt(struct ev5_objects *objects, const char *path,
				struct ev5_binary *binary)
{
	struct ev5_mapped *mapped = *binary->build_id ? find(objects, path, binary->build_id) : NULL;

	if (intact_binary(objects, mapped)) {
		ev5_binary_close(binary);
		return mapped;
	}
	if (mapped && has_same_layout(mapped->binary, binary)) {
		/* In place, as the unwinder knows a binary by its address. */
		struct ev5_binary fresh = *binary;

		ev5_binary_let_go(mapped->binary);
		*binary = *mapped->binary;
		*mapped->binary = fresh;
		ev5_binary_close(binary);
		ev5_objects_binary(objects, mapped);
		return mapped;
	}
	mapped = create(objects, EV5_OBJECT_FILE, path, binary->build_id);
	mapped->binary = binary;
	ev5_objects_binary(objects, mapped);
	return *binary->build_id ? remember(objects, path, binary->build_id, mapped) : mapped;
}

static bool is_anonymous(const char *path)
{
	static const char *const prefixes[] = {
		"//anon", "/dev/zero", "/anon_hugepage", "/SYSV", "/memfd:",
	};

	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (!strncmp(path, prefixes[i], strlen(prefixes[i])))
			return true;
	return *path != '/';
}

static struct ev5_binary *open_mapped(struct ev5_objects *objects, const struct ev5_change *map, const char *path,
				      u32 relative)
{
	const struct ev5_lookups *lookups = objects->producer->lookups;

	return lookups->open_mapped ? lookups->open_mapped(objects->producer, map, path, relative) : NULL;
}

static struct ev5_mapped *mapped_vdso(struct ev5_objects *objects, const struct ev5_change *map)
{
	if (!objects->special[EV5_OBJECT_VDSO])
		ev5_objects_special(objects, EV5_OBJECT_VDSO)->binary = open_mapped(objects, map, map->name, 0);
	return objects->special[EV5_OBJECT_VDSO];
}

static struct ev5_mapped *mapped_file(struct ev5_objects *objects, const struct ev5_change *map,
				      const char *path, u32 relative)
{
	struct ev5_words identity = ev5_words("inode %llu %s", map->inode, map->build_id ?: "");
	struct ev5_mapped *mapped = find(objects, path, identity.text);
	struct ev5_binary *binary = NULL;

	if (intact_binary(objects, mapped))
		return mapped;
	if (*path == '/')
		binary = open_mapped(objects, map, path, relative);
	if (binary)
		mapped = adopt(objects, path, binary);
	else if (is_anonymous(path))
		return NULL;
	else if (!mapped || mapped->binary)
		mapped = create(objects, EV5_OBJECT_FILE, path, map->build_id ?: "");
	return remember(objects, path, identity.text, mapped);
}

struct ev5_mapped *ev5_objects_mapped(struct ev5_objects *objects, const struct ev5_change *map,
				      u32 relative)
{
	size_t length = strlen(map->name);
	struct ev5_mapped *mapped;
	char *path;

	/* A 32-bit task has another vdso than this process. */
	if (!strcmp(map->name, "[vdso]") && map->start > UINT32_MAX)
		return mapped_vdso(objects, map);
	if (length > strlen(DELETED) && !strcmp(map->name + length - strlen(DELETED), DELETED) && access(map->name, F_OK))
		length -= strlen(DELETED);
	path = ev5_format("%.*s", (int)length, map->name);
	mapped = mapped_file(objects, map, path, relative);
	free(path);
	if (mapped) {
		mapped->in_use = true;
		mapped->needed_ns = objects->now;
	}
	return mapped;
}

static void count_descriptor(struct ev5_objects *objects, struct ev5_jit *jit)
{
	if (++objects->jit_descriptors <= ev5_shelf_limit(&objects->shelf))
		return;
	close_jit(objects, jit);
	ev5_profile_note(objects->profile, "more than %zu processes had a jitdump, or JIT code in a container, at once, and the others' has no names; raise the limit on open files",
			 ev5_shelf_limit(&objects->shelf));
}

struct ev5_mapped *ev5_objects_anonymous(struct ev5_objects *objects, u32 pid, u64 began)
{
	struct ev5_mapped *mapped = create(objects, EV5_OBJECT_ANONYMOUS, "[anon]", "");
	struct ev5_producer *producer = objects->producer;

	mapped->jit.pid = pid;
	if (producer->lookups->open_jit_folder)
		mapped->jit.directory = producer->lookups->open_jit_folder(producer, &mapped->jit.pid);
	mapped->jit.began = began;
	if (mapped->jit.directory >= 0)
		count_descriptor(objects, &mapped->jit);
	return mapped;
}

void ev5_objects_take_jitdump(struct ev5_objects *objects, struct ev5_mapped *anonymous, const struct ev5_change *map)
{
	const struct ev5_lookups *lookups = objects->producer->lookups;
	int fd = lookups->open_jitdump && !anonymous->jit.log ? lookups->open_jitdump(objects->producer, map) : -1;

	if (fd < 0)
		return;
	anonymous->jit.log = ev5_jit_log_open(fd, objects->producer);
	count_descriptor(objects, &anonymous->jit);
}

u64 ev5_objects_row(struct ev5_objects *objects, struct ev5_mapped *mapped)
{
	const struct ev5_binary *binary = mapped->binary ?: &(struct ev5_binary){};
	struct ev5_profile *profile = objects->profile;

	if (mapped->row)
		return mapped->row;
	mapped->row = ev5_profile_add(profile, EV5_OBJECTS, &(struct ev5_object){
		.kind = mapped->kind,
		.path = ev5_text_id(profile, mapped->path),
		.build_id = ev5_text_id(profile, mapped->binary ? binary->build_id : mapped->build_id),
		.size = binary->size,
		.modified = binary->modified,
		.machine = binary->machine,
	});
	ev5_each(load, &binary->segments)
		ev5_profile_add(profile, EV5_SEGMENTS,
				&(struct ev5_segment){ mapped->row, load->offset, load->address, load->size });
	return mapped->row;
}

static void name_by_symbols(struct ev5_objects *objects, const struct ev5_mapped *mapped)
{
	struct ev5_namers namers = { &objects->producer->kernel };

	if (!mapped->row || !ev5_lacks_names(&objects->images, mapped->row))
		return;
	namers.binary = intact_binary(objects, mapped);
	namers.jit_map = mapped->kind == EV5_OBJECT_ANONYMOUS ? ev5_jit_open_map(&mapped->jit, objects->producer, objects->profile) : NULL;
	ev5_name_object(&objects->images, mapped->row, &namers);
	if (namers.jit_map)
		fclose(namers.jit_map);
}

/* A jitdump has times, so its word comes last. */
static void name(struct ev5_objects *objects, const struct ev5_mapped *mapped)
{
	name_by_symbols(objects, mapped);
	if (mapped->jit.log)
		ev5_jit_log_name(mapped->jit.log, objects->profile);
}

void ev5_objects_name(struct ev5_objects *objects)
{
	ev5_each(mapped, &objects->all)
		name(objects, *mapped);
}

static void retire(struct ev5_objects *objects, struct ev5_mapped *mapped)
{
	name(objects, mapped);
	if (mapped->row)
		ev5_images_put_away(&objects->images, mapped->row);
	if (mapped->binary)
		ev5_binary_let_go(mapped->binary);
	close_jit(objects, &mapped->jit);
	mapped->needed_ns = 0;
}

/* A late sample may have woken one that was let go. */
void ev5_objects_retire(struct ev5_objects *objects)
{
	ev5_each(each, &objects->all) {
		struct ev5_mapped *mapped = *each;
		bool is_held = mapped->needed_ns || (mapped->binary && (mapped->binary->shelf || mapped->binary->pin));

		if (is_held && objects->special[mapped->kind] != mapped && objects->now - mapped->needed_ns > RETIREMENT_NS)
			retire(objects, mapped);
	}
}
