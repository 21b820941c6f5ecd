/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The interface of /dev/ev5prof. Documentation/abi.rst explains how the parts
 * are used and lists the errors.
 *
 * Every struct has one layout for 32- and 64-bit callers. Reserved fields and
 * unknown flags must be zero. Fields marked "out" are ignored on the way in.
 */
#ifndef _UAPI_EV5PROF_H
#define _UAPI_EV5PROF_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define EV5PROF_DEVICE		"/dev/ev5prof"
#define EV5PROF_ABI_VERSION	1
#define EV5PROF_COUNTERS	3
#define EV5PROF_NONE		0xffffffffU

/* NT's KPROFILE_SOURCE numbers, and a raw source for each counter. */
enum ev5prof_source {
	EV5PROF_TIME			= 0,
	EV5PROF_ALIGNMENT_FIXUP		= 1,
	EV5PROF_TOTAL_ISSUES		= 2,
	EV5PROF_PIPELINE_DRY		= 3,
	EV5PROF_LOAD_INSTRUCTIONS	= 4,
	EV5PROF_PIPELINE_FROZEN		= 5,
	EV5PROF_BRANCH_INSTRUCTIONS	= 6,
	EV5PROF_TOTAL_NONISSUES		= 7,
	EV5PROF_DCACHE_MISSES		= 8,
	EV5PROF_ICACHE_MISSES		= 9,
	EV5PROF_CACHE_MISSES		= 10,
	EV5PROF_BRANCH_MISPREDICTIONS	= 11,
	EV5PROF_STORE_INSTRUCTIONS	= 12,
	EV5PROF_FP_INSTRUCTIONS		= 13,
	EV5PROF_INTEGER_INSTRUCTIONS	= 14,
	EV5PROF_2ISSUE			= 15,
	EV5PROF_3ISSUE			= 16,
	EV5PROF_4ISSUE			= 17,
	EV5PROF_SPECIAL_INSTRUCTIONS	= 18,
	EV5PROF_TOTAL_CYCLES		= 19,
	EV5PROF_ICACHE_ISSUES		= 20,
	EV5PROF_DCACHE_ACCESSES		= 21,
	EV5PROF_MEMORY_BARRIER_CYCLES	= 22,
	EV5PROF_LOAD_LINKED_ISSUES	= 23,
	EV5PROF_RAW0			= 32,
	EV5PROF_RAW1			= 33,
	EV5PROF_RAW2			= 34,
};

#define EV5PROF_TABLE_SOURCES	24

/* What a 21164 can count. */
enum ev5prof_ev5_event {
	EV5PROF_EV_NOTHING,
	EV5PROF_EV_CYCLES,
	EV5PROF_EV_INSTRUCTIONS,
	EV5PROF_EV_NONISSUE_CYCLES,
	EV5PROF_EV_SPLIT_ISSUE_CYCLES,
	EV5PROF_EV_PIPE_DRY_CYCLES,
	EV5PROF_EV_REPLAY_TRAPS,
	EV5PROF_EV_SINGLE_ISSUE_CYCLES,
	EV5PROF_EV_DUAL_ISSUE_CYCLES,
	EV5PROF_EV_TRIPLE_ISSUE_CYCLES,
	EV5PROF_EV_QUAD_ISSUE_CYCLES,
	EV5PROF_EV_FLOW_CHANGES,
	EV5PROF_EV_JSR_RET,
	EV5PROF_EV_CONDITIONAL_BRANCHES,
	EV5PROF_EV_INTEGER_OPERATES,
	EV5PROF_EV_FP_OPERATES,
	EV5PROF_EV_LOADS,
	EV5PROF_EV_STORES,
	EV5PROF_EV_ICACHE_ACCESSES,
	EV5PROF_EV_DCACHE_ACCESSES,
	EV5PROF_EV_LONG_STALLS,
	EV5PROF_EV_PC_MISPREDICTS,
	EV5PROF_EV_BRANCH_MISPREDICTS,
	EV5PROF_EV_ICACHE_MISSES,
	EV5PROF_EV_ITB_MISSES,
	EV5PROF_EV_DCACHE_MISSES,
	EV5PROF_EV_DTB_MISSES,
	EV5PROF_EV_LOADS_MERGED,
	EV5PROF_EV_LDU_REPLAY_TRAPS,
	EV5PROF_EV_WB_MAF_REPLAY_TRAPS,
	EV5PROF_EV_MB_STALL_CYCLES,
	EV5PROF_EV_LOAD_LOCKED,
	EV5PROF_EV_SCACHE_ACCESSES,
	EV5PROF_EV_SCACHE_READS,
	EV5PROF_EV_SCACHE_WRITES,
	EV5PROF_EV_SCACHE_VICTIMS,
	EV5PROF_EV_BCACHE_HITS,
	EV5PROF_EV_BCACHE_VICTIMS,
	EV5PROF_EV_SYSTEM_REQUESTS,
	EV5PROF_EV_SCACHE_MISSES,
	EV5PROF_EV_SCACHE_READ_MISSES,
	EV5PROF_EV_SCACHE_WRITE_MISSES,
	EV5PROF_EV_SCACHE_SHARED_WRITES,
	EV5PROF_EV_BCACHE_MISSES,
	EV5PROF_EV_SYSTEM_INVALIDATES,
	EV5PROF_EV_SYSTEM_READ_REQUESTS,
};

#define EV5PROF_EV5_EVENTS	46

/* The 21164's modes. Only fed events have other modes than kernel and user. */
enum ev5prof_mode {
	EV5PROF_MODE_KERNEL,
	EV5PROF_MODE_EXECUTIVE,
	EV5PROF_MODE_SUPERVISOR,
	EV5PROF_MODE_USER,
	EV5PROF_MODE_PAL,
};

#define EV5PROF_MODES		5

enum ev5prof_backend {
	EV5PROF_BACKEND_EMU = 1,
	EV5PROF_BACKEND_PMU = 2,
};

