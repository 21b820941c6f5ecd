/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A program's address space. A page takes the host's memory only once it is touched. */
#ifndef ALPHA_MEMORY_H
#define ALPHA_MEMORY_H

#include <sys/mman.h>

#include "base/map.h"

#define ALPHA_PAGE_SHIFT	13
#define ALPHA_PAGE		(1ULL << ALPHA_PAGE_SHIFT)
#define ALPHA_USER_END		(1ULL << 42)
#define ALPHA_SHORTCUTS		1024

struct alpha_file {
	int fd;
	size_t users;
	char *path;
	u64 inode;
};

struct alpha_area {
	u64 start;
	u64 end;
	/* NULL for anonymous memory. */
	struct alpha_file *file;
	u64 offset;
	/* PROT_READ, PROT_WRITE and PROT_EXEC, which are the same on every Linux. */
	u8 protection;
	bool is_shared;
	/* For whoever follows the mappings of code; a new or changed area has it clear. */
	bool is_known;
};

/* A page that may be read, or written, without a look at its area. @tag is the page's address, inverted. */
struct alpha_shortcut {
	u64 tag;
	u8 *bytes;
};

/* Valid when zeroed. */
struct alpha_memory {
	/* For reading, and for writing. */
	struct alpha_shortcut shortcuts[2][ALPHA_SHORTCUTS];
	/* In order of address. */
	DECLARE_ARRAY(struct alpha_area) areas;
	struct ev5_map pages;
	/* The addresses of the pages that are held of shared files. */
	DECLARE_ARRAY(u64) shared;
	/* Set when executable memory is mapped, unmapped or protected. */
	bool code_has_changed;
};

void alpha_memory_free(struct alpha_memory *memory);
const struct alpha_area *alpha_area_at(const struct alpha_memory *memory, u64 address);
/* The lowest free address from @hint on, or zero. */
u64 alpha_find_room(const struct alpha_memory *memory, u64 hint, u64 size);
/* Whether each of the bytes is mapped with that protection. */
bool alpha_may_access(const struct alpha_memory *memory, u64 address, u64 size, int protection);

/* These take whole pages of user space, and return zero or a negated errno. The area's @fd stays the caller's, and may be -1. */
int alpha_map(struct alpha_memory *memory, struct alpha_area area, int fd);
int alpha_unmap(struct alpha_memory *memory, u64 start, u64 end);
int alpha_protect(struct alpha_memory *memory, u64 start, u64 end, int protection);
/* Makes a part of one area, with its content, into one of @size bytes at @to, where nothing else may be. */
int alpha_move(struct alpha_memory *memory, u64 start, u64 end, u64 to, u64 size);

/* pages.c */

/* The pages are again as when they were mapped. */
void alpha_discard(struct alpha_memory *memory, u64 start, u64 end);
void alpha_move_pages(struct alpha_memory *memory, u64 start, u64 end, u64 to);
void alpha_forget_shortcuts(struct alpha_memory *memory, u64 start, u64 end);
/* Writes the shared pages to their files and drops them, so that reads and writes of those files agree with them. */
void alpha_settle_shared(struct alpha_memory *memory);
/* Where the byte is in the host, up to the end of its page; NULL without that protection. */
u8 *alpha_translate(struct alpha_memory *memory, u64 address, int protection);
/* These two return false, having copied nothing, unless all may be accessed. */
bool alpha_read(struct alpha_memory *memory, u64 address, void *bytes, u64 size);
bool alpha_write(struct alpha_memory *memory, u64 address, const void *bytes, u64 size);

static inline u64 alpha_page_floor(u64 address)
{
	return address & -ALPHA_PAGE;
}

static inline u64 alpha_page_ceiling(u64 address)
{
	return alpha_page_floor(address + ALPHA_PAGE - 1);
}

static inline struct alpha_shortcut *alpha_shortcut_for(struct alpha_memory *memory, u64 address, bool writes)
{
	return &memory->shortcuts[writes][(address >> ALPHA_PAGE_SHIFT) % ALPHA_SHORTCUTS];
}

/* For an aligned access of @size bytes to a page that was lately used so; NULL for any other. */
static inline u8 *alpha_take_shortcut(struct alpha_memory *memory, u64 address, size_t size, bool writes)
{
	const struct alpha_shortcut *shortcut = alpha_shortcut_for(memory, address, writes);

	return ~shortcut->tag == (address & (-ALPHA_PAGE | (size - 1))) ? shortcut->bytes + address % ALPHA_PAGE : NULL;
}

#endif
