// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A profile knows what ran, where perf wants addresses and finds that out for
 * itself. So each piece of code gets a window in an address space, for good: at
 * its real address if that is free, else at one that no program can have. No
 * exec, reused address or merged host can then make perf take one for another.
 */
#include "base/text.h"
#include "export/perf.h"

#define PAGE_BYTES		4096
#define MAX_WINDOW		(1ULL << 31)
#define USER_END		(1ULL << 56)
#define KERNEL_START		(-USER_END)

/* Its windows are in order of address. */
struct space {
	DECLARE_ARRAY(struct ev5_window) windows;
	u64 lowest;
	u64 end;
	u64 spare;
};

/* What perf is to open for an object. */
struct object_file {
	bool sought;
	/* NULL if there is none. */
	char *path;
	const char *build_id;
	bool stands_in;
};

enum window_kind { WHOLE_MAPPING, ONE_FUNCTION, ONE_PAGE, ONE_PLACE };

struct ev5_perf_layout {
	struct ev5_perf_file *file;
	struct ev5_view *view;
	struct ev5_stand_ins stand_ins;
	struct object_file *objects;
	struct space kernel;
	bool has_kernel;
	DECLARE_ARRAY(struct space) spaces;
	/* From perf's process id to its space, from 1; the kernel's is 0. */
	struct ev5_map space_ids;
	/* From a space and what a window shows to the window's start. */
	struct ev5_map windows;
	/* From a space and a location to its address. */
	struct ev5_map addresses;
	/* Sizes of kernel symbols: by function, as a set, and the next to try for a true size. */
	struct ev5_map given_sizes;
	struct ev5_map taken_sizes;
	struct ev5_map next_sizes;
	/* From an object and a pid, or no pid, to its last mapping; and to the ones before. */
	struct ev5_map last_mappings;
	u32 (*mappings_before)[2];
};

/* A location on its way to an address. */
struct place {
	u64 space;
	u64 object;
	const struct ev5_function *function;
	/* Of the instruction, which for a return address is the call before it. */
	u64 offset;
	u64 real_address;
	u64 mapping;
	/* None unless the instruction lies within it, @into_symbol bytes from its start. */
	u64 symbol;
	u64 into_symbol;
};

#define ANY_PID		UINT64_MAX

struct ev5_perf_layout *ev5_perf_layout_open(struct ev5_perf_file *file, const char *folder)
{
	struct ev5_perf_layout *layout = ev5_alloc(1, sizeof(*layout));
	const struct ev5_profile *profile = &file->view->profile;

	*layout = (struct ev5_perf_layout){
		.file = file,
		.view = file->view,
		.objects = ev5_alloc(ev5_rows(profile, EV5_OBJECTS), sizeof(*layout->objects)),
		.kernel = { {}, KERNEL_START, EV5_PERF_NO_KERNEL, EV5_PERF_KERNEL_HALF },
		.mappings_before = ev5_alloc(ev5_rows(profile, EV5_MAPPINGS),
					     sizeof(*layout->mappings_before)),
	};
	ev5_stand_ins_init(&layout->stand_ins, file->view, folder);
	for (size_t id = 1; id < ev5_rows(profile, EV5_MAPPINGS); id++) {
		const struct ev5_mapping *mapping = ev5_mapping_at(profile, id);

		for (int any = 0; any < 2; any++) {
			u64 *last = ev5_map_at(&layout->last_mappings, mapping->object,
					       any ? ANY_PID : (u32)mapping->pid);

			layout->mappings_before[id][any] = *last;
			*last = id;
		}
	}
	return layout;
}

int ev5_perf_layout_close(struct ev5_perf_layout *layout)
{
	int err = layout->stand_ins.err;

	for (size_t id = 0; id < ev5_rows(&layout->view->profile, EV5_OBJECTS); id++)
		free(layout->objects[id].path);
	ev5_each(space, &layout->spaces)
		free(space->windows.at);
	free(layout->spaces.at);
	free(layout->kernel.windows.at);
	free(layout->objects);
	free(layout->mappings_before);
	ev5_map_free(&layout->space_ids);
	ev5_map_free(&layout->windows);
	ev5_map_free(&layout->given_sizes);
	ev5_map_free(&layout->taken_sizes);
	ev5_map_free(&layout->next_sizes);
	ev5_map_free(&layout->addresses);
	ev5_map_free(&layout->last_mappings);
	ev5_stand_ins_free(&layout->stand_ins);
	free(layout);
	return err;
}