/**
 * enum ev5prof_event_kind - how an event is named
 * @EV5PROF_EVENT_NONE: no event; the only kind that a table source takes
 * @EV5PROF_EVENT_EV5: config is an &enum ev5prof_ev5_event
 * @EV5PROF_EVENT_PERF: type and config are as in struct perf_event_attr
 * @EV5PROF_EVENT_SOURCE: what the table source numbered config counts, in its unit
 */
enum ev5prof_event_kind {
	EV5PROF_EVENT_NONE,
	EV5PROF_EVENT_EV5,
	EV5PROF_EVENT_PERF,
	EV5PROF_EVENT_SOURCE,
};

/**
 * struct ev5prof_event - something to count
 * @kind: an &enum ev5prof_event_kind
 * @type: zero unless @kind is EV5PROF_EVENT_PERF
 * @config: see @kind
 */
struct ev5prof_event {
	__u32 kind;
	__u32 type;
	__aligned_u64 config;
};

/**
 * struct ev5prof_interval - a granted interval
 * @event_count: events per overflow
 * @ticks: overflows per sample
 * @events: their product
 * @interval: the same in the source's unit: 100 ns for time, else events
 */
struct ev5prof_interval {
	__aligned_u64 event_count;
	__aligned_u64 ticks;
	__aligned_u64 events;
	__aligned_u64 interval;
};

/**
 * struct ev5prof_cpus - a set of CPUs in the caller's memory
 * @address: of a bitmap in which CPU n is bit n % 8 of byte n / 8, or zero
 * @bytes: its size, or zero
 */
struct ev5prof_cpus {
	__aligned_u64 address;
	__aligned_u64 bytes;
};

#define EV5PROF_INFO_FOLD		(1U << 0)
#define EV5PROF_INFO_MANUAL_FEED	(1U << 1)
/* The file's opener lacked CAP_PERFMON; see Documentation/security.rst. */
#define EV5PROF_INFO_UNPRIVILEGED	(1U << 2)

/**
 * struct ev5prof_info - the module and its limits; all out
 * @abi_version: EV5PROF_ABI_VERSION
 * @backend: an &enum ev5prof_backend
 * @flags: EV5PROF_INFO_*
 * @cycle_ps: the model's cycle period in picoseconds
 * @cpus: one more than the highest possible CPU number
 * @clients: open files, the caller's included
 * @max_clients: limit of @clients
 * @max_depth: limit of &ev5prof_config.max_depth
 * @max_events: the longest interval
 * @max_ring_bytes: limit of &ev5prof_config.ring_bytes and of its table_bytes
 * @max_stack_bytes: limit of &ev5prof_config.stack_bytes
 * @max_cpu_percent: the share of a CPU beyond which sampling is throttled
 * @max_ranges: limit of a client's ranges
 * @max_user_clients: limit of an unprivileged user's open files
 * @max_counter_bytes: limit of a client's range counters
 * @max_user_bytes: limit of all the buffers of an unprivileged user
 * @max_rule_bytes: limit of what a client uploads by EV5PROF_IOC_RULES; zero in a module without that
 * @rule_bytes: what all clients' uploads take now
 * @max_waiters: limit of the threads whose waits a client samples; zero in a module without EV5PROF_CONFIG_WALL
 * @reserved: zero
 */
struct ev5prof_info {
	__u32 abi_version;
	__u32 backend;
	__u32 flags;
	__u32 cycle_ps;
	__u32 cpus;
	__u32 clients;
	__u32 max_clients;
	__u32 max_depth;
	__aligned_u64 max_events;
	__aligned_u64 max_ring_bytes;
	__u32 max_stack_bytes;
	__u32 max_cpu_percent;
	__u32 max_ranges;
	__u32 max_user_clients;
	__aligned_u64 max_counter_bytes;
	__aligned_u64 max_user_bytes;
	__aligned_u64 max_rule_bytes;
	__aligned_u64 rule_bytes;
	__aligned_u64 max_waiters;
	__aligned_u64 reserved[3];
};

/**
 * enum ev5prof_reason - why a source cannot be used
 * @EV5PROF_AVAILABLE: it can
 * @EV5PROF_NOT_ON_EV5: NT's EV5 table does not support it
 * @EV5PROF_NO_EVENT_GIVEN: a raw source was named without an event
 * @EV5PROF_WRONG_COUNTER: the 21164 cannot select the event on that counter
 * @EV5PROF_NEEDS_PMU: the emulator counts no perf events
 * @EV5PROF_NO_EQUIVALENT: no event of this architecture means the same
 * @EV5PROF_PMU_REFUSES: no CPU of this machine can sample the event
 * @EV5PROF_ONLY_SYNTHETIC: its events would be made up, which takes backend=emu
 */
enum ev5prof_reason {
	EV5PROF_AVAILABLE,
	EV5PROF_NOT_ON_EV5,
	EV5PROF_NO_EVENT_GIVEN,
	EV5PROF_WRONG_COUNTER,
	EV5PROF_NEEDS_PMU,
	EV5PROF_NO_EQUIVALENT,
	EV5PROF_PMU_REFUSES,
	EV5PROF_ONLY_SYNTHETIC,
};

#define EV5PROF_SOURCE_SUPPORTED	(1U << 0)
#define EV5PROF_SOURCE_RUNNING		(1U << 1)
#define EV5PROF_SOURCE_JITTER		(1U << 2)
#define EV5PROF_SOURCE_PERSISTENT	(1U << 3)
#define EV5PROF_SOURCE_SYNTHETIC	(1U << 4)
#define EV5PROF_SOURCE_TIME_UNIT	(1U << 5)

