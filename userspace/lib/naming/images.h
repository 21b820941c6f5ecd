/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The files behind a profile's objects, each used only if it is the one that ran. */
#ifndef EV5_IMAGES_H
#define EV5_IMAGES_H

#include "arch/disassemble.h"
#include "profile/profile.h"
#include "symbols/shelf.h"
#include "symbols/symtab.h"

struct ev5_image {
	struct ev5_binary *binary;
	bool sought;
	bool owned;
	/* Its segments among the profile's. */
	size_t first_segment;
	size_t segments;
	/* Its locations that have not been tried for a name. */
	DECLARE_ARRAY(u32) unnamed;
	struct ev5_symtab *symtab;
	struct ev5_symtab slots;
	bool has_slots;
};

/* Valid with @profile set. */
struct ev5_images {
	struct ev5_profile *profile;
	DECLARE_ARRAY(struct ev5_image) by_object;
	size_t segments_seen;
	/* Files that the user named. They stand for a trace, or for objects by build id. */
	DECLARE_ARRAY(struct ev5_binary *) offered;
	struct ev5_binary *kernel_core;
	/* For a profile that is named again and again as it grows. */
	bool keeps_symtabs;
	struct ev5_shelf shelf;
	struct ev5_finder finder;
	/* How many of the profile's locations and symbols are known here. */
	size_t locations_seen;
	size_t symbols_seen;
	/* From an object and an address to the symbol there. */
	struct ev5_map symbols;
};

void ev5_images_free(struct ev5_images *images);
int ev5_images_offer(struct ev5_images *images, const char *path);
struct ev5_image *ev5_image_of(struct ev5_images *images, u64 object);
/* NULL if there is none. One that has changed gets a note in the profile. It lasts as on a shelf. */
struct ev5_binary *ev5_images_binary(struct ev5_images *images, u64 object);
/* Closes what was opened or read for an object, until it is needed again. */
void ev5_images_put_away(struct ev5_images *images, u64 object);
/* As ev5_images_binary(), and one that is missing gets a note too. */
struct ev5_binary *ev5_images_require(struct ev5_images *images, u64 object);
const struct ev5_segment *ev5_images_segments(struct ev5_images *images, u64 object, size_t *count);
/* The link-time address of a location. Without segments it is the offset, and false. */
bool ev5_images_address(struct ev5_images *images, const struct ev5_location *location,
			u64 *address);
/* The instruction at a link-time address of an object. */
void ev5_disassemble(struct ev5_disassembler *disassembler, struct ev5_images *images, u64 object, u64 address,
		     struct ev5_instruction *instruction);

const char *ev5_boot_id(void);
/* Where the names of a kernel's functions are. Valid when zeroed, and then has none. */
struct ev5_kernel {
	/* As its object in the profile has it. */
	char boot_id[EV5_BUILD_ID_TEXT];
	/* A file like /proc/kallsyms, or NULL; and how much higher its addresses are than the samples'. */
	char *kallsyms;
	u64 shift;
	/* What /proc/modules had when sampling began, or NULL if the file's modules are not to be trusted. */
	char *modules;
	/* Functions that the producer was told of itself, such as BPF programs. */
	struct ev5_symtab told;
};

/* Makes it the running kernel, as that is now. */
void ev5_kernel_take_running(struct ev5_kernel *kernel);
void ev5_kernel_free(struct ev5_kernel *kernel);

/* Where an object's names are. All are optional; a file is looked for if there is no @binary. */
struct ev5_namers {
	const struct ev5_kernel *kernel;
	struct ev5_binary *binary;
	FILE *jit_map;
};

/* Whether the object has locations that have not been tried for a name. */
bool ev5_lacks_names(struct ev5_images *images, u64 object);
/* Adds symbols for those. */
void ev5_name_object(struct ev5_images *images, u64 object, const struct ev5_namers *namers);
/* The same for each object. With no @kernel, its locations are left as they are. */
void ev5_name_locations(struct ev5_images *images, const struct ev5_kernel *kernel);
/* The function that has an instruction's target, or with an indirect one its slot. NULL if it has no name. */
const struct ev5_range *ev5_target_of(struct ev5_images *images, u64 object, const struct ev5_instruction *instruction);
/* Each location's symbol, or zero; to be freed. */
u64 *ev5_symbols_by_location(const struct ev5_profile *profile);

#endif
