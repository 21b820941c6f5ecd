// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Gives locations their functions. The recorder does this as late as it can, so that
 * it does not disturb the program; a reader does it for whatever the recorder could not name.
 */
#include "naming/images.h"
#include "symbols/symtab.h"

struct unnamed {
	u64 location;
	/* Of the instruction, which for a return address is the call before it. */
	u64 address;
	/* More than one for a zoom's bucket. */
	u64 bytes;
};

struct naming {
	struct ev5_images *images;
	struct ev5_profile *profile;
	u64 object;
	const struct ev5_kernel *kernel;
	bool wants_all;
};

u64 *ev5_symbols_by_location(const struct ev5_profile *profile)
{
	u64 *symbols = ev5_alloc(ev5_rows(profile, EV5_LOCATIONS), sizeof(*symbols));

	for (size_t id = 1; id < ev5_rows(profile, EV5_NAMES); id++)
		symbols[ev5_name_at(profile, id)->location] = ev5_name_at(profile, id)->symbol;
	return symbols;
}

void ev5_kernel_take_running(struct ev5_kernel *kernel)
{
	ev5_kernel_free(kernel);
	snprintf(kernel->boot_id, sizeof(kernel->boot_id), "%s", ev5_boot_id());
	kernel->kallsyms = ev5_copy("/proc/kallsyms");
	kernel->modules = ev5_read_whole("/proc/modules");
}

void ev5_kernel_free(struct ev5_kernel *kernel)
{
	free(kernel->kallsyms);
	free(kernel->modules);
	ev5_symtab_free(&kernel->told);
	*kernel = (struct ev5_kernel){};
}

/* A table that is kept must answer for any address. */
static bool read_kallsyms(struct naming *naming, struct ev5_symtab *symtab,
			  const struct unnamed *first, size_t count)
{
	struct ev5_stretch *wanted = ev5_alloc(count, sizeof(*wanted));
	FILE *file = ev5_unless_starved(fopen(naming->kernel->kallsyms, "re"));
	u64 shift = naming->kernel->shift;
	bool found;

	for (size_t i = 0; i < count; i++)
		wanted[i] = (struct ev5_stretch){ first[i].address + shift, first[i].address + shift + first[i].bytes };
	if (naming->images->keeps_symtabs || naming->wants_all) {
		wanted[0] = (struct ev5_stretch){ 0, UINT64_MAX };
		count = 1;
	}
	found = file && ev5_symtab_load_kernel(symtab, file, wanted, count, naming->kernel->modules);
	ev5_symtab_move(symtab, -shift);
	if (file)
		fclose(file);
	free(wanted);
	return found;
}

static void load_kernel(struct naming *naming, struct ev5_symtab *symtab,
			const struct unnamed *first, size_t count)
{
	struct ev5_profile *profile = naming->profile;
	const struct ev5_object *object = ev5_object_at(profile, naming->object);

	if (!naming->kernel)
		return;
	if (strcmp(ev5_text(profile, object->build_id), naming->kernel->boot_id) != 0)
		ev5_profile_note(profile, "the kernel's functions have no names: the profile lacks them, and is from another boot");
	else if (!naming->kernel->kallsyms && !ev5_symtab_find(&naming->kernel->told, first->address))
		ev5_profile_note(profile, "the kernel's functions have no names: it is not known to be the running kernel, and perf's cache has no list of them; bring one with 'perf archive'");
	else if (naming->kernel->kallsyms && !read_kallsyms(naming, symtab, first, count))
		ev5_profile_note(profile, "the kernel's functions have no names: /proc/kallsyms hides their addresses (see kernel.kptr_restrict)");
}

static void load_symtab(struct naming *naming, struct ev5_symtab *symtab, const struct ev5_namers *namers,
			const struct unnamed *first, size_t count)
{
	const struct ev5_object *object = ev5_object_at(naming->profile, naming->object);
	struct ev5_binary *binary = namers->binary ?: ev5_images_binary(naming->images, naming->object);

	if (binary)
		ev5_symtab_load_elf(symtab, binary);
	else if (object->kind == EV5_OBJECT_KERNEL)
		load_kernel(naming, symtab, first, count);
	else if (namers->jit_map && ev5_symtab_load_jit(symtab, namers->jit_map))
		ev5_profile_note(naming->profile, "a JIT map gives some addresses several names; those are left unnamed");
}

static u64 symbol_for(struct naming *naming, const struct ev5_range *range)
{
	struct ev5_profile *profile = naming->profile;
	u64 *id = ev5_map_at(&naming->images->symbols, naming->object, range->start);

	if (!*id || (range->name && !ev5_symbol_at(profile, *id)->name))
		*id = ev5_profile_add(profile, EV5_SYMBOLS, &(struct ev5_symbol){
			.name = ev5_text_id(profile, range->name ?: ""),
			.object = naming->object,
			.address = range->start,
			.size = range->end - range->start,
			.kernel_module = ev5_text_id(profile, range->module ?: ""),
		});
	return *id;
}

static const struct ev5_range *find_range(struct naming *naming, const struct ev5_symtab *symtab,
					  const struct unnamed *unnamed)
{
	bool in_kernel = ev5_object_at(naming->profile, naming->object)->kind == EV5_OBJECT_KERNEL;
	const struct ev5_range *range =
		in_kernel && naming->kernel ? ev5_symtab_find(&naming->kernel->told, unnamed->address) : NULL;

	if (unnamed->bytes <= 1)
		return range ?: ev5_symtab_find(symtab, unnamed->address);
	range = ev5_symtab_find_only(symtab, unnamed->address, unnamed->bytes);
	if (!range && symtab->ranges.count)
		ev5_profile_note_as(naming->profile, EV5_WIDE_BUCKET, "a bucket that does not lie in just one function has no name");
	return range;
}