/**
 * struct ev5prof_query - the state of a source
 * @source: an &enum ev5prof_source
 * @flags: out: EV5PROF_SOURCE_*
 * @event: for a raw source the event to ask about; if none is given, it is set
 *         to the running one
 * @uncovered: optional; receives the online CPUs that refuse the event
 * @counted: out: the event that the back end counts for it
 * @stored: out: the interval of a start that brings none
 * @in_force: out: the interval at which it runs, else zero
 * @counter: out: its counter, or EV5PROF_NONE
 * @reason: out: an &enum ev5prof_reason
 * @precise_ip: out: the precision at which it runs, as in perf; zero if not precise
 * @blocker: out: the running source that rules out a start, or EV5PROF_NONE
 * @holds: out: how many holds it has
 * @holder_pid: out: who made the oldest, in the caller's namespace, else zero
 * @holder_name: out: that process's name
 * @interrupts: out: taken for this source on all CPUs since the module was loaded
 * @samples: out: likewise
 * @strays: out: those of @interrupts that came after a stop and gave no sample
 * @reserved: zero
 */
struct ev5prof_query {
	__u32 source;
	__u32 flags;
	struct ev5prof_event event;
	struct ev5prof_cpus uncovered;
	struct ev5prof_event counted;
	struct ev5prof_interval stored;
	struct ev5prof_interval in_force;
	__u32 counter;
	__u32 reason;
	__u32 precise_ip;
	__u32 blocker;
	__u32 holds;
	__u32 holder_pid;
	char holder_name[16];
	__aligned_u64 interrupts;
	__aligned_u64 samples;
	__aligned_u64 strays;
	__aligned_u64 reserved[5];
};

/**
 * struct ev5prof_set - store an interval, and apply it if the source runs
 * @source: an &enum ev5prof_source
 * @flags: zero
 * @interval: the request: 100 ns units for time, else events (raw sources too)
 * @granted: out
 * @reserved: zero
 */
struct ev5prof_set {
	__u32 source;
	__u32 flags;
	__aligned_u64 interval;
	struct ev5prof_interval granted;
	__aligned_u64 reserved[2];
};

/* The hold outlasts the file. */
#define EV5PROF_START_PERSISTENT	(1U << 0)
/* Insist on the given interval, and leave the stored one alone. */
#define EV5PROF_START_INTERVAL		(1U << 1)
/* Jitter the periods, also of a source that runs already. */
#define EV5PROF_START_JITTER		(1U << 2)
/* Insist that jitter is as EV5PROF_START_JITTER says, on or off. */
#define EV5PROF_START_INSIST_JITTER	(1U << 3)
/* Have the PMU record the address of the instruction that caused each overflow. */
#define EV5PROF_START_PRECISE		(1U << 4)

/**
 * struct ev5prof_start - take a hold on a source
 * @source: an &enum ev5prof_source
 * @flags: EV5PROF_START_*
 * @event: what a raw source is to count
 * @interval: with EV5PROF_START_INTERVAL the request, else zero
 * @cpus: where to sample; none given means everywhere
 * @granted: out: the interval in force
 * @source_flags: out: EV5PROF_SOURCE_*
 * @precise_ip: out: as in &struct ev5prof_query
 * @reserved: zero
 */
struct ev5prof_start {
	__u32 source;
	__u32 flags;
	struct ev5prof_event event;
	__aligned_u64 interval;
	struct ev5prof_cpus cpus;
	struct ev5prof_interval granted;
	__u32 source_flags;
	__u32 precise_ip;
	__aligned_u64 reserved[5];
};

/* End everyone's holds. */
#define EV5PROF_STOP_FORCE		(1U << 0)

/**
 * struct ev5prof_stop - end the caller's hold, or else the persistent one
 * @source: an &enum ev5prof_source
 * @flags: EV5PROF_STOP_*
 * @reserved: zero
 */
struct ev5prof_stop {
	__u32 source;
	__u32 flags;
	__aligned_u64 reserved[3];
};

/**
 * enum ev5prof_pause_state - whether a client takes samples
 * @EV5PROF_SAMPLING: it does
 * @EV5PROF_MUTED: its counters go on, and its samples are outside the target. That
 *                 is quick, and short spells get their fair share of samples.
 * @EV5PROF_PAUSED: it hears nothing, and its holds keep no counter running
 */
enum ev5prof_pause_state {
	EV5PROF_SAMPLING,
	EV5PROF_MUTED,
	EV5PROF_PAUSED,
};

/**
 * struct ev5prof_pause - pause or resume a client; its holds and counts stay
 * @state: an &enum ev5prof_pause_state
 * @previous: out: the state until now
 * @reserved: zero
 */
struct ev5prof_pause {
	__u32 state;
	__u32 previous;
	__aligned_u64 reserved[3];
};

/* Samples in user mode, or in any other, are outside the target. */
#define EV5PROF_CONFIG_NO_USER		(1U << 0)
#define EV5PROF_CONFIG_NO_KERNEL	(1U << 1)
/* Add the kernel's callers. */
#define EV5PROF_CONFIG_KERNEL_STACK	(1U << 2)
/* Add the user's callers, by frame pointers, and EV5PROF_PART_LINK. */
#define EV5PROF_CONFIG_USER_FRAMES	(1U << 3)
/* Add EV5PROF_PART_USER_REGISTERS, EV5PROF_PART_USER_STACK and EV5PROF_PART_RED_ZONE. */
#define EV5PROF_CONFIG_USER_STACK	(1U << 4)
/* Add EV5PROF_PART_REGISTERS and EV5PROF_PART_FP_REGISTERS in user mode. */
#define EV5PROF_CONFIG_USER_VALUES	(1U << 5)
/* Add EV5PROF_PART_REGISTERS in kernel mode. */
#define EV5PROF_CONFIG_KERNEL_VALUES	(1U << 6)
/* Count equal samples in a table. This excludes the three flags above. */
#define EV5PROF_CONFIG_TABLE		(1U << 7)
/* A sample that is in none of the client's ranges is outside the target. */
#define EV5PROF_CONFIG_RANGES_ONLY	(1U << 8)
/* A reader that waits is woken only at the watermark or by a notice, and by no timer. */
#define EV5PROF_CONFIG_LAZY		(1U << 9)
/* Add EV5PROF_PART_PROGRAM. */
#define EV5PROF_CONFIG_PROGRAM		(1U << 10)
/* Add EV5PROF_PART_CGROUP. */
#define EV5PROF_CONFIG_CGROUP		(1U << 11)
/*
 * With EV5PROF_CONFIG_USER_STACK: add EV5PROF_PART_LAYOUT, and copy only the stacks that the
 * uploaded rules do not unwind. Then a table may be had too, and the copies go to the ring.
 */
