// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * perf takes user-mode names only from files. JIT code, traces and files that
 * are gone get an ELF file that has the profile's names for them, and no code.
 */
#include <unistd.h>

#include "base/draft.h"
#include "base/text.h"
#include "export/perf.h"

/* Each function has this much room, so that those of one name can share a place. */
#define SLOT_BITS	32
#define FOLDER_MODE	0700

enum { NO_SECTION, TEXT, SYMBOLS, STRINGS, SECTIONS };

static const char section_names[] = "\0.text\0.symtab\0.strtab";

struct table {
	DECLARE_ARRAY(Elf64_Sym) symbols;
	struct ev5_bytes strings;
};

void ev5_stand_ins_init(struct ev5_stand_ins *stand_ins, struct ev5_view *view, const char *folder)
{
	const struct ev5_profile *profile = &view->profile;
	size_t symbols = ev5_rows(profile, EV5_SYMBOLS);

	*stand_ins = (struct ev5_stand_ins){
		view, folder, ev5_alloc(ev5_rows(profile, EV5_OBJECTS), sizeof(u32)),
		ev5_alloc(symbols, sizeof(u32)), ev5_alloc(symbols, sizeof(u64))
	};
	for (size_t id = 1; id < symbols; id++) {
		u32 *last = &stand_ins->last[ev5_symbol_at(profile, id)->object];

		stand_ins->before[id] = *last;
		*last = id;
	}
}

void ev5_stand_ins_free(struct ev5_stand_ins *stand_ins)
{
	free(stand_ins->last);
	free(stand_ins->before);
	free(stand_ins->offsets);
	ev5_map_free(&stand_ins->slots);
}

static void add_symbol(struct table *table, const struct ev5_profile *profile,
		       const struct ev5_symbol *symbol, const char *object_name)
{
	char *offset = ev5_format("%s+0x%llx", object_name, symbol->address);
	char *name = ev5_escape(symbol->name ? ev5_text(profile, symbol->name) : offset, "");
	Elf64_Sym entry = {
		.st_name = table->strings.count,
		.st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
		.st_shndx = TEXT,
	};

	*ev5_push(&table->symbols) = entry;
	ev5_bytes_add(&table->strings, name, strlen(name) + 1);
	free(offset);
	free(name);
}

static void fill_table(struct table *table, struct ev5_stand_ins *stand_ins, u64 object,
		       const char *object_name)
{
	const struct ev5_profile *profile = &stand_ins->view->profile;
	bool jitted = ev5_object_at(profile, object)->kind == EV5_OBJECT_ANONYMOUS;
	struct ev5_map entries = {};

	*ev5_push(&table->symbols) = (Elf64_Sym){};
	ev5_bytes_add(&table->strings, section_names, sizeof(section_names));
	for (u32 id = stand_ins->last[object]; id; id = stand_ins->before[id]) {
		const struct ev5_symbol *symbol = ev5_symbol_at(profile, id);
		u64 *slot = ev5_map_at(&stand_ins->slots, symbol->name,
				       jitted && symbol->name ? 0 : id), *index;
		Elf64_Sym *entry;

		*slot = *slot ?: stand_ins->slots.count;
		index = ev5_map_at(&entries, *slot, 0);
		if (!*index) {
			*index = table->symbols.count;
			add_symbol(table, profile, symbol, object_name);
		}
		entry = &table->symbols.at[*index];
		entry->st_value = *slot << SLOT_BITS;
		entry->st_size = ev5_max(entry->st_size, (u32)symbol->size);
		stand_ins->offsets[id] = entry->st_value;
	}
	ev5_map_free(&entries);
}

