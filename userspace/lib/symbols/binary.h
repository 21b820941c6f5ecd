/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An ELF file of any architecture, and the file that has its debug information. */
#ifndef EV5_BINARY_H
#define EV5_BINARY_H

#include <elfutils/libdw.h>
#include <gelf.h>

#include "base/bytes.h"
#include "base/quantity.h"
#include "symbols/finder.h"

#define EV5_BUILD_ID_TEXT	129

struct ev5_frame_index;
struct ev5_go_table;
struct ev5_line_index;
struct ev5_rule_block;
struct ev5_sections;
struct ev5_shelf;
struct ev5_symtab;

/* A part of the file, and its link-time address. */
struct ev5_load {
	u64 offset;
	u64 address;
	u64 size;
};

struct ev5_binary {
	char *path;
	/* It has neither of these two while it rests; see shelf.h. */
	Elf *elf;
	int fd;
	/* Whether @fd is a copy in memory, made from @pin. */
	bool is_copy;
	/* A debug file has the addresses of code, but not its bytes. */
	bool lacks_code;
	/* Whether it is from an archive or a server, and so not what is at @path. */
	bool is_from_afar;
	bool debug_sought;
	u64 machine;
	u64 inode;
	u64 size;
	u64 modified;
	u32 owner;
	char build_id[EV5_BUILD_ID_TEXT];
	DECLARE_ARRAY(struct ev5_load) segments;
	/* Optional; where else its debug information may be. */
	struct ev5_finder *finder;

	/* Set while it is awake on a shelf, with that shelf's count of uses at its last. */
	struct ev5_shelf *shelf;
	u64 last_use;
	/* A mapping of the whole file, which keeps it within reach without a descriptor. */
	void *pin;

	/* The rest is found when first needed. */
	struct ev5_binary *debug;
	DECLARE_ARRAY(struct ev5_rule_block *) blocks;
	/* From here on, all goes when it is shut. */
	struct ev5_sections *sections;
	struct ev5_frame_index *frame_index;
	Dwarf_CFI *cfi;
	Dwarf_CFI *debug_frame;
	struct ev5_go_table *go;
	/* Its functions, for unwinding those that have no tables. */
	struct ev5_symtab *functions;
	struct ev5_line_index *lines;
	bool cfi_sought;
	bool debug_frame_sought;
	bool go_sought;
};

/* Opens only regular files, so a name cannot reach a device or block on a pipe. */
int ev5_open_regular(int directory, const char *path, int flags);
u64 ev5_modified_ns(int fd);

/* These return NULL, with no message, for what is not an ELF file. */
struct ev5_binary *ev5_binary_open(const char *path);
/* Takes over @fd, which may be -1. */
struct ev5_binary *ev5_binary_open_fd(int fd, const char *path);
struct ev5_binary *ev5_binary_open_vdso(void);
void ev5_binary_close(struct ev5_binary *binary);
/* Gives up its descriptor and all that was read through it, and keeps what it is known by. */
void ev5_binary_shut(struct ev5_binary *binary);
/* Takes over @fd for one that is shut, if that is the same file or with @is_copy the same build. */
bool ev5_binary_reopen(struct ev5_binary *binary, int fd, bool is_copy);

/* Whether the file has been written to since it was opened. */
bool ev5_binary_was_touched(const struct ev5_binary *binary);
/* The one that has that byte of the file, or NULL. */
const struct ev5_load *ev5_binary_segment(const struct ev5_binary *binary, u64 offset);
bool ev5_binary_address(const struct ev5_binary *binary, u64 offset, u64 *address);
/* Returns how many bytes there were at that link-time address. */
size_t ev5_binary_read(const struct ev5_binary *binary, u64 address, void *bytes, size_t count);
Elf_Scn *ev5_elf_section(Elf *elf, const char *name, GElf_Shdr *header);
/* Either gives NULL for what is not there. */
#define ev5_elf_data(section)			ev5_unless_starved(elf_getdata(section, NULL))
#define ev5_elf_string(elf, table, offset)	ev5_unless_starved(elf_strptr(elf, table, offset))
void ev5_hex(char *text, const void *bytes, size_t count);

/* Tells a file from others in an archive: its build id, or else its size and date. */
struct ev5_words ev5_file_key(const char *build_id, u64 size, u64 modified);

/* Looks below @root, which may be "", and then below this process's root. */
struct ev5_binary *ev5_binary_debug(struct ev5_binary *binary, const char *root);
/* Makes @debug its debug file, which its finder is told of. */
void ev5_binary_use_debug(struct ev5_binary *binary, struct ev5_binary *debug);
struct ev5_binary *ev5_debug_by_build_id(const char *build_id, const char *root);
/* The file of that kind and build id from an archive, or with @fetch from debuginfod. */
struct ev5_binary *ev5_binary_from_afar(struct ev5_finder *finder, enum ev5_file_kind kind, const char *key, bool fetch);
/* perf keeps a copy of each file that it has seen, by its build id. The path is to be freed. */
char *ev5_perf_cache_path(const char *build_id, const char *name);
struct ev5_binary *ev5_perf_cached_binary(const char *build_id);
/* The file with the DWARF that dwz has taken out of @debug, or NULL. */
struct ev5_binary *ev5_binary_supplement(const struct ev5_binary *debug, const char *path, const char *build_id);

#endif
