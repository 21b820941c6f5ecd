/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Teaches the module to unwind the processes whose stacks it has had to copy. The module knows a
 * process only by its layout, so each stack that it has unwound is held against the true mappings here.
 */
#ifndef EV5_UPLOADS_H
#define EV5_UPLOADS_H

#include "resolve/tasks.h"
#include "symbols/rule_blocks.h"

/* A mapping of the object with that serial, whose first byte would be at @origin. */
struct ev5_told_area {
	u64 start;
	u64 end;
	u64 origin;
	u64 serial;
};

/* What the module has been told of one layout. Areas are only ever added, so they stay true of earlier samples. */
struct ev5_told_map {
	u64 layout;
	u64 last_sample;
	/* New whenever @areas change; zero before there are any. */
	u32 version;
	u32 copies;
	/* The uploads' generation when it was sent. */
	u64 sent;
	/* Different code has been seen under this layout, so it gets no map. */
	bool is_disputed;
	DECLARE_ARRAY(struct ev5_told_area) areas;
};

struct ev5_used_block {
	struct ev5_mapped *object;
	u64 number;
};

/* Valid with @producer set, and @generation one. */
struct ev5_uploads {
	struct ev5_producer *producer;
	/* Rises when the module has had to forget all. */
	u64 generation;
	u64 next_block;
	u64 cleared_ns;
	bool is_full;
	u32 versions;
	size_t areas;
	struct ev5_told_map *maps[EV5PROF_MAP_SLOTS];
	/* Those of the last copy that the module lacks. */
	DECLARE_ARRAY(struct ev5_used_block) used;
};

void ev5_uploads_free(struct ev5_uploads *uploads);
/* After a copy has been unwound. */
void ev5_uploads_take_copy(struct ev5_uploads *uploads, struct ev5_process *process, u64 layout, u64 time);
/* Other code has taken the place of some of the process's. */
void ev5_uploads_take_replacement(struct ev5_uploads *uploads, const struct ev5_process *process);
size_t ev5_uploads_check(struct ev5_uploads *uploads, struct ev5_process *process, u64 layout, u64 pc, const u64 *callers, size_t count);

static inline void ev5_uploads_use_block(struct ev5_uploads *uploads, struct ev5_mapped *object, u64 offset,
					 const struct ev5_rule_block *block)
{
	if (block->uploaded != uploads->generation)
		*ev5_push(&uploads->used) = (struct ev5_used_block){ object, offset / EV5_BLOCK_BYTES };
}

/* How many of the @callers that the module has found are sure, or SIZE_MAX if its whole answer is. */
static inline size_t ev5_uploads_trust(struct ev5_uploads *uploads, struct ev5_process *process, u64 layout, u64 time,
				       u64 pc, const u64 *callers, size_t count)
{
	struct ev5_told_map *map = uploads->maps[layout % EV5PROF_MAP_SLOTS];

	if (!map || map->layout != layout)
		return 0;
	map->last_sample = time;
	if (map->version == process->agreed_version && process->epoch == process->agreed_epoch)
		return SIZE_MAX;
	return ev5_uploads_check(uploads, process, layout, pc, callers, count);
}

#endif