#define EV5PROF_CONFIG_USER_RULES	(1U << 12)
/* The client's counters may stand still while its target does not run. */
#define EV5PROF_CONFIG_FOLLOW		(1U << 13)
/*
 * While the client hears a source of time, each thread of the target gives a sample for each interval,
 * running or not; see EV5PROF_PART_SPELL. With EV5PROF_CONFIG_NO_KERNEL, time in the kernel goes to where
 * the thread left user mode. It excludes a table, EV5PROF_CONFIG_RANGES_ONLY and EV5PROF_CONFIG_NO_USER.
 */
#define EV5PROF_CONFIG_WALL		(1U << 14)

/**
 * struct ev5prof_config - create a client's rings and tables
 * @flags: EV5PROF_CONFIG_*; for an unprivileged client, those about the kernel are
 *         replaced by EV5PROF_CONFIG_NO_KERNEL and written back
 * @max_depth: the most frames in a sample, its PC included
 * @ring_bytes: per CPU; a power of two
 * @watermark: a waiting reader is woken when a ring holds this many bytes
 * @stack_bytes: the most user stack to copy; a multiple of 8. For an unprivileged
 *               client it is lowered to 64 KiB and written back
 * @notice_bytes: out: the size of the notice ring
 * @ring_stride: out: the notice ring is mapped at offset 0, and CPU n's ring at
 *               n + 1 times this
 * @table_bytes: per CPU, with EV5PROF_CONFIG_TABLE; a power of two
 * @reserved: zero
 *
 * A size of zero asks for the default, which is written back.
 */
struct ev5prof_config {
	__u32 flags;
	__u32 max_depth;
	__aligned_u64 ring_bytes;
	__aligned_u64 watermark;
	__u32 stack_bytes;
	__u32 notice_bytes;
	__aligned_u64 ring_stride;
	__aligned_u64 table_bytes;
	__aligned_u64 reserved[6];
};

/**
 * struct ev5prof_drain - take entries out of the tables, while sampling goes on
 * @flags: zero
 * @more: out: nonzero if the buffer was too small; the next call then goes on
 * @buffer: the address at which to store a series of &struct ev5prof_entry
 * @bytes: its size; out: how much of it was filled
 * @reserved: zero
 *
 * Once @more is zero, every sample that was kept before the first of the calls has
 * been in their buffers or is in a ring.
 */
struct ev5prof_drain {
	__u32 flags;
	__u32 more;
	__aligned_u64 buffer;
	__aligned_u64 bytes;
	__aligned_u64 reserved[3];
};

/**
 * struct ev5prof_waits - put the samples of threads that still wait into the rings
 * @flags: zero
 * @more: out: nonzero if a ring had too little room; read it, and call again
 * @age: only of those threads that have not given any for this many nanoseconds
 * @unsampled: out: how many waits have given no samples, since there were too many threads
 * @reserved: zero
 *
 * Otherwise a wait gives its samples when its thread runs again, which may be after the source has stopped.
 */
struct ev5prof_waits {
	__u32 flags;
	__u32 more;
	__aligned_u64 age;
	__aligned_u64 unsampled;
	__aligned_u64 reserved[3];
};

/**
 * struct ev5prof_range - addresses whose samples are counted in buckets
 * @start: the first address
 * @end: the one after the last
 * @first: the index of its first bucket among the client's counters. Ranges may
 *         share counters.
 * @source: an &enum ev5prof_source
 * @bucket_shift: log2 of a bucket's size, 0 to 63; the last bucket may be shorter
 * @pid: the process, in the caller's namespace, until its next exec; zero for
 *       every task of the target, and for fed samples
 * @flags: zero
 * @cpus: where it counts; none given means everywhere
 * @reserved: zero
 */
struct ev5prof_range {
	__aligned_u64 start;
	__aligned_u64 end;
	__aligned_u64 first;
	__u32 source;
	__u32 bucket_shift;
	__u32 pid;
	__u32 flags;
	struct ev5prof_cpus cpus;
	__aligned_u64 reserved;
};

/* Remove the ranges that have these starts, sources and pids. Their counters stay. */
#define EV5PROF_RANGES_REMOVE		(1U << 0)
/* Where the counters are mapped. They are 64 bits wide, and are added to atomically. */
#define EV5PROF_COUNTERS_OFFSET		(1ULL << 43)

/**
 * struct ev5prof_ranges - add ranges, all or none
 * @flags: EV5PROF_RANGES_*
 * @length: of the array
 * @ranges: the address of an array of &struct ev5prof_range
 * @counter_bytes: out: the size of the counters, which grow to hold each range
 * @reserved: zero
 *
 * A sample that a range counts goes to no table or ring.
 */
struct ev5prof_ranges {
	__u32 flags;
	__u32 length;
	__aligned_u64 ranges;
	__aligned_u64 counter_bytes;
	__aligned_u64 reserved[3];
};

/**
 * enum ev5prof_rule_kind - how the caller of some code is found
 * @EV5PROF_RULE_UNKNOWN: only from a copy of the stack
 * @EV5PROF_RULE_OUTERMOST: it has none
 * @EV5PROF_RULE_FROM_SP: its stack pointer is the code's, plus &ev5prof_rule.frame_words
 * @EV5PROF_RULE_FROM_FP: likewise from the code's frame pointer
 */
enum ev5prof_rule_kind {
	EV5PROF_RULE_UNKNOWN,
	EV5PROF_RULE_OUTERMOST,
	EV5PROF_RULE_FROM_SP,
	EV5PROF_RULE_FROM_FP,
};