static void make_image(struct ev5_bytes *image, const struct table *table, u16 machine, u64 span)
{
	u64 symbol_bytes = table->symbols.count * sizeof(Elf64_Sym);
	struct head { Elf64_Ehdr file; Elf64_Phdr segment; Elf64_Shdr sections[SECTIONS]; };
	const struct head head = {
		.file = {
			.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
				     EV_CURRENT },
			.e_type = ET_DYN, .e_machine = machine, .e_version = EV_CURRENT,
			.e_ehsize = sizeof(Elf64_Ehdr), .e_shstrndx = STRINGS,
			.e_phoff = offsetof(struct head, segment), .e_phnum = 1,
			.e_phentsize = sizeof(Elf64_Phdr),
			.e_shoff = offsetof(struct head, sections), .e_shnum = SECTIONS,
			.e_shentsize = sizeof(Elf64_Shdr),
		},
		.segment = { .p_type = PT_LOAD, .p_flags = PF_R | PF_X, .p_memsz = span },
		.sections[TEXT] = {
			.sh_name = sizeof(""), .sh_type = SHT_NOBITS,
			.sh_flags = SHF_ALLOC | SHF_EXECINSTR, .sh_size = span,
		},
		.sections[SYMBOLS] = {
			.sh_name = sizeof("\0.text"), .sh_type = SHT_SYMTAB, .sh_offset = sizeof(head),
			.sh_size = symbol_bytes, .sh_link = STRINGS, .sh_info = 1,
			.sh_entsize = sizeof(Elf64_Sym),
		},
		.sections[STRINGS] = {
			.sh_name = sizeof("\0.text\0.symtab"), .sh_type = SHT_STRTAB,
			.sh_offset = sizeof(head) + symbol_bytes, .sh_size = table->strings.count,
		},
	};

	ev5_bytes_add(image, &head, sizeof(head));
	ev5_bytes_add(image, table->symbols.at, symbol_bytes);
	ev5_bytes_add(image, table->strings.at, table->strings.count);
}

/* A folder that is there already may be more open than what now goes into it. */
static int make_folder(const char *path)
{
	int fd = ev5_make_folder(path, FOLDER_MODE);
	int err = fd < 0 ? -1 : fchmod(fd, FOLDER_MODE) ? ev5_fail_to_write(path, errno) : 0;

	if (fd >= 0)
		close(fd);
	return err;
}

static int write_image(const char *path, const struct ev5_bytes *image)
{
	struct ev5_draft draft;
	int err, cause;

	if (ev5_draft_open(&draft, path))
		return -1;
	cause = -ev5_draft_write(&draft, image->at, image->count);
	err = cause ? ev5_fail_to_write(path, cause) : ev5_draft_replace(&draft);
	return ev5_draft_close(&draft) ?: err;
}

/* Its path follows from its content, so that an older export never meets newer names. */
static char *save(struct ev5_stand_ins *stand_ins, const struct ev5_bytes *image, const char *name)
{
	char *folder, *path;
	u64 hash = 0;

	ev5_each(byte, image)
		hash = ev5_hash(hash, *byte);
	folder = ev5_format("%s/%016llx", stand_ins->folder, hash);
	path = ev5_format("%s/%s", folder, name);
	if (make_folder(stand_ins->folder) || make_folder(folder) || write_image(path, image))
		stand_ins->err = ev5_blame(EV5_BAD_OUTPUT, "");
	free(folder);
	return path;
}

char *ev5_stand_in_write(struct ev5_stand_ins *stand_ins, u64 id)
{
	struct ev5_profile *profile = &stand_ins->view->profile;
	const struct ev5_object *object = ev5_object_at(profile, id);
	const char *name = basename(ev5_text(profile, object->path));
	struct ev5_bytes image = {};
	struct table table = {};
	char *path, *escaped;

	if (!stand_ins->last[id] || stand_ins->err)
		return NULL;
	if (!stand_ins->folder) {
		ev5_profile_note_as(profile, EV5_NO_FOLDER, "perf will have no names in %s: they need a folder beside the output",
				    name);
		return NULL;
	}
	fill_table(&table, stand_ins, id, name);
	make_image(&image, &table, object->machine, (stand_ins->slots.count + 1) << SLOT_BITS);
	escaped = ev5_escape(strspn(name, ".") == strlen(name) ? "[unnamed]" : name, "");
	path = save(stand_ins, &image, ev5_words("%s", escaped).text);
	ev5_profile_note(profile, "perf takes the names in %s from %s: leave that folder in its place",
			 name, stand_ins->folder);
	free(escaped);
	free(image.at);
	free(table.symbols.at);
	free(table.strings.at);
	return path;
}
