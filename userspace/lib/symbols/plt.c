// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Names PLT stubs by the GOT slot that each one jumps through. Their order
 * differs between linkers, so counting stubs against relocations misnames them.
 */
#include "symbols/symtab.h"

#define STUB_BYTES	16

#define ARM64_ADRP_X16	0x90000010
#define ARM64_LDR_X17	0xf9400211

struct plt {
	struct ev5_symtab *symtab;
	struct ev5_binary *binary;
	/* Whether slots that hold the file's own functions are named too, which takes a sealed table. */
	bool has_own_functions;
	/* A slot's address to its symbol's name. */
	struct ev5_map slots;
};

/* The slot of a local ifunc has no symbol, but its resolver has the name. */
static const char *resolver_name(const struct ev5_symtab *symtab, u64 address)
{
	const char *best = NULL;

	ev5_each(range, &symtab->ranges)
		if (range->start == address && (!best || strlen(range->name) < strlen(best)))
			best = range->name;
	return best;
}

static const char *target_name(const struct plt *plt, Elf_Scn *symbols, const GElf_Rela *relocation)
{
	u64 type = GELF_R_TYPE(relocation->r_info);
	GElf_Shdr header;
	GElf_Sym symbol;

	if (type == R_X86_64_IRELATIVE || type == R_AARCH64_IRELATIVE)
		return resolver_name(plt->symtab, relocation->r_addend);
	if (plt->has_own_functions && type == R_X86_64_RELATIVE) {
		const struct ev5_range *range = ev5_symtab_find(plt->symtab, relocation->r_addend);

		return range && range->start == (u64)relocation->r_addend ? range->name : NULL;
	}
	if (!GELF_R_SYM(relocation->r_info) || !gelf_getshdr(symbols, &header) ||
	    !gelf_getsym(ev5_elf_data(symbols), GELF_R_SYM(relocation->r_info), &symbol))
		return NULL;
	return ev5_elf_string(plt->binary->elf, header.sh_link, symbol.st_name);
}

static void read_slots(struct plt *plt)
{
	Elf *elf = plt->binary->elf;
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header)) {
		Elf_Data *data = header.sh_type == SHT_RELA && header.sh_flags & SHF_ALLOC ?
				 ev5_elf_data(section) : NULL;
		GElf_Rela relocation;

		for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
			const char *name = target_name(plt, elf_getscn(elf, header.sh_link),
						       &relocation);

			if (name && *name)
				*ev5_map_at(&plt->slots, relocation.r_offset, 0) = (uintptr_t)name;
		}
	}
}

static bool add_stub(struct plt *plt, u64 start, u64 size, u64 slot)
{
	const char *target = (const char *)ev5_map_get(&plt->slots, slot, 0);
	char *name;

	if (!target)
		return false;
	name = ev5_format("%s@plt", target);
	ev5_symtab_add(plt->symtab, start, start + size, name);
	free(name);
	return true;
}

/* A stub has a jmp *slot(%rip), and is half as long if a two-byte nop follows it at once. */
static void scan_x86(struct plt *plt, const u8 *code, size_t size, u64 address)
{
	size_t stub;

	for (size_t at = 0; at + STUB_BYTES / 2 <= size; at += stub) {
		bool half = !memcmp(code + at, "\xff\x25", 2) && !memcmp(code + at + 6, "\x66\x90", 2);

		stub = ev5_min(half ? STUB_BYTES / 2 : STUB_BYTES, size - at);
		for (size_t jump = at; jump + 6 <= at + stub; jump++) {
			int32_t displacement;

			memcpy(&displacement, code + jump + 2, sizeof(displacement));
			if (!memcmp(code + jump, "\xff\x25", 2) &&
			    add_stub(plt, address + at, stub, address + jump + 6 + displacement))
				break;
		}
	}
}

/* A stub is adrp x16, page; ldr x17, [x16, offset]; and two more instructions. */
static void scan_arm64(struct plt *plt, const u8 *code, size_t size, u64 address)
{
	for (size_t at = 0; at + STUB_BYTES <= size; at += sizeof(u32)) {
		u32 words[2];
		s64 pages;

		memcpy(words, code + at, sizeof(words));
		if ((words[0] & 0x9f00001f) != ARM64_ADRP_X16 ||
		    (words[1] & 0xffc003ff) != ARM64_LDR_X17)
			continue;
		pages = (words[0] >> 5 & 0x7ffff) << 2 | (words[0] >> 29 & 3);
		pages -= (pages & 1 << 20) * 2;
		add_stub(plt, address + at, STUB_BYTES, ((address + at) & ~0xfffULL) + pages * 4096 +
							(words[1] >> 10 & 0xfff) * sizeof(u64));
	}
}

void ev5_symtab_add_plt(struct ev5_symtab *symtab, struct ev5_binary *binary)
{
	static const char *const names[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	struct plt plt = { symtab, binary };

	if (binary->machine != EM_X86_64 && binary->machine != EM_AARCH64)
		return;
	read_slots(&plt);
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		GElf_Shdr header;
		Elf_Scn *section = ev5_elf_section(binary->elf, names[i], &header);
		Elf_Data *data = ev5_elf_data(section);

		if (section && data && data->d_buf)
			(binary->machine == EM_X86_64 ? scan_x86 : scan_arm64)
				(&plt, data->d_buf, data->d_size, header.sh_addr);
	}
	ev5_map_free(&plt.slots);
}

void ev5_symtab_load_slots(struct ev5_symtab *slots, struct ev5_symtab *functions, struct ev5_binary *binary)
{
	struct plt plt = { functions, binary, true };

	read_slots(&plt);
	ev5_each_slot(slot, &plt.slots)
		if (slot->value)
			ev5_symtab_add(slots, slot->a, slot->a + 1, (const char *)slot->value);
	ev5_map_free(&plt.slots);
	ev5_symtab_seal(slots);
}