/**
 * struct ev5prof_rule - holds for 64-bit code from @offset up to the next rule's
 * @offset: in its block; the first is zero, and they rise
 * @frame_words: in words of 8 bytes, like the next two
 * @return_slot: how far below the caller's stack pointer the return address is; zero
 *               if it is in the link register
 * @fp_slot: how much further below its frame pointer is; zero if that is unchanged
 * @kind: an &enum ev5prof_rule_kind
 */
struct ev5prof_rule {
	__u16 offset;
	__u16 frame_words;
	__u16 return_slot;
	__u8 fp_slot;
	__u8 kind;
};

/* A client lays out all the code that it has rules for in one row of blocks. */
#define EV5PROF_BLOCK_SHIFT		16
#define EV5PROF_MAX_BLOCKS		32768
/* A map takes the place of any whose layout has the same remainder by this. */
#define EV5PROF_MAP_SLOTS		4096
#define EV5PROF_MAX_AREAS		4096

/**
 * struct ev5prof_area - a mapping of code; those of a map rise, and do not overlap
 * @start: its first address
 * @end: the one after its last
 * @code: where its first byte is in the row of blocks
 */
struct ev5prof_area {
	__aligned_u64 start;
	__aligned_u64 end;
	__aligned_u64 code;
};

/**
 * enum ev5prof_upload_kind - what EV5PROF_IOC_RULES does
 * @EV5PROF_UPLOAD_BLOCK: gives the block numbered @key its array of &struct ev5prof_rule, once
 * @EV5PROF_UPLOAD_MAP: gives the processes whose EV5PROF_PART_LAYOUT is @key an array of
 *                      &struct ev5prof_area; an empty one takes their map away
 * @EV5PROF_UPLOAD_CLEAR: forgets all blocks and maps
 */
enum ev5prof_upload_kind {
	EV5PROF_UPLOAD_BLOCK = 1,
	EV5PROF_UPLOAD_MAP = 2,
	EV5PROF_UPLOAD_CLEAR = 3,
};

/**
 * struct ev5prof_rules - teach the module to unwind the client's samples
 * @kind: an &enum ev5prof_upload_kind
 * @length: of the array
 * @key: see @kind
 * @items: the address of the array
 * @reserved: zero
 */
struct ev5prof_rules {
	__u32 kind;
	__u32 length;
	__aligned_u64 key;
	__aligned_u64 items;
	__aligned_u64 reserved[3];
};

enum ev5prof_target_kind {
	EV5PROF_TARGET_PROCESS = 1,
	EV5PROF_TARGET_THREAD = 2,
	EV5PROF_TARGET_CGROUP = 3,
};

/* The process joins the target at its next exec. */
#define EV5PROF_TARGET_AT_EXEC		(1U << 0)
/* The process is the whole target, without its children. That needs no hooks. */
#define EV5PROF_TARGET_ALONE		(1U << 1)

/**
 * struct ev5prof_target - add to what a client samples, which at first is all
 * @kind: an &enum ev5prof_target_kind; the same in all of a client's calls
 * @flags: EV5PROF_TARGET_*
 * @id: a process or thread id in the caller's namespace, whose later threads
 *      and children are followed; or the descriptor of a cgroup v2 directory
 * @reserved: zero
 */
struct ev5prof_target {
	__u32 kind;
	__u32 flags;
	__aligned_u64 id;
	__aligned_u64 reserved[2];
};

/**
 * struct ev5prof_counts - what became of a client's samples of a source on a CPU
 * @taken: always @kept + @outside + @lost_full + @lost_nested
 * @kept: written to the ring, or counted in the table or in a range
 * @outside: not in the target, in an excluded mode, or muted
 * @lost_full: found no room in the ring
 * @lost_nested: interrupted the delivery of another sample
 * @missed: intervals with no sample, because the interrupt came too late
 * @throttled: intervals skipped to keep sampling within its share of the CPU, or
 *             within perf's highest rate
 * @perf_throttles: times that perf stopped the counter until its next tick
 * @in_ranges: those of @kept that a range counted
 * @out_of_ranges: the target's samples in no range, while the client had ranges or
 *                 EV5PROF_CONFIG_RANGES_ONLY
 * @reserved: zero
 *
 * Of the samples that an unprivileged client may not see, none is counted here.
 */
struct ev5prof_counts {
	__aligned_u64 taken;
	__aligned_u64 kept;
	__aligned_u64 outside;
	__aligned_u64 lost_full;
	__aligned_u64 lost_nested;
	__aligned_u64 missed;
	__aligned_u64 throttled;
	__aligned_u64 perf_throttles;
	__aligned_u64 in_ranges;
	__aligned_u64 out_of_ranges;
	__aligned_u64 reserved[2];
};

/**
 * enum ev5prof_cpu_state - a source on one CPU
 * @EV5PROF_CPU_UNUSED: no hold wants it there
 * @EV5PROF_CPU_RUNNING: it counts
 * @EV5PROF_CPU_OFFLINE: it will count when the CPU comes online
 * @EV5PROF_CPU_REFUSED: this CPU cannot count the event
 * @EV5PROF_CPU_STARVED: others hold all the hardware counters that could
 * @EV5PROF_CPU_SILENT: its hardware counter is past an overflow that gave no interrupt
 */
enum ev5prof_cpu_state {
	EV5PROF_CPU_UNUSED,
	EV5PROF_CPU_RUNNING,
	EV5PROF_CPU_OFFLINE,
	EV5PROF_CPU_REFUSED,
	EV5PROF_CPU_STARVED,
	EV5PROF_CPU_SILENT,
};

/**
 * struct ev5prof_account - a consistent snapshot of a client's counts
 * @source: an &enum ev5prof_source
 * @cpu: the CPU
 * @flags: zero
 * @state: out: an &enum ev5prof_cpu_state
 * @counts: out: since the file was opened
 */
struct ev5prof_account {
	__u32 source;
	__u32 cpu;
	__u32 flags;
	__u32 state;
	struct ev5prof_counts counts;
};