/* Returns where the window has gone. */
static u64 claim(struct space *space, struct ev5_window wanted)
{
	size_t rank = ev5_rank_in(&space->windows, wanted.start);
	const struct ev5_window *all = space->windows.at;
	u64 lowest = rank ? all[rank - 1].start + all[rank - 1].size : space->lowest;
	u64 end = rank < space->windows.count ? all[rank].start : space->end;

	if (wanted.start < lowest || wanted.start >= end || wanted.size > end - wanted.start) {
		wanted.start = space->spare;
		space->spare += (wanted.size + PAGE_BYTES) / PAGE_BYTES * PAGE_BYTES;
		return wanted.start;
	}
	ev5_reserve(&space->windows, space->windows.count + 1);
	memmove(space->windows.at + rank + 1, space->windows.at + rank,
		(space->windows.count++ - rank) * sizeof(wanted));
	space->windows.at[rank] = wanted;
	return wanted.start;
}

static u64 *window_at(struct ev5_perf_layout *layout, const struct place *place,
		      enum window_kind kind, u64 which)
{
	return ev5_map_at(&layout->windows, (place->space << 2 | kind) << 32 | place->object, which);
}

/* After a fork, only the parent may have the row. */
static u64 find_mapping(const struct ev5_perf_layout *layout, const struct place *place, u32 pid)
{
	for (int any = 0; any < 2; any++) {
		u64 id = ev5_map_get(&layout->last_mappings, place->object, any ? ANY_PID : pid);

		for (; id; id = layout->mappings_before[id][any]) {
			const struct ev5_mapping *mapping = ev5_mapping_at(&layout->view->profile, id);

			if (mapping->size <= MAX_WINDOW && place->offset - mapping->offset < mapping->size)
				return id;
		}
	}
	return 0;
}

/* At least @size, and no other function's. In a merge, a function is at several addresses. */
static u64 unique_size(struct ev5_perf_layout *layout, u64 function, u64 size)
{
	u64 *given = ev5_map_at(&layout->given_sizes, function, 0), *next;

	if (*given >= size)
		return *given;
	next = ev5_map_at(&layout->next_sizes, size, 0);
	for (size = *next ?: size; (*ev5_map_at(&layout->taken_sizes, size, 0))++;)
		size++;
	*next = size + 1;
	*given = size;
	return size;
}

/*
 * The names go into the file, since the kallsyms at hand may be another boot's.
 * perf makes an object of the first symbol at an address and names it alike, so
 * the object's name goes first. Of three symbols there it finds the middle one.
 * All begin at offset zero, so it tells them apart by their sizes alone.
 */
static void name_in_kernel(struct ev5_perf_layout *layout, struct ev5_window window,
			   const struct ev5_function *function)
{
	ev5_perf_kernel_symbol(layout->file, window,
			       ev5_text(&layout->view->profile, function->object_name));
	window.size = unique_size(layout, function - layout->view->functions.at, window.size);
	ev5_perf_kernel_symbol(layout->file, window, function->name);
	ev5_perf_kernel_symbol(layout->file, window, function->name);
}

static u64 kernel_address(struct ev5_perf_layout *layout, const struct place *place)
{
	const struct ev5_profile *profile = &layout->view->profile;
	u64 *start = window_at(layout, place, place->symbol ? ONE_FUNCTION : ONE_PLACE,
			       place->symbol ?: place->offset);
	struct ev5_window window = {
		place->real_address - place->into_symbol,
		place->symbol ? ev5_symbol_at(profile, place->symbol)->size : 1
	};

	if (!layout->has_kernel)
		ev5_perf_disown_kernel(layout->file);
	layout->has_kernel = true;
	if (!*start) {
		*start = claim(&layout->kernel, window);
		window.start = *start;
		name_in_kernel(layout, window, place->function);
	}
	return *start + place->into_symbol;
}

/* Names are written escaped, and such a path would lead nowhere. */
static char *path_for_perf(const struct ev5_binary *binary)
{
	char *path = strncmp(binary->path, "/proc/", strlen("/proc/")) ? realpath(binary->path, NULL) : NULL;
	char *escaped = ev5_escape(path ?: "", "");

	if (path && strcmp(escaped, path) != 0) {
		free(path);
		path = NULL;
	}
	free(escaped);
	return path;
}

/* Never a file that is not the one that ran, whose names perf would trust. */
static const struct object_file *file_of(struct ev5_perf_layout *layout, u64 id)
{
	u64 kind = ev5_object_at(&layout->view->profile, id)->kind;
	struct object_file *file = &layout->objects[id];
	const struct ev5_binary *binary;

	if (file->sought)
		return file;
	file->sought = true;
	binary = ev5_images_require(&layout->view->images, id);
	if (binary && kind == EV5_OBJECT_VDSO && !binary->lacks_code)
		file->path = ev5_format("[vdso]");
	else if (binary && kind == EV5_OBJECT_FILE && !binary->lacks_code && !binary->is_from_afar)
		file->path = path_for_perf(binary);
	if (file->path) {
		file->build_id = binary->build_id;
		if (kind == EV5_OBJECT_FILE)
			ev5_perf_list_build_id(layout->file, file->path, file->build_id);
	} else {
		file->path = ev5_stand_in_write(&layout->stand_ins, id);
		file->stands_in = true;
	}
	return file;
}

