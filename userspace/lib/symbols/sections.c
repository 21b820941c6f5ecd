// SPDX-License-Identifier: LGPL-2.1-or-later
#include <zstd.h>

#include "symbols/sections.h"

#define COMPRESSED_BY_ZSTD	2
/* A section may expand to this much, and beyond it so many times. */
#define FREE_BYTES		(64U << 20)
#define MAX_EXPANSION		256

struct ev5_sections {
	DECLARE_ARRAY(Dwarf *) dwarfs;
	DECLARE_ARRAY(Elf *) elfs;
	DECLARE_ARRAY(void *) buffers;
};

/* As an ELF file's table of names. */
static const char names[1 + EV5_DEBUG_PARTS][20] = {
	"", ".debug_info", ".debug_abbrev", ".debug_str", ".debug_str_offsets", ".debug_rnglists", ".debug_line",
	".debug_line_str", ".debug_addr", ".debug_ranges", ".debug_types", ".debug_frame",
};

static struct ev5_sections *sections_of(struct ev5_binary *owner)
{
	owner->sections = owner->sections ?: ev5_alloc(1, sizeof(*owner->sections));
	return owner->sections;
}

void ev5_sections_free(struct ev5_sections *sections)
{
	if (!sections)
		return;
	ev5_each(dwarf, &sections->dwarfs)
		dwarf_end(*dwarf);
	ev5_each(elf, &sections->elfs)
		elf_end(*elf);
	ev5_each(buffer, &sections->buffers)
		free(*buffer);
	free(sections->dwarfs.at);
	free(sections->elfs.at);
	free(sections->buffers.at);
	free(sections);
}

void ev5_sections_adopt(struct ev5_binary *owner, struct ev5_binary *file)
{
	struct ev5_sections *sections = sections_of(owner);

	elf_cntl(file->elf, ELF_C_FDDONE);
	*ev5_push(&sections->elfs) = file->elf;
	file->elf = NULL;
	ev5_binary_close(file);
}

static struct ev5_cursor content_of(Elf_Scn *section)
{
	Elf_Data *data = ev5_elf_data(section);

	return data && data->d_buf ? (struct ev5_cursor){ data->d_buf, (u8 *)data->d_buf + data->d_size } : (struct ev5_cursor){};
}

static struct ev5_cursor unpack_zstd(struct ev5_sections *sections, struct ev5_cursor stored, size_t size)
{
	void **buffer = ev5_push(&sections->buffers);

	*buffer = NULL;
	*buffer = ev5_alloc(size, 1);
	if (!ev5_unless_starved(ZSTD_decompress(*buffer, size, stored.next, ev5_left(stored)) == size))
		return (struct ev5_cursor){};
	return (struct ev5_cursor){ *buffer, (u8 *)*buffer + size };
}

struct ev5_cursor ev5_section_bytes(struct ev5_binary *owner, const struct ev5_binary *file, const char *name)
{
	GElf_Shdr header;
	Elf_Scn *section = ev5_elf_section(file->elf, name, &header);
	GElf_Chdr packing;

	if (!section) {
		/* The oldest form of compression changes the name. It fails for a section that is unpacked already. */
		section = ev5_elf_section(file->elf, ev5_words(".z%s", name + 1).text, &header);
		ev5_unless_starved(elf_compress_gnu(section, 0, 0) >= 0);
		return content_of(section);
	}
	if (!(header.sh_flags & SHF_COMPRESSED))
		return content_of(section);
	if (!ev5_unless_starved(gelf_getchdr(section, &packing)) || packing.ch_size > FREE_BYTES + MAX_EXPANSION * header.sh_size)
		return (struct ev5_cursor){};
	if (packing.ch_type == COMPRESSED_BY_ZSTD)
		return unpack_zstd(sections_of(owner), ev5_from(content_of(section), gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT)),
				   packing.ch_size);
	return ev5_unless_starved(elf_compress(section, 0, 0) >= 0) ? content_of(section) : (struct ev5_cursor){};
}

struct ev5_dwarf_parts ev5_dwarf_parts_of(struct ev5_binary *owner, const struct ev5_binary *file, enum ev5_dwarf_part first,
					  enum ev5_dwarf_part last, const char *suffix)
{
	struct ev5_dwarf_parts parts = {};

	for (size_t part = first; part <= last; part++)
		parts.at[part] = ev5_section_bytes(owner, file, ev5_words("%s%s", names[1 + part], suffix).text);
	return parts;
}

static size_t add_section(Elf *elf, size_t name, u32 type, struct ev5_cursor bytes)
{
	Elf_Scn *section;
	Elf_Data *data;

	/* Without memory for its header, libelf still gives the section. */
	errno = 0;
	section = elf_newscn(elf);
	data = ev5_allocated(errno == ENOMEM ? NULL : elf_newdata(section));
	data->d_buf = (void *)bytes.next;
	data->d_size = ev5_left(bytes);
	gelf_update_shdr(section, &(GElf_Shdr){ name * sizeof(*names), type, .sh_size = data->d_size });
	return elf_ndxscn(section);
}

Dwarf *ev5_dwarf_of(struct ev5_binary *owner, const struct ev5_dwarf_parts *parts)
{
	struct ev5_sections *sections = sections_of(owner);
	Elf *elf = ev5_allocated(elf_clone(owner->elf, ELF_C_EMPTY));
	GElf_Ehdr header;
	Dwarf *dwarf;

	*ev5_push(&sections->elfs) = elf;
	gelf_getehdr(owner->elf, &header);
	ev5_allocated(gelf_newehdr(elf, gelf_getclass(owner->elf)));
	for (size_t part = 0; part < EV5_DEBUG_PARTS; part++)
		if (ev5_left(parts->at[part]))
			add_section(elf, 1 + part, SHT_PROGBITS, parts->at[part]);
	header.e_shstrndx = add_section(elf, 0, SHT_STRTAB, (struct ev5_cursor){ (u8 *)names, (u8 *)names + sizeof(names) });
	header.e_shnum = header.e_shstrndx + 1;
	header.e_phnum = 0;
	gelf_update_ehdr(elf, &header);
	dwarf = ev5_unless_starved(dwarf_begin_elf(elf, DWARF_C_READ, NULL));
	if (!dwarf)
		return NULL;
	*ev5_push(&sections->dwarfs) = dwarf;
	/* Its own would exit. */
	dwarf_new_oom_handler(dwarf, ev5_out_of_memory);
	return dwarf;
}
