/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Events, which a producer gives in order of time. Samples and counted entries are the records of
 * uapi/ev5prof.h, whoever has made them. Changes are defined here, and accounts with the profile.
 */
#ifndef EV5_EVENT_H
#define EV5_EVENT_H

#include "base/util.h"

/* What samples carry, as flags of struct ev5prof_config. */
#define EV5_USER_STACK_FLAGS	(EV5PROF_CONFIG_USER_FRAMES | EV5PROF_CONFIG_USER_STACK)
#define EV5_STACK_FLAGS		(EV5PROF_CONFIG_KERNEL_STACK | EV5_USER_STACK_FLAGS)
#define EV5_VALUES_FLAGS	(EV5PROF_CONFIG_USER_VALUES | EV5PROF_CONFIG_KERNEL_VALUES)
/* Those flags for each way to find stacks. */
#define EV5_STACKS_FP		(EV5PROF_CONFIG_KERNEL_STACK | EV5PROF_CONFIG_USER_FRAMES)
#define EV5_STACKS_DWARF	(EV5PROF_CONFIG_KERNEL_STACK | EV5PROF_CONFIG_USER_STACK)
#define EV5_STACKS_AUTO		(EV5_STACKS_FP | EV5_STACKS_DWARF)

enum ev5_change_kind {
	EV5_CHANGE_FORK,
	EV5_CHANGE_EXEC,
	EV5_CHANGE_RENAME,
	EV5_CHANGE_MAP,
	EV5_CHANGE_EXIT,
	/* Some changes were not told. */
	EV5_CHANGE_GAP,
	/* A process is to be followed that has yet to exec. */
	EV5_CHANGE_BORN,
	/* A running process is to be looked up; or with a pid of zero, all that are followed. */
	EV5_CHANGE_FOUND,
	/* There is a cgroup, with the id in @inode and the path in @name. */
	EV5_CHANGE_CGROUP,
};

/* Something that happened to a task or to its memory. */
struct ev5_change {
	u64 time;
	/* Orders the changes of one moment. */
	u64 serial;
	enum ev5_change_kind kind;
	u32 pid;
	u32 tid;
	u32 parent_pid;
	u32 parent_tid;
	u64 start;
	u64 size;
	u64 offset;
	u64 inode;
	/* The task's name, or the mapping's path. */
	char *name;
	/* The mapped file's, in hexadecimal, if the kernel has told it; else NULL. */
	char *build_id;
};

typedef void ev5_change_handler(void *context, const struct ev5_change *change);

/* These numbers are part of the file format. */
enum ev5_count_kind {
	EV5_EXECUTIONS,
	/* From the issue of the instruction before to its own. */
	EV5_CYCLES,
	/* Of a source. */
	EV5_EVENTS,
	/* Those of its cycles that one cause has cost. */
	EV5_WAIT,
	/* How often it has jumped to the other instruction. */
	EV5_TARGET,
};

/* What a model knows exactly of one instruction. Equal ones add up. */
struct ev5_exact {
	u32 pid;
	u64 pc;
	enum ev5_count_kind kind;
	u64 count;
	/* These are optional: a source's row, the instruction that is to blame, the cause, and the register that it is about. */
	u32 source;
	u64 other_pc;
	const char *cause;
	const char *operand;
};

/* Records that lie in a row. The taker moves @next on, up to @end or to the first at or after the time @until. */
struct ev5_batch {
	const void *next;
	const void *end;
	u64 until;
};

/* A sample's optional part, or NULL. */
static inline const struct ev5prof_part *ev5_sample_part(const struct ev5prof_sample *sample, u32 type)
{
	size_t at = (size_t)sample->kernel_depth + sample->user_depth;
	size_t end = (sample->header.size - sizeof(*sample)) / sizeof(u64);

	while (at < end) {
		const struct ev5prof_part *part = (const void *)&sample->frames[at];

		at += 1 + (size_t)part->length;
		if (part->type == type && at <= end)
			return part;
	}
	return NULL;
}

#endif
