// SPDX-License-Identifier: LGPL-2.1-or-later
/* The calls that map memory. */
#include <fcntl.h>
#include <sys/stat.h>

#include "alpha/syscalls.h"

#define SHARED		0x1
#define ANONYMOUS	0x10
#define FIXED		0x100
#define NO_REPLACE	0x200000
#define DONT_NEED	6

static bool is_range(u64 start, u64 size)
{
	return start % ALPHA_PAGE == 0 && start < ALPHA_USER_END && size <= ALPHA_USER_END - start;
}

static bool is_free(const struct alpha_memory *memory, u64 start, u64 size)
{
	return start && alpha_find_room(memory, start, size) == start;
}

/* Unlike other Linuxes, this one reports a failure. */
static s64 move_break(struct alpha_process *process, const u64 *args)
{
	u64 old = alpha_page_ceiling(process->heap_end), new = alpha_page_ceiling(args[0]);
	struct alpha_area more = { old, new, .protection = PROT_WRITE };

	if (!args[0])
		return (s64)process->heap_end;
	if (args[0] < process->heap_start || args[0] > ALPHA_USER_END || (new > old && !is_free(&process->memory, old, new - old)))
		return -ENOMEM;
	if (new > old ? alpha_map(&process->memory, more, -1) : alpha_unmap(&process->memory, new, old))
		return -ENOMEM;
	process->heap_end = args[0];
	return (s64)args[0];
}

static int check_file(int fd, const struct alpha_area *area)
{
	int mode = fcntl(fd, F_GETFL) & O_ACCMODE;
	struct stat status;

	if (fstat(fd, &status))
		return -EBADF;
	if (!S_ISREG(status.st_mode))
		return -ENODEV;
	return mode == O_WRONLY || (area->is_shared && area->protection & PROT_WRITE && mode != O_RDWR) ? -EACCES : 0;
}

static s64 map(struct alpha_process *process, const u64 *args)
{
	u64 size = alpha_page_ceiling(args[1]), flags = args[3];
	int fd = flags & ANONYMOUS ? -1 : alpha_host_descriptor(process, args[4]);
	struct alpha_area area = { args[0], .offset = args[5], args[2], flags & SHARED && !(flags & ANONYMOUS) };
	int err = flags & ANONYMOUS ? 0 : check_file(fd, &area);

	if (err || !args[1] || area.offset % ALPHA_PAGE || area.offset > INT64_MAX - ALPHA_USER_END)
		return err ?: -EINVAL;
	if (!(flags & (FIXED | NO_REPLACE)) && !(is_range(area.start, size) && is_free(&process->memory, area.start, size)))
		area.start = alpha_find_room(&process->memory, ALPHA_MAPPINGS, size);
	if (!size || !area.start || !is_range(area.start, size))
		return area.start % ALPHA_PAGE ? -EINVAL : -ENOMEM;
	if (flags & NO_REPLACE && !is_free(&process->memory, area.start, size))
		return -EEXIST;
	area.end = area.start + size;
	return alpha_map(&process->memory, area, fd) ?: (s64)area.start;
}

static s64 unmap(struct alpha_process *process, const u64 *args)
{
	return is_range(args[0], args[1]) && args[1] ? alpha_unmap(&process->memory, args[0], alpha_page_ceiling(args[0] + args[1])) : -EINVAL;
}

static s64 protect(struct alpha_process *process, const u64 *args)
{
	return is_range(args[0], args[1]) ? alpha_protect(&process->memory, args[0], alpha_page_ceiling(args[0] + args[1]), (int)args[2]) : -EINVAL;
}

static s64 remap(struct alpha_process *process, const u64 *args)
{
	struct alpha_memory *memory = &process->memory;
	const struct alpha_area *area = alpha_area_at(memory, args[0]);
	u64 start = args[0], end = start + alpha_page_ceiling(args[1]), size = alpha_page_ceiling(args[2]), to = start;

	if (args[3] & ~(u64)MREMAP_MAYMOVE)
		return alpha_give_up(process, "the flags %#llx of the system call mremap are not supported", args[3]);
	if (!is_range(start, args[1]) || !args[1] || !size)
		return -EINVAL;
	if (!area || end > area->end)
		return -EFAULT;
	if (size <= end - start)
		return alpha_unmap(memory, start + size, end) ?: (s64)start;
	if (!is_free(memory, end, size - (end - start)))
		to = args[3] ? alpha_find_room(memory, ALPHA_MAPPINGS, size) : 0;
	return !to ? -ENOMEM : alpha_move(memory, start, end, to, size) ?: (s64)to;
}

/* All other advice changes nothing that a program can see, and shared pages are written at every call. */
static s64 advise(struct alpha_process *process, const u64 *args)
{
	if (!is_range(args[0], args[1]))
		return -EINVAL;
	if (args[2] == DONT_NEED)
		alpha_discard(&process->memory, args[0], alpha_page_ceiling(args[0] + args[1]));
	return alpha_may_access(&process->memory, args[0], args[1], PROT_NONE) ? 0 : -ENOMEM;
}

static s64 synchronise(struct alpha_process *process, const u64 *args)
{
	return advise(process, (u64[]){ args[0], args[1], 0 });
}

const struct alpha_syscall alpha_memory_calls[] = {
	{ 17, move_break }, { 71, map }, { 73, unmap }, { 74, protect }, { 75, advise }, { 217, synchronise }, { 341, remap }, {}
};
