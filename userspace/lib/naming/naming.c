// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Gives locations their functions. The recorder does this last, so that it does not
 * disturb the program; a reader does it for whatever the recorder could not name.
 */
#include "naming/images.h"
#include "symbols/symtab.h"

struct unnamed {
	u64 object;
	u64 location;
	/* Of the instruction, which for a return address is the call before it. */
	u64 address;
	/* More than one for a zoom's bucket. */
	u64 bytes;
};

struct naming {
	struct ev5_images *images;
	struct ev5_profile *profile;
	const struct ev5_kernel *kernel;
	/* An object and an address to the symbol there. */
	struct ev5_map symbols;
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
	if (naming->images->keeps_symtabs) {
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
	const struct ev5_object *object = ev5_object_at(profile, first->object);

	if (!naming->kernel)
		return;
	if (strcmp(ev5_text(profile, object->build_id), naming->kernel->boot_id) != 0)
		ev5_profile_note(profile, "the kernel's functions have no names: the profile lacks them, and is from another boot");
	else if (!naming->kernel->kallsyms && !ev5_symtab_find(&naming->kernel->told, first->address))
		ev5_profile_note(profile, "the kernel's functions have no names: it is not known to be the running kernel, and perf's cache has no list of them; bring one with 'perf archive'");
	else if (naming->kernel->kallsyms && !read_kallsyms(naming, symtab, first, count))
		ev5_profile_note(profile, "the kernel's functions have no names: /proc/kallsyms hides their addresses (see kernel.kptr_restrict)");
}

static void load_symtab(struct naming *naming, struct ev5_symtab *symtab,
			const struct unnamed *first, size_t count)
{
	u64 id = first->object;
	const struct ev5_object *object = ev5_object_at(naming->profile, id);
	struct ev5_binary *binary = ev5_images_binary(naming->images, id);
	FILE *jit_map = ev5_image_of(naming->images, id)->jit_map;

	if (binary)
		ev5_symtab_load_elf(symtab, binary);
	else if (object->kind == EV5_OBJECT_KERNEL)
		load_kernel(naming, symtab, first, count);
	else if (jit_map && !fseek(jit_map, 0, SEEK_SET) && ev5_symtab_load_jit(symtab, jit_map))
		ev5_profile_note(naming->profile, "a JIT map gives some addresses several names; those are left unnamed");
}

static u64 symbol_for(struct naming *naming, u64 object, const struct ev5_range *range)
{
	struct ev5_profile *profile = naming->profile;
	u64 *id = ev5_map_at(&naming->symbols, object, range->start);

	if (!*id || (range->name && !ev5_symbol_at(profile, *id)->name))
		*id = ev5_profile_add(profile, EV5_SYMBOLS, &(struct ev5_symbol){
			.name = ev5_text_id(profile, range->name ?: ""),
			.object = object,
			.address = range->start,
			.size = range->end - range->start,
			.kernel_module = ev5_text_id(profile, range->module ?: ""),
		});
	return *id;
}

static const struct ev5_range *find_range(struct naming *naming, const struct ev5_symtab *symtab,
					  const struct unnamed *unnamed)
{
	bool in_kernel = ev5_object_at(naming->profile, unnamed->object)->kind == EV5_OBJECT_KERNEL;
	const struct ev5_range *range =
		in_kernel && naming->kernel ? ev5_symtab_find(&naming->kernel->told, unnamed->address) : NULL;

	if (unnamed->bytes <= 1)
		return range ?: ev5_symtab_find(symtab, unnamed->address);
	range = ev5_symtab_find_only(symtab, unnamed->address, unnamed->bytes);
	if (!range && symtab->ranges.count)
		ev5_profile_note_as(naming->profile, EV5_WIDE_BUCKET, "a bucket that does not lie in just one function has no name");
	return range;
}

/* They are of one object, in order of address. */
static void name_object(struct naming *naming, const struct unnamed *first, size_t count)
{
	struct ev5_image *image = ev5_image_of(naming->images, first->object);
	bool keep = naming->images->keeps_symtabs && !image->jit_map;
	struct ev5_symtab *symtab = image->symtab ?: ev5_alloc(1, sizeof(*symtab));

	if (!image->symtab)
		load_symtab(naming, symtab, first, count);
	for (const struct unnamed *next = first; next < first + count; next++) {
		const struct ev5_range *range = find_range(naming, symtab, next);

		if (range)
			ev5_profile_add(naming->profile, EV5_NAMES, &(struct ev5_name){
				next->location, symbol_for(naming, next->object, range)
			});
	}
	if (keep) {
		ev5_image_of(naming->images, first->object)->symtab = symtab;
		return;
	}
	ev5_symtab_free(symtab);
	free(symtab);
}

static int compare_unnamed(const void *left, const void *right)
{
	const struct unnamed *a = left, *b = right;

	return ev5_compare(a->object, b->object) ?: ev5_compare(a->address, b->address);
}

static struct unnamed *list_unnamed(struct naming *naming, size_t *count)
{
	struct ev5_profile *profile = naming->profile;
	u64 *symbols = ev5_symbols_by_location(profile);
	u64 bucket_bytes = ev5_profile_fact(profile, EV5_FACT_BUCKET_BYTES)->number;
	size_t rows = ev5_rows(profile, EV5_LOCATIONS);
	DECLARE_ARRAY(struct unnamed) list = {};

	for (size_t id = naming->images->locations_tried + 1; id < rows; id++) {
		const struct ev5_location *location = ev5_location_at(profile, id);
		u64 address;

		if (!ev5_symbol_at(profile, symbols[id])->name &&
		    ev5_images_address(naming->images, location, &address))
			*ev5_push(&list) = (struct unnamed){
				location->object, id, address - (location->kind == EV5_AFTER_CALL),
				location->kind == EV5_IN_BUCKET ? bucket_bytes : 1
			};
	}
	if (naming->images->keeps_symtabs)
		naming->images->locations_tried = rows - 1;
	free(symbols);
	ev5_sort(&list, compare_unnamed);
	*count = list.count;
	return list.at;
}

void ev5_name_locations(struct ev5_images *images, const struct ev5_kernel *kernel)
{
	struct naming naming = { images, images->profile, kernel };
	size_t count, first = 0;
	struct unnamed *list = list_unnamed(&naming, &count);

	for (size_t id = 1; id < ev5_rows(naming.profile, EV5_SYMBOLS); id++) {
		const struct ev5_symbol *symbol = ev5_symbol_at(naming.profile, id);

		*ev5_map_at(&naming.symbols, symbol->object, symbol->address) = id;
	}
	for (size_t next = 1; next <= count; next++) {
		if (next == count || list[next].object != list[first].object) {
			name_object(&naming, list + first, next - first);
			first = next;
		}
	}
	free(list);
	ev5_map_free(&naming.symbols);
}
