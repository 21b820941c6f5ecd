// SPDX-License-Identifier: LGPL-2.1-or-later
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbols/lines.h"
#include "symbols/rule_blocks.h"
#include "symbols/sections.h"
#include "symbols/shelf.h"
#include "symbols/symtab.h"

int ev5_open_regular(int directory, const char *path, int flags)
{
	struct stat status;

	if (fstatat(directory, path, &status, 0) || !S_ISREG(status.st_mode))
		return -1;
	return openat(directory, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | flags);
}

void ev5_hex(char *text, const void *bytes, size_t count)
{
	*text = '\0';
	for (size_t i = 0; i < ev5_min(count, EV5_BUILD_ID_TEXT / 2); i++)
		sprintf(text + 2 * i, "%02x", ((const u8 *)bytes)[i]);
}

struct ev5_words ev5_file_key(const char *build_id, u64 size, u64 modified)
{
	return *build_id ? ev5_words("%s", build_id) : ev5_words("%llx-%llx", size, modified);
}

static u64 modified_ns(const struct stat *status)
{
	return status->st_mtim.tv_sec * NS_PER_S + status->st_mtim.tv_nsec;
}

u64 ev5_modified_ns(int fd)
{
	struct stat status;

	return fstat(fd, &status) ? 0 : modified_ns(&status);
}

static void read_segments(struct ev5_binary *binary)
{
	size_t count = 0;
	GElf_Phdr header;

	elf_getphdrnum(binary->elf, &count);
	for (size_t i = 0; i < count && ev5_unless_starved(gelf_getphdr(binary->elf, (int)i, &header)); i++)
		if (header.p_type == PT_LOAD && header.p_filesz)
			*ev5_push(&binary->segments) = (struct ev5_load){ header.p_offset, header.p_vaddr, header.p_filesz };
}

/* It is read, not mapped: a file that shrinks must not crash us. */
struct ev5_binary *ev5_binary_open_fd(int fd, const char *path)
{
	struct ev5_binary *binary;
	const void *build_id;
	struct stat status;
	GElf_Ehdr header;
	GElf_Shdr first;
	ssize_t length;

	if (fd < 0)
		return NULL;
	binary = ev5_alloc(1, sizeof(*binary));
	binary->fd = fd;
	binary->path = ev5_copy(path);
	elf_version(EV_CURRENT);
	binary->elf = ev5_unless_starved(elf_begin(fd, ELF_C_READ, NULL));
	if (fstat(fd, &status) || !gelf_getehdr(binary->elf, &header)) {
		ev5_binary_close(binary);
		return NULL;
	}
	binary->machine = header.e_machine;
	binary->inode = status.st_ino;
	binary->owner = status.st_uid;
	binary->size = status.st_size;
	binary->modified = modified_ns(&status);
	/* This reads all section headers, so no later look at one can fail. */
	ev5_unless_starved(gelf_getshdr(elf_getscn(binary->elf, 0), &first));
	length = ev5_unless_starved(dwelf_elf_gnu_build_id(binary->elf, &build_id) + 1) - 1;
	if (length > 0)
		ev5_hex(binary->build_id, build_id, length);
	read_segments(binary);
	return binary;
}

struct ev5_binary *ev5_binary_open(const char *path)
{
	return ev5_binary_open_fd(ev5_open_regular(AT_FDCWD, path, 0), path);
}

/* All 64-bit processes have the same vdso as this one. */
struct ev5_binary *ev5_binary_open_vdso(void)
{
	const Elf64_Ehdr *image = (const void *)getauxval(AT_SYSINFO_EHDR);
	int fd = image ? memfd_create("vdso", MFD_CLOEXEC) : -1;

	if (fd >= 0 &&
	    write(fd, image, image->e_shoff + (size_t)image->e_shnum * image->e_shentsize) < 0) {
		close(fd);
		return NULL;
	}
	return ev5_binary_open_fd(fd, "[vdso]");
}

void ev5_binary_shut(struct ev5_binary *binary)
{
	ev5_line_index_free(binary->lines);
	if (binary->cfi)
		dwarf_cfi_end(binary->cfi);
	ev5_sections_free(binary->sections);
	free(binary->go);
	free(binary->frame_index);
	if (binary->functions)
		ev5_symtab_free(binary->functions);
	free(binary->functions);
	elf_end(binary->elf);
	if (binary->fd >= 0)
		close(binary->fd);
	binary->fd = -1;
	binary->elf = NULL;
	memset(&binary->sections, 0, sizeof(*binary) - offsetof(struct ev5_binary, sections));
}

bool ev5_binary_reopen(struct ev5_binary *binary, int fd, bool is_copy)
{
	struct ev5_binary *found = ev5_binary_open_fd(fd, "");
	bool is_same = found && found->size == binary->size && !strcmp(found->build_id, binary->build_id) &&
		       (is_copy || (found->modified == binary->modified && found->inode == binary->inode));

	if (is_same) {
		binary->fd = found->fd;
		binary->elf = found->elf;
		binary->is_copy = is_copy;
		found->fd = -1;
		found->elf = NULL;
	}
	ev5_binary_close(found);
	return is_same;
}

static void destroy(struct ev5_binary *binary)
{
	ev5_binary_free_blocks(binary);
	free(binary->segments.at);
	free(binary->path);
	free(binary);
}

void ev5_binary_close(struct ev5_binary *binary)
{
	if (!binary)
		return;
	ev5_binary_let_go(binary);
	if (binary->debug)
		destroy(binary->debug);
	destroy(binary);
}

bool ev5_binary_was_touched(const struct ev5_binary *binary)
{
	struct stat status;

	return !binary->is_copy && !fstat(binary->fd, &status) &&
	       ((u64)status.st_size != binary->size || modified_ns(&status) != binary->modified);
}

const struct ev5_load *ev5_binary_segment(const struct ev5_binary *binary, u64 offset)
{
	ev5_each(segment, &binary->segments)
		if (offset - segment->offset < segment->size)
			return segment;
	return NULL;
}

bool ev5_binary_address(const struct ev5_binary *binary, u64 offset, u64 *address)
{
	const struct ev5_load *segment = ev5_binary_segment(binary, offset);

	if (segment)
		*address = offset - segment->offset + segment->address;
	return segment;
}

size_t ev5_binary_read(const struct ev5_binary *binary, u64 address, void *bytes, size_t count)
{
	ev5_each(segment, &binary->segments) {
		u64 into = address - segment->address;
		ssize_t got;

		if (into >= segment->size || binary->lacks_code)
			continue;
		got = pread(binary->fd, bytes, ev5_min(count, segment->size - into),
			    (off_t)(segment->offset + into));
		return got < 0 ? 0 : got;
	}
	return 0;
}

/* NULL unless it is there and has content. */
Elf_Scn *ev5_elf_section(Elf *elf, const char *name, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return NULL;
	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, header))
		if (header->sh_type != SHT_NOBITS &&
		    !strcmp(ev5_elf_string(elf, names, header->sh_name) ?: "", name))
			return section;
	return NULL;
}
