/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Named ranges of addresses, from whatever source. A gap stays a gap. */
#ifndef EV5_SYMTAB_H
#define EV5_SYMTAB_H

#include "symbols/binary.h"

/**
 * struct ev5_range - a function
 * @start: its first address
 * @end: the address after it; if it is not @sized, only a bound until sealed
 * @reach: the highest @end up to here, once sealed
 * @name: NULL for a function that only unwind tables show
 * @module: the kernel module that has it, or NULL
 * @rank: of several names for one address, the lowest is shown
 * @sized: whether its source gave its length
 * @is_own: whether it is a function of its own even if another has its address, and no alias
 */
struct ev5_range {
	u64 start;
	u64 end;
	u64 reach;
	char *name;
	char *module;
	u32 rank;
	bool sized;
	bool is_own;
};

struct ev5_stretch {
	u64 start;
	u64 end;
};

/* Valid when zeroed. */
struct ev5_symtab {
	DECLARE_ARRAY(struct ev5_range) ranges;
};

/* The name is copied; the range may be changed until the next call. */
struct ev5_range *ev5_symtab_add(struct ev5_symtab *symtab, u64 start, u64 end, const char *name);
void ev5_symtab_seal(struct ev5_symtab *symtab);
/* Seals a table of code that came and went. Returns how many entries it left out, as they disagree about an address. */
size_t ev5_symtab_seal_undisputed(struct ev5_symtab *symtab);
/* The innermost range around @address in a sealed table, or NULL. */
const struct ev5_range *ev5_symtab_find(const struct ev5_symtab *symtab, u64 address);
/* The one range that has any of the @size bytes from @start; NULL for none or several. */
const struct ev5_range *ev5_symtab_find_only(const struct ev5_symtab *symtab, u64 start, u64 size);
/* Adds @distance to each address of a sealed table. */
void ev5_symtab_move(struct ev5_symtab *symtab, u64 distance);
void ev5_symtab_free(struct ev5_symtab *symtab);

/* Each of these fills and seals a table. */
void ev5_symtab_load_elf(struct ev5_symtab *symtab, struct ev5_binary *binary);
/* The words through which x86-64 code calls, each with the name of what it holds. */
void ev5_symtab_load_slots(struct ev5_symtab *slots, struct ev5_symtab *functions, struct ev5_binary *binary);
/* It answers only for the @wanted, which are in order. False if the kernel hides its addresses. */
bool ev5_symtab_load_kernel(struct ev5_symtab *symtab, FILE *kallsyms,
			    const struct ev5_stretch *wanted, size_t count, const char *modules_before);
/* Returns what ev5_symtab_seal_undisputed() does. */
size_t ev5_symtab_load_jit(struct ev5_symtab *symtab, FILE *map);

/* A part of ev5_symtab_load_elf(). */
void ev5_symtab_add_plt(struct ev5_symtab *symtab, struct ev5_binary *binary);

/* A symbol's address in a file like /proc/kallsyms. Zero if it lacks it, or hides it. */
u64 ev5_kallsyms_find(const char *path, const char *symbol);
/* The running kernel's, into EV5_BUILD_ID_TEXT bytes; empty if it has none. */
void ev5_running_build_id(char *build_id);

#endif
