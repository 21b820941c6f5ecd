/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The table that Go's runtime has of its functions, which no strip removes. It is read from Go 1.18 on. */
#ifndef EV5_GO_H
#define EV5_GO_H

#include "symbols/lines.h"
#include "symbols/symtab.h"

struct ev5_go_table {
	/* Whether it is of Go 1.20 or later. */
	bool is_newer;
	u8 instruction_bytes;
	u64 count;
	u64 text;
	struct ev5_cursor names, unit_files, files, values, functions;
	/* What the functions' further data count from; empty if it was not found. */
	struct ev5_cursor data;
};

struct ev5_go_frame {
	/* How far the function has moved the stack pointer. */
	u64 bytes;
	bool is_outermost;
	/* It changes stacks, so @bytes may not hold. */
	bool is_irregular;
};

/* NULL if it has none, which the others take too. */
const struct ev5_go_table *ev5_go_table_of(struct ev5_binary *binary);
/* @text is where the code begins, if the table does not say. */
bool ev5_go_table_read(struct ev5_go_table *table, struct ev5_cursor section, u64 text);
void ev5_go_add_functions(const struct ev5_go_table *table, struct ev5_symtab *symtab);
void ev5_go_line(const struct ev5_go_table *table, u64 address, struct ev5_source_line *line);
bool ev5_go_frame(const struct ev5_go_table *table, u64 address, struct ev5_go_frame *frame);

#endif