/**
 * struct ev5prof_emu_state - one CPU's emulated chip
 * @cpu: the CPU; for a write EV5PROF_NONE means all
 * @flags: zero
 * @pmctr: the register
 * @mux1: the first CBOX mux, 0 to 7
 * @mux2: the second
 * @requests: read: the latched ISR bits (27 to 29); write: the bits to clear
 * @pad: zero
 * @count: out: each counter's overflows until its next sample
 * @reload: out: each counter's ticks, zero if stopped
 * @reserved: zero
 */
struct ev5prof_emu_state {
	__u32 cpu;
	__u32 flags;
	__aligned_u64 pmctr;
	__u32 mux1;
	__u32 mux2;
	__u32 requests;
	__u32 pad;
	__aligned_u64 count[EV5PROF_COUNTERS];
	__aligned_u64 reload[EV5PROF_COUNTERS];
	__aligned_u64 reserved[2];
};

#define EV5PROF_RATE_SET		(1U << 0)
#define EV5PROF_RATE_ONE		1000000
#define EV5PROF_RATE_MAX		(4 * EV5PROF_RATE_ONE)

/**
 * struct ev5prof_emu_rate - read or set a synthetic event's rate
 * @event: an &enum ev5prof_ev5_event
 * @flags: EV5PROF_RATE_SET to set it
 * @rate: events per million cycles
 * @reserved: zero
 */
struct ev5prof_emu_rate {
	__u32 event;
	__u32 flags;
	__aligned_u64 rate;
	__aligned_u64 reserved[2];
};

/**
 * struct ev5prof_emu_batch - events that occur at one PC
 * @pc: where
 * @count: how many
 * @event: an &enum ev5prof_ev5_event
 * @mode: an &enum ev5prof_mode
 */
struct ev5prof_emu_batch {
	__aligned_u64 pc;
	__aligned_u64 count;
	__u32 event;
	__u32 mode;
};

/* Interrupts are masked: requests stay latched until an unmasked batch. */
#define EV5PROF_FEED_MASKED		(1U << 0)
/* The events are those of a program on a model of the core. */
#define EV5PROF_FEED_MODELLED		(1U << 1)
#define EV5PROF_FEED_MAX_BATCHES	4096

/**
 * struct ev5prof_emu_feed - feed events to a CPU's emulated chip
 * @cpu: the CPU
 * @flags: EV5PROF_FEED_*
 * @batches: the address of an array of &struct ev5prof_emu_batch
 * @length: its length
 * @max_interrupts: return early after about this many, so that the caller can
 *                  empty its ring; zero for no limit
 * @next: in and out: the batch to go on with; @length when all are done
 * @fed: in and out: the events of that batch that are already fed
 * @reserved: zero
 */
struct ev5prof_emu_feed {
	__u32 cpu;
	__u32 flags;
	__aligned_u64 batches;
	__u32 length;
	__u32 max_interrupts;
	__aligned_u64 next;
	__aligned_u64 fed;
	__aligned_u64 reserved[3];
};

#define EV5PROF_IOC_TYPE	0xE7
#define EV5PROF_IOC_INFO	_IOR(EV5PROF_IOC_TYPE, 0, struct ev5prof_info)
#define EV5PROF_IOC_QUERY	_IOWR(EV5PROF_IOC_TYPE, 1, struct ev5prof_query)
#define EV5PROF_IOC_SET		_IOWR(EV5PROF_IOC_TYPE, 2, struct ev5prof_set)
#define EV5PROF_IOC_START	_IOWR(EV5PROF_IOC_TYPE, 3, struct ev5prof_start)
#define EV5PROF_IOC_STOP	_IOW(EV5PROF_IOC_TYPE, 4, struct ev5prof_stop)
#define EV5PROF_IOC_CONFIGURE	_IOWR(EV5PROF_IOC_TYPE, 5, struct ev5prof_config)
#define EV5PROF_IOC_TARGET	_IOW(EV5PROF_IOC_TYPE, 6, struct ev5prof_target)
#define EV5PROF_IOC_ACCOUNT	_IOWR(EV5PROF_IOC_TYPE, 7, struct ev5prof_account)
#define EV5PROF_IOC_PAUSE	_IOWR(EV5PROF_IOC_TYPE, 8, struct ev5prof_pause)
#define EV5PROF_IOC_DRAIN	_IOWR(EV5PROF_IOC_TYPE, 9, struct ev5prof_drain)
#define EV5PROF_IOC_RANGES	_IOWR(EV5PROF_IOC_TYPE, 10, struct ev5prof_ranges)
#define EV5PROF_IOC_RULES	_IOW(EV5PROF_IOC_TYPE, 11, struct ev5prof_rules)
#define EV5PROF_IOC_WAITS	_IOWR(EV5PROF_IOC_TYPE, 12, struct ev5prof_waits)
#define EV5PROF_IOC_EMU_READ	_IOWR(EV5PROF_IOC_TYPE, 32, struct ev5prof_emu_state)
#define EV5PROF_IOC_EMU_WRITE	_IOW(EV5PROF_IOC_TYPE, 33, struct ev5prof_emu_state)
#define EV5PROF_IOC_EMU_RATE	_IOWR(EV5PROF_IOC_TYPE, 34, struct ev5prof_emu_rate)
#define EV5PROF_IOC_EMU_FEED	_IOWR(EV5PROF_IOC_TYPE, 35, struct ev5prof_emu_feed)

/**
 * struct ev5prof_ring_control - the first page of a mapped ring
 * @head: bytes ever written; load it with acquire semantics
 * @head_pad: keeps the writer's and the reader's cache lines apart
 * @tail: bytes ever consumed; store it with release semantics
 * @lost: samples of all sources that found no room in this ring, for a client without tables
 *
 * The data follows on the next page. It may be mapped twice in a row, so that
 * no record wraps.
 */
struct ev5prof_ring_control {
	__aligned_u64 head;
	__aligned_u64 head_pad[15];
	__aligned_u64 tail;
	__aligned_u64 lost;
};

