/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The executable and the libraries that are or were loaded, and what has been
 * counted in each. It all lies in the arena. Callers hold the guard.
 */
#ifndef EV5_GMON_OBJECTS_H
#define EV5_GMON_OBJECTS_H

#include "calls.h"
#include "profile/gmon_file.h"
#include "sampler.h"
#include "tally.h"

/* The content of one file, by link-time addresses. */
struct sheet {
	struct sheet *next;
	/* Zero for all threads together. */
	u32 thread;
	/* An address to its samples; and a caller and a callee to their calls. */
	struct ev5_map samples;
	struct ev5_map arcs;
};

/* One that has gone keeps its addresses until its counts have been taken. */
enum presence { UNLOADED, GONE, LOADED };

struct object {
	struct object *next;
	enum presence presence;
	/* From link-time to run-time addresses. */
	u64 bias;
	/* Its code, at link time. */
	u64 start;
	u64 end;
	/* The function that is charged with calls from outside. */
	u64 stand_in;
	struct window window;
	struct sheet *sheets;
	struct ev5_map sheet_by_thread;
	/* These tell a library that is loaded again from one that was rebuilt. */
	u64 inode;
	u64 modified;
	/* The vdso has no file for gprof to read. */
	bool has_file;
	/* How many earlier objects have its base name. */
	u32 namesakes;
	char path[];
};

/* In order of discovery, which begins with the executable. */
extern struct object *objects;

#define for_each_object(item) \
	for (struct object *item = objects; item; (item) = (item)->next) /* NOLINT: a declarator */

/* Needs no guard. */
bool objects_have_changed(void);
void objects_scan(void);
void objects_forget(void);
void objects_forget_counts(void);

struct ev5_gmon_histogram object_layout(const struct object *object);

/* These count for all threads, and for @thread unless it is zero. False if no file has @pc. */
bool objects_add_samples(u64 pc, u32 thread, u64 samples);
void objects_add_arc(const struct arc *arc, u32 thread);

#endif
