// SPDX-License-Identifier: LGPL-2.1-or-later
/* The content of memory. Files are read and not mapped, so that one that shrinks cannot crash us. */
#include <sys/stat.h>
#include <unistd.h>

#include "alpha/memory.h"

struct page {
	u8 bytes[ALPHA_PAGE];
	bool is_written;
};

struct addresses {
	u64 *at;
	size_t count;
	size_t capacity;
};

static struct page *page_at(const struct alpha_memory *memory, u64 address)
{
	return (void *)ev5_map_get(&memory->pages, address, 0);
}

static off_t place_in_file(const struct alpha_area *area, u64 address)
{
	return (off_t)(area->offset + address - area->start);
}

static struct page *touch(struct alpha_memory *memory, const struct alpha_area *area, u64 address)
{
	struct page *page = page_at(memory, address);

	if (page)
		return page;
	page = ev5_alloc(1, sizeof(*page));
	if (area->file && pread(area->file->fd, page->bytes, ALPHA_PAGE, place_in_file(area, address)) < 0) {
		free(page);
		return NULL;
	}
	*ev5_map_at(&memory->pages, address, 0) = (uintptr_t)page;
	if (area->is_shared)
		*ev5_push(&memory->shared) = address;
	return page;
}

u8 *alpha_translate(struct alpha_memory *memory, u64 address, int protection)
{
	const struct alpha_area *area = alpha_area_at(memory, address);
	struct page *page = area && area->protection & protection ? touch(memory, area, alpha_page_floor(address)) : NULL;

	if (!page)
		return NULL;
	page->is_written |= protection == PROT_WRITE;
	*alpha_shortcut_for(memory, address, protection == PROT_WRITE) = (struct alpha_shortcut){ ~alpha_page_floor(address), page->bytes };
	return page->bytes + address % ALPHA_PAGE;
}

static bool copy(struct alpha_memory *memory, u64 address, u8 *bytes, u64 size, int protection)
{
	if (!alpha_may_access(memory, address, size, protection))
		return false;
	for (u64 done = 0, count; done < size; done += count) {
		u8 *own = alpha_translate(memory, address + done, protection);

		if (!own)
			return false;
		count = ev5_min(size - done, ALPHA_PAGE - (address + done) % ALPHA_PAGE);
		if (protection == PROT_WRITE)
			memcpy(own, bytes + done, count);
		else
			memcpy(bytes + done, own, count);
	}
	return true;
}

bool alpha_read(struct alpha_memory *memory, u64 address, void *bytes, u64 size)
{
	return copy(memory, address, bytes, size, PROT_READ);
}

bool alpha_write(struct alpha_memory *memory, u64 address, const void *bytes, u64 size)
{
	return copy(memory, address, (u8 *)bytes, size, PROT_WRITE);
}

void alpha_forget_shortcuts(struct alpha_memory *memory, u64 start, u64 end)
{
	for (u64 address = start; address < ev5_min(end, start + ALPHA_SHORTCUTS * ALPHA_PAGE); address += ALPHA_PAGE) {
		alpha_shortcut_for(memory, address, false)->tag = 0;
		alpha_shortcut_for(memory, address, true)->tag = 0;
	}
}

static struct page *take_out(struct alpha_memory *memory, u64 address)
{
	struct page *page = page_at(memory, address);

	if (page) {
		ev5_map_remove(&memory->pages, address, 0);
		alpha_forget_shortcuts(memory, address, address + ALPHA_PAGE);
	}
	return page;
}

/* As in Linux, what lies beyond the file's end is not kept, and a failure is told to nobody. */
static bool write_back(const struct alpha_area *area, u64 address, const struct page *page)
{
	off_t offset = place_in_file(area, address);
	struct stat status;

	return !fstat(area->file->fd, &status) && status.st_size > offset &&
	       pwrite(area->file->fd, page->bytes, ev5_min(ALPHA_PAGE, status.st_size - offset), offset) > 0;
}

void alpha_settle_shared(struct alpha_memory *memory)
{
	ev5_each(address, &memory->shared) {
		struct page *page = take_out(memory, *address);

		if (page && page->is_written)
			write_back(alpha_area_at(memory, *address), *address, page);
		free(page);
	}
	memory->shared.count = 0;
}

/* A range may be far larger than all that was touched. The list is to be freed. */
static struct addresses touched_in(const struct alpha_memory *memory, u64 start, u64 end)
{
	struct addresses list = {};

	if ((end - start) / ALPHA_PAGE < memory->pages.capacity) {
		for (u64 address = start; address < end; address += ALPHA_PAGE)
			if (page_at(memory, address))
				*ev5_push(&list) = address;
		return list;
	}
	ev5_each_slot(slot, &memory->pages)
		if (slot->value && slot->a >= start && slot->a < end)
			*ev5_push(&list) = slot->a;
	return list;
}

void alpha_discard(struct alpha_memory *memory, u64 start, u64 end)
{
	struct addresses list = touched_in(memory, start, end);

	alpha_settle_shared(memory);
	ev5_each(address, &list)
		free(take_out(memory, *address));
	free(list.at);
}

void alpha_move_pages(struct alpha_memory *memory, u64 start, u64 end, u64 to)
{
	struct addresses list;

	alpha_settle_shared(memory);
	list = touched_in(memory, start, end);
	ev5_each(address, &list) {
		struct page *page = take_out(memory, *address);

		*ev5_map_at(&memory->pages, *address - start + to, 0) = (uintptr_t)page;
	}
	free(list.at);
}