enum ev5prof_record_type {
	EV5PROF_RECORD_STREAM = 1,
	EV5PROF_RECORD_SAMPLE = 2,
	EV5PROF_RECORD_COUNTS = 3,
	EV5PROF_RECORD_SOURCE = 4,
	EV5PROF_RECORD_CPU = 5,
	EV5PROF_RECORD_NOTICES_LOST = 6,
	EV5PROF_RECORD_ENTRY = 7,
};

#define EV5PROF_NO_CPU		0xffff

/**
 * struct ev5prof_record - the start of every record; skip unknown types
 * @size: of the whole record; a multiple of 8, and may grow in later versions
 * @type: an &enum ev5prof_record_type
 * @cpu: the CPU it is about, or EV5PROF_NO_CPU
 * @time: CLOCK_MONOTONIC in nanoseconds
 */
struct ev5prof_record {
	__u32 size;
	__u16 type;
	__u16 cpu;
	__aligned_u64 time;
};

#define EV5PROF_STREAM_MAGIC	"EV5PRAW"

/**
 * struct ev5prof_stream_record - a client's first record
 * @header: EV5PROF_RECORD_STREAM
 * @magic: EV5PROF_STREAM_MAGIC
 * @abi_version: as in &struct ev5prof_info
 * @backend: likewise
 * @flags: likewise
 * @cycle_ps: likewise
 */
struct ev5prof_stream_record {
	struct ev5prof_record header;
	char magic[8];
	__u32 abi_version;
	__u32 backend;
	__u32 flags;
	__u32 cycle_ps;
};

/* The event was made up, from a rate or by a feed. */
#define EV5PROF_SAMPLE_SYNTHETIC	(1U << 0)
/* It was fed by hand, so it has no task. */
#define EV5PROF_SAMPLE_FED		(1U << 1)
#define EV5PROF_SAMPLE_IDLE		(1U << 2)
/* The task was in a system call. */
#define EV5PROF_SAMPLE_SYSCALL		(1U << 3)
/* The task runs 32-bit code. */
#define EV5PROF_SAMPLE_32BIT		(1U << 4)
/* That side's outermost frames, or the end of the stack copy, are missing. */
#define EV5PROF_SAMPLE_KERNEL_CUT	(1U << 5)
#define EV5PROF_SAMPLE_USER_CUT		(1U << 6)
/* The user's frames were found by the uploaded rules. */
#define EV5PROF_SAMPLE_UNWOUND		(1U << 7)
/* In place of EV5PROF_SAMPLE_SYNTHETIC, for what was fed with EV5PROF_FEED_MODELLED. */
#define EV5PROF_SAMPLE_MODELLED		(1U << 8)

/**
 * struct ev5prof_sample - one sample
 * @header: EV5PROF_RECORD_SAMPLE
 * @pc: the interrupted instruction, or in a precise sample the one that the PMU recorded;
 *      zero if that may be an address in a virtual machine, or if a spell has no place in user mode
 * @events: its weight: the granted interval in force
 * @pid: in the namespace of the file's opener; zero if it has none there
 * @tid: likewise
 * @source: an &enum ev5prof_source
 * @mode: an &enum ev5prof_mode
 * @flags: EV5PROF_SAMPLE_*
 * @kernel_depth: how many of @frames are the kernel's
 * @user_depth: how many after those are the user's
 * @frames: return addresses, innermost first. Where kernel code was interrupted,
 *          its PC plus one stands for one. In a kernel-mode sample the first user
 *          frame is where the task left user mode; it needs no stack flag.
 *
 * Any bytes after the frames are a series of &struct ev5prof_part.
 */
struct ev5prof_sample {
	struct ev5prof_record header;
	__aligned_u64 pc;
	__aligned_u64 events;
	__u32 pid;
	__u32 tid;
	__u8 source;
	__u8 mode;
	__u16 flags;
	__u16 kernel_depth;
	__u16 user_depth;
	__aligned_u64 frames[];
};

/**
 * enum ev5prof_part_type - optional parts of a sample; skip unknown ones
 * @EV5PROF_PART_LINK: where a function without a frame has its return address:
 *                     on x86 the top two words of the stack, on arm64 x30
 * @EV5PROF_PART_USER_REGISTERS: in the DWARF order of the kernel's architecture:
 *                               rax to r15 and rip, or x0 to x30, sp and pc
 * @EV5PROF_PART_USER_STACK: memory from the stack pointer up; absent pages are zero
 * @EV5PROF_PART_REGISTERS: in the same order, in the sample's own mode. Absent
 *                          where an event has no true registers, and where they are
 *                          those of a later instruction than a precise sample's.
 * @EV5PROF_PART_FP_REGISTERS: the low 64 bits of xmm0 to xmm15, or of v0 to v31;
 *                             absent if the CPU does not hold the task's
 * @EV5PROF_PART_RED_ZONE: on x86-64, the 128 bytes below the stack pointer, if readable
 * @EV5PROF_PART_PROGRAM: a &struct ev5prof_program; absent for a task that is being freed
 * @EV5PROF_PART_LATER_PC: in a precise user-mode sample with a stack, the PC to which the
 *                         stack and the registers belong, if that is not the sample's
 * @EV5PROF_PART_CGROUP: the id of the task's cgroup of version 2, which is its folder's inode
 *                       number; absent if the kernel has no cgroups
 * @EV5PROF_PART_LAYOUT: a word that changes at an exec and with the amount of mapped code, and that
 *                       a fork keeps. Code of equal size can take the place of other code unseen,
 *                       so a reader must check the map that it has uploaded against what it knows
 * @EV5PROF_PART_SPELL: a &struct ev5prof_spell. With EV5PROF_CONFIG_WALL, a sample of time that lacks
 *                      it is a single one of a running thread
 */
