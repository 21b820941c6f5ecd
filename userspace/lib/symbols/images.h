/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The files behind a profile's objects, each used only if it is the one that ran. */
#ifndef EV5_IMAGES_H
#define EV5_IMAGES_H

#include "symbols/binary.h"

struct ev5_image {
	struct ev5_binary *binary;
	bool sought;
	bool owned;
	/* Its segments among the profile's. */
	size_t first_segment;
	size_t segments;
	/* For anonymous memory while recording. */
	FILE *jit_map;
	struct ev5_symtab *symtab;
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
	size_t locations_tried;
};

void ev5_images_free(struct ev5_images *images);
int ev5_images_offer(struct ev5_images *images, const char *path);
struct ev5_image *ev5_image_of(struct ev5_images *images, u64 object);
/* NULL if there is none. One that has changed gets a note in the profile. */
struct ev5_binary *ev5_images_binary(struct ev5_images *images, u64 object);
/* The same, and one that is missing gets a note too. */
struct ev5_binary *ev5_images_require(struct ev5_images *images, u64 object);
/* The link-time address of a location. Without segments it is the offset, and false. */
bool ev5_images_address(struct ev5_images *images, const struct ev5_location *location,
			u64 *address);
/* Reads code by link-time address. @machine gets its architecture. */
size_t ev5_images_read(struct ev5_images *images, u64 object, u64 address, void *bytes,
		       size_t count, u64 *machine);

const char *ev5_boot_id(void);
/* Adds symbols for the locations that have none. @modules is /proc/modules at the start. */
void ev5_name_locations(struct ev5_images *images, const char *modules);
/* Each location's symbol, or zero; to be freed. */
u64 *ev5_symbols_by_location(const struct ev5_profile *profile);

#endif
