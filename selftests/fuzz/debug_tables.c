// SPDX-License-Identifier: GPL-2.0-only
/* A line program, a package's index, Go's table, a mangled name and .eh_frame. The first byte chooses. */
#include "fuzz.h"
#include "symbols/demangle.h"
#include "symbols/go.h"
#include "symbols/line_rows.h"
#include "symbols/rule_compiler.h"
#include "symbols/split.h"

#define SEED(bytes)	fuzz_seed(bytes, sizeof(bytes) - 1)

enum { LINES, PACKAGE, GO, NAME, FRAMES, KINDS };

void fuzz_make_seeds(void)
{
	const struct __attribute__((packed)) { u8 kind; u64 header[9]; u32 functions[4], fields[16]; char rest[16]; } go = {
		GO, { 0x08010000fffffff1, 1, 1, 0x1000, 152, 88, 152, 156, 72 }, { 0, 16, 64 },
		{ 0, 0, 0, 0, 1, 1, 1, 3, 0, 0, 4 << 24, 0, 0, 1 }, "f.g\0\0\4\20\2\20"
	};

	SEED("\0\x2e\0\0\0\4\0\x14\0\0\0\1\1\1\xfb\x0e\x0d\0\1\1\1\1\0\0\0\1\0\0\1\0\0\0\x09\2\0\x10\0\0\0\0\0\0\x13\x4b\2\4\4\2\0\1\1");
	SEED("\1\5\0\0\0\1\0\0\0\1\0\0\0\1\0\0\0\7\0\0\0\0\0\0\0\1\0\0\0\1\0\0\0\4\0\0\0\4\0\0\0");
	fuzz_seed(&go, sizeof(go));
	SEED("\3_Z7advanceITkSt8integrallTnDaLi7EET_S0_");
	SEED("\3_Z5twiceIZ4mainE3$_1Qsr3stdE9invocableIT_lEElS1_l | _Z1av@plt");
	SEED("\4\x14\0\0\0\0\0\0\0\1zR\0\1\x78\x10\1\x1b\x0c\7\x08\x90\1\0\0"
	     "\x24\0\0\0\x1c\0\0\0\0\0\0\0\x40\0\0\0\0\x44\x0e\x30\x86\2\x0a\x41\x0b\x42\x0f\x0b\x77\x08\x80\0\x3f\x1a\x3b\x2a\x33\x24\x22\0");
}

static void read_lines(struct ev5_cursor bytes)
{
	struct ev5_line_rows rows = {};

	ev5_line_rows_read(&rows, bytes, 1);
	assert(rows.count <= ev5_left(bytes));
	for (size_t i = 1; i < rows.count; i++)
		assert(rows.at[i - 1].address <= rows.at[i].address);
	free(rows.at);
}

static void read_package(struct ev5_cursor bytes)
{
	struct ev5_dwarf_parts parts;

	for (size_t part = 0; part < EV5_DEBUG_PARTS; part++)
		parts.at[part] = bytes;
	ev5_package_find(bytes, 7, &parts);
	for (size_t part = 0; part < EV5_DEBUG_PARTS; part++)
		assert(!ev5_left(parts.at[part]) || (parts.at[part].next >= bytes.next && parts.at[part].end <= bytes.end));
}

static void read_go(struct ev5_cursor bytes)
{
	struct ev5_symtab symtab = {};
	struct ev5_source_line line;
	struct ev5_go_table table;

	if (!ev5_go_table_read(&table, bytes, 0x1000))
		return;
	table.data = bytes;
	ev5_go_add_functions(&table, &symtab);
	ev5_each(range, &symtab.ranges) {
		line = (struct ev5_source_line){};
		ev5_go_line(&table, range->start + 1, &line);
		assert(line.inlined_count <= EV5_MAX_INLINED && !line.file == !line.line);
		ev5_go_frame(&table, range->end - 1, &(struct ev5_go_frame){ 0 });
	}
	ev5_symtab_free(&symtab);
}

static void read_name(struct ev5_cursor bytes)
{
	char *name = ev5_format("%.*s", (int)ev5_left(bytes), bytes.next);

	free(ev5_demangle(name));
	free(name);
}

/* The module must accept whatever comes of it. */
static void read_frames(struct ev5_cursor bytes)
{
	struct ev5_frame_entry entry = {};
	struct ev5_rule_block block = {};

	*ev5_push(&block.rules) = (struct ev5prof_rule){};
	for (size_t offset = 0; offset != SIZE_MAX;)
		if (ev5_frame_entry_read(&(struct ev5_eh_frame){ bytes }, &offset, &entry))
			ev5_rule_block_add(&block, &entry, &ev5_native_arch()->abi);
	assert(block.rules.count && !block.rules.at->offset);
	for (size_t i = 1; i < block.rules.count; i++)
		assert(block.rules.at[i].offset > block.rules.at[i - 1].offset && block.rules.at[i].kind <= EV5PROF_RULE_FROM_FP);
	free(block.rules.at);
}

void fuzz_one(const u8 *data, size_t size)
{
	static void (*const readers[KINDS])(struct ev5_cursor) = { read_lines, read_package, read_go, read_name, read_frames };

	if (size)
		readers[*data % KINDS]((struct ev5_cursor){ data + 1, data + size });
}
