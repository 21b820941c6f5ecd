// SPDX-License-Identifier: LGPL-2.1-or-later
#include "naming/images.h"
#include "symbols/symtab.h"

#define MAX_ROOTS		8
#define MAX_MAPPINGS_SEARCHED	(1U << 16)

const char *ev5_boot_id(void)
{
	static char id[40];

	return *id ? id : ev5_read_file(id, sizeof(id), "/proc/sys/kernel/random/boot_id");
}

void ev5_images_put_away(struct ev5_images *images, u64 object)
{
	struct ev5_image *image = ev5_image_of(images, object);

	if (image->owned) {
		ev5_binary_close(image->binary);
		image->binary = NULL;
		image->sought = false;
	}
	if (image->symtab)
		ev5_symtab_free(image->symtab);
	free(image->symtab);
	image->symtab = NULL;
	ev5_symtab_free(&image->slots);
	image->has_slots = false;
}

void ev5_images_free(struct ev5_images *images)
{
	for (size_t object = 0; object < images->by_object.count; object++) {
		ev5_images_put_away(images, object);
		free(images->by_object.at[object].unnamed.at);
	}
	ev5_shelf_free(&images->shelf);
	ev5_map_free(&images->symbols);
	ev5_each(binary, &images->offered)
		ev5_binary_close(*binary);
	ev5_binary_close(images->kernel_core);
	ev5_finder_free(&images->finder);
	free(images->by_object.at);
	free(images->offered.at);
	*images = (struct ev5_images){};
}

int ev5_images_offer(struct ev5_images *images, const char *path)
{
	struct ev5_binary *binary;

	errno = 0;
	binary = ev5_binary_open(path);
	if (!binary)
		return ev5_fail("cannot take names from %s: %s", path,
				errno ? strerror(errno) : "it is not an ELF file");
	*ev5_push(&images->offered) = binary;
	return 0;
}

struct ev5_image *ev5_image_of(struct ev5_images *images, u64 object)
{
	ev5_reserve(&images->by_object, object + 1);
	images->by_object.count = ev5_max(images->by_object.count, object + 1);
	return &images->by_object.at[object];
}

/* Such as a file that perf has told only by its path, on another machine. */
static bool has_no_identity(const struct ev5_object *object)
{
	return object->kind == EV5_OBJECT_FILE && !object->build_id && !object->size;
}

static bool is_the_object(const struct ev5_profile *profile, const struct ev5_object *object,
			  const struct ev5_binary *binary)
{
	if (object->build_id)
		return !strcmp(binary->build_id, ev5_text(profile, object->build_id));
	return binary->size == object->size && binary->modified == object->modified;
}

static struct ev5_binary *find_offered(struct ev5_images *images, const struct ev5_object *object)
{
	ev5_each(binary, &images->offered)
		if (object->kind == EV5_OBJECT_TRACE || is_the_object(images->profile, object, *binary) ||
		    (has_no_identity(object) &&
		     !strcmp(basename((*binary)->path), basename(ev5_text(images->profile, object->path)))))
			return *binary;
	return NULL;
}

static struct ev5_binary *if_it_ran(const struct ev5_profile *profile, const struct ev5_object *object, struct ev5_binary *binary)
{
	if (binary && is_the_object(profile, object, binary))
		return binary;
	ev5_binary_close(binary);
	return NULL;
}

/* A process that has mapped it may still run, in a container. */
static struct ev5_binary *open_in_root(const struct ev5_profile *profile, u64 id)
{
	const struct ev5_object *object = ev5_object_at(profile, id);
	struct ev5_binary *binary = NULL;
	size_t tries = 0;

	for (size_t row = ev5_min(ev5_rows(profile, EV5_MAPPINGS), MAX_MAPPINGS_SEARCHED); !binary && --row && tries < MAX_ROOTS;) {
		struct ev5_words root;
		char *path;

		if (ev5_mapping_at(profile, row)->object != id)
			continue;
		tries++;
		root = ev5_words("/proc/%llu/root", ev5_mapping_at(profile, row)->pid);
		path = ev5_format("%s%s", root.text, ev5_text(profile, object->path));
		binary = if_it_ran(profile, object, ev5_binary_open(path));
		free(path);
		if (binary)
			ev5_binary_debug(binary, root.text);
	}
	return binary;
}

static struct ev5_binary *open_copy(struct ev5_images *images, u64 id)
{
	const struct ev5_profile *profile = images->profile;
	const char *build_id = ev5_text(profile, ev5_object_at(profile, id)->build_id);

	return (*build_id && ev5_is_from_perf(profile) ? ev5_perf_cached_binary(build_id) : NULL) ?:
	       open_in_root(profile, id) ?: ev5_binary_from_afar(&images->finder, EV5_FILE_CODE, build_id, true);
}

static struct ev5_binary *open_object(struct ev5_images *images, u64 id, const char *key)
{
	struct ev5_profile *profile = images->profile;
	const struct ev5_object *object = ev5_object_at(profile, id);
	const char *path = ev5_text(profile, object->path), *build_id = ev5_text(profile, object->build_id);
	bool is_file = object->kind == EV5_OBJECT_FILE;
	struct ev5_binary *binary = is_file ? ev5_binary_open(path) : ev5_binary_open_vdso(), *copy;

