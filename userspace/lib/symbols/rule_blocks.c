// SPDX-License-Identifier: LGPL-2.1-or-later
#include "symbols/rule_blocks.h"

/* Of .eh_frame_hdr, as linkers write it: its version, and the encodings of its three parts. */
#define INDEX_HEAD	0x3b031b01
#define INDEX_TABLE_AT	12
#define MAX_ENTRY_BYTES	128

struct pair {
	s32 code;
	s32 entry;
};

/* The entries in order of address. Both members of a pair count from @origin. */
struct ev5_frame_index {
	struct ev5_eh_frame frames;
	u64 origin;
	size_t count;
	struct pair pairs[];
};

static struct ev5_cursor section_at(const struct ev5_binary *binary, const char *name, u64 *address)
{
	GElf_Shdr header = {};
	Elf_Data *data = ev5_elf_data(ev5_elf_section(binary->elf, name, &header));

	*address = header.sh_addr;
	return data && data->d_buf ? (struct ev5_cursor){ data->d_buf, (u8 *)data->d_buf + data->d_size } : (struct ev5_cursor){};
}

struct ev5_eh_frame ev5_binary_eh_frame(const struct ev5_binary *binary)
{
	struct ev5_eh_frame frames;

	frames.bytes = section_at(binary, ".eh_frame", &frames.address);
	return frames;
}

static int compare_pairs(const void *left, const void *right)
{
	const struct pair *a = left, *b = right;

	return (a->code > b->code) - (a->code < b->code);
}

/* A static program may have no index of its own. */
static void list_entries(struct ev5_bytes *pairs, const struct ev5_eh_frame *frames)
{
	struct ev5_frame_entry entry = {};

	for (size_t offset = 0, at = 0; offset != SIZE_MAX; at = offset)
		if (ev5_frame_entry_read(frames, &offset, &entry))
			ev5_bytes_add(pairs, &(struct pair){ (s32)(entry.start - frames->address), (s32)at }, sizeof(struct pair));
	if (pairs->count)
		qsort(pairs->at, pairs->count / sizeof(struct pair), sizeof(struct pair), compare_pairs);
}

static struct ev5_frame_index *make_index(const struct ev5_binary *binary)
{
	struct ev5_eh_frame frames = ev5_binary_eh_frame(binary);
	struct ev5_frame_index *index;
	struct ev5_bytes own = {};
	u64 origin;
	struct ev5_cursor given = section_at(binary, ".eh_frame_hdr", &origin), table = ev5_from(given, INDEX_TABLE_AT);

	if (ev5_fixed_at(given, 0, sizeof(u32)) == INDEX_HEAD) {
		table = ev5_take(&table, ev5_fixed_at(given, INDEX_TABLE_AT - sizeof(u32), sizeof(u32)), sizeof(struct pair));
	} else {
		list_entries(&own, &frames);
		table = (struct ev5_cursor){ own.at, own.at + own.count };
		origin = frames.address;
	}
	index = ev5_alloc(1, sizeof(*index) + ev5_left(table));
	*index = (struct ev5_frame_index){ frames, origin, ev5_left(table) / sizeof(struct pair) };
	if (index->count)
		memcpy(index->pairs, table.next, ev5_left(table));
	free(own.at);
	return index;
}

static void fill(struct ev5_rule_block *block, const struct ev5_frame_index *index, const struct ev5_abi *abi)
{
	s64 from = (s64)(block->base - index->origin);
	struct ev5_frame_entry entry = {};
	size_t first = 0;

	for (size_t count = index->count; count > 1; count -= count / 2)
		first += index->pairs[first + count / 2].code <= from ? count / 2 : 0;
	for (size_t i = first; i < index->count && index->pairs[i].code < from + EV5_BLOCK_BYTES && i - first <= EV5_BLOCK_BYTES; i++) {
		size_t offset = index->origin + index->pairs[i].entry - index->frames.address;

		if (ev5_frame_entry_read(&index->frames, &offset, &entry))
			ev5_rule_block_add(block, &entry, abi);
	}
}

/* The dynamic loader's entry has no tables, and every short program spends much of its time below it. */
static void mark_loaders_entry(struct ev5_rule_block *block, const struct ev5_binary *binary)
{
	GElf_Ehdr header;

	if (strncmp(basename(binary->path), "ld-linux", strlen("ld-linux")) != 0 || !gelf_getehdr(binary->elf, &header))
		return;
	for (struct ev5prof_rule *rule = block->rules.at; rule + 1 < block->rules.at + block->rules.count; rule++)
		if (!rule->kind && rule[1].offset - rule->offset <= MAX_ENTRY_BYTES &&
		    header.e_entry - block->base - rule->offset < (u64)rule[1].offset - rule->offset)
			rule->kind = EV5PROF_RULE_OUTERMOST;
}

/* A block is laid out as its one segment is. Where two share it, the code of the other is left to libdw. */
static void keep_to_segment(struct ev5_rule_block *block, const struct ev5_load *segment, u64 block_offset)
{
	ev5_each(rule, &block->rules) {
		u64 first = block_offset + rule->offset;
		u64 end = block_offset + (rule + 1 < block->rules.at + block->rules.count ? rule[1].offset : EV5_BLOCK_BYTES);

		if (first < segment->offset || end > segment->offset + segment->size)
			*rule = (struct ev5prof_rule){ rule->offset };
	}
}

struct ev5_rule_block *ev5_binary_compile(struct ev5_binary *binary, u64 offset, const struct ev5_arch *arch)
{
	const struct ev5_load *segment = ev5_binary_segment(binary, offset);
	u64 number = offset / EV5_BLOCK_BYTES;
	struct ev5_rule_block *block;

	if (!segment || number >= EV5PROF_MAX_BLOCKS || binary->machine != arch->machine)
		return NULL;
	binary->frame_index = binary->frame_index ?: make_index(binary);
	ev5_reserve(&binary->blocks, number + 1);
	binary->blocks.count = binary->blocks.capacity;
	block = ev5_alloc(1, sizeof(*block));
	binary->blocks.at[number] = block;
	block->base = number * EV5_BLOCK_BYTES + segment->address - segment->offset;
	*ev5_push(&block->rules) = (struct ev5prof_rule){};
	fill(block, binary->frame_index, &arch->abi);
	mark_loaders_entry(block, binary);
	keep_to_segment(block, segment, number * EV5_BLOCK_BYTES);
	return block;
}

void ev5_binary_free_blocks(struct ev5_binary *binary)
{
	ev5_each(block, &binary->blocks) {
		free(*block ? (*block)->rules.at : NULL);
		free(*block);
	}
	free(binary->blocks.at);
}
