// SPDX-License-Identifier: LGPL-2.1-or-later
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "profile/gmon_symbols.h"

/* gprof reads lines of less than 1024 bytes. */
#define LONGEST_NAME	1000

static const void *part_of(const struct ev5_gmon_symbols *symbols, u64 offset, u64 bytes)
{
	return offset <= symbols->image_bytes && bytes <= symbols->image_bytes - offset ?
	       (char *)symbols->image + offset : NULL;
}

static void find_table(struct ev5_gmon_symbols *symbols, const Elf64_Ehdr *header)
{
	const Elf64_Shdr *sections = part_of(symbols, header->e_shoff, header->e_shnum * sizeof(*sections));

	for (size_t i = 0; sections && i < header->e_shnum; i++) {
		const Elf64_Shdr *table = &sections[i], *names;

		if (table->sh_type != SHT_SYMTAB || table->sh_link >= header->e_shnum)
			continue;
		names = &sections[table->sh_link];
		symbols->at = part_of(symbols, table->sh_offset, table->sh_size);
		symbols->names = part_of(symbols, names->sh_offset, names->sh_size);
		symbols->name_bytes = names->sh_size;
		if (symbols->at && symbols->names && names->sh_size && !symbols->names[names->sh_size - 1])
			symbols->count = table->sh_size / sizeof(*symbols->at);
		return;
	}
}

void ev5_gmon_symbols_open(struct ev5_gmon_symbols *symbols, int fd)
{
	struct stat status;
	void *image = fstat(fd, &status) ? MAP_FAILED : mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	const Elf64_Ehdr *header;

	*symbols = (struct ev5_gmon_symbols){};
	if (image == MAP_FAILED)
		return;
	*symbols = (struct ev5_gmon_symbols){ image, status.st_size };
	header = part_of(symbols, 0, sizeof(*header));
	if (header && !memcmp(header->e_ident, ELFMAG, SELFMAG) && header->e_ident[EI_CLASS] == ELFCLASS64)
		find_table(symbols, header);
}

void ev5_gmon_symbols_close(struct ev5_gmon_symbols *symbols)
{
	if (symbols->image)
		munmap(symbols->image, symbols->image_bytes);
}

/* NULL for a symbol that is no function of this file. */
static const char *function_name(const struct ev5_gmon_symbols *symbols, const Elf64_Sym *symbol)
{
	if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_shndx == SHN_UNDEF ||
	    symbol->st_name >= symbols->name_bytes || !symbols->names[symbol->st_name])
		return NULL;
	return symbols->names + symbol->st_name;
}

static bool has_samples(const struct ev5_gmon_histogram *histogram, const Elf64_Sym *symbol)
{
	u64 first = (symbol->st_value - histogram->start) >> histogram->shift;
	u64 last = (symbol->st_value + symbol->st_size - 1 - histogram->start) >> histogram->shift;

	for (u64 bin = first; symbol->st_size && bin <= last && bin < histogram->bins; bin++)
		if (histogram->samples[bin])
			return true;
	return false;
}

const char *ev5_gmon_dropped_name(const struct ev5_gmon_symbols *symbols,
				  const struct ev5_gmon_histogram *histogram)
{
	for (size_t i = 0; i < symbols->count; i++) {
		const Elf64_Sym *symbol = &symbols->at[i];
		const char *name = function_name(symbols, symbol);

		if (name && ELF64_ST_BIND(symbol->st_info) == STB_LOCAL && strpbrk(name, ".$") &&
		    has_samples(histogram, symbol))
			return name;
	}
	return NULL;
}

/* As nm prints it. A name ends before any byte that would break its line. */
static void put_line(const struct ev5_gmon_file *file, u64 address, bool is_local, const char *name)
{
	char start[] = "0123456789abcdef T ";
	size_t length = 0;

	for (int digit = 0; digit < 16; digit++)
		start[digit] = "0123456789abcdef"[address >> (60 - 4 * digit) & 15];
	start[17] = is_local ? 't' : 'T';
	while (length < LONGEST_NAME && (u8)name[length] > ' ')
		length++;
	file->put(file->sink, start, strlen(start));
	file->put(file->sink, length ? name : "?", length ?: 1);
	file->put(file->sink, "\n", 1);
}

void ev5_gmon_put_symbols(const struct ev5_gmon_file *file, const struct ev5_gmon_symbols *symbols)
{
	u64 end = 0;

	for (size_t i = 0; i < symbols->count; i++) {
		const Elf64_Sym *symbol = &symbols->at[i];
		const char *name = function_name(symbols, symbol);

		if (!name)
			continue;
		put_line(file, symbol->st_value, ELF64_ST_BIND(symbol->st_info) == STB_LOCAL, name);
		end = symbol->st_value + symbol->st_size > end ? symbol->st_value + symbol->st_size : end;
	}
	/* gprof ends each function at the next, so the last needs one too. */
	put_line(file, end, true, "_end_of_code");
}