/* The part of a file that a window shows. */
struct extent {
	enum window_kind kind;
	u64 which;
	u64 offset;
	u64 size;
	/* How far the place lies into it. */
	u64 into;
};

static struct extent extent_of(const struct ev5_perf_layout *layout, const struct place *place,
			       const struct object_file *file)
{
	const struct ev5_mapping *mapping = ev5_mapping_at(&layout->view->profile, place->mapping);
	u64 into_page = place->offset % PAGE_BYTES, page = place->offset - into_page;

	if (file->stands_in && file->path && place->symbol)
		return (struct extent){
			ONE_FUNCTION, place->symbol, layout->stand_ins.offsets[place->symbol],
			ev5_symbol_at(&layout->view->profile, place->symbol)->size, place->into_symbol
		};
	/* Its page may have functions too, which are to keep their addresses. */
	if (file->stands_in && file->path)
		return (struct extent){ ONE_PLACE, place->offset, place->offset, 1 };
	if (place->mapping)
		return (struct extent){
			WHOLE_MAPPING, place->mapping, mapping->offset, mapping->size,
			place->offset - mapping->offset
		};
	return (struct extent){ ONE_PAGE, page, page, PAGE_BYTES, into_page };
}

static u64 user_address(struct ev5_perf_layout *layout, const struct place *place)
{
	const struct object_file *file = file_of(layout, place->object);
	struct extent extent = extent_of(layout, place, file);
	struct ev5_window window = { place->real_address - extent.into, extent.size };
	u64 *start = window_at(layout, place, extent.kind, extent.which);
	struct object_file nameless = {};

	if (*start)
		return *start + extent.into;
	*start = claim(&layout->spaces.at[place->space - 1], window);
	window.start = *start;
	if (file->stands_in && extent.kind != ONE_FUNCTION) {
		const char *name = ev5_text(&layout->view->profile, place->function->object_name);

		nameless.path = *name == '[' && strcmp(name, "[vdso]") != 0 ?
				ev5_copy(name) : ev5_format("[%s]", name);
		file = &nameless;
	}
	ev5_perf_mapping(layout->file, window, extent.offset, file->path, file->build_id ?: "");
	free(nameless.path);
	return *start + extent.into;
}

static struct place locate(struct ev5_perf_layout *layout, u64 space, u32 pid,
			   struct ev5_view_frame frame)
{
	struct ev5_view *view = layout->view;
	const struct ev5_location *location = ev5_location_at(&view->profile, frame.location);
	const struct ev5_symbol *symbol = ev5_symbol_at(&view->profile, view->symbols[frame.location]);
	u64 kind = ev5_object_at(&view->profile, location->object)->kind;
	bool after_call = location->kind == EV5_AFTER_CALL;
	u64 into_symbol = ev5_view_address(view, frame.location) - after_call - symbol->address;
	struct place place = {
		space, location->object, &view->functions.at[frame.function],
		location->offset - after_call, location->offset - after_call
	};

	if (kind == EV5_OBJECT_FILE || kind == EV5_OBJECT_VDSO) {
		const struct ev5_mapping *mapping;

		place.mapping = find_mapping(layout, &place, pid);
		mapping = ev5_mapping_at(&view->profile, place.mapping);
		place.real_address = place.mapping ? place.offset - mapping->offset + mapping->start : 0;
	}
	if (symbol->object == location->object && into_symbol < symbol->size &&
	    symbol->size < MAX_WINDOW) {
		place.symbol = view->symbols[frame.location];
		place.into_symbol = into_symbol;
	}
	return place;
}

/* The mark of a cut stack goes there too, since only there can the file give a name. */
static bool goes_into_kernel(const struct ev5_profile *profile, u64 id)
{
	const struct ev5_location *location = ev5_location_at(profile, id);

	return location->mode != EV5PROF_MODE_USER ||
	       ev5_object_at(profile, location->object)->kind == EV5_OBJECT_CUT;
}

static u64 space_of(struct ev5_perf_layout *layout, u32 pid)
{
	u64 *id = ev5_map_at(&layout->space_ids, pid, 0);

	if (!*id) {
		*ev5_push(&layout->spaces) = (struct space){
			.lowest = PAGE_BYTES, .end = USER_END, .spare = USER_END
		};
		*id = layout->spaces.count;
	}
	return *id;
}

u64 ev5_perf_address(struct ev5_perf_layout *layout, const struct ev5_thread *thread,
		     struct ev5_view_frame frame)
{
	u32 pid = layout->file->now.pid;
	u64 *address = ev5_map_at(&layout->addresses, pid, frame.location);

	if (!*address) {
		bool in_kernel = goes_into_kernel(&layout->view->profile, frame.location);
		struct place place = locate(layout, in_kernel ? 0 : space_of(layout, pid), thread->pid,
					    frame);

		*address = (in_kernel ? kernel_address : user_address)(layout, &place);
	}
	return *address;
}
