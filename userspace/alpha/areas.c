// SPDX-License-Identifier: LGPL-2.1-or-later
/* What is mapped where. */
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "alpha/memory.h"
#include "base/quantity.h"

/* Linux's default. */
#define MAX_AREAS	65530

/* The index of the first area that ends above @address. */
static size_t first_above(const struct alpha_memory *memory, u64 address)
{
	size_t rank = ev5_rank_in(&memory->areas, address);

	return rank - (rank && memory->areas.at[rank - 1].end > address);
}

const struct alpha_area *alpha_area_at(const struct alpha_memory *memory, u64 address)
{
	size_t index = first_above(memory, address);

	return index < memory->areas.count && memory->areas.at[index].start <= address ? &memory->areas.at[index] : NULL;
}

u64 alpha_find_room(const struct alpha_memory *memory, u64 hint, u64 size)
{
	for (size_t i = first_above(memory, hint); i < memory->areas.count && memory->areas.at[i].start < hint + size; i++)
		hint = memory->areas.at[i].end;
	return size <= ALPHA_USER_END && hint <= ALPHA_USER_END - size ? hint : 0;
}

bool alpha_may_access(const struct alpha_memory *memory, u64 address, u64 size, int protection)
{
	for (u64 done = 0; done < size;) {
		const struct alpha_area *area = alpha_area_at(memory, address + done);

		if (!area || (area->protection & protection) != protection)
			return false;
		done = area->end - address;
	}
	return true;
}

static struct alpha_file *hold_file(int fd)
{
	struct alpha_file file = { fcntl(fd, F_DUPFD_CLOEXEC, 0) };
	char path[PATH_MAX] = "";
	struct stat status = {};

	if (file.fd < 0)
		return NULL;
	fstat(fd, &status);
	file.inode = status.st_ino;
	file.path = ev5_copy(readlink(ev5_words("/proc/self/fd/%d", fd).text, path, sizeof(path) - 1) > 0 ? path : "");
	return memcpy(ev5_alloc(1, sizeof(file)), &file, sizeof(file));
}

static void release_file(struct alpha_file *file)
{
	if (!file || --file->users)
		return;
	close(file->fd);
	free(file->path);
	free(file);
}

static void insert(struct alpha_memory *memory, size_t index, struct alpha_area area)
{
	ev5_reserve(&memory->areas, memory->areas.count + 1);
	memmove(memory->areas.at + index + 1, memory->areas.at + index, (memory->areas.count++ - index) * sizeof(area));
	memory->areas.at[index] = area;
	if (area.file)
		area.file->users++;
}

static struct alpha_area part_from(struct alpha_area area, u64 start)
{
	area.offset += start - area.start;
	area.start = start;
	return area;
}

/* Makes @address the edge of an area. Returns the index of the first from there on. */
static size_t split_at(struct alpha_memory *memory, u64 address)
{
	size_t index = first_above(memory, address);

	if (index == memory->areas.count || memory->areas.at[index].start >= address)
		return index;
	insert(memory, index + 1, part_from(memory->areas.at[index], address));
	memory->areas.at[index].end = address;
	return index + 1;
}

int alpha_unmap(struct alpha_memory *memory, u64 start, u64 end)
{
	size_t first, last;

	if (memory->areas.count >= MAX_AREAS && first_above(memory, start) == first_above(memory, end))
		return -ENOMEM;
	alpha_discard(memory, start, end);
	first = split_at(memory, start);
	last = split_at(memory, end);
	if (first == last)
		return 0;
	for (size_t i = first; i < last; i++) {
		memory->code_has_changed |= !!(memory->areas.at[i].protection & PROT_EXEC);
		release_file(memory->areas.at[i].file);
	}
	memmove(memory->areas.at + first, memory->areas.at + last, (memory->areas.count - last) * sizeof(struct alpha_area));
	memory->areas.count -= last - first;
	return 0;
}

/* Where nothing is mapped. A heap grows in many small steps, and stays one area. */
static void add_area(struct alpha_memory *memory, struct alpha_area area)
{
	size_t index = first_above(memory, area.start);
	struct alpha_area *before = index ? &memory->areas.at[index - 1] : NULL;

	area.is_known = false;
	memory->code_has_changed |= !!(area.protection & PROT_EXEC);
	if (before && before->end == area.start && before->protection == area.protection && !(area.protection & PROT_EXEC) &&
	    before->file == area.file && (!area.file || before->offset + (before->end - before->start) == area.offset))
		before->end = area.end;
	else
		insert(memory, index, area);
}

/* The hardware cannot let a page be written or run without letting it be read. */
static u8 with_reading(int protection)
{
	protection &= PROT_READ | PROT_WRITE | PROT_EXEC;
	return protection ? protection | PROT_READ : 0;
}

int alpha_map(struct alpha_memory *memory, struct alpha_area area, int fd)
{
	if (memory->areas.count >= MAX_AREAS || alpha_unmap(memory, area.start, area.end))
		return -ENOMEM;
	area.protection = with_reading(area.protection);
	area.file = fd < 0 ? NULL : hold_file(fd);
	if (fd >= 0 && !area.file)
		return -ENOMEM;
	add_area(memory, area);
	return 0;
}

int alpha_protect(struct alpha_memory *memory, u64 start, u64 end, int protection)
{
	if (memory->areas.count >= MAX_AREAS || !alpha_may_access(memory, start, end - start, PROT_NONE))
		return -ENOMEM;
	split_at(memory, end);
	for (size_t i = split_at(memory, start); i < memory->areas.count && memory->areas.at[i].start < end; i++) {
		struct alpha_area *area = &memory->areas.at[i];

		if (protection & PROT_WRITE && area->is_shared && (fcntl(area->file->fd, F_GETFL) & O_ACCMODE) != O_RDWR)
			return -EACCES;
		memory->code_has_changed |= !!((area->protection | protection) & PROT_EXEC);
		area->protection = with_reading(protection);
		alpha_forget_shortcuts(memory, area->start, area->end);
	}
	return 0;
}

int alpha_move(struct alpha_memory *memory, u64 start, u64 end, u64 to, u64 size)
{
	struct alpha_area area = part_from(*alpha_area_at(memory, start), to == start ? end : start);

	if (memory->areas.count + 1 >= MAX_AREAS)
		return -ENOMEM;
	area.start = to == start ? end : to;
	area.end = to + size;
	add_area(memory, area);
	if (to == start)
		return 0;
	alpha_move_pages(memory, start, end, to);
	return alpha_unmap(memory, start, end);
}

void alpha_memory_free(struct alpha_memory *memory)
{
	alpha_settle_shared(memory);
	ev5_each_value(void, page, &memory->pages)
		free(page);
	ev5_map_free(&memory->pages);
	ev5_each(area, &memory->areas)
		release_file(area->file);
	free(memory->areas.at);
	free(memory->shared.at);
}
