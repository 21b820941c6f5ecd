// SPDX-License-Identifier: LGPL-2.1-or-later
/* Functions from .symtab, .dynsym, a debug file, MiniDebugInfo, Go's table and .eh_frame. */
#include <lzma.h>

#include "symbols/code_walk.h"
#include "symbols/demangle.h"
#include "symbols/go.h"
#include "symbols/rule_blocks.h"
#include "symbols/sections.h"

#define MAX_MINI_DEBUG_BYTES	(256U << 20)
#define SIGNAL_FRAME		"[signal frame]"

struct loader {
	struct ev5_symtab *symtab;
	/* Whether its linker is one that can fold equal functions. */
	bool may_be_folded;
	bool has_local_functions;
	bool has_ada;
	/* Whether the local symbols that are being read are a source file's, and no hidden ones of the linker's. */
	bool is_in_file;
};

/* Arm's mapping symbols, the assembler's local labels and mold's marks in the PLT. */
static bool is_marker(const char *name)
{
	return !*name || *name == '$' || !strncmp(name, ".L", 2) || strstr(name, "$plt") ||
	       !strcmp(name, "_PROCEDURE_LINKAGE_TABLE_");
}

/* C's aliases are mostly weak, or have a reserved name. GCC itself folds static functions. */
static bool is_own_function(const struct loader *loader, const GElf_Sym *symbol, const char *name)
{
	int binding = GELF_ST_BIND(symbol->st_info);

	if (GELF_ST_TYPE(symbol->st_info) != STT_FUNC || !symbol->st_size)
		return false;
	if (*name == '_')
		return name[1] == 'Z' || name[1] == 'R' || name[1] == 'D';
	return binding != STB_WEAK && (loader->may_be_folded || (binding == STB_LOCAL && loader->is_in_file));
}

static void add_symbol(struct loader *loader, Elf *elf, const GElf_Sym *symbol, const char *name)
{
	int type = GELF_ST_TYPE(symbol->st_info), binding = GELF_ST_BIND(symbol->st_info);
	struct ev5_symtab *symtab = loader->symtab;
	struct ev5_range *range;
	GElf_Shdr section;

	loader->is_in_file = type == STT_FILE ? name && *name : loader->is_in_file;
	loader->has_ada |= name && !strncmp(name, "__gnat_", strlen("__gnat_"));
	if (!name || is_marker(name) ||
	    (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) ||
	    !gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section) ||
	    !(section.sh_flags & SHF_EXECINSTR) ||
	    symbol->st_value - section.sh_addr >= section.sh_size)
		return;
	loader->has_local_functions |= type == STT_FUNC && binding == STB_LOCAL;
	/* A return address is looked up one byte earlier. */
	if (!strcmp(name, "__restore_rt") || !strcmp(name, "__kernel_rt_sigreturn"))
		ev5_symtab_add(symtab, symbol->st_value - 1, symbol->st_value, SIGNAL_FRAME);
	range = ev5_symtab_add(symtab, symbol->st_value, symbol->st_value + symbol->st_size, name);
	/* Without the version, as in memcpy@@GLIBC_2.14. */
	*strchrnul(range->name + 1, '@') = '\0';
	range->rank = (type == STT_NOTYPE) * 2 + (binding == STB_LOCAL);
	range->sized = symbol->st_size;
	range->is_own = is_own_function(loader, symbol, name);
	if (!range->sized)
		range->end = section.sh_addr + section.sh_size;
}

static void add_symbols(struct loader *loader, Elf *elf)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header)) {
		GElf_Sym symbol;
		Elf_Data *data;

		if (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM)
			continue;
		data = ev5_elf_data(section);
		for (int i = 0; gelf_getsym(data, i, &symbol); i++)
			add_symbol(loader, elf, &symbol,
				   ev5_elf_string(elf, header.sh_link, symbol.st_name));
	}
}

/* .gnu_debugdata is an xz-compressed ELF file that has the local symbols. */
static void add_mini_debug_info(struct loader *loader, Elf *elf)
{
	GElf_Shdr header;
	Elf_Data *data = ev5_elf_data(ev5_elf_section(elf, ".gnu_debugdata", &header));
	lzma_ret result = LZMA_BUF_ERROR;

	for (size_t room = 1 << 16; data && result == LZMA_BUF_ERROR && room <= MAX_MINI_DEBUG_BYTES;
	     room *= 4) {
		uint64_t memory = MAX_MINI_DEBUG_BYTES;
		char *image = ev5_alloc(room, 1);
		size_t in = 0, out = 0;

		result = lzma_stream_buffer_decode(&memory, 0, NULL, data->d_buf, &in, data->d_size,
						   (u8 *)image, &out, room);
		if (result == LZMA_MEM_ERROR)
			ev5_out_of_memory();
		if (result == LZMA_OK) {
			Elf *inner = ev5_unless_starved(elf_memory(image, out));

			add_symbols(loader, inner);
			elf_end(inner);
		}
		free(image);
	}
}

/* These bound the symbols that have no size, and gather a stripped function's samples. */
static void add_unwind_ranges(struct ev5_symtab *symtab, struct ev5_binary *binary)
{
	struct ev5_eh_frame frames = ev5_binary_eh_frame(binary);
	struct ev5_frame_entry entry = {};

	for (size_t offset = 0; offset != SIZE_MAX;)
		if (ev5_frame_entry_read(&frames, &offset, &entry))
			ev5_symtab_add(symtab, entry.start, entry.end,
				       entry.class.is_signal_frame && entry.end - entry.start < 16 ? SIGNAL_FRAME : NULL);
}

/* GNU ld cannot, and leaves no word of itself. */
static bool has_folding_linker(struct ev5_binary *owner, const struct ev5_binary *file)
{
	struct ev5_cursor comment = ev5_section_bytes(owner, file, ".comment");

	while (ev5_left(comment) && !comment.bad) {
		const char *text = ev5_take_text(&comment);

		if (strstr(text, "LLD") || !strncmp(text, "mold", strlen("mold")))
			return true;
	}
	return ev5_elf_section(file->elf, ".note.gnu.gold-version", &(GElf_Shdr){ 0 });
}

/* Where local symbols are stripped, the next symbol may be many functions further. */
static void bound_by_code(struct ev5_symtab *symtab, const struct ev5_binary *binary)
{
	ev5_each(range, &symtab->ranges)
		if (!range->sized)
			range->end = ev5_code_end(binary, range->start, range->end);
}

static void demangle_ada(struct ev5_symtab *symtab)
{
	ev5_each(range, &symtab->ranges) {
		char *mangled = range->name;

		range->name = mangled ? ev5_demangle_ada(mangled) : NULL;
		free(mangled);
	}
}

void ev5_symtab_load_elf(struct ev5_symtab *symtab, struct ev5_binary *binary)
{
	struct ev5_binary *debug = ev5_binary_debug(binary, "");
	struct loader loader = { symtab, has_folding_linker(binary, binary) || (debug && has_folding_linker(binary, debug)) };

	add_symbols(&loader, binary->elf);
	if (debug)
		add_symbols(&loader, debug->elf);
	else
		add_mini_debug_info(&loader, binary->elf);
	bound_by_code(symtab, binary);
	if (!loader.has_local_functions)
		ev5_go_add_functions(ev5_go_table_of(binary), symtab);
	ev5_symtab_add_plt(symtab, binary);
	add_unwind_ranges(symtab, binary);
	ev5_symtab_seal(symtab);
	if (loader.has_ada)
		demangle_ada(symtab);
}
