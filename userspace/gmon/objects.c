// SPDX-License-Identifier: LGPL-2.1-or-later
#include <link.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "objects.h"

/* Four bytes to a bin, as in glibc. */
#define BIN_SHIFT	2

struct object *objects;
/* The loader's count of loads and unloads at the last scan. */
static u64 changes_seen;

static int read_changes(struct dl_phdr_info *info, size_t size, void *changes)
{
	__atomic_store_n((u64 *)changes, info->dlpi_adds + info->dlpi_subs, __ATOMIC_RELAXED);
	return 1;
}

bool objects_have_changed(void)
{
	u64 changes = 0;

	dl_iterate_phdr(read_changes, &changes);
	return changes != __atomic_load_n(&changes_seen, __ATOMIC_RELAXED);
}

/* _init, or zero. The loader relocates some dynamic entries, but not this one. */
static u64 initialiser(const Elf64_Dyn *entry)
{
	while (entry->d_tag != DT_NULL && entry->d_tag != DT_INIT)
		entry++;
	return entry->d_tag == DT_INIT ? entry->d_un.d_ptr : 0;
}

static void describe(struct object *object, const struct dl_phdr_info *info)
{
	const Elf64_Phdr *part = info->dlpi_phdr;
	struct stat status = {};

	*object = (struct object){ .bias = info->dlpi_addr, .start = UINT64_MAX, .has_file = true };
	for (; part < info->dlpi_phdr + info->dlpi_phnum; part++) {
		if (part->p_type == PT_DYNAMIC)
			object->stand_in = initialiser((void *)(object->bias + part->p_vaddr));
		if (part->p_type != PT_LOAD || !(part->p_flags & PF_X))
			continue;
		object->start = ev5_min(object->start, part->p_vaddr);
		object->end = ev5_max(object->end, part->p_vaddr + part->p_memsz);
		if (object->bias + part->p_vaddr == getauxval(AT_SYSINFO_EHDR))
			object->has_file = false;
	}
	if (getauxval(AT_ENTRY) - object->bias - object->start < object->end - object->start)
		object->stand_in = getauxval(AT_ENTRY) - object->bias;
	object->stand_in = object->stand_in ?: object->start;
	stat(info->dlpi_name, &status);
	object->inode = status.st_ino;
	object->modified = status.st_mtim.tv_sec * NS_PER_S + status.st_mtim.tv_nsec;
}

static bool is_same_file(const struct object *old, const struct object *found, const char *path)
{
	return !strcmp(old->path, path) && old->start == found->start && old->end == found->end &&
	       old->inode == found->inode && old->modified == found->modified;
}

static struct object *remember(struct object *found, const char *path)
{
	struct object **link = &objects;

	for (; *link; link = &(*link)->next) {
		if ((*link)->presence == UNLOADED && is_same_file(*link, found, path))
			return *link;
		found->namesakes += !strcmp(basename((*link)->path), basename(path));
	}
	*link = arena_alloc(sizeof(**link) + strlen(path) + 1);
	if (*link) {
		**link = *found;
		memcpy((*link)->path, path, strlen(path));
	}
	return *link;
}

struct ev5_gmon_histogram object_layout(const struct object *object)
{
	return ev5_gmon_layout(object->start, object->end, BIN_SHIFT);
}

static int visit(struct dl_phdr_info *info, size_t size, void *unused)
{
	struct ev5_gmon_histogram layout;
	struct object found, *object;

	read_changes(info, size, &changes_seen);
	for_each_object(known) {
		if (known->presence == GONE && known->bias == info->dlpi_addr &&
		    !strcmp(known->path, info->dlpi_name)) {
			known->presence = LOADED;
			return 0;
		}
	}
	describe(&found, info);
	object = found.start < found.end ? remember(&found, info->dlpi_name) : NULL;
	if (!object)
		return 0;
	object->presence = LOADED;
	object->bias = found.bias;
	layout = object_layout(object);
	window_lay_out(&object->window, object->bias + layout.start, object->bias + object->end,
		       layout.shift);
	return 0;
}

void objects_scan(void)
{
	for_each_object(object)
		if (object->presence == LOADED)
			object->presence = GONE;
	dl_iterate_phdr(visit, NULL);
}

void objects_forget(void)
{
	objects = NULL;
	arena_free();
}

void objects_forget_counts(void)
{
	for_each_object(object) {
		object->sheets = NULL;
		object->sheet_by_thread = (struct ev5_map){};
	}
}

static bool has_code_at(const struct object *object, u64 pc)
{
	return pc - object->bias - object->start < object->end - object->start;
}

static struct object *object_at(u64 pc)
{
	for_each_object(object)
		if (object->presence != UNLOADED && has_code_at(object, pc))
			return object->has_file ? object : NULL;
	return NULL;
}

static struct sheet *sheet_for(struct object *object, u32 thread)
{
	u64 *known = tally_at(&object->sheet_by_thread, thread, 0);
	struct sheet *sheet;

	if (!known || *known)
		return known ? (void *)*known : NULL;
	sheet = arena_alloc(sizeof(*sheet));
	if (sheet) {
		*sheet = (struct sheet){ object->sheets, thread };
		object->sheets = sheet;
		*known = (uintptr_t)sheet;
	}
	return sheet;
}

bool objects_add_samples(u64 pc, u32 thread, u64 samples)
{
	struct object *object = object_at(pc);

	for (u32 i = 0; object && i <= !!thread; i++) {
		struct sheet *sheet = sheet_for(object, i * thread);

		if (sheet)
			tally_add(&sheet->samples, pc - object->bias, 0, samples);
	}
	return object;
}

/* A call may be the last instruction of its function, so the byte before stands for it. */
void objects_add_arc(const struct arc *arc, u32 thread)
{
	u64 caller = arc->caller - 1, callee = arc->callee - 1;
	struct object *object = object_at(callee);

	if (!object)
		return;
	/* gprof drops an arc whose caller it cannot name. */
	caller = has_code_at(object, caller) ? caller - object->bias : object->stand_in;
	for (u32 i = 0; i <= !!thread; i++) {
		struct sheet *sheet = sheet_for(object, i * thread);

		if (sheet)
			tally_add(&sheet->arcs, caller, callee - object->bias, arc->calls);
	}
}
