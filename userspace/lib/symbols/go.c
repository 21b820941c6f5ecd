// SPDX-License-Identifier: LGPL-2.1-or-later
/* The layouts are those of Go's runtime/symtab.go and runtime2.go, for 64-bit machines. Nothing in them is trusted. */
#include "symbols/go.h"

#define MAGIC_1_18	0xfffffff0
#define MAGIC_1_20	0xfffffff1
#define MAX_NAME_BYTES	4096
#define TOP_FRAME	1
#define WRITES_SP	2
/* Among a function's tables by address, and among its further data. */
#define INLINED_INDEX	2
#define INLINED_TREE	3

/* In the header, by words; and in a function, by bytes. */
enum { COUNT = 1, TEXT = 3, NAMES, UNIT_FILES, FILES, VALUES, FUNCTIONS };
enum { NAME = 4, STACK_TABLE = 16, FILE_TABLE = 20, LINE_TABLE = 24, TABLE_COUNT = 28, UNIT = 32 };

struct function {
	u64 start;
	u64 end;
	struct ev5_cursor fields;
};

static u32 field(struct ev5_cursor fields, u64 offset)
{
	return ev5_fixed_at(fields, offset, sizeof(u32));
}

static u64 word(struct ev5_cursor words, u64 index)
{
	return ev5_fixed_at(words, index * sizeof(u64), sizeof(u64));
}

/* NULL if there is none. */
static const char *text_at(struct ev5_cursor texts, u64 offset)
{
	struct ev5_cursor rest = ev5_from(texts, offset), within = ev5_take(&rest, ev5_min(ev5_left(rest), MAX_NAME_BYTES), 1);
	const char *text = ev5_take_text(&within);

	return *text ? text : NULL;
}

bool ev5_go_table_read(struct ev5_go_table *table, struct ev5_cursor section, u64 text)
{
	*table = (struct ev5_go_table){
		field(section, 0) == MAGIC_1_20, ev5_fixed_at(section, 6, 1), word(section, COUNT), word(section, TEXT) ?: text,
		ev5_from(section, word(section, NAMES)), ev5_from(section, word(section, UNIT_FILES)),
		ev5_from(section, word(section, FILES)), ev5_from(section, word(section, VALUES)),
		ev5_from(section, word(section, FUNCTIONS)),
	};
	return (table->is_newer || field(section, 0) == MAGIC_1_18) && ev5_fixed_at(section, 7, 1) == sizeof(u64) &&
	       table->count < ev5_left(table->functions) / sizeof(u64);
}

/* From @address to the end of its section. */
static struct ev5_cursor bytes_at(const struct ev5_binary *binary, u64 address)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(binary->elf, section)) && gelf_getshdr(section, &header)) {
		Elf_Data *data = header.sh_flags & SHF_ALLOC && address - header.sh_addr < header.sh_size ? ev5_elf_data(section) : NULL;

		if (data && data->d_buf)
			return ev5_from((struct ev5_cursor){ data->d_buf, (u8 *)data->d_buf + data->d_size }, address - header.sh_addr);
	}
	return (struct ev5_cursor){};
}

/* The runtime's record of the module begins with the addresses of the table and of its names. */
static struct ev5_cursor find_module(struct ev5_binary *binary, u64 address, u64 names)
{
	const u64 start[] = { address, address + names };
	GElf_Shdr header;
	struct ev5_cursor data = ev5_elf_section(binary->elf, ".go.module", &header) || ev5_elf_section(binary->elf, ".noptrdata", &header) ?
				 bytes_at(binary, header.sh_addr) : (struct ev5_cursor){};

	data.next = ev5_left(data) ? memmem(data.next, ev5_left(data), start, sizeof(start)) : NULL;
	return data.next ? data : (struct ev5_cursor){};
}

/* In the module's record, by words: the start of the code, and that of the read-only data, which the functions' follows. */
static void take_module(struct ev5_go_table *table, struct ev5_binary *binary, struct ev5_cursor module)
{
	enum { MODULE_TEXT = 22, FIRST_RODATA = 37, LAST_RODATA = 44 };
	GElf_Shdr header;

	table->text = word(module, MODULE_TEXT) ?: table->text;
	if (!ev5_elf_section(binary->elf, ".rodata", &header))
		return;
	/* Versions differ in the fields before it, and that of the types may have the same address. */
	for (size_t i = FIRST_RODATA + 2 * table->is_newer; i <= LAST_RODATA && !table->data.next; i++)
		if (word(module, i) - header.sh_addr < header.sh_size)
			table->data = bytes_at(binary, word(module, i + 1));
}