/* They are in order of address. */
static void name_all(struct naming *naming, const struct ev5_namers *namers, const struct unnamed *first, size_t count)
{
	struct ev5_image *image = ev5_image_of(naming->images, naming->object);
	struct ev5_symtab *symtab = image->symtab;

	if (!symtab) {
		symtab = ev5_alloc(1, sizeof(*symtab));
		image->symtab = symtab;
		load_symtab(naming, symtab, namers, first, count);
	}
	for (const struct unnamed *next = first; next < first + count; next++) {
		const struct ev5_range *range = find_range(naming, symtab, next);

		if (range)
			ev5_profile_add(naming->profile, EV5_NAMES, &(struct ev5_name){ next->location, symbol_for(naming, range) });
	}
}

static int compare_unnamed(const void *left, const void *right)
{
	const struct unnamed *a = left, *b = right;

	return ev5_compare(a->address, b->address) ?: ev5_compare(a->location, b->location);
}

/* Takes in the profile's new rows. Only those that were there from the start can have names already. */
static void catch_up(struct ev5_images *images)
{
	const struct ev5_profile *profile = images->profile;
	u64 *symbols = images->locations_seen ? NULL : ev5_symbols_by_location(profile);

	while (images->locations_seen + 1 < ev5_rows(profile, EV5_LOCATIONS)) {
		size_t id = ++images->locations_seen;
		struct ev5_image *image = ev5_image_of(images, ev5_location_at(profile, id)->object);

		if (!symbols || !ev5_symbol_at(profile, symbols[id])->name)
			*ev5_push(&image->unnamed) = id;
	}
	free(symbols);
	while (images->symbols_seen + 1 < ev5_rows(profile, EV5_SYMBOLS)) {
		const struct ev5_symbol *symbol = ev5_symbol_at(profile, ++images->symbols_seen);

		*ev5_map_at(&images->symbols, symbol->object, symbol->address) = images->symbols_seen;
	}
}

bool ev5_lacks_names(struct ev5_images *images, u64 object)
{
	catch_up(images);
	return ev5_image_of(images, object)->unnamed.count;
}

void ev5_name_object(struct ev5_images *images, u64 object, const struct ev5_namers *namers)
{
	struct naming naming = { images, images->profile, object, namers->kernel };
	u64 bucket_bytes = ev5_profile_fact(images->profile, EV5_FACT_BUCKET_BYTES)->number;
	DECLARE_ARRAY(struct unnamed) list = {};

	if (!ev5_lacks_names(images, object))
		return;
	for (size_t i = 0; i < ev5_image_of(images, object)->unnamed.count; i++) {
		u64 address, id = ev5_image_of(images, object)->unnamed.at[i];
		const struct ev5_location *location = ev5_location_at(images->profile, id);

		if (ev5_images_address(images, location, &address))
			*ev5_push(&list) = (struct unnamed){
				id, address - (location->kind == EV5_AFTER_CALL), location->kind == EV5_IN_BUCKET ? bucket_bytes : 1
			};
	}
	ev5_image_of(images, object)->unnamed.count = 0;
	ev5_sort(&list, compare_unnamed);
	if (list.count)
		name_all(&naming, namers, list.at, list.count);
	free(list.at);
	/* A JIT's map grows. */
	if (!images->keeps_symtabs || ev5_object_at(images->profile, object)->kind == EV5_OBJECT_ANONYMOUS)
		ev5_images_put_away(images, object);
}

void ev5_name_locations(struct ev5_images *images, const struct ev5_kernel *kernel)
{
	for (size_t object = 0; object < ev5_rows(images->profile, EV5_OBJECTS); object++)
		ev5_name_object(images, object, &(struct ev5_namers){ kernel });
}

/* The kernel's code is at hand only if it is the running one. */
static void load_whole_symtab(struct ev5_images *images, u64 object)
{
	struct ev5_symtab *symtab = ev5_alloc(1, sizeof(*symtab));
	struct ev5_kernel kernel = {};

	ev5_image_of(images, object)->symtab = symtab;
	if (ev5_object_at(images->profile, object)->kind == EV5_OBJECT_KERNEL)
		ev5_kernel_take_running(&kernel);
	load_symtab(&(struct naming){ images, images->profile, object, &kernel, true }, symtab, &(struct ev5_namers){}, &(struct unnamed){}, 1);
	ev5_kernel_free(&kernel);
}

const struct ev5_range *ev5_target_of(struct ev5_images *images, u64 object, const struct ev5_instruction *instruction)
{
	struct ev5_binary *binary = ev5_images_binary(images, object);
	struct ev5_image *image = ev5_image_of(images, object);
	const struct ev5_range *range;

	if (!instruction->target)
		return NULL;
	if (!image->symtab)
		load_whole_symtab(images, object);
	if (instruction->is_indirect && binary && !image->has_slots) {
		image->has_slots = true;
		ev5_symtab_load_slots(&image->slots, image->symtab, binary);
	}
	range = ev5_symtab_find(instruction->is_indirect ? &image->slots : image->symtab, instruction->target);
	return range && range->name ? range : NULL;
}