enum ev5prof_part_type {
	EV5PROF_PART_LINK = 1,
	EV5PROF_PART_USER_REGISTERS = 2,
	EV5PROF_PART_USER_STACK = 3,
	EV5PROF_PART_REGISTERS = 4,
	EV5PROF_PART_FP_REGISTERS = 5,
	EV5PROF_PART_RED_ZONE = 6,
	EV5PROF_PART_PROGRAM = 7,
	EV5PROF_PART_LATER_PC = 8,
	EV5PROF_PART_CGROUP = 9,
	EV5PROF_PART_LAYOUT = 10,
	EV5PROF_PART_SPELL = 11,
};

/**
 * enum ev5prof_state - what a thread was doing
 * @EV5PROF_RUNNING: it had a CPU
 * @EV5PROF_RUNNABLE: it waited for one
 * @EV5PROF_ASLEEP: it waited for an event, and a signal would have woken it
 * @EV5PROF_BLOCKED: likewise but for the signal, as when it waits for a disk
 * @EV5PROF_STOPPED: a signal, a debugger or a freezer had stopped it
 */
enum ev5prof_state {
	EV5PROF_RUNNING,
	EV5PROF_RUNNABLE,
	EV5PROF_ASLEEP,
	EV5PROF_BLOCKED,
	EV5PROF_STOPPED,
};

#define EV5PROF_STATES		5

/**
 * struct ev5prof_part - an optional part of a sample
 * @type: an &enum ev5prof_part_type
 * @length: of @words
 * @words: the content
 */
struct ev5prof_part {
	__u32 type;
	__u32 length;
	__aligned_u64 words[];
};

/**
 * struct ev5prof_program - what a sample's process was running, for a reader that hears of no execs
 * @born: when the process began, on the clock of the records
 * @execs: changes at each of its execs
 * @start_code: as in /proc/PID/stat; zero for a task without memory
 * @end_code: likewise
 * @start_stack: likewise
 * @process_name: padded with zeroes
 * @thread_name: likewise
 */
struct ev5prof_program {
	__aligned_u64 born;
	__aligned_u64 execs;
	__aligned_u64 start_code;
	__aligned_u64 end_code;
	__aligned_u64 start_stack;
	char process_name[16];
	char thread_name[16];
};

/**
 * struct ev5prof_spell - a time that a thread spent in one state and at one stack
 * @count: the samples that fell in it. The record stands for all of them, in the accounts too
 * @from: when it began, on the clock of the records
 * @until: when it ended, or was last looked at
 * @state: an &enum ev5prof_state
 * @waker_pid: who ended the wait; zero for an interrupt, and for a task that the client may not see
 * @waker_tid: likewise
 * @pad: zero
 * @waker_process_name: padded with zeroes
 * @waker_thread_name: likewise
 */
struct ev5prof_spell {
	__aligned_u64 count;
	__aligned_u64 from;
	__aligned_u64 until;
	__u32 state;
	__u32 waker_pid;
	__u32 waker_tid;
	__u32 pad;
	char waker_process_name[16];
	char waker_thread_name[16];
};

/**
 * struct ev5prof_entry - samples that a table has counted, drained or spilt to a ring
 * @header: EV5PROF_RECORD_ENTRY; its time is that of the last of them
 * @count: how many
 * @sample: the first of them, as a whole &struct ev5prof_sample
 *
 * They agree in all but time, and no exec, rename or reuse of an id lies between
 * them. A change of mappings may. Words of EV5PROF_PART_LINK that are seen to be
 * no return address are zero. One stack can have several entries.
 */
struct ev5prof_entry {
	struct ev5prof_record header;
	__aligned_u64 count;
	__aligned_u64 sample[];
};

/**
 * struct ev5prof_counts_record - running totals, sent after a loss or a skip
 * @header: EV5PROF_RECORD_COUNTS
 * @source: an &enum ev5prof_source
 * @pad: zero
 * @counts: as EV5PROF_IOC_ACCOUNT would give them
 */
struct ev5prof_counts_record {
	struct ev5prof_record header;
	__u32 source;
	__u32 pad;
	struct ev5prof_counts counts;
};

/**
 * enum ev5prof_change - what happened to a source, as a client sees it
 * @EV5PROF_CHANGE_STARTED: the client hears it from now on
 * @EV5PROF_CHANGE_INTERVAL: a set changed its interval, or a start turned its jitter on
 * @EV5PROF_CHANGE_STOPPED: the client hears it no more
 * @EV5PROF_CHANGE_REVOKED: likewise, because someone else ended the client's hold
 */
enum ev5prof_change {
	EV5PROF_CHANGE_STARTED = 1,
	EV5PROF_CHANGE_INTERVAL = 2,
	EV5PROF_CHANGE_STOPPED = 3,
	EV5PROF_CHANGE_REVOKED = 4,
};

/**
 * struct ev5prof_source_record - a notice about a source
 * @header: EV5PROF_RECORD_SOURCE
 * @source: an &enum ev5prof_source
 * @change: an &enum ev5prof_change
 * @flags: EV5PROF_SOURCE_*
 * @precise_ip: as in &struct ev5prof_query
 * @event: a raw source's event
 * @interval: the interval in force
 */
struct ev5prof_source_record {
	struct ev5prof_record header;
	__u32 source;
	__u32 change;
	__u32 flags;
	__u32 precise_ip;
	struct ev5prof_event event;
	struct ev5prof_interval interval;
};

/**
 * struct ev5prof_cpu_record - a source does not count on a CPU, or does again
 * @header: EV5PROF_RECORD_CPU
 * @source: an &enum ev5prof_source
 * @state: an &enum ev5prof_cpu_state
 */
struct ev5prof_cpu_record {
	struct ev5prof_record header;
	__u32 source;
	__u32 state;
};

/**
 * struct ev5prof_notices_lost_record - the notice ring was full
 * @header: EV5PROF_RECORD_NOTICES_LOST
 * @count: how many notices are missing before this one
 */
struct ev5prof_notices_lost_record {
	struct ev5prof_record header;
	__aligned_u64 count;
};

#endif /* _UAPI_EV5PROF_H */