const struct ev5_go_table *ev5_go_table_of(struct ev5_binary *binary)
{
	GElf_Shdr header, text = {};
	struct ev5_go_table table;
	struct ev5_cursor section;

	if (binary->go_sought)
		return binary->go;
	binary->go_sought = true;
	if (!ev5_elf_section(binary->elf, ".gopclntab", &header) && !ev5_elf_section(binary->elf, ".data.rel.ro.gopclntab", &header))
		return NULL;
	ev5_elf_section(binary->elf, ".text", &text);
	section = bytes_at(binary, header.sh_addr);
	if (!ev5_go_table_read(&table, section, text.sh_addr))
		return NULL;
	take_module(&table, binary, find_module(binary, header.sh_addr, word(section, NAMES)));
	binary->go = memcpy(ev5_alloc(1, sizeof(table)), &table, sizeof(table));
	return binary->go;
}

static struct function function_at(const struct ev5_go_table *table, u64 index)
{
	return (struct function){
		table->text + field(table->functions, 8 * index), table->text + field(table->functions, 8 * index + 8),
		ev5_from(table->functions, field(table->functions, 8 * index + 4))
	};
}

static bool find_function(const struct ev5_go_table *table, u64 address, struct function *function)
{
	for (u64 low = 0, high = table ? table->count : 0; low < high;) {
		u64 middle = (low + high) / 2;

		*function = function_at(table, middle);
		if (address < function->start)
			high = middle;
		else if (address >= function->end)
			low = middle + 1;
		else
			return true;
	}
	return false;
}

/* A table is pairs of a step in the value and one in the address. Gives -1 where it has none; @until gets the end. */
static s32 value_at(const struct ev5_go_table *table, const struct function *function, u32 offset, u64 address, u64 *until)
{
	struct ev5_cursor steps = ev5_from(table->values, offset);
	u32 value = -1;

	for (*until = function->start; offset && !steps.bad;) {
		u64 step = ev5_take_number(&steps);

		if (!step && *until != function->start)
			break;
		value += step >> 1 ^ -(step & 1);
		*until += ev5_take_number(&steps) * table->instruction_bytes;
		if (address < *until)
			return (s32)value;
	}
	return -1;
}

void ev5_go_add_functions(const struct ev5_go_table *table, struct ev5_symtab *symtab)
{
	u64 room = table ? 4 * (ev5_left(table->names) + MAX_NAME_BYTES) : 0;

	for (u64 i = 0; room && i < table->count; i++) {
		struct function function = function_at(table, i);
		const char *name = text_at(table->names, field(function.fields, NAME));

		/* All could have the one longest name. */
		room -= ev5_min(room, strlen(name ?: ""));
		if (name && function.start < function.end)
			ev5_symtab_add(symtab, function.start, function.end, name);
	}
}

static size_t fixed_bytes(const struct ev5_go_table *table)
{
	return table->is_newer ? 44 : 40;
}

static void find_inlined(const struct ev5_go_table *table, const struct function *function, u64 address,
			 struct ev5_source_line *line)
{
	struct ev5_cursor tables = ev5_from(function->fields, fixed_bytes(table)), tree;
	u64 count = field(function->fields, TABLE_COUNT), until;
	s32 index;

	if (count <= INLINED_INDEX || ev5_fixed_at(function->fields, fixed_bytes(table) - 1, 1) <= INLINED_TREE)
		return;
	tree = ev5_from(table->data, field(tables, (count + INLINED_TREE) * sizeof(u32)));
	while (line->inlined_count < EV5_MAX_INLINED &&
	       (index = value_at(table, function, field(tables, INLINED_INDEX * sizeof(u32)), address, &until)) >= 0) {
		struct ev5_cursor call = ev5_from(tree, table->is_newer ? 16ULL * index + 4 : 20ULL * index + 12);

		line->inlined[line->inlined_count++] = (call.bad ? NULL : text_at(table->names, field(call, 0))) ?: "[inlined]";
		if (call.bad)
			return;
		address = function->start + field(call, sizeof(u32));
	}
}

void ev5_go_line(const struct ev5_go_table *table, u64 address, struct ev5_source_line *line)
{
	struct function function;
	s32 file, number;
	u64 until;

	if (!find_function(table, address, &function))
		return;
	file = value_at(table, &function, field(function.fields, FILE_TABLE), address, &line->until);
	number = value_at(table, &function, field(function.fields, LINE_TABLE), address, &until);
	line->until = ev5_min(line->until, until);
	if (file >= 0 && number > 0)
		line->file = text_at(table->files, field(table->unit_files, ((u64)field(function.fields, UNIT) + file) * sizeof(u32)));
	line->line = line->file ? number : 0;
	find_inlined(table, &function, address, line);
}

bool ev5_go_frame(const struct ev5_go_table *table, u64 address, struct ev5_go_frame *frame)
{
	struct function function;
	u64 until, flags;
	s32 bytes;

	if (!find_function(table, address, &function))
		return false;
	bytes = value_at(table, &function, field(function.fields, STACK_TABLE), address, &until);
	flags = ev5_fixed_at(function.fields, fixed_bytes(table) - 3, 1);
	*frame = (struct ev5_go_frame){ bytes, flags & TOP_FRAME, flags & WRITES_SP };
	return bytes >= 0;
}