	if (binary && is_the_object(profile, object, binary))
		return binary;
	copy = open_copy(images, id);
	if (binary && has_no_identity(object))
		ev5_profile_note_as(profile, EV5_UNPROVEN_BINARY, "nothing shows that %s is the file that ran, so it is not used",
				    path);
	else if (binary && is_file && !copy)
		ev5_profile_note(profile, "%s is not the file that ran (its %s differs), so it is not used",
				 path, object->build_id ? "build id" : "size or date");
	ev5_binary_close(binary);
	return copy ?: ev5_binary_from_afar(&images->finder, EV5_FILE_DEBUG, key, false) ?: ev5_debug_by_build_id(build_id, "") ?:
	       ev5_binary_from_afar(&images->finder, EV5_FILE_DEBUG, build_id, true);
}

static void seek(struct ev5_images *images, u64 id, struct ev5_image *image)
{
	const struct ev5_object *object = ev5_object_at(images->profile, id);
	struct ev5_words key = ev5_file_key(ev5_text(images->profile, object->build_id), object->size, object->modified);

	/* An archive tells the files that have no identity apart by their rows. */
	key = has_no_identity(object) || object->kind == EV5_OBJECT_TRACE ? ev5_words("0-0-%llx", id) : key;
	image->sought = true;
	if (object->kind == EV5_OBJECT_FILE || object->kind == EV5_OBJECT_TRACE)
		image->binary = find_offered(images, object);
	image->owned = !image->binary;
	if (!image->binary && images->finder.archives.count)
		image->binary = ev5_binary_from_afar(&images->finder, EV5_FILE_CODE, key.text, false);
	if (!image->binary && (object->kind == EV5_OBJECT_FILE || object->kind == EV5_OBJECT_VDSO))
		image->binary = open_object(images, id, key.text);
	if (!image->binary)
		return;
	image->binary->finder = &images->finder;
	if (image->binary->debug)
		ev5_binary_use_debug(image->binary, image->binary->debug);
	ev5_finder_keep(&images->finder, image->binary->lacks_code ? EV5_FILE_DEBUG : EV5_FILE_CODE, key.text, image->binary->fd);
}

struct ev5_binary *ev5_images_binary(struct ev5_images *images, u64 id)
{
	const struct ev5_object *object = ev5_object_at(images->profile, id);
	struct ev5_image *image = ev5_image_of(images, id);

	if (!image->sought)
		seek(images, id, image);
	return image->owned && object->kind == EV5_OBJECT_FILE ? ev5_shelf_take(&images->shelf, image->binary) : image->binary;
}

struct ev5_binary *ev5_images_require(struct ev5_images *images, u64 id)
{
	const struct ev5_object *object = ev5_object_at(images->profile, id);
	struct ev5_binary *binary = ev5_images_binary(images, id);

	if (!binary && object->kind == EV5_OBJECT_FILE)
		ev5_profile_note_as(images->profile, EV5_NO_BINARY, "no copy of %s as it ran is at hand",
				    ev5_text(images->profile, object->path));
	return binary;
}

/* An object's segments are written together. */
static void index_segments(struct ev5_images *images)
{
	while (++images->segments_seen < ev5_rows(images->profile, EV5_SEGMENTS)) {
		u64 object = ev5_segment_at(images->profile, images->segments_seen)->object;
		struct ev5_image *image = ev5_image_of(images, object);

		image->first_segment = image->first_segment ?: images->segments_seen;
		image->segments++;
	}
	images->segments_seen--;
}

const struct ev5_segment *ev5_images_segments(struct ev5_images *images, u64 object, size_t *count)
{
	index_segments(images);
	*count = ev5_image_of(images, object)->segments;
	return ev5_segment_at(images->profile, ev5_image_of(images, object)->first_segment);
}

bool ev5_images_address(struct ev5_images *images, const struct ev5_location *location,
			u64 *address)
{
	u64 kind = ev5_object_at(images->profile, location->object)->kind;
	const struct ev5_binary *binary;
	const struct ev5_segment *segment;
	size_t count;

	*address = location->offset;
	if (kind != EV5_OBJECT_FILE && kind != EV5_OBJECT_VDSO)
		return true;
	segment = ev5_images_segments(images, location->object, &count);
	for (size_t i = 0; i < count; i++, segment++) {
		/* A return address may lie just past the end. */
		if (location->offset - (location->kind == EV5_AFTER_CALL) - segment->offset <
		    segment->size) {
			*address += segment->address - segment->offset;
			return true;
		}
	}
	/* The recorder could not open it, but it may have turned up since. */
	binary = count ? NULL : ev5_images_binary(images, location->object);
	return binary && !binary->lacks_code && ev5_binary_address(binary, location->offset, address);
}

void ev5_disassemble(struct ev5_disassembler *disassembler, struct ev5_images *images, u64 id, u64 address,
		     struct ev5_instruction *instruction)
{
	const struct ev5_object *object = ev5_object_at(images->profile, id);
	struct ev5_binary *binary = ev5_images_require(images, id);
	struct ev5_code code = { .address = address };

	if (object->kind == EV5_OBJECT_KERNEL &&
	    !strcmp(ev5_text(images->profile, object->build_id), ev5_boot_id())) {
		images->kernel_core = images->kernel_core ?: ev5_binary_open("/proc/kcore");
		binary = images->kernel_core;
	}
	if (binary) {
		code.machine = binary->machine;
		code.available = ev5_binary_read(binary, address, code.bytes, sizeof(code.bytes));
	}
	ev5_disassemble_code(disassembler, &code, instruction);
}
